// Compiles the strip kernels for each target that has them.
#include "warp/strip.h"

#include <cstdint>

#include "base/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "warp/strip.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

#if ASKEW_HAS_WORDS
#include "warp/blend-inl.h"
#include "warp/channels-inl.h"
#include "warp/draw-inl.h"
#include "warp/place-inl.h"
#include "warp/store-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using warp::Form;

using DrawKernels = FixedArray<warp::DrawKernel, warp::kMaxPlanes>;

template <class T, int kTaps>
warp::StripKernels kernels_for(const DrawKernels& linear = {}) {
  constexpr int64_t kCell = kSizeOf<T>;
  constexpr DrawKernels kNearest = {{&draw_nearest<kCell>, &draw_nearest<2 * kCell>,
                                     &draw_nearest<3 * kCell>, &draw_nearest<4 * kCell>}};
  warp::StripKernels kernels = {
      .lanes = kLanes,
      .place = &place<kTaps>,
      .weigh_cubic = &weigh_cubic_strip,
      .blend = {{&blend<T, 1, kTaps, false>, &blend<T, 2, kTaps, false>, &blend<T, 3, kTaps, false>,
                 &blend<T, 4, kTaps, (kCell > 1)>}},
      .blend_spread = &blend<T, 4, kTaps, true>,
      .store = {{&store<T, 1>, &store<T, 2>, &store<T, 3>, &store<T, 4>}}};
  if (kTaps == 1) kernels.draw = kNearest;
  if (kTaps == 2) kernels.draw = linear;
  // Nearest must copy every bit, which the 16-bit types' way through float32 would not.
  if constexpr (kCell > 1 && kTaps > 1) kernels.draw_channels = &draw_channels<T, kTaps>;
  return kernels;
}

template <int kTaps>
warp::StripKernels kernels_for(Form form) {
  if (form == Form::kFloat32) {
    return kernels_for<float, kTaps>(
        {{&draw_linear_plane, nullptr, &draw_linear_pixels<3>, &draw_linear_pixels<4>}});
  }
  if (form == Form::kUint8) {
    return kernels_for<uint8_t, kTaps>(
        {{&draw_linear_bytes<1>, nullptr, &draw_linear_bytes<3>, &draw_linear_bytes<4>}});
  }
  if (form == Form::kUint8ToFloat32) {
    warp::StripKernels kernels = kernels_for<uint8_t, kTaps>(
        {{&draw_linear_normalised<1>, nullptr, &draw_linear_normalised<3>}});
    kernels.store = {{&store_normalised}};
    if (kTaps == 1) kernels.draw = {};
    return kernels;
  }
  if (form == Form::kInt8 || form == Form::kUint8ToInt8) return kernels_for<uint8_t, kTaps>();
  if (form == Form::kFloat16) return kernels_for<Float16, kTaps>();
  if (form == Form::kBFloat16) return kernels_for<BFloat16, kTaps>();
  return {};
}

warp::StripKernels list_kernels(Form form, warp::Interpolation interpolation) {
  return warp::with_taps(interpolation, [form](auto taps) { return kernels_for<taps()>(form); });
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#else

namespace askew::HWY_NAMESPACE {
namespace {

warp::StripKernels list_kernels(warp::Form /*form*/, warp::Interpolation /*interpolation*/) {
  return {};
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE

#endif

#if HWY_ONCE
namespace askew::warp {

StripKernels strip_kernels(Form form, Interpolation interpolation) {
  return for_word_target<StripKernels(Form, Interpolation)>(ASKEW_SIMD_VERSIONS(list_kernels))(
      form, interpolation);
}

}  // namespace askew::warp
#endif
