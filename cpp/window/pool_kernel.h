// The float32 pooling kernels of the chosen SIMD target.
#pragma once

#include <cstdint>

#include "base/sizes.h"
#include "window/problem.h"
#include "window/volume.h"

namespace askew::window {

using Box = PerAxis<Range>;

// Part of a tensor, in place or copied, with adjacent channels.
struct Patch {
  float* data;
  Point strides;
  int64_t origin;  // The offset that `data` would have in a patch that began at point 0.

  float* at(const Point& point) const { return data + (dot(point, strides) - origin); }
};

// Some outputs, for at least one vector of channels. The patches hold all their real taps.
struct Tile {
  static constexpr int64_t kMaxBlock = 256;  // Channels, besides a last partial vector.

  Box outputs;
  int64_t channels;
  Patch input;
  Patch output;  // Or its gradient.
  Patch sums;    // The input's gradient is added to these.
};

// The scratch memory of PoolKernels::rows, in floats: a divisor for each output column, and then
// padded lines.
struct Lines {
  static constexpr int64_t kMaxCount = 16;

  int64_t channels;  // Interleaved in a line: 1, or all of a tensor that has few.
  int64_t first;     // Where the input's first column is in the first line. It is aligned.
  int64_t pitch;
  int64_t count;
};

struct PoolKernels {
  int64_t lanes;
  int64_t small_area;  // Planes up to this size are pooled `lanes` at a time.

  // Vectors hold channels.
  void (*tile)(const PoolProblem& problem, const Tile& tile);
  void (*tile_backward)(const PoolProblem& problem, const Tile& tile);

  // Vectors lie along rows, which fill at least one. Every output column has a real tap. The range
  // is of Volume::rows(). A p-norm has neither this nor the next.
  void (*rows)(const PoolProblem& problem, Range rows, const Lines& lines, float* scratch);
  // Each plane is dense, and is one window.
  void (*planes)(const PoolProblem& problem, int64_t image, Range channels);
};

PoolKernels pool_kernels(Kind kind);

}  // namespace askew::window
