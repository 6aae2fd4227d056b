// The vector kernels of a matrix's gradient, for linear taps of float32 images.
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
  const Picture& picture;  // Its output is the output's gradient.
  const Tile& tile;
  Range rows;  // Those of the tile that are in the strip.
  Range cells;
  const std::byte* anchor;  // What the strip's offsets count from.
  int64_t ahead;            // From a tap to one that the next strip will read.
};

// Null if the target has no vectors.
struct SlopeKernels {
  // Lists those of the strip's samples that are near a whole coordinate, and gives their number.
  int32_t (*find_near_whole)(const Strip& strip, int32_t samples, int32_t* found);
  // The gradient of the tile's own matrix, from the strip's vectors whose zone is inside.
  Matrix (*sum)(const SlopeTask& task, const Strip& strip);
};

SlopeKernels slope_kernels();

}  // namespace askew::warp
