// Global maxima and averages of dense planes.
#if defined(ASKEW_WINDOW_PLANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_WINDOW_PLANES_INL_H
#undef ASKEW_WINDOW_PLANES_INL_H
#else
#define ASKEW_WINDOW_PLANES_INL_H
#endif

#include <algorithm>
#include <cstdint>
#include <limits>

#include "window/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE::windows {

inline constexpr int64_t kSmallArea = 32 * kLanes;

// Folds `count` adjacent floats into one vector. At least a vector ends where they do.
template <Kind kKind>
HWY_INLINE Floats fold_run(const float* run, int64_t count) {
  const FloatTag d;
  auto all = Fold<kKind>::start();
  const int64_t groups = count / (kAbreast * kLanes);
  if (groups > 0) {
    const Lattice taps{run, {{1, 1, groups}}, {{0, 0, kAbreast * kLanes}}};
    const auto parts = fold<kKind>(taps, in_a_row<kAbreast>());
    ASKEW_UNROLL for (int64_t i = 0; i < kAbreast; ++i) all.add(parts[i]);
  }
  int64_t x = groups * kAbreast * kLanes;
  for (; x + kLanes < count; x += kLanes) all.add(hn::LoadU(d, run + x));
  const auto done = hn::FirstN(d, static_cast<size_t>(x + kLanes - count));
  all.add(hn::IfThenElse(done, hn::Set(d, kNeutral<kKind>), hn::LoadU(d, run + (count - kLanes))));
  all.end_row();
  return all.result();
}

template <Kind kKind>
HWY_INLINE float pool_plane(const float* plane, int64_t area, double divisor) {
  const FloatTag d;
  if constexpr (kKind == Kind::kMax) {
    const Floats best = fold_run<kKind>(plane, area);
    // Highway's emulated vectors start their search from the lowest finite number.
    constexpr float kLeast = -std::numeric_limits<float>::infinity();
    if (hn::AllTrue(d, hn::Eq(best, hn::Set(d, kLeast)))) return kLeast;
    return hn::AllFalse(d, hn::IsNaN(best)) ? hn::GetLane(hn::MaxOfLanes(d, best))
                                            : std::numeric_limits<float>::quiet_NaN();
  }
  // Each lane of a float sum takes 256 terms before they move to a double.
  constexpr int64_t kRun = 256 * kAbreast * kLanes;
  double sum = 0;
  for (int64_t x = 0; x < area; x += kRun) {
    sum += hn::GetLane(hn::SumOfLanes(d, fold_run<kKind>(plane + x, std::min(kRun, area - x))));
  }
  return static_cast<float>(sum / divisor);
}

// Folds neighbouring lanes: those of `low` into the lower half, and those of `high` into the upper.
template <Kind kKind>
HWY_INLINE Floats fold_pairs(Floats low, Floats high) {
  return fold_of<kKind>(evens(low, high), odds(low, high));
}

// Each of kCount planes ends up in kLanes / kCount lanes. For a small plane, sharing the steps
// across lanes with others saves most of its time.
template <Kind kKind, int64_t kCount>
HWY_INLINE Floats fold_planes(const float* first, int64_t stride, int64_t area) {
  if constexpr (kCount > kAbreast) {
    return fold_pairs<kKind>(
        fold_planes<kKind, kCount / 2>(first, stride, area),
        fold_planes<kKind, kCount / 2>(first + kCount / 2 * stride, stride, area));
  } else {
    static_assert(kAbreast == 4);
    const FloatTag d;
    const FixedArray<int64_t, 4> offsets{{0, stride, 2 * stride, 3 * stride}};
    const int64_t vectors = area / kLanes;
    auto folds = fold<kKind>({first, {{1, 1, vectors}}, {{0, 0, kLanes}}}, offsets);
    const auto done = hn::FirstN(d, static_cast<size_t>((vectors + 1) * kLanes - area));
    ASKEW_UNROLL for (int64_t i = 0; i < 4; ++i) {
      const Floats last = hn::LoadU(d, first + (offsets[i] + area - kLanes));
      folds[i] = fold_of<kKind>(folds[i], hn::IfThenElse(done, hn::Set(d, kNeutral<kKind>), last));
    }
    return fold_pairs<kKind>(fold_pairs<kKind>(folds[0], folds[1]),
                             fold_pairs<kKind>(folds[2], folds[3]));
  }
}

template <Kind kKind>
HWY_FLATTEN void pool_planes(const PoolProblem& problem, int64_t image, Range channels) {
  const FloatTag d;
  const int64_t area = product(problem.input.size);
  const double divisor =
      problem.pooling.divisor > 0 ? problem.pooling.divisor : static_cast<double>(area);
  const auto* const from = problem.input.at<const float>({image, 0, {}});
  auto* const to = problem.output.at<float>({image, 0, {}});
  const int64_t stride = problem.input.channel_stride;
  const int64_t to_stride = problem.output.channel_stride;
  int64_t c = channels.begin;
  if constexpr (kLanes >= kAbreast) {
    for (; area <= kSmallArea && to_stride == 1 && c + kLanes <= channels.end; c += kLanes) {
      Floats results = fold_planes<kKind, kLanes>(from + c * stride, stride, area);
      if (kKind == Kind::kAvg) results = hn::Div(results, hn::Set(d, static_cast<float>(divisor)));
      hn::StoreU(results, d, to + c);
    }
  }
  for (; c < channels.end; ++c)
    to[c * to_stride] = pool_plane<kKind>(from + c * stride, area, divisor);
}

}  // namespace askew::HWY_NAMESPACE::windows
HWY_AFTER_NAMESPACE();

#endif
