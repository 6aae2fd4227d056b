#include "resize/resize.h"

#include "base/float_mode.h"

namespace askew::resize {
namespace {

void run(Context& context, const Problem& problem) {
  if (problem.images == 0) return;
  if (context.device().is_cuda()) return run_on_gpu(context, problem);
  (problem.only_copies() ? pick_on_cpu : filter_on_cpu)(context, problem);
}

}  // namespace

void forward(Context& context, const View& input, const Options& options, const View& output) {
  const DefaultFloatMode mode;
  run(context, Problem::check(input, options, output, context.device()));
}

void image_to_tensor(Context& context, const View& image, const TensorOptions& options,
                     const View& output, const View* matrix) {
  const DefaultFloatMode mode;
  run(context, Problem::check(image, options, output, matrix, context.device()));
}

}  // namespace askew::resize
