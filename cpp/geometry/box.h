// Rotated boxes and their IoU, in float64. Both back ends compile this.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/sizes.h"
#include "base/table.h"
#include "geometry/plane.h"

namespace askew::geometry {

// It fills one cache line. A dead one is all zeros.
struct Box {
  double x;
  double y;
  double width;
  double height;
  double area;
  double cos;
  double sin;
  double scale;  // unit_scale() of the longer side.

  ASKEW_HOST_DEVICE static Box read(const Table& boxes, int64_t row) {
    const Point centre{boxes.real(row, 0, 0), boxes.real(row, 1, 0)};
    const Point size{boxes.real(row, 2, 0), boxes.real(row, 3, 0)};
    const double angle = boxes.real(row, 4, 0);
    const bool finite = centre.finite() && size.finite() && std::isfinite(angle);
    if (!finite || size.x <= 0 || size.y <= 0) return {};
    return {centre.x,        centre.y,        size.x,          size.y,
            size.x * size.y, std::cos(angle), std::sin(angle), unit_scale(size.extent())};
  }

  ASKEW_HOST_DEVICE bool dead() const { return scale == 0; }
  ASKEW_HOST_DEVICE Point anchor() const { return {x, y}; }
};

// From the areas of two shapes and what they share. It is 0 if any is NaN.
ASKEW_HOST_DEVICE inline double iou_of_areas(double shared, double a, double b) {
  const double both = lesser(lesser(a, b), shared);
  return clamped(both / (a + b - both), 0, 1);
}

// The integral of y dx along the edge from p to q, with each of its points first moved to the
// nearest within `half` of the origin. `slope` is dy/dx and `coslope` dx/dy.
ASKEW_HOST_DEVICE inline double clamped_integral(Point p, Point q, double slope, double coslope,
                                                 Point half) {
  const double x0 = clamped(p.x, -half.x, half.x);
  const double x1 = clamped(q.x, -half.x, half.x);
  const double y0 = clamped(p.y + (x0 - p.x) * slope, -half.y, half.y);
  const double y1 = clamped(q.y + (x1 - q.x) * slope, -half.y, half.y);
  // The path is a level, a ramp and a level. That weighs as a step at the middle of the ramp does.
  const double step =
      clamped(p.x + (0.5 * (y0 + y1) - p.y) * coslope, lesser(x0, x1), greater(x0, x1));
  return y0 * (step - x0) + y1 * (x1 - step);
}

// The outline of b, squeezed into a, encloses just what they share. So no corner of the overlap is
// ever listed, sorted or tested, and the result is continuous even where sides coincide. There is
// no branch either, which lets a compiler do several pairs at once.
ASKEW_HOST_DEVICE inline double iou(const Box& a, const Box& b) {
  // All is measured along a's axes, from its centre, in units near its size.
  const Point half_a = Point{a.width, a.height} * a.scale * 0.5;
  const Point half_b = Point{b.width, b.height} * a.scale * 0.5;
  const Point axis{a.cos, a.sin};
  const Point offset = Point{b.x - a.x, b.y - a.y} * a.scale;
  const Point centre{axis.dot(offset), axis.cross(offset)};
  const double sin = axis.cross({b.cos, b.sin});
  const double dot = axis.dot({b.cos, b.sin});
  const double cos = sin == 0 ? std::copysign(1.0, dot) : dot;

  // An edge that is this near an axis has no length along the other, so any slope serves.
  constexpr double kNegligible = 1e-100;
  const double tan = std::fabs(cos) > kNegligible ? sin / cos : 0;
  const double cot = std::fabs(sin) > kNegligible ? cos / sin : 0;
  const Point along = Point{cos, sin} * half_b.x;
  const Point across = Point{-sin, cos} * half_b.y;
  const Point p0 = centre - along - across;
  const Point p1 = centre + along - across;
  const Point p2 = centre + along + across;
  const Point p3 = centre - along + across;
  const double shared =
      -(clamped_integral(p0, p1, tan, cot, half_a) + clamped_integral(p2, p3, tan, cot, half_a)) -
      (clamped_integral(p1, p2, -cot, -tan, half_a) + clamped_integral(p3, p0, -cot, -tan, half_a));

  // Rounding leaves a trace of area between boxes that are apart. One of four axes shows that.
  const Point straight{std::fabs(cos), std::fabs(sin)};
  const Point crossed{straight.y, straight.x};
  const double gap_by_a = greater(std::fabs(centre.x) - (half_a.x + half_b.dot(straight)),
                                  std::fabs(centre.y) - (half_a.y + half_b.dot(crossed)));
  const double gap_by_b =
      greater(std::fabs(centre.dot({cos, sin})) - (half_b.x + half_a.dot(straight)),
              std::fabs(centre.cross({cos, sin})) - (half_b.y + half_a.dot(crossed)));
  return iou_of_areas(greater(gap_by_a, gap_by_b) < 0 ? shared : 0, 4 * half_a.x * half_a.y,
                      4 * half_b.x * half_b.y);
}

}  // namespace askew::geometry
