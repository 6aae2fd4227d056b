// The ways to compare two shapes. Both back ends compile this.
//
// A measure is made from a threshold. Two shapes overlap by more than that if their closeness()
// exceeds its `bar`, which it can only where their reach() meets.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "geometry/box.h"
#include "geometry/plane.h"
#include "geometry/problem.h"
#include "geometry/quad.h"

namespace askew::geometry {

// A shape as an interval on each of four axes: x and y in float32, and its size and label in 16
// bits. That needs no margin: rounding keeps numbers in order, so closed intervals that meet still
// do.
struct Reach {
  enum Axis { kX, kY };
  enum Trait { kSize, kLabel };

  struct Short {
    uint16_t low;
    uint16_t high;
  };

  FixedArray<float, 2> low;
  FixedArray<float, 2> high;
  FixedArray<Short, 2> traits;

  // That of a dead shape.
  ASKEW_HOST_DEVICE static Reach none() {
    constexpr auto kFar = static_cast<float>(kInfinity);
    return {{{kFar, kFar}}, {{-kFar, -kFar}}, {{{UINT16_MAX, 0}, {UINT16_MAX, 0}}}};
  }

  ASKEW_HOST_DEVICE static Reach of(Point least, Point most, double least_size, double most_size) {
    const auto narrow = [](double value) { return static_cast<float>(value); };
    // The bits of floats that are not negative are in order too.
    const auto shorten = [&](double size) {
      return static_cast<uint16_t>(std::bit_cast<uint32_t>(narrow(greater(size, 0))) >> 15);
    };
    return {{{narrow(least.x), narrow(least.y)}},
            {{narrow(most.x), narrow(most.y)}},
            {{{shorten(least_size), shorten(most_size)}, {0, 0}}}};
  }

  ASKEW_HOST_DEVICE bool empty() const { return traits[kLabel].low > traits[kLabel].high; }

  // On every axis but the label's. An empty reach meets none.
  ASKEW_HOST_DEVICE bool meets(const Reach& other) const {
    const auto on = [&](Axis i) { return low[i] <= other.high[i] && other.low[i] <= high[i]; };
    return on(kX) && on(kY) && traits[kSize].low <= other.traits[kSize].high &&
           other.traits[kSize].low <= traits[kSize].high;
  }
};

// Widens a reach by far more than the errors of its own formulas.
inline constexpr double kMargin = 1 + 1e-6;

// IoU exceeds t only if the smaller area exceeds t of the larger, and the shared one t / (1 + t) of
// their sum. So cut that share of its area from each of a shape's four ends: where what is left of
// two shapes does not meet, all that they share has been cut from one or the other.
struct IouMeasure {
  static constexpr bool kGreedy = true;

  double bar;
  double cut;

  explicit IouMeasure(double threshold)
      : bar(threshold), cut(threshold / (1 + threshold) / kMargin) {}

  ASKEW_HOST_DEVICE Reach reach_of(Point least, Point most, double area) const {
    return Reach::of(least, most, area * bar, area * kMargin);
  }
};

struct BoxIou : IouMeasure {
  using Shape = Box;
  using IouMeasure::IouMeasure;

  ASKEW_HOST_DEVICE static double closeness(const Box& a, const Box& b) { return iou(a, b); }

  // Measured from `origin`, for a shape that is not dead.
  ASKEW_HOST_DEVICE Reach reach(const Box& box, Point origin) const {
    const Point half{uncut(box.width * box.cos, box.height * box.sin),
                     uncut(box.width * box.sin, box.height * box.cos)};
    const Point centre = box.anchor();
    return reach_of(centre - half - origin, centre + half - origin, box.area);
  }

 private:
  // Along an axis on which its sides span a and b, a box's area is spread as a trapezium. This is
  // the distance from the centre past which the share `cut` lies.
  ASKEW_HOST_DEVICE double uncut(double a, double b) const {
    const double longer = greater(std::fabs(a), std::fabs(b));
    const double ratio = greater(lesser(std::fabs(a), std::fabs(b)) / longer, 0);
    const double on_ramp = 0.5 * (1 + ratio) - std::sqrt(2 * ratio * cut);
    return longer * (2 * cut < ratio ? on_ramp : 0.5 - cut) * kMargin;
  }
};

struct QuadIou : IouMeasure {
  using Shape = Quad;
  using IouMeasure::IouMeasure;

  ASKEW_HOST_DEVICE static double closeness(const Quad& a, const Quad& b) { return iou(a, b); }

  ASKEW_HOST_DEVICE Reach reach(const Quad& quad, Point origin) const {
    const auto [p0, p1, p2, p3, scale] = quad;
    const double length = 1 / scale;  // Of a unit of the scaled quad.
    const Point least{lesser(lesser(p0.x, p1.x), lesser(p2.x, p3.x)),
                      lesser(lesser(p0.y, p1.y), lesser(p2.y, p3.y))};
    const Point most{greater(greater(p0.x, p1.x), greater(p2.x, p3.x)),
                     greater(greater(p0.y, p1.y), greater(p2.y, p3.y))};
    const Quad unit = quad.seen_from(p0, scale);
    const double area = unit.area();
    const Point size = most * scale - least * scale;

    // A slice from one end holds no more than the wedge of the corner there does: its depth squared
    // over twice the wedge's sharpness.
    Point sharp_low{};
    Point sharp_high{};
    const auto consider = [&](Point before, Point corner, Point after) {
      const Point a = after - corner;
      const Point b = before - corner;
      const Point sharpness = Point{a.x * b.x, a.y * b.y} * (a.cross(b) > 0 ? 1 / a.cross(b) : 0);
      sharp_low = {greater(a.x > 0 ? sharpness.x : 0, sharp_low.x),
                   greater(a.y > 0 ? sharpness.y : 0, sharp_low.y)};
      sharp_high = {greater(a.x < 0 ? sharpness.x : 0, sharp_high.x),
                    greater(a.y < 0 ? sharpness.y : 0, sharp_high.y)};
    };
    consider(unit.p3, unit.p0, unit.p1);
    consider(unit.p0, unit.p1, unit.p2);
    consider(unit.p1, unit.p2, unit.p3);
    consider(unit.p2, unit.p3, unit.p0);
    // Nor does it hold more than its bounding rectangle.
    const Point by_bounds = size * lesser(cut * area / (size.x * size.y), cut);
    const auto depth = [&](Point sharpness) {
      return Point{clamped(std::sqrt(2 * cut * area * sharpness.x), by_bounds.x, 0.5 * size.x),
                   clamped(std::sqrt(2 * cut * area * sharpness.y), by_bounds.y, 0.5 * size.y)} *
             length;
    };
    return reach_of(least + depth(sharp_low) - origin, most - depth(sharp_high) - origin,
                    area * length * length);
  }
};

// Each box is a Gaussian, and the overlap is 1 - sqrt(1 - exp(-X) + e) for their Bhattacharyya
// distance X. That falls as X grows, so it is enough to compare exp(2 X), which takes no logarithm.
struct ProbIou {
  using Shape = Box;
  static constexpr bool kGreedy = false;
  static constexpr double kEpsilon = 1e-7;

  double distance;  // The X at which the overlap equals the threshold.
  double limit;     // exp(2 X) there.
  double bar;

  explicit ProbIou(double threshold)
      : distance(greater(-std::log(kEpsilon + threshold * (2 - threshold)), 0)),
        limit(std::exp(2 * distance)),
        bar(distance > kEpsilon ? -limit : kInfinity) {}  // X is never less than e.

  // -exp(2 X), for boxes that are not dead.
  ASKEW_HOST_DEVICE static double closeness(const Box& p, const Box& q) {
    constexpr double kTwelfth = 1.0 / 12;
    const double a1 = p.width * p.width * kTwelfth;
    const double b1 = p.height * p.height * kTwelfth;
    const double a2 = q.width * q.width * kTwelfth;
    const double b2 = q.height * q.height * kTwelfth;
    const Point u1{p.cos, p.sin};
    const Point u2{q.cos, q.sin};
    const Point offset{q.x - p.x, q.y - p.y};
    const auto square = [](double value) { return value * value; };
    // No term of either is negative, so nothing cancels for thin boxes.
    const double determinant = a1 * b1 + a2 * b2 + (a1 * b2 + a2 * b1) * square(u1.dot(u2)) +
                               (a1 * a2 + b1 * b2) * square(u1.cross(u2));
    const double form = b1 * square(u1.dot(offset)) + a1 * square(u1.cross(offset)) +
                        b2 * square(u2.dot(offset)) + a2 * square(u2.cross(offset));
    const double areas = p.area * q.area * (1.0 / 36);
    return -(determinant / (areas + kEpsilon) + kEpsilon) *
           capped_exp(form / (2 * (determinant + kEpsilon)));
  }

  // Seen along one axis alone, two Gaussians are no further apart. Let their deviations there be p
  // and q, and L = ln((p^2 + q^2) / 2pq). Then X is at least s^2 / 4(p^2 + q^2) + L / 2 for an
  // offset s, and p^2 + q^2 is at most (p + q)^2 min(1, 1/2 + L/4). The worst L bounds s / (p + q).
  ASKEW_HOST_DEVICE Reach reach(const Box& box, Point origin) const {
    const double root = box.area / 12;  // Of the box's own determinant.
    // The epsilon loosens both terms, though hardly at all unless a box is tiny.
    const double excess = kEpsilon / (root * root);
    constexpr double kMostLog = 16.2;  // -ln(e)
    const double x = distance + limit * excess;
    const double tight = x < 1 ? 2 * x : 0.5 * (x + 1) * (x + 1);
    const double loose = 4 * distance + 2 * lesser(excess, kMostLog);
    const double sigmas = (limit * excess < 0.5 ? lesser(tight, loose) : loose) * (1 + excess) / 12;
    const auto half_along = [&](Point sides) {
      return lesser(std::sqrt(sigmas * sides.dot(sides)) * kMargin, kInfinity);
    };
    const Point half{half_along({box.width * box.cos, box.height * box.sin}),
                     half_along({box.width * box.sin, box.height * box.cos})};
    const Point centre = box.anchor();
    // The determinant is at least the square of the sum of the two roots.
    const double largest_root = ((4 * limit - 2) * root + std::sqrt(limit * kEpsilon)) * kMargin;
    return Reach::of(centre - half - origin, centre + half - origin, root, largest_root);
  }

 private:
  // exp(x) to 13 digits, for x from 0 to 64. No threshold tells larger ones apart.
  ASKEW_HOST_DEVICE static double capped_exp(double x) {
    const double t = lesser(x, 64) * (1.0 / 256);
    const auto term = [t](double divisor, double rest) { return 1 + t * (1 / divisor) * rest; };
    const double tail = term(7, term(8, term(9, term(10, term(11, term(12, 1))))));
    const double root = term(1, term(2, term(3, term(4, term(5, term(6, tail))))));
    const auto fourth = [](double value) { return value * value * (value * value); };
    return fourth(fourth(fourth(fourth(root))));
  }
};

// A shape is nothing but doubles.
template <class Shape>
using NumbersOf = FixedArray<double, kSizeOf<Shape> / kSizeOf<double>>;

// Whether a pair goes to closeness() the other way round. A fixed order makes that symmetric to the
// last bit.
template <class Shape>
ASKEW_HOST_DEVICE bool out_of_order(const Shape& a, const Shape& b) {
  if (a.anchor().x != b.anchor().x) [[likely]] {
    return b.anchor().x < a.anchor().x;
  }
  const auto first = std::bit_cast<NumbersOf<Shape>>(a);
  const auto second = std::bit_cast<NumbersOf<Shape>>(b);
  bool result = false;
  for (int64_t i = 0; i < kSizeOf<Shape> / kSizeOf<double>; ++i) {
    result = first[i] != second[i] ? second[i] < first[i] : result;
  }
  return result;
}

// No closeness exceeds 1, so under such a bar not even identical shapes need be compared.
template <class Measure, class Shape>
ASKEW_HOST_DEVICE Reach reach_of(const Measure& measure, const Shape& shape, Point origin = {}) {
  return shape.dead() || measure.bar >= 1 ? Reach::none() : measure.reach(shape, origin);
}

// These call visit(measure).
template <class Visit>
void with_iou_of(Kind kind, double threshold, const Visit& visit) {
  if (kind == Kind::kBoxes) return visit(BoxIou(threshold));
  visit(QuadIou(threshold));
}

template <class Visit>
void with_measure_of(const NmsProblem& problem, const Visit& visit) {
  if (problem.method == Method::kProbIou) return visit(ProbIou(problem.threshold));
  with_iou_of(problem.kind, problem.threshold, visit);
}

}  // namespace askew::geometry
