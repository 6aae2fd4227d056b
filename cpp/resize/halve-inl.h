// Halving both sides, the step of an image pyramid, in one pass.
#if defined(ASKEW_RESIZE_HALVE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_RESIZE_HALVE_INL_H
#undef ASKEW_RESIZE_HALVE_INL_H
#else
#define ASKEW_RESIZE_HALVE_INL_H
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/words-inl.h"
#include "resize/across-inl.h"
#include "resize/down-inl.h"
#include "resize/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// The sum of the two bytes in each 16-bit lane.
HWY_INLINE Pairs add_neighbours(Ints bytes) {
#if HWY_TARGET == HWY_AVX2
  return Pairs{_mm256_maddubs_epi16(bytes.raw, _mm256_set1_epi8(1))};
#else
  const hn::RebindToUnsigned<PairTag> d;
  const auto pairs = hn::BitCast(d, bytes);
  return hn::BitCast(PairTag(),
                     hn::Add(hn::ShiftRight<8>(pairs), hn::And(pairs, hn::Set(d, 0xFF))));
#endif
}

// Each block takes in as many pairs of pixels as it can hold.
template <int kChannels>
HWY_INLINE void halve_bytes(const resize::HalveTask& task) {
  constexpr int kUsed = kChannels == 3 ? 12 : 16;
  // With bytes to spare, every other block starts early, so that the last ends with the row.
  const auto pair_up = [](Ints bytes, auto skipped) HWY_ATTR {
    constexpr ByteOrder kOrder = byte_order([](int i) {
      return i >= kUsed ? kZeroByte
                        : decltype(skipped)::value + (i / 2 / kChannels * 2 + i % 2) * kChannels +
                              i / 2 % kChannels;
    });
    return kChannels == 1 ? bytes : shuffle_bytes<kOrder>(bytes);
  };
  const auto means = [&](int64_t at, auto skipped) HWY_ATTR {
    const auto sums = [&](const std::byte* row) HWY_ATTR {
      const std::byte* const from = row + (at - skipped());
      return add_neighbours(pair_up(
          kUsed == 16 ? load_ints(from) : load_blocks(from, from + (kBlocks - 1) * 2 * kUsed),
          skipped));
    };
    return hn::MulFixedPoint15(hn::Add(sums(task.upper), sums(task.lower)),
                               hn::Set(PairTag(), 1 << 13));
  };
  for_each_step<kBlocks * kUsed / kChannels>(task.outputs, [&](int64_t x) HWY_ATTR {
    const Pairs low = means(2 * x * kChannels, std::integral_constant<int, 0>());
    const Pairs high = means(2 * x * kChannels + (kUsed == 16 ? 16 * kBlocks : kUsed),
                             std::integral_constant<int, 16 - kUsed>());
    if constexpr (kUsed == 16) {
      store_bytes(low, high, reinterpret_cast<uint8_t*>(task.to + x * kChannels));
    } else {
      constexpr ByteOrder kCloseUp = byte_order([](int i) { return i % 6 * 2 + i / 6 % 2; });
      const Ints both = hn::BitCast(IntTag(), hn::Or(low, hn::ShiftLeft<8>(high)));
      store_from_blocks<kUsed>(shuffle_bytes<kCloseUp>(both), task.to + x * kChannels);
    }
  });
}

template <int kChannels>
HWY_INLINE void halve_floats(const resize::HalveTask& task) {
  const auto* const upper = reinterpret_cast<const float*>(task.upper);
  const auto* const lower = reinterpret_cast<const float*>(task.lower);
  auto* const to = reinterpret_cast<float*>(task.to);
  const auto mean = [](auto a, auto b) HWY_ATTR {
    const auto half = hn::Set(hn::DFromV<decltype(a)>(), 0.5F);
    return hn::MulAdd(b, half, hn::Mul(a, half));
  };
  const auto down = [&](auto d, int64_t i)
                        HWY_ATTR { return mean(hn::LoadU(d, upper + i), hn::LoadU(d, lower + i)); };
  if constexpr (kChannels == 1) {
    for_each_step<kLanes>(task.outputs, [&](int64_t x) HWY_ATTR {
      const FloatTag d;
      const Floats low = down(d, 2 * x);
      const Floats high = down(d, 2 * x + kLanes);
      hn::StoreU(mean(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)), d, to + x);
    });
  } else {
    // Each store covers the spare lane of the one before it, and the last pixel has none.
    const auto put = [&](auto d, int64_t x, int64_t c) HWY_ATTR {
      const int64_t at = 2 * x * kChannels + c;
      hn::StoreU(mean(down(d, at), down(d, at + kChannels)), d, to + x * kChannels + c);
    };
#pragma GCC unroll 2
    for (int64_t x = 0; x < task.outputs - 1; ++x) put(hn::Full128<float>(), x, 0);
    for (int64_t c = 0; c < kChannels; ++c) put(hn::CappedTag<float, 1>(), task.outputs - 1, c);
  }
}

template <class T>
HWY_FLATTEN void halve(const resize::HalveTask& given) {
  const resize::HalveTask task = given;  // A copy, which no store can change.
  if constexpr (std::is_same_v<T, float>) {
    if (task.channels == 1) return halve_floats<1>(task);
    if (task.channels == 3) return halve_floats<3>(task);
    halve_floats<4>(task);
  } else {
    if (task.channels == 1) return halve_bytes<1>(task);
    if (task.channels == 3) return halve_bytes<3>(task);
    halve_bytes<4>(task);
  }
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
