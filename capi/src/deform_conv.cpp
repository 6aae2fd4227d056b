#include "askew/deform_conv.h"

#include "deform_conv/deform_conv.h"
#include "handles.h"
#include "options.h"
#include "window_options.h"

using namespace askew;

struct askew_deform_conv2d_layer : deform_conv::Layer {
  using Layer::Layer;
};

namespace {

deform_conv::Options read(const askew_deform_conv2d_options* options) {
  const auto given = capi::read_options(options, ASKEW_DEFORM_CONV2D_OPTIONS_INIT);
  return {.y = capi::step_of(given, 0),
          .x = capi::step_of(given, 1),
          .allow_tf32 = capi::flag(given.allow_tf32, "allow_tf32")};
}

}  // namespace

askew_status askew_deform_conv2d_options_init(askew_deform_conv2d_options* options,
                                              int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_DEFORM_CONV2D_OPTIONS_INIT); });
}

askew_status askew_deform_conv2d_output_shape(const askew_shape* input, const askew_shape* weight,
                                              const askew_deform_conv2d_options* options,
                                              askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(deform_conv::output_shape(capi::shape(input, "input"),
                                                capi::shape(weight, "weight"), read(options)),
                      output, "output");
  });
}

askew_status askew_deform_conv2d(askew_context* context, const askew_tensor* input,
                                 const askew_tensor* offset, const askew_tensor* weight,
                                 const askew_tensor* bias, const askew_tensor* mask,
                                 const askew_deform_conv2d_options* options, askew_tensor* output) {
  return capi::guard([&] {
    deform_conv::forward(capi::context(context),
                         {capi::view(input, "input"), capi::view(offset, "offset"),
                          capi::OptionalView(mask, "mask"), capi::mutable_view(output, "output")},
                         capi::view(weight, "weight"), capi::OptionalView(bias, "bias"),
                         read(options));
  });
}

askew_status askew_deform_conv2d_backward(askew_context* context, const askew_tensor* grad_output,
                                          const askew_tensor* input, const askew_tensor* offset,
                                          const askew_tensor* weight, const askew_tensor* mask,
                                          const askew_deform_conv2d_options* options,
                                          askew_tensor* grad_input, askew_tensor* grad_offset,
                                          askew_tensor* grad_weight, askew_tensor* grad_bias,
                                          askew_tensor* grad_mask) {
  return capi::guard([&] {
    const auto given = capi::read_options(options, ASKEW_DEFORM_CONV2D_OPTIONS_INIT);
    deform_conv::backward(capi::context(context),
                          {capi::view(grad_output, "grad_output"), capi::view(input, "input"),
                           capi::view(offset, "offset"), capi::view(weight, "weight"),
                           capi::OptionalView(mask, "mask")},
                          {.input = capi::optional_output(grad_input, "grad_input"),
                           .offset = capi::optional_output(grad_offset, "grad_offset"),
                           .weight = capi::optional_output(grad_weight, "grad_weight"),
                           .bias = capi::optional_output(grad_bias, "grad_bias"),
                           .mask = capi::optional_output(grad_mask, "grad_mask"),
                           .scale = given.scale,
                           .accumulate = capi::flag(given.accumulate, "accumulate")},
                          read(options));
  });
}

askew_status askew_deform_conv2d_layer_create(askew_context* context, const askew_tensor* weight,
                                              const askew_tensor* bias, int64_t groups,
                                              int64_t offset_groups,
                                              const askew_deform_conv2d_options* options,
                                              askew_deform_conv2d_layer** layer) {
  return capi::guard([&] {
    auto& result = capi::require(layer, "layer");
    result = new askew_deform_conv2d_layer(capi::context(context), capi::view(weight, "weight"),
                                           capi::OptionalView(bias, "bias"), groups, offset_groups,
                                           read(options));
  });
}

void askew_deform_conv2d_layer_free(askew_deform_conv2d_layer* layer) { delete layer; }

askew_status askew_deform_conv2d_layer_output_shape(const askew_deform_conv2d_layer* layer,
                                                    const askew_shape* input, askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(capi::require(layer, "layer").output_shape(capi::shape(input, "input")),
                      output, "output");
  });
}

askew_status askew_deform_conv2d_layer_forward(askew_context* context,
                                               const askew_deform_conv2d_layer* layer,
                                               const askew_tensor* input,
                                               const askew_tensor* offset, const askew_tensor* mask,
                                               askew_tensor* output) {
  return capi::guard([&] {
    capi::require(layer, "layer")
        .forward(capi::context(context),
                 {capi::view(input, "input"), capi::view(offset, "offset"),
                  capi::OptionalView(mask, "mask"), capi::mutable_view(output, "output")});
  });
}
