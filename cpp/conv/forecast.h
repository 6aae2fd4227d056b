// Which input an ordinary convolution will read next, so that the product can fetch it meanwhile.
#pragma once

#include <algorithm>
#include <cstdint>

#include "conv/map.h"
#include "conv/problem.h"
#include "gemm/lookahead.h"

namespace askew::conv {

// From the first tap of the first of some output pixels to the last tap of the last.
inline void expect_windows(gemm::Lookahead& lookahead, const Problem& problem, const Map& input,
                           int64_t image, Range channels, Range outputs) {
  const WindowAxis& y = problem.y;
  const WindowAxis& x = problem.x;
  const auto position = [&](int64_t pixel, int64_t tap_y, int64_t tap_x) {
    const int64_t row = int64_t{y.origin(pixel / x.output)} + y.reach(tap_y);
    const int64_t column = int64_t{x.origin(pixel % x.output)} + x.reach(tap_x);
    return std::clamp<int64_t>(row * x.input + std::clamp<int64_t>(column, 0, x.input - 1), 0,
                               problem.input_pixels() - 1);
  };
  const Range pixels{position(outputs.begin, 0, 0),
                     position(outputs.end - 1, y.kernel - 1, x.kernel - 1) + 1};
  // With wide rows, or a long stride or dilation, most of that is never read.
  if (pixels.size() <= 0 || pixels.size() / 4 / problem.filter.taps() > outputs.size()) return;
  input.expect(lookahead, image, channels, pixels);
}

}  // namespace askew::conv
