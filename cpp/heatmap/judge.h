// From one region to its scored quad.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "geometry/calipers.h"
#include "geometry/plane.h"
#include "heatmap/problem.h"
#include "heatmap/regions.h"
#include "heatmap/survey.h"

namespace askew::heatmap {

using Corners = FixedArray<geometry::Point, 4>;

struct Candidate {
  Corners corners;
  double score;
  int32_t region;
  bool passed;  // If not, it has no corners or score.
};

// Each thread has its own.
class Judge {
 public:
  static int64_t bytes_for(const Map& map);

  Judge(const Problem& problem, const Survey& survey, const Regions& regions, std::byte* memory);

  Candidate operator()(int32_t region) const;

 private:
  double mean_over(const Corners& corners) const;
  Corners in_order(const geometry::Rectangle& rectangle) const;

  const Problem* problem_;
  const Survey* survey_;
  const Regions* regions_;
  geometry::Point* outline_;  // Two for each row of the map.
  geometry::Point* hull_;     // Likewise.
  Range* spans_;              // One for each.
};

}  // namespace askew::heatmap
