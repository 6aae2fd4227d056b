// Vectors of any floating-point element type, converted as they are loaded and stored.
#if defined(ASKEW_BASE_REALS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_BASE_REALS_INL_H
#undef ASKEW_BASE_REALS_INL_H
#else
#define ASKEW_BASE_REALS_INL_H
#endif

#include <cstdint>
#include <type_traits>

#include "base/fixed_array.h"
#include "base/reals.h"
#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// Elsewhere Highway's own conversion knows no infinity or NaN.
inline constexpr bool kHasFloat16Instructions =
    HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;

// The lanes of `d` are RealOf<T>.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_reals(D d, const T* from) {
  if constexpr (std::is_same_v<T, RealOf<T>>) {
    return hn::LoadU(d, from);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    const auto bits = hn::LoadU(hn::Rebind<uint16_t, D>(), &from->bits);
    return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), bits)));
  } else if constexpr (kHasFloat16Instructions) {
    const auto* halves = reinterpret_cast<const hwy::float16_t*>(from);
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<hwy::float16_t, D>(), halves));
  } else {
    constexpr auto kCount = static_cast<int>(hn::MaxLanes(D()));
    FixedArray<float, kCount> values;
    for (int i = 0; i < kCount; ++i) values[i] = static_cast<float>(from[i]);
    return hn::LoadU(d, values.begin());
  }
}

// The bits of each lane, rounded as the constructor of the 16-bit type T rounds.
template <class T, class D>
HWY_INLINE hn::Vec<hn::Rebind<uint16_t, D>> narrow_reals(D d, hn::Vec<D> values) {
  const hn::Rebind<uint16_t, D> halves;
  if constexpr (std::is_same_v<T, BFloat16>) {
    const hn::RebindToUnsigned<D> words;
    const auto bits = hn::BitCast(words, values);
    const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(words, 1));
    const auto rounded = hn::IfThenElse(hn::RebindMask(words, hn::IsNaN(values)),
                                        hn::Or(bits, hn::Set(words, 0x400000)),
                                        hn::Add(hn::Add(bits, odd), hn::Set(words, 0x7FFF)));
    return hn::DemoteTo(halves, hn::BitCast(hn::RebindToSigned<D>(), hn::ShiftRight<16>(rounded)));
  } else if constexpr (kHasFloat16Instructions) {
    return hn::BitCast(halves, hn::DemoteTo(hn::Rebind<hwy::float16_t, D>(), values));
  } else {
    constexpr auto kCount = static_cast<int>(hn::MaxLanes(D()));
    FixedArray<float, kCount> wide;
    FixedArray<uint16_t, kCount> bits;
    hn::StoreU(values, d, wide.begin());
    for (int i = 0; i < kCount; ++i) bits[i] = Float16(wide[i]).bits;
    return hn::LoadU(halves, bits.begin());
  }
}

template <class D, class T>
HWY_INLINE void store_reals(hn::Vec<D> values, D d, T* to) {
  if constexpr (std::is_same_v<T, RealOf<T>>) {
    hn::StoreU(values, d, to);
  } else {
    hn::StoreU(narrow_reals<T>(d, values), hn::Rebind<uint16_t, D>(), &to->bits);
  }
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
