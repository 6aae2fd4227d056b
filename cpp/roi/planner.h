// The sampling plan: turns the bins of any of the six operators into stencils.
//
// In an upright bin both liveness and shares are separable. So however many samples it has, it is a
// list of rows times a list of columns, in which samples that share a pixel share a tap. A rotated
// bin is a single row, whose columns are the corners of all its samples.
#pragma once

#include <cstdint>
#include <span>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "roi/accumulate.h"
#include "roi/formulas.h"

namespace askew::roi {

// Bins of one group that are planned together.
struct Block {
  static constexpr int64_t kMaxSide = 16;

  int64_t group;
  Range rows;
  Range columns;

  int64_t bins() const { return rows.size() * columns.size(); }
};

// Where stencils point, in elements.
struct Addressing {
  int64_t row_stride;  // These three are in the map.
  int64_t column_stride;
  int64_t class_stride;
  int64_t bin_slots;  // These two are in the tile.
  int64_t class_slots;
};

// It holds a bounded number of stencils, and has the sweeps apply them whenever it is full. It is
// too large for the stack.
template <class Real>
class Planner {
 public:
  static constexpr int64_t kMaxClasses = 32;

  Planner(const Problem& problem, Range classes, const Addressing& addressing,
          std::span<const Sweep<Real>> sweeps);

  // Runs the sweeps over a block of one box. Its bins take the tile's slots row by row.
  void sweep(const Box& box, const Block& block);

  // The live samples of an upright bin of the last block. `kind` counts from the first class.
  int32_t samples(int64_t kind, int64_t bin) const { return samples_[kind * kMaxBins + bin]; }

 private:
  using Taps = std::span<const Tap<Real>>;

  static constexpr int64_t kMaxBins = Block::kMaxSide * Block::kMaxSide;
  static constexpr int64_t kMaxTaps = 2048;
  // The most samples of a line that go into one stencil.
  static constexpr int64_t kPiece = 256;

  bool plan_grid(const Box& box, const Block& block);
  void plan_upright(const Bin& bin, int64_t origin, int64_t slot);
  void plan_rotated(const Box& box, const Bin& bin, int64_t slot);
  Taps add_taps(const Line& line, Range samples, int64_t pixels, int64_t stride, int64_t origin);
  void add(const Stencil<Real>& stencil) { stencils_[stencil_count_++] = stencil; }
  void make_room(int64_t taps);
  void flush();

  const Problem& problem_;
  Range classes_;
  Addressing addressing_;
  std::span<const Sweep<Real>> sweeps_;
  int64_t tap_count_ = 0;
  int64_t stencil_count_ = 0;
  FixedArray<Tap<Real>, kMaxTaps + 2> taps_;  // add_taps() clears two more than it uses.
  FixedArray<Stencil<Real>, kMaxBins> stencils_;
  FixedArray<int32_t, kMaxClasses * kMaxBins> samples_;
};

}  // namespace askew::roi
