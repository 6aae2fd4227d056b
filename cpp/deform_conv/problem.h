// The checks of a deformable convolution, and the sizes that pass them. Kernels trust these.
#pragma once

#include <cstdint>

#include "base/shape.h"
#include "base/view.h"
#include "base/window.h"
#include "conv/problem.h"
#include "gemm/filter.h"

namespace askew::deform_conv {

struct Options {
  WindowStep y;
  WindowStep x;
  bool allow_tf32;
};

// The tensors that change from call to call.
struct Tensors {
  const View& input;
  const View& offset;
  const View* mask;
  const View& output;
};

// What the gradients are computed from.
struct Operands {
  const View& grad_output;
  const View& input;
  const View& offset;
  const View& weight;
  const View* mask;
};

// Each is like its tensor, or null if it is not wanted. The mask's is wanted only with a mask.
struct Gradients {
  const View* input;
  const View* offset;
  const View* weight;
  const View* bias;
  const View* mask;
  // For the weight and the bias alone: buffer = (accumulate ? buffer : 0) + scale * gradient.
  double scale;
  bool accumulate;
};

// Here the weight is [O,C/G,kH,kW].
using conv::Weights;

// What is known before any input arrives: all that a layer fixes.
struct Setup {
  gemm::Filter filter;  // Its sections are the offset groups.
  int64_t offset_groups;
  Options options;

  static Setup check(const Shape& weight, int64_t groups, int64_t offset_groups,
                     const Options& options);

  // Takes the groups from the shapes. Without an offset, there is one offset group.
  static Setup infer(const Shape& input, const Shape* offset, const Shape& weight,
                     const Options& options);

  static void check_parameters(const View& weight, const View* bias, DType dtype, Device device);
};

struct Problem : conv::Problem {
  int64_t offset_groups;

  static Problem check(const Setup& setup, const Shape& input);

  // `output` may be the output's gradient.
  void check_tensors(const Tensors& tensors, DType dtype, Device device) const;

  // Of each output pixel. At most the weight's elements.
  ASKEW_HOST_DEVICE int64_t samples() const { return offset_groups * filter.taps(); }
};

}  // namespace askew::deform_conv
