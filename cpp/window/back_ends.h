// What each back end provides. No batch is empty.
#pragma once

#include "base/context.h"
#include "window/problem.h"

namespace askew::window {

void pool_on_cpu(Context& context, const PoolProblem& problem);
void pool_backward_on_cpu(Context& context, const PoolProblem& problem);
void upsample_on_cpu(Context& context, const UpsampleProblem& problem);
void to_columns_on_cpu(Context& context, const ColumnsProblem& problem);
void from_columns_on_cpu(Context& context, const ColumnsProblem& problem);

void pool_on_gpu(Context& context, const PoolProblem& problem);
void pool_backward_on_gpu(Context& context, const PoolProblem& problem);
void upsample_on_gpu(Context& context, const UpsampleProblem& problem);
void to_columns_on_gpu(Context& context, const ColumnsProblem& problem);
void from_columns_on_gpu(Context& context, const ColumnsProblem& problem);

}  // namespace askew::window
