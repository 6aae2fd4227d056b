// What one output pixel adds to the gradients. Both back ends compile this.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/sizes.h"
#include "warp/image.h"
#include "warp/matrix.h"
#include "warp/sample.h"
#include "warp/taps.h"

namespace askew::warp {

// Calls add(row, column, weight) for each tap that is a pixel of the image. That pixel's gradient
// gains `weight` times the output pixel's.
template <class Real, int kTaps, class Add>
ASKEW_HOST_DEVICE inline void for_each_tap(const Footprint<Real, kTaps>& taps, const Add& add) {
  if (!taps.live()) return;
  for (int j = 0; j < kTaps; ++j) {
    for (int i = 0; i < kTaps; ++i) {
      if (!taps.inside(j, i)) continue;
      add(taps.y.index[j], taps.x.index[i], taps.y.weight[j] * taps.x.weight[i]);
    }
  }
}

// The slopes along u and v of the values that read(row, column) gives.
template <class Real, int kTaps, class Read>
ASKEW_HOST_DEVICE inline FixedArray<Real, 2> slopes_of(const Footprint<Real, kTaps>& taps,
                                                       Real outside, const Read& read) {
  // Slopes add up to 0, so taking one of the taps from all of them changes only the rounding. It
  // makes the slope of a flat region exactly 0, where a horizon would magnify any error.
  constexpr int kCentre = taps_before(kTaps);
  const Real level =
      taps.inside(kCentre, kCentre) ? read(taps.y.index[kCentre], taps.x.index[kCentre]) : 0;
  const auto pixel = [&](int32_t row, int32_t column) { return read(row, column) - level; };
  return {{taps.sum(taps.y.weight, tap_slopes<kTaps>(taps.x.fraction), outside - level, pixel),
           taps.sum(tap_slopes<kTaps>(taps.y.fraction), taps.x.weight, outside - level, pixel)}};
}

// Those of the cell that is `offset` bytes into each pixel.
template <class Cell, int kTaps>
ASKEW_HOST_DEVICE inline FixedArray<typename Cell::Real, 2> cell_slopes(
    const Footprint<typename Cell::Real, kTaps>& taps, const Image& input, int64_t offset,
    typename Cell::Real outside) {
  return slopes_of(taps, outside, [&](int32_t row, int32_t column) {
    return Cell::load(input.at(row, column, offset));
  });
}

// From the gradients of a point's u and v to those of the three sums whose ratios they are.
ASKEW_HOST_DEVICE inline FixedArray<double, 3> point_gradient(const Point& point, double grad_u,
                                                              double grad_v) {
  const double by_u = grad_u / point.w;
  const double by_v = grad_v / point.w;
  return {{by_u, by_v, -(by_u * point.u + by_v * point.v)}};
}

// Adds to `sum` what the gradients of a pixel's u and v mean for the matrix from output to input.
ASKEW_HOST_DEVICE inline void add_point_gradient(Matrix& sum, const Point& point, double x,
                                                 double y, double grad_u, double grad_v) {
  const FixedArray<double, 3> column = point_gradient(point, grad_u, grad_v);
  for (int i = 0; i < 3; ++i) {
    sum(i, 0) += column[i] * x;
    sum(i, 1) += column[i] * y;
    sum(i, 2) += column[i];
  }
}

// Adds to `sum` the share of the block's channels of pixel (x, y) in the gradient of the picture's
// matrix. The picture's output is the output's gradient. Only a transparent border reads
// `background`.
template <class Cell, int kTaps>
ASKEW_HOST_DEVICE inline void add_matrix_gradient(Matrix& sum, const Picture& picture,
                                                  const Image& background,
                                                  const ChannelBlock& block, int32_t y, int32_t x) {
  using Real = typename Cell::Real;
  const Image& input = picture.input;
  const Point point = project(picture.matrix, x, y);
  const auto taps = Footprint<Real, kTaps>::at(point, input.height, input.width, picture.border);
  if (kTaps == 1 || !taps.live()) return;

  Real grad_u = 0;
  Real grad_v = 0;
  for (int c = 0; c < block.count; ++c) {
    const int64_t cell = block.first + c;
    const Real outside = picture.border == Border::kTransparent
                             ? Cell::load(background.at(y, x, background.cell_offset(cell)))
                             : static_cast<Real>(block.border[c]);
    const auto slopes = cell_slopes<Cell>(taps, input, input.cell_offset(cell), outside);
    const Real grad = Cell::load(picture.output.at(y, x, picture.output.cell_offset(cell)));
    grad_u += grad * slopes[0];
    grad_v += grad * slopes[1];
  }
  // A clamped coordinate does not move.
  add_point_gradient(sum, point, x, y, std::fabs(point.u) > kMaxCoordinate ? 0 : grad_u,
                     std::fabs(point.v) > kMaxCoordinate ? 0 : grad_v);
}

// The gradient of the caller's matrix, from that of `matrix`, which maps output to input.
ASKEW_HOST_DEVICE inline Matrix given_matrix_gradient(const Matrix& sum, const Matrix& matrix,
                                                      Direction direction) {
  if (direction == Direction::kOutputToInput) return sum;
  return matrix.transposed() * sum * matrix.transposed() * -1.0;
}

}  // namespace askew::warp
