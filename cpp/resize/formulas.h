// Which pixels an output reads along one axis, what they weigh, and what a code becomes in a
// tensor. Both back ends compile this.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/sizes.h"
#include "warp/cells.h"
#include "warp/taps.h"

namespace askew::resize {

// The pixels that nearest interpolation picks. OpenCV and Pillow add up their positions one by one,
// and the roundings decide each tie, so the same sum is made here.
class NearestWalk {
 public:
  // Starts at output `start`. From one power of two to the next, each addition after the first is
  // rounded by the same amount, so all of those are made at once.
  ASKEW_HOST_DEVICE NearestWalk(double scale, int32_t start) : scale_(scale), position_(scale / 2) {
    while (start > 0) {
      int exponent = 0;
      std::frexp(position_, &exponent);
      const double top = std::ldexp(1.0, exponent);
      step();
      --start;
      const double next = position_ + scale_;
      if (next >= top) continue;
      const double stride = next - position_;
      const int32_t room = static_cast<int32_t>((top - position_) / stride) - 1;
      const int32_t steps = room < start ? room : start;
      position_ += steps * stride;
      start -= steps;
    }
  }

  ASKEW_HOST_DEVICE void step() { position_ += scale_; }
  ASKEW_HOST_DEVICE int32_t pixel() const { return static_cast<int32_t>(position_); }

 private:
  double scale_;
  double position_;
};

enum class Filter : int32_t { kNearest, kLinear, kCubic, kWideLinear, kWideCubic };

// Every output reads `taps` consecutive pixels, all inside the image. Those that it has no use for
// weigh 0. An output's first tap is never before that of the one before it.
struct Axis {
  int32_t input;
  int32_t output;
  int32_t taps;
  Filter filter;
  double scale;  // input / output.

  static Axis of(int32_t input, int32_t output, warp::Interpolation interpolation, bool antialias);

  static Axis unchanged(int32_t size) { return {size, size, 1, Filter::kNearest, 1}; }

  // How many pixels a filter that antialiases is stretched over.
  ASKEW_HOST_DEVICE double stretch() const { return scale > 1 ? scale : 1; }
  ASKEW_HOST_DEVICE double radius() const {
    return filter == Filter::kWideCubic ? 2 * stretch() : stretch();
  }

  // For each of `outputs`, calls sink.start(output, first tap), and then sink.add(weight) for each
  // tap in turn.
  template <class Sink>
  ASKEW_HOST_DEVICE void weigh(Range outputs, Sink& sink) const {
    const auto begin = static_cast<int32_t>(outputs.begin);
    const auto end = static_cast<int32_t>(outputs.end);
    if (filter == Filter::kNearest) {
      NearestWalk walk(scale, begin);
      for (int32_t x = begin; x < end; ++x, walk.step()) {
        sink.start(x, inside(walk.pixel(), 1));
        sink.add(1.0);
      }
    } else if (filter == Filter::kLinear) {
      for (int32_t x = begin; x < end; ++x) weigh_plain<2>(x, sink);
    } else if (filter == Filter::kCubic) {
      for (int32_t x = begin; x < end; ++x) weigh_plain<4>(x, sink);
    } else {
      for (int32_t x = begin; x < end; ++x) weigh_wide(x, sink);
    }
  }

 private:
  // Moves a run of `count` pixels into the image.
  ASKEW_HOST_DEVICE int32_t inside(int32_t first, int32_t count) const {
    return warp::saturate(first, 0, input - count);
  }

  template <int kTaps, class Sink>
  ASKEW_HOST_DEVICE void weigh_plain(int32_t x, Sink& sink) const {
    const double after = (x + 0.5) * scale + 0.5;  // A pixel on, where truncating rounds down.
    const auto whole = static_cast<int32_t>(after);
    const auto weights = warp::tap_weights<kTaps>(after - whole);
    const int32_t wanted = whole - 1 - warp::taps_before(kTaps);
    const int32_t first = inside(wanted, taps);
    sink.start(x, first);
    if (first == wanted && taps == kTaps) {
      for (int i = 0; i < kTaps; ++i) sink.add(weights[i]);
      return;
    }
    for (int32_t pixel = first; pixel < first + taps; ++pixel) {
      double weight = 0;
      for (int i = 0; i < kTaps; ++i) weight += inside(wanted + i, 1) == pixel ? weights[i] : 0;
      sink.add(weight);
    }
  }

  // A triangle, or Keys' kernel with a = -0.5.
  ASKEW_HOST_DEVICE double wide_filter(double distance) const {
    const double d = std::fabs(distance);
    if (filter == Filter::kWideLinear) return d < 1 ? 1 - d : 0;
    if (d < 1) return (1.5 * d - 2.5) * d * d + 1;
    return d < 2 ? -0.5 * (d - 1) * (d - 2) * (d - 2) : 0;
  }

  template <class Sink>
  ASKEW_HOST_DEVICE void weigh_wide(int32_t x, Sink& sink) const {
    const double centre = (x + 0.5) * scale - 0.5;
    const int32_t first = inside(static_cast<int32_t>(centre - radius() + 1), taps);
    const double step = 1 / stretch();
    double total = 0;
    for (int32_t i = 0; i < taps; ++i) total += wide_filter((first + i - centre) * step);
    const double share = 1 / total;
    sink.start(x, first);
    for (int32_t i = 0; i < taps; ++i) sink.add(wide_filter((first + i - centre) * step) * share);
  }
};

// What the codes of one channel become.
struct Normaliser {
  float shift = 0;
  float gain = 1;

  template <class Real>
  ASKEW_HOST_DEVICE Real operator()(Real code) const {
    return (warp::saturate<Real>(code, 0, 255) - shift) * gain;
  }
};

// Calls visit(T()) for the element type of an image.
template <class Visit>
void with_pixel_of(DType dtype, const Visit& visit) {
  if (dtype == DType::kUint8) return visit(uint8_t{});
  if (dtype == DType::kInt8) return visit(int8_t{});
  with_float_of(dtype, visit);
}

}  // namespace askew::resize
