#include "conv/call.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <string>

#include "support/backend.h"
#include "support/sweeps.h"

namespace askew::test::conv {
namespace {

std::string title(const Sizes& sizes, Pass pass, const Format& format) {
  constexpr std::array kOperators = {"conv2d", "depthwise_conv2d", "separable_conv2d",
                                     "conv_transpose2d"};
  constexpr std::array kPasses = {"", " layer", "_backward"};
  constexpr std::array kModes = {"", " (valid)", " (same)", " (causal)"};
  constexpr std::array kWeightLayouts = {"OIHW", "HWIO", "OHWI"};
  const Sizes numbers = sizes.resolved();
  return std::string(kOperators.at(static_cast<size_t>(sizes.kind))) +
         kPasses.at(static_cast<size_t>(pass)) + ", " + std::to_string(sizes.groups) + " groups, " +
         describe(numbers.window) + ", output padding " +
         to_text({numbers.output_padding[0], numbers.output_padding[1]}) +
         kModes.at(static_cast<size_t>(sizes.mode)) +
         (format.layout == ASKEW_LAYOUT_NCHW ? ", NCHW, " : ", NHWC, ") +
         kWeightLayouts.at(static_cast<size_t>(format.weight_layout - ASKEW_WEIGHT_LAYOUT_OIHW));
}

const askew_shape* shape_or_null(const askew_tensor* tensor) {
  return tensor != nullptr ? askew_tensor_shape(tensor) : nullptr;
}

askew_status run_forward(const Operation& t, Kind kind, const askew_conv2d_options* options,
                         askew_context* context) {
  if (kind == Kind::kSeparable) {
    return askew_separable_conv2d(context, t["input"], t["depthwise"], t["pointwise"], t["bias"],
                                  options, t["output"]);
  }
  auto* function = askew_conv2d;
  if (kind == Kind::kDepthwise) function = askew_depthwise_conv2d;
  if (kind == Kind::kTransposed) function = askew_conv_transpose2d;
  return function(context, t["input"], t["weight"], t["bias"], options, t["output"]);
}

askew_status run_backward(const Operation& t, Kind kind, const askew_conv2d_options* options,
                          askew_context* context) {
  if (kind == Kind::kSeparable) {
    return askew_separable_conv2d_backward(
        context, t["grad_output"], t["input"], t["depthwise"], t["pointwise"], options,
        t["grad_input"], t["grad_depthwise"], t["grad_pointwise"], t["grad_bias"]);
  }
  auto* function = askew_conv2d_backward;
  if (kind == Kind::kDepthwise) function = askew_depthwise_conv2d_backward;
  if (kind == Kind::kTransposed) function = askew_conv_transpose2d_backward;
  return function(context, t["grad_output"], t["input"], t["weight"], options, t["grad_input"],
                  t["grad_weight"], t["grad_bias"]);
}

askew_status create_layer(const Operation& t, Kind kind, const askew_conv2d_options* options,
                          askew_context* context, Layer& layer) {
  if (kind == Kind::kSeparable) {
    return askew_separable_conv2d_layer_create(context, t["depthwise"], t["pointwise"], t["bias"],
                                               options, Out(layer));
  }
  auto* function = askew_conv2d_layer_create;
  if (kind == Kind::kDepthwise) function = askew_depthwise_conv2d_layer_create;
  if (kind == Kind::kTransposed) function = askew_conv_transpose2d_layer_create;
  return function(context, t["weight"], t["bias"], options, Out(layer));
}

}  // namespace

Setting Setting::random(askew_dtype dtype, Random& random) {
  return {dtype, Format::random(random), Arrangement::usual_or_random(random)};
}

askew_conv2d_options to_options(const Sizes& sizes, const Format& format) {
  askew_conv2d_options options = ASKEW_CONV2D_OPTIONS_INIT;
  const auto copy = [](const auto& from, auto& to) {
    std::copy(from.begin(), from.end(), std::begin(to));
  };
  copy(sizes.window.stride, options.stride);
  if (sizes.mode == ASKEW_PADDING_EXPLICIT) copy(sizes.window.padding, options.padding);
  copy(sizes.window.dilation, options.dilation);
  if (sizes.kind == Kind::kTransposed) copy(sizes.output_padding, options.output_padding);
  if (!sizes.is_per_channel()) options.groups = sizes.groups;
  options.padding_mode = sizes.mode;
  options.layout = format.layout;
  options.weight_layout = format.weight_layout;
  options.allow_tf32 = backend::asks_for_tf32() ? 1 : 0;
  return options;
}

Names gradients_of(const Case& which) {
  Names names = {"grad_input", std::string("grad_") + which.sizes.weight_name(), "grad_bias"};
  if (which.pointwise) names.emplace_back("grad_pointwise");
  return names;
}

Dims gradient_shape(const Case& which, const std::string& name) {
  if (name == "grad_input") return which.input.shape();
  if (name == "grad_pointwise") return which.sizes.pointwise();
  return name == "grad_bias" ? Dims{which.sizes.output()[1]} : which.weight.shape();
}

Call::Call(const Case& which, Pass pass, const Setting& setting)
    : Operation(title(which.sizes, pass, setting.format), setting.dtype, setting.arrangement),
      options(to_options(which.sizes, setting.format)),
      kind_(which.sizes.kind),
      pass_(pass) {
  const Format& format = setting.format;
  const auto add = [&](const std::string& name, const Array& values) {
    add_input(name, format.of(name, values));
  };
  add("input", which.input);
  add(which.sizes.weight_name(), which.weight);
  if (which.pointwise) add("pointwise", *which.pointwise);
  if (pass == Pass::kBackward) {
    add("grad_output", which.grad_output);
    for (const std::string& name : setting.wanted.value_or(gradients_of(which))) {
      add_output(name, format.of(name, gradient_shape(which, name)));
    }
  } else {
    if (which.bias) add("bias", *which.bias);
    add_output("output", format.of("output", which.sizes.output()));
  }
}

askew_status run(const Operation& t, Kind kind, Pass pass, const askew_conv2d_options* options,
                 askew_context* context) {
  if (pass == Pass::kForward) return run_forward(t, kind, options, context);
  if (pass == Pass::kBackward) return run_backward(t, kind, options, context);
  Layer layer;
  const askew_status created = create_layer(t, kind, options, make_device_context().get(), layer);
  if (created != ASKEW_OK) return created;
  return askew_conv2d_layer_forward(context, layer.get(), t["input"], t["output"]);
}

askew_status query_shape(Kind kind, const askew_shape* input, const askew_shape* weight,
                         const askew_shape* pointwise, const askew_conv2d_options* options,
                         askew_shape* output) {
  if (kind == Kind::kSeparable) {
    return askew_separable_conv2d_output_shape(input, weight, pointwise, options, output);
  }
  auto* function = askew_conv2d_output_shape;
  if (kind == Kind::kDepthwise) function = askew_depthwise_conv2d_output_shape;
  if (kind == Kind::kTransposed) function = askew_conv_transpose2d_output_shape;
  return function(input, weight, options, output);
}

askew_status Call::run(const Context& context) const {
  return conv::run(*this, kind_, pass_, given(), context.get());
}

askew_status Call::create_layer(const Context& context, Layer& layer) const {
  return conv::create_layer(*this, kind_, given(), context.get(), layer);
}

askew_status Call::run(const Context& context, const Layer& layer) const {
  const Operation& t = *this;
  return askew_conv2d_layer_forward(context.get(), layer.get(), t["input"], t["output"]);
}

askew_status Call::query_shape(askew_shape* output) const {
  const auto shape = [&](const char* name) { return shape_or_null((*this)[name]); };
  if (pass_ == Pass::kLayer) {
    Layer layer;
    const askew_status created = create_layer(make_device_context(), layer);
    if (created != ASKEW_OK) return created;
    return askew_conv2d_layer_output_shape(layer.get(), shape("input"), output);
  }
  return conv::query_shape(kind_, shape("input"),
                           shape(kind_ == Kind::kSeparable ? "depthwise" : "weight"),
                           shape("pointwise"), given(), output);
}

Results expected(const Case& which, Pass pass, askew_dtype dtype) {
  return (pass == Pass::kBackward ? expected_gradients : expected_output)(which, dtype);
}

Results in_format(Results results, const Format& format) {
  for (auto& [name, values] : results) values = format.of(name, values);
  return results;
}

Verdict gives(const Results& want, double tolerance, const Case& which, Pass pass,
              const Setting& setting) {
  Call call(which, pass, setting);
  Verdict verdict = test::gives(call, in_format(want, setting.format), tolerance);
  if (!verdict || pass != Pass::kForward) return verdict;

  const Context context = make_device_context();
  const Results once = call.fetch(context);
  call.reset();
  Layer layer;
  verdict = succeeds(call.create_layer(context, layer));
  if (verdict) verdict = succeeds(call.run(context, layer));
  if (verdict) verdict = are_identical(call.fetch(context), once);
  verdict.detail.insert(0, "the layer against the one-shot call: ");
  return call.explain(verdict);
}

}  // namespace askew::test::conv
