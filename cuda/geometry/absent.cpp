#include "runtime/absent.h"

#include "geometry/back_ends.h"

namespace askew::geometry {

// NOLINTBEGIN(readability-named-parameter)
void corners_on_gpu(Context&, const CornersProblem&) { cuda::absent(); }
void rects_on_gpu(Context&, const RectProblem&) { cuda::absent(); }
void iou_on_gpu(Context&, const IouProblem&) { cuda::absent(); }
void nms_on_gpu(Context&, const NmsProblem&) { cuda::absent(); }
// NOLINTEND(readability-named-parameter)

}  // namespace askew::geometry
