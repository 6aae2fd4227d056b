// Which taps of a window are real. Nothing here takes longer for a larger kernel or padding.
#pragma once

#include <cstdint>

#include "base/sizes.h"
#include "base/window.h"
#include "window/volume.h"

namespace askew::window {

// The indices j below `count` for which start + j * step is at least 0 and below `size`.
ASKEW_HOST_DEVICE inline Range inside(int64_t start, int64_t step, int64_t count, int64_t size) {
  const auto steps_over = [step](int64_t distance) {
    if (distance <= 0) return int64_t{0};
    return step == 1 ? distance : ceil_div(distance, step);
  };
  const int64_t end = start + (count - 1) * step < size ? count : steps_over(size - start);
  const int64_t begin = steps_over(-start);
  return {begin < end ? begin : end, end};
}

ASKEW_HOST_DEVICE inline int64_t position_of(const WindowAxis& axis, int64_t output, int64_t tap) {
  return output * axis.step.stride - axis.step.before + tap * axis.step.dilation;
}

// The outputs for which `tap` is inside the input.
ASKEW_HOST_DEVICE inline Range outputs_inside(const WindowAxis& axis, int64_t tap) {
  return inside(position_of(axis, 0, tap), axis.step.stride, axis.output, axis.input);
}

// The real taps of one output.
struct Footprint {
  Point first;  // Where the first is, if there are any.
  Point counts;

  ASKEW_HOST_DEVICE static Footprint of(const Geometry& geometry, const Point& output) {
    Footprint footprint{};
    footprint.place(geometry, kDepth, output[kDepth]);
    footprint.place(geometry, kHeight, output[kHeight]);
    footprint.place(geometry, kWidth, output[kWidth]);
    return footprint;
  }

  // Moves to another output along one axis.
  ASKEW_HOST_DEVICE void place(const Geometry& geometry, int64_t index, int64_t output) {
    const WindowAxis& axis = geometry.axes[index];
    const Range taps =
        inside(position_of(axis, output, 0), axis.step.dilation, axis.kernel, axis.input);
    counts[index] = taps.size();
    first[index] = taps.size() > 0 ? position_of(axis, output, taps.begin) : 0;
  }

  ASKEW_HOST_DEVICE int64_t taps() const { return product(counts); }
};

// No output has more real taps than this along the axis.
inline int64_t most_taps(const WindowAxis& axis) {
  const int64_t fit = ceil_div(axis.input, axis.step.dilation);
  return axis.kernel < fit ? axis.kernel : fit;
}

inline Point most_taps(const Geometry& geometry) {
  return {{most_taps(geometry.axes[kDepth]), most_taps(geometry.axes[kHeight]),
           most_taps(geometry.axes[kWidth])}};
}

}  // namespace askew::window
