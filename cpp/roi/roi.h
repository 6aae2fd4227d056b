// Region pooling: the entry points, which check their arguments and pick a back end.
#pragma once

#include "base/context.h"
#include "roi/problem.h"

namespace askew::roi {

Shape output_shape(const Options& options, const Shape& input, const Shape& rois);
void forward(Context& context, const Options& options, const Tensors& tensors);
void backward(Context& context, const Options& options, const GradientTensors& tensors);

}  // namespace askew::roi
