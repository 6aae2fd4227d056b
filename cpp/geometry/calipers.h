// The least rectangle around sorted points, in float64. Both back ends compile this.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "base/sizes.h"
#include "base/table.h"
#include "geometry/plane.h"

namespace askew::geometry {

struct Rectangle {
  Point centre;
  double width;
  double height;
  double angle;

  ASKEW_HOST_DEVICE static Rectangle undefined() {
    constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
    return {{kNan, kNan}, kNan, kNan, kNan};
  }

  ASKEW_HOST_DEVICE void write(const Table& boxes, int64_t row) const {
    boxes.set_real(row, 0, 0, centre.x);
    boxes.set_real(row, 1, 0, centre.y);
    boxes.set_real(row, 2, 0, width);
    boxes.set_real(row, 3, 0, height);
    boxes.set_real(row, 4, 0, angle);
  }
};

// Andrew's monotone chain. Writes at most `count` corners, clockwise on screen and with no three in
// line, and returns how many.
ASKEW_HOST_DEVICE inline int64_t convex_hull(const Point* sorted, int64_t count, Point* hull) {
  int64_t size = 1;
  hull[0] = sorted[0];
  // Out along one side, then back along the other.
  int64_t fixed = 1;
  for (int64_t step = 1; step <= 2 * (count - 1); ++step) {
    if (step == count) fixed = size;
    const Point point = sorted[step < count ? step : 2 * (count - 1) - step];
    if (point == hull[size - 1]) continue;
    while (size > fixed && turn(hull[size - 2], hull[size - 1], point) <= 0) --size;
    if (point == hull[0] || size == count) continue;
    hull[size++] = point;
  }
  return size;
}

// The bounding rectangle that lies along one edge of a hull.
struct Fit {
  Point start;
  Point edge;  // Scaled to a length near 1. The others are multiplied by that length.
  double behind;
  double ahead;
  double depth;

  ASKEW_HOST_DEVICE double area() const { return (ahead - behind) * depth / edge.dot(edge); }

  // Whether the edge is that of the height.
  ASKEW_HOST_DEVICE bool upright() const {
    const Point rightward = edge.x < 0 ? edge * -1 : edge;
    return rightward.y < -rightward.x || rightward.y >= rightward.x;
  }

  // The width's direction, with -x <= y < x.
  ASKEW_HOST_DEVICE Point direction() const {
    const Point along = upright() ? Point{edge.y, -edge.x} : edge;
    return along.x < 0 ? along * -1 : along;
  }

  ASKEW_HOST_DEVICE Rectangle rectangle(double scale) const {
    const double square = edge.dot(edge);
    const Point to_centre =
        edge * (0.5 * (behind + ahead) / square) + Point{-edge.y, edge.x} * (0.5 * depth / square);
    const double along = (ahead - behind) / std::sqrt(square) / scale;
    const double across = depth / std::sqrt(square) / scale;
    return {(start + to_centre) * (1 / scale), upright() ? across : along,
            upright() ? along : across, std::atan2(direction().y + 0.0, direction().x)};
  }
};

// Rotating calipers: calls visit(fit) for each edge of a hull of at least two corners.
template <class Visit>
ASKEW_HOST_DEVICE void for_each_fit(const Point* hull, int64_t size, const Visit& visit) {
  const auto corner = [&](int64_t i) {
    while (i >= size) i -= size;
    return hull[i];
  };
  const auto side = [&](int64_t i) { return corner(i + 1) - corner(i); };
  // Each caliper moves by the direction of a side, which rounding cannot blur as it does the
  // distances of corners that are close together.
  int64_t front = 0;
  int64_t top = 0;
  int64_t back = 0;
  for (int64_t i = 0; i < size; ++i) {
    const Point start = hull[i];
    const double scale = unit_scale(side(i).extent());
    const Point edge = side(i) * scale;
    if (front <= i) front = i + 1;
    while (front < i + size && edge.dot(side(front)) > 0) ++front;
    top = std::max(top, front);
    while (top < i + size && edge.cross(side(top)) > 0) ++top;
    back = std::max(back, top);
    while (back < i + size && edge.dot(side(back)) < 0) ++back;
    visit(Fit{start, edge, edge.dot(corner(back) - start), edge.dot(corner(front) - start),
              greater(turn(start, corner(i + 1), corner(top)), 0) * scale});
  }
}

// For at least one finite point. They are sorted by one coordinate and then by the other, and have
// been multiplied by `scale`: the unit_scale() of their largest coordinate, or 1 if they are whole
// numbers. `hull` has room for as many.
ASKEW_HOST_DEVICE inline Rectangle least_rectangle_of_sorted(const Point* sorted, int64_t count,
                                                             double scale, Point* hull) {
  const int64_t size = convex_hull(sorted, count, hull);
  if (size == 1) return {hull[0] * (1 / scale), 0, 0, 0};
  double least_area = kInfinity;
  for_each_fit(hull, size, [&](const Fit& fit) { least_area = lesser(fit.area(), least_area); });

  constexpr double kTied = 1 + 1e-9;
  Fit best{};
  Point best_tilt{kInfinity, 0};
  for_each_fit(hull, size, [&](const Fit& fit) {
    if (fit.area() > least_area * kTied) return;
    const double slope = fit.direction().y / fit.direction().x;
    const Point tilt{std::fabs(slope), slope};
    if (!(tilt < best_tilt)) return;
    best = fit;
    best_tilt = tilt;
  });
  return best.rectangle(scale);
}

}  // namespace askew::geometry
