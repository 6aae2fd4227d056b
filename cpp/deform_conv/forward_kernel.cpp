// The fused forward kernel: sample a panel, multiply it while it is in cache, and repeat.
#include "deform_conv/forward_kernel.h"

#include <algorithm>

#include "base/simd.h"
#include "base/stretches.h"
#include "deform_conv/forecast.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "deform_conv/forward_kernel.cpp"
#include <hwy/foreach_target.h>

#include "base/copy_matrix.h"
#include "deform_conv/sample-inl.h"
#include "gemm/multiply.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using deform_conv::Pass;
using deform_conv::Source;
using deform_conv::Tile;
using deform_conv::Workspace;

// So few weights stay in the second-level cache from one tile to the next.
constexpr int64_t kCachedWeightBytes = int64_t{128} << 10;

static_assert(gemm::Filter::kMaxRun <= gemm::kPanelDepth && gemm::Filter::kMaxRun % kLanes == 0);

void repack(const Pass& pass, int64_t image, Range pixels) {
  const deform_conv::Problem& problem = pass.problem;
  const Stretches stretches(pass.input, problem.x.input, pixels);
  for (int64_t channel = 0; channel < problem.channels();) {
    const Range run = problem.filter.run_from(channel);
    float* const copy = pass.repacked_run(image, run) + pixels.begin * run.size();
    for (Stretch part = stretches.first(); part.count > 0; part = stretches.after(part)) {
      copy_matrix<float, float>(pixels_by_channels(pass.input, image, channel, part),
                                {copy + part.index * run.size(), run.size(), 1}, part.count,
                                run.size());
    }
    channel = run.end;
  }
}

// Multiplies the panel by the filter's `rows`. The last of them complete the output.
void multiply_panel(const Pass& pass, const Tile& tile, const Workspace& workspace, Range rows) {
  const gemm::Filter& filter = pass.problem.filter;
  const int64_t columns = pass.layout.columns;
  const bool first = rows.begin == 0;
  const bool last = rows.end == filter.depth();
  const Stretches stretches(pass.output, pass.problem.x.output, tile.pixels);
  for (int64_t strip = tile.strips.begin; strip < tile.strips.end; ++strip) {
    const float* const bias = pass.weights + pass.layout.bias_of(tile.group, strip);
    const float* const weights =
        pass.weights + pass.layout.rows_of(tile.group, strip) + rows.begin * columns;
    const int64_t output = tile.group * filter.outputs + strip * columns;
    const int64_t outputs = std::min(columns, filter.outputs - strip * columns);
    // With one panel, a strip is finished before the next starts, and they can share their sums.
    const int64_t slot = first && last ? 0 : strip - tile.strips.begin;
    float* const sums = workspace.sums + slot * tile.pixels.size() * columns;

    if (strip + 1 < tile.strips.end && pass.layout.bytes > kCachedWeightBytes) {
      workspace.lookahead->add(weights + pass.layout.strip_size, rows.size() * columns);
    }
    if (last) expect_output(*workspace.lookahead, pass, tile, {output, output + outputs});
    gemm::multiply<float>({.rows = tile.pixels.size(),
                           .columns = round_up(outputs, kLanes),
                           .depth = rows.size(),
                           .left = {workspace.panel, gemm::kPanelStride, 1},
                           .right = weights,
                           .right_stride = columns,
                           .start = {first ? bias : sums, first ? 0 : columns, 1},
                           .sums = sums,
                           .sums_stride = columns},
                          workspace.lookahead);
    if (!last) continue;
    for (Stretch part = stretches.first(); part.count > 0; part = stretches.after(part)) {
      copy_matrix<float, float>({sums + part.index * columns, columns, 1},
                                pixels_by_channels(pass.output, tile.image, output, part),
                                part.count, outputs);
    }
  }
}

void compute(const Pass& pass, const Tile& tile, const Tile* next, const Workspace& workspace) {
  const gemm::Filter& filter = pass.problem.filter;
  Planner planner(pass, tile, *workspace.plan);
  for (gemm::Cursor cursor(filter, tile.group); !cursor.done();) {
    const int64_t first = cursor.rows().begin;
    for (; cursor.fits_panel_from(first); cursor.advance()) {
      auto* blend = cursor.run().size() <= kLanes ? &blend_vectors<true> : &blend_vectors<false>;
      if (pass.source == Source::kStrided) blend = &blend_strided;
      planner.place(cursor);
      blend(*workspace.plan, static_cast<size_t>(tile.pixels.size()),
            pass.image_of_run(tile.image, cursor.run()),
            workspace.panel + (cursor.rows().begin - first));
    }
    workspace.lookahead->clear();
    if (!cursor.done()) {
      expect_panel(*workspace.lookahead, pass, tile, cursor);
    } else if (next != nullptr) {
      expect_panel(*workspace.lookahead, pass, *next, gemm::Cursor(filter, next->group));
    }
    multiply_panel(pass, tile, workspace, {first, cursor.rows().begin});
  }
}

deform_conv::ForwardKernels list_kernels() { return {.repack = &repack, .compute = &compute}; }

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::deform_conv {

ForwardKernels forward_kernels() {
  return for_simd_target<ForwardKernels()>(ASKEW_SIMD_VERSIONS(list_kernels))();
}

}  // namespace askew::deform_conv
#endif
