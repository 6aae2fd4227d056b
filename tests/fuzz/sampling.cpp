// Sampling at a grid's points.
#include <cmath>
#include <string_view>

#include "fuzz/trial.h"
#include "fuzz/warps.h"
#include "reference/grid_sample.h"
#include "support/dtype.h"
#include "warp/cases.h"

namespace askew::test::fuzz {

using namespace warp;

bool fuzz_grid_sample(Random& random) {
  const bool is_backward = random.one_in(2);
  Trial t(is_backward ? "grid_sample backward" : "grid_sample", random_float(random), random);
  const Sizes sizes = random.one_in(6) ? random_sizes(random) : small_sizes(random);
  const int64_t batch = random.one_in(30) ? 0 : sizes.images;
  reference::GridSample problem{
      random.reals({batch, sizes.channels, sizes.image[0], sizes.image[1]}, -1, 1)};
  // On such a lattice float32 places points exactly, so none is on the wrong side of a kink.
  const double reach = random.pick({0.9, 1.0, 1.1, 8.0});
  const double steps = random.pick({2, 256, 256});
  problem.grid = random.reals({batch, sizes.output[0], sizes.output[1], 2}, -reach, reach);
  for (double& value : problem.grid) value = std::round(value * steps) / steps;
  sprinkle(problem.grid, random);
  askew_grid_sample_options& options = problem.options;
  options.mode = random.pick(kInterpolations);
  options.padding_mode = static_cast<int32_t>(random.integer(1, 3));
  options.align_corners = random.integer(0, 1);
  t.corrupt(options.mode, options.padding_mode, options.align_corners);
  const Form grid_form{codec(t.dtype()).size == 2 && random.one_in(2) ? kFloat32 : t.dtype()};
  t.data("input", problem.input);
  t.table("grid", problem.grid, grid_form);

  // Far from the image the lattice is lost to rounding, which reflection brings back into view.
  Array loose({batch, 1, sizes.output[0], sizes.output[1]});
  for (int64_t i = 0; i < problem.grid.count(); ++i) {
    const double size = std::abs(problem.grid[i]);
    if (options.padding_mode == ASKEW_GRID_PADDING_REFLECTION && size > 8 && std::isfinite(size))
      loose[i / 2] = 1;
  }
  Array grad_output = random.reals(problem.output_shape(), -1, 1);
  if (is_backward) {
    for (int64_t i = 0; i < grad_output.count(); ++i) {
      if (is_marked(loose, sizes.channels, i)) grad_output[i] = 0;
    }
    t.data("grad_output", grad_output, {.may_broadcast = false});
    t.output("grad_input", problem.input.shape(), optional());
    t.output("grad_grid", problem.grid.shape(), optional(grid_form));
  } else {
    t.output("output", problem.output_shape());
  }
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    if (!is_backward)
      return askew_grid_sample(context, t["input"], t["grid"], &options, t["output"]);
    return askew_grid_sample_backward(context, t["grad_output"], t["input"], t["grid"], &options,
                                      t["grad_input"], t["grad_grid"]);
  });
  if (!accepted) return false;
  const auto results_of = [&](const reference::GridSample& which) {
    if (!is_backward) return Results{{"output", which.forward()}};
    auto [input, grid] = which.backward(grad_output);
    return Results{{"grad_input", input}, {"grad_grid", grid}};
  };
  t.expect({.reference = [&] { return results_of(problem); },
            .tolerance = usual_tolerance(t.dtype(), 1e-10),
            .limit =
                [&](std::string_view name, int64_t i, double usual) {
                  if (name == "grad_input") return usual;
                  const bool is_loose =
                      name == "output" ? is_marked(loose, sizes.channels, i) : loose[i / 2] != 0;
                  return is_loose ? kUnspecified : usual;
                }});
  return true;
}

}  // namespace askew::test::fuzz
