// The vector code of the input's, offset's and mask's gradients. It works on one tap of one tile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/copy_matrix.h"

#include "deform_conv/gradient.h"
#include "deform_conv/sampling.h"

namespace askew::deform_conv {

// The pixels of a tile that a band needs, in ascending order.
struct Chosen {
  PerPixel<int32_t> pixels;
  size_t count;

  std::span<const int32_t> list() const { return {pixels.data(), count}; }

  // Those below `end` for which test(pixel) holds. It has no branch to mispredict.
  template <class Test>
  void choose(size_t end, const Test& test) {
    size_t chosen = 0;
    for (size_t i = 0; i < end; ++i) {
      pixels[chosen] = static_cast<int32_t>(i);
      chosen += test(i) ? 1U : 0U;
    }
    count = chosen;
  }

  // Those whose entry of `rows` is in `band`.
  void choose_rows(size_t end, const int32_t* rows, Range band) {
    const auto first = static_cast<int32_t>(band.begin);
    const auto size = static_cast<int32_t>(band.size());
    choose(end, [=](size_t i) { return within(rows[i] - first, size); });
  }
};

template <class Real>
struct TapSamples : Placed<Real> {
  Chosen chosen;
};

// One tap's gradients, and the input row that each sample belongs to: its first inside the image.
template <class Real>
struct TapGradients {
  PerPixel<Real> down, right, mask;
  PerPixel<int32_t> owner;
};

// One run of channels over some input rows, channels-last, with a spare pixel at both ends of each.
// Two more come first, and stand in for every other row. So no corner needs a branch: a spare pixel
// reads as zero, and what it gains is dropped.
template <class Real>
struct FramedRun {
  Real* input;     // Null if the corners' sums are not wanted.
  Real* gradient;  // Null if it is not wanted.
  Range rows;
  int64_t row_stride;
  int64_t pixel_stride;  // The channels, filled up to whole vectors.
  int64_t channels;

  int64_t size() const { return 2 * pixel_stride + rows.size() * row_stride; }

  // For one of `rows`, and a column from -1 on.
  int64_t index(int64_t row, int64_t column) const {
    return (row - rows.begin) * row_stride + (column + 3) * pixel_stride;
  }
};

template <class Real>
struct SpreadKernels {
  // The input rows that the corners may lie in, those outside included. There is at least `home`.
  Range (*reach)(const TapOffsets<Real>& offsets, int32_t home);

  void (*place)(const TapOffsets<Real>& offsets, Placed<Real>& placed);

  // Adds each chosen sample's gradient, which for pixel i is row rows[i] of `panel`, to its corners
  // and its `sums`. A vector may read past the panel's last column.
  void (*spread)(const TapSamples<Real>& samples, Matrix<const Real> panel, const int32_t* rows,
                 const FramedRun<Real>& run, CornerSums<Real>* sums);

  // A dead sample belongs to row `home`.
  void (*finish)(const TapOffsets<Real>& offsets, const CornerSums<Real>* sums, int32_t home,
                 TapGradients<Real>& gradients);
};

// Those of this process's SIMD target.
template <class Real>
SpreadKernels<Real> spread_kernels();

}  // namespace askew::deform_conv
