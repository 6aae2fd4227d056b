#include "runtime/absent.h"

#include "deform_conv/backward.h"
#include "deform_conv/forward.h"

namespace askew::deform_conv {

// NOLINTBEGIN(readability-named-parameter)
std::shared_ptr<void> pack_on_gpu(Context&, const Setup&, const Weights&) { cuda::absent(); }
void forward_on_gpu(Context&, const Problem&, const Tensors&, const Weights&) { cuda::absent(); }
void backward_on_gpu(Context&, const Problem&, const Operands&, const Gradients&) {
  cuda::absent();
}
// NOLINTEND(readability-named-parameter)

}  // namespace askew::deform_conv
