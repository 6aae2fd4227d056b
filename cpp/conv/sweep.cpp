#include "conv/sweep.h"

#include <algorithm>

#include "base/fixed_array.h"
#include "base/opaque.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/sweep.cpp"
#include <hwy/foreach_target.h>

#include "gemm/accumulate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using conv::kSweptColumns;
using conv::Sweep;

// Addresses are kept as integers, as those of the padding are computed too, though never read.
template <class Real>
uintptr_t bytes_of(int64_t count, int64_t stride = 1) {
  return static_cast<uintptr_t>(count) * static_cast<uintptr_t>(stride) * sizeof(Real);
}

template <class Real, int64_t kCount>
using Vectors = hn::Vec<hn::ScalableTag<Real>>[kCount];  // NOLINT(*-avoid-c-arrays)

// The pixels of a row that some neighbouring taps read for some neighbouring outputs.
constexpr int64_t span(int64_t taps, int64_t outputs, int64_t stride) {
  return (outputs - 1) * stride + taps;
}

// Loads each of those pixels once, and adds it to the sums of all the outputs that read it. They
// are `step` bytes apart, and `real` has a bit for each that is not padding.
template <int64_t kTaps, int64_t kStride, class Real>
HWY_INLINE void add_pixels(uintptr_t pair, uintptr_t step, uint32_t real,
                           const Vectors<Real, kTaps>& weights,
                           Vectors<Real, kSweptColumns>& sums) {
  constexpr int64_t kSpan = span(kTaps, kSweptColumns, kStride);
  _Pragma("GCC unroll 32") for (int64_t i = 0; i < kSpan; ++i) {
    if (i > 0 && i % 2 == 0) pair = opaque(pair + 2 * step);
    if (HWY_UNLIKELY((real & (1U << i)) == 0)) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* address = reinterpret_cast<const Real*>(i % 2 == 0 ? pair : pair + step);
    const auto pixel = hn::LoadU(hn::ScalableTag<Real>(), address);
    ASKEW_UNROLL
    for (int64_t tap = 0; tap < kTaps; ++tap) {
      const int64_t output = (i - tap) / kStride;
      if (i >= tap && (i - tap) % kStride == 0 && output < kSweptColumns) {
        accumulate(pixel, weights[tap], sums[output]);
      }
    }
  }
}

template <int64_t kTaps, int64_t kStride, class Real>
HWY_INLINE void add_taps(uintptr_t first, uintptr_t step, uint32_t real, const Real* weights,
                         int64_t weight_stride, Vectors<Real, kSweptColumns>& sums) {
  constexpr uint32_t kAll = (1U << span(kTaps, kSweptColumns, kStride)) - 1;
  Vectors<Real, kTaps> loaded;
  ASKEW_UNROLL
  for (int64_t tap = 0; tap < kTaps; ++tap) {
    loaded[tap] = hn::LoadU(hn::ScalableTag<Real>(), weights + tap * weight_stride);
  }
  if (real == kAll) {
    add_pixels<kTaps, kStride, Real>(first, step, kAll, loaded, sums);
  } else {
    add_pixels<kTaps, kStride, Real>(first, step, opaque(real), loaded, sums);
  }
}

template <class Real>
HWY_INLINE void store_sums(const Vectors<Real, kSweptColumns>& sums, int64_t count, Real* to,
                           int64_t stride) {
  ASKEW_UNROLL
  for (int64_t i = 0; i < kSweptColumns; ++i) {
    if (HWY_UNLIKELY(i >= count)) continue;
    if (i > 0) to = opaque(to + stride);
    hn::StoreU(sums[i], hn::ScalableTag<Real>(), to);
  }
}

// A bit for each of `count` positions, `step` apart, that is within `real`.
uint32_t mask_of(int64_t first, int64_t step, int64_t count, Range real) {
  if (step == 1) {
    const auto below = [&](int64_t end) {
      return (1U << std::clamp<int64_t>(end - first, 0, count)) - 1;
    };
    return below(real.end) & ~below(real.begin);
  }
  uint32_t mask = 0;
  for (int64_t i = 0; i < count; ++i, first += step) {
    if (first >= real.begin && first < real.end) mask |= 1U << i;
  }
  return mask;
}

// The taps of the window at `origin` that are within `real`.
HWY_INLINE Range taps_within(const WindowAxis& axis, int64_t origin, Range real) {
  Range taps{0, axis.kernel};
  while (taps.size() > 0 && origin + axis.reach(taps.begin) < real.begin) ++taps.begin;
  while (taps.size() > 0 && origin + axis.reach(taps.end - 1) >= real.end) --taps.end;
  return taps;
}

// A row of the kernel is taken three taps at a time, if they are neighbours and the stride is
// kStride, and the rest one by one. With kThree, it is known to be just one such triple.
template <class Real, int64_t kStride, bool kThree>
HWY_NOINLINE void sweep_with(const Sweep<Real>& job, int64_t triples) {
  // Vector stores may alias anything that is not local.
  const WindowAxis y = job.y;
  const WindowAxis x = job.x;
  const conv::Block<const Real> input = job.input;
  const conv::Block<Real> output = job.output;
  const Real* const all_weights = job.weights;
  const int64_t weight_stride = job.weight_stride;
  const int64_t last = job.channels - kLanesOf<Real>;
  const int64_t tripled = kThree ? 3 : 3 * triples;
  const int64_t width = kThree ? 3 : x.kernel;
  const int64_t stride = x.output > 1 ? x.step.stride : 1;
  const uintptr_t pixel_bytes = bytes_of<Real>(input.column_stride);
  const uintptr_t tap_bytes = bytes_of<Real>(x.step.dilation, input.column_stride);
  const uintptr_t stride_bytes = bytes_of<Real>(stride, input.column_stride);
  const uintptr_t tap_row_bytes = bytes_of<Real>(y.step.dilation, input.row_stride);

  for (int64_t column = output.columns.begin; column < output.columns.end;
       column += kSweptColumns) {
    const int64_t count = std::min(kSweptColumns, output.columns.end - column);
    const int64_t left = x.origin(column);
    FixedArray<uint32_t, kThree ? 1 : conv::kMaxSweptWidth> real;
    for (int64_t tap = 0; tap < tripled; tap += 3) {
      real[tap] = mask_of(left + tap, 1, span(3, count, kStride), input.columns);
    }
    for (int64_t tap = tripled; tap < width; ++tap) {
      real[tap] = mask_of(left + x.reach(tap), stride, count, input.columns);
    }

    for (int64_t row = output.rows.begin; row < output.rows.end; ++row) {
      const int64_t top = y.origin(row);
      const Range taps = taps_within(y, top, input.rows);
      const uintptr_t corner = reinterpret_cast<uintptr_t>(input.data) +
                               bytes_of<Real>(top - input.rows.begin, input.row_stride) +
                               static_cast<uintptr_t>(taps.begin) * tap_row_bytes +
                               bytes_of<Real>(left - input.columns.begin, input.column_stride);
      const Real* const first_weights = all_weights + (1 + taps.begin * width) * weight_stride;
      Real* const out = output.data + (row - output.rows.begin) * output.row_stride +
                        (column - output.columns.begin) * output.column_stride;

      // A partial vector steps back over channels that are done.
      for (int64_t channel = 0;; channel = std::min(channel + kLanesOf<Real>, last)) {
        Vectors<Real, kSweptColumns> sums;
        ASKEW_UNROLL
        for (auto& sum : sums) sum = hn::LoadU(hn::ScalableTag<Real>(), all_weights + channel);
        uintptr_t line = corner + bytes_of<Real>(channel);
        const Real* weights = first_weights + channel;
        for (int64_t rest = taps.size(); rest > 0; --rest, line += tap_row_bytes) {
          uintptr_t first = line;
          for (int64_t tap = 0; tap < tripled; tap += 3) {
            add_taps<3, kStride>(first, pixel_bytes, real[tap], weights, weight_stride, sums);
            first += 3 * pixel_bytes;
            weights += 3 * weight_stride;
          }
          for (int64_t tap = tripled; tap < width; ++tap) {
            add_taps<1, 1>(first, stride_bytes, real[tap], weights, weight_stride, sums);
            first += tap_bytes;
            weights += weight_stride;
          }
        }
        store_sums(sums, count, out + channel, output.column_stride);
        if (channel == last) break;
      }
    }
  }
}

template <class Real>
void sweep_any(const Sweep<Real>& job) {
  const WindowStep& step = job.x.step;
  const int64_t triples = step.dilation == 1 && step.stride <= 2 ? job.x.kernel / 3 : 0;
  if constexpr (std::is_same_v<Real, float>) {
    if (triples == 1 && job.x.kernel == 3) {
      return (step.stride == 1 ? sweep_with<Real, 1, true> : sweep_with<Real, 2, true>)(job, 1);
    }
  }
  (step.stride == 1 ? sweep_with<Real, 1, false> : sweep_with<Real, 2, false>)(job, triples);
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::conv {

template <class Real>
void sweep(const Sweep<Real>& job) {
  for_simd_target<void(const Sweep<Real>&)>(ASKEW_SIMD_VERSIONS(sweep_any))(job);
}

template void sweep(const Sweep<float>&);
template void sweep(const Sweep<double>&);

}  // namespace askew::conv
#endif
