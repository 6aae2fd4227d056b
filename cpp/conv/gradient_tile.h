// The output's gradient over a tile of pixels, and its products with the weights and the samples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/copy_matrix.h"
#include "conv/lanewise.h"
#include "conv/map.h"
#include "conv/slices.h"
#include "gemm/lookahead.h"

namespace askew::conv {

// What one worker holds of it: the outputs that the current slice's channels lead to, in the order
// that suits one of the two products.
template <class Real>
class GradientTile {
 public:
  enum class Use { kTimesWeights, kTimesSamples };

  // For tiles of up to `capacity` pixels.
  static Checked bytes(const Slicing& slicing, Use use, int64_t capacity);
  GradientTile(const Slicing& slicing, Use use, int64_t capacity, const Map& grad_output,
               std::byte* memory);

  void move_to(int64_t image, Range pixels);

  // The channels of the output's gradient that a slice needs.
  Range outputs_of(const Slice& slice) const;

  // The gradient of the samples at the `chosen` pixels, which are in ascending order and not none.
  // That of pixel i is left in row rows[i] of `panel`.
  void times_weights(const Slice& slice, const Real* weights, std::span<const int32_t> chosen,
                     int32_t* rows, Matrix<Real> panel, gemm::Lookahead& lookahead);

  // Adds the tile's terms to some rows of the weights' gradient; to all, if it is lanewise. The
  // panel has a row of samples for each pixel, and is read to the end of the slice's last strip.
  void times_samples(const Slice& slice, Matrix<const Real> panel, Range rows, Real* sums,
                     gemm::Lookahead& lookahead);

 private:
  void load(const Slice& slice);
  void load_lanes(const Slice& slice);
  LaneGradient<Real> lanes(Range pixels) const;

  const Slicing& slicing_;
  Use use_;
  int64_t capacity_;
  const Map& grad_output_;
  LanewiseKernels<Real> lanewise_ = lanewise_kernels<Real>();
  Real* data_;
  int64_t image_ = 0;
  Range pixels_;
  int64_t loaded_ = -1;  // The group, or if it is lanewise, the run's first channel.
};

}  // namespace askew::conv
