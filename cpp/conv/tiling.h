// Cutting a convolution's output, ordinary or deformable, into the items that threads share.
#pragma once

#include <cstdint>

#include "base/sizes.h"
#include "conv/problem.h"

namespace askew::conv {

// Some consecutive output pixels of one image, by some strips of outputs of some groups.
struct Tile {
  int64_t image;
  Range groups;
  Range strips;
  Range pixels;
};

struct TileLimits {
  int64_t most_pixels;
  // Below this, a tile no longer pays for streaming its weights, and outputs are split instead.
  int64_t least_pixels;
  int64_t pixel_unit;  // Tiles start at its multiples. It divides `most_pixels`.
  int64_t most_strips;
  int64_t groups;  // Of every tile but the last.
};

// No choice made here changes the order of any sum, so none changes the result.
class Tiling {
 public:
  // The fewest tiles that fit, then more until every worker has as many of those of `images` as
  // the next. `strips` are those of one group.
  Tiling(const Problem& problem, int64_t strips, const TileLimits& limits, int64_t images,
         int workers);

  int workers() const { return workers_; }
  int64_t tiles_per_image() const { return group_parts_ * pixel_parts_ * strip_parts_; }

  // Of any one tile.
  int64_t most_pixels() const { return ceil_div(units_, pixel_parts_) * limits_.pixel_unit; }
  int64_t most_strips() const { return ceil_div(strips_, strip_parts_); }

  // Counting through the images.
  Tile tile(int64_t index) const;

 private:
  TileLimits limits_;
  int64_t groups_;
  int64_t strips_;
  int64_t pixels_;
  int64_t units_;
  int64_t group_parts_;
  int64_t strip_parts_;
  int64_t pixel_parts_;
  int workers_;
};

}  // namespace askew::conv
