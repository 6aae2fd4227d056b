#include "askew/mapping.h"

#include "handles.h"
#include "mapping/mapping.h"
#include "options.h"

using namespace askew;

namespace {

using mapping::Kind;

askew_status map(Kind kind, const char* name, askew_context* context, const askew_tensor* shapes,
                 const askew_tensor* matrices, const askew_map_options* options,
                 askew_tensor* output) {
  return capi::guard([&] {
    const auto given = capi::read_options(options, ASKEW_MAP_OPTIONS_INIT);
    mapping::map(capi::context(context), kind, capi::view(shapes, name),
                 capi::view(matrices, "matrices"),
                 {capi::flag(given.inverse, "inverse"), capi::flag(given.on_edges, "on_edges")},
                 capi::mutable_view(output, "output"));
  });
}

}  // namespace

askew_status askew_map_options_init(askew_map_options* options, int64_t struct_size) {
  return capi::guard([&] { capi::init_options(options, struct_size, ASKEW_MAP_OPTIONS_INIT); });
}

askew_status askew_map_points(askew_context* context, const askew_tensor* points,
                              const askew_tensor* matrices, const askew_map_options* options,
                              askew_tensor* output) {
  return map(Kind::kPoints, "points", context, points, matrices, options, output);
}

askew_status askew_map_quads(askew_context* context, const askew_tensor* quads,
                             const askew_tensor* matrices, const askew_map_options* options,
                             askew_tensor* output) {
  return map(Kind::kQuads, "quads", context, quads, matrices, options, output);
}

askew_status askew_map_boxes(askew_context* context, const askew_tensor* boxes,
                             const askew_tensor* matrices, const askew_map_options* options,
                             askew_tensor* output) {
  return map(Kind::kBoxes, "boxes", context, boxes, matrices, options, output);
}
