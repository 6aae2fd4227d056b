#include "deform_conv/spread.h"

#include <algorithm>
#include <type_traits>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "deform_conv/spread.cpp"
#include <hwy/foreach_target.h>

#include "deform_conv/place-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using deform_conv::CornerSums;
using deform_conv::FramedRun;
using deform_conv::locate;
using deform_conv::TapOffsets;
using deform_conv::TapSamples;

// The compiler vectorises the loops over formulas, which lets them be shared with the GPU.

template <class Real>
Range reach(const TapOffsets<Real>& tap, int32_t home) {
  int32_t least = home;
  int32_t most = home;
  for (size_t i = 0; i < tap.count; ++i) {
    const auto y = locate(tap.origin_y[i] + tap.reach_y, tap.down[i], tap.height);
    const int32_t row = y.live ? y.low : home;
    least = std::min(least, row);
    most = std::max(most, row);
  }
  return {least, most + 2};
}

// Adds the 128-bit blocks of a vector to four floats.
template <class D>
HWY_INLINE void add_blocks(D d, hn::Vec<D> blocks, float* sums) {
  if constexpr (kLanesIn<D> == 4) {
    hn::StoreU(hn::Add(hn::LoadU(d, sums), blocks), d, sums);
  } else {
#if HWY_TARGET != HWY_SCALAR
    const hn::Half<D> half;
    add_blocks(half, hn::Add(hn::LowerHalf(half, blocks), hn::UpperHalf(half, blocks)), sums);
#endif
  }
}

// Adds all the lanes of each corner's vector to its sum.
template <class D, class V, class Real>
HWY_INLINE void add_lanes(D d, V p00, V p01, V p10, V p11, CornerSums<Real>& sums) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_same_v<Real, float>) {
    const auto fold = [d](V a, V b) HWY_ATTR {
      return hn::Add(hn::InterleaveLower(d, a, b), hn::InterleaveUpper(d, a, b));
    };
    return add_blocks(d, fold(fold(p00, p10), fold(p01, p11)), reinterpret_cast<float*>(&sums));
  }
#endif
  sums.top_left += hn::GetLane(hn::SumOfLanes(d, p00));
  sums.top_right += hn::GetLane(hn::SumOfLanes(d, p01));
  sums.bottom_left += hn::GetLane(hn::SumOfLanes(d, p10));
  sums.bottom_right += hn::GetLane(hn::SumOfLanes(d, p11));
}

template <class Real, bool kSums, bool kGradient>
HWY_NOINLINE void spread_some(const TapSamples<Real>& samples, Matrix<const Real> panel,
                              const int32_t* rows, const FramedRun<Real> run,
                              CornerSums<Real>* sums) {
  const hn::ScalableTag<Real> d;
  using Vector = hn::Vec<decltype(d)>;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t last = run.pixel_stride - lanes;
  const auto own = hn::FirstN(d, static_cast<size_t>(run.channels - last));
  const int64_t right = run.pixel_stride;

  for (const int32_t pixel : samples.chosen.list()) {
    const auto i = static_cast<size_t>(pixel);
    const int32_t row = samples.row[i];
    const int64_t corner = run.index(row, samples.column[i]);
    const int64_t upper = row >= run.rows.begin ? corner : 0;
    const int64_t below = (row + 1 < run.rows.end ? corner + run.row_stride : 0) - upper;
    const Real* const gradient = panel.data + rows[i] * panel.row_stride;
    const Vector w00 = hn::Set(d, samples.top_left[i]);
    const Vector w01 = hn::Set(d, samples.top_right[i]);
    const Vector w10 = hn::Set(d, samples.bottom_left[i]);
    const Vector w11 = hn::Set(d, samples.bottom_right[i]);
    Vector s00 = hn::Zero(d);
    Vector s01 = s00;
    Vector s10 = s00;
    Vector s11 = s00;
    const auto step = [&](int64_t at, Vector e) HWY_ATTR {
      if constexpr (kSums) {
        const Real* const top = run.input + at;
        s00 = hn::MulAdd(e, hn::Load(d, top), s00);
        s01 = hn::MulAdd(e, hn::Load(d, top + right), s01);
        s10 = hn::MulAdd(e, hn::Load(d, top + below), s10);
        s11 = hn::MulAdd(e, hn::Load(d, top + below + right), s11);
      }
      if constexpr (kGradient) {
        Real* const top = run.gradient + at;
        const Vector g00 = hn::MulAdd(e, w00, hn::Load(d, top));
        const Vector g01 = hn::MulAdd(e, w01, hn::Load(d, top + right));
        const Vector g10 = hn::MulAdd(e, w10, hn::Load(d, top + below));
        const Vector g11 = hn::MulAdd(e, w11, hn::Load(d, top + below + right));
        hn::Store(g00, d, top);
        hn::Store(g01, d, top + right);
        hn::Store(g10, d, top + below);
        hn::Store(g11, d, top + below + right);
      }
    };
    for (int64_t c = 0; c < last; c += lanes) step(upper + c, hn::LoadU(d, gradient + c));
    step(upper + last, hn::IfThenElseZero(own, hn::LoadU(d, gradient + last)));
    if constexpr (kSums) add_lanes(d, s00, s01, s10, s11, sums[i]);
  }
}

template <class Real>
void spread(const TapSamples<Real>& samples, Matrix<const Real> panel, const int32_t* rows,
            const FramedRun<Real>& run, CornerSums<Real>* sums) {
  auto* kernel = &spread_some<Real, true, true>;
  if (run.input == nullptr) kernel = &spread_some<Real, false, true>;
  if (run.gradient == nullptr) kernel = &spread_some<Real, true, false>;
  kernel(samples, panel, rows, run, sums);
}

template <class Real>
void finish(const TapOffsets<Real>& given, const CornerSums<Real>* sums, int32_t home,
            deform_conv::TapGradients<Real>& gradients) {
  // The loop is vectorised only if all that it reads is planar, and all that it writes is local.
  const TapOffsets<Real> tap = given;
  deform_conv::PerPixel<Real> s00, s01, s10, s11;  // NOLINT(readability-isolate-declaration)
  for (size_t i = 0; i < tap.count; ++i) {
    s00[i] = sums[i].top_left;
    s01[i] = sums[i].top_right;
    s10[i] = sums[i].bottom_left;
    s11[i] = sums[i].bottom_right;
  }
  deform_conv::TapGradients<Real> result;
  for (size_t i = 0; i < tap.count; ++i) {
    const auto y = locate(tap.origin_y[i] + tap.reach_y, tap.down[i], tap.height);
    const auto x = locate(tap.origin_x[i] + tap.reach_x, tap.right[i], tap.width);
    const auto gradient =
        deform_conv::sample_gradient(y, x, tap.mask[i], {s00[i], s01[i], s10[i], s11[i]});
    const int32_t row = deform_conv::sample_at(y, x, tap.mask[i]).row;
    result.down[i] = gradient.y;
    result.right[i] = gradient.x;
    result.mask[i] = gradient.mask;
    result.owner[i] = row == deform_conv::kFarOutside ? home : std::max(row, 0);
  }
  gradients = result;
}

template <class Real>
deform_conv::SpreadKernels<Real> list_spread(Real /*type*/) {
  return {&reach<Real>, &place_tap<Real>, &spread<Real>, &finish<Real>};
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::deform_conv {

template <class Real>
SpreadKernels<Real> spread_kernels() {
  return for_simd_target<SpreadKernels<Real>(Real)>(ASKEW_SIMD_VERSIONS(list_spread))(0);
}

template SpreadKernels<float> spread_kernels();
template SpreadKernels<double> spread_kernels();

}  // namespace askew::deform_conv
#endif
