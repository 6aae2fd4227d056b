// Resizing: the entry points, which check their arguments and pick a back end.
#pragma once

#include "base/context.h"
#include "base/view.h"
#include "resize/problem.h"

namespace askew::resize {

void forward(Context& context, const View& input, const Options& options, const View& output);
void image_to_tensor(Context& context, const View& image, const TensorOptions& options,
                     const View& output, const View* matrix);

// There is an image. The first is for a problem that only copies, and the second for any other.
void pick_on_cpu(Context& context, const Problem& problem);
void filter_on_cpu(Context& context, const Problem& problem);
void run_on_gpu(Context& context, const Problem& problem);

}  // namespace askew::resize
