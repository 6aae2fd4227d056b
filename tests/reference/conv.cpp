#include "reference/conv.h"

#include <cstddef>
#include <utility>

namespace askew::reference {
namespace {

// Calls visit(x, w, y) for each real tap of a convolution, with the row-major indices of the
// element that it reads in `image`, of its weight, and of the element of `map` that it adds to.
template <class Visit>
void for_each_tap(const Dims& image, const Dims& weight, const Dims& map, const Window& window,
                  const Visit& visit) {
  const int64_t outputs_per_group = weight[0] / (image[1] / weight[1]);
  const int64_t taps = weight[2] * weight[3];
  const int64_t plane = image[2] * image[3];
  const int64_t elements = element_count(map);
  for (int64_t y = 0; y < elements; ++y) {
    const int64_t j = y % map[3];
    const int64_t i = y / map[3] % map[2];
    const int64_t o = y / (map[3] * map[2]) % map[1];
    const int64_t n = y / (map[3] * map[2] * map[1]);
    const int64_t first_plane = n * image[1] + o / outputs_per_group * weight[1];
    for (int64_t a = 0; a < weight[2]; ++a) {
      for (int64_t b = 0; b < weight[3]; ++b) {
        const int64_t row = window.position(0, i, a);
        const int64_t column = window.position(1, j, b);
        if (row < 0 || row >= image[2] || column < 0 || column >= image[3]) continue;
        for (int64_t c = 0; c < weight[1]; ++c) {
          visit((first_plane + c) * plane + row * image[3] + column,
                (o * weight[1] + c) * taps + a * weight[3] + b, y);
        }
      }
    }
  }
}

Array filled_with_bias(const Dims& shape, const std::optional<Array>& bias) {
  Array images(shape);
  if (!bias) return images;
  for (int64_t i = 0; i < images.count(); ++i) {
    images[i] = (*bias)[i / (shape[2] * shape[3]) % shape[1]];
  }
  return images;
}

// The kernels of `weight`, taken as `rows` by any number, transposed and given the shape `shape`.
Array transposed_kernels(const Array& weight, int64_t rows, const Dims& shape) {
  const int64_t taps = weight.size(2) * weight.size(3);
  const int64_t columns = weight.count() / taps / rows;
  Array result(shape);
  for (int64_t i = 0; i < weight.count(); ++i) {
    const int64_t kernel = i / taps;
    result[(kernel % columns * rows + kernel / columns) * taps + i % taps] = weight[i];
  }
  return result;
}

// [M, C, kH, kW] as the weight of a convolution with C groups.
Array as_grouped(const Array& depthwise) {
  const Dims& shape = depthwise.shape();
  return transposed_kernels(depthwise, shape[0], {shape[0] * shape[1], 1, shape[2], shape[3]});
}

}  // namespace

Array channel_sums(const Array& images) {
  Array sums({images.size(1)});
  for (int64_t i = 0; i < images.count(); ++i) {
    sums[i / (images.size(2) * images.size(3)) % images.size(1)] += images[i];
  }
  return sums;
}

Dims conv_output_shape(const Dims& input, const Dims& weight, const Window& window) {
  return {input[0], weight[0], window.output_size(0, input[2], weight[2]),
          window.output_size(1, input[3], weight[3])};
}

Array conv(const Array& input, const Array& weight, const std::optional<Array>& bias,
           const Window& window) {
  Array output = filled_with_bias(conv_output_shape(input.shape(), weight.shape(), window), bias);
  for_each_tap(input.shape(), weight.shape(), output.shape(), window,
               [&](int64_t x, int64_t w, int64_t y) { output[y] += weight[w] * input[x]; });
  return output;
}

ConvGradients conv_backward(const Array& grad_output, const Array& input, const Array& weight,
                            const Window& window) {
  ConvGradients grads{Array(input.shape()), Array(weight.shape()), channel_sums(grad_output)};
  for_each_tap(input.shape(), weight.shape(), grad_output.shape(), window,
               [&](int64_t x, int64_t w, int64_t y) {
                 grads.input[x] += weight[w] * grad_output[y];
                 grads.weight[w] += input[x] * grad_output[y];
               });
  return grads;
}

Array depthwise_conv(const Array& input, const Array& weight, const std::optional<Array>& bias,
                     const Window& window) {
  return conv(input, as_grouped(weight), bias, window);
}

ConvGradients depthwise_conv_backward(const Array& grad_output, const Array& input,
                                      const Array& weight, const Window& window) {
  ConvGradients grads = conv_backward(grad_output, input, as_grouped(weight), window);
  grads.weight = transposed_kernels(grads.weight, weight.size(1), weight.shape());
  return grads;
}

Array separable_conv(const Array& input, const Array& depthwise, const Array& pointwise,
                     const std::optional<Array>& bias, const Window& window) {
  return conv(depthwise_conv(input, depthwise, std::nullopt, window), pointwise, bias, {});
}

ConvGradients separable_conv_backward(const Array& grad_output, const Array& input,
                                      const Array& depthwise, const Array& pointwise,
                                      const Window& window) {
  ConvGradients second = conv_backward(
      grad_output, depthwise_conv(input, depthwise, std::nullopt, window), pointwise, {});
  ConvGradients grads = depthwise_conv_backward(second.input, input, depthwise, window);
  grads.pointwise = std::move(second.weight);
  grads.bias = std::move(second.bias);
  return grads;
}

Dims conv_transpose_output_shape(const Dims& input, const Dims& weight, int64_t groups,
                                 const Window& window,
                                 const std::array<int64_t, 2>& output_padding) {
  const auto side = [&](size_t axis) {
    return (input[axis + 2] - 1) * window.stride.at(axis) +
           window.least_image(axis, weight[axis + 2]) + output_padding.at(axis);
  };
  return {input[0], groups * weight[1], side(0), side(1)};
}

Array conv_transpose(const Array& input, const Array& weight, const std::optional<Array>& bias,
                     int64_t groups, const Window& window,
                     const std::array<int64_t, 2>& output_padding) {
  Array output = filled_with_bias(
      conv_transpose_output_shape(input.shape(), weight.shape(), groups, window, output_padding),
      bias);
  for_each_tap(output.shape(), weight.shape(), input.shape(), window,
               [&](int64_t y, int64_t w, int64_t x) { output[y] += weight[w] * input[x]; });
  return output;
}

ConvGradients conv_transpose_backward(const Array& grad_output, const Array& input,
                                      const Array& weight, const Window& window) {
  ConvGradients grads{Array(input.shape()), Array(weight.shape()), channel_sums(grad_output)};
  for_each_tap(grad_output.shape(), weight.shape(), input.shape(), window,
               [&](int64_t y, int64_t w, int64_t x) {
                 grads.input[x] += weight[w] * grad_output[y];
                 grads.weight[w] += input[x] * grad_output[y];
               });
  return grads;
}

}  // namespace askew::reference
