// What the back ends know of a convolution, ordinary or deformable. Kernels trust these sizes.
#pragma once

#include <cstdint>

#include "base/shape.h"
#include "base/view.h"
#include "base/window.h"
#include "gemm/filter.h"

namespace askew::conv {

// The weights of a call: already packed, or else tensors.
struct Weights {
  const void* packed = nullptr;
  const View* weight = nullptr;
  const View* bias = nullptr;  // [outputs of all groups], or null for zeros.
};

// A filter over a batch. A tap that falls outside the input reads zero.
//
// A pass that is part of a larger convolution computes only some of its outputs. So `before` may be
// negative, `output` is whatever it is, and `after` means nothing: windows may miss the input
// altogether, at either end. The position of every tap fits an int32_t.
struct Problem {
  gemm::Filter filter;
  int64_t images;
  WindowAxis y;
  WindowAxis x;
  bool allow_tf32;

  // Of all groups.
  ASKEW_HOST_DEVICE int64_t channels() const { return filter.groups * filter.inputs; }
  ASKEW_HOST_DEVICE int64_t outputs() const { return filter.groups * filter.outputs; }

  // Of one image.
  ASKEW_HOST_DEVICE int64_t input_pixels() const { return y.input * x.input; }
  ASKEW_HOST_DEVICE int64_t output_pixels() const { return y.output * x.output; }

  Shape output_shape() const { return Shape::of(images, outputs(), y.output, x.output); }

  // Whether so little of the input is read that repacking all of it would cost more than it saves.
  bool is_sparse() const { return input_pixels() / 16 / filter.taps() > output_pixels(); }
};

}  // namespace askew::conv
