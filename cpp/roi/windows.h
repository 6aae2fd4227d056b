// Position-sensitive pooling in which nearly every channel has offsets of its own.
//
// No stencil is then shared by enough channels to fill a vector. But a small bin's samples all fall
// within a window of 8 by 8 pixels, so the vectors run along that window's rows instead.
#pragma once

#include <cstdint>
#include <span>

#include "roi/box.h"
#include "roi/problem.h"

namespace askew::roi {

inline constexpr int64_t kWindowSide = 8;
inline constexpr int64_t kMostWindowSamples = 8;  // Along a side.

// One bin of one box, for some classes. The map is float32.
struct WindowTask {
  const Problem& problem;
  const Box& box;
  int64_t i;
  int64_t j;
  std::span<const Point> shifts;  // One for each class.
  int64_t lanes;                  // Of each class.
  float* map;                     // The first lane's plane.
  int64_t row_stride;
  int64_t column_stride;
  int64_t lane_stride;
  // The bin's lanes in a tile. Slopes go to both: along y, and along x.
  float* tile;
  float* second_tile;
  int32_t* samples;  // Gets the live ones of each class.
};

using WindowLoop = void(const WindowTask& task);

// Null if the problem has no use for windows, or the target no vectors.
WindowLoop* window_loop(const Problem& problem, Pass pass, const View& map);

// How many pixels a bin's samples may blend along one side, wherever it moves.
inline int64_t window_reach(const Axis& axis, const Side& side) {
  const auto samples = static_cast<double>(side.samples);
  const double span = side.extent / static_cast<double>(axis.bins) * (samples - 1) / samples;
  constexpr double kRounding = 1e-6;
  return span < kWindowSide ? static_cast<int64_t>(span + kRounding) + 3 : kWindowSide + 1;
}

inline bool fits_window(const Problem& problem, const Box& box) {
  return box.y.samples > 0 && box.x.samples > 0 && window_reach(problem.y, box.y) <= kWindowSide &&
         window_reach(problem.x, box.x) <= kWindowSide;
}

}  // namespace askew::roi
