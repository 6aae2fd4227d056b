#include "runtime/absent.h"

#include "resize/resize.h"

namespace askew::resize {

void run_on_gpu(Context& /*context*/, const Problem& /*problem*/) { cuda::absent(); }

}  // namespace askew::resize
