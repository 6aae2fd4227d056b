#include "roi/worker.h"

#include <algorithm>
#include <new>
#include <utility>

#include "base/copy_matrix.h"
#include "base/prefetch.h"
#include "base/reals.h"
#include "base/stretches.h"

namespace askew::roi {
namespace {

// So many pixels of a stage stay in cache while their lanes are filled in turn, and are a long
// enough run of each plane for the hardware to prefetch.
constexpr int64_t kPixelsAtOnce = 2048;

// Several groups of a channels-last map are a few bytes from each of many lines, which it cannot.
constexpr int64_t kPixelsAhead = 4;

}  // namespace

std::byte* Workspaces::of(int worker) {
  const WorkerLayout& layout = schedule_.layout();
  std::byte* const own = memory_ + worker * layout.bytes;
  // Lanes that only fill a vector are ignored, but a stray denormal in one would be slow.
  if (staged_ && schedule_.pads() && !std::exchange(used_[worker], true)) {
    std::fill(own + layout.tiles, own + layout.bytes, std::byte{0});
  }
  return own;
}

template <class Real>
Worker<Real>::Worker(const Problem& problem, const View& map, const View& pooled, const Slab& slab,
                     Workspaces& workspaces, int id)
    : problem_(problem),
      map_(map),
      pooled_(pooled),
      strides_(&map),
      pooled_strides_(&pooled),
      staged_(workspaces.staged()),
      slab_(slab),
      class_lanes_(slab.lanes_per_class()),
      pitch_(workspaces.schedule().pitch()),
      tile_size_(workspaces.schedule().tile_size()),
      element_bytes_(size_of(map.dtype)) {
  const Schedule& schedule = workspaces.schedule();
  std::byte* const memory = workspaces.of(id);
  tiles_ = reinterpret_cast<Real*>(memory + schedule.layout().tiles);
  stage_ = reinterpret_cast<Real*>(memory + schedule.layout().stage);

  const auto loops = Loops<Real>::of(staged_ ? kFloatDType<Real> : map.dtype);
  const bool padded = staged_ && slab.classes.size() == 1;
  const int64_t lane_stride = staged_ ? 1 : problem.groups() * strides_.channel_stride;
  const bool slopes = schedule.pass() == Pass::kOffsetGradient;
  for (const int64_t i : {0, 1}) {
    sweeps_[i] = {.loop = schedule.pass() == Pass::kInputGradient ? loops.scatter : loops.gather,
                  .map = nullptr,
                  .lanes = padded ? round_up(class_lanes_, loops.vector_lanes) : class_lanes_,
                  .lane_stride = lane_stride,
                  .tile = tiles_ + (slopes ? 1 + i : 0) * tile_size_,
                  .ahead = nullptr};
  }
  if (slopes) sweeps_[0].row_weight = sweeps_[1].column_weight = kSlope;
  const Addressing addressing{
      .row_stride = staged_ ? problem.x.pixels * pitch_ : strides_.row_stride,
      .column_stride = staged_ ? pitch_ : strides_.column_stride,
      .class_stride = class_lanes_ * lane_stride,
      .bin_slots = pitch_,
      .class_slots = class_lanes_};
  planner_ = new (memory)
      Planner<Real>(problem, slab.classes, addressing, {sweeps_.begin(), slopes ? 2U : 1U},
                    window_loop(problem, schedule.pass(), map));
}

// Calls copy(part of the map, the same part of the stage, rows, columns). The stage is
// [group][pixel][lane].
template <class Real>
template <class Copy>
void Worker<Real>::for_each_stage_matrix(const Copy& copy) const {
  const int64_t pixels = problem_.pixels();
  const int64_t groups = slab_.groups.size();
  const int64_t lane_stride = problem_.groups() * strides_.channel_stride;
  const int64_t origin = image_ * strides_.image_stride + slab_.lanes.begin * lane_stride +
                         slab_.groups.begin * strides_.channel_stride;
  for (int64_t done = 0; done < pixels; done += kPixelsAtOnce) {
    const Stretches parts(strides_, problem_.x.pixels,
                          {done, std::min(done + kPixelsAtOnce, pixels)});
    for (Stretch part = parts.first(); part.count > 0; part = parts.after(part)) {
      const int64_t first =
          origin + part.row * strides_.row_stride + part.column * strides_.column_stride;
      Real* const staged = stage_ + (done + part.index) * pitch_;
      if (groups == 1) {
        copy({map_, first, strides_.column_stride, lane_stride}, {staged, pitch_, 1}, part.count,
             slab_.lanes.size());
        continue;
      }
      for (int64_t i = 0; i < part.count; ++i) {
        const int64_t ahead =
            first + std::min(i + kPixelsAhead, part.count - 1) * strides_.column_stride;
        for (int64_t lane = 0; lane < slab_.lanes.size(); ++lane) {
          prefetch(strides_.data, (ahead + lane * lane_stride) * element_bytes_);
          prefetch(strides_.data, (ahead + lane * lane_stride + groups - 1) * element_bytes_);
        }
        copy({map_, first + i * strides_.column_stride, strides_.channel_stride, lane_stride},
             {staged + i * pitch_, pixels * pitch_, 1}, groups, slab_.lanes.size());
      }
    }
  }
}

template <class Real>
void Worker<Real>::open_input(int64_t image) {
  image_ = image;
  if (!staged_) return;
  for_each_stage_matrix([&](const ViewMatrix& from, Matrix<Real> to, int64_t rows, int64_t lanes) {
    read_matrix(from, to, rows, lanes);
  });
}

template <class Real>
void Worker<Real>::open_gradient(int64_t image) {
  image_ = image;
  if (!staged_) return;
  std::fill_n(stage_, slab_.groups.size() * problem_.pixels() * pitch_, Real{0});
}

template <class Real>
void Worker<Real>::close_gradient() {
  if (!staged_) return;
  for_each_stage_matrix([](const ViewMatrix& to, Matrix<Real> from, int64_t rows, int64_t lanes) {
    write_matrix<Real>(from, to, rows, lanes);
  });
}

template <class Real>
int64_t Worker<Real>::first_pooled(const Box& box, const Block& block) const {
  const Nchw<std::byte>& strides = pooled_strides_;
  return box.row * strides.image_stride + slab_.lanes.begin * strides.channel_stride +
         block.rows.begin * strides.row_stride + block.columns.begin * strides.column_stride;
}

// `wanted` is the box whose part of the pooled tensor will be touched next.
template <class Real>
void Worker<Real>::sweep(const Batch& batch, const Box& wanted) {
  const Block& block = batch.block;
  void* map = nullptr;
  if (staged_) {
    map = stage_ + (block.group - slab_.groups.begin) * problem_.pixels() * pitch_;
  } else {
    const int64_t channel = slab_.lanes.begin * problem_.groups() + block.group;
    const int64_t first = image_ * strides_.image_stride + channel * strides_.channel_stride;
    map = strides_.data + first * element_bytes_;
  }
  // One run is prefetched while stencils are applied, and a line of each channel while they are
  // made.
  const bool is_one_run = pooled_strides_.channel_stride == block.bins();
  for (Sweep<Real>& each : sweeps_) {
    each.map = map;
    each.ahead = is_one_run ? pooled_strides_.data + first_pooled(wanted, block) * element_bytes_
                            : reinterpret_cast<const std::byte*>(tiles_);
  }
  Lookahead ahead;
  if (block.bins() == 1 && !is_one_run && pooled_strides_.channel_stride != 1) {
    const int64_t box_stride = pooled_strides_.image_stride;
    ahead = {.data = pooled_strides_.data,
             .first = (first_pooled(wanted, block) - batch.boxes.front().row * box_stride) *
                      element_bytes_,
             .box_stride = box_stride * element_bytes_,
             .lane_stride = pooled_strides_.channel_stride * element_bytes_,
             .lanes = slab_.lanes.size()};
  }
  planner_->sweep(batch, ahead);
}

// Calls copy(part of the pooled tensor, the same part of tile 0, bins, lanes).
template <class Real>
template <class Copy>
void Worker<Real>::for_each_tile_matrix(const Batch& batch, const Copy& copy) const {
  const Nchw<std::byte>& strides = pooled_strides_;
  const Block& block = batch.block;
  const int64_t lanes = slab_.lanes.size();
  const int64_t boxes = std::ssize(batch.boxes);
  const Box& first = batch.boxes.front();
  const auto skips = [](const Box& a, const Box& b) { return b.row != a.row + 1; };
  if (block.bins() == 1 &&
      std::adjacent_find(batch.boxes.begin(), batch.boxes.end(), skips) == batch.boxes.end()) {
    return copy({pooled_, first_pooled(first, block), strides.image_stride, strides.channel_stride},
                {tiles_, pitch_, 1}, boxes, lanes);
  }
  const int64_t run =
      strides.has_dense_rows(block.columns.size()) ? block.bins() : block.columns.size();
  Real* tile = tiles_;
  for (const Box& box : batch.boxes) {
    for (int64_t row = 0; row * run < block.bins(); ++row, tile += run * pitch_) {
      copy({pooled_, first_pooled(box, block) + row * strides.row_stride, strides.column_stride,
            strides.channel_stride},
           {tile, pitch_, 1}, run, lanes);
    }
  }
}

template <class Real>
void Worker<Real>::read_tile(const Batch& batch) const {
  for_each_tile_matrix(batch, [](const ViewMatrix& from, Matrix<Real> to, int64_t bins,
                                 int64_t lanes) { read_matrix(from, to, bins, lanes); });
}

template <class Real>
void Worker<Real>::pool(const Batch& batch) {
  sweep(batch, batch.boxes.front());
  for_each_tile_matrix(batch, [](const ViewMatrix& to, Matrix<Real> from, int64_t bins,
                                 int64_t lanes) { write_matrix<Real>(from, to, bins, lanes); });
}

template <class Real>
void Worker<Real>::scatter(const Batch& batch) {
  read_tile(batch);
  sweep(batch, *batch.next);
}

template <class Real>
void Worker<Real>::find_slopes(const Batch& batch) {
  sweep(batch, batch.boxes.front());
  read_tile(batch);
}

template class Worker<float>;
template class Worker<double>;

}  // namespace askew::roi
