// Summing an input's gradient with atomics. Sums that are wider than the gradient are planar, in
// scratch memory, and are rounded once.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "base/sizes.h"
#include "warp/gradient.h"
#include "warp/sums.h"

namespace askew::warp {

Checked scratch_for(const InputSums& sums);

// Gives the place to add to, filled with zeros.
Images open_sums(cudaStream_t stream, const InputSums& sums, std::byte* scratch);
void close_sums(cudaStream_t stream, const InputSums& sums, const Images& open);

// Adds the share of every `step`-th of these channels of a pixel of the output's gradient.
template <class Cell, int kTaps>
__device__ inline void add_taps(const Footprint<typename Cell::Real, kTaps>& taps,
                                const std::byte* grad_pixel, int64_t channel_stride, Range channels,
                                int64_t step, const Image& sums, bool float64) {
  using Real = typename Cell::Real;
  for (int64_t c = channels.begin; taps.live() && c < channels.end; c += step) {
    const Real grad = Cell::load(grad_pixel + c * channel_stride);
    for_each_tap(taps, [&](int32_t row, int32_t column, Real weight) {
      std::byte* const sum = sums.at(row, column, c * sums.group_stride);
      if (float64) {
        atomicAdd(reinterpret_cast<double*>(sum), static_cast<double>(weight * grad));
      } else {
        atomicAdd(reinterpret_cast<Real*>(sum), weight * grad);
      }
    });
  }
}

}  // namespace askew::warp
