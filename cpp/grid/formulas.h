// From a grid's point to its taps. Both back ends compile this.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "base/sizes.h"
#include "warp/cells.h"
#include "warp/taps.h"

namespace askew::grid {

enum class Padding : int32_t { kZeros = 1, kBorder = 2, kReflection = 3 };

// As the caller gave them, so enumerations may be out of range.
struct Options {
  warp::Interpolation mode;
  Padding padding;
  bool align_corners;

  // As in PyTorch, the padding moves each cubic tap, but otherwise the point itself.
  ASKEW_HOST_DEVICE bool moves_points() const {
    return padding != Padding::kZeros && mode != warp::Interpolation::kCubic;
  }
  ASKEW_HOST_DEVICE bool reflects_points() const {
    return moves_points() && padding == Padding::kReflection;
  }

  // The rule for a tap that is still outside.
  ASKEW_HOST_DEVICE warp::Border border() const {
    if (padding == Padding::kZeros || moves_points()) return warp::Border::kConstant;
    if (padding == Padding::kBorder) return warp::Border::kReplicate;
    return align_corners ? warp::Border::kReflect101 : warp::Border::kReflect;
  }
};

// The first tap of a coordinate that is not finite.
inline constexpr int32_t kLost = std::numeric_limits<int32_t>::min();

// Where one coordinate of a point lands.
template <class Real>
struct Place {
  int32_t first;  // The first tap, before the border rule.
  Real fraction;
  Real slope;  // Pixels for each unit of the grid.
};

// The options, along an axis of the input, as numbers. locate() has no branch, so it vectorises.
template <class Real>
class Axis {
 public:
  Axis(int32_t size, const Options& options)
      : scale_(static_cast<Real>(options.align_corners ? size - 1 : size) / 2),
        shift_(options.align_corners ? Real{0} : Real{0.5}),
        period_(std::fmax(4 * scale_, Real{1})),
        before_(warp::taps_before(warp::taps_of(options.mode))),
        taps_(static_cast<Real>(warp::taps_of(options.mode))) {
    if (!options.moves_points()) return;
    least_ = 0;
    most_ = static_cast<Real>(size - 1);
  }

  template <bool kReflects>
  ASKEW_HOST_DEVICE Place<Real> locate(Real given) const {
    Real slope = scale_;
    Real at = (given + 1) * scale_ - shift_;
    if constexpr (kReflects) {
      const Real from_edge = warp::saturate(at, -kFar, kFar) + shift_;
      const Real phase = from_edge - std::floor(from_edge / period_) * period_;
      const bool mirrored = phase > 2 * scale_;
      at = (mirrored ? period_ - phase : phase) - shift_;
      slope = mirrored ? -slope : slope;
    }
    at = warp::saturate(at, least_, most_);
    slope = at == least_ ? 0 : slope;
    slope = at == most_ ? 0 : slope;
    const Real nearest = std::rint(at);
    const Real below = std::floor(at);
    const Real whole = taps_ == 1 ? nearest : below;
    const int32_t first = static_cast<int32_t>(whole) - before_;
    return {std::fabs(given) <= std::numeric_limits<Real>::max() ? first : kLost, at - whole,
            slope};
  }

 private:
  static constexpr auto kFar = static_cast<Real>(warp::kMaxCoordinate);

  Real scale_;
  Real shift_;
  Real period_;
  Real least_ = -kFar;
  Real most_ = kFar;
  int32_t before_;
  Real taps_;  // A flag would keep GCC from vectorising.
};

// The taps of a point in an image.
template <int kTaps, class Real>
ASKEW_HOST_DEVICE inline warp::Footprint<Real, kTaps> footprint(const Place<Real>& x,
                                                                const Place<Real>& y,
                                                                int32_t height, int32_t width,
                                                                warp::Border border) {
  using Taps = warp::AxisTaps<Real, kTaps>;
  if (x.first == kLost || y.first == kLost) return {};
  return {Taps::from(x.first, x.fraction, width, border),
          Taps::from(y.first, y.fraction, height, border)};
}

}  // namespace askew::grid
