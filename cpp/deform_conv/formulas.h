// Where a tap lands and what its four corners weigh. Both back ends compile this. It has no
// branches, so that a loop over it vectorises.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/sizes.h"
#include "base/window.h"

namespace askew::deform_conv {

// A position between pixels `low` and `low + 1` of one axis.
template <class Real>
struct Position {
  int32_t low;
  Real fraction;
  bool live;  // Strictly between -1 and the size of the axis.
};

// The offset is split before the whole-numbered `base` is added, so no digit of its fraction is
// lost, however large the image.
template <class Real>
ASKEW_HOST_DEVICE inline Position<Real> locate(int32_t base, Real offset, int32_t size) {
  // An offset this long misses the image, as NaN must.
  constexpr auto kLongest = static_cast<Real>(WindowAxis::kMaxPaddedSize);
  const Real move = std::abs(offset) < kLongest ? offset : kLongest;
  const Real whole = std::floor(move);
  const Real fraction = move - whole;
  const int32_t low = base + static_cast<int32_t>(whole);
  const int32_t high = low + (fraction > 0 ? 1 : 0);
  // NOLINTNEXTLINE(readability-implicit-bool-conversion): && would branch.
  return {low, fraction, static_cast<bool>((high >= 0) & (low < size))};
}

// The pixels (row, column) to (row + 1, column + 1), and their shares with the mask folded in.
// Those outside the image count as 0. A dead sample has all four outside, and no weight.
template <class Real>
struct Sample {
  int32_t row;
  int32_t column;
  Real top_left;
  Real top_right;
  Real bottom_left;
  Real bottom_right;
};

inline constexpr int32_t kFarOutside = -2;

template <class Real>
ASKEW_HOST_DEVICE inline Sample<Real> dead_sample() {
  return {kFarOutside, kFarOutside, 0, 0, 0, 0};
}

template <class Real>
ASKEW_HOST_DEVICE inline Sample<Real> sample_at(Position<Real> y, Position<Real> x, Real mask) {
  const bool live = y.live & x.live;  // NOLINT(readability-implicit-bool-conversion)
  const Real scale = live ? mask : Real{0};
  const Real top = (1 - y.fraction) * scale;
  const Real bottom = y.fraction * scale;
  const Real left = 1 - x.fraction;
  return {live ? y.low : kFarOutside,
          live ? x.low : kFarOutside,
          top * left,
          top * x.fraction,
          bottom * left,
          bottom * x.fraction};
}

// Whether `index` is from 0 up to, but without, `size`.
ASKEW_HOST_DEVICE inline bool within(int32_t index, int32_t size) {
  return static_cast<uint32_t>(index) < static_cast<uint32_t>(size);
}

}  // namespace askew::deform_conv
