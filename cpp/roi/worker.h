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

template <class Real>
class Worker {
 public:
  // `map` is the input or its gradient, and `memory` is laid out as the schedule says.
  Worker(const Problem& problem, const Schedule& schedule, const View& map, bool staged,
         const Slab& slab, std::byte* memory);

  // Each makes stencils point at an image: at its copy if the slab is staged, and else at itself.
  // A gradient's stage starts at zero, and close_gradient() copies it back.
  void open_input(int64_t image);
  void open_gradient(int64_t image);
  void close_gradient();

  // From then on, sweep() sets tile 0 to the bins' values, or sets tiles 1 and 2 to their slopes
  // along y and x, or adds tile 0 to the gradient.
  void gather_values();
  void gather_slopes();
  void scatter();

  void sweep(const Box& box, const Block& block);

  // Between tile 0 and the output or its gradient.
  void write_tile(const View& output, const Box& box, const Block& block) const;
  void read_tile(const View& grad_output, const Box& box, const Block& block) const;

  // The first lane of a class in a bin of the last block. Both count from 0 within the tile.
  const Real* lanes(int64_t tile, int64_t kind, int64_t bin) const {
    return tiles_ + (tile * tile_size_ + bin * pitch_ + kind * class_lanes_);
  }
  int32_t samples(int64_t kind, int64_t bin) const { return planner_->samples(kind, bin); }

 private:
  template <class Copy>
  void for_each_stage_matrix(const Copy& copy) const;
  template <class Copy>
  void for_each_tile_matrix(const View& pooled, const Box& box, const Block& block,
                            const Copy& copy) const;
  Sweep<Real> sweep_of(typename Sweep<Real>::Loop* loop, int64_t tile) const;
  void plan_for(size_t sweeps);

  const Problem& problem_;
  const View& map_;
  Nchw<std::byte> strides_;  // The map's, in elements.
  bool staged_;
  Slab slab_;
  Loops<Real> loops_;
  int64_t class_lanes_;
  int64_t pitch_;
  int64_t tile_size_;
  int64_t map_element_bytes_;
  std::byte* memory_;
  Real* tiles_;
  Real* stage_;
  int64_t image_ = 0;
  FixedArray<Sweep<Real>, 2> sweeps_{};
  Planner<Real>* planner_ = nullptr;
};

}  // namespace askew::roi
