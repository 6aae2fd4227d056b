// The checks of an ordinary convolution's shapes and options, and what its layouts mean.
#pragma once

#include <cstdint>
#include <optional>

#include "base/shape.h"
#include "base/view.h"
#include "base/weight_layout.h"
#include "base/window.h"
#include "conv/problem.h"
#include "gemm/filter.h"

namespace askew::conv {

enum class Kind { kGrouped, kDepthwise, kSeparable, kTransposed };

struct Options {
  WindowStep y;
  WindowStep x;
  int64_t output_padding_y;
  int64_t output_padding_x;
  int64_t groups;
  bool channels_last;
  WeightLayout weight_layout;
  bool allow_tf32;
};

// A filter whose channels are all sampled alike.
inline gemm::Filter whole_filter(int64_t groups, int64_t outputs, int64_t inputs, int64_t height,
                                 int64_t width) {
  return {groups, outputs, inputs, height, width, /*section=*/groups * inputs};
}

// The caller's weights, or their gradients. Any that is absent is null.
struct Parameters {
  const View* weight;  // Of a separable convolution, the depthwise one.
  const View* pointwise;
  const View* bias;
};

// What is known before any input arrives: all that a layer fixes.
//
// A transposed convolution is described by the one that it transposes, so its input has the
// filter's outputs as channels.
struct Setup {
  Kind kind;
  gemm::Filter filter;
  std::optional<gemm::Filter> pointwise;
  Options options;

  // If the input is known already, a weight that does not fit it takes the blame.
  static Setup check(Kind kind, const Shape* input, const Shape& weight, const Shape* pointwise,
                     const Options& options);

  void check_parameters(const Parameters& parameters, DType dtype, Device device) const;

  // The pass of `filter` for an input of this shape, which it checks.
  Problem problem(const Shape& input) const;

  // In the caller's layout.
  Shape output_shape(const Problem& problem) const;

  // These permute the caller's views into those of the back ends: [N,C,H,W] and [G,O,I,kH,kW].
  View activation(const View& view) const;
  View filter_of(const View& weight) const;
  View pointwise_of(const View& weight) const;

  bool transposed() const { return kind == Kind::kTransposed; }
  int64_t input_channels() const;
  int64_t output_channels() const;
};

// These two are for deformable convolution too.

// The type that a call's tensors must have, such that the odd one out takes the blame.
DType dtype_of_call(const View& input, const View& weight, const View& output);

void require_layer_on(Device layer, Device context);

}  // namespace askew::conv
