#include "runtime/absent.h"

#include "grid/grid.h"

namespace askew::grid {

// NOLINTBEGIN(readability-named-parameter)
void forward_on_gpu(Context&, const Problem&) { cuda::absent(); }
void backward_on_gpu(Context&, const Problem&) { cuda::absent(); }
// NOLINTEND(readability-named-parameter)

}  // namespace askew::grid
