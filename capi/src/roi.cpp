#include "askew/roi.h"

#include "handles.h"
#include "options.h"
#include "roi/roi.h"

using namespace askew;

namespace {

roi::Options::Size size(const int64_t* pair) { return {pair[0], pair[1]}; }

roi::Options read(const askew_roi_align_options* options) {
  const auto given = capi::read_options(options, ASKEW_ROI_ALIGN_OPTIONS_INIT);
  return {.op = roi::Operator::kAlign,
          .output_size = size(given.output_size),
          .spatial_scale = given.spatial_scale,
          .samples = given.sampling_ratio,
          .aligned = capi::flag(given.aligned, "aligned")};
}

roi::Options read(const askew_roi_align_rotated_options* options) {
  const auto given = capi::read_options(options, ASKEW_ROI_ALIGN_ROTATED_OPTIONS_INIT);
  return {.op = roi::Operator::kAlignRotated,
          .output_size = size(given.output_size),
          .spatial_scale = given.spatial_scale,
          .samples = given.sampling_ratio,
          .aligned = capi::flag(given.aligned, "aligned"),
          .clockwise = capi::flag(given.clockwise, "clockwise")};
}

roi::Options read(const askew_ps_roi_align_options* options) {
  const auto given = capi::read_options(options, ASKEW_PS_ROI_ALIGN_OPTIONS_INIT);
  return {.op = roi::Operator::kPsAlign,
          .output_size = size(given.output_size),
          .spatial_scale = given.spatial_scale,
          .samples = given.sampling_ratio};
}

roi::Options read(const askew_ps_roi_pool_options* options) {
  const auto given = capi::read_options(options, ASKEW_PS_ROI_POOL_OPTIONS_INIT);
  return {.op = roi::Operator::kPsPool,
          .output_size = size(given.output_size),
          .spatial_scale = given.spatial_scale};
}

roi::Options read(const askew_deform_roi_pool_options* options) {
  const auto given = capi::read_options(options, ASKEW_DEFORM_ROI_POOL_OPTIONS_INIT);
  return {.op = roi::Operator::kDeformPool,
          .output_size = size(given.output_size),
          .spatial_scale = given.spatial_scale,
          .samples = given.sampling_ratio,
          .offset_scale = given.gamma};
}

roi::Options read(const askew_deform_psroi_pool_options* options) {
  const auto given = capi::read_options(options, ASKEW_DEFORM_PSROI_POOL_OPTIONS_INIT);
  return {.op = roi::Operator::kDeformPsPool,
          .output_size = size(given.output_size),
          .spatial_scale = given.spatial_scale,
          .samples = given.samples_per_part,
          .offset_scale = given.offset_scale,
          .output_channels = given.output_channels,
          .group_size = size(given.group_size),
          .part_size = size(given.part_size)};
}

void write_output_shape(const roi::Options& options, const askew_shape* input,
                        const askew_shape* rois, askew_shape* output) {
  capi::write_shape(
      roi::output_shape(options, capi::shape(input, "input"), capi::shape(rois, "rois")), output,
      "output");
}

void forward(askew_context* context, const roi::Options& options, const askew_tensor* input,
             const askew_tensor* rois, const askew_tensor* offset, askew_tensor* output,
             askew_tensor* count = nullptr) {
  roi::forward(
      capi::context(context), options,
      {capi::view(input, "input"), capi::view(rois, "rois"), capi::OptionalView(offset, "offset"),
       capi::mutable_view(output, "output"), capi::optional_output(count, "count")});
}

void backward(askew_context* context, const roi::Options& options, const askew_tensor* grad_output,
              const askew_tensor* rois, askew_tensor* grad_input) {
  const View gradient = capi::mutable_view(grad_input, "grad_input");
  roi::backward(capi::context(context), options,
                {capi::view(grad_output, "grad_output"), nullptr, capi::view(rois, "rois"), nullptr,
                 &gradient, nullptr});
}

void backward(askew_context* context, const roi::Options& options, const askew_tensor* grad_output,
              const askew_tensor* input, const askew_tensor* rois, const askew_tensor* offset,
              askew_tensor* grad_input, askew_tensor* grad_offset) {
  const View map = capi::view(input, "input");
  roi::backward(
      capi::context(context), options,
      {capi::view(grad_output, "grad_output"), &map, capi::view(rois, "rois"),
       capi::OptionalView(offset, "offset"), capi::optional_output(grad_input, "grad_input"),
       capi::optional_output(grad_offset, "grad_offset")});
}

}  // namespace

askew_status askew_roi_align_options_init(askew_roi_align_options* options, int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_ROI_ALIGN_OPTIONS_INIT); });
}

askew_status askew_roi_align_output_shape(const askew_shape* input, const askew_shape* rois,
                                          const askew_roi_align_options* options,
                                          askew_shape* output) {
  return capi::guard([&] { write_output_shape(read(options), input, rois, output); });
}

askew_status askew_roi_align(askew_context* context, const askew_tensor* input,
                             const askew_tensor* rois, const askew_roi_align_options* options,
                             askew_tensor* output) {
  return capi::guard([&] { forward(context, read(options), input, rois, nullptr, output); });
}

askew_status askew_roi_align_backward(askew_context* context, const askew_tensor* grad_output,
                                      const askew_tensor* rois,
                                      const askew_roi_align_options* options,
                                      askew_tensor* grad_input) {
  return capi::guard([&] { backward(context, read(options), grad_output, rois, grad_input); });
}

askew_status askew_roi_align_rotated_options_init(askew_roi_align_rotated_options* options,
                                                  int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_ROI_ALIGN_ROTATED_OPTIONS_INIT); });
}

askew_status askew_roi_align_rotated_output_shape(const askew_shape* input, const askew_shape* rois,
                                                  const askew_roi_align_rotated_options* options,
                                                  askew_shape* output) {
  return capi::guard([&] { write_output_shape(read(options), input, rois, output); });
}

askew_status askew_roi_align_rotated(askew_context* context, const askew_tensor* input,
                                     const askew_tensor* rois,
                                     const askew_roi_align_rotated_options* options,
                                     askew_tensor* output) {
  return capi::guard([&] { forward(context, read(options), input, rois, nullptr, output); });
}

askew_status askew_roi_align_rotated_backward(askew_context* context,
                                              const askew_tensor* grad_output,
                                              const askew_tensor* rois,
                                              const askew_roi_align_rotated_options* options,
                                              askew_tensor* grad_input) {
  return capi::guard([&] { backward(context, read(options), grad_output, rois, grad_input); });
}

askew_status askew_ps_roi_align_options_init(askew_ps_roi_align_options* options,
                                             int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_PS_ROI_ALIGN_OPTIONS_INIT); });
}

askew_status askew_ps_roi_align_output_shape(const askew_shape* input, const askew_shape* rois,
                                             const askew_ps_roi_align_options* options,
                                             askew_shape* output) {
  return capi::guard([&] { write_output_shape(read(options), input, rois, output); });
}

askew_status askew_ps_roi_align(askew_context* context, const askew_tensor* input,
                                const askew_tensor* rois, const askew_ps_roi_align_options* options,
                                askew_tensor* output) {
  return capi::guard([&] { forward(context, read(options), input, rois, nullptr, output); });
}

askew_status askew_ps_roi_align_backward(askew_context* context, const askew_tensor* grad_output,
                                         const askew_tensor* rois,
                                         const askew_ps_roi_align_options* options,
                                         askew_tensor* grad_input) {
  return capi::guard([&] { backward(context, read(options), grad_output, rois, grad_input); });
}

askew_status askew_ps_roi_pool_options_init(askew_ps_roi_pool_options* options,
                                            int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_PS_ROI_POOL_OPTIONS_INIT); });
}

askew_status askew_ps_roi_pool_output_shape(const askew_shape* input, const askew_shape* rois,
                                            const askew_ps_roi_pool_options* options,
                                            askew_shape* output) {
  return capi::guard([&] { write_output_shape(read(options), input, rois, output); });
}

askew_status askew_ps_roi_pool(askew_context* context, const askew_tensor* input,
                               const askew_tensor* rois, const askew_ps_roi_pool_options* options,
                               askew_tensor* output) {
  return capi::guard([&] { forward(context, read(options), input, rois, nullptr, output); });
}

askew_status askew_ps_roi_pool_backward(askew_context* context, const askew_tensor* grad_output,
                                        const askew_tensor* rois,
                                        const askew_ps_roi_pool_options* options,
                                        askew_tensor* grad_input) {
  return capi::guard([&] { backward(context, read(options), grad_output, rois, grad_input); });
}

askew_status askew_deform_roi_pool_options_init(askew_deform_roi_pool_options* options,
                                                int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_DEFORM_ROI_POOL_OPTIONS_INIT); });
}

askew_status askew_deform_roi_pool_output_shape(const askew_shape* input, const askew_shape* rois,
                                                const askew_deform_roi_pool_options* options,
                                                askew_shape* output) {
  return capi::guard([&] { write_output_shape(read(options), input, rois, output); });
}

askew_status askew_deform_roi_pool(askew_context* context, const askew_tensor* input,
                                   const askew_tensor* rois, const askew_tensor* offset,
                                   const askew_deform_roi_pool_options* options,
                                   askew_tensor* output) {
  return capi::guard([&] { forward(context, read(options), input, rois, offset, output); });
}

askew_status askew_deform_roi_pool_backward(askew_context* context, const askew_tensor* grad_output,
                                            const askew_tensor* input, const askew_tensor* rois,
                                            const askew_tensor* offset,
                                            const askew_deform_roi_pool_options* options,
                                            askew_tensor* grad_input, askew_tensor* grad_offset) {
  return capi::guard([&] {
    backward(context, read(options), grad_output, input, rois, offset, grad_input, grad_offset);
  });
}

askew_status askew_deform_psroi_pool_options_init(askew_deform_psroi_pool_options* options,
                                                  int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_DEFORM_PSROI_POOL_OPTIONS_INIT); });
}

askew_status askew_deform_psroi_pool_output_shape(const askew_shape* input, const askew_shape* rois,
                                                  const askew_deform_psroi_pool_options* options,
                                                  askew_shape* output) {
  return capi::guard([&] { write_output_shape(read(options), input, rois, output); });
}

askew_status askew_deform_psroi_pool(askew_context* context, const askew_tensor* input,
                                     const askew_tensor* rois, const askew_tensor* offset,
                                     const askew_deform_psroi_pool_options* options,
                                     askew_tensor* output, askew_tensor* count) {
  return capi::guard([&] { forward(context, read(options), input, rois, offset, output, count); });
}

askew_status askew_deform_psroi_pool_backward(askew_context* context,
                                              const askew_tensor* grad_output,
                                              const askew_tensor* input, const askew_tensor* rois,
                                              const askew_tensor* offset,
                                              const askew_deform_psroi_pool_options* options,
                                              askew_tensor* grad_input, askew_tensor* grad_offset) {
  return capi::guard([&] {
    backward(context, read(options), grad_output, input, rois, offset, grad_input, grad_offset);
  });
}
