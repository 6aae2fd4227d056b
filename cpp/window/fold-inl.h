// Maxima and sums of vectors, over the taps of a window.
#if defined(ASKEW_WINDOW_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_WINDOW_FOLD_INL_H
#undef ASKEW_WINDOW_FOLD_INL_H
#else
#define ASKEW_WINDOW_FOLD_INL_H
#endif

#include <algorithm>
#include <cstdint>
#include <limits>

#include "base/fixed_array.h"
#include "base/simd-inl.h"
#include "window/problem.h"
#include "window/volume.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE::windows {

using window::dot;
using window::kDepth;
using window::kHeight;
using window::Kind;
using window::kWidth;
using window::Point;
using window::PoolProblem;
using window::product;

// Vectors that are folded side by side: enough to hide the latency of an addition and the cost of
// the loops over the taps, and few enough for two registers each.
inline constexpr int64_t kAbreast = 4;

// What leaves a maximum or a sum as it is.
template <Kind kKind>
inline constexpr float kNeutral = 0;
template <>
inline constexpr float kNeutral<Kind::kMax> = -std::numeric_limits<float>::infinity();

// A running maximum, or else a running sum.
template <Kind kKind, class D = FloatTag>
struct Fold {
  hn::Vec<D> current;
  // Of a maximum, all ones where it met NaN: targets differ in what their instruction makes of it.
  // Of a sum, the rows that have ended: rounding then grows with a window's sides, not its area.
  hn::Vec<D> aside;

  static HWY_INLINE Fold start() { return {hn::Set(D(), kNeutral<kKind>), hn::Zero(D())}; }

  HWY_INLINE void add(hn::Vec<D> tap) {
    if constexpr (kKind == Kind::kMax) {
      current = hn::Max(current, tap);
      aside = hn::Or(aside, hn::VecFromMask(D(), hn::IsNaN(tap)));
    } else {
      current = hn::Add(current, tap);
    }
  }

  HWY_INLINE void end_row() {
    if constexpr (kKind != Kind::kMax) {
      aside = hn::Add(aside, current);
      current = hn::Zero(D());
    }
  }

  // After the end of a row.
  HWY_INLINE hn::Vec<D> result() const {
    return kKind == Kind::kMax ? hn::Or(current, aside) : aside;
  }
};

// The same, of two vectors.
template <Kind kKind>
HWY_INLINE Floats fold_of(Floats a, Floats b) {
  if constexpr (kKind != Kind::kMax) return hn::Add(a, b);
  return hn::Or(hn::Max(a, b), hn::VecFromMask(FloatTag(), hn::Or(hn::IsNaN(a), hn::IsNaN(b))));
}

// Every other lane of two vectors. A target with one lane does not use them.
#if HWY_TARGET == HWY_SCALAR
HWY_INLINE Floats evens(Floats low, Floats /*high*/) { return low; }
HWY_INLINE Floats odds(Floats /*low*/, Floats high) { return high; }
#else
HWY_INLINE Floats evens(Floats low, Floats high) { return hn::ConcatEven(FloatTag(), high, low); }
HWY_INLINE Floats odds(Floats low, Floats high) { return hn::ConcatOdd(FloatTag(), high, low); }
#endif

// How far apart neighbouring real taps are in memory.
HWY_INLINE Point tap_steps(const window::Geometry& geometry, const Point& strides) {
  Point steps{};
  for (int64_t i = 0; i < window::kMaxAxes; ++i) {
    const WindowAxis& axis = geometry.axes[i];
    steps[i] = std::min(axis.step.dilation, axis.input - 1) * strides[i];
  }
  return steps;
}

// Taps in memory. There is at least one.
struct Lattice {
  const float* first;
  Point counts;
  Point steps;
};

struct Unchanged {
  template <class V>
  HWY_INLINE V operator()(int64_t /*index*/, V tap) const {
    return tap;
  }
};

// Result i folds map(i, tap) over the vectors that lie offsets[i] past each tap.
template <Kind kKind, class D = FloatTag, int64_t kCount, class Map = Unchanged>
HWY_INLINE FixedArray<hn::Vec<D>, kCount> fold(const Lattice& taps,
                                               const FixedArray<int64_t, kCount>& offsets,
                                               const Map& map = {}) {
  FixedArray<Fold<kKind, D>, kCount> folds{};
  ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) folds[i] = Fold<kKind, D>::start();
  int64_t z = 0;
  do {
    int64_t y = 0;
    do {
      const float* const row = taps.first + (z * taps.steps[kDepth] + y * taps.steps[kHeight]);
      int64_t x = 0;
      do {
        const float* const tap = row + x * taps.steps[kWidth];
        ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) {
          folds[i].add(map(i, hn::LoadU(D(), tap + offsets[i])));
        }
      } while (++x < taps.counts[kWidth]);
      ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) folds[i].end_row();
    } while (++y < taps.counts[kHeight]);
  } while (++z < taps.counts[kDepth]);
  FixedArray<hn::Vec<D>, kCount> results{};
  ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) results[i] = folds[i].result();
  return results;
}

// The offsets of consecutive vectors.
template <int64_t kCount>
HWY_INLINE FixedArray<int64_t, kCount> in_a_row() {
  FixedArray<int64_t, kCount> offsets;
  ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) offsets[i] = i * kLanes;
  return offsets;
}

}  // namespace askew::HWY_NAMESPACE::windows
HWY_AFTER_NAMESPACE();

#endif
