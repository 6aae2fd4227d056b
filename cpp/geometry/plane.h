// Points in float64, and an exact test of which way three of them turn. Both back ends compile
// this.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "base/fixed_array.h"
#include "base/sizes.h"

namespace askew::geometry {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Each is one vector instruction, which std::fmin is not. If `a` is NaN, they give `b`.
ASKEW_HOST_DEVICE inline double lesser(double a, double b) { return a < b ? a : b; }
ASKEW_HOST_DEVICE inline double greater(double a, double b) { return a > b ? a : b; }

ASKEW_HOST_DEVICE inline double clamped(double value, double low, double high) {
  return lesser(greater(value, low), high);
}

// The power of two that brings `size`, which is not negative, near 1. Scaling by it rounds nothing,
// and keeps the products of lengths from overflowing or vanishing.
ASKEW_HOST_DEVICE inline double unit_scale(double size) {
  constexpr uint64_t kExponent = uint64_t{0x7FF} << 52;
  constexpr uint64_t kTwiceBias = uint64_t{2046} << 52;
  const auto bits = std::bit_cast<uint64_t>(clamped(size, 0x1p-1022, 0x1p1022));
  return std::bit_cast<double>(kTwiceBias - (bits & kExponent));
}

struct Point {
  double x;
  double y;

  ASKEW_HOST_DEVICE Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  ASKEW_HOST_DEVICE Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  ASKEW_HOST_DEVICE Point operator*(double factor) const { return {x * factor, y * factor}; }
  ASKEW_HOST_DEVICE bool operator==(Point other) const { return x == other.x && y == other.y; }

  // By x, then by y.
  ASKEW_HOST_DEVICE bool operator<(Point other) const {
    return x != other.x ? x < other.x : y < other.y;
  }

  ASKEW_HOST_DEVICE double dot(Point other) const { return x * other.x + y * other.y; }
  ASKEW_HOST_DEVICE double cross(Point other) const { return x * other.y - y * other.x; }
  ASKEW_HOST_DEVICE bool finite() const { return std::isfinite(x) && std::isfinite(y); }

  // The larger magnitude of the two.
  ASKEW_HOST_DEVICE double extent() const { return greater(std::fabs(x), std::fabs(y)); }
};

// What rounding takes from a + b.
ASKEW_HOST_DEVICE inline double rounding_of_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}

// turn(), from six products that are summed with no rounding: as parts whose bits do not overlap.
ASKEW_HOST_DEVICE inline double exact_turn(Point a, Point b, Point c) {
  const FixedArray<Point, 6> factors{
      {{a.x, b.y}, {-a.y, b.x}, {b.x, c.y}, {-b.y, c.x}, {c.x, a.y}, {-c.y, a.x}}};
  FixedArray<double, 12> parts{};  // Smallest first.
  for (int count = 0; count < 12; ++count) {
    const auto [x, y] = factors[count / 2];
    double carry = count % 2 == 0 ? x * y : std::fma(x, y, -(x * y));
    for (int i = 0; i < count; ++i) {
      const double part = parts[i];
      parts[i] = rounding_of_sum(carry, part);
      carry += part;
    }
    parts[count] = carry;
  }
  double sum = 0;
  for (const double part : parts) sum += part;
  return sum;
}

// Twice the signed area of a triangle: positive if it runs clockwise on screen. It has the exact
// sign and at least ten digits, as long as no product of coordinates overflows or vanishes.
ASKEW_HOST_DEVICE inline double turn(Point a, Point b, Point c) {
  const Point u = b - a;
  const Point v = c - a;
  const double left = u.x * v.y;
  const double right = u.y * v.x;
  if (std::fabs(left - right) >= 0x1p-16 * (std::fabs(left) + std::fabs(right))) {
    return left - right;
  }
  const bool exact_sides = rounding_of_sum(b.x, -a.x) == 0 && rounding_of_sum(b.y, -a.y) == 0 &&
                           rounding_of_sum(c.x, -a.x) == 0 && rounding_of_sum(c.y, -a.y) == 0;
  if (!exact_sides) return exact_turn(a, b, c);
  return std::fma(u.x, v.y, -right) - std::fma(u.y, v.x, -right);  // Kahan's determinant.
}

}  // namespace askew::geometry
