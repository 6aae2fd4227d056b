// Pooling of any type, strides and size: one window at a time, in float64.
#pragma once

#include "base/context.h"
#include "window/problem.h"

namespace askew::window {

// Which to compute. The second mends the averages whose float32 sums have overflowed.
enum class Outputs { kAll, kNotFinite };

void pool_generic(Context& context, const PoolProblem& problem, Outputs which);
void pool_backward_generic(Context& context, const PoolProblem& problem);

}  // namespace askew::window
