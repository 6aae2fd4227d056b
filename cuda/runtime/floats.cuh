// The floating-point element types on the device.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <type_traits>

#include "base/reals.h"
#include "base/types.h"

namespace askew::cuda {

__device__ inline float widen(__half value) { return __half2float(value); }
__device__ inline float widen(__nv_bfloat16 value) { return __bfloat162float(value); }
__device__ inline float widen(float value) { return value; }
__device__ inline double widen(double value) { return value; }

// a * b + c in one instruction. Nothing else is fused, so that the formulas shared with the CPU
// place their samples exactly as it does.
template <class Real>
__device__ inline Real multiply_add(Real a, Real b, Real c) {
#if defined(__CUDACC__)
  return fma(a, b, c);
#else
  return a * b + c;  // A host without the instruction would take a slow call for each.
#endif
}

// Rounds to nearest, ties to even.
template <class T>
__device__ inline T narrow(RealOf<T> value) {
  if constexpr (std::is_same_v<T, __half>) {
    return __float2half_rn(value);
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    return __float2bfloat16_rn(value);
  } else {
    return value;
  }
}

// Calls visit(std::type_identity<T>()) for the element type of a floating-point `dtype`.
template <class Visit>
void with_device_float_of(DType dtype, const Visit& visit) {
  if (dtype == DType::kFloat16) return visit(std::type_identity<__half>());
  if (dtype == DType::kBFloat16) return visit(std::type_identity<__nv_bfloat16>());
  if (dtype == DType::kFloat64) return visit(std::type_identity<double>());
  visit(std::type_identity<float>());
}

}  // namespace askew::cuda
