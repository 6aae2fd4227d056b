// Cuts a call into regions, and shares them among threads.
#include "warp/forward.h"

#include <algorithm>
#include <cstddef>

#include "warp/painter.h"
#include "warp/region.h"

namespace askew::warp {
namespace {

// Calls body(row, block, region) for every part of `rows` images.
template <class AnyProblem, class Body>
void for_each_region(Executor& executor, const AnyProblem& problem, int64_t rows,
                     const Body& body) {
  const Image& output = problem.output.first;
  const Tiling regions = regions_of(output, problem.channels);
  const int taps = taps_of(problem.interpolation);
  constexpr int kCyclesToPlace = 4;
  for (int64_t first = 0; first < problem.channels; first += ChannelBlock::kMaxChannels) {
    const ChannelBlock block = problem.block(first);
    const Checked cycles = Checked(rows) * output.height * output.width *
                           (kCyclesToPlace + block.count * taps * taps / 4);
    executor.parallel_for(rows * regions.count(), executor.workers_for(cycles),
                          [&](int64_t item, int /*worker*/) {
                            body(item / regions.count(), block, regions[item % regions.count()]);
                          });
  }
}

// Calls body(row) for each row of a table of geometry.
template <class Body>
void for_each_row(Executor& executor, int64_t rows, const Body& body) {
  constexpr int64_t kCyclesPerRow = 400;
  constexpr int64_t kRowsPerItem = 64;
  executor.parallel_for(ceil_div(rows, kRowsPerItem),
                        executor.workers_for(Checked(rows) * kCyclesPerRow),
                        [&](int64_t item, int /*worker*/) {
                          const int64_t end = std::min(rows, (item + 1) * kRowsPerItem);
                          for (int64_t row = item * kRowsPerItem; row < end; ++row) body(row);
                        });
}

void pad(const Image& output, const ChannelBlock& block, const Region& region, float value) {
  if (region.width == 0) return;
  const int64_t step = output.column_stride / kSizeOf<float>;
  for (int c = 0; c < block.count; ++c) {
    for (int32_t y = region.top; y < region.bottom(); ++y) {
      auto* const out =
          reinterpret_cast<float*>(output.at(y, region.left, output.cell_offset(block.first + c)));
      for (int32_t x = 0; x < region.width; ++x) out[x * step] = value;
    }
  }
}

}  // namespace

void forward_on_cpu(Context& context, const Problem& problem) {
  const Painter painter(problem.form, problem.interpolation);
  context.run(0, [&](std::byte* /*scratch*/) {
    problem.check_rows_on_host();
    for_each_region(context.executor(), problem, problem.placements.rows,
                    [&](int64_t row, const ChannelBlock& block, const Region& region) {
                      painter.paint(problem.picture(row, problem.placements[row]), block, region);
                    });
  });
}

void crop_on_cpu(Context& context, const CropProblem& problem) {
  const Painter painter(Form::kUint8ToFloat32, problem.interpolation);
  const Crops& crops = problem.crops;
  const auto paint = [&](int64_t row, const ChannelBlock& block, const Region& region) {
    const Crop crop = crops[row];
    if (block.first == 0 && region.top == 0 && region.left == 0) crops.report(row, crop);
    const Picture picture{problem.photos[crops.image_of(row)], problem.output[row], crop.matrix,
                          problem.border};
    const int32_t shown = std::clamp(crop.width - region.left, 0, region.width);
    if (shown > 0) painter.paint(picture, block, {region.top, region.left, region.height, shown});
    pad(picture.output, block,
        {region.top, region.left + shown, region.height, region.width - shown}, problem.pad_value);
  };
  context.run(0, [&](std::byte* /*scratch*/) {
    problem.check_rows_on_host();
    for_each_region(context.executor(), problem, crops.rows, paint);
  });
}

void measure_on_cpu(Context& context, const Crops& crops) {
  context.run(0, [&](std::byte* /*scratch*/) {
    for_each_row(context.executor(), crops.rows,
                 [&](int64_t row) { crops.report(row, crops[row]); });
  });
}

void transform_on_cpu(Context& context, const Transforms& transforms) {
  context.run(0, [&](std::byte* /*scratch*/) {
    for_each_row(context.executor(), transforms.rows, [&](int64_t row) { transforms.solve(row); });
  });
}

void fit_on_cpu(Context& context, const Similarities& similarities) {
  context.run(0, [&](std::byte* /*scratch*/) {
    for_each_row(context.executor(), similarities.rows,
                 [&](int64_t row) { similarities.solve(row); });
  });
}

}  // namespace askew::warp
