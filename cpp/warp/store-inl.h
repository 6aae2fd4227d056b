// Storing planes of floats as dense pixels of any type.
#if defined(ASKEW_WARP_STORE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_WARP_STORE_INL_H
#undef ASKEW_WARP_STORE_INL_H
#else
#define ASKEW_WARP_STORE_INL_H
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/fixed_array.h"
#include "base/words-inl.h"
#include "warp/strip.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// Calls body(sample, pixels) for each vector of the task. The last of a row steps back over pixels
// that are done, so nothing past the row is touched.
template <int64_t kPixelBytes, class Body>
HWY_INLINE void for_each_vector(const warp::StoreTask& task, const Body& body) {
  const int64_t last = task.width - kLanes;
  for (int64_t y = 0; y < task.height; ++y) {
    std::byte* const row = task.output + y * task.row_stride;
    const int64_t first = y * task.pitch;
    for (int64_t x = 0; x < last; x += kLanes) {
      prefetch<kLanes * kPixelBytes>(row, task.ahead + x * kPixelBytes);
      body(first + x, row + x * kPixelBytes);
    }
    body(first + last, row + last * kPixelBytes);
  }
}

// Interleaves channel(0) and those after it.
template <int kChannels, class D, class Channel>
HWY_INLINE void store_interleaved(D d, const Channel& channel, std::byte* pixels) {
  auto* const to = reinterpret_cast<hn::TFromD<D>*>(pixels);
  if constexpr (kChannels == 1) {
    hn::StoreU(channel(0), d, to);
  } else if constexpr (kChannels == 2) {
    hn::StoreInterleaved2(channel(0), channel(1), d, to);
  } else if constexpr (kChannels == 3) {
    hn::StoreInterleaved3(channel(0), channel(1), channel(2), d, to);
  } else {
    hn::StoreInterleaved4(channel(0), channel(1), channel(2), channel(3), d, to);
  }
}

// Saturates and interleaves codes, into the first bytes of a vector.
template <int kChannels, class Channel>
HWY_INLINE Ints interleave_bytes(const Channel& channel) {
  Ints bytes = pack_bytes(channel(0), channel(1 % kChannels), channel(2 % kChannels),
                          channel(3 % kChannels));
  if constexpr (kChannels > 1) {
    constexpr ByteOrder kByPixel =
        byte_order([](int i) { return i % kChannels * 4 + i / kChannels % 4; });
    bytes = shuffle_bytes<kByPixel>(bytes);
  }
  if constexpr (kLanes == 8 && kChannels < 4) {
    // Closes the gap between the blocks.
    static constexpr FixedArray<int32_t, 8> kWords = [] {
      FixedArray<int32_t, 8> words{};
      for (int i = 0; i < 2 * kChannels; ++i) words[i] = i / kChannels * 4 + i % kChannels;
      return words;
    }();
    bytes = hn::TableLookupLanes(bytes, hn::SetTableIndices(IntTag(), kWords.begin()));
  }
  return bytes;
}

// T is uint8_t for bytes of either sign.
template <class T, int kChannels>
HWY_FLATTEN void store(const warp::StoreTask& given) {
  const FloatTag d;
  const warp::StoreTask task = given;  // A copy, which no store can change.
  // Signed bytes are saturated as unsigned ones that are 128 more.
  const Floats shift = hn::Set(d, task.is_signed ? task.shift - 128 : task.shift);
  const Ints sign_bits = hn::Set(IntTag(), task.is_signed ? ~0x7F7F7F7F : 0);
  for_each_vector<kChannels * kSizeOf<T>>(task, [&](int64_t i, std::byte* pixels) HWY_ATTR {
    const auto plane = [&](int c) HWY_ATTR { return hn::LoadU(d, task.planes[c] + i); };
    if constexpr (sizeof(T) == 4) {
      store_interleaved<kChannels>(d, plane, pixels);
    } else if constexpr (sizeof(T) == 2) {
      store_interleaved<kChannels>(
          HalfTag(),
          [&](int c) HWY_ATTR {
            return narrow_reals<T>(FloatTag(), hn::LoadU(FloatTag(), task.planes[c] + i));
          },
          pixels);
    } else {
      const Ints bytes = interleave_bytes<kChannels>(
          [&](int c) HWY_ATTR { return nearest_ints(hn::Sub(plane(c), shift)); });
      store_first<size_t{kChannels} * kLanes>(
          ByteTag(), hn::BitCast(ByteTag(), hn::Xor(bytes, sign_bits)), pixels);
    }
  });
}

// One plane of codes, as float32.
HWY_FLATTEN inline void store_normalised(const warp::StoreTask& given) {
  const FloatTag d;
  const warp::StoreTask task = given;
  for_each_vector<kSizeOf<float>>(task, [&](int64_t i, std::byte* pixels) HWY_ATTR {
    const Floats code =
        hn::Min(hn::Max(hn::LoadU(d, task.planes[0] + i), hn::Zero(d)), hn::Set(d, 255));
    hn::StoreU(hn::Mul(hn::Sub(code, hn::Set(d, task.shift)), hn::Set(d, task.gain)), d,
               reinterpret_cast<float*>(pixels));
  });
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
