// Weighted sums of rows, which convert between the type of an image and that of a line.
#if defined(ASKEW_RESIZE_DOWN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_RESIZE_DOWN_INL_H
#undef ASKEW_RESIZE_DOWN_INL_H
#else
#define ASKEW_RESIZE_DOWN_INL_H
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/fixed_array.h"
#include "base/words-inl.h"
#include "resize/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

inline constexpr int64_t kCodes = 2 * kLanes;  // In a vector of a fixed-point line.

// Calls body(index) for each step of a row. The last one steps back over elements that are done,
// so nothing past the row is touched.
template <int64_t kStep, class Body>
HWY_INLINE void for_each_step(int64_t size, const Body& body) {
  const int64_t last = size - kStep;
#pragma GCC unroll 2
  for (int64_t i = 0; i < last; i += kStep) body(i);
  body(last);
}

template <class T>
HWY_INLINE const T* row_of(const resize::DownTask& task, int32_t tap) {
  return reinterpret_cast<const T*>(task.rows[task.taps.first + tap]);
}

HWY_INLINE Pairs load_bytes(const uint8_t* from) {
  return hn::PromoteTo(PairTag(), hn::LoadU(hn::Rebind<uint8_t, PairTag>(), from));
}

HWY_INLINE Pairs load_codes(const uint8_t* from) {
  return hn::ShiftLeft<resize::kCodeBits>(load_bytes(from));
}

HWY_INLINE Pairs load_codes(const int16_t* from) { return hn::LoadU(PairTag(), from); }

// Saturates. Each block gets the four lanes of that block of `a`, then those of `b`.
HWY_INLINE Pairs pack_codes(Ints a, Ints b) {
#if HWY_TARGET == HWY_AVX2
  return Pairs{_mm256_packs_epi32(a.raw, b.raw)};
#else
  const hn::Half<PairTag> half;
  return hn::Combine(PairTag(), hn::DemoteTo(half, b), hn::DemoteTo(half, a));
#endif
}

// Saturates two vectors of whole codes.
HWY_INLINE void store_bytes(Pairs low, Pairs high, uint8_t* to) {
#if HWY_TARGET == HWY_AVX2
  const __m256i packed = _mm256_packus_epi16(low.raw, high.raw);
  hn::StoreU(Bytes{_mm256_permute4x64_epi64(packed, 0xD8)}, ByteTag(), to);
#else
  const hn::Half<ByteTag> half;
  hn::StoreU(hn::Combine(ByteTag(), hn::DemoteTo(half, high), hn::DemoteTo(half, low)), ByteTag(),
             to);
#endif
}

// Stores two vectors of codes as a line, as bytes, or normalised.
template <class T>
class CodeWriter {
 public:
  HWY_INLINE explicit CodeWriter(const resize::DownTask& task)
      : to_(reinterpret_cast<T*>(task.to)), normaliser_(task.normaliser) {}

  HWY_INLINE void operator()(int64_t index, Pairs low, Pairs high) const {
    T* const to = to_ + index;
    if constexpr (std::is_same_v<T, int16_t>) {
      hn::StoreU(low, PairTag(), to);
      hn::StoreU(high, PairTag(), to + kCodes);
    } else if constexpr (std::is_same_v<T, uint8_t>) {
      const Pairs unit = hn::Set(PairTag(), 1 << (15 - resize::kCodeBits));
      store_bytes(hn::MulFixedPoint15(low, unit), hn::MulFixedPoint15(high, unit), to);
    } else {
      store_normalised(low, to);
      store_normalised(high, to + kCodes);
    }
  }

 private:
  HWY_INLINE void store_normalised(Pairs codes, T* to) const {
    const FloatTag d;
    const hn::Half<PairTag> half;
    const Pairs clamped =
        hn::Min(hn::Max(codes, hn::Zero(PairTag())), hn::Set(PairTag(), 255 << resize::kCodeBits));
    const auto store = [&](hn::Vec<hn::Half<PairTag>> part, T* at) HWY_ATTR {
      const Floats wide = hn::ConvertTo(d, hn::PromoteTo(IntTag(), part));
      const Floats moved = hn::MulSub(wide, hn::Set(d, 1.0F / (1 << resize::kCodeBits)),
                                      hn::Set(d, normaliser_.shift));
      store_reals(hn::Mul(moved, hn::Set(d, normaliser_.gain)), d, at);
    };
    store(hn::LowerHalf(half, clamped), to);
    store(hn::UpperHalf(half, clamped), to + kLanes);
  }

  T* to_;
  resize::Normaliser normaliser_;
};

// Up to four rows are the heaviest one plus shares of the others' differences from it. That stays
// in 16 bits, and leaves a flat area exactly as it was.
template <class From, class To, int kOthers>
HWY_INLINE void down_few_codes(const resize::DownTask& task) {
  const auto* const weights = reinterpret_cast<const int16_t*>(task.taps.weights);
  const int32_t count = task.taps.count;
  int32_t heaviest = 0;
  for (int32_t tap = 1; tap < count; ++tap)
    heaviest = weights[tap] > weights[heaviest] ? tap : heaviest;
  const From* const base = row_of<From>(task, heaviest);
  FixedArray<const From*, kOthers + 1> others{};
  Vectors<Pairs, kOthers + 1> shares;
  ASKEW_UNROLL
  for (int i = 0; i < kOthers; ++i) {
    const int32_t next = i < heaviest ? i : i + 1;
    const int32_t tap = next < count ? next : heaviest;
    others[i] = row_of<From>(task, tap);
    shares[i] =
        hn::Set(PairTag(), static_cast<int16_t>(weights[tap] * 4 >> (task.taps.weight_bits - 13)));
  }
  const auto blend = [&](int64_t index) HWY_ATTR {
    const Pairs start = load_codes(base + index);
    Pairs sum = start;
    ASKEW_UNROLL
    for (int i = 0; i < kOthers; ++i) {
      sum = hn::Add(sum,
                    hn::MulFixedPoint15(hn::Sub(load_codes(others[i] + index), start), shares[i]));
    }
    return sum;
  };
  const CodeWriter<To> write(task);
  for_each_step<2 * kCodes>(task.size,
                            [&](int64_t i) HWY_ATTR { write(i, blend(i), blend(i + kCodes)); });
}

// More rows are summed in 32 bits, two at a time.
HWY_INLINE void down_many_bytes(const resize::DownTask& task) {
  const PairTag d;
  const auto* const weights = reinterpret_cast<const int16_t*>(task.taps.weights);
  const int32_t pairs = (task.taps.count + 1) / 2;
  FixedArray<const uint8_t*, resize::kMostFixedTaps> rows;
  FixedArray<int32_t, resize::kMostFixedTaps / 2> words;
  for (int32_t i = 0; i < pairs; ++i) {
    const bool whole = 2 * i + 1 < task.taps.count;
    rows[2 * i] = row_of<uint8_t>(task, 2 * i);
    rows[2 * i + 1] = row_of<uint8_t>(task, whole ? 2 * i + 1 : 2 * i);
    words[i] = (whole ? weights[2 * i + 1] * 0x10000 : 0) + static_cast<uint16_t>(weights[2 * i]);
  }
  const int shift = task.taps.weight_bits - resize::kCodeBits;
  const CodeWriter<int16_t> write(task);
  for_each_step<2 * kCodes>(task.size, [&](int64_t index) HWY_ATTR {
    Vectors<Ints, 4> sums;
    for (Ints& sum : sums) sum = hn::Set(IntTag(), 1 << (shift - 1));
    for (int32_t i = 0; i < pairs; ++i) {
      const Pairs weight = hn::BitCast(d, hn::Set(IntTag(), words[i]));
      ASKEW_UNROLL
      for (int half = 0; half < 2; ++half) {
        const Pairs upper = load_bytes(rows[2 * i] + index + half * kCodes);
        const Pairs lower = load_bytes(rows[2 * i + 1] + index + half * kCodes);
        sums[2 * half] =
            hn::Add(sums[2 * half], dot_pairs(hn::InterleaveLower(d, upper, lower), weight));
        sums[2 * half + 1] =
            hn::Add(sums[2 * half + 1], dot_pairs(hn::InterleaveUpper(d, upper, lower), weight));
      }
    }
    for (Ints& sum : sums) sum = hn::ShiftRightSame(sum, shift);
    write(index, pack_codes(sums[0], sums[1]), pack_codes(sums[2], sums[3]));
  });
}

// Only the caller's rows come more than four at a time.
template <class From, class To>
HWY_FLATTEN void down_codes(const resize::DownTask& task) {
  if (task.taps.count == 1) return down_few_codes<From, To, 0>(task);
  if (task.taps.count == 2) return down_few_codes<From, To, 1>(task);
  if constexpr (std::is_same_v<From, uint8_t>) {
    if (task.taps.count > 4) return down_many_bytes(task);
  }
  down_few_codes<From, To, 3>(task);
}

template <class T>
HWY_INLINE Floats load_floats(const T* from) {
  if constexpr (std::is_integral_v<T>) {
    return hn::ConvertTo(FloatTag(),
                         hn::PromoteTo(IntTag(), hn::LoadU(hn::Rebind<T, FloatTag>(), from)));
  } else {
    return load_reals(FloatTag(), from);
  }
}

template <class From, class To, int kTaps>
HWY_INLINE void down_few_floats(const resize::DownTask& task) {
  const FloatTag d;
  FixedArray<const From*, kTaps> rows;
  Vectors<Floats, kTaps> weights;
  ASKEW_UNROLL
  for (int tap = 0; tap < kTaps; ++tap) {
    rows[tap] = row_of<From>(task, tap);
    weights[tap] =
        hn::Set(d, kTaps == 1 ? 1 : reinterpret_cast<const float*>(task.taps.weights)[tap]);
  }
  auto* const to = reinterpret_cast<To*>(task.to);
  const auto blend = [&](int64_t i) HWY_ATTR {
    Floats sum = load_floats(rows[0] + i);
    if constexpr (kTaps > 1) sum = hn::Mul(sum, weights[0]);
    ASKEW_UNROLL
    for (int tap = 1; tap < kTaps; ++tap)
      sum = hn::MulAdd(load_floats(rows[tap] + i), weights[tap], sum);
    return sum;
  };
  const auto store = [&](int64_t begin, int64_t size) HWY_ATTR {
    for_each_step<kLanes>(
        size, [&](int64_t i) HWY_ATTR { store_reals(blend(begin + i), d, to + begin + i); });
  };
  if constexpr (std::is_same_v<From, float> && std::is_same_v<To, float>) {
    constexpr int64_t kLine = kCacheLine / kSizeOf<float>;
    if (task.past_cache && task.size >= 16 * kLine) {
      // Only whole cache lines go past it. At least a vector is left at each end.
      const int64_t begin =
          kLanes + static_cast<int64_t>(-reinterpret_cast<uintptr_t>(to + kLanes) % kCacheLine) /
                       kSizeOf<float>;
      const int64_t end = begin + (task.size - kLanes - begin) / kLine * kLine;
      store(0, begin);
#pragma GCC unroll 2
      for (int64_t i = begin; i < end; i += kLanes) hn::Stream(blend(i), d, to + i);
      store(end, task.size - end);
      return;
    }
  }
  store(0, task.size);
}

template <class From, class To, int kVectors>
HWY_INLINE void down_many_floats(const resize::DownTask& given) {
  const FloatTag d;
  const resize::DownTask task = given;  // A copy, which no store can change.
  const auto* const weights = reinterpret_cast<const float*>(task.taps.weights);
  auto* const to = reinterpret_cast<To*>(task.to);
  for_each_step<kVectors * kLanes>(task.size, [&](int64_t index) HWY_ATTR {
    Vectors<Floats, kVectors> sums;
    for (Floats& sum : sums) sum = hn::Set(d, -0.0F);
    for (int32_t tap = 0; tap < task.taps.count; ++tap) {
      const From* const row = row_of<From>(task, tap) + index;
      const Floats weight = hn::Set(d, weights[tap]);
      ASKEW_UNROLL
      for (int i = 0; i < kVectors; ++i)
        sums[i] = hn::MulAdd(load_floats(row + i * kLanes), weight, sums[i]);
    }
    ASKEW_UNROLL
    for (int i = 0; i < kVectors; ++i) store_reals(sums[i], d, to + index + i * kLanes);
  });
}

template <class From, class To>
HWY_FLATTEN void down_floats(const resize::DownTask& task) {
  if (task.taps.count == 1) return down_few_floats<From, To, 1>(task);
  if (task.taps.count == 2) return down_few_floats<From, To, 2>(task);
  if (task.taps.count == 4) return down_few_floats<From, To, 4>(task);
  if (task.size >= 4 * kLanes) return down_many_floats<From, To, 4>(task);
  down_many_floats<From, To, 1>(task);
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
