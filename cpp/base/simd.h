// Highway, from its headers alone. A source file that is compiled for each target starts with
//
//   #include "base/simd.h"
//   #undef HWY_TARGET_INCLUDE
//   #define HWY_TARGET_INCLUDE "family/file.cpp"
//   #include <hwy/foreach_target.h>
//   #include "base/simd-inl.h"
//
// and, under HWY_ONCE, lists the versions of its entry point with ASKEW_SIMD_VERSIONS.
#pragma once

// Only targets with vectors of a fixed size: kernels keep them in arrays.
#if defined(__aarch64__) || defined(_M_ARM64)
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#elif defined(__x86_64__) || defined(_M_X64)
#define HWY_COMPILE_ALL_ATTAINABLE
#ifndef ASKEW_SKIPPED_TARGETS
#define ASKEW_SKIPPED_TARGETS 0
#endif
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_EMU128 | HWY_SCALAR) | ASKEW_SKIPPED_TARGETS)
#define HWY_DISABLE_PCLMUL_AES
#else
#define HWY_COMPILE_ONLY_SCALAR
#endif

// Highway's assertions abort, and need its library.
#define HWY_IS_DEBUG_BUILD 0

#include <hwy/detect_targets.h>

#include "base/simd_target.h"

// The versions of a function, in the order of SimdTarget.
#if defined(HWY_COMPILE_ONLY_STATIC)
#define ASKEW_SIMD_VERSIONS(function) \
  {nullptr, nullptr, nullptr, &HWY_STATIC_DISPATCH(function), nullptr}
#else
#define ASKEW_SIMD_VERSIONS(function)                                                        \
  {HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_SSE4(function), nullptr, \
   HWY_CHOOSE_FALLBACK(function)}
#endif
