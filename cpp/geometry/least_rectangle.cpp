#include "geometry/least_rectangle.h"

#include <algorithm>
#include <cstddef>

#include "base/fixed_array.h"
#include "geometry/back_ends.h"

namespace askew::geometry {
namespace {

// Drops points that are surely inside the polygon of the extremes in eight directions, as Akl and
// Toussaint do. Of a filled shape, that leaves few to sort.
std::span<Point> without_interior(std::span<Point> points) {
  constexpr int kSides = 8;
  constexpr FixedArray<Point, kSides> kDirections{
      {{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}};
  FixedArray<Point, kSides> corners{};
  FixedArray<double, kSides> farthest;
  std::fill(farthest.begin(), farthest.end(), -kInfinity);
  for (const Point point : points) {
    for (int i = 0; i < kSides; ++i) {
      if (point.dot(kDirections[i]) <= farthest[i]) continue;
      farthest[i] = point.dot(kDirections[i]);
      corners[i] = point;
    }
  }
  // More than the rounding of any cross product below.
  const double doubt = 1e-14 * (corners[0].x - corners[4].x) * (corners[2].y - corners[6].y);
  FixedArray<Point, kSides> sides;
  FixedArray<double, kSides> margins;
  for (int i = 0; i < kSides; ++i) {
    sides[i] = corners[(i + 1) % kSides] - corners[i];
    margins[i] = sides[i] == Point{} && doubt > 0 ? -kInfinity : doubt;  // No side, no objection.
  }
  size_t count = 0;
  for (const Point point : points) {
    double inside = kInfinity;
    for (int i = 0; i < kSides; ++i) {
      inside = lesser(sides[i].cross(point - corners[i]) - margins[i], inside);
    }
    points[count] = point;
    count += inside > 0 ? 0 : 1;
  }
  return points.first(count);
}

}  // namespace

Rectangle least_rectangle(std::span<Point> points, Point* spare) {
  if (points.empty()) return Rectangle::undefined();
  double largest = 0;
  for (const Point point : points) {
    if (!point.finite()) return Rectangle::undefined();
    largest = greater(point.extent(), largest);
  }
  const double scale = unit_scale(largest);
  for (Point& point : points) point = point * scale;
  constexpr size_t kFewPoints = 16;
  if (points.size() > kFewPoints) points = without_interior(points);
  std::sort(points.begin(), points.end());
  return least_rectangle_of_sorted(points.data(), std::ssize(points), scale, spare);
}

void rects_on_cpu(Context& context, const RectProblem& problem) {
  context.run((Checked(problem.point_count) * (2 * kSizeOf<Point>)).value(), [&](std::byte* scratch) {
    for (int64_t row = 0; problem.offsets.given() && row <= problem.sets; ++row) {
      if (!problem.is_bad_offset(row)) continue;
      reject_offset(row, problem.offsets.integer(row), problem.point_count);
    }
    Executor& executor = context.executor();
    const int workers = executor.workers_for((Checked(problem.point_count) + problem.sets) * 100);
    const int64_t tasks = std::min<int64_t>(problem.sets, 16 * workers);
    executor.parallel_for(tasks, workers, [&](int64_t task, int) {
      const Range sets = even_part(problem.sets, tasks, task);
      // A task has the memory of all its sets. Each uses the start of that, which stays in cache.
      Point* const points = reinterpret_cast<Point*>(scratch) + 2 * problem.set(sets.begin).begin;
      for (int64_t set = sets.begin; set < sets.end; ++set) {
        const Range rows = problem.set(set);
        for (int64_t row = rows.begin; row < rows.end; ++row) {
          points[row - rows.begin] = {problem.points.real(row, 0, 0), problem.points.real(row, 1, 0)};
        }
        Point* const end = points + rows.size();
        least_rectangle({points, end}, end).write(problem.boxes, set);
      }
    });
  });
}

}  // namespace askew::geometry
