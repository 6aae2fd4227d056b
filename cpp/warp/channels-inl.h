// Drawing a strip of pixels that have many channels side by side, with a channel in each lane.
#if defined(ASKEW_WARP_CHANNELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_WARP_CHANNELS_INL_H
#undef ASKEW_WARP_CHANNELS_INL_H
#else
#define ASKEW_WARP_CHANNELS_INL_H
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/fixed_array.h"
#include "base/reals-inl.h"
#include "warp/stage.h"
#include "warp/strip.h"
#include "warp/taps.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// The pixels that sample `s` blends, row by row. One that is outside the image is zeros.
template <class T, int kTaps>
HWY_INLINE FixedArray<const T*, kTaps * kTaps> pixels_of(const warp::ChannelsTask& task,
                                                         const warp::Strip& strip, int64_t s) {
  static constexpr FixedArray<T, warp::ChannelBlock::kMaxChannels> kZeros{};
  FixedArray<const T*, kTaps * kTaps> pixels;
  ASKEW_UNROLL
  for (int k = 0; k < kTaps * kTaps; ++k) {
    const int64_t offset =
        task.edge == nullptr
            ? strip.offset[s] + k / kTaps * task.row_stride + k % kTaps * task.column_stride
            : task.edge->rows.from(strip.row[s])[k / kTaps] +
                  task.edge->columns.from(strip.column[s])[k % kTaps];
    pixels[k] = offset < warp::AxisOffsets::kNowhere / 2
                    ? kZeros.begin()
                    : reinterpret_cast<const T*>(task.base + offset);
  }
  return pixels;
}

// It takes the terms in the order of sum_floats(), and so gives the same bits.
template <class T, int kTaps>
HWY_FLATTEN void draw_channels(const warp::ChannelsTask& given, const warp::Strip& strip) {
  const FloatTag d;
  const warp::ChannelsTask task = given;  // A copy, which no store can change.
  const int64_t last = task.channels - kLanes;
  for (int64_t y = 0; y < task.height; ++y) {
    for (int64_t x = 0; x < task.width; ++x) {
      const int64_t s = y * task.pitch + x;
      const auto pixels = pixels_of<T, kTaps>(task, strip, s);
      const auto down = warp::tap_weights<kTaps>(strip.down[s]);
      const auto across = warp::tap_weights<kTaps>(strip.across[s]);
      FixedArray<Floats, kTaps * kTaps> weights{};
      ASKEW_UNROLL
      for (int k = 0; k < kTaps * kTaps; ++k)
        weights[k] = hn::Set(d, down[k / kTaps] * across[k % kTaps]);
      T* const to = reinterpret_cast<T*>(
          task.output + (y * task.output_row_stride + x * task.output_column_stride));
      // A partial vector steps back over channels that are done.
      for (int64_t c = 0;; c = std::min(c + kLanes, last)) {
        Floats sum = hn::Mul(weights[0], load_reals(d, pixels[0] + c));
        ASKEW_UNROLL
        for (int k = 1; k < kTaps * kTaps; ++k) {
          sum = hn::MulAdd(weights[k], load_reals(d, pixels[k] + c), sum);
        }
        store_reals(sum, d, to + c);
        if (c == last) break;
      }
    }
  }
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
