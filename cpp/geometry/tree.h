// The index in which suppression finds an entry's neighbours: a packed R-tree over their reach.
#pragma once

#include <cstdint>
#include <span>

#include "base/fixed_array.h"
#include "geometry/kernels.h"
#include "geometry/keyed.h"
#include "geometry/measures.h"

namespace askew::geometry {

// A lane of a leaf is a *slot*, and holds one entry. A lane of any other bundle bounds the bundle
// with its number in the level below. Entries are grouped by label, then by size, then by place. So
// a few huge shapes do not swell the bounds of many small ones, and none of it depends on a grid.
class Tree {
 public:
  static int64_t bundles_for(int64_t entries);

  // Holds each rank whose reach is not empty. `items` and `spare` have room for all ranks.
  Tree(std::span<const Reach> reaches, Bundle* bundles, Keyed* items, Keyed* spare);

  // The leaves are level 0. The top has one bundle.
  int top() const { return top_; }
  const Bundle* level(int index) const { return levels_[index]; }

  // Negative once the slot is emptied.
  int32_t rank_at(int32_t slot) const { return last(0, slot); }

  // No later search finds it, or enters a bundle for its sake.
  void empty(int32_t slot);

 private:
  static constexpr int kMaxLevels = 10;
  static_assert(int64_t{1} << 3 * kMaxLevels >= NmsProblem::kMaxEntries);

  int32_t& last(int level, int32_t place) const {
    const auto lane = static_cast<uint32_t>(place);
    return levels_[level][lane / Bundle::kLanes].last[lane % Bundle::kLanes];
  }

  FixedArray<Bundle*, kMaxLevels> levels_{};
  int top_ = 0;
};

}  // namespace askew::geometry
