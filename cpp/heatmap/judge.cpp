#include "heatmap/judge.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "geometry/corners.h"

namespace askew::heatmap {
namespace {

using geometry::Point;
using geometry::Rectangle;

// Rounding must not decide what is a tie in exact arithmetic.
constexpr double kSlack = 1e-7;

Corners corners_of(const Rectangle& box) {
  const auto numbers = geometry::box_corners<double>(
      {{box.centre.x, box.centre.y, box.width, box.height, box.angle}},
      geometry::axis_of(box.angle));
  Corners corners;
  for (int i = 0; i < 4; ++i) corners[i] = {numbers[2 * i], numbers[2 * i + 1]};
  return corners;
}

bool is_narrower(const Rectangle& box, double side) {
  return std::min(box.width, box.height) < side - kSlack;
}

// Whether the upright rectangle is already too small, as it is for most specks.
bool is_speck(std::span<const Point> outline, double side) {
  const auto [left, right] = std::ranges::minmax(outline, {}, &Point::x);
  return (right.x - left.x) * (outline.back().y - outline.front().y) < side * side - 1;
}

// Drops the ends of rows that stick out no further than the line between their neighbours', as
// those of a straight side. None is a corner of the hull. Returns how many points are left.
int64_t thin(Point* outline, int64_t count) {
  if (count <= 4) return count;
  FixedArray<double, 2> above{{outline[0].x, outline[1].x}};
  int64_t kept = 2;
  for (int64_t i = 2; i < count; ++i) {
    const Point point = outline[i];
    const bool is_last = i + 2 >= count;
    const double bulge = is_last ? 0 : 2 * point.x - above[i % 2] - outline[i + 2].x;
    above[i % 2] = point.x;
    outline[kept] = point;
    kept += is_last || (i % 2 == 0 ? bulge < 0 : bulge > 0) ? 1 : 0;
  }
  return kept;
}

Rectangle unclipped(Rectangle box, double ratio) {
  constexpr double kMostGrowth = 0x1p1000;  // Infinite sides would give corners that are NaN.
  const double half_perimeter = box.width + box.height;
  const double unit = half_perimeter > 0 ? box.width * box.height / half_perimeter : 0;
  const double growth = std::min(unit * ratio, kMostGrowth);
  box.width += growth;
  box.height += growth;
  return box;
}

struct Pixel {
  int64_t x;
  int64_t y;

  // PP-OCR drops a corner's fractions before it scores a rectangle.
  static Pixel of(Point point) {
    return {static_cast<int64_t>(point.x + std::copysign(kSlack, point.x)),
            static_cast<int64_t>(point.y + std::copysign(kSlack, point.y))};
  }
};

// Widens the span of each of `rows` to hold its pixels of the line from a to b. The line has one
// pixel for each step along its longer axis: the nearest, or of two, that on the side of its left
// end.
void draw_line(Pixel a, Pixel b, Range rows, Range* spans) {
  if (a.x > b.x) std::swap(a, b);
  const int64_t across = b.x - a.x;
  const int64_t down = std::abs(b.y - a.y);
  const int64_t last = std::min(std::max(a.y, b.y), rows.end - 1);
  for (int64_t row = std::max(std::min(a.y, b.y), rows.begin); row <= last; ++row) {
    const int64_t step = std::abs(row - a.y);
    Range drawn{0, across + 1};
    if (down > across) {
      drawn.begin = (2 * step * across + down - 1) / (2 * down);
      drawn.end = drawn.begin + 1;
    } else {
      if (step > 0) drawn.begin = (2 * step - 1) * across / (2 * down) + 1;
      if (step < down) drawn.end = (2 * step + 1) * across / (2 * down) + 1;
    }
    spans[row] = {std::min(spans[row].begin, a.x + drawn.begin),
                  std::max(spans[row].end, a.x + drawn.end)};
  }
}

}  // namespace

int64_t Judge::bytes_for(const Map& map) {
  return round_up(map.height * (4 * kSizeOf<Point> + kSizeOf<Range>), kCacheLine);
}

Judge::Judge(const Problem& problem, const Survey& survey, const Regions& regions,
             std::byte* memory)
    : problem_(&problem),
      survey_(&survey),
      regions_(&regions),
      outline_(reinterpret_cast<Point*>(memory)),
      hull_(outline_ + 2 * problem.map.height),
      spans_(reinterpret_cast<Range*>(hull_ + 2 * problem.map.height)) {}

Candidate Judge::operator()(int32_t region) const {
  const Options& options = problem_->options;
  const int64_t points = thin(outline_, regions_->outline(region, outline_));
  if (is_speck({outline_, outline_ + points}, options.min_side)) return {};
  const Rectangle tight = geometry::least_rectangle_of_sorted(outline_, points, 1, hull_);
  Rectangle loose = unclipped(tight, options.unclip);
  if (is_narrower(tight, options.min_side) || is_narrower(loose, options.min_unclipped_side)) {
    return {};
  }
  const double score = mean_over(corners_of(tight));
  if (std::isnan(score) || score < options.box_threshold) return {};
  // So far a pixel is its index. Dilation has already moved the region by half a pixel.
  if (!options.dilate) loose.centre = loose.centre + Point{0.5, 0.5};
  return {in_order(loose), score, region, true};
}

// Over the map's pixels on the outline, and between them in each row. There are at most a few rows
// for each pixel of the region, which is what keeps the time linear.
double Judge::mean_over(const Corners& corners) const {
  const Map& map = problem_->map;
  FixedArray<Pixel, 4> pixels;
  std::ranges::transform(corners, pixels.begin(), Pixel::of);
  const auto [top, bottom] = std::ranges::minmax(pixels, {}, &Pixel::y);
  const Range rows{std::max<int64_t>(top.y, 0), std::min(bottom.y + 1, map.height)};
  std::fill(spans_ + rows.begin, spans_ + rows.end, Range{map.width, 0});
  for (int i = 0; i < 4; ++i) draw_line(pixels[i], pixels[(i + 1) % 4], rows, spans_);

  double sum = 0;
  int64_t count = 0;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const Range columns{std::max<int64_t>(spans_[row].begin, 0),
                        std::min(spans_[row].end, map.width)};
    if (columns.size() <= 0) continue;
    sum += survey_->sum(row, columns);
    count += columns.size();
  }
  return sum / static_cast<double>(count);
}

// Clockwise from the upper of the two leftmost corners, and clamped to the map.
Corners Judge::in_order(const Rectangle& rectangle) const {
  const Corners corners = corners_of(rectangle);
  int first = 0;
  if (corners[2].x < corners[0].x - kSlack) first = 3;
  if (corners[1].x < corners[3].x - kSlack) first = 1;
  Corners ordered;
  for (int i = 0; i < 4; ++i) {
    const Point corner = corners[(first + i) % 4];
    ordered[i] = {geometry::clamped(corner.x, 0, static_cast<double>(problem_->map.width)),
                  geometry::clamped(corner.y, 0, static_cast<double>(problem_->map.height))};
  }
  return ordered;
}

}  // namespace askew::heatmap
