// Adding a tile's linear samples to an input's gradient by way of a patch.
#pragma once

#include <cstdint>

#include "warp/scatter.h"

namespace askew::warp {

// Such a tile's patch stays in cache, and fits even if the warp turns it a little.
inline constexpr int32_t kPatchTileHeight = 32;
inline constexpr int32_t kPatchTileWidth = 64;

enum class PatchFit {
  kFits,
  kTooLarge,   // Its halves may fit.
  kTooSparse,  // Most of the patch would stay zero.
};

// For a tile that is inside or on the edge.
PatchFit patch_fit(const Tile& tile);

// `form` is float32 or a 16-bit type, and the kernels are its linear ones.
void add_by_patch(Form form, const StripKernels& kernels, const Picture& picture, const Band& band,
                  const Tile& tile);

}  // namespace askew::warp
