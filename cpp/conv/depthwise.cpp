#include "conv/depthwise.h"

#include <algorithm>

#include "base/caches.h"
#include "base/scratch.h"
#include "gemm/multiply.h"

namespace askew::conv {
namespace {

// How many parts to cut an axis into, so that each stages about `positions`.
int64_t parts_of(const WindowAxis& axis, int64_t positions) {
  return ceil_div(axis.output, StagedAxis::outputs_for(axis, positions));
}

// Calls visit(row, first pixel, pixels) for each part of a rectangle that is evenly spaced in
// `map`. Pixels are counted within the rectangle.
template <class Visit>
void for_each_line(const Map& map, Range rows, Range columns, const Visit& visit) {
  if (columns.size() == map.view().shape[3] && map.has_dense_rows()) {
    return visit(rows.begin, 0, rows.size() * columns.size());
  }
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    visit(row, (row - rows.begin) * columns.size(), columns.size());
  }
}

template <class T>
Block<T> block_in(const Map& map, int64_t image, int64_t channel, Range rows, Range columns) {
  return {map.at<T>(image, channel, rows.begin, columns.begin), map.row_stride(),
          map.column_stride(), rows, columns};
}

}  // namespace

bool DepthwisePass::suits(const gemm::Filter& filter) {
  return filter.inputs == 1 && filter.groups > 1 && filter.outputs <= 4 &&
         filter.width <= kMaxSweptWidth;
}

Checked DepthwisePass::cycles(const Problem& problem) {
  const Checked per_vector = Checked(problem.output_pixels()) * 2 * (problem.filter.taps() + 3) +
                             Checked(problem.is_sparse() ? 0 : problem.input_pixels()) * 12;
  return per_vector * ceil_div(problem.outputs(), 8) * problem.images;
}

DepthwisePass::DepthwisePass(const Forward& step, int workers)
    : problem_(step.problem),
      input_(&step.input),
      output_(&step.output),
      layout_(problem_.filter, output_.dtype()),
      lanes_(gemm::register_tile(output_.dtype()).lanes),
      workers_(workers) {
  const auto can_sweep = [&](const Map& map) {
    return map.is_real() && map.channel_stride() == 1 && problem_.channels() >= lanes_;
  };
  stages_input_ = !can_sweep(input_);
  stages_output_ = !can_sweep(output_) || problem_.filter.outputs > 1;
  if (stages_input_ || stages_output_) {
    cut_for_staging();
  } else {
    cut_for_sweeping();
  }
  workers_ = static_cast<int>(std::min<int64_t>(workers, pieces()));

  const int64_t rows = ceil_div(problem_.y.output, row_parts_);
  const int64_t columns =
      std::min(ceil_div(ceil_div(problem_.x.output, column_unit_), column_parts_) * column_unit_,
               problem_.x.output);
  const int64_t vectors = ceil_div(problem_.channels() / lanes_, channel_parts_) +
                          (problem_.channels() % lanes_ != 0 ? 1 : 0);
  const Checked pixel_bytes = Checked(vectors) * lanes_ * real_bytes(output_.dtype());
  ScratchLayout worker;
  if (stages_input_) {
    worker.add(pixel_bytes * StagedAxis::most_places(problem_.y, rows) *
               StagedAxis::most_places(problem_.x, columns));
  }
  if (stages_output_) output_at_ = worker.add(pixel_bytes * rows * columns);
  worker_bytes_ = worker.bytes();
}

void DepthwisePass::cut_for_sweeping() {
  // Two rows share most of their pixels while those are in the first-level cache.
  row_parts_ = std::min(problem_.y.output, round_up(ceil_div(problem_.y.output, 2), workers_));
  column_parts_ = std::clamp<int64_t>(workers_ / (problem_.images * row_parts_), 1,
                                      ceil_div(problem_.x.output, kSweptColumns));
}

void DepthwisePass::cut_for_staging() {
  // Of the input. The margins, which neighbouring pieces both stage, make smaller ones wasteful.
  const int64_t stage_bytes = 2 * caches().first;
  constexpr int64_t kMostWidth = 256;
  constexpr int64_t kLeastHeight = 16;
  // Planes are read in long runs, a vector of them at a time. Interleaved channels come in lines.
  const int64_t least_vectors = input_.is_planar() && output_.is_planar() ? 1 : 4;
  constexpr int64_t kMostVectors = 8;

  const WindowAxis& y = problem_.y;
  const WindowAxis& x = problem_.x;
  const int64_t room = stage_bytes / (lanes_ * real_bytes(output_.dtype()));  // In vectors.
  // A whole set of the kernel's columns may be too wide to stage.
  if (stages_input_ && (StagedAxis::gathers(x) || x.step.stride > kMostWidth / kSweptColumns)) {
    column_unit_ = 1;
  }
  column_parts_ = std::min(parts_of(x, kMostWidth), ceil_div(x.output, column_unit_));
  const int64_t width = ceil_div(std::max(x.input, x.output), column_parts_);
  row_parts_ = parts_of(y, std::max(room / least_vectors / width, kLeastHeight));
  const int64_t height = ceil_div(std::max(y.input, y.output), row_parts_);
  channel_parts_ = ceil_div(std::max<int64_t>(problem_.channels() / lanes_, 1),
                            std::clamp(room / 2 / width / height, least_vectors, kMostVectors));
}

// Each piece continues the memory of the last.
DepthwisePass::Piece DepthwisePass::piece(int64_t index) const {
  const auto take = [&](int64_t parts) {
    const int64_t part = index % parts;
    index /= parts;
    return part;
  };
  const bool planar = input_.is_planar();
  int64_t channel_part = planar ? 0 : take(channel_parts_);
  const Range blocks =
      even_part(ceil_div(problem_.x.output, column_unit_), column_parts_, take(column_parts_));
  const Range rows = even_part(problem_.y.output, row_parts_, take(row_parts_));
  if (planar) channel_part = take(channel_parts_);
  // The last part also takes the channels that fill no vector.
  const Range vectors = even_part(problem_.channels() / lanes_, channel_parts_, channel_part);
  return {
      .image = index,
      .rows = rows,
      .columns = {blocks.begin * column_unit_,
                  std::min(blocks.end * column_unit_, problem_.x.output)},
      .channels = {vectors.begin * lanes_,
                   channel_part + 1 < channel_parts_ ? vectors.end * lanes_ : problem_.channels()}};
}

void DepthwisePass::run(Executor& executor, const void* weights, std::byte* scratch) const {
  with_real_of(output_.dtype(), [&]<class Real>(Real /*type*/) {
    executor.parallel_for(pieces(), workers_, [&](int64_t item, int worker) {
      compute(piece(item), static_cast<const Real*>(weights), scratch + worker * worker_bytes_);
    });
  });
}

template <class Real>
Block<const Real> DepthwisePass::load(const Piece& piece, const StagedAxis& y, const StagedAxis& x,
                                      Real* stage) const {
  const Range rows = y.places();
  const Range columns = x.places();
  if (rows.size() == 0 || columns.size() == 0) return {};
  if (!stages_input_) {
    return block_in<const Real>(input_, piece.image, piece.channels.begin, rows, columns);
  }
  const int64_t channels = piece.channels.size();
  const int64_t stride = round_up(channels, lanes_);
  if (channels < lanes_) std::fill_n(stage, rows.size() * columns.size() * stride, Real{0});
  const auto copy = [&](int64_t row, const Strand& across, int64_t pixel, int64_t pixels) {
    ViewMatrix from =
        input_.pixels_by_channels(piece.image, piece.channels.begin, row, across.first);
    from.row_stride *= across.step;
    read_matrix<Real>(from, {stage + pixel * stride, stride, 1}, pixels, channels);
  };
  if (y.gathered() || x.gathered()) {
    y.for_each_strand([&](const Strand& down) {
      x.for_each_strand([&](const Strand& across) {
        for (int64_t i = 0; i < down.places.size(); ++i) {
          const int64_t line = (down.places.begin + i - rows.begin) * columns.size();
          copy(down.first + i * down.step, across, line + across.places.begin - columns.begin,
               across.places.size());
        }
      });
    });
  } else {
    for_each_line(input_, rows, columns, [&](int64_t row, int64_t pixel, int64_t pixels) {
      copy(row, {columns.begin, 1, columns}, pixel, pixels);
    });
  }
  return {stage, columns.size() * stride, stride, rows, columns};
}

template <class Real>
void DepthwisePass::compute(const Piece& piece, const Real* weights, std::byte* scratch) const {
  const int64_t channels = piece.channels.size();
  const int64_t stride = round_up(channels, lanes_);
  Real* const stage = reinterpret_cast<Real*>(scratch + output_at_);
  const StagedAxis y(problem_.y, piece.rows, stages_input_);
  const StagedAxis x(problem_.x, piece.columns, stages_input_);
  Sweep<Real> job{.y = y.window(),
                  .x = x.window(),
                  .input = load(piece, y, x, reinterpret_cast<Real*>(scratch)),
                  .output = stages_output_
                                ? Block<Real>{stage, piece.columns.size() * stride, stride,
                                              piece.rows, piece.columns}
                                : block_in<Real>(output_, piece.image, piece.channels.begin,
                                                 piece.rows, piece.columns),
                  .channels = std::max(channels, lanes_),
                  .weights = nullptr,
                  .weight_stride = layout_.row_size};

  const int64_t multiplier = problem_.filter.outputs;
  for (int64_t output = 0; output < multiplier; ++output) {
    job.weights = weights + output * layout_.rows * layout_.row_size + piece.channels.begin;
    sweep(job);
    if (!stages_output_) continue;
    for_each_line(
        output_, piece.rows, piece.columns, [&](int64_t row, int64_t pixel, int64_t pixels) {
          ViewMatrix to = output_.pixels_by_channels(
              piece.image, piece.channels.begin * multiplier + output, row, piece.columns.begin);
          to.column_stride *= multiplier;
          write_matrix<Real>({stage + pixel * stride, stride, 1}, to, pixels, channels);
        });
  }
}

}  // namespace askew::conv
