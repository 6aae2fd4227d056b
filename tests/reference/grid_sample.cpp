#include "reference/grid_sample.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace askew::reference {
namespace {

struct Tap {
  int64_t index;
  double weight;
  double slope;  // Of the weight, for each unit of the grid.
};

// A coordinate in pixels, and its derivative.
struct Moving {
  double at;
  double rate;
};

Moving padded(Moving point, double size, const askew_grid_sample_options& options) {
  if (options.padding_mode == ASKEW_GRID_PADDING_ZEROS) return point;
  const double low = options.align_corners != 0 ? 0 : -0.5;
  const double high = size - 1 - low;
  if (options.padding_mode == ASKEW_GRID_PADDING_REFLECTION && high > low) {
    point.at = std::fmod(point.at, 2 * (high - low));
    while (point.at < low || point.at > high) {
      point = {2 * (point.at < low ? low : high) - point.at, -point.rate};
    }
  }
  if (point.at > 0 && point.at < size - 1) return point;
  return {std::clamp(point.at, 0.0, size - 1), 0};
}

// The kernel at a signed distance, and its derivative.
Moving kernel(double distance, bool cubic) {
  const double sign = distance < 0 ? -1 : 1;
  const double t = std::abs(distance);
  if (!cubic) return {1 - t, -sign};
  if (t <= 1) return {1.25 * t * t * t - 2.25 * t * t + 1, sign * (3.75 * t * t - 4.5 * t)};
  return {-0.75 * t * t * t + 3.75 * t * t - 6 * t + 3, sign * (-2.25 * t * t + 7.5 * t - 6)};
}

std::vector<Tap> taps_of(double given, int64_t pixels, const askew_grid_sample_options& options) {
  if (!std::isfinite(given)) return {};
  const auto size = static_cast<double>(pixels);
  Moving point = options.align_corners != 0 ? Moving{(given + 1) / 2 * (size - 1), (size - 1) / 2}
                                            : Moving{((given + 1) * size - 1) / 2, size / 2};
  if (std::abs(point.at) > 0x1p30) point = {std::copysign(0x1p30, point.at), 0};
  const bool cubic = options.mode == ASKEW_INTERPOLATION_CUBIC;
  if (!cubic) point = padded(point, size, options);
  std::vector<Tap> taps;
  const auto add = [&](double index, Moving weight) {
    if (index < 0 || index >= size) return;
    taps.push_back({static_cast<int64_t>(index), weight.at, weight.rate * point.rate});
  };
  if (options.mode == ASKEW_INTERPOLATION_NEAREST) {
    add(std::nearbyint(point.at), {1, 0});
    return taps;
  }
  for (int i = cubic ? -1 : 0; i <= (cubic ? 2 : 1); ++i) {
    const double index = std::floor(point.at) + i;
    add(cubic ? padded({index, 0}, size, options).at : index, kernel(point.at - index, cubic));
  }
  return taps;
}

// Calls visit(n, c, y, x, row tap, column tap) for each term of each output element.
template <class Visit>
void for_each_term(const GridSample& call, const Visit& visit) {
  const Dims shape = call.output_shape();
  for (int64_t point = 0; point < call.grid.count() / 2; ++point) {
    const int64_t x = point % shape[3];
    const int64_t y = point / shape[3] % shape[2];
    const int64_t n = point / shape[3] / shape[2];
    const auto columns = taps_of(call.grid(n, y, x, 0), call.input.size(3), call.options);
    for (const Tap& row : taps_of(call.grid(n, y, x, 1), call.input.size(2), call.options)) {
      for (const Tap& column : columns) {
        for (int64_t c = 0; c < shape[1]; ++c) visit(n, c, y, x, row, column);
      }
    }
  }
}

}  // namespace

Array GridSample::forward() const {
  Array output(output_shape());
  for_each_term(*this, [&](int64_t n, int64_t c, int64_t y, int64_t x, Tap row, Tap column) {
    output(n, c, y, x) += row.weight * column.weight * input(n, c, row.index, column.index);
  });
  return output;
}

GridSample::Gradients GridSample::backward(const Array& grad_output) const {
  Gradients sums{Array(input.shape()), Array(grid.shape())};
  for_each_term(*this, [&](int64_t n, int64_t c, int64_t y, int64_t x, Tap row, Tap column) {
    const double grad = grad_output(n, c, y, x);
    const double pixel = input(n, c, row.index, column.index);
    sums.input(n, c, row.index, column.index) += grad * row.weight * column.weight;
    sums.grid(n, y, x, 0) += grad * pixel * row.weight * column.slope;
    sums.grid(n, y, x, 1) += grad * pixel * row.slope * column.weight;
  });
  return sums;
}

}  // namespace askew::reference
