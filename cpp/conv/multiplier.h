// The second half of a convolution, ordinary or deformable: from a panel of samples to the output.
#pragma once

#include <cstdint>

#include "base/copy_matrix.h"
#include "conv/map.h"
#include "conv/tiling.h"
#include "gemm/filter.h"
#include "gemm/lookahead.h"
#include "gemm/multiply.h"
#include "gemm/pack.h"

namespace askew::conv {

// What the lanes of the product's vectors hold. Both give the same bits.
enum class Lanes {
  kOutputs,
  kPixels,  // The panel's pixels are contiguous, and can be read up to a whole vector.
};

// A tile's samples for some consecutive rows of one group's filter.
template <class Real>
struct Panel {
  Matrix<const Real> samples;  // Pixels by rows.
  int64_t group;
  Range rows;
  gemm::Windows windows = {};  // Only for Lanes::kOutputs.
};

// The stride that has room for `count` samples of a `dtype` tensor in an odd number of cache lines,
// and so spreads a panel over all the cache's sets.
inline int64_t spread_stride(int64_t count, DType dtype) {
  const int64_t line = kCacheLine / real_bytes(dtype);
  return (ceil_div(count, line) | 1) * line;
}

// For Lanes::kPixels. The lanes after the last pixel are multiplied too, and subnormal leftovers
// would be slow.
template <class Real>
void clear_spare_lanes(Matrix<Real> samples, int64_t pixels, int64_t rows) {
  const int64_t end = round_up(pixels, gemm::register_tile(kFloatDType<Real>).lanes);
  for (int64_t i = pixels; i < end; ++i) {
    for (int64_t j = 0; j < rows; ++j) *samples.at(i, j) = 0;
  }
}

class Multiplier {
 public:
  // Wider layers are sampled once for each so many outputs, which bounds a worker's sums.
  static constexpr int64_t kMaxTileOutputs = 1024;

  // `weights` come from gemm::pack.
  Multiplier(const gemm::Filter& filter, const void* weights, const View& output, Lanes lanes);

  // The scratch memory in which a worker keeps a tile's sums from one panel to the next.
  static int64_t sums_bytes(const Tiling& tiling, DType dtype, bool one_panel);

  // A group's panels come in order. The first starts from the bias, and the last completes the
  // output.
  template <class Real>
  void multiply(const Tile& tile, const Panel<Real>& panel, Real* sums,
                gemm::Lookahead& lookahead) const;

 private:
  // The product for some outputs of the panel's group, from `strip` on, into a worker's `sums`.
  // With `padded`, its columns are rounded up to whole vectors.
  template <class Real>
  gemm::Product<Real> product_of(const Panel<Real>& panel, int64_t pixels, int64_t strip,
                                 int64_t outputs, Real* sums, bool padded) const;

  template <class Real>
  void expect_next_weights(const Tile& tile, const Panel<Real>& panel, int64_t strip,
                           gemm::Lookahead& lookahead) const;

  gemm::Filter filter_;
  gemm::PackedLayout layout_;
  const void* weights_;
  Map output_;
  Lanes lanes_;
  int64_t vector_;  // Its lanes.
};

}  // namespace askew::conv
