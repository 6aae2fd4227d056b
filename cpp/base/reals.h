// The floating-point element types, and what arithmetic on them is done in.
#pragma once

#include <type_traits>

#include "base/half.h"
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

}  // namespace askew
