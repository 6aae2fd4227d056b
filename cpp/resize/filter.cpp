// Sharing out a resize that blends. No sum depends on the tiles, so they can follow the threads and
// the scratch limit.
#include <algorithm>

#include "base/caches.h"
#include "base/scratch.h"
#include "resize/padding.h"
#include "resize/resize.h"
#include "resize/tile.h"

namespace askew::resize {
namespace {

// Whole rows stream from memory fastest, but longer lines would push one another out of the
// second-level cache.
int64_t most_line_bytes() { return caches().second / 32 * 3; }

// Each band of an image that gets taller repeats a few rows of the one above.
constexpr int64_t kLeastBandRows = 16;
constexpr int64_t kTilesEachWorker = 8;

Checked cycles_of(const Problem& problem, Arithmetic arithmetic) {
  const Axis& y = problem.y;
  const Axis& x = problem.x;
  const Checked down = Checked(y.output) * y.taps * (y.output > y.input ? x.output : x.input);
  const Checked across = Checked(std::min(y.input, y.output)) * x.output * x.taps * 2;
  const Checked bytes =
      (down + across) * problem.images * problem.channels * element_bytes(arithmetic);
  return bytes.value() / 10;
}

// The outputs across a tile: a multiple of kGroup.
int64_t tile_width(const Problem& problem, const Route& route, Arithmetic arithmetic) {
  const Checked bytes = Checked(std::max(problem.x.input, problem.x.output)) * route.channels *
                        element_bytes(arithmetic);
  return round_up(ceil_div(problem.x.output, ceil_div(bytes.value(), most_line_bytes())), kGroup);
}

void write_matrix(const Framing& framing) {
  if (!framing.matrix_output.given()) return;
  for (int i = 0; i < 9; ++i)
    framing.matrix_output.at<double>(i / 3, i % 3) = framing.matrix.entries[i];
}

}  // namespace

void filter_on_cpu(Context& context, const Problem& problem) {
  const Kernels kernels =
      kernels_for({problem.input_type, problem.output_type, problem.framing.has_value(),
                   std::max(problem.y.taps, problem.x.taps)});
  const Route route = Route::of(problem);
  ScratchLayout tables;
  TapTable y(problem.y, kernels.arithmetic, 1, false, tables);
  TapTable x(problem.x, kernels.arithmetic, kGroup, route.skips, tables);

  int workers = context.executor().workers_for(cycles_of(problem, kernels.arithmetic));
  int64_t width = tile_width(problem, route, kernels.arithmetic);
  Workspace workspace = Workspace::of(problem, kernels, route, width);
  const auto bytes = [&] { return (Checked(workspace.bytes) * workers + tables.bytes()).value(); };
  while (!context.allows(bytes()) && (workers > 1 || width > kGroup)) {
    if (workers > 1) {
      workers /= 2;
    } else {
      width = round_up(width / 2, kGroup);
      workspace = Workspace::of(problem, kernels, route, width);
    }
  }

  const int64_t planes = problem.channels / route.channels;
  const int64_t columns = ceil_div(problem.x.output, width);
  const int64_t strips = problem.images * planes * columns;
  const int64_t wanted = workers == 1 ? 1 : ceil_div(workers * kTilesEachWorker, strips);
  const int64_t height =
      round_up(std::max(ceil_div(problem.y.output, wanted), kLeastBandRows), kLinesTogether);
  const int64_t bands = ceil_div(problem.y.output, height);
  const int64_t sides = problem.framing ? kPaddedSides : 0;
  const Plan plan{problem, kernels, route, y, x, workspace};

  context.run(bytes(), [&](std::byte* scratch) {
    y.fill(scratch);
    x.fill(scratch);
    if (problem.framing) write_matrix(*problem.framing);
    context.executor().parallel_for(sides + strips * bands, workers, [&](int64_t item, int worker) {
      if (problem.framing && item < sides) return pad_side(problem, *problem.framing, item);
      const int64_t left = (item - sides) % columns * width;
      const int64_t band = (item - sides) / columns;
      const int64_t top = band % bands * height;
      const Tile tile{band / bands / planes,
                      band / bands % planes,
                      {top, std::min<int64_t>(top + height, problem.y.output)},
                      {left, std::min<int64_t>(left + width, problem.x.output)}};
      filter_tile(plan, tile, scratch + tables.bytes() + worker * workspace.bytes);
    });
  });
}

}  // namespace askew::resize
