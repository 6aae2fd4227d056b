// The checks of a warp, and the plain descriptions that pass them. Kernels trust these.
#pragma once

#include <cstdint>

#include "base/shape.h"
#include "base/table.h"
#include "base/types.h"
#include "base/view.h"
#include "warp/arguments.h"
#include "warp/cells.h"
#include "warp/image.h"
#include "warp/matrix.h"
#include "warp/sample.h"
#include "warp/sums.h"
#include "warp/taps.h"

namespace askew::warp {

enum class Packing : int32_t { kNone = 0, kUint4 = 1, kInt4 = 2 };

// As the caller gave them, so enumerations may be out of range.
struct Options {
  int64_t height;
  int64_t width;
  Direction direction;
  Interpolation interpolation;
  Border border;
  Layout layout;
  Packing packed;
  Layout output_layout;
  int32_t output_dtype;  // 0: the input's.
  int32_t zero_point;
  double scale;
  PerChannel border_value;
};

// The tensors that the forward and the backward both read.
struct Inputs {
  const View& input;
  const View& matrices;
  const View* matrix_index;
};

struct Gradients {
  const View& output;
  const View* input;
  const View* matrices;
};

// A kernel may take this by value, but only the host may call block().
struct Problem {
  Form form;
  Interpolation interpolation;
  Border border;
  int64_t channels;
  Placements placements;
  Images input;
  Images output;  // In a backward, its gradient.
  PerChannel border_value;
  float zero_point;
  float scale;

  static Shape output_shape(const Shape& input, const Shape& matrices, const Options& options);
  static Problem check(const Inputs& inputs, const View& output, const Options& options,
                       Device device);

  // The channels from `first`, which is a multiple of ChannelBlock::kMaxChannels.
  ChannelBlock block(int64_t first) const;

  // Throws for the first row that has a fault. The tensors are in host memory.
  void check_rows_on_host() const;

  ASKEW_HOST_DEVICE Picture picture(int64_t row, const Placement& placement) const {
    return {input[placement.image], output[row], placement.matrix, border};
  }
};

struct BackwardProblem : Problem {
  // Each of these may be absent.
  Images background;
  Images grad_input;
  Table grad_matrices;

  InputSums input_sums() const;

  static BackwardProblem check(const Inputs& inputs, const View* background,
                               const Gradients& gradients, Options options, Device device);
};

}  // namespace askew::warp
