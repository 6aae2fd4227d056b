// The vector loops behind IoU and suppression on the CPU: one kind finds the pairs whose reach
// meets, and the other measures a batch of them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "geometry/measures.h"

namespace askew::geometry {

// The reach of eight things, a lane for each. Without labels, a search reads three cache lines.
struct alignas(kCacheLine) Bundle {
  static constexpr int kLanes = 8;

  template <class T>
  using Lanes = FixedArray<T, kLanes>;

  FixedArray<Lanes<float>, 2> low;
  FixedArray<Lanes<float>, 2> high;
  // In a tree, the last rank at or under each lane that is still standing, or -1 if none is.
  Lanes<int32_t> last;
  FixedArray<Lanes<int32_t>, 2> traits;  // Each has its low end in the low half.

  void set(int64_t lane, const Reach& reach, int32_t rank) {
    last[lane] = rank;
    for (int i = 0; i < 2; ++i) {
      low[i][lane] = reach.low[i];
      high[i][lane] = reach.high[i];
      traits[i][lane] = reach.traits[i].low | reach.traits[i].high << 16;
    }
  }

  // The least reach that holds all lanes.
  Reach bounds() const {
    Reach all = Reach::none();
    for (int i = 0; i < 2; ++i) {
      for (int lane = 0; lane < kLanes; ++lane) {
        all.low[i] = std::min(all.low[i], low[i][lane]);
        all.high[i] = std::max(all.high[i], high[i][lane]);
        Reach::Short& trait = all.traits[i];
        trait.low = std::min(trait.low, static_cast<uint16_t>(traits[i][lane]));
        trait.high = std::max(trait.high, static_cast<uint16_t>(traits[i][lane] >> 16));
      }
    }
    return all;
  }
};

// Entries, and the places in one level of a tree that each has yet to be compared with.
struct Visits {
  static constexpr int32_t kCapacity = 256;

  int32_t count = 0;
  FixedArray<int32_t, kCapacity> ranks;
  FixedArray<int32_t, kCapacity> places;
  FixedArray<uint8_t, kCapacity> sets;  // The lanes there that it has to follow, a bit for each.
};

template <class Measure>
struct Pairs {
  using Shape = typename Measure::Shape;
  static constexpr int kCapacity = 64;

  int count = 0;
  FixedArray<FixedArray<const Shape*, kCapacity>, 2> sides;
  FixedArray<double, kCapacity> closeness;

  bool full() const { return count == kCapacity; }

  void add(const Shape& a, const Shape& b) {
    sides[0][count] = &a;
    sides[1][count++] = &b;
  }
};

struct Kernels {
  // Gives, for each of `count` bundles, the set of its lanes that meet `reach` in x and y.
  void (*scan)(const Bundle* bundles, int64_t count, const Reach& reach, uint8_t* sets);

  // Finds the sets of visits to `level`: the lanes that meet the visitor and hold a later rank.
  void (*sift)(const Bundle* level, const Reach* reaches, bool labelled, Visits& visits);

  // Lists the visits that those lead to, from the one at `next` on, until `found` is full. Returns
  // where it stopped.
  int32_t (*follow)(const Visits& visits, int32_t next, Visits& found);

  std::tuple<void (*)(Pairs<BoxIou>&), void (*)(Pairs<QuadIou>&), void (*)(Pairs<ProbIou>&)>
      measures;

  // Sets the pairs' closeness.
  template <class Measure>
  void measure(Pairs<Measure>& pairs) const {
    if (pairs.count > 0) std::get<void (*)(Pairs<Measure>&)>(measures)(pairs);
  }
};

Kernels simd_kernels();

}  // namespace askew::geometry
