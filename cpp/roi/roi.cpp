#include "roi/roi.h"

#include "roi/back_ends.h"

namespace askew::roi {

Shape output_shape(const Options& options, const Shape& input, const Shape& rois) {
  return Problem::check(options, input, rois).output_shape();
}

void forward(Context& context, const Options& options, const Tensors& tensors) {
  const Problem problem = Problem::check(options, tensors, context.device());
  if (problem.boxes == 0) return;
  (context.device().is_cuda() ? forward_on_gpu : forward_on_cpu)(context, problem, tensors);
}

void backward(Context& context, const Options& options, const GradientTensors& tensors) {
  const Problem problem = Problem::check(options, tensors, context.device());
  (context.device().is_cuda() ? backward_on_gpu : backward_on_cpu)(context, problem, tensors);
}

}  // namespace askew::roi
