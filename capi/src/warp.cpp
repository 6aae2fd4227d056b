#include "askew/warp.h"

#include "handles.h"
#include "options.h"
#include "warp/warp.h"

using namespace askew;

namespace {

static_assert(warp::Direction{ASKEW_DIRECTION_OUTPUT_TO_INPUT} == warp::Direction::kOutputToInput &&
              warp::Direction{ASKEW_DIRECTION_INPUT_TO_OUTPUT} == warp::Direction::kInputToOutput);
static_assert(warp::Interpolation{ASKEW_INTERPOLATION_NEAREST} == warp::Interpolation::kNearest &&
              warp::Interpolation{ASKEW_INTERPOLATION_LINEAR} == warp::Interpolation::kLinear &&
              warp::Interpolation{ASKEW_INTERPOLATION_CUBIC} == warp::Interpolation::kCubic);
static_assert(warp::Border{ASKEW_BORDER_CONSTANT} == warp::Border::kConstant &&
              warp::Border{ASKEW_BORDER_REPLICATE} == warp::Border::kReplicate &&
              warp::Border{ASKEW_BORDER_REFLECT} == warp::Border::kReflect &&
              warp::Border{ASKEW_BORDER_REFLECT101} == warp::Border::kReflect101 &&
              warp::Border{ASKEW_BORDER_WRAP} == warp::Border::kWrap &&
              warp::Border{ASKEW_BORDER_TRANSPARENT} == warp::Border::kTransparent);
static_assert(warp::Layout{ASKEW_LAYOUT_NCHW} == warp::Layout::kNchw &&
              warp::Layout{ASKEW_LAYOUT_NHWC} == warp::Layout::kNhwc &&
              warp::Layout{ASKEW_LAYOUT_NCHW4} == warp::Layout::kNchw4 &&
              warp::Layout{ASKEW_LAYOUT_NCHW64} == warp::Layout::kNchw64);
static_assert(warp::Packing{ASKEW_PACKING_NONE} == warp::Packing::kNone &&
              warp::Packing{ASKEW_PACKING_UINT4} == warp::Packing::kUint4 &&
              warp::Packing{ASKEW_PACKING_INT4} == warp::Packing::kInt4);

warp::Options read(const askew_warp_perspective_options* options) {
  const auto given = capi::read_options(options, ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT);
  return {.height = given.size[0],
          .width = given.size[1],
          .direction = warp::Direction{given.direction},
          .interpolation = warp::Interpolation{given.interpolation},
          .border = warp::Border{given.border},
          .layout = warp::Layout{given.layout},
          .packed = warp::Packing{given.packed},
          .output_layout = warp::Layout{given.output_layout},
          .output_dtype = given.output_dtype,
          .zero_point = given.zero_point,
          .scale = given.scale,
          .border_value = {given.border_value, given.border_value_count}};
}

warp::CropOptions read(const askew_crop_options* options) {
  const auto given = capi::read_options(options, ASKEW_CROP_OPTIONS_INIT);
  return {.height = given.size[0],
          .width = given.size[1],
          .interpolation = warp::Interpolation{given.interpolation},
          .border = warp::Border{given.border},
          .direction = warp::Direction{given.direction},
          .swap_rb = capi::flag(given.swap_rb, "swap_rb"),
          .keep_aspect = capi::flag(given.keep_aspect, "keep_aspect"),
          .pad_value = given.pad_value,
          .turn_tall = given.turn_tall,
          .mean = {given.mean, given.mean_count},
          .std = {given.std, given.std_count}};
}

askew_status crop(warp::CropsBy by, askew_context* context, const askew_tensor* const* images,
                  int64_t image_count, const askew_tensor* shapes, const askew_tensor* image_index,
                  const askew_tensor* half_turn, const askew_crop_options* options,
                  askew_tensor* output, askew_tensor* widths, askew_tensor* crop_matrices) {
  const auto look_up = [](const void* list, int64_t index, const char* name) {
    return capi::view(static_cast<const askew_tensor* const*>(list)[index], name);
  };
  return capi::guard([&] {
    warp::crop(capi::context(context), {static_cast<const void*>(images), image_count, look_up},
               {by, capi::view(shapes, by == warp::CropsBy::kQuads ? "quads" : "matrices"),
                capi::OptionalView(image_index, "image_index"),
                capi::OptionalView(half_turn, "half_turn"), capi::optional_output(widths, "widths"),
                capi::optional_output(crop_matrices, "crop_matrices")},
               capi::mutable_view(output, "output"), read(options));
  });
}

}  // namespace

askew_status askew_warp_perspective_options_init(askew_warp_perspective_options* options,
                                                 int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT); });
}

askew_status askew_warp_perspective_output_shape(const askew_shape* input,
                                                 const askew_shape* matrices,
                                                 const askew_warp_perspective_options* options,
                                                 askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(warp::Problem::output_shape(capi::shape(input, "input"),
                                                  capi::shape(matrices, "matrices"), read(options)),
                      output, "output");
  });
}

askew_status askew_warp_perspective(askew_context* context, const askew_tensor* input,
                                    const askew_tensor* matrices, const askew_tensor* matrix_index,
                                    const askew_warp_perspective_options* options,
                                    askew_tensor* output) {
  return capi::guard([&] {
    warp::forward(capi::context(context),
                  {capi::view(input, "input"), capi::view(matrices, "matrices"),
                   capi::OptionalView(matrix_index, "matrix_index")},
                  capi::mutable_view(output, "output"), read(options));
  });
}

askew_status askew_warp_perspective_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* input,
    const askew_tensor* matrices, const askew_tensor* matrix_index, const askew_tensor* background,
    const askew_warp_perspective_options* options, askew_tensor* grad_input,
    askew_tensor* grad_matrices) {
  return capi::guard([&] {
    warp::backward(
        capi::context(context),
        {capi::view(input, "input"), capi::view(matrices, "matrices"),
         capi::OptionalView(matrix_index, "matrix_index")},
        capi::OptionalView(background, "background"),
        {capi::view(grad_output, "grad_output"), capi::optional_output(grad_input, "grad_input"),
         capi::optional_output(grad_matrices, "grad_matrices")},
        read(options));
  });
}

askew_status askew_perspective_transform(askew_context* context, const askew_tensor* from_quads,
                                         const askew_tensor* to_quads, askew_tensor* matrices,
                                         askew_tensor* valid) {
  return capi::guard([&] {
    warp::perspective_transform(capi::context(context), capi::view(from_quads, "from_quads"),
                                capi::view(to_quads, "to_quads"),
                                capi::mutable_view(matrices, "matrices"),
                                capi::optional_output(valid, "valid"));
  });
}

askew_status askew_similarity_transform(askew_context* context, const askew_tensor* from_points,
                                        const askew_tensor* to_points, askew_tensor* matrices,
                                        askew_tensor* valid) {
  return capi::guard([&] {
    warp::similarity_transform(capi::context(context), capi::view(from_points, "from_points"),
                               capi::view(to_points, "to_points"),
                               capi::mutable_view(matrices, "matrices"),
                               capi::optional_output(valid, "valid"));
  });
}

askew_status askew_crop_options_init(askew_crop_options* options, int64_t struct_size) {
  return capi::guard([&] { capi::init_options(options, struct_size, ASKEW_CROP_OPTIONS_INIT); });
}

askew_status askew_crop_output_shape(const askew_shape* image, int64_t count,
                                     const askew_crop_options* options, askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(
        warp::CropProblem::output_shape(capi::shape(image, "image"), count, read(options)), output,
        "output");
  });
}

askew_status askew_crop_quads(askew_context* context, const askew_tensor* const* images,
                              int64_t image_count, const askew_tensor* quads,
                              const askew_tensor* image_index, const askew_tensor* half_turn,
                              const askew_crop_options* options, askew_tensor* output,
                              askew_tensor* widths, askew_tensor* crop_matrices) {
  return crop(warp::CropsBy::kQuads, context, images, image_count, quads, image_index, half_turn,
              options, output, widths, crop_matrices);
}

askew_status askew_crop_quads_measure(askew_context* context, const askew_tensor* quads,
                                      const askew_tensor* half_turn,
                                      const askew_crop_options* options, askew_tensor* widths,
                                      askew_tensor* crop_matrices) {
  return capi::guard([&] {
    warp::measure_crops(
        capi::context(context),
        {warp::CropsBy::kQuads, capi::view(quads, "quads"), nullptr,
         capi::OptionalView(half_turn, "half_turn"), capi::optional_output(widths, "widths"),
         capi::optional_output(crop_matrices, "crop_matrices")},
        read(options));
  });
}

askew_status askew_crop_matrices(askew_context* context, const askew_tensor* const* images,
                                 int64_t image_count, const askew_tensor* matrices,
                                 const askew_tensor* image_index, const askew_tensor* half_turn,
                                 const askew_crop_options* options, askew_tensor* output,
                                 askew_tensor* widths, askew_tensor* crop_matrices) {
  return crop(warp::CropsBy::kMatrices, context, images, image_count, matrices, image_index,
              half_turn, options, output, widths, crop_matrices);
}
