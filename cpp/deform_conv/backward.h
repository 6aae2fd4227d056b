// The back ends of the gradients. Their arguments have been checked, there is an image, and at
// least one gradient is wanted.
#pragma once

#include "base/context.h"
#include "deform_conv/problem.h"

namespace askew::deform_conv {

void backward_on_cpu(Context& context, const Problem& problem, const Operands& operands,
                     const Gradients& gradients);
void backward_on_gpu(Context& context, const Problem& problem, const Operands& operands,
                     const Gradients& gradients);

}  // namespace askew::deform_conv
