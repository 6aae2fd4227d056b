// Rotated geometry: the entry points, which check their arguments and pick a back end.
#pragma once

#include "base/context.h"
#include "base/view.h"
#include "geometry/problem.h"

namespace askew::geometry {

void rrect_to_quads(Context& context, const View& rrects, double cell_size, const View& quads);

void rrect_to_quads_backward(Context& context, const View& grad_quads, const View& rrects,
                             const View& grad_rrects);

void boxes_to_quads(Context& context, const View& boxes, const View& quads);

void min_area_rect(Context& context, const View& points, const View* offsets, const View& boxes);

void iou(Context& context, Kind kind, const View& a, const View& b, bool aligned,
         const View& output);

void nms(Context& context, const NmsTensors& tensors, const NmsOptions& options);

}  // namespace askew::geometry
