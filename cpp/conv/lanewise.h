// The gradients' two products for narrow groups, with a channel to each lane. See Slicing.
#pragma once

#include <cstdint>

#include "base/copy_matrix.h"
#include "conv/slices.h"

namespace askew::conv {

// The output's gradient over a tile, repeated for each channel of a run. Element (output, pixel,
// channel) belongs to that output of the channel's group. Vectors may run over the last channel.
template <class Real>
struct LaneGradient {
  static constexpr int64_t kPixelStride = gemm::Filter::kMaxRun;

  const Real* data;
  int64_t outputs;
  int64_t output_stride;
  int64_t pixels;
};

// A panel has a row for each pixel and the slice's columns, with room for a vector after them.
// `weights` and `sums` are the slice's own.
template <class Real>
struct LanewiseKernels {
  // panel = the sum, over outputs, of gradient * weights.
  void (*times_weights)(const LaneGradient<Real>& gradient, const Slice& slice, const Real* weights,
                        Matrix<Real> panel);
  // sums += the sum, over pixels, of gradient * panel.
  void (*times_samples)(const LaneGradient<Real>& gradient, const Slice& slice,
                        Matrix<const Real> panel, Real* sums);
};

// Those of this process's SIMD target.
template <class Real>
LanewiseKernels<Real> lanewise_kernels();

}  // namespace askew::conv
