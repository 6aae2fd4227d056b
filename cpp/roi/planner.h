// The sampling plan: turns the bins of any of the six operators into stencils.
//
// In an upright bin both liveness and shares are separable. So however many samples it has, it is a
// list of rows times a list of columns, in which samples that share a pixel share a tap. A rotated
// bin is a single row, whose columns are the corners of all its samples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "roi/accumulate.h"
#include "roi/formulas.h"
#include "roi/windows.h"

namespace askew::roi {

// Bins of one group that are planned together.
struct Block {
  static constexpr int64_t kMaxSide = 16;

  int64_t group;
  Range rows;
  Range columns;

  int64_t bins() const { return rows.size() * columns.size(); }
};

using Boxes = std::span<const Box>;

// One block of a few boxes. Its bins are numbered box by box, and then row by row.
struct Batch {
  // Boxes are added while there are no more bins than this.
  static constexpr int64_t kBins = 32;

  Block block;
  Boxes boxes;
  const Box* next;  // The first box of the batch that follows, or else any.

  // Calls visit(box, i, j, number).
  template <class Visit>
  void for_each_bin(const Visit& visit) const {
    int64_t number = 0;
    for (const Box& box : boxes) {
      for (int64_t i = block.rows.begin; i < block.rows.end; ++i) {
        for (int64_t j = block.columns.begin; j < block.columns.end; ++j)
          visit(box, i, j, number++);
      }
    }
  }
};

// Where stencils point, in elements.
struct Addressing {
  int64_t row_stride;  // These three are in the map.
  int64_t column_stride;
  int64_t class_stride;
  int64_t bin_slots;  // These two are in the tile.
  int64_t class_slots;
};

// Memory to prefetch while a bin is planned: a line for each lane, at the box's row. In bytes.
struct Lookahead {
  const std::byte* data = nullptr;
  int64_t first = 0;
  int64_t box_stride = 0;
  int64_t lane_stride = 0;
  int64_t lanes = 0;
};

// The most bins in a batch, times its classes.
inline constexpr int64_t kMaxPlannedBins = 1024;

// It holds a bounded number of stencils, and has the sweeps apply them whenever it is full. It is
// too large for the stack.
template <class Real>
class Planner {
 public:
  // With `windows`, the bins that fit one go there in place of the sweeps.
  Planner(const Problem& problem, Range classes, const Addressing& addressing,
          std::span<const Sweep<Real>> sweeps, WindowLoop* windows);

  // Runs the sweeps over a batch. Its bins take the tile's slots in order.
  void sweep(const Batch& batch, const Lookahead& ahead);

  // The live samples of an upright bin of the last batch. `kind` counts from the first class.
  int32_t samples(int64_t kind, int64_t bin) const {
    return samples_[bin * classes_.size() + kind];
  }

 private:
  using Taps = std::span<const Tap<Real>>;

  static constexpr int64_t kMaxBins = Block::kMaxSide * Block::kMaxSide;
  static constexpr int64_t kMaxTaps = 2048;
  // The most samples of a line that go into one stencil.
  static constexpr int64_t kPiece = 256;

  bool fits_grid(const Batch& batch) const;
  void plan_grid(const Box& box, const Block& block);
  template <bool kSlopes>
  void plan_upright(const Batch& batch, const Lookahead& ahead);
  void run_window(const Box& box, int64_t i, int64_t j, int64_t number);
  void plan_rotated(const Batch& batch);
  void plan_rotated_bin(const Box& box, const Bin& bin, int64_t slot);
  template <bool kSlopes>
  Taps add_taps(const Line& line, Range samples, int64_t pixels, int64_t stride, int64_t origin);
  void add(Taps rows, Taps columns, int64_t slot, Real scale, bool adds);
  void make_room(int64_t taps);
  void flush();

  const Problem& problem_;
  Range classes_;
  Addressing addressing_;
  std::span<const Sweep<Real>> sweeps_;
  WindowLoop* windows_;
  int64_t tap_count_ = 0;
  int64_t stencil_count_ = 0;
  FixedArray<Tap<Real>, kMaxTaps> taps_;
  FixedArray<Stencil<Real>, kMaxBins> stencils_;
  FixedArray<int32_t, kMaxPlannedBins> samples_;
  FixedArray<Point, kMaxPlannedBins> shifts_;
};

}  // namespace askew::roi
