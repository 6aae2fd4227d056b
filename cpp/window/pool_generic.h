// Pooling of any type, strides and size: one window at a time, in float64.
#pragma once

#include "base/context.h"
#include "window/problem.h"

namespace askew::window {

void pool_generic(Context& context, const PoolProblem& problem);
void pool_backward_generic(Context& context, const PoolProblem& problem);

}  // namespace askew::window
