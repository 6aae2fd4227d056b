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

inline constexpr float kMostSmallAngle = 4096;

// Within 3e-7 for a small angle, with no branch or table.
ASKEW_HOST_DEVICE inline Axis<float> small_angle_axis(float angle) {
  // Adding this rounds to a whole number, and leaves that in the lowest bits.
  constexpr float kRounder = 0x1.8p23F;
  const float shifted = angle * 0.63661977F + kRounder;
  const float quarters = shifted - kRounder;
  // A quarter turn in two parts, of which the first is so short that its product is exact.
  const float x = angle - quarters * 1.5703125F - quarters * 4.838268e-4F;
  // The polynomials of least error within an eighth of a turn, in an order that waits little.
  const float x2 = x * x;
  const float x4 = x2 * x2;
  const float sin = x + x * x2 * (-0.16666651F + x2 * 8.3319675e-3F - x4 * 1.9494236e-4F);
  const float cos = 1 - x2 * 0.49999893F + x4 * (4.165621e-2F - x2 * 1.3596646e-3F);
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
  if (std::fabs(angle) > kMostSmallAngle) return {std::cos(angle), std::sin(angle)};
  return small_angle_axis(angle);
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

// Does a call's job for one cell. It calls store(tensor, numbers) with the result.
template <class Real, class Store>
ASKEW_HOST_DEVICE void convert_cell(const CornersProblem& problem, Place place,
                                    const Store& store) {
  using Job = CornersProblem::Job;
  const auto rect = problem.rects.read<Real, kRectNumbers>(place);
  const Axis<Real> axis = axis_of(rect[4]);
  if (problem.job == Job::kMapGradient) {
    const auto grad = problem.quads.read<Real, kQuadNumbers>(place);
    return store(problem.grad_rects, rect_gradient(grad, rect, axis));
  }
  const auto anchor = [&](int64_t index) {
    return anchor_of(static_cast<Real>(index), static_cast<Real>(problem.cell_size));
  };
  store(problem.quads, problem.job == Job::kBoxesToQuads
                           ? box_corners(rect, axis)
                           : rect_corners(anchor(place.column), anchor(place.row), rect, axis));
}

}  // namespace askew::geometry
