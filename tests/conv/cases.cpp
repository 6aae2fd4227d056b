#include "conv/cases.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "reference/conv.h"
#include "support/backend.h"
#include "support/dtype.h"
#include "support/verdict.h"

namespace askew::test::conv {
namespace {

using Order = std::array<size_t, 4>;

// For each axis of the argument in this format, its number in NCHW or OIHW.
Order order_of(const Format& format, const std::string& name) {
  const bool is_image = name.ends_with("input") || name.ends_with("output");
  if (is_image ? format.layout == ASKEW_LAYOUT_NHWC
               : format.weight_layout == ASKEW_WEIGHT_LAYOUT_OHWI) {
    return {0, 2, 3, 1};
  }
  if (!is_image && format.weight_layout == ASKEW_WEIGHT_LAYOUT_HWIO) return {2, 3, 1, 0};
  return {0, 1, 2, 3};
}

Case stored(Case which, askew_dtype dtype) {
  for (Array* array : {&which.input, &which.weight, which.pointwise ? &*which.pointwise : nullptr,
                       which.bias ? &*which.bias : nullptr, &which.grad_output}) {
    if (array != nullptr) *array = rounded(std::move(*array), dtype);
  }
  which.sizes = which.sizes.resolved();
  return which;
}

Array random_weight(const Dims& shape, int64_t terms, Random& random) {
  const double gain = 2 / std::sqrt(static_cast<double>(terms));
  return random.reals(shape, -gain, gain);
}

// Enlarges the image until there is an output.
void make_room(Sizes& sizes) {
  for (size_t axis = 0; axis < 2; ++axis) {
    const auto fits = [&] {
      if (sizes.kind == Kind::kTransposed) return sizes.output()[axis + 2] > 0;
      return sizes.image.at(axis) >=
             sizes.resolved().window.least_image(axis, sizes.kernel.at(axis));
    };
    while (!fits()) sizes.image.at(axis) += 3;
  }
}

}  // namespace

Dims Sizes::weight() const {
  if (is_per_channel()) return {multiplier, channels, kernel[0], kernel[1]};
  if (kind == Kind::kTransposed) return {channels, outputs / groups, kernel[0], kernel[1]};
  return {outputs, channels / groups, kernel[0], kernel[1]};
}

Dims Sizes::output() const {
  const Sizes numbers = resolved();
  if (kind == Kind::kTransposed) {
    return reference::conv_transpose_output_shape(input(), weight(), groups, numbers.window,
                                                  numbers.output_padding);
  }
  Dims shape = reference::conv_output_shape(input(), weight(), numbers.window);
  shape[1] = kind == Kind::kDepthwise ? channels * multiplier : outputs;
  return shape;
}

Sizes Sizes::resolved() const {
  Sizes numbers = *this;
  numbers.mode = ASKEW_PADDING_EXPLICIT;
  if (mode == ASKEW_PADDING_EXPLICIT) return numbers;
  numbers.window.padding = {};
  if (mode == ASKEW_PADDING_VALID) return numbers;
  const bool is_transposed = kind == Kind::kTransposed;
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t i = image.at(axis);
    const int64_t s = window.stride.at(axis);
    const int64_t e = (kernel.at(axis) - 1) * window.dilation.at(axis) + 1;
    const int64_t z = std::max<int64_t>(is_transposed ? e - s : (i - 1) / s * s + e - i, 0);
    const bool is_same = mode == ASKEW_PADDING_SAME;
    numbers.window.padding.at(axis) = is_same ? z / 2 : e - 1;
    numbers.window.padding.at(axis + 2) = is_same ? z - z / 2 : 0;
    if (is_transposed)
      numbers.output_padding.at(axis) = is_same ? std::max<int64_t>(s - e, 0) : s - 1;
  }
  return numbers;
}

Sizes random_sizes(Kind kind, Random& random) {
  Sizes sizes{.kind = kind, .batch = random.integer(1, 3)};
  if (sizes.is_per_channel()) {
    sizes.multiplier = random.pick({1, 1, 2, 3});
  } else {
    sizes.groups = random.pick({1, 1, 1, 2, 3, 4, 9, 20});
  }
  sizes.channels = sizes.groups * random.integer(1, 36 / sizes.groups);
  sizes.outputs = sizes.groups * random.integer(1, 40 / sizes.groups);
  sizes.mode = random.one_in(2)
                   ? ASKEW_PADDING_EXPLICIT
                   : random.pick({ASKEW_PADDING_VALID, ASKEW_PADDING_SAME, ASKEW_PADDING_CAUSAL});
  for (int64_t& side : sizes.window.padding) side = random.pick({0, 0, 1, 1, 2, 3, 6});
  for (size_t axis = 0; axis < 2; ++axis) {
    sizes.kernel.at(axis) = random.pick({1, 2, 3, 3, 4, 5});
    const int64_t stride = sizes.window.stride.at(axis) = random.pick({1, 1, 1, 2, 2, 3, 5});
    const int64_t dilation = sizes.window.dilation.at(axis) = random.pick({1, 1, 1, 2, 3, 4});
    sizes.image.at(axis) = random.integer(1, kind == Kind::kTransposed ? 7 : 12);
    if (kind == Kind::kTransposed && sizes.mode <= ASKEW_PADDING_VALID) {
      sizes.output_padding.at(axis) = random.integer(0, std::max(stride, dilation) - 1);
    }
  }
  make_room(sizes);
  return sizes;
}

Sizes random_usual_sizes(Kind kind, Random& random) {
  const auto count = [&] { return random.pick({3, 8, 16, 17, 24, 32, 40, 64, 72}); };
  const int64_t side = random.pick({1, 1, 2, 3, 3, 3, 3, 4, 5, 7});
  Sizes sizes{.kind = kind, .batch = random.pick({1, 1, 2}), .kernel = {side, side}};
  sizes.channels = count();
  sizes.outputs = count();
  // PyTorch's depthwise and ResNeXt's layers.
  if (!sizes.is_per_channel() && random.one_in(4)) {
    sizes.outputs = sizes.channels;
    sizes.groups =
        sizes.channels % 4 == 0 && random.one_in(2) ? sizes.channels / 4 : sizes.channels;
  }
  sizes.window = square(random.pick({1, 1, 2}), (side - 1) / 2);
  sizes.mode = random.pick(
      {ASKEW_PADDING_EXPLICIT, ASKEW_PADDING_EXPLICIT, ASKEW_PADDING_VALID, ASKEW_PADDING_SAME});
  sizes.image = {random.integer(1, 16), random.integer(4, 40)};
  // The reference takes a nanosecond or two for each product.
  const int64_t products = sizes.batch * (element_count(sizes.weight()) + 40 * sizes.channels);
  for (int64_t& length : sizes.image) {
    while (length > 4 && products * sizes.image[0] * sizes.image[1] > 1'000'000) --length;
  }
  make_room(sizes);
  return sizes;
}

Case random_case(const Sizes& sizes, Random& random) {
  const int64_t inputs = sizes.is_per_channel() ? 1 : sizes.channels / sizes.groups;
  Case which{
      .sizes = sizes,
      .input = random.reals(sizes.input(), -1, 1),
      .weight = random_weight(sizes.weight(), inputs * sizes.kernel[0] * sizes.kernel[1], random),
      .bias = random.reals({sizes.output()[1]}, -1, 1),
      .grad_output = random.reals(sizes.output(), -1, 1)};
  if (sizes.kind == Kind::kSeparable) {
    which.pointwise = random_weight(sizes.pointwise(), sizes.pointwise()[1], random);
  }
  return which;
}

Format Format::random(Random& random) {
  return {
      random.pick({ASKEW_LAYOUT_NCHW, ASKEW_LAYOUT_NHWC}),
      random.pick({ASKEW_WEIGHT_LAYOUT_OIHW, ASKEW_WEIGHT_LAYOUT_HWIO, ASKEW_WEIGHT_LAYOUT_OHWI})};
}

Dims Format::of(const std::string& name, const Dims& shape) const {
  if (shape.size() != 4) return shape;
  const Order order = order_of(*this, name);
  return {shape[order[0]], shape[order[1]], shape[order[2]], shape[order[3]]};
}

Array Format::of(const std::string& name, const Array& array) const {
  if (array.shape().size() != 4) return array;
  const Dims& from = array.shape();
  const Dims steps = of(name, Dims{from[1] * from[2] * from[3], from[2] * from[3], from[3], 1});
  Array result(of(name, from));
  const Dims& to = result.shape();
  auto next = result.begin();
  for (int64_t a = 0; a < to[0]; ++a) {
    for (int64_t b = 0; b < to[1]; ++b) {
      for (int64_t c = 0; c < to[2]; ++c) {
        const int64_t first = a * steps[0] + b * steps[1] + c * steps[2];
        for (int64_t d = 0; d < to[3]; ++d) *next++ = array[first + d * steps[3]];
      }
    }
  }
  return result;
}

Results expected_output(const Case& which, askew_dtype dtype) {
  const auto [sizes, input, weight, pointwise, bias, grad_output] = stored(which, dtype);
  Results results;
  if (sizes.kind == Kind::kConv) {
    results["output"] = reference::conv(input, weight, bias, sizes.window);
  } else if (sizes.kind == Kind::kTransposed) {
    results["output"] = reference::conv_transpose(input, weight, bias, sizes.groups, sizes.window,
                                                  sizes.output_padding);
  } else if (pointwise) {
    results["output"] = reference::separable_conv(input, weight, *pointwise, bias, sizes.window);
  } else {
    results["output"] = reference::depthwise_conv(input, weight, bias, sizes.window);
  }
  return results;
}

Results expected_gradients(const Case& which, askew_dtype dtype) {
  const auto [sizes, input, weight, pointwise, bias, grad_output] = stored(which, dtype);
  reference::ConvGradients grads;
  if (sizes.kind == Kind::kConv) {
    grads = reference::conv_backward(grad_output, input, weight, sizes.window);
  } else if (sizes.kind == Kind::kTransposed) {
    grads = reference::conv_transpose_backward(grad_output, input, weight, sizes.window);
  } else if (pointwise) {
    grads =
        reference::separable_conv_backward(grad_output, input, weight, *pointwise, sizes.window);
  } else {
    grads = reference::depthwise_conv_backward(grad_output, input, weight, sizes.window);
  }
  Results results;
  results["grad_input"] = std::move(grads.input);
  results[std::string("grad_") + sizes.weight_name()] = std::move(grads.weight);
  if (pointwise) results["grad_pointwise"] = std::move(grads.pointwise);
  results["grad_bias"] = std::move(grads.bias);
  return results;
}

double tolerance(askew_dtype dtype) { return usual_tolerance(factor_dtype(dtype), 1e-11); }

}  // namespace askew::test::conv
