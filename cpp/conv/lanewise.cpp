#include "conv/lanewise.h"

#include <algorithm>
#include <type_traits>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/lanewise.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using conv::LaneGradient;
using conv::Slice;

// Each multiply-add needs two loads, so four independent sums are enough to hide its latency.
constexpr int64_t kBlockVectors = 4;

// The sums of `count` products of vectors, for `kVectors` that lie side by side.
template <class Real, int64_t kVectors>
struct LaneSums {
  using Tag = hn::ScalableTag<Real>;
  static constexpr int64_t kStep = kLanesIn<Tag>;
  static constexpr int64_t kCount = kVectors;

  HWY_INLINE LaneSums(const Real* a, int64_t a_stride, const Real* b, int64_t b_stride,
                      int64_t count) {
    ASKEW_UNROLL
    for (int64_t j = 0; j < kVectors; ++j) {
      sums[j] = hn::Mul(hn::LoadU(Tag(), a + j * kStep), hn::LoadU(Tag(), b + j * kStep));
    }
    while (--count > 0) {
      a += a_stride;
      b += b_stride;
      ASKEW_UNROLL
      for (int64_t j = 0; j < kVectors; ++j) {
        sums[j] =
            hn::MulAdd(hn::LoadU(Tag(), a + j * kStep), hn::LoadU(Tag(), b + j * kStep), sums[j]);
      }
    }
  }

  hn::Vec<Tag> sums[kVectors];  // NOLINT(*-avoid-c-arrays)
};

// Calls visit(vectors, channel, column) for each block of each tap, from left to right. Only a
// block of one vector can run over the last channel.
template <class Real, class Visit>
HWY_INLINE void for_each_block(const Slice& slice, const Visit& visit) {
  constexpr int64_t kStep = LaneSums<Real, 1>::kStep;
  const int64_t channels = slice.run.size();
  for (int64_t column = 0; column < slice.columns(); column += channels) {
    int64_t c = 0;
    for (; c + kBlockVectors * kStep <= channels; c += kBlockVectors * kStep) {
      visit(std::integral_constant<int64_t, kBlockVectors>(), c, column + c);
    }
    for (; c < channels; c += kStep) visit(std::integral_constant<int64_t, 1>(), c, column + c);
  }
}

template <class Real>
void times_weights(const LaneGradient<Real>& given, const Slice& slice, const Real* weights,
                   Matrix<Real> panel) {
  const auto block = [=, gradient = given, strip = slice.strip](auto vectors, int64_t channel,
                                                                int64_t column) HWY_ATTR {
    using Sums = LaneSums<Real, decltype(vectors)::value>;
    for (int64_t i = 0; i < gradient.pixels; ++i) {
      const Sums product(gradient.data + i * LaneGradient<Real>::kPixelStride + channel,
                         gradient.output_stride, weights + column, strip, gradient.outputs);
      Real* const to = panel.data + i * panel.row_stride + column;
      ASKEW_UNROLL
      for (int64_t j = 0; j < Sums::kCount; ++j) {
        hn::StoreU(product.sums[j], typename Sums::Tag(), to + j * Sums::kStep);
      }
    }
  };
  for_each_block<Real>(slice, block);
}

template <class Real>
void times_samples(const LaneGradient<Real>& gradient, const Slice& slice, Matrix<const Real> panel,
                   Real* sums) {
  const hn::ScalableTag<Real> d;
  for_each_block<Real>(slice, [&](auto vectors, int64_t channel, int64_t column) HWY_ATTR {
    using Sums = LaneSums<Real, decltype(vectors)::value>;
    const auto own = hn::FirstN(d, static_cast<size_t>(slice.run.size() - channel));
    for (int64_t output = 0; output < gradient.outputs; ++output) {
      const Sums product(gradient.data + output * gradient.output_stride + channel,
                         LaneGradient<Real>::kPixelStride, panel.data + column, panel.row_stride,
                         gradient.pixels);
      ASKEW_UNROLL
      for (int64_t j = 0; j < Sums::kCount; ++j) {
        Real* const to = sums + output * slice.strip + column + j * Sums::kStep;
        hn::StoreU(hn::Add(hn::LoadU(d, to), hn::IfThenElseZero(own, product.sums[j])), d, to);
      }
    }
  });
}

template <class Real>
conv::LanewiseKernels<Real> list_lanewise(Real /*type*/) {
  return {.times_weights = &times_weights<Real>, .times_samples = &times_samples<Real>};
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::conv {

template <class Real>
LanewiseKernels<Real> lanewise_kernels() {
  return for_simd_target<LanewiseKernels<Real>(Real)>(ASKEW_SIMD_VERSIONS(list_lanewise))(0);
}

template LanewiseKernels<float> lanewise_kernels();
template LanewiseKernels<double> lanewise_kernels();

}  // namespace askew::conv
#endif
