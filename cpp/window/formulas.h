// The maths of one window. It compiles for both CPU and CUDA.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "base/reals.h"
#include "base/sizes.h"
#include "window/problem.h"
#include "window/taps.h"
#include "window/volume.h"

namespace askew::window {

template <class Real, class T>
ASKEW_HOST_DEVICE Real load(const T* from) {
  return static_cast<Real>(static_cast<RealOf<T>>(*from));
}

// Kahan's sum, whose error does not grow with the number of terms.
template <class Real>
class Sum {
 public:
  ASKEW_HOST_DEVICE void add(Real term) {
    const Real corrected = term - excess_;
    const Real next = total_ + corrected;
    excess_ = std::isfinite(next) ? (next - total_) - corrected : 0;
    total_ = next;
  }
  ASKEW_HOST_DEVICE Real value() const { return total_; }

 private:
  Real total_ = 0;
  Real excess_ = 0;
};

// (size / peak)^exponent, for a size from 0 to the peak.
template <class Real>
ASKEW_HOST_DEVICE Real relative_power(Real size, Real peak, Real exponent) {
  if (size == 0) return 0;
  if (exponent == 0) return 1;
  const Real ratio = size / peak;
  if (exponent == 1) return ratio;
  if (exponent == 2) return ratio * ratio;
  // A large exponent would magnify the rounding of a ratio near 1, and a small one its underflow.
  if (2 * ratio > 1) return std::exp(exponent * std::log1p((size - peak) / peak));
  const bool underflows = ratio < std::numeric_limits<Real>::min();
  return std::exp(exponent * (underflows ? std::log(size) - std::log(peak) : std::log(ratio)));
}

// A p-norm, with the greatest magnitude factored out so that no power overflows.
template <class Real>
struct Norm {
  Real peak;
  Real root;  // Of the sum of the relative powers.
  Real sum;

  ASKEW_HOST_DEVICE Real value() const { return peak * root; }

  // The derivative by a tap.
  ASKEW_HOST_DEVICE Real slope(Real tap, const Pooling& pooling) const {
    const Real power = relative_power(std::fabs(tap), peak, static_cast<Real>(pooling.p_less_one));
    return std::copysign(power, tap) * (root / sum);
  }
};

// What an average is divided by.
template <class Real>
ASKEW_HOST_DEVICE Real divisor_of(const Pooling& pooling, const Footprint& footprint) {
  return pooling.divisor > 0 ? static_cast<Real>(pooling.divisor)
                             : static_cast<Real>(footprint.taps());
}

// The threads that share a window, of which the CPU has one. Each takes every size()th column, and
// combine() gives all of them the result over their values.
struct Alone {
  ASKEW_HOST_DEVICE static int64_t member() { return 0; }
  ASKEW_HOST_DEVICE static int64_t size() { return 1; }
  template <class Value, class Combine>
  ASKEW_HOST_DEVICE static Value combine(Value value, const Combine& /*combine*/) {
    return value;
  }
};

// The window of one output, over elements of type T.
template <class T, class Real, class Team = Alone>
class Window {
 public:
  ASKEW_HOST_DEVICE Window(const PoolProblem& problem, const Site& output, Team team = {})
      : problem_(problem),
        plane_(problem.input.at<const T>({output.image, output.channel, {}})),
        footprint_(Footprint::of(problem.geometry, output.point)),
        team_(team) {}

  ASKEW_HOST_DEVICE const Footprint& footprint() const { return footprint_; }

  ASKEW_HOST_DEVICE Real at(const Point& point) const {
    return load<Real>(plane_ + dot(point, problem_.input.strides));
  }

  // Calls visit(point) for this thread's share of the real taps.
  template <class Visit>
  ASKEW_HOST_DEVICE void for_each_tap(const Visit& visit) const {
    const auto position = [&](int64_t axis, int64_t index) {
      return footprint_.first[axis] + index * problem_.geometry.axes[axis].step.dilation;
    };
    if (footprint_.taps() == 0) return;
    for (int64_t z = 0; z < footprint_.counts[kDepth]; ++z) {
      for (int64_t y = 0; y < footprint_.counts[kHeight]; ++y) {
        for (int64_t x = team_.member(); x < footprint_.counts[kWidth]; x += team_.size()) {
          visit(Point{{position(kDepth, z), position(kHeight, y), position(kWidth, x)}});
        }
      }
    }
  }

  ASKEW_HOST_DEVICE Real output() const {
    if (footprint_.taps() == 0) return 0;
    if (problem_.pooling.kind == Kind::kMax) return greatest([](Real tap) { return tap; });
    if (problem_.pooling.kind == Kind::kPnorm) return norm().value();
    // A sum may overflow where its mean does not. It is then taken again, in larger units.
    const Real divisor = divisor_of<Real>(problem_.pooling, footprint_);
    for (Real scale = 1;; scale = static_cast<Real>(0x1p-64)) {
      const Real mean = total([=](Real tap) { return tap * scale; }) / divisor;
      if (scale != 1) return mean / scale;
      if (std::isfinite(mean)) return mean;
    }
  }

  // Where in its plane, counted row by row, the tap is that gets a maximum's gradient.
  ASKEW_HOST_DEVICE int64_t winner() const {
    const auto lesser = [](int64_t a, int64_t b) { return a < b ? a : b; };
    const Real best = greatest([](Real tap) { return tap; });
    const Point strides = dense_strides(problem_.input.size);
    int64_t first = std::numeric_limits<int64_t>::max();
    for_each_tap([&](const Point& point) {
      const Real tap = at(point);
      if (tap == best || std::isnan(tap)) first = lesser(first, dot(point, strides));
    });
    return team_.combine(first, lesser);
  }

  ASKEW_HOST_DEVICE Norm<Real> norm() const {
    const Real peak = greatest([](Real tap) { return std::fabs(tap); });
    if (peak == 0 || !std::isfinite(peak)) return {peak, 1, 1};
    const auto p = static_cast<Real>(problem_.pooling.p);
    const Real sum = total([&](Real tap) { return relative_power(std::fabs(tap), peak, p); });
    if (p == 1) return {peak, sum, sum};
    return {peak, p == 2 ? std::sqrt(sum) : std::exp(std::log(sum) / p), sum};
  }

 private:
  template <class Map>
  ASKEW_HOST_DEVICE Real greatest(const Map& map) const {
    const auto greater = [](Real a, Real b) { return b > a || std::isnan(b) ? b : a; };
    Real best = -std::numeric_limits<Real>::infinity();
    for_each_tap([&](const Point& point) { best = greater(best, map(at(point))); });
    return team_.combine(best, greater);
  }

  template <class Map>
  ASKEW_HOST_DEVICE Real total(const Map& map) const {
    Sum<Real> sum;
    for_each_tap([&](const Point& point) { sum.add(map(at(point))); });
    return team_.combine(sum.value(), [](Real a, Real b) { return a + b; });
  }

  const PoolProblem& problem_;
  const T* plane_;
  Footprint footprint_;
  Team team_;
};

}  // namespace askew::window
