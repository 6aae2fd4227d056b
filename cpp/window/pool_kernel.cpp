#include "window/pool_kernel.h"

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "window/pool_kernel.cpp"
#include <hwy/foreach_target.h>

#include "window/channels-inl.h"
#include "window/planes-inl.h"
#include "window/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using window::Kind;

template <Kind kKind>
window::PoolKernels kernels_of() {
  window::PoolKernels kernels{.lanes = kLanes,
                              .small_area = windows::kSmallArea,
                              .tile = &windows::pool_tile<kKind>,
                              .tile_backward = &windows::scatter_tile<kKind>,
                              .rows = nullptr,
                              .planes = nullptr};
  if constexpr (kKind != Kind::kPnorm) {
    kernels.rows = &windows::pool_rows<kKind>;
    kernels.planes = &windows::pool_planes<kKind>;
  }
  return kernels;
}

window::PoolKernels list_kernels(Kind kind) {
  if (kind == Kind::kMax) return kernels_of<Kind::kMax>();
  return kind == Kind::kAvg ? kernels_of<Kind::kAvg>() : kernels_of<Kind::kPnorm>();
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::window {

PoolKernels pool_kernels(Kind kind) {
  return for_simd_target<PoolKernels(Kind)>(ASKEW_SIMD_VERSIONS(list_kernels))(kind);
}

}  // namespace askew::window
#endif
