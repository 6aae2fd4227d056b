#include "gemm/pack.h"

#include <algorithm>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gemm/pack.cpp"
#include <hwy/foreach_target.h>

#include "base/copy_matrix.h"
#include "gemm/microkernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

gemm::RegisterTile describe_tile() {
  return {.rows = kTileRows, .columns = kTileColumns, .lanes = kLanes};
}

// Writes the rows of one strip: `count` output channels of `group`, from `first` on.
void pack_rows(const gemm::Filter& filter, const Nchw<const float>& weight, int64_t group,
               int64_t first, int64_t count, float* rows) {
  const Range channels = filter.channels_of(group);
  const bool along_taps = weight.channel_stride != 1 && weight.has_dense_rows(filter.width);
  for (int64_t next = channels.begin; next < channels.end;) {
    const Range run = filter.run_from(next);
    const int64_t input = run.begin - channels.begin;
    const int64_t tap_floats = run.size() * kTileColumns;
    if (along_taps) {
      for (int64_t i = 0; i < run.size(); ++i) {
        copy_matrix<float, float>(
            {weight.at(first, input + i), weight.image_stride, weight.column_stride},
            {rows + i * kTileColumns, 1, tap_floats}, count, filter.taps());
      }
    } else {
      for (int64_t tap = 0; tap < filter.taps(); ++tap) {
        copy_matrix<float, float>({weight.at(first, input, tap / filter.width, tap % filter.width),
                                   weight.image_stride, weight.channel_stride},
                                  {rows + tap * tap_floats, 1, kTileColumns}, count, run.size());
      }
    }
    rows += filter.taps() * tap_floats;
    next = run.end;
  }
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::gemm {

RegisterTile register_tile() {
  return for_simd_target<RegisterTile()>(ASKEW_SIMD_VERSIONS(describe_tile))();
}

PackedLayout::PackedLayout(const Filter& filter)
    : columns(register_tile().columns),
      strips(ceil_div(filter.outputs, columns)),
      strip_floats((Checked(filter.depth() + 1) * columns).value()),
      bytes((Checked(strip_floats) * strips * filter.groups * kSizeOf<float>).value()) {}

void pack(Executor& executor, const Filter& filter, const View& weight, const View* bias,
          float* packed) {
  using PackRows = decltype(HWY_STATIC_DISPATCH(pack_rows));
  auto* const pack_rows = for_simd_target<PackRows>(ASKEW_SIMD_VERSIONS(pack_rows));
  const PackedLayout layout(filter);
  const Nchw<const float> weights(&weight);

  const auto pack_strip = [&](int64_t item, int /*worker*/) {
    const int64_t group = item / layout.strips;
    const int64_t within_group = item % layout.strips * layout.columns;
    const int64_t first = group * filter.outputs + within_group;
    const int64_t count = std::min(layout.columns, filter.outputs - within_group);
    float* strip = packed + item * layout.strip_floats;
    std::fill_n(strip, count < layout.columns ? layout.strip_floats : layout.columns, 0.0F);
    for (int64_t i = 0; bias != nullptr && i < count; ++i) {
      strip[i] = bias->as<const float>()[(first + i) * bias->strides[0]];
    }
    pack_rows(filter, weights, group, first, count, strip + layout.columns);
  };
  executor.parallel_for(filter.groups * layout.strips, executor.workers_for(layout.bytes / 2),
                        pack_strip);
}

}  // namespace askew::gemm
#endif
