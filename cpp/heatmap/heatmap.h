// From a probability map to scored quads: the entry point. There is only the CPU's back end.
#pragma once

#include "base/context.h"
#include "heatmap/problem.h"

namespace askew::heatmap {

void to_quads(Context& context, const Tensors& tensors, const Options& options);

}  // namespace askew::heatmap
