#include "warp/normalisation.h"

#include <algorithm>
#include <cinttypes>
#include <limits>

#include "base/checks.h"
#include "base/error.h"

namespace askew::warp {
namespace {

float finite_float(double value) {
  constexpr double kMost = std::numeric_limits<float>::max();
  return static_cast<float>(std::clamp(value, -kMost, kMost));
}

}  // namespace

void check_photo_shape(const Shape& shape, const char* name) {
  require_rank(shape, 3, name, "[H,W,C]");
  require_filled(shape, 0, name, "[H,W,C]");
  check_sides(shape, 0, name);
}

void Normalisation::check(int64_t channels) const {
  if (swap_rb && channels < 3) {
    reject("swap_rb: expected images of at least 3 channels, got %" PRId64, channels);
  }
  mean.check(channels, "mean");
  mean.require_finite("mean");
  std.check(channels, "std");
  std.require_finite("std");
  for (int64_t i = 0; i < std.count; ++i) {
    if (std.values[i] != 0) continue;
    reject("std: expected numbers other than 0, got 0 at index %" PRId64, i);
  }
}

float Normalisation::shift(int64_t channel) const { return finite_float(mean.get(channel, 0)); }

float Normalisation::gain(int64_t channel) const { return finite_float(1 / std.get(channel, 1)); }

}  // namespace askew::warp
