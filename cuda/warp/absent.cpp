#include "runtime/absent.h"

#include "warp/backward.h"
#include "warp/forward.h"

namespace askew::warp {

// NOLINTBEGIN(readability-named-parameter)
void forward_on_gpu(Context&, const Problem&) { cuda::absent(); }
void backward_on_gpu(Context&, const BackwardProblem&) { cuda::absent(); }
void crop_on_gpu(Context&, const CropProblem&) { cuda::absent(); }
void measure_on_gpu(Context&, const Crops&) { cuda::absent(); }
void transform_on_gpu(Context&, const Transforms&) { cuda::absent(); }
void fit_on_gpu(Context&, const Similarities&) { cuda::absent(); }
// NOLINTEND(readability-named-parameter)

}  // namespace askew::warp
