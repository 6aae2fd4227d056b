// Where each operator puts a box on the map. Both back ends compile this.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/sizes.h"
#include "roi/problem.h"

namespace askew::roi {

// Coordinates are doubles for every element type. They are worked out once for many channels.
struct Point {
  double y;
  double x;
};

// A box along y or x, in the map's pixels.
struct Side {
  double start = 0;
  double extent = 0;    // Negative if it is mirrored.
  int64_t samples = 0;  // In each bin.
};

// The sides of a rotated box are measured from its centre, along its own axes.
struct Frame {
  Point centre{};
  double cosine = 1;
  double sine = 0;

  ASKEW_HOST_DEVICE Point to_map(const Point& own) const {
    return {centre.y - own.x * sine + own.y * cosine, centre.x + own.x * cosine + own.y * sine};
  }
  ASKEW_HOST_DEVICE Point to_own(const Point& map) const {
    const Point from = {map.y - centre.y, map.x - centre.x};
    return {from.x * sine + from.y * cosine, from.x * cosine - from.y * sine};
  }
};

// A void box has no samples.
struct Box {
  int64_t row = 0;
  int64_t image = 0;
  Side y{};
  Side x{};
  Frame frame{};

  Point centre() const { return frame.to_map({y.start + y.extent / 2, x.start + x.extent / 2}); }
};

inline Checked boxes_bytes(const Problem& problem) { return Checked(problem.boxes) * kSizeOf<Box>; }

ASKEW_HOST_DEVICE inline bool names_an_image(double index, int64_t images) {
  return index >= 0 && index < static_cast<double>(images) && index == std::floor(index);
}

namespace detail {

// NaN is not.
ASKEW_HOST_DEVICE inline bool is_in_reach(double scaled) { return std::fabs(scaled) <= 0x1p24; }

// For the operators that sample as roi_align does.
ASKEW_HOST_DEVICE inline Side sampled_side(const Problem& problem, const Axis& axis, double start,
                                           double extent) {
  if (!std::isfinite(extent)) return {};  // Corners can be that far apart under a tiny scale.
  if (!problem.aligned) extent = std::fmax(extent, 1.0);
  if (problem.rotated()) start = -extent / 2;
  if (problem.samples > 0) return {start, extent, problem.samples};
  const double adaptive = std::ceil(extent / static_cast<double>(axis.bins));
  return {start, extent, adaptive > 0 ? static_cast<int64_t>(adaptive) : 0};
}

// From the numbers that a row gives for one axis: two corners, or a centre and a length.
ASKEW_HOST_DEVICE inline Side side_of(const Problem& problem, const Axis& axis, double first,
                                      double second) {
  const double scale = problem.spatial_scale;
  if (problem.rotated()) return sampled_side(problem, axis, 0, second * scale);
  if (problem.op == Operator::kPsPool) {
    const double start = std::round(first * scale);
    return {start, std::fmax(std::round(second * scale) - start, 1.0), 1};
  }
  if (problem.op == Operator::kDeformPsPool) {
    const double corner = std::round(first);
    const double extent = std::fmax((std::round(second) + 1 - corner) * scale, 0.1);
    return std::isfinite(extent) ? Side{corner * scale - 0.5, extent, problem.samples} : Side{};
  }
  return sampled_side(problem, axis, first * scale - (problem.aligned ? 0.5 : 0),
                      (second - first) * scale);
}

}  // namespace detail

// A bad batch index makes the box void too.
ASKEW_HOST_DEVICE inline Box box_of(const Problem& problem, int64_t row) {
  const auto column = [&](int64_t index) { return problem.rois.any_real({row, index}); };
  const double image = column(0);
  if (!names_an_image(image, problem.images)) return {.row = row};
  Box box{.row = row, .image = static_cast<int64_t>(image)};

  const double scale = problem.spatial_scale;
  const Point first = {column(2), column(1)};
  const Point second = {column(4), column(3)};
  const double angle = problem.rotated() ? column(5) : 0;
  if (!detail::is_in_reach(first.y * scale) || !detail::is_in_reach(first.x * scale) ||
      !detail::is_in_reach(second.y * scale) || !detail::is_in_reach(second.x * scale) ||
      !std::isfinite(angle)) {
    return box;
  }
  box.y = detail::side_of(problem, problem.y, first.y, second.y);
  box.x = detail::side_of(problem, problem.x, first.x, second.x);
  if (problem.rotated()) {
    const double shift = problem.aligned ? 0.5 : 0;
    const double turn = problem.clockwise ? -angle : angle;
    box.frame = {
        {first.y * scale - shift, first.x * scale - shift}, std::cos(turn), std::sin(turn)};
  }
  return box;
}

}  // namespace askew::roi
