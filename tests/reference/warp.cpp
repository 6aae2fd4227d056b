#include "reference/warp.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace askew::reference::warp {
namespace {

constexpr int64_t kOutside = -1;
constexpr double kFarthest = 0x1p30;

int64_t modulo(int64_t i, int64_t n) { return (i % n + n) % n; }

int64_t apply_border(int64_t i, int64_t n, askew_border border) {
  switch (border) {
    case ASKEW_BORDER_REPLICATE:
      return std::clamp<int64_t>(i, 0, n - 1);
    case ASKEW_BORDER_REFLECT:
      return std::min(modulo(i, 2 * n), 2 * n - 1 - modulo(i, 2 * n));
    case ASKEW_BORDER_REFLECT101:
      return n == 1 ? 0 : std::min(modulo(i, 2 * n - 2), 2 * n - 2 - modulo(i, 2 * n - 2));
    case ASKEW_BORDER_WRAP:
      return modulo(i, n);
    default:
      return i >= 0 && i < n ? i : kOutside;
  }
}

struct Tap {
  int64_t index;
  double weight;
  double slope;
};

Tap cubic_tap(double u, double i) {
  constexpr double kA = -0.75;
  const double d = std::abs(u - i);
  const double weight =
      d <= 1 ? (kA + 2) * d * d * d - (kA + 3) * d * d + 1 : kA * (d - 1) * (d - 2) * (d - 2);
  const double slope = d <= 1 ? 3 * (kA + 2) * d * d - 2 * (kA + 3) * d
                              : kA * ((d - 2) * (d - 2) + 2 * (d - 1) * (d - 2));
  return {static_cast<int64_t>(i), weight, u < i ? -slope : slope};
}

// The taps of one coordinate, on an axis of `n` pixels.
class Taps {
 public:
  Taps(double coordinate, int64_t n, const Warp& warp) {
    const double u = std::clamp(coordinate, -kFarthest, kFarthest);
    const double floor = std::floor(u);
    const auto add = [&](const Tap& tap) {
      taps_.at(count_++) = {apply_border(tap.index, n, warp.border), tap.weight,
                            u == coordinate ? tap.slope : 0};
    };
    if (warp.interpolation == ASKEW_INTERPOLATION_NEAREST) {
      add({std::llrint(u), 1, 0});
    } else if (warp.interpolation == ASKEW_INTERPOLATION_LINEAR) {
      add({static_cast<int64_t>(floor), 1 - (u - floor), -1});
      add({static_cast<int64_t>(floor) + 1, u - floor, 1});
    } else {
      for (const double step : {-1, 0, 1, 2}) add(cubic_tap(u, floor + step));
    }
  }

  [[nodiscard]] const Tap* begin() const { return taps_.data(); }
  [[nodiscard]] const Tap* end() const { return taps_.data() + count_; }

  [[nodiscard]] bool all_outside() const {
    return std::all_of(begin(), end(), [](const Tap& tap) { return tap.index == kOutside; });
  }

 private:
  std::array<Tap, 4> taps_{};
  size_t count_ = 0;
};

// An output pixel that reads the image.
struct Sample {
  int64_t row, y, x;
  int64_t image;
  Point point;
  Taps down, across;
};

int64_t image_of(const Warp& warp, int64_t row) {
  return warp.matrix_index ? static_cast<int64_t>((*warp.matrix_index)[row]) : row;
}

// Leaves out the samples that are lost, or have no tap in the image.
template <class Visit>
void for_each_sample(const Warp& warp, int64_t row, const Matrix& a, Point shift, Visit visit) {
  for (int64_t y = 0; y < warp.size[0]; ++y) {
    for (int64_t x = 0; x < warp.size[1]; ++x) {
      const Point point = project(a, {static_cast<double>(x), static_cast<double>(y)});
      if (!std::isfinite(point.x) || !std::isfinite(point.y)) continue;
      const Taps down(point.y + shift.y, warp.input.size(2), warp);
      const Taps across(point.x + shift.x, warp.input.size(3), warp);
      if (down.all_outside() || across.all_outside()) continue;
      visit(Sample{row, y, x, image_of(warp, row), point, down, across});
    }
  }
}

// What each output element finds outside the image.
Array surroundings(const Warp& warp) {
  if (warp.border == ASKEW_BORDER_TRANSPARENT) return warp.background;
  Array outside(warp.output_shape());
  const int64_t plane = warp.size[0] * warp.size[1];
  for (int64_t i = 0; i < outside.size(0) * outside.size(1); ++i) {
    std::fill_n(outside.begin() + i * plane, plane,
                for_channel(warp.border_value, i % outside.size(1), 0));
  }
  return outside;
}

bool is_pixel(const Tap& j, const Tap& i) { return j.index != kOutside && i.index != kOutside; }

double blend(const Array& input, const Sample& sample, int64_t c, double outside) {
  double sum = 0;
  for (const Tap& j : sample.down) {
    for (const Tap& i : sample.across) {
      if (is_pixel(j, i)) {
        sum += j.weight * i.weight * input(sample.image, c, j.index, i.index);
      } else if (j.weight * i.weight != 0) {
        sum += j.weight * i.weight * outside;
      }
    }
  }
  return sum;
}

// Adds a sample's share to `grad_input`, and returns the gradient of its point.
Point scatter(const Array& input, const Array& outside, const Array& grad_output,
              const Sample& sample, Array& grad_input) {
  Point gradient;
  for (int64_t c = 0; c < input.size(1); ++c) {
    const double g = grad_output(sample.row, c, sample.y, sample.x);
    for (const Tap& j : sample.down) {
      for (const Tap& i : sample.across) {
        double pixel = outside(sample.row, c, sample.y, sample.x);
        if (is_pixel(j, i)) {
          pixel = input(sample.image, c, j.index, i.index);
          grad_input(sample.image, c, j.index, i.index) += g * j.weight * i.weight;
        }
        gradient.x += g * j.weight * i.slope * pixel;
        gradient.y += g * j.slope * i.weight * pixel;
      }
    }
  }
  return gradient;
}

}  // namespace

std::optional<Matrix> Warp::output_to_input(int64_t row) const {
  if (image_of(*this, row) < 0 || image_of(*this, row) >= input.size(0)) return std::nullopt;
  Matrix a = matrix_at(matrices, row);
  if (direction == ASKEW_DIRECTION_INPUT_TO_OUTPUT) {
    if (!is_invertible(a)) return std::nullopt;
    a = inverse(a);
  }
  return is_finite(a) ? std::optional(a) : std::nullopt;
}

double for_channel(const std::vector<double>& list, int64_t channel, double if_empty) {
  if (list.empty()) return if_empty;
  return list.at(list.size() == 1 ? 0 : static_cast<size_t>(channel));
}

Array forward(const Warp& warp, Point shift) {
  Array output = surroundings(warp);
  for (int64_t row = 0; row < output.size(0); ++row) {
    const std::optional<Matrix> a = warp.output_to_input(row);
    if (!a) continue;
    for_each_sample(warp, row, *a, shift, [&](const Sample& sample) {
      for (int64_t c = 0; c < output.size(1); ++c) {
        double& value = output(row, c, sample.y, sample.x);
        value = blend(warp.input, sample, c, value);
      }
    });
  }
  return output;
}

Gradients backward(const Warp& warp, const Array& grad_output, Point shift) {
  const Array outside = surroundings(warp);
  Gradients gradients{Array(warp.input.shape()), Array(warp.matrices.shape())};
  for (int64_t row = 0; row < warp.matrices.size(0); ++row) {
    const std::optional<Matrix> a = warp.output_to_input(row);
    if (!a) continue;
    Matrix sum{};
    for_each_sample(warp, row, *a, shift, [&](const Sample& sample) {
      const auto [gu, gv] = scatter(warp.input, outside, grad_output, sample, gradients.input);
      const Point pixel{static_cast<double>(sample.x), static_cast<double>(sample.y)};
      const std::array left = {gu, gv, -(gu * sample.point.x + gv * sample.point.y)};
      const std::array right = {pixel.x, pixel.y, 1.0};
      for (size_t i = 0; i < 9; ++i) sum[i] += left[i / 3] * right[i % 3] / depth(*a, pixel);
    });
    if (warp.direction == ASKEW_DIRECTION_INPUT_TO_OUTPUT) {
      sum = multiple(-1, product(transposed(*a), product(sum, transposed(*a))));
    }
    std::copy(sum.begin(), sum.end(), gradients.matrices.begin() + 9 * row);
  }
  return gradients;
}

}  // namespace askew::reference::warp
