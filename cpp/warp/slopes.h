// The vector kernels of a matrix's or a grid's gradient, for linear taps of float32 images.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/sizes.h"
#include "warp/matrix.h"
#include "warp/sample.h"
#include "warp/strip.h"
#include "warp/tile.h"

namespace askew::warp {

// A linear slope jumps at each whole coordinate, so a sample on the wrong side of one would show in
// the gradient. Float32 never misplaces one that is further from it than this.
inline constexpr float kNearWhole = 0x1p-11F;

struct SlopeTask {
  const Image& input;
  const Image& grad_output;
  Region region;  // The part of the output that is in the strip.
  Range cells;
  const std::byte* anchor;  // What the strip's offsets count from.
  int64_t ahead;            // From a tap to one that the next strip will read.
};

// The gradients of each sample's u and v.
using PointGradients = FixedArray<Plane, 2>;

// Null if the target has no vectors.
struct SlopeKernels {
  // Lists those of the strip's samples that are near a whole coordinate, and gives their number.
  int32_t (*find_near_whole)(const Strip& strip, int32_t samples, int32_t* found);
  // A vector whose zone is not inside gets zeros.
  void (*find_gradients)(const SlopeTask& task, const Strip& strip, PointGradients& by_point);
  // The gradient of the tile's own matrix, from those of the points in some of its rows.
  Matrix (*sum)(const Tile& tile, Range rows, const PointGradients& by_point);
};

SlopeKernels slope_kernels();

}  // namespace askew::warp
