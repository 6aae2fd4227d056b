// The orders that a convolution's weight may have its axes in.
#pragma once

#include <cstdint>

#include "base/checks.h"

namespace askew {

// The numbers are those of askew_weight_layout. "Hw" stands for all the kernel's axes.
enum class WeightLayout : int32_t { kOihw = 1, kHwio = 2, kOhwi = 3 };

// The layout with this number. Throws if there is none.
inline WeightLayout weight_layout_from_number(int32_t number) {
  require_constant(number, 1, 3, "weight_layout", "ASKEW_WEIGHT_LAYOUT");
  return static_cast<WeightLayout>(number);
}

// Which axis of a weight is which.
struct WeightAxes {
  int64_t outputs;
  int64_t inputs;
  int64_t kernel;  // The first of the kernel's axes. The others follow it.

  static constexpr WeightAxes of(WeightLayout layout, int64_t kernel_axes) {
    if (layout == WeightLayout::kOihw) return {0, 1, 2};
    if (layout == WeightLayout::kHwio) return {kernel_axes + 1, kernel_axes, 0};
    return {0, kernel_axes + 1, 1};
  }
};

}  // namespace askew
