// Heatmaps to quads and points through matrices, straight from their definitions.
#pragma once

#include "reference/array.h"

namespace askew::reference {

struct HeatmapSettings {
  double threshold = 0.3;
  double box_threshold = 0.5;
  double unclip = 1.6;
  double min_side = 3;
  double min_unclipped_side = 5;
  bool dilate = true;
};

// [K,9]: the corners and the score of each region that passes, by the order of their first pixels.
Array heatmap_to_quads(const Array& heatmap, const HeatmapSettings& settings);

// `points` ends in an axis of 2. `matrices` is [K,3,3], and K divides them evenly. `centre` is the
// coordinate of the first pixel's centre.
Array map_points(const Array& points, const Array& matrices, double centre);

}  // namespace askew::reference
