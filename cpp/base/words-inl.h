// Vectors with a pixel in each lane: loading them from anywhere, and converting 8 and 16-bit types.
// Only some targets have this: see base/words.h.
#if defined(ASKEW_BASE_WORDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_BASE_WORDS_INL_H
#undef ASKEW_BASE_WORDS_INL_H
#else
#define ASKEW_BASE_WORDS_INL_H
#endif

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "base/fixed_array.h"
#include "base/opaque.h"
#include "base/prefetch.h"
#include "base/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

static_assert(kLanes == 4 || kLanes == 8);

using ByteTag = hn::Repartition<uint8_t, FloatTag>;
using PairTag = hn::Repartition<int16_t, FloatTag>;
using HalfTag = hn::Rebind<uint16_t, FloatTag>;
using Bytes = hn::Vec<ByteTag>;
using Pairs = hn::Vec<PairTag>;

// An array of vectors. It is declared for each target, as some vectors have a constructor that can
// only be inlined into code for the same one.
template <class V, int kSize>
struct Vectors {
  V items[size_t{kSize}];  // NOLINT(modernize-avoid-c-arrays)

  HWY_INLINE Vectors() {}  // NOLINT(modernize-use-equals-default): that would lose the target.

  HWY_INLINE const V& operator[](int index) const { return items[index]; }
  HWY_INLINE V& operator[](int index) { return items[index]; }
  HWY_INLINE V* begin() { return items; }
  HWY_INLINE V* end() { return items + kSize; }
};

// For each byte of a 128-bit block, the byte that it comes from, or kZeroByte.
using ByteOrder = FixedArray<uint8_t, 16>;
inline constexpr uint8_t kZeroByte = 0x80;

// Tabulates source(byte).
template <class Source>
constexpr ByteOrder byte_order(Source source) {
  ByteOrder order{};
  for (int i = 0; i < 16; ++i) order[i] = static_cast<uint8_t>(source(i));
  return order;
}

template <ByteOrder kOrder>
HWY_INLINE Ints shuffle_bytes(Ints words) {
  // Written out for every block, so that it can be the instruction's memory operand.
  alignas(32) static constexpr FixedArray<ByteOrder, 2> kBlocks = {{kOrder, kOrder}};
  const Bytes order = hn::Load(ByteTag(), reinterpret_cast<const uint8_t*>(&kBlocks));
  return hn::BitCast(IntTag(), hn::TableLookupBytesOr0(hn::BitCast(ByteTag(), words), order));
}

// Rounds with ties to even. Unlike Highway's, it spends nothing on values that are out of range.
HWY_INLINE Ints nearest_ints(Floats values) {
#if HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvtps_epi32(values.raw)};
#elif HWY_TARGET == HWY_SSE4
  return Ints{_mm_cvtps_epi32(values.raw)};
#else
  return hn::NearestInt(values);
#endif
}

// The sum of the two products in each 32-bit lane.
HWY_INLINE Ints dot_pairs(Pairs a, Pairs b) {
  Ints odd = hn::Zero(IntTag());
  const Ints even = hn::ReorderWidenMulAccumulate(IntTag(), a, b, hn::Zero(IntTag()), odd);
  return hn::RearrangeToOddPlusEven(even, odd);
}

// Saturates to 0..255. Each block gets the four lanes of that block of `a`, then of `b` and so on.
HWY_INLINE Ints pack_bytes(Ints a, Ints b, Ints c, Ints e) {
#if HWY_TARGET == HWY_AVX2
  return Ints{
      _mm256_packus_epi16(_mm256_packs_epi32(a.raw, b.raw), _mm256_packs_epi32(c.raw, e.raw))};
#elif HWY_TARGET == HWY_SSE4
  return Ints{_mm_packus_epi16(_mm_packs_epi32(a.raw, b.raw), _mm_packs_epi32(c.raw, e.raw))};
#else
  const uint8x8_t low = vqmovun_s16(vqmovn_high_s32(vqmovn_s32(a.raw), b.raw));
  return Ints(
      vreinterpretq_s32_u8(vqmovun_high_s16(low, vqmovn_high_s32(vqmovn_s32(c.raw), e.raw))));
#endif
}

// Stores the first kBytes of a vector, and touches nothing after them.
template <size_t kBytes, class D>
HWY_INLINE void store_first(D d, hn::Vec<D> bytes, std::byte* to) {
  constexpr size_t kHalf = hn::MaxLanes(D()) / 2;
  const hn::Half<D> half;
  if constexpr (kBytes == 2 * kHalf) {
    hn::StoreU(bytes, d, reinterpret_cast<uint8_t*>(to));
  } else if constexpr (kBytes <= kHalf) {
    store_first<kBytes>(half, hn::LowerHalf(half, bytes), to);
  } else {
    store_first<kHalf>(half, hn::LowerHalf(half, bytes), to);
    store_first<kBytes - kHalf>(half, hn::UpperHalf(half, bytes), to + kHalf);
  }
}

// Stores the first kBytes of each block, one straight after the other.
template <size_t kBytes>
HWY_INLINE void store_from_blocks(Ints words, std::byte* to) {
  const Bytes bytes = hn::BitCast(ByteTag(), words);
  if constexpr (kLanes == 4 || kBytes == 16) {
    store_first<kBytes * kLanes / 4>(ByteTag(), bytes, to);
  } else {
    const hn::Half<ByteTag> block;
    store_first<(kBytes > 8 ? 16 : kBytes)>(block, hn::LowerHalf(block, bytes), to);
    store_first<kBytes>(block, hn::UpperHalf(block, bytes), to + kBytes);
  }
}

// The 16-bit number in the lower (0) or upper (1) half of each lane.
template <class T, int kHalf>
HWY_INLINE Floats widen(Ints words) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    return hn::BitCast(FloatTag(), kHalf == 0 ? hn::ShiftLeft<16>(words)
                                              : hn::And(words, hn::Set(IntTag(), -0x10000)));
  } else {
#if HWY_TARGET == HWY_AVX2
    constexpr ByteOrder kApart =
        byte_order([](int i) { return i % 8 / 2 * 4 + i / 8 * 2 + i % 2; });
    const __m256i halves = _mm256_permute4x64_epi64(shuffle_bytes<kApart>(words).raw, 0xD8);
    return Floats{_mm256_cvtph_ps(_mm256_extracti128_si256(halves, kHalf))};
#elif HWY_TARGET == HWY_SSE4
    // Multiplying rebiases the exponent, and normalises what was subnormal.
    const Ints top =
        kHalf == 0 ? hn::ShiftLeft<16>(words) : hn::And(words, hn::Set(IntTag(), -0x10000));
    const Ints moved = hn::And(hn::ShiftRight<3>(top), hn::Set(IntTag(), ~0x70000000));
    const Floats value = hn::Mul(hn::BitCast(FloatTag(), moved), hn::Set(FloatTag(), 0x1p112F));
    const auto special = hn::Ge(hn::Abs(value), hn::Set(FloatTag(), 0x1p16F));
    return hn::Or(value, hn::IfThenElseZero(special, hn::Set(FloatTag(), INFINITY)));
#else
    const int16x4_t halves = kHalf == 0 ? vmovn_s32(words.raw) : vshrn_n_s32(words.raw, 16);
    return Floats(vcvt_f32_f16(vreinterpret_f16_s16(halves)));
#endif
  }
}

// Where each lane's pixel is, in bytes from some base.
using LaneOffsets = FixedArray<int64_t, kLanes>;

HWY_INLINE LaneOffsets lane_offsets(const int32_t* offsets) {
  LaneOffsets at;
  ASKEW_UNROLL
  for (int lane = 0; lane < kLanes; ++lane) at[lane] = offsets[lane];
  return at;
}

namespace detail {

// A vector of T whose lanes come from those of the offsets that are listed. Broadcasting loads and
// blends leave the shuffle units free, and are twice as fast as the hardware's gathers.
template <class T, int... kFrom>
HWY_INLINE Ints load_lanes(const std::byte* base, const LaneOffsets& at) {
  constexpr FixedArray<int, sizeof...(kFrom)> kLane = {{kFrom...}};
  const hn::Repartition<T, IntTag> d;
  const auto one = [&](int lane) HWY_ATTR {
    T value;
    std::memcpy(&value, base + at[lane], sizeof(value));
    return hn::Set(d, value);
  };
  const auto block = [&](int first) HWY_ATTR {
    const hn::Repartition<double, IntTag> wide;
    const auto two = [&](int i) HWY_ATTR {
      return hn::BitCast(wide, hn::OddEven(one(first + kLane[i + 1]), one(first + kLane[i])));
    };
    if constexpr (sizeof(T) == 8) {
      return hn::BitCast(IntTag(), two(0));
    } else {
      return hn::BitCast(IntTag(), hn::OddEven(two(2), two(0)));
    }
  };
  if constexpr (kLanes == 4) {
    return block(0);
  } else {
    return hn::ConcatUpperLower(IntTag(), block(4), block(0));
  }
}

// Sixteen bytes for one lane of each block.
HWY_INLINE Ints load_wide_lane(const std::byte* base, const LaneOffsets& at, int lane) {
  const auto block = [&](int i) HWY_ATTR {
    return hn::LoadU(hn::Full128<uint8_t>(), reinterpret_cast<const uint8_t*>(base + at[i]));
  };
#if HWY_TARGET == HWY_AVX2
  return hn::BitCast(IntTag(), hn::Combine(ByteTag(), block(lane + 4), block(lane)));
#else
  return hn::BitCast(IntTag(), block(lane));
#endif
}

// In each block, the even (0) or odd (1) lanes of `low` and then of `high`.
template <int kOdd>
HWY_INLINE Ints alternate_lanes(Ints low, Ints high) {
#if HWY_TARGET == HWY_AVX2
  return Ints{_mm256_castps_si256(_mm256_shuffle_ps(
      _mm256_castsi256_ps(low.raw), _mm256_castsi256_ps(high.raw), kOdd == 0 ? 0x88 : 0xDD))};
#else
  return kOdd == 0 ? hn::ConcatEven(IntTag(), high, low) : hn::ConcatOdd(IntTag(), high, low);
#endif
}

}  // namespace detail

// Reads kWords consecutive 32-bit words, aligned or not, at each lane's offset. Vector i of `words`
// gets word i of each. prepare(vector) may first reorder the bytes that belong to one lane, which
// are then next to each other. kWords % 4 is not 3.
template <int kWords, class Prepare>
HWY_INLINE void load_words(const std::byte* base, const LaneOffsets& at, Ints* words,
                           const Prepare& prepare) {
  using detail::alternate_lanes;
  if constexpr (kWords == 1) {
    words[0] = prepare(detail::load_lanes<float, 0, 1, 2, 3>(base, at));
  } else if constexpr (kWords == 2) {
    const Ints low = prepare(detail::load_lanes<double, 0, 1>(base, at));
    const Ints high = prepare(detail::load_lanes<double, 2, 3>(base, at));
    words[0] = alternate_lanes<0>(low, high);
    words[1] = alternate_lanes<1>(low, high);
  } else {
    static_assert(kWords >= 4);
    Vectors<Ints, 4> lanes;
    ASKEW_UNROLL
    for (int i = 0; i < 4; ++i) lanes[i] = prepare(detail::load_wide_lane(base, at, i));
    const Ints low_even = alternate_lanes<0>(lanes[0], lanes[1]);
    const Ints low_odd = alternate_lanes<1>(lanes[0], lanes[1]);
    const Ints high_even = alternate_lanes<0>(lanes[2], lanes[3]);
    const Ints high_odd = alternate_lanes<1>(lanes[2], lanes[3]);
    words[0] = alternate_lanes<0>(low_even, high_even);
    words[1] = alternate_lanes<0>(low_odd, high_odd);
    words[2] = alternate_lanes<1>(low_even, high_even);
    words[3] = alternate_lanes<1>(low_odd, high_odd);
    if constexpr (kWords > 4) load_words<kWords - 4>(base + 16, at, words + 4, prepare);
  }
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
