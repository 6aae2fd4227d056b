#include "runtime/absent.h"

#include "window/back_ends.h"

namespace askew::window {

// NOLINTBEGIN(readability-named-parameter)
void pool_on_gpu(Context&, const PoolProblem&) { cuda::absent(); }
void pool_backward_on_gpu(Context&, const PoolProblem&) { cuda::absent(); }
void upsample_on_gpu(Context&, const UpsampleProblem&) { cuda::absent(); }
void to_columns_on_gpu(Context&, const ColumnsProblem&) { cuda::absent(); }
void from_columns_on_gpu(Context&, const ColumnsProblem&) { cuda::absent(); }
// NOLINTEND(readability-named-parameter)

}  // namespace askew::window
