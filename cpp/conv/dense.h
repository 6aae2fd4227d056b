// Ordinary convolution on the CPU as a matrix product: unfold or stage a panel, multiply it while
// it is in cache, and repeat.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/executor.h"
#include "conv/map.h"
#include "conv/multiplier.h"
#include "conv/primitives.h"
#include "conv/tiling.h"
#include "conv/window_stage.h"
#include "gemm/filter.h"
#include "gemm/lookahead.h"

namespace askew::conv {

class DensePass {
 public:
  // About how long one thread takes.
  static Checked cycles(const Problem& problem);

  // The fastest that needs at most `budget` bytes, or else the smallest. `step` outlives it. It may
  // use fewer workers.
  static DensePass fitting(const Forward& step, int workers, int64_t budget);

  int64_t scratch_bytes() const { return tiling_.workers() * worker_bytes_; }

  // `weights` come from gemm::pack.
  void run(Executor& executor, const void* weights, std::byte* scratch) const;

 private:
  DensePass(const Forward& step, int workers, bool stages);

  template <class Real>
  void compute(const Multiplier& multiplier, const Tile& tile, const Tile* next,
               std::byte* scratch) const;

  // Fills a panel with the rows from `cursor` on, as many as fit, and advances it.
  template <class Real>
  Panel<Real> make_panel(const Tile& tile, gemm::Cursor& cursor, Real* memory) const;

  bool reads_in_place(const Tile& tile) const;
  void expect_panel(gemm::Lookahead& lookahead, const Tile& tile, gemm::Cursor cursor) const;

  const Problem& problem_;
  Map input_;
  const View& output_;
  Lanes lanes_;
  bool planar_panel_;  // Whether its pixels are contiguous, and not its rows.
  Tiling tiling_;
  std::optional<WindowStage> stage_;  // If there is one, it takes the place of the panel.
  int64_t panel_stride_ = 0;          // The one that is not 1.
  // In bytes.
  int64_t panel_at_ = 0;
  int64_t sums_at_ = 0;
  int64_t worker_bytes_ = 0;
};

}  // namespace askew::conv
