#include "geometry/geometry.h"

#include "geometry/back_ends.h"

namespace askew::geometry {
namespace {

void run(Context& context, const CornersProblem& problem) {
  if (problem.cells == 0) return;
  (context.device().is_cuda() ? corners_on_gpu : corners_on_cpu)(context, problem);
}

}  // namespace

void rrect_to_quads(Context& context, const View& rrects, double cell_size, const View& quads) {
  run(context, CornersProblem::check_map(rrects, cell_size, quads, context.device()));
}

void rrect_to_quads_backward(Context& context, const View& grad_quads, const View& rrects,
                             const View& grad_rrects) {
  run(context, CornersProblem::check_gradient(grad_quads, rrects, grad_rrects, context.device()));
}

void boxes_to_quads(Context& context, const View& boxes, const View& quads) {
  run(context, CornersProblem::check_list(boxes, quads, context.device()));
}

void min_area_rect(Context& context, const View& points, const View* offsets, const View& boxes) {
  const RectProblem problem = RectProblem::check(points, offsets, boxes, context.device());
  (context.device().is_cuda() ? rects_on_gpu : rects_on_cpu)(context, problem);
}

void iou(Context& context, Kind kind, const View& a, const View& b, bool aligned,
         const View& output) {
  const IouProblem problem = IouProblem::check(kind, a, b, aligned, output, context.device());
  if (output.shape.empty()) return;
  (context.device().is_cuda() ? iou_on_gpu : iou_on_cpu)(context, problem);
}

void nms(Context& context, const NmsTensors& tensors, const NmsOptions& options) {
  const NmsProblem problem = NmsProblem::check(tensors, options, context.device());
  (context.device().is_cuda() ? nms_on_gpu : nms_on_cpu)(context, problem);
}

}  // namespace askew::geometry
