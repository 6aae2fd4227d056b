// The transpose of a convolution, which is also its input's gradient, as forward passes.
//
// Tap t of window u lands on u * stride + t * dilation - before. Taps whose t * dilation are equal
// modulo the stride land on the same positions, and no others do. Each such *phase* is an ordinary
// convolution of stride 1, by its taps in reverse, into every stride-th position. No product is
// wasted on the zeros between, and there are at most as many phases as taps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "conv/primitives.h"
#include "conv/sequence.h"

namespace askew::conv {

// The phases of one axis. Phase p has the taps p, p + period and so on.
struct Phases {
  int64_t kernel;
  int64_t period;
  int64_t dilation;  // Of a phase's pass, if it has several taps.
  int64_t count;
  bool cover_all;  // Whether each position is in a phase.

  Phases(int64_t kernel_taps, const WindowStep& step);

  int64_t taps(int64_t phase) const { return ceil_div(kernel - phase, period); }
  // So many phases, the first ones, have one tap more than the last.
  int64_t longer() const { return kernel > period ? kernel % period : 0; }
};

class Transpose {
 public:
  // Of the convolution that has this packing and these steps.
  Transpose(const Packing& forward, const WindowStep& y, const WindowStep& x, Device device);

  // The weights are those of that convolution, and the bias is that of the transpose.
  int64_t packed_bytes() const;
  void pack(Sequence& sequence, const Weights& weights, std::byte* packed) const;

  // `input` has the shape of the problem's output, and `output` that of its input.
  void apply(Sequence& sequence, const Problem& problem, const Weights& weights, const View& input,
             const View& output) const;

 private:
  // The bytes of a phase: [whether it is a longer one in y][likewise in x].
  using PhaseBytes = std::array<std::array<int64_t, 2>, 2>;

  Packing packing(int64_t row, int64_t column) const;
  View taps_of(const View& filter, int64_t row, int64_t column) const;
  View packed_bias(const void* packed) const;
  PhaseBytes phase_bytes() const;
  Checked offset_of(const PhaseBytes& bytes, int64_t row, int64_t column) const;

  Packing forward_;
  Phases y_;
  Phases x_;
  Device device_;
};

}  // namespace askew::conv
