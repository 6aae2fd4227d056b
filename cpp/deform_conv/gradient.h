// The gradients of one sample's offset and mask. Both back ends compile this, and it has no
// branches. The input's gradient needs no formula: each corner gains its share in `sample_at`.
#pragma once

#include "base/sizes.h"
#include "deform_conv/formulas.h"

namespace askew::deform_conv {

// For each corner of a sample, the sum over the offset group's channels of the pixel times the
// gradient of the blended sample. A corner outside the image has 0.
template <class Real>
struct CornerSums {
  Real top_left;
  Real top_right;
  Real bottom_left;
  Real bottom_right;
};

template <class Real>
struct SampleGradient {
  Real y;
  Real x;
  Real mask;
};

// It is linear in `sums`, so parts of the channels may be taken apart and their results added.
// A dead sample gives exactly 0, whatever its mask and sums hold.
template <class Real>
ASKEW_HOST_DEVICE inline SampleGradient<Real> sample_gradient(Position<Real> y, Position<Real> x,
                                                              Real mask, CornerSums<Real> sums) {
  const bool live = y.live & x.live;  // NOLINT(readability-implicit-bool-conversion)
  const Real left = 1 - x.fraction;
  const Real above = 1 - y.fraction;
  const Real top = left * sums.top_left + x.fraction * sums.top_right;
  const Real bottom = left * sums.bottom_left + x.fraction * sums.bottom_right;
  const Real across = above * (sums.top_right - sums.top_left) +
                      y.fraction * (sums.bottom_right - sums.bottom_left);
  return {live ? mask * (bottom - top) : Real{0}, live ? mask * across : Real{0},
          live ? above * top + y.fraction * bottom : Real{0}};
}

}  // namespace askew::deform_conv
