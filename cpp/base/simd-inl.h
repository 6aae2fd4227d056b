// Vector helpers for every kernel. Like all -inl.h files, it is compiled once for each target.
#if defined(ASKEW_BASE_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_BASE_SIMD_INL_H
#undef ASKEW_BASE_SIMD_INL_H
#else
#define ASKEW_BASE_SIMD_INL_H
#endif

#include "base/simd.h"

#include <hwy/highway.h>

#include <cstdint>

// Unrolls a loop over an array of vectors, so that the array can live in registers.
#define ASKEW_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

// The lanes in a vector of tag D, in a whole vector of T, and in one of floats.
template <class D>
inline constexpr auto kLanesIn = static_cast<int64_t>(hn::MaxLanes(D()));
template <class T>
inline constexpr int64_t kLanesOf = kLanesIn<hn::ScalableTag<T>>;
inline constexpr int64_t kLanes = kLanesOf<float>;

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
