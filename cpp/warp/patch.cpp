#include "warp/patch.h"

#include <algorithm>
#include <cstddef>

#include "base/prefetch.h"
#include "base/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "warp/patch.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

#if ASKEW_HAS_WORDS

using warp::kMaxPlanes;

// Calls body(pixel of the quadruples, plane) for each vector, where plane(c) is its address there.
template <class Body>
HWY_INLINE void for_each_vector(const warp::PlanarRows& rows, int64_t ahead, int64_t pitch,
                                const Body& body) {
  FixedArray<int64_t, kMaxPlanes> offsets;
  for (int c = 0; c < kMaxPlanes; ++c)
    offsets[c] = std::min(c, rows.planes - 1) * rows.plane_stride;
  for (int64_t y = 0; y < rows.height; ++y) {
    for (int64_t x = 0; x < rows.width; x += kLanes) {
      std::byte* const first = rows.data + (y * rows.row_stride + x * kSizeOf<float>);
      if (x * kSizeOf<float> % kCacheLine == 0) {
        for (const int64_t offset : offsets) prefetch(first + offset, ahead);
      }
      body(y * pitch + x, [&](int c) { return reinterpret_cast<float*>(first + offsets[c]); });
    }
  }
}

void interleave(const warp::PlanarRows& given, int64_t ahead, float* to, int64_t pitch) {
  const FloatTag d;
  const warp::PlanarRows from = given;  // A copy, which no store can change.
  for_each_vector(from, ahead, pitch, [&](int64_t pixel, const auto& plane) HWY_ATTR {
    hn::StoreInterleaved4(hn::LoadU(d, plane(0)), hn::LoadU(d, plane(1)), hn::LoadU(d, plane(2)),
                          hn::LoadU(d, plane(3)), d, to + pixel * kMaxPlanes);
  });
}

void add_to_planes(const float* from, int64_t pitch, const warp::PlanarRows& given, int64_t ahead) {
  const FloatTag d;
  const warp::PlanarRows to = given;
  for_each_vector(to, ahead, pitch, [&](int64_t pixel, const auto& plane) HWY_ATTR {
    Floats sums[kMaxPlanes];  // NOLINT(*-avoid-c-arrays)
    hn::LoadInterleaved4(d, from + pixel * kMaxPlanes, sums[0], sums[1], sums[2], sums[3]);
    // Planes are often a multiple of 4 KiB apart, and then a load from one waits for a store to
    // another. So all the loads come first.
    ASKEW_UNROLL
    for (int c = 0; c < kMaxPlanes; ++c) sums[c] = hn::Add(sums[c], hn::LoadU(d, plane(c)));
    ASKEW_UNROLL
    for (int c = 0; c < kMaxPlanes; ++c) {
      if (c < to.planes) hn::StoreU(sums[c], d, plane(c));
    }
  });
}

void spread(const warp::Strip& strip, const float* gradients, int32_t rows, int32_t pitch,
            float* patch, int64_t patch_pitch) {
  constexpr int64_t kFloats = 2 * kMaxPlanes;  // Of a row of taps.
  static constexpr FixedArray<float, kFloats> kAtZero = {{1, 1, 1, 1, 0, 0, 0, 0}};
  static constexpr FixedArray<float, kFloats> kSlope = {{-1, -1, -1, -1, 1, 1, 1, 1}};
  const FloatTag d;
  const auto add = [&](int64_t s) HWY_ATTR {
    auto* const upper =
        reinterpret_cast<float*>(reinterpret_cast<std::byte*>(patch) + strip.offset[s]);
    float* const lower = upper + patch_pitch * kMaxPlanes;
    const Floats gradient = hn::LoadDup128(d, gradients + s * kMaxPlanes);
    const Floats across = hn::Set(d, strip.across[s]);
    const Floats down = hn::Set(d, strip.down[s]);
    ASKEW_UNROLL
    for (int64_t i = 0; i < kFloats; i += kLanes) {
      const Floats share = hn::Mul(
          gradient, hn::MulAdd(across, hn::LoadU(d, &kSlope[i]), hn::LoadU(d, &kAtZero[i])));
      const Floats top = hn::MulAdd(share, hn::Sub(hn::Set(d, 1), down), hn::LoadU(d, upper + i));
      const Floats bottom = hn::MulAdd(share, down, hn::LoadU(d, lower + i));
      hn::StoreU(top, d, upper + i);
      hn::StoreU(bottom, d, lower + i);
    }
  };
  // A load that partly overlaps a recent store has to wait for it. Neighbours would, so they are
  // taken in different passes.
  constexpr int64_t kApart = 4;
  for (int64_t pass = 0; pass < 2 * kApart; ++pass) {
    for (int64_t y = pass / kApart; y < rows; y += 2) {
      for (int64_t s = y * pitch + pass % kApart; s < (y + 1) * pitch; s += kLanes) {
        add(s);
        if constexpr (kLanes > kApart) add(s + kApart);
      }
    }
  }
}

warp::PatchKernels list_kernels() { return {&interleave, &spread, &add_to_planes}; }

#else

warp::PatchKernels list_kernels() { return {}; }

#endif

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::warp {

PatchKernels patch_kernels() {
  return for_word_target<PatchKernels()>(ASKEW_SIMD_VERSIONS(list_kernels))();
}

}  // namespace askew::warp
#endif
