// What the CPU and the GPU each provide, for a checked problem.
#pragma once

#include "base/context.h"
#include "roi/problem.h"

namespace askew::roi {

// There is at least one box.
void forward_on_cpu(Context& context, const Problem& problem, const Tensors& tensors);
void forward_on_gpu(Context& context, const Problem& problem, const Tensors& tensors);

void backward_on_cpu(Context& context, const Problem& problem, const GradientTensors& tensors);
void backward_on_gpu(Context& context, const Problem& problem, const GradientTensors& tensors);

}  // namespace askew::roi
