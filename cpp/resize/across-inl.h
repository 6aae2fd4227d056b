// Resampling lines along their length. Four lines share each load of a position or a weight.
#if defined(ASKEW_RESIZE_ACROSS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_RESIZE_ACROSS_INL_H
#undef ASKEW_RESIZE_ACROSS_INL_H
#else
#define ASKEW_RESIZE_ACROSS_INL_H
#endif

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "base/blocks-inl.h"
#include "base/fixed_array.h"
#include "base/words-inl.h"
#include "resize/down-inl.h"
#include "resize/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

inline constexpr int kLines = resize::kLinesTogether;
inline constexpr int kBlocks = kLanes / 4;  // Of 16 bytes, in a vector.
inline constexpr int64_t kWordBytes = 4;
using OneBlock = hn::Full128<uint8_t>;

// The sum in each 32-bit lane of words of a line of T times words of weights, in the taps' order.
template <class T>
struct WordSum {
  static constexpr bool kFixed = std::is_integral_v<T>;

  HWY_INLINE static Ints start(int32_t weight_bits) {
    if constexpr (kFixed) return hn::Set(IntTag(), 1 << (weight_bits - 1));
    return hn::BitCast(IntTag(), hn::Set(FloatTag(), -0.0F));
  }

  HWY_INLINE static Ints add(Ints sum, Ints words, Ints weights) {
    if constexpr (kFixed) {
      return hn::Add(sum,
                     dot_pairs(hn::BitCast(PairTag(), words), hn::BitCast(PairTag(), weights)));
    } else {
      const FloatTag d;
      return hn::BitCast(IntTag(), hn::MulAdd(hn::BitCast(d, words), hn::BitCast(d, weights),
                                              hn::BitCast(d, sum)));
    }
  }

  HWY_INLINE static void store(Ints sum, int32_t weight_bits, std::byte* to) {
    if constexpr (kFixed) {
      const hn::Half<PairTag> half;
      const Ints codes = hn::ShiftRightSame(sum, weight_bits);
#if HWY_TARGET == HWY_AVX2
      const __m128i packed = _mm_packs_epi32(_mm256_castsi256_si128(codes.raw),
                                             _mm256_extracti128_si256(codes.raw, 1));
      hn::StoreU(hn::Vec<decltype(half)>{packed}, half, reinterpret_cast<int16_t*>(to));
#else
      hn::StoreU(hn::DemoteTo(half, codes), half, reinterpret_cast<int16_t*>(to));
#endif
    } else {
      hn::StoreU(hn::BitCast(ByteTag(), sum), ByteTag(), reinterpret_cast<uint8_t*>(to));
    }
  }
};

// The first word of an output's weights. Its next is kGroup words on.
HWY_INLINE const int32_t* weights_of(const resize::AcrossTask& task, int32_t words,
                                     int64_t output) {
  const int64_t lane = output & (resize::kGroup - 1);
  return reinterpret_cast<const int32_t*>(task.weights) + ((output - lane) * words + lane);
}

HWY_INLINE Ints load_ints(const void* from) {
  return hn::BitCast(IntTag(), hn::LoadU(ByteTag(), static_cast<const uint8_t*>(from)));
}

HWY_INLINE Ints broadcast_word(const int32_t* from) {
  float word = 0;
  std::memcpy(&word, from, sizeof(word));
  return hn::BitCast(IntTag(), hn::Set(FloatTag(), word));
}

// With one block, these two ignore `high`.
HWY_INLINE Ints load_blocks(const std::byte* low, const std::byte* high) {
  return hn::BitCast(IntTag(), load_blocks(ByteTag(), reinterpret_cast<const uint8_t*>(low),
                                           reinterpret_cast<const uint8_t*>(high)));
}

HWY_INLINE Ints broadcast_to_blocks(const int32_t* low, const int32_t* high) {
  if constexpr (kBlocks == 1) return broadcast_word(low);
  return hn::ConcatUpperLower(IntTag(), broadcast_word(high), broadcast_word(low));
}

HWY_INLINE void store_block(Ints blocks, [[maybe_unused]] int block, std::byte* to) {
  const Bytes bytes = hn::BitCast(ByteTag(), blocks);
#if HWY_TARGET == HWY_AVX2
  hn::StoreU(block == 0 ? hn::LowerHalf(OneBlock(), bytes) : hn::UpperHalf(OneBlock(), bytes),
             OneBlock(), reinterpret_cast<uint8_t*>(to));
#else
  hn::StoreU(bytes, OneBlock(), reinterpret_cast<uint8_t*>(to));
#endif
}

// Stores the blocks whole, kStep bytes apart.
template <int64_t kStep>
HWY_INLINE void store_blocks(Ints blocks, std::byte* to) {
  if constexpr (kStep == 16) {
    hn::StoreU(hn::BitCast(ByteTag(), blocks), ByteTag(), reinterpret_cast<uint8_t*>(to));
  } else {
    ASKEW_UNROLL
    for (int block = 0; block < kBlocks; ++block) store_block(blocks, block, to + block * kStep);
  }
}

HWY_INLINE Ints reorder_bytes(Ints bytes, Ints order) {
  return hn::BitCast(
      IntTag(), hn::TableLookupBytes(hn::BitCast(ByteTag(), bytes), hn::BitCast(ByteTag(), order)));
}

// A task's lines, held so that each load and store is a base plus an index.
template <int kWords>
struct Lines {
  FixedArray<const std::byte*, kLines> from;  // Where pixel 0 of the image would be.
  FixedArray<std::byte*, kLines> to;
  int32_t words;
  int32_t weight_bits;

  // kWords is the task's count of words, or 0 for any.
  HWY_INLINE Lines(const resize::AcrossTask& task, int64_t pixel_bytes)
      : words(kWords != 0 ? kWords : task.words),
        weight_bits(kWords != 0 ? resize::kWeightBits : task.weight_bits) {
    ASKEW_UNROLL
    for (int line = 0; line < kLines; ++line) {
      from[line] = opaque(task.from, line * task.from_pitch - task.first[0] * pixel_bytes);
      to[line] = task.to + line * task.to_pitch;
    }
  }
};

// One channel, where the taps of four outputs lie close enough to be shuffled out of one block.
template <class T, int kWords>
HWY_INLINE void across_close(const resize::AcrossTask& task) {
  const IntTag d;
  const Lines<kWords> lines(task, kSizeOf<T>);
  for (int64_t x = 0; x < task.outputs; x += kLanes) {
    const Ints first = hn::LoadU(d, task.first + x);
    const Ints order = hn::Add(
        hn::Mul(hn::Sub(first, hn::Broadcast<0>(first)), hn::Set(d, 0x01010101 * int{sizeof(T)})),
        hn::Set(d, 0x03020100));
    const int64_t low = task.first[x] * kSizeOf<T>;
    const int64_t high = task.first[x + kLanes - 4] * kSizeOf<T>;
    const int32_t* const weights = weights_of(task, lines.words, x);
    Vectors<Ints, kLines> sums;
    for (Ints& sum : sums) sum = WordSum<T>::start(lines.weight_bits);
    for (int64_t word = 0; word < lines.words; ++word) {
      const Ints weight = load_ints(weights + word * resize::kGroup);
      ASKEW_UNROLL
      for (int line = 0; line < kLines; ++line) {
        const std::byte* const from = lines.from[line];
        const Ints taps =
            load_blocks(from + (low + word * kWordBytes), from + (high + word * kWordBytes));
        sums[line] = WordSum<T>::add(sums[line], reorder_bytes(taps, order), weight);
      }
    }
    ASKEW_UNROLL
    for (int line = 0; line < kLines; ++line) {
      WordSum<T>::store(sums[line], lines.weight_bits, lines.to[line] + x * kSizeOf<T>);
    }
  }
}

// One channel otherwise. Each lane loads its own taps, up to four words at a time.
template <class T, int kWords>
HWY_INLINE void across_apart(const resize::AcrossTask& task) {
  constexpr int kLoaded = kWords != 0 ? kWords : 4;
  const Lines<kWords> lines(task, kSizeOf<T>);
  for (int64_t x = 0; x < task.outputs; x += kLanes) {
    LaneOffsets at = lane_offsets(task.first + x);
    for (int64_t& offset : at) offset *= kSizeOf<T>;
    const int32_t* const weights = weights_of(task, lines.words, x);
    Vectors<Ints, kLines> sums;
    for (Ints& sum : sums) sum = WordSum<T>::start(lines.weight_bits);
    for (int64_t word = 0; word < lines.words; word += kLoaded) {
      ASKEW_UNROLL
      for (int line = 0; line < kLines; ++line) {
        Vectors<Ints, kLoaded> loaded;
        load_words<kLoaded>(opaque(lines.from[line], word * kWordBytes), at, loaded.begin(),
                            [](Ints same) HWY_ATTR { return same; });
        ASKEW_UNROLL
        for (int i = 0; i < kLoaded; ++i) {
          if (word + i >= lines.words) break;
          sums[line] = WordSum<T>::add(sums[line], loaded[i],
                                       load_ints(weights + (word + i) * resize::kGroup));
        }
      }
    }
    ASKEW_UNROLL
    for (int line = 0; line < kLines; ++line) {
      WordSum<T>::store(sums[line], lines.weight_bits, lines.to[line] + x * kSizeOf<T>);
    }
  }
}

// The sums of an output pixel in each block, for each line. The last block's is two pixels on.
template <class T, int kChannels, int kWords>
HWY_INLINE void sum_pixels(const Lines<kWords>& lines, const int32_t* first, const int32_t* weights,
                           Ints* sums) {
  constexpr int kHigh = 2 * (kBlocks - 1);
  // In fixed point, each channel of a pixel goes beside that of the next.
  constexpr ByteOrder kPairUp =
      byte_order([](int i) { return (i / 4 % kChannels + i / 2 % 2 * kChannels) * 2 + i % 2; });
  int64_t low = int64_t{first[0]} * kChannels;
  int64_t high = int64_t{first[kHigh]} * kChannels;
  ASKEW_UNROLL
  for (int line = 0; line < kLines; ++line) sums[line] = WordSum<T>::start(lines.weight_bits);
  for (int32_t word = 0; word < lines.words; ++word) {
    asm("" : "+r"(low), "+r"(high));  // Otherwise GCC keeps a pointer for each load.
    const Ints weight = broadcast_to_blocks(weights, weights + kHigh);
    ASKEW_UNROLL
    for (int line = 0; line < kLines; ++line) {
      Ints taps =
          load_blocks(lines.from[line] + low * kSizeOf<T>, lines.from[line] + high * kSizeOf<T>);
      if constexpr (WordSum<T>::kFixed) taps = shuffle_bytes<kPairUp>(taps);
      sums[line] = WordSum<T>::add(sums[line], taps, weight);
    }
    low += kChannels * kWordBytes / kSizeOf<T>;
    high += kChannels * kWordBytes / kSizeOf<T>;
    weights += resize::kGroup;
  }
}

// Two to four channels. Each store covers the spare lanes of the one before it.
template <class T, int kChannels, int kWords>
HWY_INLINE void across_pixels(const resize::AcrossTask& task) {
  constexpr int64_t kPixelBytes = kChannels * kSizeOf<T>;
  constexpr ByteOrder kCloseUp =
      byte_order([](int i) { return (i / 2 / kChannels % 2 * 4 + i / 2 % kChannels) * 2 + i % 2; });
  const Lines<kWords> lines(task, kPixelBytes);
  for (int64_t x = 0; x < task.outputs; x += 2 * kBlocks) {
    const int32_t* const weights = weights_of(task, lines.words, x);
    Vectors<Ints, kLines> even;
    Vectors<Ints, kLines> odd;
    sum_pixels<T, kChannels>(lines, task.first + x, weights, even.begin());
    sum_pixels<T, kChannels>(lines, task.first + x + 1, weights + 1, odd.begin());
    std::byte* to = task.to + x * kPixelBytes;
    ASKEW_UNROLL
    for (int line = 0; line < kLines; ++line, to += task.to_pitch) {
      if constexpr (WordSum<T>::kFixed) {
        const Ints codes =
            hn::BitCast(IntTag(), pack_codes(hn::ShiftRightSame(even[line], lines.weight_bits),
                                             hn::ShiftRightSame(odd[line], lines.weight_bits)));
        store_blocks<2 * kPixelBytes>(kChannels == 4 ? codes : shuffle_bytes<kCloseUp>(codes), to);
      } else {
        ASKEW_UNROLL
        for (int block = 0; block < kBlocks; ++block) {
          store_block(even[line], block, to + 2 * block * kPixelBytes);
          store_block(odd[line], block, to + (2 * block + 1) * kPixelBytes);
        }
      }
    }
  }
}

// More channels, which fill the lanes.
template <class T>
HWY_INLINE void across_channels(const resize::AcrossTask& task) {
  const int64_t pixel_bytes = task.channels * kSizeOf<T>;
  for (int64_t x = 0; x < task.outputs; ++x) {
    const int32_t* const weights = weights_of(task, task.words, x);
    for (int64_t c = 0; c < task.channels; c += kLanes) {
      const std::byte* from =
          task.from + (task.first[x] - task.first[0]) * pixel_bytes + c * kSizeOf<T>;
      Vectors<Ints, kLines> sums;
      for (Ints& sum : sums) sum = WordSum<T>::start(task.weight_bits);
      for (int64_t word = 0; word < task.words; ++word) {
        const Ints weight = broadcast_word(weights + word * resize::kGroup);
        ASKEW_UNROLL
        for (int line = 0; line < kLines; ++line) {
          const std::byte* const tap = from + line * task.from_pitch;
          if constexpr (WordSum<T>::kFixed) {
            const auto widened = [](const std::byte* at) HWY_ATTR {
              return hn::PromoteTo(IntTag(),
                                   hn::LoadU(HalfTag(), reinterpret_cast<const uint16_t*>(at)));
            };
            const Ints pair = hn::Or(widened(tap), hn::ShiftLeft<16>(widened(tap + pixel_bytes)));
            sums[line] = WordSum<T>::add(sums[line], pair, weight);
          } else {
            sums[line] = WordSum<T>::add(sums[line], load_ints(tap), weight);
          }
        }
        from = opaque(from, task.channels * kWordBytes);
      }
      ASKEW_UNROLL
      for (int line = 0; line < kLines; ++line) {
        WordSum<T>::store(sums[line], task.weight_bits,
                          task.to + line * task.to_pitch + x * pixel_bytes + c * kSizeOf<T>);
      }
    }
  }
}

template <class T, int kWords>
HWY_FLATTEN HWY_NOINLINE void across_narrow(const resize::AcrossTask& given) {
  const resize::AcrossTask task = given;  // A copy, which no store can change.
  if (task.channels == 2) return across_pixels<T, 2, kWords>(task);
  if (task.channels == 3) return across_pixels<T, 3, kWords>(task);
  if (task.channels == 4) return across_pixels<T, 4, kWords>(task);
  if (task.spread * kSizeOf<T> + kWordBytes <= 16) return across_close<T, kWords>(task);
  across_apart<T, kWords>(task);
}

template <class T>
HWY_FLATTEN void across(const resize::AcrossTask& task) {
  if (task.channels > 4) return across_channels<T>(resize::AcrossTask(task));
  if (task.words == 1) return across_narrow<T, 1>(task);
  if (task.words == 2) return across_narrow<T, 2>(task);
  across_narrow<T, 0>(task);
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
