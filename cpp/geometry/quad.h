// The convex hulls of quads, and their IoU, in float64. Both back ends compile this.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/sizes.h"
#include "base/table.h"
#include "geometry/box.h"
#include "geometry/plane.h"

namespace askew::geometry {

// Convex, and clockwise on screen. A triangle repeats a corner, and a dead quad is all zeros.
struct Quad {
  Point p0;
  Point p1;
  Point p2;
  Point p3;
  double scale;  // unit_scale() of its extent.

  // The hull of a row's four points.
  ASKEW_HOST_DEVICE static Quad read(const Table& quads, int64_t row) {
    const auto corner = [&](int i) { return Point{quads.real(row, i, 0), quads.real(row, i, 1)}; };
    const Point a = corner(0);
    const Point b = corner(1);
    const Point c = corner(2);
    const Point d = corner(3);
    if (!a.finite() || !b.finite() || !c.finite() || !d.finite()) return {};
    const double scale =
        unit_scale(greater((b - a).extent(), greater((c - a).extent(), (d - a).extent())));
    const double abc = turn(a * scale, b * scale, c * scale);
    const double abd = turn(a * scale, b * scale, d * scale);
    const double acd = turn(a * scale, c * scale, d * scale);
    const double bcd = turn(b * scale, c * scale, d * scale);

    // Of the three quads and four triangles on these points, the hull has the most area.
    Quad hull{};
    double most = 0;
    const auto consider = [&](double area, Point p, Point q, Point r, Point s) {
      if (std::fabs(area) > most) {
        most = std::fabs(area);
        hull = area > 0 ? Quad{p, q, r, s, scale} : Quad{p, s, r, q, scale};
      }
    };
    consider(abc + acd, a, b, c, d);
    consider(abd - acd, a, b, d, c);
    consider(abd - abc, a, c, b, d);
    consider(abc, a, b, c, c);
    consider(abd, a, b, d, d);
    consider(acd, a, c, d, d);
    consider(bcd, b, c, d, d);
    return hull;
  }

  ASKEW_HOST_DEVICE bool dead() const { return scale == 0; }
  ASKEW_HOST_DEVICE Point anchor() const { return p0; }
  ASKEW_HOST_DEVICE double area() const { return 0.5 * (p2 - p0).cross(p3 - p1); }

  // Measured from `origin`, then scaled by a power of two.
  ASKEW_HOST_DEVICE Quad seen_from(Point origin, double factor) const {
    const auto seen = [&](Point point) { return point * factor - origin * factor; };
    return {seen(p0), seen(p1), seen(p2), seen(p3), scale / factor};
  }
};

// A side of a quad, as a function of x.
struct Side {
  Point start;
  double slope;
  double left;
  double right;
  double sign;  // Of its direction along x.

  ASKEW_HOST_DEVICE static Side between(Point p, Point q) {
    constexpr double kNegligible = 1e-100;  // A side this narrow adds no area, at any slope.
    const Point run = q - p;
    return {p, std::fabs(run.x) > kNegligible ? run.y / run.x : 0, lesser(p.x, q.x),
            greater(p.x, q.x), std::copysign(1.0, run.x)};
  }

  ASKEW_HOST_DEVICE double at(double x) const { return start.y + (x - start.x) * slope; }
};

// Two intervals share (|a0 - b1| + |a1 - b0| - |a0 - b0| - |a1 - b1|) / 2. Integrated along x, that
// makes the area that two quads share a signed sum of the areas between pairs of their sides.
struct AreaBetweenSides {
  double fourfold = 0;
  // The extremes of the first quad's y minus the second's. Quads meet only if those differ in sign.
  double least = 0;
  double most = 0;

  ASKEW_HOST_DEVICE void add(const Side& a, const Side& b) {
    const double left = greater(a.left, b.left);
    const double right = lesser(a.right, b.right);
    const double gap0 = left < right ? a.at(left) - b.at(left) : 0;
    const double gap1 = left < right ? a.at(right) - b.at(right) : 0;
    least = lesser(lesser(gap0, gap1), least);
    most = greater(greater(gap0, gap1), most);
    // A trapezium, less what sides that cross cut from it. 0 / 0 counts as 0.
    const double ends = std::fabs(gap0) + std::fabs(gap1);
    const double twice_mean = ends + 2 * lesser(gap0 * gap1 / ends, 0);
    fourfold -= a.sign * b.sign * (right - left) * twice_mean;
  }

  ASKEW_HOST_DEVICE double shared() const { return lesser(-least, most) > 0 ? 0.25 * fourfold : 0; }
};

// As that of boxes, it is continuous and has no branch.
ASKEW_HOST_DEVICE inline double iou(const Quad& first, const Quad& second) {
  const Quad a = first.seen_from(first.p0, first.scale);
  const Quad b = second.seen_from(first.p0, first.scale);
  const Side b0 = Side::between(b.p0, b.p1);
  const Side b1 = Side::between(b.p1, b.p2);
  const Side b2 = Side::between(b.p2, b.p3);
  const Side b3 = Side::between(b.p3, b.p0);
  AreaBetweenSides area;
  const auto add = [&](const Side& side) {
    area.add(side, b0);
    area.add(side, b1);
    area.add(side, b2);
    area.add(side, b3);
  };
  add(Side::between(a.p0, a.p1));
  add(Side::between(a.p1, a.p2));
  add(Side::between(a.p2, a.p3));
  add(Side::between(a.p3, a.p0));
  return iou_of_areas(area.shared(), a.area(), b.area());
}

}  // namespace askew::geometry
