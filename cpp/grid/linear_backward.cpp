#include "grid/linear_backward.h"

#include <algorithm>
#include <cstddef>

#include "grid/corners.h"
#include "grid/point.h"
#include "warp/slopes.h"

namespace askew::grid {
namespace {

using Cell = warp::Plain<float>;

constexpr warp::Reach kReach{2, 2};

// As place_gradient().
FixedArray<float, 2> corner_gradient(const warp::Footprint<float, 2>& taps,
                                     const warp::Image& input, const std::byte* grad_pixel,
                                     int64_t channel_stride, int64_t channels) {
  FixedArray<float, 2> sums{};
  if (!taps.live()) return sums;
  const Corners<Cell> corners(taps, input, 0);
  const auto local = among_corners(taps);
  for (int64_t c = 0; c < channels; ++c) {
    const auto slopes = warp::slopes_of(local, 0.0F, corners[c]);
    const float gradient = Cell::load(grad_pixel + c * channel_stride);
    for (int axis = 0; axis < 2; ++axis) sums[axis] += gradient * slopes[axis];
  }
  return sums;
}

}  // namespace

int32_t linear_lanes(const Problem& problem) {
  const warp::Interpolation mode = problem.options.mode;
  return mode == warp::Interpolation::kLinear ? warp::strip_kernels(problem.form, mode).lanes : 0;
}

bool add_by_patch(const Problem& problem, int64_t image, const Points<float>& points, int32_t lanes,
                  warp::Band& band) {
  const warp::Picture picture{
      problem.input.first, problem.output[image], {}, warp::Border::kConstant};
  const Spread spread = find_spread(points, picture.input);
  if (spread.rows.size() == 0 || spread.rows.end < band.rows.begin ||
      spread.rows.begin >= band.rows.end) {
    return true;
  }
  const auto area = warp::PatchArea::of(spread.rows, spread.columns, 2);
  if (area.fit(points.count()) != warp::PatchFit::kFits) return false;
  band.make_ready(area.rows.end);
  warp::Strip strip;
  fill_patch_strip(points, picture.input, area, strip);
  warp::Patch patch(problem.form, lanes, picture, band, area);
  for (int64_t first = band.cells.begin; first < band.cells.end; first += warp::kMaxPlanes) {
    const Range cells{first, std::min(first + warp::kMaxPlanes, band.cells.end)};
    patch.clear();
    patch.add(strip, points.region, cells);
    // A smooth grid goes on to the right.
    patch.add_to_band(cells, warp::Step{0, points.region.width}.bytes(band.sums));
  }
  return true;
}

bool has_linear_grid_gradient(const Problem& problem) {
  return problem.form == warp::Form::kFloat32 && linear_lanes(problem) > 0 &&
         suits_strips(problem.input.first, kReach);
}

[[gnu::flatten]] void write_linear_grid_gradient(const Problem& given, int64_t image,
                                                 const warp::Region& region) {
  const Problem problem = given;  // A copy, which no store can change.
  const warp::Image input = problem.input[image];
  const warp::Image grad = problem.output[image];
  const warp::Image grad_grid = problem.grad_grid[image];
  const warp::SlopeKernels kernels = warp::slope_kernels();
  const int32_t lanes = linear_lanes(problem);
  const warp::Tiling strips = strips_of(region);
  Points<float> points;
  warp::Strip strip;
  std::ranges::fill(strip.zones, warp::Zone::kInside);
  warp::PointGradients by_point;
  FixedArray<int32_t, warp::kStripSamples> others;
  Forecast forecast(input);
  for (int64_t i = 0; i < strips.count(); ++i) {
    const warp::Region part = strips[i];
    points.locate(problem, image, part, lanes);
    const int32_t count = fill_strip(points, input, kReach, strip, others.begin());
    kernels.find_gradients(
        {input, grad, part, {0, problem.channels}, input.data, forecast.ahead(strip, points.pitch)},
        strip, by_point);
    for (int32_t k = 0; k < count; ++k) {
      const int32_t index = others[k];
      if (index % points.pitch >= part.width) continue;
      const auto sums = corner_gradient(
          points.footprint<2>(index, problem), input,
          grad.at(part.top + index / points.pitch, part.left + index % points.pitch),
          grad.group_stride, problem.channels);
      for (int axis = 0; axis < 2; ++axis) by_point[axis][index] = sums[axis];
    }
    for (int32_t y = 0; y < part.height; ++y) {
      for (int32_t x = 0, index = y * points.pitch; x < part.width; ++x, ++index) {
        std::byte* const point = grad_grid.at(part.top + y, part.left + x);
        store_coordinate_gradient<Cell>(problem, point, 0, by_point[0][index],
                                        points.x.slope[index]);
        store_coordinate_gradient<Cell>(problem, point, 1, by_point[1][index],
                                        points.y.slope[index]);
      }
    }
  }
}

}  // namespace askew::grid
