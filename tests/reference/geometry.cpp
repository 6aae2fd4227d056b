#include "reference/geometry.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <utility>

namespace askew::reference {
namespace {

using Point = std::complex<double>;
using Polygon = std::vector<Point>;

double cross(Point a, Point b) { return a.real() * b.imag() - a.imag() * b.real(); }

Polygon corners(Point anchor, double top, double right, double bottom, double left, double angle) {
  const Point u(std::cos(angle), std::sin(angle));
  const Point v(-std::sin(angle), std::cos(angle));
  return {anchor + (-left * u - top * v), anchor + (right * u - top * v),
          anchor + (right * u + bottom * v), anchor + (-left * u + bottom * v)};
}

Polygon box_corners(const Array& boxes, int64_t row, Point origin) {
  const auto at = [&](int i) { return boxes[5 * row + i]; };
  return corners(Point(at(0), at(1)) - origin, at(3) / 2, at(2) / 2, at(3) / 2, at(2) / 2, at(4));
}

void write(const Polygon& quad, Array& quads, int64_t row) {
  int64_t index = 8 * row;
  for (const Point corner : quad) {
    quads[index++] = corner.real();
    quads[index++] = corner.imag();
  }
}

double area(const Polygon& polygon) {
  double twice = 0;
  for (size_t i = 2; i < polygon.size(); ++i) {
    twice += cross(polygon[i - 1] - polygon[0], polygon[i] - polygon[0]);
  }
  return twice / 2;
}

// Of all ways to go round three or four of the points, that with the most area. A fourth has to add
// more than rounding, or its side could face the wrong way.
Polygon hull(const Polygon& quad) {
  Polygon best;
  for (const size_t count : {size_t{3}, size_t{4}}) {
    std::array<size_t, 4> order{0, 1, 2, 3};
    do {
      Polygon tour;
      for (size_t i = 0; i < count; ++i) tour.push_back(quad[order.at(i)]);
      if (area(tour) > area(best) * (count == 4 ? 1 + 1e-13 : 1)) best = tour;
    } while (std::next_permutation(order.begin(), order.end()));
  }
  return best;
}

// Sutherland and Hodgman's.
Polygon clip(Polygon subject, const Polygon& window) {
  for (size_t i = 0; i < window.size(); ++i) {
    const auto depth = [&](Point p) {
      return cross(window[(i + 1) % window.size()] - window[i], p - window[i]);
    };
    Polygon inside;
    for (size_t j = 0; j < subject.size(); ++j) {
      const Point p = subject[j];
      const Point q = subject[(j + 1) % subject.size()];
      if (depth(p) >= 0) inside.push_back(p);
      if ((depth(p) >= 0) == (depth(q) >= 0)) continue;
      inside.push_back(p + (q - p) * (depth(p) / (depth(p) - depth(q))));
    }
    subject = inside;
  }
  return subject;
}

int64_t row_length(const Array& shapes) { return shapes.shape().size() == 2 ? 5 : 8; }

bool is_sound(const Array& shapes, int64_t row) {
  const int64_t length = row_length(shapes);
  for (int64_t i = 0; i < length; ++i) {
    if (!std::isfinite(shapes[row * length + i])) return false;
  }
  return length == 8 || (shapes[5 * row + 2] > 0 && shapes[5 * row + 3] > 0);
}

Polygon outline(const Array& shapes, int64_t row, Point origin) {
  if (row_length(shapes) == 5) return box_corners(shapes, row, origin);
  Polygon quad;
  for (int64_t i = 8 * row; i < 8 * row + 8; i += 2) {
    quad.push_back(Point(shapes[i], shapes[i + 1]) - origin);
  }
  return hull(quad);
}

// A circle that holds the shape, about its first two numbers.
std::pair<Point, double> circle(const Array& shapes, int64_t row) {
  const int64_t first = row * row_length(shapes);
  const Point centre(shapes[first], shapes[first + 1]);
  if (row_length(shapes) == 5) return {centre, (shapes[first + 2] + shapes[first + 3]) / 2};
  double radius = 0;
  for (int64_t i = 2; i < 8; ++i) {
    radius = std::max(radius, 2 * std::abs(shapes[first + i] - shapes[first + i % 2]));
  }
  return {centre, radius};
}

}  // namespace

Array rrect_to_quads(const Array& rrects, double cell_size) {
  const int64_t height = rrects.size(1);
  const int64_t width = rrects.size(2);
  Array quads({rrects.size(0), height, width, 4, 2});
  for (int64_t cell = 0; cell < rrects.count() / 5; ++cell) {
    const int64_t row = cell / width % height;
    const Point anchor(static_cast<double>(cell % width) + 0.5, static_cast<double>(row) + 0.5);
    const auto at = [&](int i) { return rrects[5 * cell + i]; };
    write(corners(anchor * cell_size, at(0), at(1), at(2), at(3), at(4)), quads, cell);
  }
  return quads;
}

Array rrect_to_quads_backward(const Array& grad_quads, const Array& rrects) {
  Array gradient(rrects.shape());
  for (int64_t cell = 0; cell < rrects.count() / 5; ++cell) {
    const auto at = [&](int i) { return rrects[5 * cell + i]; };
    const auto g = [&](int i) {
      return Point(grad_quads[8 * cell + 2 * i], grad_quads[8 * cell + 2 * i + 1]);
    };
    const Point u(std::cos(at(4)), std::sin(at(4)));
    const Point v(-u.imag(), u.real());
    gradient[5 * cell] = -cross(u, g(0) + g(1));
    gradient[5 * cell + 1] = -cross(v, g(1) + g(2));
    gradient[5 * cell + 2] = cross(u, g(2) + g(3));
    gradient[5 * cell + 3] = cross(v, g(3) + g(0));
    int corner = 0;
    for (const Point d : corners(0, at(0), at(1), at(2), at(3), at(4)))
      gradient[5 * cell + 4] += cross(d, g(corner++));
  }
  return gradient;
}

Array boxes_to_quads(const Array& boxes) {
  Array quads({boxes.size(0), 4, 2});
  for (int64_t row = 0; row < boxes.size(0); ++row) write(box_corners(boxes, row, 0), quads, row);
  return quads;
}

double iou(const Array& a, int64_t i, const Array& b, int64_t j) {
  const auto [origin, radius] = circle(a, i);
  const auto [other_centre, other_radius] = circle(b, j);
  if (std::abs(origin.real() - other_centre.real()) > radius + other_radius) return 0;
  if (std::abs(origin.imag() - other_centre.imag()) > radius + other_radius) return 0;
  if (!is_sound(a, i) || !is_sound(b, j)) return 0;
  const Polygon first = outline(a, i, origin);
  const Polygon second = outline(b, j, origin);
  if (area(first) <= 0 || area(second) <= 0) return 0;
  const double shared = area(clip(first, second));
  return shared / (area(first) + area(second) - shared);
}

// From the covariance matrices, as the Bhattacharyya distance is usually written.
double probiou(const Array& a, int64_t i, const Array& b, int64_t j) {
  if (!is_sound(a, i) || !is_sound(b, j)) return 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;
  double roots = 4;
  const auto add = [&](const Array& boxes, int64_t row) {
    const double along = boxes[5 * row + 2] * boxes[5 * row + 2] / 12;
    const double across = boxes[5 * row + 3] * boxes[5 * row + 3] / 12;
    const double cos = std::cos(boxes[5 * row + 4]);
    const double sin = std::sin(boxes[5 * row + 4]);
    xx += along * cos * cos + across * sin * sin;
    yy += along * sin * sin + across * cos * cos;
    xy += (along - across) * cos * sin;
    roots *= std::sqrt(along * across);
  };
  add(a, i);
  add(b, j);
  constexpr double kEpsilon = 1e-7;
  const double x = a[5 * i] - b[5 * j];
  const double y = a[5 * i + 1] - b[5 * j + 1];
  const double determinant = xx * yy - xy * xy;
  const double distance =
      (yy * x * x + xx * y * y - 2 * xy * x * y) / (determinant + kEpsilon) / 4 +
      std::log(determinant / (roots + kEpsilon) + kEpsilon) / 2;
  return 1 - std::sqrt(1 - std::exp(-std::clamp(distance, kEpsilon, 100.0)) + kEpsilon);
}

std::vector<int64_t> nms(const Array& scores, const Array& labels, bool greedy,
                         const std::function<bool(int64_t, int64_t)>& overlaps_too_much) {
  std::vector<int64_t> ranking;
  for (int64_t i = 0; i < scores.count(); ++i) {
    if (!std::isnan(scores[i])) ranking.push_back(i);
  }
  std::ranges::sort(ranking, {}, [&](int64_t i) { return std::pair(-scores[i], i); });
  std::vector<int64_t> kept;
  std::vector<int64_t> earlier;
  for (const int64_t j : ranking) {
    const auto covers = [&](int64_t i) {
      return (labels.count() == 0 || labels[i] == labels[j]) && overlaps_too_much(i, j);
    };
    if (std::ranges::none_of(greedy ? kept : earlier, covers)) kept.push_back(j);
    earlier.push_back(j);
  }
  return kept;
}

Array min_area_rect(const Array& points) {
  Polygon all;
  for (int64_t i = 0; i < points.count(); i += 2) all.emplace_back(points[i], points[i + 1]);
  std::vector<Array> boxes;
  for (const Point p : all) {
    for (const Point q : all) {
      const auto is_outside = [&](Point r) { return cross(q - p, r - p) < 0; };
      if (p == q || std::ranges::any_of(all, is_outside)) continue;
      Point u = q - p;
      while (-u.real() > u.imag() || u.imag() >= u.real()) u = {-u.imag(), u.real()};
      const double angle = std::arg(u);
      u /= std::abs(u);
      Point least = 0;
      Point most = 0;
      for (const Point r : all) {
        const Point seen = (r - p) * std::conj(u);
        least = {std::min(least.real(), seen.real()), std::min(least.imag(), seen.imag())};
        most = {std::max(most.real(), seen.real()), std::max(most.imag(), seen.imag())};
      }
      const Point centre = p + (least + most) / 2.0 * u;
      const Point size = most - least;
      boxes.push_back(
          Array::of({5}, {centre.real(), centre.imag(), size.real(), size.imag(), angle}));
    }
  }
  const auto area_of = [](const Array& box) { return box[2] * box[3]; };
  const double least = area_of(std::ranges::min(boxes, {}, area_of));
  std::erase_if(boxes, [&](const Array& box) { return area_of(box) > least * (1 + 1e-9); });
  return std::ranges::min(boxes, {},
                          [](const Array& box) { return std::pair(std::abs(box[4]), box[4]); });
}

}  // namespace askew::reference
