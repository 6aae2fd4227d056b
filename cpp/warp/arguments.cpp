#include "warp/arguments.h"

#include <cinttypes>
#include <cmath>

#include "base/checks.h"
#include "base/error.h"
#include "warp/image.h"

namespace askew::warp {
namespace {

bool is_side(int64_t size) { return size >= 1 && size <= kMaxSide; }

}  // namespace

void PerChannel::check(int64_t channels, const char* name) const {
  if (count != 0 && count != 1 && count != channels) {
    reject("%s: expected 1 number, or one for each of the %" PRId64 " channels, got %" PRId64, name,
           channels, count);
  }
  if (count != 0 && values == nullptr) {
    reject("%s: expected a list of length %" PRId64 ", got NULL", name, count);
  }
  if (count == 0 && values != nullptr) {
    reject("%s: expected a %s_count that is the length of the list, got 0", name, name);
  }
}

void PerChannel::require_finite(const char* name) const {
  for (int64_t i = 0; i < count; ++i) {
    if (std::isfinite(values[i])) continue;
    reject("%s: expected finite numbers, got %g at index %" PRId64, name, values[i], i);
  }
}

void check_direction(Direction direction) {
  if (direction == Direction::kOutputToInput || direction == Direction::kInputToOutput) return;
  reject(
      "direction: expected ASKEW_DIRECTION_OUTPUT_TO_INPUT or ASKEW_DIRECTION_INPUT_TO_OUTPUT, as "
      "there is no default, got %d",
      static_cast<int32_t>(direction));
}

void check_sampling(Interpolation interpolation, Border border) {
  require_constant(static_cast<int32_t>(interpolation), 1, 3, "interpolation",
                   "ASKEW_INTERPOLATION");
  require_constant(static_cast<int32_t>(border), 1, 6, "border", "ASKEW_BORDER");
}

void check_size(int64_t height, int64_t width) {
  if (is_side(height) && is_side(width)) return;
  reject("size: expected a height and a width from 1 to %" PRId64 ", got [%" PRId64 ",%" PRId64 "]",
         kMaxSide, height, width);
}

void check_sides(const Shape& shape, int64_t first_axis, const char* name) {
  if (is_side(shape[first_axis]) && is_side(shape[first_axis + 1])) return;
  reject("%s: expected a height and a width from 1 to %" PRId64 ", got shape %s", name, kMaxSide,
         ListText(shape).c_str());
}

void reject_singular(int64_t row) {
  reject(
      "matrices: expected a matrix that can be inverted, as the direction is input_to_output, got "
      "one that is singular or not finite in row %" PRId64,
      row);
}

}  // namespace askew::warp
