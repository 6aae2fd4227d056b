// Placing the boxes on the GPU.
#pragma once

#include <cuda_runtime.h>

#include "roi/box.h"
#include "roi/problem.h"
#include "runtime/late_error.h"

namespace askew::roi {

// Fills `boxes`, one for each row, and reports the first bad batch index.
void plan_boxes(cudaStream_t stream, const Problem& problem, Box* boxes, cuda::LateError* error);

}  // namespace askew::roi
