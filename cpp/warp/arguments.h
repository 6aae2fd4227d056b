// The arguments that warps and crops have in common, and their checks.
#pragma once

#include <cstdint>

#include "base/checks.h"
#include "base/shape.h"
#include "base/view.h"
#include "warp/matrix.h"
#include "warp/taps.h"

namespace askew::warp {

// A caller's numbers, in host memory: none, one for all channels, or one for each.
struct PerChannel {
  const double* values = nullptr;
  int64_t count = 0;

  void check(int64_t channels, const char* name) const;
  void require_finite(const char* name) const;

  double get(int64_t channel, double otherwise) const {
    return count == 0 ? otherwise : values[count == 1 ? 0 : channel];
  }
};

void check_direction(Direction direction);
void check_sampling(Interpolation interpolation, Border border);
void check_size(int64_t height, int64_t width);

// The axes from `first_axis` are an image's height and width.
void check_sides(const Shape& shape, int64_t first_axis, const char* name);

// An error that depends on a tensor's elements.
[[noreturn]] void reject_singular(int64_t row);

}  // namespace askew::warp
