// Maxima and averages on vectors that lie along a row.
#if defined(ASKEW_WINDOW_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_WINDOW_ROWS_INL_H
#undef ASKEW_WINDOW_ROWS_INL_H
#else
#define ASKEW_WINDOW_ROWS_INL_H
#endif

#include <algorithm>
#include <cstdint>

#include "window/fold-inl.h"
#include "window/pool_kernel.h"
#include "window/taps.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE::windows {

// The offsets of vectors from `start` on. Those that would pass `size` step back.
template <int64_t kCount, class D = FloatTag>
HWY_INLINE FixedArray<int64_t, kCount> within(int64_t start, int64_t size) {
  constexpr int64_t kStep = kLanesIn<D>;
  FixedArray<int64_t, kCount> offsets;
  ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) {
    offsets[i] = std::min(start + i * kStep, size - kStep);
  }
  return offsets;
}

// Calls visit(offset) for the vectors that cover `size` floats. The last steps back.
template <class Visit>
HWY_INLINE void for_each_vector(int64_t size, const Visit& visit) {
  const int64_t last = size - kLanes;
  for (int64_t x = 0; x < last; x += kLanes) visit(x);
  visit(last);
}

// Most windows are 2 or 3 taps across. With no loop over those, one vector at a time is enough.
// A maximum here may lose a NaN: keeping it would take more steps than all the rest.
template <Kind kKind, int64_t kTaps>
HWY_INLINE Floats fold_few(const float* first, int64_t step) {
  Floats result = hn::LoadU(FloatTag(), first);
  ASKEW_UNROLL for (int64_t i = 1; i < kTaps; ++i) {
    const Floats tap = hn::LoadU(FloatTag(), first + i * step);
    result = kKind == Kind::kMax ? hn::Max(result, tap) : hn::Add(result, tap);
  }
  return result;
}

template <Kind kKind, int64_t kTaps>
HWY_INLINE void fold_few_down(const Lattice& rows, int64_t width, float* line, Floats& witness) {
  for_each_vector(width, [&](int64_t x) HWY_ATTR {
    const Floats result = fold_few<kKind, kTaps>(rows.first + x, rows.steps[kWidth]);
    witness = hn::Add(witness, fold_few<Kind::kAvg, kTaps>(rows.first + x, rows.steps[kWidth]));
    hn::StoreU(result, FloatTag(), line + x);
  });
}

// Folds the rows of a window into one line. If any tap is NaN, so becomes a lane of `witness`.
// Unless it is `careful`, the line is then wrong.
template <Kind kKind>
HWY_INLINE void fold_down(const Lattice& rows, int64_t width, float* line, bool careful,
                          Floats& witness) {
  const int64_t few = rows.counts[kHeight] == 1 && !careful ? rows.counts[kWidth] : 0;
  if (few == 2) return fold_few_down<kKind, 2>(rows, width, line, witness);
  if (few == 3) return fold_few_down<kKind, 3>(rows, width, line, witness);
  for (int64_t x = 0; x < width; x += kAbreast * kLanes) {
    const auto offsets = within<kAbreast>(x, width);
    const auto results = fold<kKind>(rows, offsets);
    ASKEW_UNROLL for (int64_t i = 0; i < kAbreast; ++i) {
      hn::StoreU(results[i], FloatTag(), line + offsets[i]);
      witness = hn::Add(witness, results[i]);
    }
  }
}

// Lines that have been folded down, and the output rows that they become.
struct Band {
  const float* lines;  // From the start of the padding.
  int64_t pitch;
  float* output;
  int64_t output_pitch;
  int64_t count;
  // An average's divisor is its row's times its column's.
  const float* row_divisors;
  const float* column_divisors;
  bool has_nan;  // Or may have. Only a maximum cares.

  template <Kind kKind, class D>
  HWY_INLINE void store(hn::Vec<D> result, D d, int64_t row, int64_t column) const {
    if constexpr (kKind == Kind::kAvg) {
      result = hn::Div(
          result, hn::Mul(hn::Set(d, row_divisors[row]), hn::LoadU(d, column_divisors + column)));
    }
    hn::StoreU(result, d, output + (row * output_pitch + column));
  }
};

// At stride 2, a pair of vectors is folded as at stride 1, and the even lanes are kept.
template <Kind kKind, int64_t kStride, int64_t kTaps>
void fold_few_along(const Band band, const WindowAxis axis, int64_t channels) {
  const int64_t step = axis.step.dilation * channels;
  for (int64_t row = 0; row < band.count; ++row) {
    for_each_vector(axis.output * channels, [&](int64_t u) HWY_ATTR {
      const float* const first = band.lines + (row * band.pitch + u * kStride);
      Floats result = fold_few<kKind, kTaps>(first, step);
      if constexpr (kStride == 2)
        result = evens(result, fold_few<kKind, kTaps>(first + kLanes, step));
      band.store<kKind>(result, FloatTag(), row, u);
    });
  }
}

template <Kind kKind, int64_t kStride>
void fold_vectors_along(const Band band, const WindowAxis axis, int64_t channels) {
  const int64_t few = band.has_nan ? 0 : axis.kernel;
  if (few == 2) return fold_few_along<kKind, kStride, 2>(band, axis, channels);
  if (few == 3) return fold_few_along<kKind, kStride, 3>(band, axis, channels);
  constexpr int64_t kOutputs = kAbreast / kStride;
  const int64_t width = axis.output * channels;
  for (int64_t row = 0; row < band.count; ++row) {
    const Lattice taps{band.lines + row * band.pitch,
                       {{1, 1, axis.kernel}},
                       {{0, 0, axis.step.dilation * channels}}};
    for (int64_t u = 0; u < width; u += kOutputs * kLanes) {
      const auto columns = within<kOutputs>(u, width);
      FixedArray<int64_t, kAbreast> offsets;
      ASKEW_UNROLL for (int64_t i = 0; i < kAbreast; ++i) {
        offsets[i] = columns[i / kStride] * kStride + i % kStride * kLanes;
      }
      const auto results = fold<kKind>(taps, offsets);
      ASKEW_UNROLL for (int64_t i = 0; i < kOutputs; ++i) {
        Floats result = results[i * kStride];
        if constexpr (kStride == 2) result = evens(result, results[2 * i + 1]);
        band.store<kKind>(result, FloatTag(), row, columns[i]);
      }
    }
  }
}

// For any stride, with one lane.
template <Kind kKind>
void fold_singly_along(const Band band, const WindowAxis axis, int64_t channels) {
  using D = hn::CappedTag<float, 1>;
  for (int64_t row = 0; row < band.count; ++row) {
    for (int64_t c = 0; c < channels; ++c) {
      const Lattice taps{band.lines + (row * band.pitch + c),
                         {{1, 1, axis.kernel}},
                         {{0, 0, axis.step.dilation * channels}}};
      for (int64_t u = 0; u < axis.output; u += kAbreast) {
        const auto columns = within<kAbreast, D>(u, axis.output);
        FixedArray<int64_t, kAbreast> offsets;
        ASKEW_UNROLL for (int64_t i = 0; i < kAbreast; ++i) {
          offsets[i] = columns[i] * axis.step.stride * channels;
        }
        const auto results = fold<kKind, D>(taps, offsets);
        ASKEW_UNROLL for (int64_t i = 0; i < kAbreast; ++i) {
          band.store<kKind>(results[i], D(), row, columns[i] * channels + c);
        }
      }
    }
  }
}

template <Kind kKind>
HWY_INLINE auto* fold_along(const WindowAxis& axis, int64_t channels) {
  if constexpr (kLanes > 1) {
    if (axis.output * channels >= kLanes) {
      if (axis.step.stride == 1) return &fold_vectors_along<kKind, 1>;
      if (axis.step.stride == 2 && channels == 1) return &fold_vectors_along<kKind, 2>;
    }
  }
  return &fold_singly_along<kKind>;
}

// A maximum and a sum are separable: down each column, and then along the line. Several lines go
// through the first step before any takes the second, whose loads straddle the first one's stores
// and would have to wait for them.
template <Kind kKind>
HWY_FLATTEN void pool_rows(const PoolProblem& given, Range rows, const window::Lines& given_lines,
                           float* scratch) {
  const PoolProblem problem = given;  // No store can be thought to change a copy.
  const window::Lines lines = given_lines;
  const WindowAxis& axis = problem.geometry.axes[kWidth];
  const int64_t width = axis.input * lines.channels;
  const Point steps = tap_steps(problem.geometry, problem.input.strides);
  const bool counts_taps = problem.pooling.divisor == 0;
  window::Footprint real{};

  for (int64_t u = 0; u < axis.output && kKind == Kind::kAvg; ++u) {
    real.place(problem.geometry, kWidth, u);
    std::fill_n(scratch + u * lines.channels, lines.channels,
                counts_taps ? static_cast<float>(real.counts[kWidth])
                            : static_cast<float>(problem.pooling.divisor));
  }
  float* const padded = scratch + (lines.first - axis.step.before * lines.channels);
  std::fill_n(padded, lines.count * lines.pitch, kNeutral<kKind>);

  FixedArray<float, window::Lines::kMaxCount> divisors;
  // Tells whether there may be a NaN.
  const auto fill_lines = [&](const window::Site& site, int64_t count, bool careful) HWY_ATTR {
    real.place(problem.geometry, kDepth, site.point[kDepth]);
    const auto* const sheet =
        problem.input.at<const float>({site.image, site.channel, {{real.first[kDepth], 0, 0}}});
    Floats witness = hn::Zero(FloatTag());
    for (int64_t i = 0; i < count; ++i) {
      real.place(problem.geometry, kHeight, site.point[kHeight] + i);
      const int64_t taps = real.counts[kDepth] * real.counts[kHeight];
      divisors[i] = counts_taps && taps > 0 ? static_cast<float>(taps) : 1;
      float* const line = scratch + (lines.first + i * lines.pitch);
      if (taps == 0) {
        std::fill_n(line, width, 0.0F);
        continue;
      }
      fold_down<kKind>({sheet + real.first[kHeight] * problem.input.strides[kHeight],
                        {{1, real.counts[kDepth], real.counts[kHeight]}},
                        {{0, steps[kDepth], steps[kHeight]}}},
                       width, line, careful, witness);
    }
    return kKind == Kind::kMax && !hn::AllFalse(FloatTag(), hn::IsNaN(witness));
  };
  auto* const finish = fold_along<kKind>(axis, lines.channels);
  const auto pool_band = [&](const window::Site& site, int64_t count) HWY_ATTR {
    const bool has_nan = fill_lines(site, count, false);
    if (has_nan) fill_lines(site, count, true);
    finish({padded, lines.pitch, problem.output.at<float>(site), problem.output.strides[kHeight],
            count, divisors.begin(), scratch, has_nan},
           axis, lines.channels);
  };
  window::for_each_run(problem.output.rows(lines.channels), rows, lines.count, pool_band);
}

}  // namespace askew::HWY_NAMESPACE::windows
HWY_AFTER_NAMESPACE();

#endif
