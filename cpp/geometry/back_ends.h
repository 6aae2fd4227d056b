// What each device does with a checked call.
#pragma once

#include "base/context.h"
#include "geometry/problem.h"

namespace askew::geometry {

// For at least one cell.
void corners_on_cpu(Context& context, const CornersProblem& problem);
void corners_on_gpu(Context& context, const CornersProblem& problem);

void rects_on_cpu(Context& context, const RectProblem& problem);
void rects_on_gpu(Context& context, const RectProblem& problem);

// For at least one pair.
void iou_on_cpu(Context& context, const IouProblem& problem);
void iou_on_gpu(Context& context, const IouProblem& problem);

void nms_on_cpu(Context& context, const NmsProblem& problem);
void nms_on_gpu(Context& context, const NmsProblem& problem);

}  // namespace askew::geometry
