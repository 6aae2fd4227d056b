#include "window/upsample_kernel.h"

#include <cstdint>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "window/upsample_kernel.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using window::kDepth;
using window::kHeight;
using window::kWidth;
using window::UpsampleProblem;

// A vector of the input becomes kFactor vectors, each a shuffle of it.
template <class D, int64_t kFactor>
class Spreader {
 public:
  static constexpr int64_t kStep = kLanesIn<D>;

  static HWY_INLINE Spreader make() {
    Spreader spreader;
    ASKEW_UNROLL for (int64_t part = 0; part < kFactor; ++part) {
      FixedArray<int32_t, kStep> lanes;
      for (int64_t i = 0; i < kStep; ++i) {
        lanes[i] = static_cast<int32_t>((part * kStep + i) / kFactor);
      }
      spreader.shuffles_[part] = hn::SetTableIndices(D(), lanes.begin());
    }
    return spreader;
  }

  // The last vector steps back.
  HWY_INLINE void spread_row(const float* from, float* to, int64_t width) const {
    for (int64_t x = 0; x < width - kStep; x += kStep) spread(from + x, to + x * kFactor);
    spread(from + (width - kStep), to + (width - kStep) * kFactor);
  }

 private:
  HWY_INLINE void spread(const float* from, float* to) const {
    const auto values = hn::LoadU(D(), from);
    ASKEW_UNROLL for (int64_t part = 0; part < kFactor; ++part) {
      hn::StoreU(hn::TableLookupLanes(values, shuffles_[part]), D(), to + part * kStep);
    }
  }

  FixedArray<decltype(hn::SetTableIndices(D(), static_cast<const int32_t*>(nullptr))), kFactor>
      shuffles_;
};

template <class D, int64_t kFactor>
HWY_FLATTEN void spread_rows(const UpsampleProblem& given, Range rows) {
  const UpsampleProblem problem = given;  // No store can be thought to change a copy.
  const auto spreader = Spreader<D, kFactor>::make();
  const window::Point& factors = problem.factors;
  const auto spread_run = [&](const window::Site& site, int64_t count) HWY_ATTR {
    const auto* const from = problem.input.at<const float>(site);
    for (int64_t z = 0; z < factors[kDepth]; ++z) {
      const window::Point corner{
          {site.point[kDepth] * factors[kDepth] + z, site.point[kHeight] * factors[kHeight], 0}};
      auto* const to = problem.output.at<float>({site.image, site.channel, corner});
      for (int64_t row = 0, y = 0; row < count; ++row) {
        for (int64_t i = 0; i < factors[kHeight]; ++i, ++y) {
          spreader.spread_row(from + row * problem.input.strides[kHeight],
                              to + y * problem.output.strides[kHeight], problem.input.size[kWidth]);
        }
      }
    }
  };
  window::for_each_run(problem.input.rows(1), rows, rows.size(), spread_run);
}

// Larger factors fill whole vectors with one value, and need no shuffle.
template <class D>
window::SpreadRows* kernel_for(int64_t width, int64_t factor) {
  constexpr int64_t kStep = kLanesIn<D>;
  if constexpr (kStep < 4) {
    return nullptr;
  } else {
    if (width < kStep) return kernel_for<hn::Half<D>>(width, factor);
    if (factor == 2) return &spread_rows<D, 2>;
    if (factor == 3) return &spread_rows<D, 3>;
    return factor == 4 ? &spread_rows<D, 4> : nullptr;
  }
}

window::SpreadRows* choose_kernel(int64_t width, int64_t factor) {
  return kernel_for<FloatTag>(width, factor);
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::window {

SpreadRows* spreading_kernel(const UpsampleProblem& problem) {
  if (problem.dtype != DType::kFloat32) return nullptr;
  return for_simd_target<SpreadRows*(int64_t, int64_t)>(ASKEW_SIMD_VERSIONS(choose_kernel))(
      problem.input.size[kWidth], problem.factors[kWidth]);
}

}  // namespace askew::window
#endif
