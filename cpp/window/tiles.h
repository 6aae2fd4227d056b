// Pooling on vectors of channels, for every type but float64 and any strides. A tensor that is not
// float32 with adjacent channels is copied into that form, a tile at a time.
#pragma once

#include <cstdint>

#include "base/context.h"
#include "base/sizes.h"
#include "window/pool_kernel.h"
#include "window/problem.h"

namespace askew::window {

// Cuts up the tensor that a call writes. Going backward, a tile repeats the windows that it shares
// with its neighbours, in the same order. So results do not depend on the cuts.
class Tiles {
 public:
  enum class Pass { kForward, kBackward };

  // No padded side exceeds WindowAxis::kMaxPaddedSize.
  Tiles(const PoolProblem& problem, const PoolKernels& kernels, Pass pass);

  // Whether a tile's copies are of a sensible size. A window that is too large rules that out.
  bool are_modest() const;

  // Tells whether a sum may have overflowed.
  bool run(Context& context);

 private:
  // The floats of the largest tile, in each of the tensors.
  struct Floats {
    Checked input;
    Checked output;
  };

  Floats floats_of(const Point& size) const;
  Checked working_bytes(const Point& size) const;
  Checked scratch_bytes() const;
  bool is_in_place(const Volume& volume) const;
  bool shrink(bool must);
  void compute(const Site& corner, float* scratch) const;

  const PoolProblem& problem_;
  PoolKernels kernels_;
  bool backward_;
  const Volume& result_;
  int64_t block_;  // Channels. The last block also takes those that fill no vector.
  Point size_;
};

}  // namespace askew::window
