// The gradients of linear points on the CPU, by the warp's vector kernels.
#pragma once

#include <cstdint>

#include "grid/points.h"
#include "grid/problem.h"
#include "warp/bands.h"
#include "warp/region.h"

namespace askew::grid {

// The lanes of those kernels, or 0 if none serve the problem.
int32_t linear_lanes(const Problem& problem);

// Adds a strip of points by way of a patch. Gives false, and adds nothing, if they lie too far
// apart for one, whatever the band.
bool add_by_patch(const Problem& problem, int64_t image, const Points<float>& points, int32_t lanes,
                  warp::Band& band);

bool has_linear_grid_gradient(const Problem& problem);
void write_linear_grid_gradient(const Problem& given, int64_t image, const warp::Region& region);

}  // namespace askew::grid
