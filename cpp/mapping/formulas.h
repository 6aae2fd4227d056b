// Points and boxes through matrices, in float64. Both back ends compile this.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/sizes.h"
#include "base/table.h"
#include "geometry/calipers.h"
#include "geometry/plane.h"
#include "warp/matrix.h"

namespace askew::mapping {

using geometry::Point;

// A matrix as seen from one point: where that goes, and where unit steps from there go.
struct Tangent {
  Point image;
  Point by_x;
  Point by_y;

  // `centre` is the coordinate of the first pixel's centre.
  ASKEW_HOST_DEVICE static Tangent at(const warp::Matrix& a, Point point, double centre) {
    const auto [u, v, w] = warp::project(a, point.x - centre, point.y - centre);
    const auto slope = [&a, u = u, v = v, w = w](int j) {
      return Point{(a(0, j) - u * a(2, j)) / w, (a(1, j) - v * a(2, j)) / w};
    };
    return {{u + centre, v + centre}, slope(0), slope(1)};
  }

  ASKEW_HOST_DEVICE Point operator()(Point step) const { return by_x * step.x + by_y * step.y; }
};

// The box with the centre, area and longer side of the parallelogram that `box` becomes.
ASKEW_HOST_DEVICE inline geometry::Rectangle map_box(const Tangent& map,
                                                     const geometry::Rectangle& box) {
  const auto stretch = [&map](Point axis) {
    return std::sqrt(map(axis).dot(map(axis)) / axis.dot(axis));
  };
  const Point u{std::cos(box.angle), std::sin(box.angle)};
  const Point v{-u.y, u.x};
  const bool wide = stretch(u) * box.width >= stretch(v) * box.height;
  const Point axis = wide ? u : v;
  const double along = stretch(axis);
  const double across = along == 0 ? 0 : std::fabs(map.by_x.cross(map.by_y)) / along;
  return {map.image, box.width * (wide ? along : across), box.height * (wide ? across : along),
          box.angle + std::atan2(axis.cross(map(axis)), axis.dot(map(axis)))};
}

// A checked call. Its items are points or boxes, and each row has a matrix.
struct Mapping {
  Table shapes;  // [rows, row_items, 2], or [rows, 5].
  Table matrices;
  Table output;
  int64_t items;
  int64_t row_items;
  double centre;  // As for Tangent.
  bool boxes;
  bool inverse;
  bool one_matrix;

  // It is zeros if it cannot be used.
  ASKEW_HOST_DEVICE warp::Matrix matrix(int64_t row) const {
    const warp::Matrix given = warp::Matrix::read(matrices, row);
    const warp::Matrix wanted = inverse ? warp::invert(given).matrix : given;
    return wanted.finite() ? wanted : warp::Matrix{};
  }

  ASKEW_HOST_DEVICE void move_point(const warp::Matrix& a, int64_t row, int64_t index) const {
    const Point point{shapes.real(row, index, 0), shapes.real(row, index, 1)};
    const Point image = Tangent::at(a, point, centre).image;
    output.set_real(row, index, 0, image.x);
    output.set_real(row, index, 1, image.y);
  }

  ASKEW_HOST_DEVICE void move_box(const warp::Matrix& a, int64_t row) const {
    const geometry::Rectangle box{{shapes.real(row, 0, 0), shapes.real(row, 1, 0)},
                                  shapes.real(row, 2, 0),
                                  shapes.real(row, 3, 0),
                                  shapes.real(row, 4, 0)};
    map_box(Tangent::at(a, box.centre, centre), box).write(output, row);
  }

  ASKEW_HOST_DEVICE void move(const warp::Matrix& a, int64_t row, int64_t index) const {
    if (boxes) return move_box(a, row);
    move_point(a, row, index);
  }
};

}  // namespace askew::mapping
