#include "askew/heatmap.h"

#include "handles.h"
#include "heatmap/heatmap.h"
#include "options.h"

using namespace askew;

namespace {

heatmap::Options read(const askew_heatmap_options* options) {
  const auto given = capi::read_options(options, ASKEW_HEATMAP_OPTIONS_INIT);
  return {.threshold = given.threshold,
          .box_threshold = given.box_threshold,
          .unclip = given.unclip,
          .min_side = given.min_side,
          .min_unclipped_side = given.min_unclipped_side,
          .line_gap = given.line_gap,
          .max_candidates = given.max_candidates,
          .dilate = capi::flag(given.dilate, "dilate")};
}

}  // namespace

askew_status askew_heatmap_options_init(askew_heatmap_options* options, int64_t struct_size) {
  return capi::guard([&] { capi::init_options(options, struct_size, ASKEW_HEATMAP_OPTIONS_INIT); });
}

askew_status askew_heatmap_to_quads_output_shape(const askew_shape* heatmap,
                                                 const askew_heatmap_options* options,
                                                 askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(
        heatmap::Problem::output_shape(capi::shape(heatmap, "heatmap"), read(options)), output,
        "output");
  });
}

askew_status askew_heatmap_to_quads(askew_context* context, const askew_tensor* heatmap,
                                    const askew_heatmap_options* options, askew_tensor* quads,
                                    askew_tensor* scores, askew_tensor* count) {
  return capi::guard([&] {
    heatmap::to_quads(capi::context(context),
                      {capi::view(heatmap, "heatmap"), capi::mutable_view(quads, "quads"),
                       capi::mutable_view(scores, "scores"), capi::mutable_view(count, "count")},
                      read(options));
  });
}
