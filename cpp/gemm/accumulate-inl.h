// The multiply-add of kernels that keep many sums in registers.
#if defined(ASKEW_GEMM_ACCUMULATE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_GEMM_ACCUMULATE_INL_H
#undef ASKEW_GEMM_ACCUMULATE_INL_H
#else
#define ASKEW_GEMM_ACCUMULATE_INL_H
#endif

#include <type_traits>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// sum += a * b. Left to choose among the instruction's three forms, GCC shuffles the sums between
// registers and spills some, which costs a tenth of the speed.
template <class Vector>
HWY_INLINE void accumulate(Vector a, Vector b, Vector& sum) {
#if HWY_COMPILER_GCC_ACTUAL && (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3)
  auto raw = sum.raw;  // As an operand itself, an element would pin its array to memory.
  if constexpr (std::is_same_v<Vector, Floats>) {
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
  } else {
    asm volatile("vfmadd231pd %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
  }
  sum.raw = raw;
#else
  sum = hn::MulAdd(a, b, sum);
#endif
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
