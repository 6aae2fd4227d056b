#include "grid/grid.h"

#include "base/checks.h"

namespace askew::grid {

void forward(Context& context, const View& input, const View& grid, const Options& options,
             const View& output) {
  const Problem problem = Problem::check({input, grid, output}, options, context.device());
  require_apart(output, {&input, &grid});
  if (problem.images == 0) return;
  (context.device().is_cuda() ? forward_on_gpu : forward_on_cpu)(context, problem);
}

void backward(Context& context, const View& grad_output, const View& input, const View& grid,
              const Options& options, const View* grad_input, const View* grad_grid) {
  const Problem problem =
      Problem::check({input, grid, grad_output, grad_input, grad_grid}, options, context.device());
  require_all_apart({grad_input, grad_grid}, {&grad_output, &input, &grid});
  if (problem.images == 0) return;
  (context.device().is_cuda() ? backward_on_gpu : backward_on_cpu)(context, problem);
}

}  // namespace askew::grid
