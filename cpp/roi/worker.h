// One thread's work on one slab: its stage, its tiles and its planner.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/view.h"
#include "roi/accumulate.h"
#include "roi/planner.h"
#include "roi/schedule.h"

namespace askew::roi {

// The memory of all the workers in a pass.
class Workspaces {
 public:
  Workspaces(const Schedule& schedule, Boxes boxes, std::byte* memory)
      : schedule_(schedule), staged_(schedule.stages(boxes)), memory_(memory) {}

  const Schedule& schedule() const { return schedule_; }
  bool staged() const { return staged_; }
  std::byte* of(int worker);

 private:
  const Schedule& schedule_;
  bool staged_;
  std::byte* memory_;
  FixedArray<bool, Executor::kMaxThreads> used_{};
};

template <class Real>
class Worker {
 public:
  // `map` is the input or its gradient, and `pooled` the output or its.
  Worker(const Problem& problem, const View& map, const View& pooled, const Slab& slab,
         Workspaces& workspaces, int id);

  // Each makes stencils point at an image: at its copy if the slab is staged, and else at itself.
  // A gradient's stage starts at zero, and close_gradient() copies it back.
  void open_input(int64_t image);
  void open_gradient(int64_t image);
  void close_gradient();

  // Writes a batch of the output.
  void pool(const Batch& batch);

  // Adds what a batch of the output's gradient gives to the input's.
  void scatter(const Batch& batch);

  // Sets tile 0 to the output's gradient, and tiles 1 and 2 to the slopes along y and x.
  void find_slopes(const Batch& batch);

  // The first lane of a class in a bin of the last batch. Both count from 0 within the tile.
  const Real* lanes(int64_t tile, int64_t kind, int64_t bin) const {
    return tiles_ + (tile * tile_size_ + bin * pitch_ + kind * class_lanes_);
  }
  int32_t samples(int64_t kind, int64_t bin) const { return planner_->samples(kind, bin); }

 private:
  template <class Copy>
  void for_each_stage_matrix(const Copy& copy) const;
  template <class Copy>
  void for_each_tile_matrix(const Batch& batch, const Copy& copy) const;
  int64_t first_pooled(const Box& box, const Block& block) const;
  void read_tile(const Batch& batch) const;
  void sweep(const Batch& batch, const Box& wanted);

  const Problem& problem_;
  const View& map_;
  const View& pooled_;
  Nchw<std::byte> strides_;  // The map's, in elements.
  Nchw<std::byte> pooled_strides_;
  bool staged_;
  Slab slab_;
  int64_t class_lanes_;
  int64_t pitch_;
  int64_t tile_size_;
  int64_t element_bytes_;
  Real* tiles_;
  Real* stage_;
  int64_t image_ = 0;
  FixedArray<Sweep<Real>, 2> sweeps_{};
  Planner<Real>* planner_;
};

}  // namespace askew::roi
