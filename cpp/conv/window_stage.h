// The part of the input that a tile's windows cover, copied once, channels-last and with its
// padding. The product reads each window from there, where unfolding would copy a pixel for each of
// its taps.
#pragma once

#include <cstdint>
#include <span>

#include "base/fixed_array.h"
#include "conv/map.h"
#include "conv/multiplier.h"
#include "conv/problem.h"
#include "conv/tiling.h"
#include "gemm/filter.h"
#include "gemm/panel.h"

namespace askew::conv {

class WindowStage {
 public:
  // For tiles of up to `pixels`.
  WindowStage(const Problem& problem, int64_t pixels);

  // About how many pixels it copies for each of the output's.
  double copies() const;

  Checked bytes() const {
    return Checked(tile_pixels_) * kSizeOf<int32_t> + kCacheLine +
           slot_size_ * slots_ * kSizeOf<float>;
  }

  // What a panel keeps outside the stage.
  using Pieces = FixedArray<Range, gemm::kPanelDepth>;

  // Gives the rows from `cursor` on, as many as fit, and advances it. A tile's panels come in
  // order, with the same `memory`, and bytes() has not overflowed.
  Panel<float> make_panel(const Map& input, const Tile& tile, gemm::Cursor& cursor, Pieces& pieces,
                          std::byte* memory) const;

 private:
  void list_origins(Range pixels, int32_t* origins) const;
  void fill(const Map& input, const Tile& tile, Range run, float* slot) const;
  void fill_line(const Map& input, int64_t image, Range run, int64_t row, Range outputs,
                 float* line) const;

  const Problem& problem_;
  int64_t tile_pixels_;
  int64_t tile_rows_;  // Of the output.
  // In elements. A slot holds one run of channels, and a panel has at most two.
  int64_t pixel_size_;
  Checked line_size_;
  Checked slot_size_;
  int64_t slots_;
};

}  // namespace askew::conv
