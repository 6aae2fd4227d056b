// What one pass over a map keeps: which pixels are lit, and enough sums that a long stretch of a
// row can be added up without being read again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/sizes.h"
#include "heatmap/kernels.h"
#include "heatmap/problem.h"

namespace askew::heatmap {

class Survey {
 public:
  static int64_t bytes_for(const Map& map);

  Survey(const Map& map, Kernels kernels, std::byte* memory);

  // Each row is scanned once, by any thread, before it is asked about.
  void scan(int64_t row, double threshold) const;

  // A bit for each lit pixel, lowest first. Those past the row's end are 0.
  std::span<const uint64_t> bits(int64_t row) const {
    return {bits_ + row * blocks_, static_cast<size_t>(blocks_)};
  }

  // For at least one column. NaN counts as 0.
  double sum(int64_t row, Range columns) const;

 private:
  // A row's blocks are the nodes from `blocks_` on, and node i is the sum of 2 i and 2 i + 1.
  // Running totals would be subtracted, and so let one huge pixel spoil the rest of its row.
  double* tree(int64_t row) const { return trees_ + row * 2 * blocks_; }

  Map map_;
  Kernels kernels_;
  int64_t blocks_;  // In a row.
  uint64_t* bits_;
  double* trees_;
};

}  // namespace askew::heatmap
