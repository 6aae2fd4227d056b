// Packing a filter in the order that the microkernel reads it.
#pragma once

#include <cstdint>

#include "base/executor.h"
#include "base/view.h"
#include "gemm/filter.h"

namespace askew::gemm {

// Each group is cut into strips of `columns` output channels, the last filled up with zeros. The
// biases of all strips come first, and then each strip's rows, with nothing between them. Elements
// are RealOf the tensors' type, and offsets count them.
struct PackedLayout {
  int64_t columns;
  int64_t strips;  // Of one group.
  int64_t strip_size;
  int64_t biases;  // Of all groups, with their filling.
  int64_t bytes;   // The largest int64_t if they overflow.

  PackedLayout(const Filter& filter, DType dtype);

  int64_t bias_of(int64_t group, int64_t strip) const { return (group * strips + strip) * columns; }
  int64_t rows_of(int64_t group, int64_t strip) const {
    return biases + (group * strips + strip) * strip_size;
  }
};

// `weight` is [G,O,I,H,W], of any floating-point type and strides. `bias` is [G*O] or null.
// `packed` is aligned to a cache line.
void pack(Executor& executor, const Filter& filter, const View& weight, const View* bias,
          void* packed);

}  // namespace askew::gemm
