// The back ends of everything but the gradients.
#pragma once

#include "base/context.h"
#include "warp/crop_problem.h"
#include "warp/problem.h"
#include "warp/quad.h"
#include "warp/similarity.h"

namespace askew::warp {

void forward_on_cpu(Context& context, const Problem& problem);
void crop_on_cpu(Context& context, const CropProblem& problem);
void measure_on_cpu(Context& context, const Crops& crops);
void transform_on_cpu(Context& context, const Transforms& transforms);
void fit_on_cpu(Context& context, const Similarities& similarities);

void forward_on_gpu(Context& context, const Problem& problem);
void crop_on_gpu(Context& context, const CropProblem& problem);
void measure_on_gpu(Context& context, const Crops& crops);
void transform_on_gpu(Context& context, const Transforms& transforms);
void fit_on_gpu(Context& context, const Similarities& similarities);

}  // namespace askew::warp
