#include "askew/resize.h"

#include <algorithm>

#include "handles.h"
#include "options.h"
#include "resize/resize.h"

using namespace askew;

namespace {

static_assert(resize::Fit{ASKEW_FIT_STRETCH} == resize::Fit::kStretch &&
              resize::Fit{ASKEW_FIT_LETTERBOX} == resize::Fit::kLetterbox &&
              resize::Fit{ASKEW_FIT_LETTERBOX_TOP_LEFT} == resize::Fit::kLetterboxTopLeft);

template <class Given>
resize::Sampling sampling_of(const Given& given) {
  return {.height = given.size[0],
          .width = given.size[1],
          .interpolation = warp::Interpolation{given.interpolation},
          .antialias = capi::flag(given.antialias, "antialias")};
}

resize::Options read(const askew_resize_options* options) {
  const auto given = capi::read_options(options, ASKEW_RESIZE_OPTIONS_INIT);
  return {.sampling = sampling_of(given), .layout = warp::Layout{given.layout}};
}

resize::TensorOptions read(const askew_image_to_tensor_options* options) {
  const auto given = capi::read_options(options, ASKEW_IMAGE_TO_TENSOR_OPTIONS_INIT);
  return {.sampling = sampling_of(given),
          .fit = resize::Fit{given.fit},
          .normalisation = {.swap_rb = capi::flag(given.swap_rb, "swap_rb"),
                            .mean = {given.mean, given.mean_count},
                            .std = {given.std, given.std_count}},
          .fill = {given.fill, given.fill_count}};
}

}  // namespace

askew_status askew_resize_options_init(askew_resize_options* options, int64_t struct_size) {
  return capi::guard([&] { capi::init_options(options, struct_size, ASKEW_RESIZE_OPTIONS_INIT); });
}

askew_status askew_resize_output_shape(const askew_shape* input,
                                       const askew_resize_options* options, askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(resize::output_shape(capi::shape(input, "input"), read(options)), output,
                      "output");
  });
}

askew_status askew_resize(askew_context* context, const askew_tensor* input,
                          const askew_resize_options* options, askew_tensor* output) {
  return capi::guard([&] {
    resize::forward(capi::context(context), capi::view(input, "input"), read(options),
                    capi::mutable_view(output, "output"));
  });
}

askew_status askew_image_to_tensor_options_init(askew_image_to_tensor_options* options,
                                                int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_IMAGE_TO_TENSOR_OPTIONS_INIT); });
}

askew_status askew_image_to_tensor_output_shape(const askew_shape* image,
                                                const askew_image_to_tensor_options* options,
                                                askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(resize::output_shape(capi::shape(image, "image"), read(options)), output,
                      "output");
  });
}

askew_status askew_image_to_tensor(askew_context* context, const askew_tensor* image,
                                   const askew_image_to_tensor_options* options,
                                   askew_tensor* output, askew_tensor* matrix) {
  return capi::guard([&] {
    resize::image_to_tensor(capi::context(context), capi::view(image, "image"), read(options),
                            capi::mutable_view(output, "output"),
                            capi::optional_output(matrix, "matrix"));
  });
}

askew_status askew_image_to_tensor_matrix(const askew_shape* image,
                                          const askew_image_to_tensor_options* options,
                                          double* matrix) {
  return capi::guard([&] {
    const warp::Matrix found = resize::tensor_matrix(capi::shape(image, "image"), read(options));
    std::ranges::copy(found.entries, &capi::require(matrix, "matrix"));
  });
}
