#include "window/window.h"

#include "window/back_ends.h"

namespace askew::window {

void pool(Context& context, const View& input, const PoolOptions& options, const View& output) {
  const auto problem = PoolProblem::check(input, options, output, context.device());
  if (output.shape.empty()) return;
  (context.device().is_cuda() ? pool_on_gpu : pool_on_cpu)(context, problem);
}

void pool_backward(Context& context, const View& grad_output, const View& input,
                   const PoolOptions& options, const View& grad_input) {
  const auto problem =
      PoolProblem::check_backward(grad_output, input, options, grad_input, context.device());
  if (grad_input.shape.empty()) return;
  (context.device().is_cuda() ? pool_backward_on_gpu : pool_backward_on_cpu)(context, problem);
}

void upsample(Context& context, const View& input, const UpsampleOptions& options,
              const View& output) {
  const auto problem = UpsampleProblem::check(input, options, output, context.device());
  if (output.shape.empty()) return;
  (context.device().is_cuda() ? upsample_on_gpu : upsample_on_cpu)(context, problem);
}

void upsample_backward(Context& context, const View& grad_output, const UpsampleOptions& options,
                       const View& grad_input) {
  const auto problem =
      PoolProblem::check_block_sums(grad_output, options, grad_input, context.device());
  if (grad_input.shape.empty()) return;
  (context.device().is_cuda() ? pool_on_gpu : pool_on_cpu)(context, problem);
}

void to_columns(Context& context, const View& volume, int64_t axes, const Options& options,
                const View& columns) {
  const auto problem = ColumnsProblem::check_to(volume, axes, options, columns, context.device());
  if (columns.shape.empty()) return;
  (context.device().is_cuda() ? to_columns_on_gpu : to_columns_on_cpu)(context, problem);
}

void from_columns(Context& context, const View& columns, int64_t axes, const Options& options,
                  const View& volume) {
  const auto problem = ColumnsProblem::check_from(columns, axes, options, volume, context.device());
  if (volume.shape.empty()) return;
  (context.device().is_cuda() ? from_columns_on_gpu : from_columns_on_cpu)(context, problem);
}

}  // namespace askew::window
