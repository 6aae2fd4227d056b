#include "roi/worker.h"

#include <algorithm>
#include <new>

#include "base/copy_matrix.h"
#include "base/reals.h"
#include "base/stretches.h"

namespace askew::roi {
namespace {

// So many pixels of a stage stay in the first-level cache while their lanes are filled in turn.
constexpr int64_t kPixelsAtOnce = 192;

}  // namespace

template <class Real>
Worker<Real>::Worker(const Problem& problem, const Schedule& schedule, const View& map, bool staged,
                     const Slab& slab, std::byte* memory)
    : problem_(problem),
      map_(map),
      strides_(&map),
      staged_(staged),
      slab_(slab),
      loops_(Loops<Real>::of(staged ? kFloatDType<Real> : map.dtype)),
      class_lanes_(slab.lanes_per_class()),
      pitch_(schedule.pitch()),
      tile_size_(schedule.tile_size()),
      map_element_bytes_(size_of(map.dtype)),
      memory_(memory),
      tiles_(reinterpret_cast<Real*>(memory + schedule.layout().tiles)),
      stage_(reinterpret_cast<Real*>(memory + schedule.layout().stage)) {}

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
    // Lanes that only fill the last vector are ignored, but a stray denormal would be slow.
    const int64_t last = lanes - lanes % loops_.vector_lanes;
    for (int64_t i = 0; i < rows && last < lanes; ++i) {
      std::fill_n(to.at(i, last), loops_.vector_lanes, Real{0});
    }
    read_matrix(from, to, rows, lanes);
  });
}

template <class Real>
void Worker<Real>::open_gradient(int64_t image) {
  image_ = image;
  if (!staged_) return;
  std::fill_n(stage_, slab_.groups.size() * problem_.pixels() * pitch_, Real{0});
  std::fill_n(tiles_, tile_size_, Real{0});
}

template <class Real>
void Worker<Real>::close_gradient() {
  if (!staged_) return;
  for_each_stage_matrix([](const ViewMatrix& to, Matrix<Real> from, int64_t rows, int64_t lanes) {
    write_matrix<Real>(from, to, rows, lanes);
  });
}

template <class Real>
Sweep<Real> Worker<Real>::sweep_of(typename Sweep<Real>::Loop* loop, int64_t tile) const {
  const bool padded = staged_ && slab_.classes.size() == 1;
  return {.loop = loop,
          .map = nullptr,
          .lanes = padded ? round_up(class_lanes_, loops_.vector_lanes) : class_lanes_,
          .lane_stride = staged_ ? 1 : problem_.groups() * strides_.channel_stride,
          .tile = tiles_ + tile * tile_size_};
}

template <class Real>
void Worker<Real>::plan_for(size_t sweeps) {
  const Addressing addressing{
      .row_stride = staged_ ? problem_.x.pixels * pitch_ : strides_.row_stride,
      .column_stride = staged_ ? pitch_ : strides_.column_stride,
      .class_stride = class_lanes_ * sweeps_[0].lane_stride,
      .bin_slots = pitch_,
      .class_slots = class_lanes_};
  planner_ =
      new (memory_) Planner<Real>(problem_, slab_.classes, addressing, {sweeps_.begin(), sweeps});
}

template <class Real>
void Worker<Real>::gather_values() {
  sweeps_[0] = sweep_of(loops_.gather, 0);
  plan_for(1);
}

template <class Real>
void Worker<Real>::gather_slopes() {
  sweeps_ = {{sweep_of(loops_.gather, 1), sweep_of(loops_.gather, 2)}};
  sweeps_[0].row_weight = sweeps_[1].column_weight = kSlope;
  plan_for(2);
}

template <class Real>
void Worker<Real>::scatter() {
  sweeps_[0] = sweep_of(loops_.scatter, 0);
  plan_for(1);
}

template <class Real>
void Worker<Real>::sweep(const Box& box, const Block& block) {
  if (staged_) {
    sweeps_[0].map = stage_ + (block.group - slab_.groups.begin) * problem_.pixels() * pitch_;
  } else {
    const int64_t channel = slab_.lanes.begin * problem_.groups() + block.group;
    const int64_t first = image_ * strides_.image_stride + channel * strides_.channel_stride;
    sweeps_[0].map = strides_.data + first * map_element_bytes_;
  }
  sweeps_[1].map = sweeps_[0].map;
  planner_->sweep(box, block);
}

// Calls copy(part of the tensor, the same part of the tile, bins, lanes).
template <class Real>
template <class Copy>
void Worker<Real>::for_each_tile_matrix(const View& pooled, const Box& box, const Block& block,
                                        const Copy& copy) const {
  const Nchw<std::byte> strides(&pooled);
  const int64_t first =
      box.row * strides.image_stride + slab_.lanes.begin * strides.channel_stride +
      block.rows.begin * strides.row_stride + block.columns.begin * strides.column_stride;
  const int64_t run =
      strides.has_dense_rows(block.columns.size()) ? block.bins() : block.columns.size();
  for (int64_t done = 0, row = 0; done < block.bins(); done += run, ++row) {
    copy({pooled, first + row * strides.row_stride, strides.column_stride, strides.channel_stride},
         {tiles_ + done * pitch_, pitch_, 1}, run, slab_.lanes.size());
  }
}

template <class Real>
void Worker<Real>::write_tile(const View& output, const Box& box, const Block& block) const {
  for_each_tile_matrix(output, box, block,
                       [](const ViewMatrix& to, Matrix<Real> from, int64_t bins, int64_t lanes) {
                         write_matrix<Real>(from, to, bins, lanes);
                       });
}

template <class Real>
void Worker<Real>::read_tile(const View& grad_output, const Box& box, const Block& block) const {
  for_each_tile_matrix(grad_output, box, block,
                       [](const ViewMatrix& from, Matrix<Real> to, int64_t bins, int64_t lanes) {
                         read_matrix(from, to, bins, lanes);
                       });
}

template class Worker<float>;
template class Worker<double>;

}  // namespace askew::roi
