#include "conv/dense.h"

#include <algorithm>
#include <new>
#include <type_traits>

#include "base/caches.h"
#include "base/scratch.h"
#include "conv/forecast.h"
#include "conv/unfold.h"
#include "gemm/multiply.h"

namespace askew::conv {
namespace {

// The rows of the deepest panel. Where panels end is all that decides the order of the sums.
int64_t panel_depth(const Problem& problem) {
  return std::min(problem.filter.depth(), gemm::kPanelDepth);
}

// With so few outputs, a sample is multiplied too briefly to pay for a copy.
constexpr int64_t kFewOutputs = 32;

// What it costs to transpose an element, in multiply-adds.
constexpr double kTranspose = 3;

// What transposing planar input on its way into the panel adds to the time of the product. With a
// stride, it goes an element at a time.
double cost_of_turning(const Problem& problem) {
  return kTranspose * (problem.x.step.stride == 1 ? 1 : 8) /
         static_cast<double>(problem.filter.outputs);
}

// The microkernel reads a planar panel this much more slowly: each step takes a new cache line.
constexpr double kCostOfPlanarPanel = 0.07;

// A panel takes about a quarter of the second-level cache. Longer tiles write planes in longer
// runs, and the shortest hold a 15x15 map whole.
int64_t tile_pixels(const Problem& problem, DType dtype) {
  const int64_t elements = caches().second / 4 / real_bytes(dtype);
  return std::clamp<int64_t>(elements / panel_depth(problem), 240, 768);
}

// How many times fewer pixels a stage copies than unfolding does.
double saving_of_stage(const Problem& problem, DType dtype) {
  return static_cast<double>(problem.filter.taps()) /
         WindowStage(problem, tile_pixels(problem, dtype)).copies();
}

bool may_stage(const Problem& problem, DType dtype) {
  // Of a wide row, only a tile's part is touched.
  const int64_t most_bytes = 2 * caches().second;
  return gemm::register_tile(dtype).takes_windows && problem.filter.taps() > 1 &&
         WindowStage(problem, tile_pixels(problem, dtype)).bytes().value() <= most_bytes &&
         saving_of_stage(problem, dtype) >= 1.5;
}

// Whichever wastes less on empty lanes and on transpositions.
Lanes choose_lanes(const Problem& problem, const Map& input, const Map& output, bool stages) {
  const int64_t lanes = gemm::register_tile(output.dtype()).lanes;
  // A strip of one vector runs at three quarters of the speed.
  const auto time_for = [&](int64_t count) {
    const int64_t vectors = ceil_div(count, lanes);
    return (static_cast<double>(vectors) + (vectors % 2 == 1 ? 1.0 / 3 : 0)) *
           static_cast<double>(lanes) / static_cast<double>(count);
  };
  const double turning_output = 2 * kTranspose / static_cast<double>(problem.filter.depth());
  double by_outputs = time_for(problem.filter.outputs);
  double by_pixels = time_for(problem.output_pixels()) + kCostOfPlanarPanel;
  (output.is_planar() ? by_outputs : by_pixels) += turning_output;
  if (input.is_planar() && stages) {
    // Fewer than four channels are transposed an element at a time.
    const double copying = kTranspose / static_cast<double>(problem.filter.outputs);
    by_outputs +=
        copying * (problem.filter.inputs < 4 ? 8 : 2) / saving_of_stage(problem, output.dtype());
    by_pixels += copying * (problem.x.step.stride == 1 ? 1 : 2);
  } else if (input.is_planar()) {
    by_outputs += std::min(cost_of_turning(problem), 2 * kCostOfPlanarPanel);
  } else {
    // With a stage, the other way hardly copies at all.
    by_pixels += (stages ? 2.5 : 1) * kTranspose / static_cast<double>(problem.filter.outputs);
  }
  return by_pixels < by_outputs ? Lanes::kPixels : Lanes::kOutputs;
}

Tiling cut_tiles(const Problem& problem, DType dtype, Lanes lanes, int workers) {
  const gemm::RegisterTile registers = gemm::register_tile(dtype);
  const int64_t unit = lanes == Lanes::kPixels ? registers.columns : registers.rows;
  return {problem,
          ceil_div(problem.filter.outputs, registers.columns),
          {.most_pixels = tile_pixels(problem, dtype) / unit * unit,
           .least_pixels = 128,
           .pixel_unit = unit,
           .most_strips = Multiplier::kMaxTileOutputs / registers.columns,
           .groups = 1},
          problem.images,
          workers};
}

}  // namespace

Checked DensePass::cycles(const Problem& problem) {
  const gemm::Filter& filter = problem.filter;
  return Checked(ceil_div(problem.output_pixels(), 16)) * (filter.outputs + 4) *
         (filter.depth() + 4) * filter.groups * problem.images;
}

DensePass DensePass::fitting(const Forward& step, int workers, int64_t budget) {
  const DensePass best(step, workers, may_stage(step.problem, step.output.dtype));
  if (best.scratch_bytes() <= budget) return best;
  const DensePass unfolding(step, workers, false);
  return unfolding.scratch_bytes() < best.scratch_bytes() ? unfolding : best;
}

DensePass::DensePass(const Forward& step, int workers, bool stages)
    : problem_(step.problem),
      input_(&step.input),
      output_(step.output),
      lanes_(choose_lanes(problem_, input_, Map(&output_), stages)),
      planar_panel_(lanes_ == Lanes::kPixels ||
                    (input_.is_planar() && cost_of_turning(problem_) > 2 * kCostOfPlanarPanel)),
      tiling_(cut_tiles(problem_, output_.dtype, lanes_, workers)) {
  const DType dtype = output_.dtype;
  const int64_t pixels = tiling_.most_pixels();
  const int64_t depth = panel_depth(problem_);
  panel_stride_ = spread_stride(planar_panel_ ? pixels : depth, dtype);
  ScratchLayout worker;
  worker.add(kSizeOf<gemm::Lookahead>);
  if (stages && lanes_ == Lanes::kOutputs) stage_.emplace(problem_, pixels);
  panel_at_ =
      worker.add(stage_ ? stage_->bytes()
                        : (planar_panel_ ? depth : pixels) * panel_stride_ * real_bytes(dtype));
  sums_at_ = worker.add(Multiplier::sums_bytes(tiling_, dtype, depth == problem_.filter.depth()));
  worker_bytes_ = worker.bytes();
}

void DensePass::run(Executor& executor, const void* weights, std::byte* scratch) const {
  const Multiplier multiplier(problem_.filter, weights, output_, lanes_);
  const int64_t tiles = problem_.images * tiling_.tiles_per_image();
  with_real_of(output_.dtype, [&]<class Real>(Real /*type*/) {
    executor.parallel_for(tiles, tiling_.workers(), [&](int64_t item, int worker) {
      const Tile next = tiling_.tile(item + 1);
      compute<Real>(multiplier, tiling_.tile(item), item + 1 < tiles ? &next : nullptr,
                    scratch + worker * worker_bytes_);
    });
  });
}

template <class Real>
void DensePass::compute(const Multiplier& multiplier, const Tile& tile, const Tile* next,
                        std::byte* scratch) const {
  gemm::Lookahead& lookahead = *new (scratch) gemm::Lookahead;
  WindowStage::Pieces pieces;
  for (gemm::Cursor cursor(problem_.filter, tile.groups.begin); !cursor.done();) {
    const Panel<Real> panel = [&] {
      if constexpr (std::is_same_v<Real, float>) {
        if (stage_) return stage_->make_panel(input_, tile, cursor, pieces, scratch + panel_at_);
      }
      return make_panel(tile, cursor, reinterpret_cast<Real*>(scratch + panel_at_));
    }();
    lookahead.clear();
    if (!cursor.done()) {
      expect_panel(lookahead, tile, cursor);
    } else if (next != nullptr) {
      expect_panel(lookahead, *next, gemm::Cursor(problem_.filter, next->groups.begin));
    }
    multiplier.multiply(tile, panel, reinterpret_cast<Real*>(scratch + sums_at_), lookahead);
  }
}

// A 1x1 kernel that visits every pixel needs no copy, if the input is laid out as a panel is.
bool DensePass::reads_in_place(const Tile& tile) const {
  const auto is_identity = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.step.before == 0 && axis.step.stride == 1 &&
           axis.output == axis.input;
  };
  if (!is_identity(problem_.y) || !is_identity(problem_.x)) return false;
  if (!input_.is_real() || !input_.has_dense_rows()) return false;
  if (!planar_panel_) return input_.channel_stride() == 1;
  // Planes may crowd a few of the cache's sets, which many strips would feel.
  return input_.column_stride() == 1 && problem_.filter.outputs <= kFewOutputs &&
         tile.pixels.size() % gemm::register_tile(input_.dtype()).lanes == 0;
}

template <class Real>
Panel<Real> DensePass::make_panel(const Tile& tile, gemm::Cursor& cursor, Real* memory) const {
  const int64_t group = tile.groups.begin;
  const int64_t first = cursor.rows().begin;
  if (reads_in_place(tile)) {
    const Real* const data = input_.at<Real>(tile.image, cursor.run().begin, 0, tile.pixels.begin);
    while (cursor.fits_panel_from(first)) cursor.advance();
    return {{data, input_.column_stride(), input_.channel_stride()},
            group,
            {first, cursor.rows().begin}};
  }

  const Matrix<Real> panel = planar_panel_ ? Matrix<Real>{memory, 1, panel_stride_}
                                           : Matrix<Real>{memory, panel_stride_, 1};
  while (cursor.fits_panel_from(first)) {
    Patch patch{tile.image, tile.pixels, {cursor.tap(), cursor.tap()}, cursor.run()};
    Real* const start = panel.at(0, cursor.rows().begin - first);
    // With one tap, the runs follow each other in the panel as they do in the input.
    const bool pointwise = problem_.filter.taps() == 1;
    do {
      patch.taps.end = cursor.tap() + 1;
      patch.channels.end = cursor.run().end;
      cursor.advance();
    } while (cursor.fits_panel_from(first) && (pointwise || cursor.tap() > 0));
    unfold<Real>(problem_, input_, patch, {start, panel.row_stride, panel.column_stride});
  }
  const Range rows{first, cursor.rows().begin};
  if (lanes_ == Lanes::kPixels) clear_spare_lanes(panel, tile.pixels.size(), rows.size());
  return {panel, group, rows};
}

// The input that the panel from `cursor` on reads first.
void DensePass::expect_panel(gemm::Lookahead& lookahead, const Tile& tile,
                             gemm::Cursor cursor) const {
  // A brief product cannot hide the asking, and the processor follows a few streams by itself.
  constexpr int64_t kFollowedStreams = 32;
  const int64_t streams = input_.is_planar() ? problem_.filter.inputs : 1;
  if (problem_.filter.outputs <= kFewOutputs && streams <= kFollowedStreams) return;
  Range channels{cursor.run().end, cursor.run().end};
  if (cursor.tap() == 0) channels.begin = cursor.run().begin;
  for (const int64_t first = cursor.rows().begin; cursor.fits_panel_from(first); cursor.advance()) {
    channels.end = cursor.run().end;
  }
  if (channels.size() == 0) return;
  expect_windows(lookahead, problem_, input_, tile.image, channels, tile.pixels);
}

}  // namespace askew::conv
