#include "warp/normalisation.h"

#include <cinttypes>
#include <cmath>

#include "base/checks.h"
#include "base/error.h"

namespace askew::warp {
namespace {

// Values are worked out in float32, where none overflows within these bounds.
constexpr double kMost = 1e18;

void require_magnitudes(const PerChannel& list, double least, const char* name) {
  for (int64_t i = 0; i < list.count; ++i) {
    const double size = std::fabs(list.values[i]);
    if (size >= least && size <= kMost) continue;
    reject("%s: expected finite numbers of a magnitude from %g to %g, got %g at index %" PRId64,
           name, least, kMost, list.values[i], i);
  }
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
  require_magnitudes(mean, 0, "mean");
  std.check(channels, "std");
  require_magnitudes(std, 1e-18, "std");
}

float Normalisation::shift(int64_t channel) const {
  return static_cast<float>(mean.get(channel, 0));
}

float Normalisation::gain(int64_t channel) const {
  return static_cast<float>(1 / std.get(channel, 1));
}

}  // namespace askew::warp
