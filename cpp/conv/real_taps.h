// Where a window's taps are inside the input, and not in its padding.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/sizes.h"
#include "base/window.h"

namespace askew::conv {

// The outputs for which a tap is inside the input.
inline Range real_outputs(const WindowAxis& axis, int64_t tap) {
  const auto reaching = [&](int64_t position) {
    const int64_t distance = std::max<int64_t>(position + axis.step.before - axis.reach(tap), 0);
    const int64_t stride = axis.step.stride;
    return std::min(stride == 1 ? distance : ceil_div(distance, stride), axis.output);
  };
  return {reaching(0), reaching(axis.input)};
}

}  // namespace askew::conv
