// The depthwise kernel: a window swept over channels-last memory, a vector of channels at a time.
#pragma once

#include <cstdint>

#include "base/sizes.h"
#include "base/window.h"

namespace askew::conv {

inline constexpr int64_t kMaxSweptWidth = 32;  // Of the kernel.

// The outputs of one row that are summed together: enough to hide the latency of the multiply-adds.
inline constexpr int64_t kSweptColumns = 8;

// A rectangle of an image whose channels are contiguous.
template <class T>
struct Block {
  T* data;  // Its first pixel.
  int64_t row_stride;
  int64_t column_stride;
  Range rows;
  Range columns;
};

template <class Real>
struct Sweep {
  const WindowAxis& y;
  const WindowAxis& x;
  Block<const Real> input;  // What is outside it is padding.
  Block<Real> output;
  int64_t channels;     // At least a vector.
  const Real* weights;  // The biases, and then each tap's, `weight_stride` apart.
  int64_t weight_stride;
};

template <class Real>
void sweep(const Sweep<Real>& job);

}  // namespace askew::conv
