#include "conv/tiling.h"

#include <algorithm>

namespace askew::conv {

Tiling::Tiling(const Problem& problem, int64_t strips, const TileLimits& limits, int64_t images,
               int workers)
    : limits_(limits),
      groups_(problem.filter.groups),
      strips_(strips),
      pixels_(problem.output_pixels()),
      units_(ceil_div(pixels_, limits.pixel_unit)),
      group_parts_(ceil_div(groups_, limits.groups)),
      strip_parts_(ceil_div(strips, limits.most_strips)),
      pixel_parts_(ceil_div(pixels_, limits.most_pixels)),
      workers_(workers) {
  const int64_t sets = images * group_parts_ * strip_parts_;
  const int64_t even = ceil_div(round_up(sets * pixel_parts_, workers), sets);
  pixel_parts_ = std::max(pixel_parts_, std::min({even, pixels_ / limits.least_pixels, units_}));
  const int64_t pixel_tiles = images * group_parts_ * pixel_parts_;
  strip_parts_ = std::clamp(workers / pixel_tiles, strip_parts_, strips);
  workers_ = static_cast<int>(std::min<int64_t>(workers, pixel_tiles * strip_parts_));
}

// Groups are innermost, as they may share offsets, and cache lines of the input and the output.
Tile Tiling::tile(int64_t index) const {
  const int64_t group = index % group_parts_ * limits_.groups;
  const int64_t pixel_part = index / group_parts_ % pixel_parts_;
  const int64_t strip_part = index / group_parts_ / pixel_parts_ % strip_parts_;
  const Range units = even_part(units_, pixel_parts_, pixel_part);
  return {.image = index / tiles_per_image(),
          .groups = {group, std::min(group + limits_.groups, groups_)},
          .strips = even_part(strips_, strip_parts_, strip_part),
          .pixels = {units.begin * limits_.pixel_unit,
                     std::min(units.end * limits_.pixel_unit, pixels_)}};
}

}  // namespace askew::conv
