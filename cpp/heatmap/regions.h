// The 8-connected regions of a map's lit pixels, as lists of runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "geometry/plane.h"
#include "heatmap/problem.h"
#include "heatmap/survey.h"

namespace askew::heatmap {

class Regions {
 public:
  static int64_t bytes_for(const Map& map, bool dilate);

  Regions(const Map& map, const Survey& survey, bool dilate, std::byte* memory);

  // Hands out each region once, from the last to the first. A region is named by its first run.
  std::optional<int32_t> take();

  // For a region that has been taken, writes the first and last pixel of each of its rows, from the
  // top down, and returns how many points that is.
  int64_t outline(int32_t region, geometry::Point* points) const;

 private:
  struct Run {
    int32_t row;
    int32_t begin;
    int32_t end;
    // At first, an earlier run of the same region, or itself. Once take() has passed it, the
    // region's next run, and from the last, the first.
    int32_t link;
  };

  void add_runs(const Map& map, const Survey& survey, int32_t row, bool dilate);
  void join(int32_t above, int32_t first);
  int32_t first_of(int32_t run);

  Run* runs_;
  int32_t count_ = 0;  // Of the runs that take() has not passed.
};

}  // namespace askew::heatmap
