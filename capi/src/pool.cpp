#include "askew/pool.h"

#include <algorithm>
#include <iterator>

#include "base/checks.h"
#include "handles.h"
#include "options.h"
#include "window/window.h"
#include "window_options.h"

using namespace askew;

static_assert(window::Kind{ASKEW_POOL_MAX} == window::Kind::kMax &&
              window::Kind{ASKEW_POOL_AVG} == window::Kind::kAvg &&
              window::Kind{ASKEW_POOL_PNORM} == window::Kind::kPnorm);
static_assert(window::Layout{ASKEW_LAYOUT_NCHW} == window::Layout::kNchw &&
              window::Layout{ASKEW_LAYOUT_NHWC} == window::Layout::kNhwc &&
              window::Layout{ASKEW_LAYOUT_NCDHW} == window::Layout::kNcdhw &&
              window::Layout{ASKEW_LAYOUT_NDHWC} == window::Layout::kNdhwc);

namespace {

window::Options window_of(const askew_pool_options& given, int64_t axes) {
  capi::require_unused(given.stride, axes, 0, "stride");
  askew_window_options options = ASKEW_WINDOW_OPTIONS_INIT;
  std::ranges::copy(given.kernel, std::begin(options.kernel));
  std::ranges::copy(given.padding, std::begin(options.padding));
  std::ranges::copy(given.dilation, std::begin(options.dilation));
  for (int64_t axis = 0; axis < axes; ++axis) {
    options.stride[axis] = given.stride[axis] != 0 ? given.stride[axis] : given.kernel[axis];
  }
  options.padding_mode = given.padding_mode;
  return capi::read_window(&options, axes);
}

window::PoolOptions read(const askew_pool_options* options, const Shape& input) {
  const auto given = capi::read_options(options, ASKEW_POOL_OPTIONS_INIT);
  const auto batch = window::Batch::checked(input, window::Layout{given.layout}, "input");
  require_constant(given.kind, ASKEW_POOL_MAX, ASKEW_POOL_PNORM, "kind", "ASKEW_POOL");
  return {.batch = batch,
          .window = window_of(given, batch.size.rank),
          .kind = window::Kind{given.kind},
          .include_padding = capi::flag(given.include_padding, "include_padding"),
          .p = given.p};
}

window::UpsampleOptions read(const askew_upsample_options* options, const Shape& source,
                             const char* name) {
  const auto given = capi::read_options(options, ASKEW_UPSAMPLE_OPTIONS_INIT);
  const auto batch = window::Batch::checked(source, window::Layout{given.layout}, name);
  capi::require_unused(given.factors, batch.size.rank, 0, "factors");
  return {.batch = batch, .factors = {{given.factors[0], given.factors[1], given.factors[2]}}};
}

// What tells images from volumes.
struct Columned {
  int64_t axes;
  const char* name;
};

constexpr Columned kImage{2, "image"};
constexpr Columned kVolume{3, "volume"};

askew_status columns_shape(Columned form, const askew_shape* source,
                           const askew_window_options* options, askew_shape* columns) {
  return capi::guard([&] {
    capi::write_shape(window::columns_shape(capi::shape(source, form.name), form.name, form.axes,
                                            capi::read_window(options, form.axes)),
                      columns, "columns");
  });
}

askew_status to_columns(Columned form, askew_context* context, const askew_tensor* source,
                        const askew_window_options* options, askew_tensor* columns) {
  return capi::guard([&] {
    window::to_columns(capi::context(context), capi::view(source, form.name), form.axes,
                       capi::read_window(options, form.axes),
                       capi::mutable_view(columns, "columns"));
  });
}

askew_status folded_shape(Columned form, const askew_shape* columns, const askew_shape* size,
                          const askew_window_options* options, askew_shape* result) {
  return capi::guard([&] {
    capi::write_shape(
        window::folded_shape(capi::shape(columns, "columns"), capi::shape(size, "size"), form.axes,
                             capi::read_window(options, form.axes)),
        result, form.name);
  });
}

askew_status from_columns(Columned form, askew_context* context, const askew_tensor* columns,
                          const askew_window_options* options, askew_tensor* result) {
  return capi::guard([&] {
    window::from_columns(capi::context(context), capi::view(columns, "columns"), form.axes,
                         capi::read_window(options, form.axes),
                         capi::mutable_view(result, form.name));
  });
}

}  // namespace

askew_status askew_pool_options_init(askew_pool_options* options, int64_t struct_size) {
  return capi::guard([&] { capi::init_options(options, struct_size, ASKEW_POOL_OPTIONS_INIT); });
}

askew_status askew_pool_size(const askew_shape* size, const askew_pool_options* options,
                             askew_window_size* result) {
  return capi::guard([&] {
    const Shape input = capi::shape(size, "size");
    window::check_size(input, "size");
    const auto given = capi::read_options(options, ASKEW_POOL_OPTIONS_INIT);
    capi::require(result, "result") =
        capi::size_of_window(window::Geometry::checked(input, window_of(given, input.rank)));
  });
}

askew_status askew_pool_output_shape(const askew_shape* input, const askew_pool_options* options,
                                     askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(window::pooled_shape(read(options, capi::shape(input, "input"))), output,
                      "output");
  });
}

askew_status askew_pool(askew_context* context, const askew_tensor* input,
                        const askew_pool_options* options, askew_tensor* output) {
  return capi::guard([&] {
    const View source = capi::view(input, "input");
    window::pool(capi::context(context), source, read(options, source.shape),
                 capi::mutable_view(output, "output"));
  });
}

askew_status askew_pool_backward(askew_context* context, const askew_tensor* grad_output,
                                 const askew_tensor* input, const askew_pool_options* options,
                                 askew_tensor* grad_input) {
  return capi::guard([&] {
    const View source = capi::view(input, "input");
    window::pool_backward(capi::context(context), capi::view(grad_output, "grad_output"), source,
                          read(options, source.shape),
                          capi::mutable_view(grad_input, "grad_input"));
  });
}

askew_status askew_upsample_options_init(askew_upsample_options* options, int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_UPSAMPLE_OPTIONS_INIT); });
}

askew_status askew_upsample_output_shape(const askew_shape* input,
                                         const askew_upsample_options* options,
                                         askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(window::upsampled_shape(read(options, capi::shape(input, "input"), "input")),
                      output, "output");
  });
}

askew_status askew_upsample_input_shape(const askew_shape* grad_output,
                                        const askew_upsample_options* options, askew_shape* input) {
  return capi::guard([&] {
    const Shape source = capi::shape(grad_output, "grad_output");
    capi::write_shape(window::downsampled_shape(read(options, source, "grad_output")), input,
                      "input");
  });
}

askew_status askew_upsample(askew_context* context, const askew_tensor* input,
                            const askew_upsample_options* options, askew_tensor* output) {
  return capi::guard([&] {
    const View source = capi::view(input, "input");
    window::upsample(capi::context(context), source, read(options, source.shape, source.name),
                     capi::mutable_view(output, "output"));
  });
}

askew_status askew_upsample_backward(askew_context* context, const askew_tensor* grad_output,
                                     const askew_upsample_options* options,
                                     askew_tensor* grad_input) {
  return capi::guard([&] {
    const View source = capi::view(grad_output, "grad_output");
    window::upsample_backward(capi::context(context), source,
                              read(options, source.shape, source.name),
                              capi::mutable_view(grad_input, "grad_input"));
  });
}

askew_status askew_im2col_output_shape(const askew_shape* image,
                                       const askew_window_options* options, askew_shape* columns) {
  return columns_shape(kImage, image, options, columns);
}

askew_status askew_im2col(askew_context* context, const askew_tensor* image,
                          const askew_window_options* options, askew_tensor* columns) {
  return to_columns(kImage, context, image, options, columns);
}

askew_status askew_col2im_output_shape(const askew_shape* columns, const askew_shape* size,
                                       const askew_window_options* options, askew_shape* image) {
  return folded_shape(kImage, columns, size, options, image);
}

askew_status askew_col2im(askew_context* context, const askew_tensor* columns,
                          const askew_window_options* options, askew_tensor* image) {
  return from_columns(kImage, context, columns, options, image);
}

askew_status askew_vol2col_output_shape(const askew_shape* volume,
                                        const askew_window_options* options, askew_shape* columns) {
  return columns_shape(kVolume, volume, options, columns);
}

askew_status askew_vol2col(askew_context* context, const askew_tensor* volume,
                           const askew_window_options* options, askew_tensor* columns) {
  return to_columns(kVolume, context, volume, options, columns);
}

askew_status askew_col2vol_output_shape(const askew_shape* columns, const askew_shape* size,
                                        const askew_window_options* options, askew_shape* volume) {
  return folded_shape(kVolume, columns, size, options, volume);
}

askew_status askew_col2vol(askew_context* context, const askew_tensor* columns,
                           const askew_window_options* options, askew_tensor* volume) {
  return from_columns(kVolume, context, columns, options, volume);
}
