#include "roi/windows.h"

#include <algorithm>

#include "base/fixed_array.h"
#include "base/prefetch.h"
#include "base/simd.h"
#include "roi/formulas.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "roi/windows.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using roi::Pass;

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

using roi::kWindowSide;
using WindowTag = hn::CappedTag<float, kWindowSide>;
constexpr int64_t kPart = kLanesIn<WindowTag>;

// A number for each pixel along a side of the window.
using Weights = FixedArray<float, kWindowSide>;

// What a bin's samples make of one side of its window.
struct Profile {
  alignas(32) Weights shares;
  alignas(32) Weights slopes;
  // Above 0 for a pixel that a sample blends. The others are not multiplied by 0, as they may be
  // NaN.
  alignas(32) Weights taps;
  int64_t origin;
  int32_t samples;  // The live ones.
};

// One side of a bin, before it moves.
class Ruler {
 public:
  HWY_INLINE Ruler(const roi::Problem& problem, const roi::Axis& axis, const roi::Side& side,
                   int64_t bin, int64_t window)
      : live_(live_interval(problem, axis)),
        start_(side.start),
        samples_(side.samples),
        pixels_(axis.pixels),
        last_origin_(axis.pixels - window) {
    const roi::Line line = whole_line(problem, axis, side, bin);
    for (int64_t a = 0; a < samples_; ++a) along_[a] = line.along(a);
  }

  template <bool kSlopes>
  HWY_INLINE void measure(double shift, Profile& profile) const {
    // From kOne + kWindowSide - k on, only lane k is 1.
    static constexpr FixedArray<float, 2 * kWindowSide> kOne = {{0, 0, 0, 0, 0, 0, 0, 0, 1}};
    constexpr int64_t kParts = kWindowSide / kPart;
    const WindowTag d;
    FixedArray<hn::Vec<WindowTag>, kParts> shares{};
    FixedArray<hn::Vec<WindowTag>, kParts> slopes{};
    FixedArray<hn::Vec<WindowTag>, kParts> taps{};
    ASKEW_UNROLL
    for (int64_t k = 0; k < kParts; ++k) shares[k] = slopes[k] = taps[k] = hn::Zero(d);
    const double start = start_ + shift;
    const int64_t origin =
        std::min(roi::Blend<float>::at(start + along_[0], pixels_).low, last_origin_);
    int32_t live = 0;
    for (int64_t a = 0; a < samples_; ++a) {
      const double position = start + along_[a];
      if (!live_.holds(position)) continue;
      ++live;
      const auto blend = roi::Blend<float>::at(position, pixels_);
      const float* const ones = kOne.begin() + (kWindowSide - (blend.low - origin));
      ASKEW_UNROLL
      for (int64_t k = 0; k < kParts; ++k) {
        const auto low = hn::LoadU(d, ones + k * kPart);
        const auto high = hn::LoadU(d, ones + (k * kPart - 1));
        const auto step = hn::Sub(high, low);
        shares[k] = hn::Add(shares[k], hn::MulAdd(step, hn::Set(d, blend.share), low));
        if constexpr (kSlopes) slopes[k] = hn::MulAdd(step, hn::Set(d, blend.slope), slopes[k]);
        taps[k] = hn::Or(taps[k], hn::Or(low, high));
      }
    }
    ASKEW_UNROLL
    for (int64_t k = 0; k < kParts; ++k) {
      hn::Store(shares[k], d, &profile.shares[k * kPart]);
      if constexpr (kSlopes) hn::Store(slopes[k], d, &profile.slopes[k * kPart]);
      hn::Store(taps[k], d, &profile.taps[k * kPart]);
    }
    profile.origin = origin;
    profile.samples = live;
  }

 private:
  roi::Interval live_;
  double start_;
  int64_t samples_;
  int64_t pixels_;
  int64_t last_origin_;
  FixedArray<double, roi::kMostWindowSamples> along_{};
};

// One lane's window. With `kDense`, its rows are contiguous. The bits are the same either way.
template <bool kDense>
struct Window {
  float* pixels;
  int64_t row_stride;
  int64_t column_stride;
  int64_t rows;
  const Profile& y;
  const Profile& x;

  HWY_INLINE void expect() const {
    for (int64_t row = 0; row < rows; ++row) {
      prefetch(reinterpret_cast<const std::byte*>(pixels + row * row_stride), 0);
    }
  }

  HWY_INLINE hn::Vec<WindowTag> load(const float* from) const {
    if constexpr (kDense) return hn::LoadU(WindowTag(), from);
    FixedArray<float, kPart> values;
    for (int64_t i = 0; i < kPart; ++i) values[i] = from[i * column_stride];
    return hn::LoadU(WindowTag(), values.begin());
  }

  HWY_INLINE void store(hn::Vec<WindowTag> vector, float* to) const {
    if constexpr (kDense) return hn::StoreU(vector, WindowTag(), to);
    FixedArray<float, kPart> values;
    hn::StoreU(vector, WindowTag(), values.begin());
    for (int64_t i = 0; i < kPart; ++i) to[i * column_stride] = values[i];
  }

  // Calls visit(row, its pixels from `column` on, those that are blended).
  template <class Visit>
  HWY_INLINE void for_each_row(int64_t column, const Visit& visit) const {
    const WindowTag d;
    const auto across = hn::Load(d, &x.taps[column]);
    for (int64_t row = 0; row < rows; ++row) {
      visit(row, pixels + (row * row_stride + column * column_stride),
            hn::Gt(hn::And(across, hn::Set(d, y.taps[row])), hn::Zero(d)));
    }
  }

  HWY_INLINE float sum(const Weights& down, const Weights& across) const {
    const WindowTag d;
    auto total = hn::Zero(d);
    for (int64_t column = 0; column < kWindowSide; column += kPart) {
      auto sums = hn::Zero(d);
      for_each_row(column, [&](int64_t row, const float* from, auto blended) HWY_ATTR {
        sums = hn::MulAdd(hn::Set(d, down[row]), hn::IfThenElseZero(blended, load(from)), sums);
      });
      total = hn::MulAdd(sums, hn::Load(d, &across[column]), total);
    }
    return hn::GetLane(hn::SumOfLanes(d, total));
  }

  HWY_INLINE void add(float gradient) const {
    const WindowTag d;
    for (int64_t column = 0; column < kWindowSide; column += kPart) {
      const auto terms = hn::Mul(hn::Set(d, gradient), hn::Load(d, &x.shares[column]));
      for_each_row(column, [&](int64_t row, float* to, auto blended) HWY_ATTR {
        const auto own = hn::IfThenElseZero(blended, hn::Mul(hn::Set(d, y.shares[row]), terms));
        store(hn::Add(load(to), own), to);
      });
    }
  }
};

template <Pass kPass, bool kDense>
HWY_FLATTEN void run_windows(const roi::WindowTask& given) {
  constexpr bool kSlopes = kPass == Pass::kOffsetGradient;
  const roi::WindowTask task = given;  // A copy, which no store can change.
  const roi::Problem& problem = task.problem;
  // The same for every class, so that the loop over the rows is predicted.
  const int64_t rows = std::min(window_reach(problem.y, task.box.y), problem.y.pixels);
  const Ruler down(problem, problem.y, task.box.y, task.i, rows);
  const Ruler across(problem, problem.x, task.box.x, task.j, kWindowSide);
  // Several classes are measured first, so that their windows are on their way from memory.
  constexpr int64_t kTogether = 12;
  FixedArray<Profile, kTogether> ys;
  FixedArray<Profile, kTogether> xs;
  const int64_t column_stride = kDense ? 1 : task.column_stride;
  const auto window_of = [&](int64_t index, int64_t lane) {
    const int64_t corner = ys[index].origin * task.row_stride + xs[index].origin * column_stride;
    return Window<kDense>{task.map + (lane * task.lane_stride + corner),
                          task.row_stride,
                          column_stride,
                          rows,
                          ys[index],
                          xs[index]};
  };
  for (int64_t first = 0; first < std::ssize(task.shifts); first += kTogether) {
    const int64_t count = std::min(kTogether, std::ssize(task.shifts) - first);
    for (int64_t i = 0; i < count; ++i) {
      const roi::Point& shift = task.shifts[static_cast<size_t>(first + i)];
      down.measure<kSlopes>(shift.y, ys[i]);
      across.measure<kSlopes>(shift.x, xs[i]);
      window_of(i, (first + i) * task.lanes).expect();
    }
    for (int64_t i = 0, lane = first * task.lanes; i < count; ++i) {
      const Profile& y = ys[i];
      const Profile& x = xs[i];
      const int32_t samples = task.samples[first + i] = y.samples * x.samples;
      const float scale = samples > 0 ? roi::scale_of<float>(y.samples, x.samples) : 0;
      for (const int64_t end = lane + task.lanes; lane < end; ++lane) {
        const auto window = window_of(i, lane);
        if constexpr (kPass == Pass::kInputGradient) {
          window.add(scale * task.tile[lane]);
        } else if constexpr (kSlopes) {
          task.tile[lane] = scale * window.sum(y.slopes, x.shares);
          task.second_tile[lane] = scale * window.sum(y.shares, x.slopes);
        } else {
          task.tile[lane] = scale * window.sum(y.shares, x.shares);
        }
      }
    }
  }
}

template <bool kDense>
roi::WindowLoop* loop_for(Pass pass) {
  if (pass == Pass::kForward) return &run_windows<Pass::kForward, kDense>;
  return pass == Pass::kInputGradient ? &run_windows<Pass::kInputGradient, kDense>
                                      : &run_windows<Pass::kOffsetGradient, kDense>;
}

roi::WindowLoop* choose_loop(Pass pass, bool dense) {
  return dense ? loop_for<true>(pass) : loop_for<false>(pass);
}

#else

roi::WindowLoop* choose_loop(Pass /*pass*/, bool /*dense*/) { return nullptr; }

#endif

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::roi {

WindowLoop* window_loop(const Problem& problem, Pass pass, const View& map) {
  const bool suits = problem.op == Operator::kDeformPsPool && problem.has_small_classes() &&
                     problem.samples <= kMostWindowSamples && problem.x.pixels >= kWindowSide &&
                     map.dtype == DType::kFloat32;
  if (!suits) return nullptr;
  using Choose = WindowLoop*(Pass, bool);
  return for_simd_target<Choose>(ASKEW_SIMD_VERSIONS(choose_loop))(pass, map.strides[3] == 1);
}

}  // namespace askew::roi
#endif
