// The first half of an ordinary convolution: copying what its taps read into a panel.
#pragma once

#include <cstdint>

#include "base/copy_matrix.h"
#include "base/sizes.h"
#include "conv/map.h"
#include "conv/problem.h"

namespace askew::conv {

// What some taps read in some channels, for some output pixels of one image.
struct Patch {
  int64_t image;
  Range pixels;
  Range taps;
  Range channels;
};

// `panel` has a row for each pixel, and a column for each tap and, within that, each channel. One
// of its strides is 1. Padding reads as zero.
template <class Real>
void unfold(const Problem& problem, const Map& input, const Patch& patch, Matrix<Real> panel);

}  // namespace askew::conv
