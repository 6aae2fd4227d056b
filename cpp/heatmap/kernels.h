// The loops that read a map's pixels, for the process's SIMD target.
#pragma once

#include <cstdint>

#include "base/sizes.h"
#include "base/types.h"
#include "heatmap/problem.h"

namespace askew::heatmap {

// A row is cut into blocks of this many pixels, of which the last may be shorter.
inline constexpr int64_t kBlockPixels = 64;

// In a sum, NaN counts as 0.
struct Kernels {
  // For each block of a row, writes a bit for each lit pixel, lowest first, and the pixels' sum.
  void (*scan)(const Map& map, int64_t row, double threshold, uint64_t* bits, double* sums);
  double (*sum)(const Map& map, int64_t row, Range columns);
};

Kernels simd_kernels(DType dtype);

}  // namespace askew::heatmap
