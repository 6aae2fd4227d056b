// A window over one to three axes, and the shapes that go with it.
#pragma once

#include <cstdint>

#include "base/fixed_array.h"
#include "base/shape.h"
#include "base/weight_layout.h"
#include "base/window.h"

namespace askew::window {

inline constexpr int64_t kMaxAxes = 3;

template <class T>
using PerAxis = FixedArray<T, kMaxAxes>;

// A window as the caller describes it. The entries from 0 are those of the axes that there are.
struct Options {
  PerAxis<int64_t> kernel{};
  PerAxis<WindowStep> steps{};
};

// A window that fits its input. It always has three axes: missing outer ones have size 1.
struct Geometry {
  int64_t rank;
  PerAxis<WindowAxis> axes;

  // `size` is the input's, without batch and channels.
  static Geometry checked(const Shape& size, const Options& options);

  // See WindowAxis::transposed. `output_padding` has one entry for each axis, or is null.
  static Geometry transposed(const Shape& size, const Options& options,
                             const int64_t* output_padding);

  // Axis `index` as the caller counts them.
  const WindowAxis& axis(int64_t index) const { return axes[kMaxAxes - rank + index]; }

  // One size of each of the caller's axes, such as list(&WindowAxis::output).
  Shape list(int64_t WindowAxis::* size) const;
};

// Throws unless `size` has 1 to 3 entries, each at least 1.
void check_size(const Shape& size, const char* name);

Shape weight_shape(int64_t outputs, int64_t inputs, const Shape& kernel, int64_t groups,
                   WeightLayout layout);

// `name` is the tensor's, in case its elements overflow.
Shape tensor_shape(int64_t batch, int64_t channels, const Shape& size, bool channels_last,
                   const char* name);

}  // namespace askew::window
