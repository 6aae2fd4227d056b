#include "geometry/least_rectangle.h"

#include <algorithm>
#include <cstddef>

#include "geometry/back_ends.h"

namespace askew::geometry {
namespace {

// Drops points that are surely inside the hull, so that few are left to sort. It works as quickhull
// does, but a rounding can only make it keep a point, and it gives up on a long outline.
class Sieve {
 public:
  // `size` is that of the points' bounding box.
  Sieve(Point* kept, Point size) : kept_(kept), doubt_(1e-14 * size.x * size.y) {}

  // For points that lie mostly on the outer side of the chord from a to b. They are overwritten.
  // NOLINTNEXTLINE(misc-no-recursion)
  void sift(std::span<Point> points, Point a, Point b, int depth = 0) {
    if (points.size() <= kFewPoints || depth == kMostDepth) {
      kept_ = std::ranges::copy(points, kept_).out;
      return;
    }
    Point apex = a;
    double least = 0;
    for (const Point point : points) {
      const double inward = (b - a).cross(point - a);
      if (inward >= least) continue;
      least = inward;
      apex = point;
    }
    // What is not surely in the triangle goes to the chord before the apex, or to that after it.
    Point* const first = points.data();
    Point* before = first;
    Point* after = first;
    for (const Point point : points) {
      const double by_first = (apex - a).cross(point - a);
      const double by_second = (b - apex).cross(point - apex);
      if (lesser(lesser(by_first, by_second), (a - b).cross(point - a)) > doubt_) continue;
      *after++ = *before;
      const bool is_before = by_first < by_second;
      *(is_before ? before : after - 1) = point;
      before += is_before ? 1 : 0;
    }
    sift({first, before}, a, apex, depth + 1);
    sift({before, after}, apex, b, depth + 1);
  }

  Point* end() const { return kept_; }

 private:
  static constexpr size_t kFewPoints = 6;
  static constexpr int kMostDepth = 6;

  Point* kept_;
  double doubt_;  // More than the rounding of any cross product.
};

}  // namespace

Rectangle least_rectangle(std::span<Point> points, Point* spare) {
  if (points.empty()) return Rectangle::undefined();
  Point least = points[0];
  Point most = points[0];
  for (const Point point : points) {
    if (!point.finite()) return Rectangle::undefined();
    least = {lesser(point.x, least.x), lesser(point.y, least.y)};
    most = {greater(point.x, most.x), greater(point.y, most.y)};
  }
  const double scale = unit_scale(greater(least.extent(), most.extent()));
  Point left = points[0] * scale;
  Point right = left;
  for (Point& point : points) {
    point = point * scale;
    if (point.x == least.x * scale) left = point;
    if (point.x == most.x * scale) right = point;
  }
  const auto is_above = [&](Point point) { return (right - left).cross(point - left) < 0; };
  // NOLINTNEXTLINE(modernize-use-ranges): its subrange does not compile with Clang 14.
  const auto middle = std::partition(points.begin(), points.end(), is_above);
  Sieve sieve(spare, most * scale - least * scale);
  sieve.sift({points.begin(), middle}, left, right);
  sieve.sift({middle, points.end()}, right, left);
  std::sort(spare, sieve.end());
  return least_rectangle_of_sorted(spare, sieve.end() - spare, scale, points.data());
}

void rects_on_cpu(Context& context, const RectProblem& problem) {
  context.run((Checked(problem.point_count) * (2 * kSizeOf<Point>)).value(),
              [&](std::byte* scratch) {
                for (int64_t row = 0; problem.offsets.given() && row <= problem.sets; ++row) {
                  if (!problem.is_bad_offset(row)) continue;
                  reject_offset(row, problem.offsets.integer(row), problem.point_count);
                }
                Executor& executor = context.executor();
                const int workers =
                    executor.workers_for((Checked(problem.point_count) + problem.sets) * 100);
                const int64_t tasks = std::min<int64_t>(problem.sets, 16 * workers);
                executor.parallel_for(tasks, workers, [&](int64_t task, int) {
                  const Range sets = even_part(problem.sets, tasks, task);
                  // A task has the memory of all its sets. Each uses the start of that, which stays
                  // in cache.
                  Point* const points =
                      reinterpret_cast<Point*>(scratch) + 2 * problem.set(sets.begin).begin;
                  for (int64_t set = sets.begin; set < sets.end; ++set) {
                    const Range rows = problem.set(set);
                    for (int64_t row = rows.begin; row < rows.end; ++row) {
                      points[row - rows.begin] = {problem.points.real(row, 0, 0),
                                                  problem.points.real(row, 1, 0)};
                    }
                    Point* const end = points + rows.size();
                    least_rectangle({points, end}, end).write(problem.boxes, set);
                  }
                });
              });
}

}  // namespace askew::geometry
