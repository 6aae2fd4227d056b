// What one point of a grid does to some channels. Both back ends compile this.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/fixed_array.h"
#include "grid/formulas.h"
#include "grid/problem.h"
#include "warp/gradient.h"

namespace askew::grid {

// Writes every `step`-th of these channels of an output pixel.
template <class Cell, int kTaps>
ASKEW_HOST_DEVICE inline void sample_point(const warp::Footprint<typename Cell::Real, kTaps>& taps,
                                           const warp::Image& input, std::byte* pixel,
                                           int64_t channel_stride, Range channels, int64_t step) {
  for (int64_t c = channels.begin; c < channels.end; c += step) {
    const auto read = [&](int32_t row, int32_t column) {
      return Cell::load(input.at(row, column, c * input.group_stride));
    };
    Cell::store(pixel + c * channel_stride,
                {{taps.live() ? taps.sum(taps.y.weight, taps.x.weight, 0, read) : 0}});
  }
}

// The gradients of a point's place in pixels, x first, from every `step`-th of these channels.
template <class Cell, int kTaps>
ASKEW_HOST_DEVICE inline FixedArray<typename Cell::Real, 2> place_gradient(
    const warp::Footprint<typename Cell::Real, kTaps>& taps, const warp::Image& input,
    const std::byte* grad_pixel, int64_t channel_stride, Range channels, int64_t step) {
  FixedArray<typename Cell::Real, 2> sums{};
  const int64_t end = kTaps > 1 && taps.live() ? channels.end : 0;
  for (int64_t c = channels.begin; c < end; c += step) {
    const auto grad = Cell::load(grad_pixel + c * channel_stride);
    const auto slopes = warp::cell_slopes<Cell>(taps, input, c * input.group_stride, 0);
    for (int axis = 0; axis < 2; ++axis) sums[axis] += grad * slopes[axis];
  }
  return sums;
}

// Overwrites one coordinate's gradient, from that of its place.
template <class Cell, class Real>
ASKEW_HOST_DEVICE inline void store_coordinate_gradient(const Problem& problem, std::byte* point,
                                                        int axis, Real sum, Real slope) {
  std::byte* const cell = point + axis * problem.grad_grid.first.group_stride;
  const Real value = slope == 0 ? 0 : sum * slope;
  if (problem.float32_grid) {
    *reinterpret_cast<float*>(cell) = static_cast<float>(value);
  } else {
    Cell::store(cell, {{value}});
  }
}

}  // namespace askew::grid
