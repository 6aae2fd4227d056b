// Points that are well inside the image go through the warp's strip kernels. The few others are
// then written again, one at a time.
#include <algorithm>
#include <cstdlib>

#include "base/caches.h"
#include "grid/corners.h"
#include "grid/grid.h"
#include "grid/point.h"
#include "grid/points.h"
#include "warp/painter.h"
#include "warp/tile_painter.h"

namespace askew::grid {
namespace {

// Some channels of some points of one image.
struct Part {
  const Problem& problem;
  int64_t image;
  Range channels;
  warp::Region region;
};

// As sample_point().
template <class Cell>
void sample_corners(const warp::Footprint<typename Cell::Real, 2>& taps, const warp::Image& input,
                    std::byte* pixel, int64_t channel_stride, const Range channels) {
  const Corners<Cell> corners(taps, input, channels.begin);
  const auto local = among_corners(taps);
  for (int64_t c = 0; c < channels.size(); ++c) {
    const auto read = corners[c];
    Cell::store(pixel + (channels.begin + c) * channel_stride,
                {{local.template sum<true>(local.y.weight, local.x.weight, 0, read)}});
  }
}

// Writes the points that are listed, or with no list, the first `count`.
template <class Cell, int kTaps>
void sample_each(const Part& part, const Points<typename Cell::Real>& points, const int32_t* list,
                 int32_t count) {
  const warp::Image input = part.problem.input[part.image];
  const warp::Image output = part.problem.output[part.image];
  for (int32_t i = 0; i < count; ++i) {
    const int32_t index = list != nullptr ? list[i] : i;
    const int32_t x = index % points.pitch;
    if (x >= points.region.width) continue;
    const auto taps = points.template footprint<kTaps>(index, part.problem);
    std::byte* const pixel =
        output.at(points.region.top + index / points.pitch, points.region.left + x);
    if constexpr (kTaps == 2) {
      if (taps.live()) {
        sample_corners<Cell>(taps, input, pixel, output.group_stride, part.channels);
        continue;
      }
    }
    sample_point<Cell>(taps, input, pixel, output.group_stride, part.channels, 1);
  }
}

template <class Cell, int kTaps>
[[gnu::noinline]] void sample_generic(const Part& part) {
  const warp::Tiling strips = strips_of(part.region);
  Points<typename Cell::Real> points;
  for (int64_t i = 0; i < strips.count(); ++i) {
    points.locate(part.problem, part.image, strips[i], 1);
    sample_each<Cell, kTaps>(part, points, nullptr, points.count());
  }
}

// What a strip reads of its channels should still be in the second-level cache for the next strip.
// Adjacent channels are never cut by the cache's size, as their kernel depends on how many they
// are.
int64_t channels_together(const warp::Image& input, int64_t cell_bytes) {
  constexpr int64_t kMost = warp::ChannelBlock::kMaxChannels;
  const int64_t apart = std::abs(input.group_stride);
  if (apart == cell_bytes || apart < std::abs(input.column_stride)) return kMost;
  return std::clamp<int64_t>(caches().second / 2 / std::max<int64_t>(plane_bytes(input), 1) / 8 * 8,
                             8, kMost);
}

// Gives false, and writes nothing, if the kernels do not suit the input.
template <class Cell, int kTaps>
[[gnu::noinline]] bool sample_by_strips(const Part& part, const warp::Painter& painter) {
  warp::Picture picture{part.problem.input[part.image],
                        part.problem.output[part.image],
                        {},
                        warp::Border::kReplicate};
  const warp::Image& input = picture.input;
  picture.input.data += input.cell_offset(part.channels.begin);
  picture.output.data += picture.output.cell_offset(part.channels.begin);
  warp::ChannelBlock block{};
  block.count = static_cast<int32_t>(part.channels.size());
  warp::TilePainter strip_painter(painter, picture, block);
  const warp::Reach reach = strip_painter.reach();
  if (!strip_painter.reads_in_place() || !suits_strips(input, reach)) return false;

  warp::Strip& strip = strip_painter.strip();
  const warp::Tiling strips = strips_of(part.region);
  Points<float> points;
  FixedArray<int32_t, warp::kStripSamples> others;
  Forecast forecast(input);
  for (int64_t i = 0; i < strips.count(); ++i) {
    points.locate(part.problem, part.image, strips[i], painter.kernels.lanes);
    const int32_t count = fill_strip(points, input, reach, strip, others.begin());
    if (count < points.count()) {
      if (kTaps == 4) painter.kernels.weigh_cubic(strip, points.count());
      strip_painter.paint_strip(points.region, points.pitch, forecast.ahead(strip, points.pitch));
    }
    sample_each<Cell, kTaps>(part, points, others.begin(), count);
  }
  return true;
}

template <class Cell, int kTaps>
void sample(const Part& part, const warp::Painter& painter) {
  if constexpr (std::is_same_v<typename Cell::Real, float>) {
    if (painter.kernels.lanes > 0 && sample_by_strips<Cell, kTaps>(part, painter)) return;
  }
  sample_generic<Cell, kTaps>(part);
}

}  // namespace

void forward_on_cpu(Context& context, const Problem& problem) {
  const warp::Painter painter(problem.form, problem.options.mode);
  auto* const sample_part = warp::with_float_format(problem.form, [&]<class Format>(Format) {
    return warp::with_taps(problem.options.mode,
                           [](auto taps) { return &sample<typename Format::In, taps()>; });
  });
  const warp::Tiling regions = regions_of(problem.grid.first);
  const int64_t together = channels_together(problem.input.first, painter.input_bytes);
  const int64_t blocks = ceil_div(problem.channels, together);
  const Checked cycles =
      Checked(problem.images) * problem.points() * problem.channels * painter.taps * 2;
  Executor& executor = context.executor();
  context.run(0, [&](std::byte* /*scratch*/) {
    executor.parallel_for(problem.images * blocks * regions.count(), executor.workers_for(cycles),
                          [&](int64_t item, int /*worker*/) {
                            const int64_t first = item / regions.count() % blocks * together;
                            sample_part({problem,
                                         item / regions.count() / blocks,
                                         {first, std::min(first + together, problem.channels)},
                                         regions[item % regions.count()]},
                                        painter);
                          });
  });
}

}  // namespace askew::grid
