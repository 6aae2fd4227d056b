#include "reference/pool.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <vector>

namespace askew::reference {
namespace {

constexpr int64_t kPadding = -1;

Dims size_of(const Dims& shape) { return {shape.begin() + 2, shape.end()}; }

// The batch and channels of `shape`, and then all of `sizes`.
Dims shape_of(const Dims& shape, std::initializer_list<Dims> sizes) {
  Dims result = {shape[0], shape[1]};
  for (const Dims& size : sizes) result.insert(result.end(), size.begin(), size.end());
  return result;
}

int64_t coordinate(int64_t index, const Dims& size, size_t axis) {
  for (size_t later = size.size() - 1; later > axis; --later) index /= size[later];
  return index % size[axis];
}

// For each output of a plane and each of its taps: the pixel that it reads, or kPadding.
std::vector<Dims> taps_of(const Dims& input_shape, const Sliding& window) {
  const Dims size = size_of(input_shape);
  const Dims outputs = window.output_size(input_shape);
  std::vector<Dims> table;
  for (int64_t output = 0; output < element_count(outputs); ++output) {
    Dims& taps = table.emplace_back();
    for (int64_t tap = 0; tap < element_count(window.kernel); ++tap) {
      int64_t pixel = 0;
      for (size_t axis = 0; axis < size.size() && pixel != kPadding; ++axis) {
        const int64_t position = coordinate(output, outputs, axis) * window.stride[axis] +
                                 coordinate(tap, window.kernel, axis) * window.dilation[axis] -
                                 window.before[axis];
        pixel = position >= 0 && position < size[axis] ? pixel * size[axis] + position : kPadding;
      }
      taps.push_back(pixel);
    }
  }
  return table;
}

// The pixels of a plane that are an output's real taps. The kernel may be of any size.
Dims real_taps(int64_t output, const Dims& size, const Dims& outputs, const Sliding& window) {
  Dims pixels = {0};
  for (size_t axis = 0; axis < size.size(); ++axis) {
    const int64_t first =
        coordinate(output, outputs, axis) * window.stride[axis] - window.before[axis];
    const int64_t last = first + (window.kernel[axis] - 1) * window.dilation[axis];
    Dims longer;
    for (const int64_t pixel : pixels) {
      for (int64_t at = std::max<int64_t>(first, 0); at <= last && at < size[axis]; ++at) {
        if ((at - first) % window.dilation[axis] == 0) longer.push_back(pixel * size[axis] + at);
      }
    }
    pixels = longer;
  }
  return pixels;
}

// Calls visit(output, taps) with the indices of each output and of its real taps.
void for_each_window(const Dims& input_shape, const Sliding& window, const auto& visit) {
  const Dims size = size_of(input_shape);
  const Dims outputs = window.output_size(input_shape);
  const int64_t area = element_count(size);
  const int64_t count = element_count(outputs);
  for (int64_t output = 0; output < count; ++output) {
    Dims taps = real_taps(output, size, outputs, window);
    for (int64_t plane = 0; plane < input_shape[0] * input_shape[1] && !taps.empty(); ++plane) {
      visit(plane * count + output, taps);
      for (int64_t& tap : taps) tap += area;
    }
  }
}

// Calls visit(element, source) with the indices of each real element of the columns.
void for_each_column(const Dims& input_shape, const Sliding& window, const auto& visit) {
  const std::vector<Dims> table = taps_of(input_shape, window);
  const int64_t area = element_count(size_of(input_shape));
  int64_t element = 0;
  for (int64_t plane = 0; plane < input_shape[0] * input_shape[1]; ++plane) {
    for (size_t tap = 0; tap < table[0].size(); ++tap) {
      for (const Dims& taps : table) {
        if (taps[tap] != kPadding) visit(element, plane * area + taps[tap]);
        ++element;
      }
    }
  }
}

int64_t winner(const Array& input, const Dims& taps) {
  int64_t best = taps[0];
  for (const int64_t tap : taps) {
    if (std::isnan(input[tap])) return tap;
    if (input[tap] > input[best]) best = tap;
  }
  return best;
}

double divisor(const Dims& taps, const Sliding& window, const Pooling& pooling) {
  double all = 1;
  for (const int64_t side : window.kernel) all *= static_cast<double>(side);
  return pooling.include_padding ? all : static_cast<double>(taps.size());
}

// A p-norm is most * sum^(1/p). In units of the largest magnitude, no power overflows.
struct Powers {
  double most = 0;
  double sum = 0;
};

Powers powers_of(const Array& input, const Dims& taps, double p) {
  Powers powers;
  for (const int64_t tap : taps) {
    if (std::isnan(input[tap])) return {input[tap], 1};
    powers.most = std::max(powers.most, std::abs(input[tap]));
  }
  for (const int64_t tap : taps) {
    const double magnitude = std::abs(input[tap]);
    powers.sum += magnitude == powers.most ? 1 : std::pow(magnitude / powers.most, p);
  }
  return powers;
}

// The index of the element that upsampling puts at `index`.
int64_t source_of(int64_t index, const Dims& large, const Dims& factors) {
  int64_t source = 0;
  for (size_t axis = 0; axis < large.size(); ++axis) {
    const int64_t factor = axis < 2 ? 1 : factors[axis - 2];
    source = source * (large[axis] / factor) + coordinate(index, large, axis) / factor;
  }
  return source;
}

}  // namespace

Dims Sliding::output_size(const Dims& input_shape) const {
  Dims size;
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    const int64_t padded = before[axis] + input_shape[2 + axis] + after[axis];
    size.push_back((padded - dilation[axis] * (kernel[axis] - 1) - 1) / stride[axis] + 1);
  }
  return size;
}

Array pool(const Array& input, const Sliding& window, const Pooling& pooling) {
  Array output(shape_of(input.shape(), {window.output_size(input.shape())}));
  for_each_window(input.shape(), window, [&](int64_t index, const Dims& taps) {
    if (pooling.kind == Pooling::kMax) output[index] = input[winner(input, taps)];
    if (pooling.kind == Pooling::kPnorm) {
      const Powers powers = powers_of(input, taps, pooling.p);
      output[index] = powers.most * std::pow(powers.sum, 1 / pooling.p);
    }
    if (pooling.kind != Pooling::kAvg) return;
    long double sum = 0;  // It has the range for any sum of doubles.
    for (const int64_t tap : taps) sum += input[tap];
    output[index] = static_cast<double>(sum / divisor(taps, window, pooling));
  });
  return output;
}

Array pool_backward(const Array& grad_output, const Array& input, const Sliding& window,
                    const Pooling& pooling) {
  Array gradient(input.shape());
  for_each_window(input.shape(), window, [&](int64_t index, const Dims& taps) {
    const double g = grad_output[index];
    if (pooling.kind == Pooling::kMax) {
      gradient[winner(input, taps)] += g;
    } else if (pooling.kind == Pooling::kAvg) {
      for (const int64_t tap : taps) gradient[tap] += g / divisor(taps, window, pooling);
    } else {
      const Powers powers = powers_of(input, taps, pooling.p);
      const double share = g / std::pow(powers.sum, 1 - 1 / pooling.p);
      for (const int64_t tap : taps) {
        const double x = input[tap];
        if (x == 0) continue;
        gradient[tap] +=
            (x < 0 ? -share : share) * std::pow(std::abs(x) / powers.most, pooling.p - 1);
      }
    }
  });
  return gradient;
}

Array upsample(const Array& input, const Dims& factors) {
  Dims shape = input.shape();
  for (size_t axis = 0; axis < factors.size(); ++axis) shape[2 + axis] *= factors[axis];
  Array output(shape);
  for (int64_t i = 0; i < output.count(); ++i) output[i] = input[source_of(i, shape, factors)];
  return output;
}

Array upsample_backward(const Array& grad_output, const Dims& factors) {
  Dims shape = grad_output.shape();
  for (size_t axis = 0; axis < factors.size(); ++axis) shape[2 + axis] /= factors[axis];
  Array gradient(shape);
  for (int64_t i = 0; i < grad_output.count(); ++i) {
    gradient[source_of(i, grad_output.shape(), factors)] += grad_output[i];
  }
  return gradient;
}

Array to_columns(const Array& input, const Sliding& window) {
  Array columns(shape_of(input.shape(), {window.kernel, window.output_size(input.shape())}));
  for_each_column(input.shape(), window,
                  [&](int64_t element, int64_t source) { columns[element] = input[source]; });
  return columns;
}

Array from_columns(const Array& columns, const Dims& input_shape, const Sliding& window) {
  Array sums(input_shape);
  for_each_column(input_shape, window,
                  [&](int64_t element, int64_t source) { sums[source] += columns[element]; });
  return sums;
}

}  // namespace askew::reference
