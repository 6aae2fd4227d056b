// A thread owns a band of the input's gradient and goes through every point in order, or else owns
// some points of the grid's. So no sum depends on how many threads there are.
#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "base/scratch.h"
#include "grid/grid.h"
#include "grid/linear_backward.h"
#include "grid/point.h"
#include "grid/points.h"
#include "warp/bands.h"

namespace askew::grid {
namespace {

// Calls body(index, y, x) for each point of a strip.
template <class Real, class Body>
void for_each_point(const Points<Real>& points, const Body& body) {
  const warp::Region strip = points.region;
  for (int32_t y = 0; y < strip.height; ++y) {
    for (int32_t x = 0; x < strip.width; ++x)
      body(y * points.pitch + x, strip.top + y, strip.left + x);
  }
}

// Calls body(taps). For the usual point, the compiler can see that none of them is outside.
template <int kTaps, class Real, class Body>
void with_footprint(const Points<Real>& points, int32_t index, const Problem& problem,
                    const Body& body) {
  const Place<Real> x = points.x[index];
  const Place<Real> y = points.y[index];
  const warp::Image& input = problem.input.first;
  if (x.first < 0 || y.first < 0 || x.first > input.width - kTaps || y.first > input.height - kTaps)
      [[unlikely]] {
    return body(points.template footprint<kTaps>(index, problem));
  }
  const auto inside = [](const Place<Real>& place) {
    warp::AxisTaps<Real, kTaps> taps{
        {}, warp::tap_weights<kTaps>(place.fraction), place.fraction, true};
    for (int i = 0; i < kTaps; ++i) taps.index[i] = place.first + i;
    return taps;
  };
  body(warp::Footprint<Real, kTaps>{inside(x), inside(y)});
}

template <class Cell, int kTaps>
[[gnu::flatten, gnu::noinline]] void add_each_point(const Problem& given, int64_t image,
                                                    const Points<typename Cell::Real>& points,
                                                    const warp::Band& given_band) {
  // Copies, which no store can change.
  const Problem problem = given;
  const warp::Band band = given_band;
  const warp::Image grad = problem.output[image];
  const bool open = is_open(problem.options.border());
  for_each_point(points, [&](int32_t index, int32_t y, int32_t x) {
    const int64_t row = points.y.first[index];
    if (open && (row + kTaps <= band.rows.begin || row >= band.rows.end)) return;
    with_footprint<kTaps>(points, index, problem,
                          [&](const auto& taps) { band.add_taps<Cell>(taps, grad, y, x); });
  });
}

template <class Cell, int kTaps>
void add_to_band(const Problem& problem, int64_t image, warp::Band& band) {
  using Real = typename Cell::Real;
  const int32_t lanes = linear_lanes(problem);
  const warp::Tiling strips = compact_strips_of(problem.grid.first);
  Points<Real> points;
  for (int64_t i = 0; i < strips.count(); ++i) {
    points.locate(problem, image, strips[i], std::max(lanes, 1));
    if constexpr (std::is_same_v<Real, float> && kTaps == 2) {
      if (lanes > 0 && add_by_patch(problem, image, points, lanes, band)) continue;
    }
    band.make_ready(band.rows.end);
    add_each_point<Cell, kTaps>(problem, image, points, band);
  }
}

template <class Cell, int kTaps>
[[gnu::flatten]] void write_grid_gradient(const Problem& given, int64_t image,
                                          const warp::Region& region) {
  const Problem problem = given;
  const warp::Image input = problem.input[image];
  const warp::Image grad = problem.output[image];
  const warp::Image grad_grid = problem.grad_grid[image];
  const warp::Tiling strips = strips_of(region);
  Points<typename Cell::Real> points;
  for (int64_t i = 0; i < strips.count(); ++i) {
    points.locate(problem, image, strips[i], 1);
    for_each_point(points, [&](int32_t index, int32_t y, int32_t x) {
      FixedArray<typename Cell::Real, 2> sums;
      with_footprint<kTaps>(points, index, problem, [&](const auto& taps) {
        sums = place_gradient<Cell>(taps, input, grad.at(y, x), grad.group_stride,
                                    {0, problem.channels}, 1);
      });
      std::byte* const point = grad_grid.at(y, x);
      store_coordinate_gradient<Cell>(problem, point, 0, sums[0], points.x.slope[index]);
      store_coordinate_gradient<Cell>(problem, point, 1, sums[1], points.y.slope[index]);
    });
  }
}

struct Kernels {
  void (*add_to_band)(const Problem&, int64_t, warp::Band&);
  void (*write_grid_gradient)(const Problem&, int64_t, const warp::Region&);
};

}  // namespace

void backward_on_cpu(Context& context, const Problem& problem) {
  Kernels kernels = warp::with_float_format(problem.form, [&]<class Format>(Format) {
    return warp::with_taps(problem.options.mode, [](auto taps) {
      using Cell = typename Format::In;
      return Kernels{&add_to_band<Cell, taps()>, &write_grid_gradient<Cell, taps()>};
    });
  });
  if (has_linear_grid_gradient(problem)) kernels.write_grid_gradient = &write_linear_grid_gradient;
  Executor& executor = context.executor();
  const int taps = taps_of(problem.options.mode);
  const int workers = executor.workers_for(Checked(problem.images) * problem.points() *
                                           problem.channels * (3 * taps * taps));
  const warp::Tiling regions = regions_of(problem.grid.first);
  ScratchLayout layout;
  const warp::Bands bands(problem.input_sums(), workers, context, layout);
  context.run(layout.bytes(), [&](std::byte* scratch) {
    bands.sum(executor, scratch,
              [&](int64_t image, warp::Band& band) { kernels.add_to_band(problem, image, band); });
    if (!problem.grad_grid.given()) return;
    executor.parallel_for(problem.images * regions.count(), workers,
                          [&](int64_t item, int /*worker*/) {
                            kernels.write_grid_gradient(problem, item / regions.count(),
                                                        regions[item % regions.count()]);
                          });
  });
}

}  // namespace askew::grid
