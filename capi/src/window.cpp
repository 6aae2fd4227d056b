#include "askew/window.h"

#include "handles.h"
#include "options.h"
#include "window/sizes.h"
#include "window_options.h"

using namespace askew;

static_assert(WeightLayout{ASKEW_WEIGHT_LAYOUT_OIHW} == WeightLayout::kOihw &&
              WeightLayout{ASKEW_WEIGHT_LAYOUT_HWIO} == WeightLayout::kHwio &&
              WeightLayout{ASKEW_WEIGHT_LAYOUT_OHWI} == WeightLayout::kOhwi);

askew_status askew_window_options_init(askew_window_options* options, int64_t struct_size) {
  return capi::guard([&] { capi::init_options(options, struct_size, ASKEW_WINDOW_OPTIONS_INIT); });
}

askew_status askew_conv_size(const askew_shape* size, const askew_window_options* options,
                             askew_window_size* result) {
  return capi::guard([&] {
    const Shape input = capi::shape(size, "size");
    window::check_size(input, "size");
    capi::require(result, "result") = capi::size_of_window(
        window::Geometry::checked(input, capi::read_window(options, input.rank)));
  });
}

askew_status askew_conv_transpose_size(const askew_shape* size, const askew_window_options* options,
                                       const int64_t* output_padding, askew_window_size* result) {
  return capi::guard([&] {
    const Shape input = capi::shape(size, "size");
    window::check_size(input, "size");
    const auto geometry =
        window::Geometry::transposed(input, capi::read_window(options, input.rank), output_padding);
    askew_window_size answer = capi::size_of_window(geometry);
    for (int64_t index = 0; index < input.rank; ++index) {
      answer.output[index] = geometry.axis(index).input;
      answer.output_padding[index] = geometry.axis(index).output_padding();
    }
    capi::require(result, "result") = answer;
  });
}

askew_status askew_weight_shape(int64_t outputs, int64_t inputs, const askew_shape* kernel,
                                int64_t groups, askew_weight_layout weight_layout,
                                askew_shape* weight) {
  return capi::guard([&] {
    capi::write_shape(window::weight_shape(outputs, inputs, capi::shape(kernel, "kernel"), groups,
                                           weight_layout_from_number(weight_layout)),
                      weight, "weight");
  });
}

askew_status askew_window_tensor_shape(int64_t batch, int64_t channels, const askew_shape* size,
                                       int32_t channels_last, askew_shape* tensor) {
  return capi::guard([&] {
    capi::write_shape(window::tensor_shape(batch, channels, capi::shape(size, "size"),
                                           capi::flag(channels_last, "channels_last"), "tensor"),
                      tensor, "tensor");
  });
}
