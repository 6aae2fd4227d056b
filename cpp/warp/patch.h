// A patch: what some linear samples add to four channels of the input's gradient.
//
// It keeps a pixel's channels together, so a sample adds to a row of its taps with one vector. Its
// coordinates are those before the border rule, so no sample is tested: the rule is applied once
// for each row and column, when the patch is added to the gradient.
#pragma once

#include <cstdint>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "warp/strip.h"

namespace askew::warp {

inline constexpr int64_t kPatchPixels = 2816;
inline constexpr int64_t kPatchPixelBytes = kMaxPlanes * kSizeOf<float>;

// Pixels of kMaxPlanes floats.
template <int64_t kCount>
struct alignas(kCacheLine) Quadruples : FixedArray<float, kCount * kMaxPlanes> {};

// Some dense rows of float32, in up to kMaxPlanes planes. Strides are in bytes.
struct PlanarRows {
  std::byte* data;
  int64_t plane_stride;
  int64_t row_stride;
  int32_t planes;
  int32_t height;
  int32_t width;  // Whole vectors.
};

// Null if the target has no vectors. `pitch` is the pixels from one row of quadruples to the next.
struct PatchKernels {
  // It prefetches what lies `ahead` bytes further on. Planes that are missing give any value.
  void (*interleave)(const PlanarRows& from, int64_t ahead, float* to, int64_t pitch);
  // Adds the strip's samples, whose offsets are into the patch, times their gradients.
  void (*spread)(const Strip& strip, const float* gradients, int32_t rows, int32_t pitch,
                 float* patch, int64_t patch_pitch);
  void (*add_to_planes)(const float* from, int64_t pitch, const PlanarRows& to, int64_t ahead);
};

PatchKernels patch_kernels();

}  // namespace askew::warp
