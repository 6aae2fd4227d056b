#include "window/pool_generic.h"

#include "window/formulas.h"
#include "window/share.h"

namespace askew::window {
namespace {

Checked cycles_per_window(const PoolProblem& problem) {
  const int64_t per_tap = problem.pooling.kind == Kind::kPnorm ? 30 : 4;
  return Checked(product(most_taps(problem.geometry))) * per_tap + 30;
}

// Adds one output's gradient to the sums of its plane.
template <class T>
void scatter(const PoolProblem& problem, const Site& site, double* sums) {
  const Window<T, double> window(problem, site);
  if (window.footprint().taps() == 0) return;
  const auto gradient = load<double>(problem.output.at<const T>(site));
  const Point strides = dense_strides(problem.input.size);
  if (problem.pooling.kind == Kind::kMax) {
    sums[window.winner()] += gradient;
  } else if (problem.pooling.kind == Kind::kAvg) {
    const double each = gradient / divisor_of<double>(problem.pooling, window.footprint());
    window.for_each_tap([&](const Point& point) { sums[dot(point, strides)] += each; });
  } else {
    const Norm<double> norm = window.norm();
    window.for_each_tap([&](const Point& point) {
      const double tap = window.at(point);
      if (tap != 0) sums[dot(point, strides)] += gradient * norm.slope(tap, problem.pooling);
    });
  }
}

}  // namespace

void pool_generic(Context& context, const PoolProblem& problem, Outputs which) {
  const Grid grid = problem.output.grid();
  share(context, {grid.count(), cycles_per_window(problem)}, [&](Range outputs, std::byte*) {
    with_float_of(problem.dtype, [&]<class T>(T /*type*/) {
      Site site = grid.site(outputs.begin);
      for (int64_t i = 0; i < outputs.size(); ++i, grid.advance(site)) {
        T* const output = problem.output.at<T>(site);
        if (which == Outputs::kNotFinite && std::isfinite(load<double>(output))) continue;
        *output = static_cast<T>(Window<T, double>(problem, site).output());
      }
    });
  });
}

void pool_backward_generic(Context& context, const PoolProblem& problem) {
  const Grid grid = problem.output.grid();
  const Grid plane{.images = 1, .channels = 1, .size = grid.size, .channels_inner = false};
  with_float_of(problem.dtype, [&]<class T>(T /*type*/) {
    sum_planes<T>(context, problem.grad_input, cycles_per_window(problem) * 2 * plane.count(),
                  [&](const Site& first, double* sums) {
                    for (Site site{}; site.image == 0; plane.advance(site)) {
                      scatter<T>(problem, {first.image, first.channel, site.point}, sums);
                    }
                  });
  });
}

}  // namespace askew::window
