// The least rectangle around a plain list of points, on the CPU.
#pragma once

#include <span>

#include "geometry/calipers.h"
#include "geometry/plane.h"

namespace askew::geometry {

// It overwrites the points, and as many at `spare`. With none, or one that is not finite, the
// rectangle is undefined.
Rectangle least_rectangle(std::span<Point> points, Point* spare);

}  // namespace askew::geometry
