// The fused forward kernel: sample a panel, multiply it while it is in cache, and repeat.
#include "deform_conv/forward_kernel.h"

#include <algorithm>

#include "base/simd.h"
#include "conv/depthwise_filter.h"
#include "deform_conv/forecast.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "deform_conv/forward_kernel.cpp"
#include <hwy/foreach_target.h>

#include "deform_conv/sample-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using deform_conv::kRunStride;
using deform_conv::Method;
using deform_conv::Pass;
using deform_conv::Tile;
using deform_conv::Workspace;

static_assert(gemm::Filter::kMaxRun <= gemm::kPanelDepth && gemm::Filter::kMaxRun % kLanes == 0);

template <class Real>
void compute_product(const Pass& pass, const Tile& tile, const Tile* next,
                     const Workspace<Real>& workspace) {
  const gemm::Filter& filter = pass.problem.filter;
  gemm::Lookahead& lookahead = *workspace.lookahead;
  Sampler<Real> sampler(pass, tile, *workspace.plan);
  for (gemm::Cursor cursor(filter, tile.groups.begin); !cursor.done();) {
    const int64_t first = cursor.rows().begin;
    while (cursor.fits_panel_from(first)) {
      const Range run = cursor.run();
      Real* const start = workspace.panel + (cursor.rows().begin - first);
      sampler.sample(run, cursor.take_taps(first),
                     Keep<Real>{{start, workspace.panel_stride, 1}, run.size()});
    }
    lookahead.clear();
    if (!cursor.done()) {
      deform_conv::expect_panel<Real>(lookahead, pass, tile, cursor);
    } else if (next != nullptr) {
      deform_conv::expect_panel<Real>(lookahead, pass, *next, {filter, next->groups.begin});
    }
    pass.multiplier.multiply<Real>(tile,
                                   {.samples = {workspace.panel, workspace.panel_stride, 1},
                                    .group = tile.groups.begin,
                                    .rows = {first, cursor.rows().begin}},
                                   workspace.sums, lookahead);
  }
}

template <class Real>
void compute_narrow(const Pass& pass, const Tile& tile, const Workspace<Real>& workspace) {
  const gemm::Filter& filter = pass.problem.filter;
  const int64_t pixels = tile.pixels.size();
  const Range channels{tile.groups.begin * filter.inputs, tile.groups.end * filter.inputs};
  const Matrix<Real> panel{workspace.panel, 1, workspace.panel_stride};
  Sampler<Real> sampler(pass, tile, *workspace.plan);
  for (int64_t channel = channels.begin; channel < channels.end;) {
    const Range run = pass.recipe.run_from(channel);
    const Keep<Real> rows{{panel.at(0, (channel - channels.begin) * filter.taps()), 1,
                           filter.taps() * panel.column_stride},
                          panel.column_stride};
    if (sampler.by_channels(run)) {
      sampler.sample(run, {0, filter.taps()}, rows);
    } else {
      // As many taps as fit a row of the buffer, each in whole vectors.
      const int64_t width = round_up(run.size(), kLanesOf<Real>);
      for (Range taps{0, 0}; taps.end < filter.taps();) {
        taps = {taps.end, std::min(taps.end + kRunStride / width, filter.taps())};
        const Keep<Real> buffer{{workspace.run, kRunStride, 1}, width};
        sampler.sample(run, taps, buffer);
        for (int64_t i = 0; i < taps.size(); ++i) {
          copy_matrix<Real, Real>(buffer.from(0, i, 0).out, rows.from(0, taps.begin + i, 0).out,
                                  pixels, run.size());
        }
      }
    }
    channel = run.end;
  }
  conv::clear_spare_lanes(panel, pixels, channels.size() * filter.taps());
  for (int64_t group = tile.groups.begin; group < tile.groups.end; ++group) {
    workspace.lookahead->clear();
    const Real* const samples = panel.at(0, (group - tile.groups.begin) * filter.depth());
    pass.multiplier.multiply<Real>(
        tile,
        {.samples = {samples, 1, panel.column_stride}, .group = group, .rows = {0, filter.depth()}},
        workspace.sums, *workspace.lookahead);
  }
}

template <class Real>
void compute_depthwise(const Pass& pass, const Tile& tile, const Workspace<Real>& workspace) {
  const gemm::Filter& filter = pass.problem.filter;
  const conv::DepthwiseLayout layout(filter, pass.output.dtype());
  const Matrix<Real> sums{workspace.run, kRunStride, 1};
  Sampler<Real> sampler(pass, tile, *workspace.plan);
  for (int64_t channel = tile.groups.begin; channel < tile.groups.end;) {
    const Range run = pass.recipe.run_from(channel);
    const Real* const bias = static_cast<const Real*>(pass.weights) + channel;
    copy_matrix<Real, Real>({bias, 0, 1}, sums, tile.pixels.size(),
                            round_up(run.size(), kLanesOf<Real>));
    sampler.sample(run, {0, filter.taps()},
                   Weigh<Real>{bias + layout.row_size, layout.row_size, sums.data});
    pass.output.write<Real>(tile.image, run, tile.pixels, sums);
    channel = run.end;
  }
}

template <class Real>
void compute_any(const Pass& pass, const Tile& tile, const Tile* next,
                 const Workspace<Real>& workspace) {
  switch (pass.recipe.method) {
    case Method::kProduct:
      return compute_product(pass, tile, next, workspace);
    case Method::kNarrow:
      return compute_narrow(pass, tile, workspace);
    case Method::kDepthwise:
      return compute_depthwise(pass, tile, workspace);
  }
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::deform_conv {

template <class Real>
void compute(const Pass& pass, const Tile& tile, const Tile* next,
             const Workspace<Real>& workspace) {
  using Compute = void(const Pass&, const Tile&, const Tile*, const Workspace<Real>&);
  for_simd_target<Compute>(ASKEW_SIMD_VERSIONS(compute_any))(pass, tile, next, workspace);
}

template void compute(const Pass&, const Tile&, const Tile*, const Workspace<float>&);
template void compute(const Pass&, const Tile&, const Tile*, const Workspace<double>&);

}  // namespace askew::deform_conv
#endif
