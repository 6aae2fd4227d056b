// A thread owns a band of the input's gradient and goes through every point in order, or else owns
// some points of the grid's. So no sum depends on how many threads there are.
#include <cstddef>

#include "base/scratch.h"
#include "grid/grid.h"
#include "grid/point.h"
#include "grid/points.h"
#include "warp/bands.h"

namespace askew::grid {
namespace {

// Calls body(points, index, y, x) for each point of a region.
template <class Real, class Body>
void for_each_point(const Problem& problem, int64_t image, const warp::Region& region,
                    const Body& body) {
  const warp::Tiling strips = strips_of(region);
  Points<Real> points;
  for (int64_t i = 0; i < strips.count(); ++i) {
    const warp::Region strip = strips[i];
    points.locate(problem, image, strip, 1);
    int32_t index = 0;
    for (int32_t y = strip.top; y < strip.bottom(); ++y) {
      for (int32_t x = strip.left; x < strip.right(); ++x) body(points, index++, y, x);
    }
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
[[gnu::flatten]] void add_to_band(const Problem& given, int64_t image,
                                  const warp::Band& given_band) {
  // Copies, which no store can change.
  const Problem problem = given;
  const warp::Band band = given_band;
  const warp::Image grad = problem.output[image];
  const bool open = is_open(problem.options.border());
  const warp::Tiling regions = regions_of(grad);
  for (int64_t i = 0; i < regions.count(); ++i) {
    for_each_point<typename Cell::Real>(
        problem, image, regions[i], [&](const auto& points, int32_t index, int32_t y, int32_t x) {
          const int64_t row = points.y.first[index];
          if (open && (row + kTaps <= band.rows.begin || row >= band.rows.end)) return;
          with_footprint<kTaps>(points, index, problem,
                                [&](const auto& taps) { band.add_taps<Cell>(taps, grad, y, x); });
        });
  }
}

template <class Cell, int kTaps>
[[gnu::flatten]] void write_grid_gradient(const Problem& given, int64_t image,
                                          const warp::Region& region) {
  const Problem problem = given;
  const warp::Image input = problem.input[image];
  const warp::Image grad = problem.output[image];
  const warp::Image grad_grid = problem.grad_grid[image];
  for_each_point<typename Cell::Real>(
      problem, image, region, [&](const auto& points, int32_t index, int32_t y, int32_t x) {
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

struct Kernels {
  void (*add_to_band)(const Problem&, int64_t, const warp::Band&);
  void (*write_grid_gradient)(const Problem&, int64_t, const warp::Region&);
};

}  // namespace

void backward_on_cpu(Context& context, const Problem& problem) {
  const Kernels kernels = warp::with_float_format(problem.form, [&]<class Format>(Format) {
    return warp::with_taps(problem.options.mode, [](auto taps) {
      using Cell = typename Format::In;
      return Kernels{&add_to_band<Cell, taps()>, &write_grid_gradient<Cell, taps()>};
    });
  });
  Executor& executor = context.executor();
  const int taps = taps_of(problem.options.mode);
  const int workers = executor.workers_for(Checked(problem.images) * problem.points() *
                                           problem.channels * (3 * taps * taps));
  const warp::Tiling regions = regions_of(problem.grid.first);
  ScratchLayout layout;
  const warp::Bands bands(problem.input_sums(), workers, context, layout);
  context.run(layout.bytes(), [&](std::byte* scratch) {
    bands.sum(executor, scratch, [&](int64_t image, const warp::Band& band) {
      kernels.add_to_band(problem, image, band);
    });
    if (!problem.grad_grid.given()) return;
    executor.parallel_for(problem.images * regions.count(), workers,
                          [&](int64_t item, int /*worker*/) {
                            kernels.write_grid_gradient(problem, item / regions.count(),
                                                        regions[item % regions.count()]);
                          });
  });
}

}  // namespace askew::grid
