// A heatmap_to_quads call after every check.
#pragma once

#include <cstdint>

#include "base/shape.h"
#include "base/table.h"
#include "base/types.h"
#include "base/view.h"

namespace askew::heatmap {

struct Options {
  double threshold;
  double box_threshold;
  double unclip;
  double min_side;
  double min_unclipped_side;
  double line_gap;
  int64_t max_candidates;
  bool dilate;
};

struct Tensors {
  const View& heatmap;
  const View& quads;
  const View& scores;
  const View& count;
};

// An empty one has neither rows nor columns.
struct Map {
  const void* data;
  DType dtype;
  int64_t height;
  int64_t width;
  int64_t row_stride;
  int64_t column_stride;
};

struct Problem {
  // Runs of pixels are counted in 32 bits.
  static constexpr int64_t kMaxPixels = int64_t{1} << 30;

  Map map;
  Options options;  // With no -1 left in them.
  Table quads;
  Table scores;
  Table count;
  int64_t capacity;

  static Shape output_shape(const Shape& heatmap, const Options& options);
  static Problem check(const Tensors& tensors, const Options& options, Device device);
};

// The least distance between the starts of two runs of lit pixels, or of two regions.
inline int64_t least_pitch(bool dilate) { return dilate ? 3 : 2; }

}  // namespace askew::heatmap
