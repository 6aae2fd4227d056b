// The weights of a convolution with one input to a group, for kernels whose lanes are channels.
#pragma once

#include <cstdint>

#include "base/view.h"
#include "gemm/filter.h"

namespace askew::conv {

// For each output of a group there is a row of biases and then a row for each tap, with a column
// for each group. A vector can start at any column. Elements are RealOf the tensors' type.
struct DepthwiseLayout {
  int64_t row_size;
  int64_t rows;   // For one output.
  int64_t bytes;  // The largest int64_t if they overflow.

  DepthwiseLayout(const gemm::Filter& filter, DType dtype);
};

// `weight` is [G,O,1,H,W], and `bias` is [G*O] or null.
void pack_depthwise(const gemm::Filter& filter, const View& weight, const View* bias, void* packed);

}  // namespace askew::conv
