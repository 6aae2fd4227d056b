#include "resize/route.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "base/caches.h"
#include "base/scratch.h"

namespace askew::resize {
namespace {

// Stepping over this many elements between two outputs' taps costs less than reading them.
constexpr double kLeastSkipped = 16;

bool is_interleaved(const warp::Image& image) {
  return std::abs(image.group_stride) < std::abs(image.column_stride);
}

}  // namespace

Route Route::of(const Problem& problem) {
  const warp::Image& input = problem.input.first;
  const warp::Image& output = problem.output.first;
  const int64_t input_bytes = size_of(problem.input_type);
  const int64_t output_bytes = size_of(problem.output_type);
  Route route{};
  route.channels = is_interleaved(input) || is_interleaved(output) ? problem.channels : 1;
  const bool planar = route.channels == 1;
  route.reversed = !planar && input.group_stride == -input_bytes;
  const bool dense = input.column_stride == route.channels * input_bytes &&
                     (planar || std::abs(input.group_stride) == input_bytes);
  const double skipped = (problem.x.scale - problem.x.taps) * static_cast<double>(route.channels);
  route.skips = dense && problem.x.scale >= 2 * problem.x.taps && skipped >= kLeastSkipped;
  route.reads_in_place = dense && !route.skips;
  route.splits =
      !planar && (problem.framing || route.reversed || output.group_stride != output_bytes);
  route.writes_in_place =
      output.column_stride == (route.splits ? 1 : route.channels) * output_bytes;
  route.past_cache = problem.output_bytes() > caches().share();
  return route;
}

Workspace Workspace::of(const Problem& problem, const Kernels& kernels, const Route& route,
                        int64_t width) {
  // An odd number of cache lines, so that lines do not contend for the same sets.
  const auto pitch_of = [&](int64_t pixels, int64_t channels, int64_t size) {
    const Checked most =
        (Checked(pixels + 1) * channels + kernels.least_size) * size + kLineSlack + 2 * kCacheLine;
    return most.overflowed() ? most.value() : ((most.value() / kCacheLine - 1) | 1) * kCacheLine;
  };
  ScratchLayout layout;
  const auto part = [&](int64_t lines, int64_t pitch) {
    return Part{layout.add(Checked(lines) * pitch), pitch};
  };
  const Axis& x = problem.x;
  const int64_t outputs = round_up(width, kGroup);
  const int64_t reach =
      route.skips
          ? outputs * x.taps
          : std::min<int64_t>(
                x.input, static_cast<int64_t>(static_cast<double>(width) * x.scale) + x.taps + 2);

  const int64_t bytes = element_bytes(kernels.arithmetic);
  const int64_t planes = route.splits ? route.channels : 1;
  const int64_t together = route.splits ? 1 : route.channels;

  Workspace space{};
  // Even rows that could be read in place are gathered if a tile has too few of their elements.
  const int64_t gathered =
      route.reads_in_place ? std::min(reach, kernels.least_size / route.channels) : reach;
  const bool gathers =
      !route.reads_in_place || x.taps < ceil_div(kernels.least_size, route.channels);
  space.gathered_rows = static_cast<int32_t>(std::bit_ceil(static_cast<uint32_t>(problem.y.taps)));
  space.gathered = part(gathers ? space.gathered_rows : 0,
                        pitch_of(gathered, route.channels, size_of(problem.input_type)));
  space.wide = part(kLinesTogether, pitch_of(reach, route.channels, bytes));
  space.mixed = part(route.splits ? kLinesTogether : 0, pitch_of(outputs, route.channels, bytes));
  space.plane_pitch = pitch_of(outputs, together, bytes);
  space.finished = part(kFinishedLines, (Checked(planes) * space.plane_pitch).value());
  space.scattered = part(planes, pitch_of(outputs, together, size_of(problem.output_type)));
  space.bytes = layout.bytes();
  return space;
}

}  // namespace askew::resize
