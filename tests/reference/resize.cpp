#include "reference/resize.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace askew::reference {
namespace {

using Weights = std::map<int64_t, double>;  // By pixel.

double keys(double d, double a) {
  if (d <= 1) return (a + 2) * d * d * d - (a + 3) * d * d + 1;
  return d < 2 ? a * d * d * d - 5 * a * d * d + 8 * a * d - 4 * a : 0;
}

Weights weights_at(const Resize& resize, double centre, double scale, int64_t size) {
  const double stretch = resize.antialias ? std::max(scale, 1.0) : 1;
  const auto last = static_cast<int64_t>(centre + 2 * stretch) + 1;
  Weights weights;
  double total = 0;
  for (auto pixel = static_cast<int64_t>(centre - 2 * stretch) - 1; pixel <= last; ++pixel) {
    const double d = std::abs(static_cast<double>(pixel) - centre) / stretch;
    const double weight = resize.interpolation == ASKEW_INTERPOLATION_LINEAR
                              ? std::max(1 - d, 0.0)
                              : keys(d, resize.antialias ? -0.5 : -0.75);
    if (weight == 0 || (resize.antialias && (pixel < 0 || pixel >= size))) continue;
    weights[std::clamp<int64_t>(pixel, 0, size - 1)] += weight;
    total += weight;
  }
  for (auto& [pixel, weight] : weights) weight /= total;
  return weights;
}

// Resizes the last axis, and exchanges it with the one before.
Array resize_and_turn(const Resize& resize, const Array& input, int64_t size) {
  Array output({input.size(0), input.size(1), size, input.size(2)});
  const int64_t rows = input.size(2);
  const double scale = static_cast<double>(input.size(3)) / static_cast<double>(size);
  double position = scale / 2;
  for (int64_t x = 0; x < size; ++x, position += scale) {
    const Weights weights = resize.interpolation == ASKEW_INTERPOLATION_NEAREST
                                ? Weights{{static_cast<int64_t>(position), 1}}
                                : weights_at(resize, (static_cast<double>(x) + 0.5) * scale - 0.5,
                                             scale, input.size(3));
    for (const auto& [pixel, weight] : weights) {
      for (int64_t row = 0; row < input.size(0) * input.size(1) * rows; ++row) {
        output(0, row / rows, x, row % rows) += weight * input[row * input.size(3) + pixel];
      }
    }
  }
  return output;
}

}  // namespace

Array Resize::forward(const Array& input) const {
  return resize_and_turn(*this, resize_and_turn(*this, input, width), height);
}

Array ImageToTensor::forward(const Array& image) const {
  Resize inner = resize;
  if (fit != ASKEW_FIT_STRETCH) {
    const auto rows = static_cast<double>(image.size(2));
    const auto columns = static_cast<double>(image.size(3));
    const double ratio = std::min(static_cast<double>(resize.height) / rows,
                                  static_cast<double>(resize.width) / columns);
    inner.height = std::max<int64_t>(std::llrint(rows * ratio), 1);
    inner.width = std::max<int64_t>(std::llrint(columns * ratio), 1);
  }
  const int64_t top = fit == ASKEW_FIT_LETTERBOX ? (resize.height - inner.height) / 2 : 0;
  const int64_t left = fit == ASKEW_FIT_LETTERBOX ? (resize.width - inner.width) / 2 : 0;
  const Array photo = inner.forward(image);
  Array tensor({image.size(1), resize.height, resize.width});
  for (int64_t i = 0; i < tensor.count(); ++i) {
    const int64_t c = i / resize.width / resize.height;
    const int64_t y = i / resize.width % resize.height - top;
    const int64_t x = i % resize.width - left;
    const auto channel = static_cast<size_t>(c);
    double code = fill[channel];
    if (y >= 0 && y < inner.height && x >= 0 && x < inner.width) {
      code = std::clamp(photo(0, swap_rb && c < 3 ? 2 - c : c, y, x), 0.0, 255.0);
    }
    tensor[i] = (code - mean[channel]) / std[channel];
  }
  return tensor;
}

}  // namespace askew::reference
