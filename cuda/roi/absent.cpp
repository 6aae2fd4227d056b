#include "runtime/absent.h"

#include "roi/back_ends.h"

namespace askew::roi {

// NOLINTBEGIN(readability-named-parameter)
void forward_on_gpu(Context&, const Problem&, const Tensors&) { cuda::absent(); }
void backward_on_gpu(Context&, const Problem&, const GradientTensors&) { cuda::absent(); }
// NOLINTEND(readability-named-parameter)

}  // namespace askew::roi
