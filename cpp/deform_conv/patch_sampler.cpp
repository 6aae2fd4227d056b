#include "deform_conv/patch_sampler.h"

#include <new>

#include "base/simd.h"
#include "deform_conv/forecast.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "deform_conv/patch_sampler.cpp"
#include <hwy/foreach_target.h>

#include "deform_conv/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

static_assert(conv::PatchSampler::kMaxPixels <= deform_conv::kTilePixels);

// What a worker keeps from one patch of a tile to the next.
template <class Real>
struct TileState {
  TileState(const deform_conv::Sampled& given, const conv::Patch& patch)
      : sources(given), sampler(sources, {patch.image, {}, {}, patch.pixels}, plan) {}

  deform_conv::SamplePlan<Real> plan;
  deform_conv::Sampled sources;
  Sampler<Real> sampler;
};

int64_t state_bytes(DType dtype) {
  return dtype == DType::kFloat64 ? kSizeOf<TileState<double>> : kSizeOf<TileState<float>>;
}

template <class Real>
void sample_patch(const deform_conv::Sampled& sources, const conv::Patch& patch, bool resumes,
                  Real* panel, std::byte* scratch) {
  TileState<Real>* const state = resumes ? std::launder(reinterpret_cast<TileState<Real>*>(scratch))
                                         : new (scratch) TileState<Real>(sources, patch);
  state->sampler.sample(
      patch.channels, patch.taps,
      Keep<Real>{{panel, conv::PatchSampler::kPanelStride, 1}, patch.channels.size()});
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::deform_conv {

PatchSampler::PatchSampler(const Problem& problem, const Operands& operands)
    : problem_(problem),
      input_(&operands.input),
      offset_(&operands.offset),
      mask_(operands.mask),
      in_place_(input_, conv::Slicing::runs_of(problem.filter)) {}

int64_t PatchSampler::worker_bytes() const {
  return for_simd_target<int64_t(DType)>(ASKEW_SIMD_VERSIONS(state_bytes))(input_.dtype());
}

Sampled PatchSampler::sources(const conv::Repacked* copy) const {
  const Source source = copy != nullptr ? Source::kRepacked : in_place_.source;
  return {problem_, input_, offset_, mask_, source, copy};
}

void PatchSampler::sample(const conv::Patch& patch, const conv::Repacked* copy, bool resumes,
                          void* panel, std::byte* scratch) const {
  with_real_of(input_.dtype(), [&]<class Real>(Real /*type*/) {
    using Function = void(const Sampled&, const conv::Patch&, bool, Real*, std::byte*);
    for_simd_target<Function>(ASKEW_SIMD_VERSIONS(sample_patch))(
        sources(copy), patch, resumes, static_cast<Real*>(panel), scratch);
  });
}

void PatchSampler::expect(gemm::Lookahead& lookahead, const conv::Patch& patch,
                          const conv::Repacked* copy) const {
  if (patch.taps.begin == 0) {
    with_real_of(input_.dtype(), [&]<class Real>(Real /*type*/) {
      expect_run<Real>(lookahead, sources(copy), {patch.image, {}, {}, patch.pixels},
                       patch.channels);
    });
  }
  const int64_t first = patch.channels.begin / problem_.filter.section * problem_.filter.taps();
  const Range samples{first + patch.taps.begin, first + patch.taps.end};
  offset_.expect(lookahead, patch.image, {2 * samples.begin, 2 * samples.end}, patch.pixels);
  mask_.expect(lookahead, patch.image, samples, patch.pixels);
}

}  // namespace askew::deform_conv
#endif
