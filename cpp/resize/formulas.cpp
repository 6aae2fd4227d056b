#include "resize/formulas.h"

#include <algorithm>

namespace askew::resize {

Axis Axis::of(int32_t input, int32_t output, warp::Interpolation interpolation, bool antialias) {
  if (input == output) return unchanged(input);
  Axis axis{input, output, warp::taps_of(interpolation), Filter::kNearest,
            static_cast<double>(input) / output};
  if (interpolation == warp::Interpolation::kLinear) {
    // A triangle that is not stretched gives the plain weights, at the edges too.
    axis.filter = antialias && input > output ? Filter::kWideLinear : Filter::kLinear;
  } else if (interpolation == warp::Interpolation::kCubic) {
    axis.filter = antialias ? Filter::kWideCubic : Filter::kCubic;
  }
  if (antialias) axis.taps = static_cast<int32_t>(std::ceil(2 * axis.radius()));
  axis.taps = std::min(axis.taps, input);
  return axis;
}

}  // namespace askew::resize
