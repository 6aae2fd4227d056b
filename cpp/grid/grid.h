// Sampling at a grid's points: the entry points, which check their arguments and pick a back end.
#pragma once

#include "base/context.h"
#include "base/view.h"
#include "grid/problem.h"

namespace askew::grid {

void forward(Context& context, const View& input, const View& grid, const Options& options,
             const View& output);
void backward(Context& context, const View& grad_output, const View& input, const View& grid,
              const Options& options, const View* grad_input, const View* grad_grid);

// There is an image.
void forward_on_cpu(Context& context, const Problem& problem);
void forward_on_gpu(Context& context, const Problem& problem);
void backward_on_cpu(Context& context, const Problem& problem);
void backward_on_gpu(Context& context, const Problem& problem);

}  // namespace askew::grid
