// The vector loops behind IoU and suppression on the CPU: one kind finds the pairs whose reach
// meets, and the other measures a batch of them.
#pragma once

#include <cstdint>
#include <tuple>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "geometry/measures.h"

namespace askew::geometry {

// The reach of eight things, a lane for each.
struct alignas(32) Bundle {
  static constexpr int kLanes = 8;

  struct Intervals {
    FixedArray<float, kLanes> low;
    FixedArray<float, kLanes> high;
  };

  // In a tree, the last rank at or under each lane that is still standing, or -1 if none is.
  FixedArray<int32_t, kLanes> last;
  FixedArray<Intervals, Reach::kAxes> axes;

  void set(int64_t lane, const Reach& reach, int32_t rank) {
    last[lane] = rank;
    for (int axis = 0; axis < Reach::kAxes; ++axis) {
      axes[axis].low[lane] = reach.low[axis];
      axes[axis].high[lane] = reach.high[axis];
    }
  }
};

// Entries, and the places in one level of a tree that each has yet to be compared with.
struct Visits {
  static constexpr int32_t kCapacity = 256;

  int32_t count = 0;
  FixedArray<int32_t, kCapacity> ranks;
  FixedArray<int32_t, kCapacity> places;
};

template <class Measure>
struct Pairs {
  using Shape = typename Measure::Shape;
  static constexpr int kCapacity = 64;

  int count = 0;
  FixedArray<const Shape*, kCapacity> first;
  FixedArray<const Shape*, kCapacity> second;
  FixedArray<double, kCapacity> closeness;

  bool full() const { return count == kCapacity; }

  void add(const Shape& a, const Shape& b) {
    first[count] = &a;
    second[count++] = &b;
  }
};

struct Kernels {
  // Lists the lanes of `count` bundles, numbered straight through, that meet `reach` in x and y.
  // Returns how many do. `found` has room for all.
  int32_t (*scan)(const Bundle* bundles, int32_t count, const Reach& reach, int32_t* found);

  // Takes visits to the bundles of `level`, from the one at `next` on, for as long as `found` has
  // room. Adds the lanes that meet the visitor's reach and hold a later rank. Returns the next visit.
  int32_t (*sift)(const Bundle* level, const Reach* reaches, bool labelled, const Visits& visits,
                  int32_t next, Visits& found);

  std::tuple<void (*)(Pairs<BoxIou>&), void (*)(Pairs<QuadIou>&), void (*)(Pairs<ProbIou>&)> measures;

  // Sets the pairs' closeness.
  template <class Measure>
  void measure(Pairs<Measure>& pairs) const {
    if (pairs.count > 0) std::get<void (*)(Pairs<Measure>&)>(measures)(pairs);
  }
};

Kernels simd_kernels();

}  // namespace askew::geometry
