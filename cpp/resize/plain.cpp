// The kernels as ordinary loops: for float64, for what is rare, and for the scalar target.
#include <algorithm>
#include <cstring>
#include <utility>

#include "base/fixed_array.h"
#include "resize/kernels.h"

namespace askew::resize {
namespace {

template <class From, class Real, class To, bool kNormalises>
void down(const DownTask& task) {
  constexpr int64_t kChunk = 128;
  const auto* const weights = reinterpret_cast<const Real*>(task.taps.weights);
  FixedArray<Real, kChunk> sums;
  for (int64_t begin = 0; begin < task.size; begin += kChunk) {
    const int64_t count = std::min(kChunk, task.size - begin);
    std::fill_n(sums.begin(), count, -Real{0});
    for (int32_t tap = 0; tap < task.taps.count; ++tap) {
      const From* const row =
          reinterpret_cast<const From*>(task.rows[task.taps.first + tap]) + begin;
      const Real weight = task.taps.count == 1 ? 1 : weights[tap];
      for (int64_t i = 0; i < count; ++i) sums[i] += weight * static_cast<RealOf<From>>(row[i]);
    }
    To* const to = reinterpret_cast<To*>(task.to) + begin;
    for (int64_t i = 0; i < count; ++i) {
      to[i] = warp::Plain<To>::narrow(kNormalises ? task.normaliser(sums[i]) : sums[i]);
    }
  }
}

template <class Real>
void across(const AcrossTask& task) {
  const int64_t channels = task.channels;
  for (int32_t line = 0; line < task.lines; ++line) {
    const auto* const from = reinterpret_cast<const Real*>(task.from + line * task.from_pitch);
    auto* const to = reinterpret_cast<Real*>(task.to + line * task.to_pitch);
    for (int64_t x = 0; x < task.outputs; ++x) {
      const Real* const weights = reinterpret_cast<const Real*>(task.weights) +
                                  (x / kGroup * task.words * kGroup + x % kGroup);
      const Real* const pixels = from + (task.first[x] - task.first[0]) * channels;
      for (int64_t c = 0; c < channels; ++c) {
        Real sum = -Real{0};
        for (int64_t tap = 0; tap < task.words; ++tap) {
          sum += weights[tap * kGroup] * pixels[tap * channels + c];
        }
        to[x * channels + c] = sum;
      }
    }
  }
}

template <class Real>
Kernels kernels_in(const Formats& formats, Arithmetic arithmetic) {
  Kernels kernels{arithmetic, 1, nullptr, across<Real>, nullptr, nullptr, nullptr, nullptr};
  with_pixel_of(formats.input, [&]<class T>(T /*type*/) {
    if constexpr (sizeof(T) <= sizeof(Real)) {
      kernels.read = down<T, Real, Real, false>;
      kernels.write = down<Real, Real, T, false>;
    }
  });
  if (formats.normalises) {
    with_float_of(formats.output,
                  [&]<class T>(T /*type*/) { kernels.write = down<Real, Real, T, true>; });
  }
  return kernels;
}

// kBytes is the size of an element, or 0 for any.
template <size_t kBytes>
void copy_each(const CopyTask& given) {
  const CopyTask task = given;  // A copy, which no store can change.
  for (int64_t c = 0; c < task.channels; ++c) {
    const std::byte* const from = task.from.data + c * task.from.channel_stride;
    std::byte* const to = task.to.data + c * task.to.channel_stride;
    for (int64_t x = 0; x < task.count; ++x) {
      std::memcpy(to + x * task.to.column_stride, from + x * task.from.column_stride,
                  kBytes != 0 ? kBytes : static_cast<size_t>(task.element_bytes));
    }
  }
}

}  // namespace

Kernels plain_kernels(const Formats& formats, Arithmetic arithmetic) {
  return arithmetic == Arithmetic::kDouble ? kernels_in<double>(formats, arithmetic)
                                           : kernels_in<float>(formats, arithmetic);
}

void copy_pixels(const Kernels& kernels, CopyTask task) {
  const int64_t bytes = task.element_bytes;
  if (task.from.channel_stride == -bytes || task.to.channel_stride == -bytes) {
    for (Pixels* side : {&task.from, &task.to}) {
      side->data += (task.channels - 1) * side->channel_stride;
      side->channel_stride = -side->channel_stride;
    }
  }
  if (task.is_dense(task.from) && task.is_dense(task.to)) {
    std::memcpy(task.to.data, task.from.data,
                static_cast<size_t>(task.count * task.channels * bytes));
    return;
  }
  if (kernels.transpose != nullptr && kernels.transpose(task)) return;
  if (task.from.channel_stride == bytes && task.to.channel_stride == bytes) {
    task.element_bytes *= std::exchange(task.channels, 1);  // Pixels move whole.
  }
  if (task.element_bytes == 1) return copy_each<1>(task);
  if (task.element_bytes == 2) return copy_each<2>(task);
  if (task.element_bytes == 3) return copy_each<3>(task);
  (task.element_bytes == 4 ? copy_each<4> : copy_each<0>)(task);
}

}  // namespace askew::resize
