// What a piece of a depthwise convolution copies to its stage, along one axis.
//
// That is usually every position from its first window to its last. But if the taps lie far apart,
// most of those are never read. The stage then *gathers* what the first tap reads for each output,
// what the second reads, and so on: to the kernel, that is a window with a shorter dilation.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/sizes.h"
#include "base/window.h"
#include "conv/real_taps.h"

namespace askew::conv {

// Evenly spaced positions of the input, which lie side by side in the stage.
struct Strand {
  int64_t first;
  int64_t step;
  Range places;
};

class StagedAxis {
 public:
  // Without gathering, a piece reaches up to two windows' length.
  static bool gathers(const WindowAxis& axis) { return axis.step.dilation > 48; }

  // The outputs of a piece that is to stage about `positions`.
  static int64_t outputs_for(const WindowAxis& axis, int64_t positions) {
    const int64_t stride = axis.step.stride;
    // Neighbours both stage the positions between them, so no piece is shorter than the window.
    if (!gathers(axis)) return std::max<int64_t>(std::max(positions, axis.extent()) / stride, 1);
    // While no tap reaches the start of the next, the padding stays at the ends of the stage.
    return std::clamp<int64_t>(positions / axis.kernel, 1, ceil_div(axis.step.dilation, stride));
  }

  // The most that so many outputs stage.
  static int64_t most_places(const WindowAxis& axis, int64_t outputs) {
    return std::min(
        gathers(axis) ? outputs * axis.kernel : (outputs - 1) * axis.step.stride + axis.extent(),
        axis.input);
  }

  // Input that is not `copied` is swept where it is, and its places are its positions.
  StagedAxis(const WindowAxis& axis, Range outputs, bool copied)
      : axis_(axis), window_(axis), outputs_(outputs), gathered_(copied && gathers(axis)) {
    if (!gathered_) {
      places_ = clipped({axis.origin(outputs.begin), axis.origin(outputs.end - 1) + axis.extent()},
                        {0, axis.input});
      return;
    }
    window_.step = {.dilation = outputs.size(), .before = outputs.begin};
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const Range real = clipped(real_outputs(axis, tap), outputs);
      places_.begin += real.begin - outputs.begin;
      places_.end += real.end - outputs.begin;
    }
  }

  bool gathered() const { return gathered_; }

  // The window over the places, and those of them that are not padding. They may be none.
  const WindowAxis& window() const { return window_; }
  Range places() const { return places_; }

  // Calls visit(strand) until each of those places has been in one.
  template <class Visit>
  void for_each_strand(const Visit& visit) const {
    if (!gathered_) return visit(Strand{places_.begin, 1, places_});
    for (int64_t tap = 0; tap < axis_.kernel; ++tap) {
      const Range real = clipped(real_outputs(axis_, tap), outputs_);
      if (real.size() == 0) continue;
      const int64_t place = window_.origin(real.begin) + window_.reach(tap);
      visit(Strand{.first = axis_.origin(real.begin) + axis_.reach(tap),
                   .step = real.size() > 1 ? axis_.step.stride : 1,
                   .places = {place, place + real.size()}});
    }
  }

 private:
  const WindowAxis& axis_;
  WindowAxis window_;
  Range outputs_;
  bool gathered_;
  Range places_;
};

}  // namespace askew::conv
