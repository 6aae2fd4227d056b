// Locating a strip of a grid's points on the CPU, with vectors.
#pragma once

#include <cstdint>
#include <utility>

#include "base/caches.h"
#include "base/fixed_array.h"
#include "grid/formulas.h"
#include "grid/problem.h"
#include "warp/patch_scatter.h"
#include "warp/region.h"
#include "warp/strip.h"

namespace askew::grid {

// Row by row, `pitch` apart. Each row is padded with points that are lost.
template <class Real>
struct Points {
  struct Coordinates {
    warp::PerSample<int32_t> first;
    warp::PerSample<Real> fraction;
    warp::PerSample<Real> slope;

    Place<Real> operator[](int64_t index) const {
      return {first[index], fraction[index], slope[index]};
    }
  };

  warp::Region region;
  int32_t pitch;
  Coordinates x;
  Coordinates y;

  int32_t count() const { return region.height * pitch; }

  // `strip` has at most warp::kStripSamples points with its padding.
  void locate(const Problem& problem, int64_t image, const warp::Region& strip, int32_t lanes);

  template <int kTaps>
  warp::Footprint<Real, kTaps> footprint(int64_t index, const Problem& problem) const {
    const warp::Image& input = problem.input.first;
    return grid::footprint<kTaps>(x[index], y[index], input.height, input.width,
                                  problem.options.border());
  }
};

// The bytes from the first pixel of a channel to the last.
int64_t plane_bytes(const warp::Image& image);

// Whether a point can have all its reach in the image, and 32 bits hold its offset.
bool suits_strips(const warp::Image& input, warp::Reach reach);

// Readies a strip for the warp's kernels, with offsets from the image's first pixel. A point whose
// `reach` leaves the image gets offset 0, and is listed in `others`. Gives their number.
int32_t fill_strip(const Points<float>& points, const warp::Image& input, warp::Reach reach,
                   warp::Strip& strip, int32_t* others);

// The first taps of those linear points that have a tap in the image. Without any, both are empty.
struct Spread {
  Range rows;
  Range columns;
};
Spread find_spread(const Points<float>& points, const warp::Image& input);

// Readies a strip for a patch, whose area has spare rows for the other points.
void fill_patch_strip(const Points<float>& points, const warp::Image& input,
                      const warp::PatchArea& area, warp::Strip& strip);

// What the kernels should prefetch, strip after strip.
class Forecast {
 public:
  explicit Forecast(const warp::Image& input)
      : input_(input), small_planes_(plane_bytes(input) <= caches().second / 8) {}

  // From a tap of a filled strip, in bytes. Small planes are fetched one ahead. In large ones, a
  // smooth grid goes on as it has gone.
  int64_t ahead(const warp::Strip& strip, int32_t pitch) {
    const int64_t offset = strip.offset[pitch / 2];
    const int64_t step = offset - std::exchange(last_offset_, offset);
    return small_planes_ ? input_.group_stride : step + input_.row_stride;
  }

 private:
  const warp::Image& input_;
  bool small_planes_;
  int64_t last_offset_ = 0;
};

// The pieces of a grid that threads share, and the strips of each.
warp::Tiling regions_of(const warp::Image& grid);
warp::Tiling strips_of(const warp::Region& region);

// Strips of the whole grid that are nearly square, so that a smooth one keeps their points
// together.
warp::Tiling compact_strips_of(const warp::Image& grid);

}  // namespace askew::grid
