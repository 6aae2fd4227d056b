// Blending a strip's samples into planes of floats, with a sample in each lane.
#if defined(ASKEW_WARP_BLEND_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_WARP_BLEND_INL_H
#undef ASKEW_WARP_BLEND_INL_H
#else
#define ASKEW_WARP_BLEND_INL_H
#endif

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/fixed_array.h"
#include "base/words-inl.h"
#include "warp/strip.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// Calls body(i) for each i below kCount, as a compile-time constant.
template <int kCount, class Body>
HWY_INLINE void repeat(const Body& body) {
  if constexpr (kCount > 0) {
    repeat<kCount - 1>(body);
    body(std::integral_constant<int, kCount - 1>());
  }
}

// One row of the taps of a vector of samples. Unless kSpread, its pixels are dense, and each sample
// takes as few and as wide loads as will cover them.
template <class T, int kChannels, int kTaps, bool kSpread>
class TapRow {
 public:
  HWY_INLINE TapRow(const std::byte* base, int64_t column_stride, const LaneOffsets& at) {
    const auto prepare = [](Ints loaded) HWY_ATTR {
      if constexpr (kByChannel) return shuffle_bytes<kChannelOrder>(loaded);
      return loaded;
    };
    if constexpr (kSpread) {
      ASKEW_UNROLL
      for (int tap = 0; tap < kTaps; ++tap) {
        load_words<kWords / kTaps>(base + tap * column_stride, at, &words_[tap * kWords / kTaps],
                                   prepare);
      }
    } else {
      load_words<kWords>(base, at, words_.begin(), prepare);
    }
  }

  // Turns signed bytes into unsigned ones that are 128 more, if `bits` has their top bits.
  HWY_INLINE void flip(Ints bits) {
    ASKEW_UNROLL
    for (Ints& word : words_) word = hn::Xor(word, bits);
  }

  template <int kTap, int kChannel>
  HWY_INLINE Floats value() const {
    constexpr int kByte = position(kTap, kChannel);
    const Ints word = words_[kByte / 4];
    if constexpr (sizeof(T) == 4) {
      return hn::BitCast(FloatTag(), word);
    } else if constexpr (sizeof(T) == 2) {
      return widen<T, kByte % 4 / 2>(word);
    } else {
      return hn::ConvertTo(FloatTag(), shuffle_bytes<spaced(kByte % 4, -1)>(word));
    }
  }

  // The bytes of a tap and the next, as 16-bit numbers.
  template <int kTap, int kChannel>
  HWY_INLINE Pairs pair() const {
    constexpr int kLow = position(kTap, kChannel);
    constexpr int kHigh = position(kTap + 1, kChannel);
    if constexpr (kLow / 4 == kHigh / 4) {
      return hn::BitCast(PairTag(), shuffle_bytes<spaced(kLow % 4, kHigh % 4)>(words_[kLow / 4]));
    } else {
      return hn::BitCast(PairTag(),
                         hn::Or(shuffle_bytes<spaced(kLow % 4, -1)>(words_[kLow / 4]),
                                shuffle_bytes<spaced(-1, kHigh % 4)>(words_[kHigh / 4])));
    }
  }

 private:
  static constexpr int kWords = warp::words_for(kTaps * kChannels * int{sizeof(T)});

  // Bytes are sorted by channel as they are loaded, so that a pair never spans two words.
  static constexpr bool kByChannel = sizeof(T) == 1 && kWords > 1 && !kSpread;
  static constexpr ByteOrder kChannelOrder = byte_order([](int i) {
    const int byte = i % (4 * kWords);
    return byte < kTaps * kChannels ? i - byte + byte % kTaps * kChannels + byte / kTaps
                                    : kZeroByte;
  });

  static constexpr int position(int tap, int channel) {
    return kByChannel ? channel * kTaps + tap : (tap * kChannels + channel) * int{sizeof(T)};
  }

  // Moves two bytes of each word, or -1 for none, to the bottom of its two halves.
  static constexpr ByteOrder spaced(int low, int high) {
    return byte_order([=](int i) {
      const int from = i % 4 == 0 ? low : high;
      return i % 2 == 0 && from >= 0 ? i / 4 * 4 + from : kZeroByte;
    });
  }

  Vectors<Ints, kWords> words_;
};

// Bytes are blended with weights of this many bits of fraction: two of them and two taps make one
// multiply-add. The weights always add up to 1, and their rounding moves a sum by under 0.05.
inline constexpr int32_t kWeightOne = 1 << 14;

HWY_INLINE Ints fixed_weight(const float* weights, int32_t one = kWeightOne) {
  const FloatTag d;
  return nearest_ints(hn::Mul(hn::Load(d, weights), hn::Set(d, static_cast<float>(one))));
}

// The lower 16 bits of each.
HWY_INLINE Pairs pair_up(Ints low, Ints high) {
  return hn::OddEven(hn::BitCast(PairTag(), hn::ShiftLeft<16>(high)), hn::BitCast(PairTag(), low));
}

template <int kTaps>
HWY_INLINE Floats weight_of(int tap, const warp::Plane& fraction,
                            const FixedArray<warp::Plane, 4>& cubic, int64_t i) {
  const FloatTag d;
  if constexpr (kTaps == 4) return hn::Load(d, &cubic[tap][i]);
  const Floats past = hn::Load(d, &fraction[i]);
  return tap == 1 ? past : hn::Sub(hn::Set(d, 1), past);
}

// Each of the sum_ functions adds up the vector of samples from `i`. load(j) gives a row of taps.

template <int kChannels, class Load>
HWY_INLINE Vectors<Ints, kChannels> sum_linear_bytes(const warp::Strip& strip, int64_t i,
                                                     const Load& load) {
  const Ints right = fixed_weight(&strip.across[i]);
  const Pairs across = pair_up(hn::Sub(hn::Set(IntTag(), kWeightOne), right), right);
  // In this format -1 exists and 1 does not, so the lower row's weights are negated.
  const Ints minus_down = fixed_weight(&strip.down[i], -2 * kWeightOne);
  const Pairs minus_lower = hn::MulFixedPoint15(across, pair_up(minus_down, minus_down));
  const Pairs upper = hn::Add(across, minus_lower);
  const auto top = load(0);
  const auto bottom = load(1);
  Vectors<Ints, kChannels> sums;
  repeat<kChannels>([&](auto c) HWY_ATTR {
    sums[c] = hn::Sub(dot_pairs(top.template pair<0, c()>(), upper),
                      dot_pairs(bottom.template pair<0, c()>(), minus_lower));
  });
  return sums;
}

template <int kChannels, class Load>
HWY_INLINE void sum_cubic_bytes(const warp::Strip& strip, int64_t i, const Load& load,
                                Vectors<Floats, kChannels>& sums) {
  const Ints w0 = fixed_weight(&strip.across_weight[0][i]);
  const Ints w2 = fixed_weight(&strip.across_weight[2][i]);
  const Ints w3 = fixed_weight(&strip.across_weight[3][i]);
  const Ints w1 = hn::Sub(hn::Set(IntTag(), kWeightOne), hn::Add(hn::Add(w0, w2), w3));
  const Pairs left = pair_up(w0, w1);
  const Pairs right = pair_up(w2, w3);
  for (int j = 0; j < 4; ++j) {
    const auto row = load(j);
    const Floats down = hn::Load(FloatTag(), &strip.down_weight[j][i]);
    repeat<kChannels>([&](auto c) HWY_ATTR {
      const Ints across = hn::Add(dot_pairs(row.template pair<0, c()>(), left),
                                  dot_pairs(row.template pair<2, c()>(), right));
      sums[c] = hn::MulAdd(hn::ConvertTo(FloatTag(), across), down, sums[c]);
    });
  }
}

template <int kChannels, int kTaps, class Load>
HWY_INLINE void sum_floats(const warp::Strip& strip, int64_t i, const Load& load,
                           Vectors<Floats, kChannels>& sums) {
  _Pragma("GCC unroll 2") for (int j = 0; j < kTaps; ++j) {
    const auto row = load(j);
    const Floats down = weight_of<kTaps>(j, strip.down, strip.down_weight, i);
    repeat<kTaps>([&](auto tap) HWY_ATTR {
      const Floats weight =
          hn::Mul(down, weight_of<kTaps>(tap, strip.across, strip.across_weight, i));
      repeat<kChannels>([&](auto c) HWY_ATTR {
        sums[c] = hn::MulAdd(weight, row.template value<tap(), c()>(), sums[c]);
      });
    });
  }
}

// For bytes that are interpolated, the sums are kWeightOne times too large.
template <class T, int kChannels, int kTaps, class Load>
HWY_INLINE Vectors<Floats, kChannels> sum_taps(const warp::Strip& strip, int64_t i,
                                               const Load& load) {
  Vectors<Floats, kChannels> sums;
  repeat<kChannels>([&](auto c) HWY_ATTR { sums[c] = hn::Set(FloatTag(), -0.0F); });
  if constexpr (kTaps == 1) {
    const auto row = load(0);
    repeat<kChannels>([&](auto c) HWY_ATTR { sums[c] = row.template value<0, c()>(); });
  } else if constexpr (sizeof(T) > 1) {
    sum_floats<kChannels, kTaps>(strip, i, load, sums);
  } else if constexpr (kTaps == 2) {
    const auto whole = sum_linear_bytes<kChannels>(strip, i, load);
    repeat<kChannels>([&](auto c) HWY_ATTR { sums[c] = hn::ConvertTo(FloatTag(), whole[c]); });
  } else {
    sum_cubic_bytes<kChannels>(strip, i, load, sums);
  }
  return sums;
}

// Enough of the lanes to meet most cache lines, whichever way the samples run.
template <int64_t kPixelBytes>
HWY_INLINE void prefetch_taps(const std::byte* base, const LaneOffsets& at) {
  constexpr int kStep = kPixelBytes > 2 ? 4 : 8;
  for (int lane = 0; lane < kLanes; lane += kStep) prefetch(base, at[lane]);
}

// T is uint8_t for bytes of either sign.
template <class T, int kChannels, int kTaps, bool kSpread>
HWY_FLATTEN void blend(const warp::BlendTask& given, const warp::Strip& strip) {
  constexpr bool kBytes = sizeof(T) == 1;
  const FloatTag d;
  const warp::BlendTask task = given;  // A copy, which no store can change.
  const std::byte* const next_input = opaque(task.base, task.ahead);
  const Ints sign_bits = hn::Set(IntTag(), task.is_signed ? ~0x7F7F7F7F : 0);
  const Floats least_code = hn::Set(d, task.is_signed ? -128.0F : 0.0F);
  const Floats unit = hn::Set(d, kTaps == 1 ? 1.0F : 1.0F / kWeightOne);
  for (int64_t i = task.samples.begin; i < task.samples.end; i += kLanes) {
    const LaneOffsets at = lane_offsets(task.offsets + (i - task.samples.begin));
    prefetch_taps<kChannels * kSizeOf<T>>(next_input, at);
    const auto sums = sum_taps<T, kChannels, kTaps>(strip, i, [&](int j) HWY_ATTR {
      TapRow<T, kChannels, kTaps, kSpread> row(opaque(task.base, j * task.row_stride),
                                               task.column_stride, at);
      if constexpr (kBytes) row.flip(sign_bits);
      return row;
    });
    repeat<kChannels>([&](auto c) HWY_ATTR {
      hn::Store(kBytes ? hn::MulAdd(sums[c], unit, least_code) : sums[c], d,
                &task.planes[c * task.plane_step][i]);
    });
  }
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
