#include "askew/geometry.h"

#include "geometry/geometry.h"
#include "handles.h"
#include "options.h"

using namespace askew;

namespace {

using geometry::Kind;

static_assert(geometry::Method{ASKEW_NMS_METHOD_IOU} == geometry::Method::kIou &&
              geometry::Method{ASKEW_NMS_METHOD_PROBIOU} == geometry::Method::kProbIou);

bool is_aligned(const askew_iou_options* options) {
  return capi::flag(capi::read_options(options, ASKEW_IOU_OPTIONS_INIT).aligned, "aligned");
}

geometry::NmsOptions read(const askew_nms_options* options) {
  const auto given = capi::read_options(options, ASKEW_NMS_OPTIONS_INIT);
  if (given.reserved != 0) fail(Code::kUnsupported, "reserved: expected 0, got %d", given.reserved);
  return {.iou_threshold = given.iou_threshold,
          .max_kept = given.max_kept,
          .method = geometry::Method{given.method}};
}

askew_status iou_shape(Kind kind, const askew_shape* a, const askew_shape* b,
                       const askew_iou_options* options, askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(geometry::IouProblem::output_shape(kind, capi::shape(a, "a"),
                                                         capi::shape(b, "b"), is_aligned(options)),
                      output, "output");
  });
}

askew_status iou(Kind kind, askew_context* context, const askew_tensor* a, const askew_tensor* b,
                 const askew_iou_options* options, askew_tensor* output) {
  return capi::guard([&] {
    geometry::iou(capi::context(context), kind, capi::view(a, "a"), capi::view(b, "b"),
                  is_aligned(options), capi::mutable_view(output, "output"));
  });
}

askew_status nms(Kind kind, askew_context* context, const askew_tensor* shapes,
                 const askew_tensor* scores, const askew_tensor* labels,
                 const askew_nms_options* options, askew_tensor* indices, askew_tensor* count) {
  return capi::guard([&] {
    geometry::nms(capi::context(context),
                  {kind, capi::view(shapes, kind == Kind::kBoxes ? "boxes" : "quads"),
                   capi::view(scores, "scores"), capi::OptionalView(labels, "labels"),
                   capi::mutable_view(indices, "indices"), capi::mutable_view(count, "count")},
                  read(options));
  });
}

}  // namespace

askew_status askew_rrect_to_quads_output_shape(const askew_shape* rrects, askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(geometry::CornersProblem::map_output_shape(capi::shape(rrects, "rrects")),
                      output, "output");
  });
}

askew_status askew_rrect_to_quads(askew_context* context, const askew_tensor* rrects,
                                  double cell_size, askew_tensor* quads) {
  return capi::guard([&] {
    geometry::rrect_to_quads(capi::context(context), capi::view(rrects, "rrects"), cell_size,
                             capi::mutable_view(quads, "quads"));
  });
}

askew_status askew_rrect_to_quads_backward(askew_context* context, const askew_tensor* grad_quads,
                                           const askew_tensor* rrects, askew_tensor* grad_rrects) {
  return capi::guard([&] {
    geometry::rrect_to_quads_backward(capi::context(context), capi::view(grad_quads, "grad_quads"),
                                      capi::view(rrects, "rrects"),
                                      capi::mutable_view(grad_rrects, "grad_rrects"));
  });
}

askew_status askew_boxes_to_quads_output_shape(const askew_shape* boxes, askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(geometry::CornersProblem::list_output_shape(capi::shape(boxes, "boxes")),
                      output, "output");
  });
}

askew_status askew_boxes_to_quads(askew_context* context, const askew_tensor* boxes,
                                  askew_tensor* quads) {
  return capi::guard([&] {
    geometry::boxes_to_quads(capi::context(context), capi::view(boxes, "boxes"),
                             capi::mutable_view(quads, "quads"));
  });
}

askew_status askew_min_area_rect_output_shape(const askew_shape* points, const askew_shape* offsets,
                                              askew_shape* output) {
  return capi::guard([&] {
    const Shape sets = offsets != nullptr ? capi::shape(offsets, "offsets") : Shape{};
    capi::write_shape(geometry::RectProblem::output_shape(capi::shape(points, "points"),
                                                          offsets != nullptr ? &sets : nullptr),
                      output, "output");
  });
}

askew_status askew_min_area_rect(askew_context* context, const askew_tensor* points,
                                 const askew_tensor* offsets, askew_tensor* boxes) {
  return capi::guard([&] {
    geometry::min_area_rect(capi::context(context), capi::view(points, "points"),
                            capi::OptionalView(offsets, "offsets"),
                            capi::mutable_view(boxes, "boxes"));
  });
}

askew_status askew_iou_options_init(askew_iou_options* options, int64_t struct_size) {
  return capi::guard([&] { capi::init_options(options, struct_size, ASKEW_IOU_OPTIONS_INIT); });
}

askew_status askew_box_iou_rotated_output_shape(const askew_shape* a, const askew_shape* b,
                                                const askew_iou_options* options,
                                                askew_shape* output) {
  return iou_shape(Kind::kBoxes, a, b, options, output);
}

askew_status askew_box_iou_rotated(askew_context* context, const askew_tensor* a,
                                   const askew_tensor* b, const askew_iou_options* options,
                                   askew_tensor* output) {
  return iou(Kind::kBoxes, context, a, b, options, output);
}

askew_status askew_quad_iou_output_shape(const askew_shape* a, const askew_shape* b,
                                         const askew_iou_options* options, askew_shape* output) {
  return iou_shape(Kind::kQuads, a, b, options, output);
}

askew_status askew_quad_iou(askew_context* context, const askew_tensor* a, const askew_tensor* b,
                            const askew_iou_options* options, askew_tensor* output) {
  return iou(Kind::kQuads, context, a, b, options, output);
}

askew_status askew_nms_options_init(askew_nms_options* options, int64_t struct_size) {
  return capi::guard([&] { capi::init_options(options, struct_size, ASKEW_NMS_OPTIONS_INIT); });
}

askew_status askew_nms_rotated(askew_context* context, const askew_tensor* boxes,
                               const askew_tensor* scores, const askew_tensor* labels,
                               const askew_nms_options* options, askew_tensor* indices,
                               askew_tensor* count) {
  return nms(Kind::kBoxes, context, boxes, scores, labels, options, indices, count);
}

askew_status askew_nms_quads(askew_context* context, const askew_tensor* quads,
                             const askew_tensor* scores, const askew_tensor* labels,
                             const askew_nms_options* options, askew_tensor* indices,
                             askew_tensor* count) {
  return nms(Kind::kQuads, context, quads, scores, labels, options, indices, count);
}
