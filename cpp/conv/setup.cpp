#include "conv/setup.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>

#include "base/checks.h"
#include "base/error.h"
#include "base/views.h"
#include "gemm/weights.h"

namespace askew::conv {
namespace {

// Where a caller's tensor has the axes that NCHW and OIHW have in order.
Axes image_axes(const Options& options) {
  return options.channels_last ? Axes{{0, 3, 1, 2}} : Axes{{0, 1, 2, 3}};
}

Axes weight_axes(const Options& options) {
  const WeightAxes axes = WeightAxes::of(options.weight_layout, 2);
  return {{axes.outputs, axes.inputs, axes.kernel, axes.kernel + 1}};
}

// A size in a message: a number, or the name of any.
class SizeText {
 public:
  // NOLINTBEGIN(*-explicit-constructor)
  SizeText(const char* name) { std::snprintf(text_.data(), text_.size(), "%s", name); }
  SizeText(int64_t size) { std::snprintf(text_.data(), text_.size(), "%" PRId64, size); }
  // NOLINTEND(*-explicit-constructor)

  const char* c_str() const { return text_.data(); }

 private:
  std::array<char, 21> text_{};
};

// Four sizes in NCHW or OIHW order, written in the caller's.
class ShapeText {
 public:
  ShapeText(const Axes& axes, const std::array<SizeText, 4>& sizes) {
    std::array<const char*, 4> moved{};
    for (size_t i = 0; i < 4; ++i) moved[static_cast<size_t>(axes.values[i])] = sizes[i].c_str();
    std::snprintf(text_.data(), text_.size(), "[%s,%s,%s,%s]", moved[0], moved[1], moved[2],
                  moved[3]);
  }

  const char* c_str() const { return text_.data(); }

 private:
  std::array<char, 96> text_{};
};

[[noreturn]] void reject_shape(const char* name, const Shape& given, const Axes& axes,
                               const std::array<SizeText, 4>& expected, const char* reason) {
  reject("%s: expected %s%s, got %s", name, ShapeText(axes, expected).c_str(), reason,
         ListText(given).c_str());
}

Shape in_order(const Shape& shape, const Axes& axes) {
  return Shape::of(shape[axes[0]], shape[axes[1]], shape[axes[2]], shape[axes[3]]);
}

// Gives [N,C,H,W].
Shape checked_input(const Shape& input, const Options& options) {
  const char* pattern = options.channels_last ? "[N,H,W,C]" : "[N,C,H,W]";
  require_images(input, "input", pattern);
  return in_order(input, image_axes(options));
}

bool is_depthwise(Kind kind) { return kind == Kind::kDepthwise || kind == Kind::kSeparable; }

// A layer refuses a bad one when it is made. One pixel, with nothing cut off, is enough to tell.
void check_output_padding(int64_t spare, const WindowStep& step, const char* axis) {
  const WindowStep uncut{.stride = step.stride, .dilation = step.dilation, .mode = step.mode};
  WindowAxis::transposed(1, 1, uncut, spare, axis, WindowAxis::kAnySize);
}

void check_options(Kind kind, const Options& options) {
  options.y.check();
  options.x.check();
  require_at_least(options.groups, 1, "groups");
  if (is_depthwise(kind) && options.groups != 1) {
    reject("groups: expected 1, as a depthwise filter has one for each channel, got %" PRId64,
           options.groups);
  }
  if (kind == Kind::kTransposed) {
    check_output_padding(options.output_padding_y, options.y, "height");
    check_output_padding(options.output_padding_x, options.x, "width");
  } else if (options.output_padding_y != 0 || options.output_padding_x != 0) {
    reject("output_padding: expected 0 unless the convolution is transposed, got [%" PRId64
           ",%" PRId64 "]",
           options.output_padding_y, options.output_padding_x);
  }
}

// `groups` does not divide the channels of `whose`, which is an axis of the tensor `name`.
[[noreturn]] void reject_groups(int64_t groups, int64_t channels, const char* whose,
                                const char* name, const ShapeText& needed) {
  reject("groups: expected a divisor of the %" PRId64 " channels of the %s, got %" PRId64
         "; with G groups, the %s must be %s",
         channels, whose, groups, name, needed.c_str());
}

// Gives [O,I,kH,kW]. `channels` are the input's, or 0 if it is not known.
Shape checked_weight(Kind kind, const Shape& weight, int64_t channels, const Options& options) {
  const char* name = kind == Kind::kSeparable ? "depthwise" : "weight";
  const Axes axes = weight_axes(options);
  const auto refuse = [&](const char* reason) {
    const auto known = [&](int64_t size, const char* unknown) {
      return channels > 0 ? SizeText(size) : SizeText(unknown);
    };
    std::array<SizeText, 4> expected{"O", known(channels / options.groups, "C/G"), "kH", "kW"};
    if (is_depthwise(kind)) expected = {"M", known(channels, "C"), "kH", "kW"};
    if (kind == Kind::kTransposed) expected = {known(channels, "C"), "O/G", "kH", "kW"};
    reject_shape(name, weight, axes, expected, reason);
  };
  if (weight.rank != 4) refuse("");
  if (weight.empty()) refuse(" with at least 1 on each axis");
  const Shape sizes = in_order(weight, axes);
  const bool fits =
      kind == Kind::kTransposed ? sizes[0] == channels : sizes[1] == channels / options.groups;
  if (channels > 0 && !fits) refuse(" for this input, weight_layout and groups");
  if (sizes[0] % options.groups != 0) {
    reject_groups(options.groups, sizes[0], kind == Kind::kTransposed ? "input" : "output", name,
                  {axes, {"G*k", sizes[1], sizes[2], sizes[3]}});
  }
  return sizes;
}

// Gives O.
int64_t checked_pointwise(const Shape& weight, int64_t channels, const Options& options) {
  const Axes axes = weight_axes(options);
  const Shape sizes = in_order(weight, axes);
  if (weight.rank != 4 || sizes[0] == 0 || sizes != Shape::of(sizes[0], channels, 1, 1)) {
    reject_shape("pointwise", weight, axes, {"O", channels, "1", "1"},
                 " for this depthwise weight and weight_layout");
  }
  return sizes[0];
}

// An axis of one tap may have any dilation, and one of one output any stride. Kernels see neither.
WindowAxis tamed(WindowAxis axis) {
  if (axis.kernel == 1) axis.step.dilation = 1;
  axis.step.stride = std::min(axis.step.stride, WindowAxis::kMaxPaddedSize);
  return axis;
}

}  // namespace

Setup Setup::check(Kind kind, const Shape* input, const Shape& weight, const Shape* pointwise,
                   const Options& options) {
  check_options(kind, options);
  const int64_t channels = input != nullptr ? checked_input(*input, options)[1] : 0;
  if (channels % options.groups != 0) {
    reject_groups(options.groups, channels, "input", "input",
                  {image_axes(options), {"N", "G*k", "H", "W"}});
  }
  const Shape sizes = checked_weight(kind, weight, channels, options);
  const int64_t groups = options.groups;
  Setup setup{.kind = kind,
              .filter = is_depthwise(kind)
                            ? whole_filter(sizes[1], sizes[0], 1, sizes[2], sizes[3])
                            : whole_filter(groups, sizes[0] / groups, sizes[1], sizes[2], sizes[3]),
              .pointwise = std::nullopt,
              .options = options};
  if (pointwise != nullptr) {
    const int64_t between = sizes[0] * sizes[1];
    setup.pointwise =
        whole_filter(1, checked_pointwise(*pointwise, between, options), between, 1, 1);
  }
  return setup;
}

void Setup::check_parameters(const Parameters& parameters, DType dtype, Device device) const {
  require_device({parameters.weight, parameters.pointwise, parameters.bias}, device);
  require_float(*parameters.weight);
  require_dtype({parameters.weight, parameters.pointwise}, dtype);
  check_optional(parameters.bias, dtype, Shape::of(output_channels()));
}

Problem Setup::problem(const Shape& input) const {
  const Shape sizes = checked_input(input, options);
  if (sizes[1] != input_channels()) {
    reject_shape("input", input, image_axes(options), {"N", input_channels(), "H", "W"},
                 " for the layer's weight");
  }
  const auto axis = [&](int64_t size, int64_t kernel, const WindowStep& step, int64_t spare,
                        const char* name) {
    return tamed(transposed() ? WindowAxis::transposed(size, kernel, step, spare, name)
                              : WindowAxis::checked(size, kernel, step, name));
  };
  const Problem problem{
      .filter = filter,
      .images = sizes[0],
      .y = axis(sizes[2], filter.height, options.y, options.output_padding_y, "height"),
      .x = axis(sizes[3], filter.width, options.x, options.output_padding_x, "width"),
      .allow_tf32 = options.allow_tf32};
  Shape::checked(output_shape(problem), "output");
  return problem;
}

Shape Setup::output_shape(const Problem& problem) const {
  const int64_t height = transposed() ? problem.y.input : problem.y.output;
  const int64_t width = transposed() ? problem.x.input : problem.x.output;
  return options.channels_last ? Shape::of(problem.images, height, width, output_channels())
                               : Shape::of(problem.images, output_channels(), height, width);
}

View Setup::activation(const View& view) const { return permuted(view, image_axes(options)); }

View Setup::filter_of(const View& weight) const {
  const View oihw = permuted(weight, weight_axes(options));
  if (!is_depthwise(kind)) return gemm::split_groups(oihw, filter.groups);
  // [1,M,C,kH,kW] becomes [C,M,1,kH,kW].
  return permuted(gemm::split_groups(oihw, 1), {{2, 1, 0, 3, 4}});
}

View Setup::pointwise_of(const View& weight) const {
  return gemm::split_groups(permuted(weight, weight_axes(options)), 1);
}

int64_t Setup::input_channels() const {
  return filter.groups * (transposed() ? filter.outputs : filter.inputs);
}

int64_t Setup::output_channels() const {
  if (pointwise) return pointwise->outputs;
  return filter.groups * (transposed() ? filter.inputs : filter.outputs);
}

DType dtype_of_call(const View& input, const View& weight, const View& output) {
  return input.dtype == output.dtype && is_float(input.dtype) ? input.dtype : weight.dtype;
}

void require_layer_on(Device layer, Device context) {
  if (layer == context) return;
  reject("layer: expected one on the context's device, %s, got one on %s", context.name().data(),
         layer.name().data());
}

}  // namespace askew::conv
