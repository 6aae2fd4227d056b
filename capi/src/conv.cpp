#include "askew/conv.h"

#include "base/error.h"
#include "conv/conv.h"
#include "handles.h"
#include "options.h"
#include "window_options.h"

using namespace askew;
using conv::Kind;

struct askew_conv2d_layer : conv::Layer {
  using Layer::Layer;
};

namespace {

conv::Options read(const askew_conv2d_options* options) {
  const auto given = capi::read_options(options, ASKEW_CONV2D_OPTIONS_INIT);
  if (given.layout != ASKEW_LAYOUT_NCHW && given.layout != ASKEW_LAYOUT_NHWC) {
    reject("layout: expected ASKEW_LAYOUT_NCHW or ASKEW_LAYOUT_NHWC, got %d", given.layout);
  }
  const Padding mode = padding_from_number(given.padding_mode);
  return {.y = capi::step_of(given, 0, mode),
          .x = capi::step_of(given, 1, mode),
          .output_padding_y = given.output_padding[0],
          .output_padding_x = given.output_padding[1],
          .groups = given.groups,
          .channels_last = given.layout == ASKEW_LAYOUT_NHWC,
          .weight_layout = weight_layout_from_number(given.weight_layout),
          .allow_tf32 = capi::flag(given.allow_tf32, "allow_tf32")};
}

const char* weight_name(Kind kind) { return kind == Kind::kSeparable ? "depthwise" : "weight"; }

// Holds the views that conv::Parameters point to.
class ParameterViews {
 public:
  ParameterViews(Kind kind, const askew_tensor* weight, const askew_tensor* pointwise,
                 const askew_tensor* bias)
      : weight_(capi::view(weight, weight_name(kind))),
        pointwise_(pointwise, "pointwise"),
        bias_(bias, "bias") {}

  conv::Parameters get() const { return {&weight_, pointwise_, bias_}; }

 private:
  View weight_;
  capi::OptionalView pointwise_;
  capi::OptionalView bias_;
};

askew_status query(Kind kind, const askew_shape* input, const askew_shape* weight,
                   const askew_shape* pointwise, const askew_conv2d_options* options,
                   askew_shape* output) {
  return capi::guard([&] {
    const Shape second = pointwise != nullptr ? capi::shape(pointwise, "pointwise") : Shape();
    capi::write_shape(conv::output_shape(kind, capi::shape(input, "input"),
                                         capi::shape(weight, weight_name(kind)),
                                         pointwise != nullptr ? &second : nullptr, read(options)),
                      output, "output");
  });
}

askew_status forward(Kind kind, askew_context* context, const askew_tensor* input,
                     const askew_tensor* weight, const askew_tensor* pointwise,
                     const askew_tensor* bias, const askew_conv2d_options* options,
                     askew_tensor* output) {
  return capi::guard([&] {
    conv::forward(capi::context(context), kind, capi::view(input, "input"),
                  ParameterViews(kind, weight, pointwise, bias).get(), read(options),
                  capi::mutable_view(output, "output"));
  });
}

askew_status backward(Kind kind, askew_context* context, const askew_tensor* grad_output,
                      const askew_tensor* input, const askew_tensor* weight,
                      const askew_tensor* pointwise, const askew_conv2d_options* options,
                      askew_tensor* grad_input, askew_tensor* grad_weight,
                      askew_tensor* grad_pointwise, askew_tensor* grad_bias) {
  return capi::guard([&] {
    const char* name = kind == Kind::kSeparable ? "grad_depthwise" : "grad_weight";
    conv::backward(capi::context(context), kind, capi::view(grad_output, "grad_output"),
                   capi::view(input, "input"),
                   ParameterViews(kind, weight, pointwise, nullptr).get(), read(options),
                   capi::optional_output(grad_input, "grad_input"),
                   {capi::optional_output(grad_weight, name),
                    capi::optional_output(grad_pointwise, "grad_pointwise"),
                    capi::optional_output(grad_bias, "grad_bias")});
  });
}

askew_status create(Kind kind, askew_context* context, const askew_tensor* weight,
                    const askew_tensor* pointwise, const askew_tensor* bias,
                    const askew_conv2d_options* options, askew_conv2d_layer** layer) {
  return capi::guard([&] {
    auto& result = capi::require(layer, "layer");
    result =
        new askew_conv2d_layer(capi::context(context), kind,
                               ParameterViews(kind, weight, pointwise, bias).get(), read(options));
  });
}

}  // namespace

askew_status askew_conv2d_options_init(askew_conv2d_options* options, int64_t struct_size) {
  return capi::guard([&] { capi::init_options(options, struct_size, ASKEW_CONV2D_OPTIONS_INIT); });
}

askew_status askew_conv2d_output_shape(const askew_shape* input, const askew_shape* weight,
                                       const askew_conv2d_options* options, askew_shape* output) {
  return query(Kind::kGrouped, input, weight, nullptr, options, output);
}

askew_status askew_conv2d(askew_context* context, const askew_tensor* input,
                          const askew_tensor* weight, const askew_tensor* bias,
                          const askew_conv2d_options* options, askew_tensor* output) {
  return forward(Kind::kGrouped, context, input, weight, nullptr, bias, options, output);
}

askew_status askew_conv2d_backward(askew_context* context, const askew_tensor* grad_output,
                                   const askew_tensor* input, const askew_tensor* weight,
                                   const askew_conv2d_options* options, askew_tensor* grad_input,
                                   askew_tensor* grad_weight, askew_tensor* grad_bias) {
  return backward(Kind::kGrouped, context, grad_output, input, weight, nullptr, options, grad_input,
                  grad_weight, nullptr, grad_bias);
}

askew_status askew_conv2d_layer_create(askew_context* context, const askew_tensor* weight,
                                       const askew_tensor* bias,
                                       const askew_conv2d_options* options,
                                       askew_conv2d_layer** layer) {
  return create(Kind::kGrouped, context, weight, nullptr, bias, options, layer);
}

askew_status askew_depthwise_conv2d_output_shape(const askew_shape* input,
                                                 const askew_shape* weight,
                                                 const askew_conv2d_options* options,
                                                 askew_shape* output) {
  return query(Kind::kDepthwise, input, weight, nullptr, options, output);
}

askew_status askew_depthwise_conv2d(askew_context* context, const askew_tensor* input,
                                    const askew_tensor* weight, const askew_tensor* bias,
                                    const askew_conv2d_options* options, askew_tensor* output) {
  return forward(Kind::kDepthwise, context, input, weight, nullptr, bias, options, output);
}

askew_status askew_depthwise_conv2d_backward(askew_context* context,
                                             const askew_tensor* grad_output,
                                             const askew_tensor* input, const askew_tensor* weight,
                                             const askew_conv2d_options* options,
                                             askew_tensor* grad_input, askew_tensor* grad_weight,
                                             askew_tensor* grad_bias) {
  return backward(Kind::kDepthwise, context, grad_output, input, weight, nullptr, options,
                  grad_input, grad_weight, nullptr, grad_bias);
}

askew_status askew_depthwise_conv2d_layer_create(askew_context* context, const askew_tensor* weight,
                                                 const askew_tensor* bias,
                                                 const askew_conv2d_options* options,
                                                 askew_conv2d_layer** layer) {
  return create(Kind::kDepthwise, context, weight, nullptr, bias, options, layer);
}

askew_status askew_separable_conv2d_output_shape(const askew_shape* input,
                                                 const askew_shape* depthwise,
                                                 const askew_shape* pointwise,
                                                 const askew_conv2d_options* options,
                                                 askew_shape* output) {
  return query(Kind::kSeparable, input, depthwise, pointwise, options, output);
}

askew_status askew_separable_conv2d(askew_context* context, const askew_tensor* input,
                                    const askew_tensor* depthwise, const askew_tensor* pointwise,
                                    const askew_tensor* bias, const askew_conv2d_options* options,
                                    askew_tensor* output) {
  return forward(Kind::kSeparable, context, input, depthwise, pointwise, bias, options, output);
}

askew_status askew_separable_conv2d_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* input,
    const askew_tensor* depthwise, const askew_tensor* pointwise,
    const askew_conv2d_options* options, askew_tensor* grad_input, askew_tensor* grad_depthwise,
    askew_tensor* grad_pointwise, askew_tensor* grad_bias) {
  return backward(Kind::kSeparable, context, grad_output, input, depthwise, pointwise, options,
                  grad_input, grad_depthwise, grad_pointwise, grad_bias);
}

askew_status askew_separable_conv2d_layer_create(
    askew_context* context, const askew_tensor* depthwise, const askew_tensor* pointwise,
    const askew_tensor* bias, const askew_conv2d_options* options, askew_conv2d_layer** layer) {
  return create(Kind::kSeparable, context, depthwise, pointwise, bias, options, layer);
}

askew_status askew_conv_transpose2d_output_shape(const askew_shape* input,
                                                 const askew_shape* weight,
                                                 const askew_conv2d_options* options,
                                                 askew_shape* output) {
  return query(Kind::kTransposed, input, weight, nullptr, options, output);
}

askew_status askew_conv_transpose2d(askew_context* context, const askew_tensor* input,
                                    const askew_tensor* weight, const askew_tensor* bias,
                                    const askew_conv2d_options* options, askew_tensor* output) {
  return forward(Kind::kTransposed, context, input, weight, nullptr, bias, options, output);
}

askew_status askew_conv_transpose2d_backward(askew_context* context,
                                             const askew_tensor* grad_output,
                                             const askew_tensor* input, const askew_tensor* weight,
                                             const askew_conv2d_options* options,
                                             askew_tensor* grad_input, askew_tensor* grad_weight,
                                             askew_tensor* grad_bias) {
  return backward(Kind::kTransposed, context, grad_output, input, weight, nullptr, options,
                  grad_input, grad_weight, nullptr, grad_bias);
}

askew_status askew_conv_transpose2d_layer_create(askew_context* context, const askew_tensor* weight,
                                                 const askew_tensor* bias,
                                                 const askew_conv2d_options* options,
                                                 askew_conv2d_layer** layer) {
  return create(Kind::kTransposed, context, weight, nullptr, bias, options, layer);
}

void askew_conv2d_layer_free(askew_conv2d_layer* layer) { delete layer; }

askew_status askew_conv2d_layer_output_shape(const askew_conv2d_layer* layer,
                                             const askew_shape* input, askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(capi::require(layer, "layer").output_shape(capi::shape(input, "input")),
                      output, "output");
  });
}

askew_status askew_conv2d_layer_forward(askew_context* context, const askew_conv2d_layer* layer,
                                        const askew_tensor* input, askew_tensor* output) {
  return capi::guard([&] {
    capi::require(layer, "layer")
        .forward(capi::context(context), capi::view(input, "input"),
                 capi::mutable_view(output, "output"));
  });
}
