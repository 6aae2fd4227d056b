// Locating a strip of a grid's points on the CPU, with vectors.
#pragma once

#include <cstdint>

#include "base/fixed_array.h"
#include "grid/formulas.h"
#include "grid/problem.h"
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

// Readies a strip for the warp's kernels, with offsets from the image's first pixel. A point whose
// `reach` leaves the image gets offset 0, and is listed in `others`. Gives their number.
int32_t fill_strip(const Points<float>& points, const warp::Image& input, warp::Reach reach,
                   warp::Strip& strip, int32_t* others);

// The pieces of a grid that threads share, and the strips of each.
warp::Tiling regions_of(const warp::Image& grid);
warp::Tiling strips_of(const warp::Region& region);

}  // namespace askew::grid
