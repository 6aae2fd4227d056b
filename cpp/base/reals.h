// The floating-point element types, and what arithmetic on them is done in.
#pragma once

#include <cstdint>
#include <type_traits>

#include "base/half.h"
#include "base/sizes.h"
#include "base/types.h"

namespace askew {

// The 16-bit types are only for storage.
template <class T>
using RealOf = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T>
inline constexpr DType kFloatDType = [] {
  if (std::is_same_v<T, Float16>) return DType::kFloat16;
  if (std::is_same_v<T, BFloat16>) return DType::kBFloat16;
  return std::is_same_v<T, double> ? DType::kFloat64 : DType::kFloat32;
}();

// RealOf a floating-point type that is known only at run time, and its size.
constexpr DType real_dtype(DType dtype) {
  return dtype == DType::kFloat64 ? dtype : DType::kFloat32;
}
constexpr int64_t real_bytes(DType dtype) {
  return dtype == DType::kFloat64 ? kSizeOf<double> : kSizeOf<float>;
}

// Calls visit(T()) for the element type of a floating-point `dtype`.
template <class Visit>
void with_float_of(DType dtype, const Visit& visit) {
  if (dtype == DType::kFloat16) return visit(Float16());
  if (dtype == DType::kBFloat16) return visit(BFloat16());
  if (dtype == DType::kFloat64) return visit(double());
  visit(float());
}

// Calls visit(RealOf<T>()).
template <class Visit>
void with_real_of(DType dtype, const Visit& visit) {
  if (dtype == DType::kFloat64) return visit(double());
  visit(float());
}

// As with_float_of(), for code that already knows Real to be RealOf that type.
template <class Real, class Visit>
void with_element_of(DType dtype, const Visit& visit) {
  with_float_of(dtype, [&]<class T>(T type) {
    if constexpr (std::is_same_v<RealOf<T>, Real>) visit(type);
  });
}

}  // namespace askew
