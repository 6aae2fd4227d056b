// Drawing a strip: blending and storing in one loop, for the forms that are used most.
#if defined(ASKEW_WARP_DRAW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_WARP_DRAW_INL_H
#undef ASKEW_WARP_DRAW_INL_H
#else
#define ASKEW_WARP_DRAW_INL_H
#endif

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/fixed_array.h"
#include "base/words-inl.h"
#include "warp/blend-inl.h"
#include "warp/store-inl.h"
#include "warp/strip.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// Calls body(sample, lane offsets, offset in the output) for each vector of the strip.
template <int64_t kInputBytes, int64_t kOutputBytes, int kOutputs, class Body>
HWY_INLINE void for_each_vector(const warp::DrawTask& task, const warp::Strip& strip,
                                const Body& body) {
  const std::byte* const next_input = opaque(task.base, task.input_ahead);
  const int64_t output_ahead = task.output_stride * task.height;
  int64_t i = 0;
  for (int64_t y = 0; y < task.height; ++y) {
    int64_t to = y * task.output_stride;
    for (const int64_t end = i + task.width; i < end; i += kLanes, to += kLanes * kOutputBytes) {
      const LaneOffsets at = lane_offsets(&strip.offset[i]);
      prefetch_taps<kInputBytes>(next_input, at);
      for (int c = 0; c < kOutputs; ++c) {
        prefetch<kLanes * kOutputBytes>(task.outputs[c], to + output_ahead);
      }
      body(i, at, to);
    }
  }
}

// Nearest only copies, so it serves every type.
template <int64_t kBytes>
HWY_FLATTEN void draw_nearest(const warp::DrawTask& given, const warp::Strip& strip) {
  // Pixels of three channels are copied as four, and the next one mends the damage.
  constexpr size_t kWhole = kBytes % 3 == 0 ? kBytes / 3 * 4 : kBytes;
  const warp::DrawTask task = given;  // A copy, which no store can change.
  for_each_vector<kBytes, kBytes, 1>(task, strip,
                                     [&](int64_t, const LaneOffsets& at, int64_t to) HWY_ATTR {
                                       std::byte* const pixels = task.outputs[0] + to;
                                       repeat<kLanes>([&](auto lane) HWY_ATTR {
                                         std::memcpy(pixels + lane * kBytes, task.base + at[lane],
                                                     lane + 1 < kLanes ? kWhole : kBytes);
                                       });
                                     });
}

// Calls body(sums, offset in the output) for each vector, with a sample in each lane. The sums of
// bytes are integers, kWeightOne times too large.
template <class T, int kChannels, int64_t kOutputBytes, int kOutputs, class Body>
HWY_INLINE void for_each_linear_sum(const warp::DrawTask& task, const warp::Strip& strip,
                                    const Body& body) {
  const std::byte* const lower = opaque(task.base, task.input_stride);
  for_each_vector<kChannels * kSizeOf<T>, kOutputBytes, kOutputs>(
      task, strip, [&](int64_t i, const LaneOffsets& at, int64_t to) HWY_ATTR {
        const auto load = [&](int j) HWY_ATTR {
          return TapRow<T, kChannels, 2, false>(j == 0 ? task.base : lower, 0, at);
        };
        if constexpr (sizeof(T) == 1) {
          body(sum_linear_bytes<kChannels>(strip, i, load), to);
        } else {
          body(sum_taps<T, kChannels, 2>(strip, i, load), to);
        }
      });
}

// Leaves the nearest code, with ties to even, in the lowest byte of each lane, and zeros in the
// next two. The sum becomes the fraction of a float, and an addition shifts its last 14 bits out.
// That takes half as long as converting there and back, and these kernels wait on this chain.
HWY_INLINE Ints round_linear_sum(Ints sum) {
  static_assert(kWeightOne == 1 << 14);
  const FloatTag d;
  const Floats biased = hn::Or(hn::BitCast(d, sum), hn::Set(d, 0x1p23F));
  return hn::BitCast(IntTag(), hn::Add(biased, hn::Set(d, 0x1p37F - 0x1p23F)));
}

template <int kChannels>
HWY_FLATTEN void draw_linear_bytes(const warp::DrawTask& given, const warp::Strip& strip) {
  constexpr ByteOrder kClosedUp =
      byte_order([](int i) { return i / kChannels % 4 * 4 + i % kChannels; });
  const warp::DrawTask task = given;
  for_each_linear_sum<uint8_t, kChannels, kChannels, 1>(
      task, strip, [&](const auto& sums, int64_t to) HWY_ATTR {
        const auto code = [&](int c) HWY_ATTR { return round_linear_sum(sums[c % kChannels]); };
        Ints pixels = code(0);
        if constexpr (kChannels > 1) {
          pixels = hn::Or(
              hn::BitCast(IntTag(), pair_up(pixels, code(2))),
              hn::ShiftLeft<8>(kChannels == 4 ? hn::BitCast(IntTag(), pair_up(code(1), code(3)))
                                              : code(1)));
        }
        if constexpr (kChannels < 4) pixels = shuffle_bytes<kClosedUp>(pixels);
        store_from_blocks<4 * kChannels>(pixels, task.outputs[0] + to);
      });
}

// A linear blend of codes needs no clamping.
template <int kChannels>
HWY_FLATTEN void draw_linear_normalised(const warp::DrawTask& given, const warp::Strip& strip) {
  const FloatTag d;
  const warp::DrawTask task = given;
  for_each_linear_sum<uint8_t, kChannels, kSizeOf<float>, kChannels>(
      task, strip, [&](const auto& sums, int64_t to) HWY_ATTR {
        repeat<kChannels>([&](auto c) HWY_ATTR {
          const Floats centred = hn::MulSub(
              hn::ConvertTo(d, sums[c]), hn::Set(d, 1.0F / kWeightOne), hn::Set(d, task.shift[c]));
          hn::StoreU(hn::Mul(centred, hn::Set(d, task.gain[c])), d,
                     reinterpret_cast<float*>(task.outputs[c] + to));
        });
      });
}

HWY_FLATTEN inline void draw_linear_plane(const warp::DrawTask& given, const warp::Strip& strip) {
  const warp::DrawTask task = given;
  for_each_linear_sum<float, 1, kSizeOf<float>, 1>(
      task, strip, [&](const auto& sums, int64_t to) HWY_ATTR {
        hn::StoreU(sums[0], FloatTag(), reinterpret_cast<float*>(task.outputs[0] + to));
      });
}

// Three or four floats are a vector already, so this keeps a channel in each lane, and transposes
// nothing. As in draw_nearest, a fourth channel that is not there is mended by the next pixel.
template <int kChannels>
HWY_FLATTEN void draw_linear_pixels(const warp::DrawTask& given, const warp::Strip& strip) {
  constexpr int64_t kBytes = kChannels * kSizeOf<float>;
  const hn::Full128<float> d;
  const warp::DrawTask task = given;
  const FixedArray<const std::byte*, 2> rows = {{task.base, opaque(task.base, task.input_stride)}};
  for_each_vector<kBytes, kBytes, 1>(
      task, strip, [&](int64_t i, const LaneOffsets& at, int64_t to) HWY_ATTR {
        alignas(kCacheLine) FixedArray<FixedArray<float, kLanes>, 4> weights;
        repeat<4>([&](auto tap) HWY_ATTR {
          hn::Store(hn::Mul(weight_of<2>(tap / 2, strip.down, strip.down_weight, i),
                            weight_of<2>(tap % 2, strip.across, strip.across_weight, i)),
                    FloatTag(), weights[tap].begin());
        });
        // From memory, a broadcast is only a load.
        const auto* const stored =
            reinterpret_cast<const float*>(opaque(reinterpret_cast<const std::byte*>(&weights), 0));
        std::byte* const pixels = task.outputs[0] + to;
        repeat<kLanes>([&](auto lane) HWY_ATTR {
          auto sum = hn::Zero(d);
          repeat<4>([&](auto tap) HWY_ATTR {
            const auto weight = hn::Set(d, stored[tap * kLanes + lane]);
            const auto pixel = hn::LoadU(
                d, reinterpret_cast<const float*>(rows[tap / 2] + at[lane] + tap % 2 * kBytes));
            sum = tap == 0 ? hn::Mul(weight, pixel) : hn::MulAdd(weight, pixel, sum);
          });
          const hn::Full128<uint8_t> bytes;
          store_first<(lane() + 1 < kLanes ? 16 : kBytes)>(bytes, hn::BitCast(bytes, sum),
                                                           pixels + lane * kBytes);
        });
      });
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
