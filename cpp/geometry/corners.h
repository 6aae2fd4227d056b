// From a rectangle to its corners, and back for the gradient. Both back ends compile this.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "geometry/problem.h"

namespace askew::geometry {

template <class Real>
struct Axis {
  Real cos;
  Real sin;
};

template <class Real>
using RectNumbers = FixedArray<Real, kRectNumbers>;
template <class Real>
using QuadNumbers = FixedArray<Real, kQuadNumbers>;

// Whether small_angle_axis() serves. It does for NaN.
ASKEW_HOST_DEVICE inline bool is_small_angle(float angle) { return !(std::fabs(angle) > 4096); }

// Within 2e-7, with no branch or table.
ASKEW_HOST_DEVICE inline Axis<float> small_angle_axis(float angle) {
  // Adding this rounds to a whole number, and leaves that in the lowest bits.
  constexpr float kRounder = 0x1.8p23F;
  const float shifted = angle * 0.63661977F + kRounder;
  const float quarters = shifted - kRounder;
  // A quarter turn in three parts, of which the first two are so short that their products are exact.
  const float x = angle - quarters * 1.5703125F - quarters * 4.837512969970703125e-4F -
                  quarters * 7.5497899e-8F;
  const float xx = x * x;
  // Taylor's series, which within an eighth of a turn end below float32's precision.
  const float sin =
      x + x * xx * (-1.0F / 6 + xx * (1.0F / 120 + xx * (-1.0F / 5040 + xx * (1.0F / 362880))));
  const float cos = 1 + xx * (-0.5F + xx * (1.0F / 24 + xx * (-1.0F / 720 + xx * (1.0F / 40320))));
  const auto quadrant = std::bit_cast<uint32_t>(shifted);
  const auto negated_by = [](uint32_t turns, float value) {
    return std::bit_cast<float>(std::bit_cast<uint32_t>(value) ^ (turns & 2) << 30);
  };
  const bool odd = (quadrant & 1) != 0;
  return {negated_by(quadrant + 1, odd ? sin : cos), negated_by(quadrant, odd ? cos : sin)};
}

ASKEW_HOST_DEVICE inline Axis<double> axis_of(double angle) {
  return {std::cos(angle), std::sin(angle)};
}

ASKEW_HOST_DEVICE inline Axis<float> axis_of(float angle) {
  if (is_small_angle(angle)) return small_angle_axis(angle);
  return {std::cos(angle), std::sin(angle)};
}

// The anchor of a cell, along one axis.
template <class Real>
ASKEW_HOST_DEVICE Real anchor_of(Real index, Real cell_size) {
  return (index + Real{0.5}) * cell_size;
}

// `rect` starts with the distances from (x, y) to the top, right, bottom and left sides.
template <class Real>
ASKEW_HOST_DEVICE QuadNumbers<Real> rect_corners(Real x, Real y, const RectNumbers<Real>& rect,
                                                 Axis<Real> axis) {
  const auto [cos, sin] = axis;
  const Real top = rect[0];
  const Real right = rect[1];
  const Real bottom = rect[2];
  const Real left = rect[3];
  return {{x + (top * sin - left * cos), y - (left * sin + top * cos),
           x + (right * cos + top * sin), y + (right * sin - top * cos),
           x + (right * cos - bottom * sin), y + (right * sin + bottom * cos),
           x - (left * cos + bottom * sin), y + (bottom * cos - left * sin)}};
}

template <class Real>
ASKEW_HOST_DEVICE QuadNumbers<Real> box_corners(const RectNumbers<Real>& box, Axis<Real> axis) {
  const Real across = box[2] * Real{0.5};
  const Real down = box[3] * Real{0.5};
  return rect_corners<Real>(box[0], box[1], {{down, across, down, across, box[4]}}, axis);
}

template <class Real>
ASKEW_HOST_DEVICE RectNumbers<Real> rect_gradient(const QuadNumbers<Real>& grad,
                                                  const RectNumbers<Real>& rect, Axis<Real> axis) {
  // The pull on a side, which is that on its two corners, along u and along v.
  const auto by_u = [&](int i, int j) {
    return (grad[2 * i] + grad[2 * j]) * axis.cos + (grad[2 * i + 1] + grad[2 * j + 1]) * axis.sin;
  };
  const auto by_v = [&](int i, int j) {
    return (grad[2 * i + 1] + grad[2 * j + 1]) * axis.cos - (grad[2 * i] + grad[2 * j]) * axis.sin;
  };
  const Real torque =
      rect[0] * by_u(0, 1) + rect[1] * by_v(1, 2) - rect[2] * by_u(2, 3) - rect[3] * by_v(3, 0);
  return {{-by_v(0, 1), by_u(1, 2), by_v(2, 3), -by_u(3, 0), torque}};
}

}  // namespace askew::geometry
