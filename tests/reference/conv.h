// Ordinary convolutions and their gradients, in float64. Images are NCHW and weights OIHW.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "reference/array.h"
#include "reference/window.h"

namespace askew::reference {

struct ConvGradients {
  Array input{};
  Array weight{};
  Array bias{};
  Array pointwise{};  // Of a separable convolution, whose `weight` is the depthwise one.
};

// The weight is [O, C/G, kH, kW].
Dims conv_output_shape(const Dims& input, const Dims& weight, const Window& window);
Array conv(const Array& input, const Array& weight, const std::optional<Array>& bias,
           const Window& window);
ConvGradients conv_backward(const Array& grad_output, const Array& input, const Array& weight,
                            const Window& window);

// The weight is [M, C, kH, kW]. Output channel c * M + m is channel c filtered by weight[m, c].
Array depthwise_conv(const Array& input, const Array& weight, const std::optional<Array>& bias,
                     const Window& window);
ConvGradients depthwise_conv_backward(const Array& grad_output, const Array& input,
                                      const Array& weight, const Window& window);

// Depthwise with no bias, then 1x1 by `pointwise`, which is [O, C * M, 1, 1].
Array separable_conv(const Array& input, const Array& depthwise, const Array& pointwise,
                     const std::optional<Array>& bias, const Window& window);
ConvGradients separable_conv_backward(const Array& grad_output, const Array& input,
                                      const Array& depthwise, const Array& pointwise,
                                      const Window& window);

// The input is [N, O, H, W] and the weight [O, I/G, kH, kW]. The window slides over the output.
Dims conv_transpose_output_shape(const Dims& input, const Dims& weight, int64_t groups,
                                 const Window& window,
                                 const std::array<int64_t, 2>& output_padding);
Array conv_transpose(const Array& input, const Array& weight, const std::optional<Array>& bias,
                     int64_t groups, const Window& window,
                     const std::array<int64_t, 2>& output_padding);
ConvGradients conv_transpose_backward(const Array& grad_output, const Array& input,
                                      const Array& weight, const Window& window);

// The sum of each channel, which is the gradient of any bias.
Array channel_sums(const Array& images);

}  // namespace askew::reference
