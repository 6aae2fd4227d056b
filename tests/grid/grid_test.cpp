// Sampling at a grid's points, and its gradients.
#include <cmath>
#include <string>

#include "reference/grid_sample.h"
#include "support/catch.h"
#include "support/dtype.h"
#include "support/operation.h"
#include "support/small_stack.h"
#include "support/trials.h"

namespace askew::test {
namespace {

using reference::GridSample;

double tolerance(askew_dtype dtype) { return usual_tolerance(dtype, 1e-10); }

// With a `grad_output`, it is the backward.
class Call : public Operation {
 public:
  explicit Call(const GridSample& problem, askew_dtype dtype = kFloat32,
                const Arrangement& arrangement = {}, const Array* grad_output = nullptr)
      : Operation(to_text(problem.input.shape()) + " at " + to_text(problem.grid.shape()) +
                      ", mode " + std::to_string(problem.options.mode) + ", padding " +
                      std::to_string(problem.options.padding_mode) + ", align_corners " +
                      std::to_string(problem.options.align_corners),
                  dtype, arrangement),
        options(problem.options),
        is_backward_(grad_output != nullptr) {
    add_input("input", problem.input);
    add_input("grid", problem.grid);
    if (grad_output == nullptr) {
      add_output("output", problem.output_shape());
      return;
    }
    add_input("grad_output", *grad_output);
    add_output("grad_input", problem.input.shape());
    add_output("grad_grid", problem.grid.shape());
  }

  [[nodiscard]] askew_status run(const Context& context) const override {
    const Call& of = *this;
    if (!is_backward_)
      return askew_grid_sample(context.get(), of["input"], of["grid"], &options, of["output"]);
    return askew_grid_sample_backward(context.get(), of["grad_output"], of["input"], of["grid"],
                                      &options, of["grad_input"], of["grad_grid"]);
  }

  askew_grid_sample_options options;

 private:
  bool is_backward_;
};

// Points are multiples of 1/64, so every type holds them, and float32 places them exactly. Many are
// on a whole coordinate, an edge or a tie.
GridSample random_problem(const Dims& input, const Dims& output, Random& random) {
  GridSample problem{random.reals(input, -1, 1), Array({input[0], output[0], output[1], 2})};
  const int64_t reach = random.pick({60, 70, 255});
  for (double& value : problem.grid)
    value = static_cast<double>(random.integer(-reach, reach)) / 64;
  problem.options.mode = static_cast<int32_t>(random.integer(1, 3));
  problem.options.padding_mode = static_cast<int32_t>(random.integer(1, 3));
  problem.options.align_corners = random.integer(0, 1);
  return problem;
}

void check_both_passes(GridSample problem, askew_dtype dtype, Random& random) {
  problem.input = rounded(problem.input, dtype);
  const Arrangement arrangement = Arrangement::usual_or_random(random);
  Call forward(problem, dtype, arrangement);
  REQUIRE(gives(forward, {{"output", problem.forward()}}, tolerance(dtype)));
  const Array grad_output = rounded(random.reals(problem.output_shape(), -1, 1), dtype);
  const auto want = problem.backward(grad_output);
  Call backward(problem, dtype, arrangement, &grad_output);
  REQUIRE(
      gives(backward, {{"grad_input", want.input}, {"grad_grid", want.grid}}, tolerance(dtype)));
}

GridSample along_a_row(const std::vector<double>& xs) {
  GridSample problem{Array::of({1, 1, 1, 4}, {10, 20, 40, 80}), Array({1, 1, std::ssize(xs), 2})};
  for (size_t i = 0; i < xs.size(); ++i) problem.grid[2 * static_cast<int64_t>(i)] = xs[i];
  return problem;
}

TEST_CASE("each padding continues a row as worked by hand") {
  const auto [padding, align_corners, want] =
      GENERATE(table<int32_t, int64_t, std::vector<double>>({
          // The points are at -1.5, -0.5, 1.5, 3.5 and 4.5.
          {ASKEW_GRID_PADDING_ZEROS, 0, {0, 5, 30, 40, 0}},
          {ASKEW_GRID_PADDING_BORDER, 0, {10, 10, 30, 80, 80}},
          {ASKEW_GRID_PADDING_REFLECTION, 0, {15, 10, 30, 80, 60}},
          // At -0.75, 0, 1.5, 3 and 3.75.
          {ASKEW_GRID_PADDING_ZEROS, 1, {2.5, 10, 30, 80, 20}},
          {ASKEW_GRID_PADDING_REFLECTION, 1, {17.5, 10, 30, 80, 50}},
      }));
  GridSample problem = along_a_row({-1.5, -1, 0, 1, 1.5});
  problem.options.padding_mode = padding;
  problem.options.align_corners = align_corners;
  Call call(problem, GENERATE(from_range(kFloatDtypes)));
  CHECK(gives(call, {{"output", Array::of({1, 1, 1, 5}, want)}}, 0));
}

TEST_CASE("a point on the last pixel owes nothing to the one before") {
  GridSample problem{Array({1, 1, 20, 20}, GENERATE(1e30, kNan)), Array({1, 1, 9, 2}, 1)};
  problem.input(0, 0, 19, 19) = 0.125;
  problem.options.padding_mode = static_cast<int32_t>(GENERATE(1, 2, 3));
  problem.options.align_corners = 1;
  Call call(problem);
  CHECK(gives(call, {{"output", Array({1, 1, 1, 9}, 0.125)}}, 0));
}

TEST_CASE("gradients worked by hand") {
  GridSample problem{Array::of({1, 1, 2, 2}, {10, 20, 30, 60}),
                     Array::of({1, 1, 1, 2}, {-0.5, 0.5})};
  problem.options.align_corners = 1;
  const Array grad_output({1, 1, 1, 1}, 16);
  Call call(problem, kFloat32, {}, &grad_output);
  CHECK(gives(call,
              {{"grad_input", Array::of({1, 1, 2, 2}, {3, 1, 9, 3})},
               {"grad_grid", Array::of({1, 1, 1, 2}, {200, 200})}},
              0));
}

TEST_CASE("random grids match the reference") {
  for_each_trial(on_cpu() ? 400 : 100, [](Random& random) {
    const Dims input = {random.integer(1, 3), random.pick({1, 2, 3, 4, 5, 12, 67}),
                        random.integer(1, 12), random.integer(1, 20)};
    const Dims output = {random.integer(1, 7), random.pick({1, 3, 8, 16, 21})};
    const askew_dtype dtype = random.one_in(2) ? kFloat32 : random.pick(kFloatDtypes);
    check_both_passes(random_problem(input, output, random), dtype, random);
  });
}

TEST_CASE("grids of several strips and regions match the reference") {
  for_each_trial(on_cpu() ? 24 : 3, [](Random& random) {
    const Dims output = random.pick<Dims>({{130, 131}, {300, 4}, {1, 4200}, {9, 256}});
    const Dims input = {1, random.pick({1, 3}), random.pick({9, 150}), 130};
    check_both_passes(random_problem(input, output, random), kFloat32, random);
  });
}

// The points run across the image and a little beyond, bending as they go. A few are lost.
GridSample smooth_problem(const Dims& input, const Dims& output, Random& random) {
  GridSample problem = random_problem(input, output, random);
  problem.options.mode = ASKEW_INTERPOLATION_LINEAR;
  const double reach = random.pick({1.1, -1.1, 0.3});
  for (int64_t y = 0; y < output[0]; ++y) {
    for (int64_t x = 0; x < output[1]; ++x) {
      const double v = reach * (2 * static_cast<double>(y) / static_cast<double>(output[0]) - 1);
      const double u = reach * (2 * static_cast<double>(x) / static_cast<double>(output[1]) - 1);
      problem.grid(0, y, x, 0) = std::round(64 * u + 3 * std::sin(5 * v)) / 64;
      problem.grid(0, y, x, 1) = random.one_in(99) ? kNan : std::round(64 * v + 3 * u) / 64;
    }
  }
  return problem;
}

TEST_CASE("smooth grids match the reference, on any number of threads") {
  for_each_trial(on_cpu() ? 12 : 2, [](Random& random) {
    const Dims input = {1, random.pick({1, 5}), 70, 90};
    const GridSample problem =
        smooth_problem(input, random.pick<Dims>({{75, 101}, {150, 40}}), random);
    const askew_dtype dtype = random.one_in(2) ? kFloat32 : random.pick(kFloatDtypes);
    check_both_passes(problem, dtype, random);
    if (!on_cpu()) return;
    const Array grad_output = random.reals(problem.output_shape(), -1, 1);
    Call backward(problem, dtype, {}, &grad_output);
    CHECK(is_the_same_on(backward, {2, 7}));
  });
}

TEST_CASE("the grid's gradient matches finite differences") {
  for_each_trial(20, [](Random& random) {
    GridSample problem = random_problem({1, 2, 4, 5}, {2, 3}, random);
    problem.grid = random.reals(problem.grid.shape(), -2, 2);
    const Array grad_output = random.reals(problem.output_shape(), -1, 1);
    Array slopes(problem.grid.shape());
    for (int64_t i = 0; i < slopes.count(); ++i) {
      for (const double step : {1e-6, -1e-6}) {
        GridSample moved = problem;
        moved.grid[i] += step;
        const Array output = moved.forward();
        slopes[i] += dot(output, grad_output) / (2 * step);
      }
    }
    Call call(problem, ASKEW_DTYPE_FLOAT64, {}, &grad_output);
    REQUIRE(is_close(call.results(make_device_context()).at("grad_grid"), slopes, 1e-7));
  });
}

TEST_CASE("a point that is not finite gives 0 and no gradient") {
  for_each_trial(30, [](Random& random) {
    GridSample problem = random_problem({1, 3, 6, 7}, {2, 16}, random);
    for (double& value : problem.grid) {
      if (random.one_in(6)) value = random.pick({kNan, kInfinity, -kInfinity});
    }
    check_both_passes(problem, random.pick(kFloatDtypes), random);
  });
}

TEST_CASE("a huge point is merely far outside") {
  GridSample problem = along_a_row({-3e38, 1e12, 3e38});
  problem.options.mode = GENERATE(1, 2, 3);
  Call zeros(problem);
  CHECK(gives(zeros, {{"output", Array({1, 1, 1, 3})}}, 0));
  problem.options.padding_mode = ASKEW_GRID_PADDING_BORDER;
  Call border(problem);
  CHECK(gives(border, {{"output", Array::of({1, 1, 1, 3}, {10, 80, 80})}}, 0));
  problem.options.padding_mode = ASKEW_GRID_PADDING_REFLECTION;
  problem.input = Array({1, 1, 1, 4}, 7);
  Call reflection(problem);
  CHECK(gives(reflection, {{"output", Array({1, 1, 1, 3}, 7)}}, 0));
}

TEST_CASE("a point outside reads nothing, even where the image is NaN") {
  GridSample problem{Array({1, 3, 8, 8}, kNan), Array({1, 1, 16, 2}, 3)};
  problem.grid[0] = problem.grid[1] = 0;
  problem.options.mode = GENERATE(1, 2, 3);
  Call call(problem);
  CHECK(gives(call, {{"output", problem.forward()}}, 0));
}

TEST_CASE("16-bit images take a float32 grid, which keeps its fractions on a wide image") {
  const askew_dtype dtype = GENERATE(ASKEW_DTYPE_FLOAT16, ASKEW_DTYPE_BFLOAT16);
  Array image({1, 1, 2, 2048});
  for (int64_t i = 0; i < image.count(); ++i) image[i] = static_cast<double>(i % 2);
  const Context context = make_device_context();
  const auto input = DeviceTensor::input(image, dtype);
  // Column 2000.25.
  const auto grid = DeviceTensor::input(Array::of({1, 1, 1, 2}, {4001.5 / 2048 - 1, 0}), kFloat32);
  const auto output = DeviceTensor::output({1, 1, 1, 1}, dtype);
  const auto grad_grid = DeviceTensor::output({1, 1, 1, 2}, kFloat32);
  must(askew_grid_sample(context.get(), input.get(), grid.get(), nullptr, output.get()));
  must(askew_grid_sample_backward(context.get(), output.get(), input.get(), grid.get(), nullptr,
                                  nullptr, grad_grid.get()));
  CHECK(output.fetch(context)[0] == 0.25);
  CHECK(is_close(grad_grid.fetch(context), Array::of({1, 1, 1, 2}, {256, 0}), 0));
}

TEST_CASE("an empty batch succeeds") {
  Random random(1);
  check_both_passes(random_problem({0, 2, 3, 3}, {2, 2}, random), kFloat32, random);
}

TEST_CASE("a grid with no points succeeds, and gives the input a gradient of zeros") {
  Random random(1);
  for (const Dims& output : {Dims{0, 4}, Dims{4, 0}, Dims{1, 0}, Dims{0, 1}, Dims{0, 0}}) {
    for (const askew_dtype dtype : kFloatDtypes) {
      check_both_passes(random_problem({2, 2, 3, 3}, output, random), dtype, random);
    }
  }
}

TEST_CASE("threads, scratch limits and a small stack change nothing") {
  for_each_trial(on_cpu() ? 6 : 2, [](Random& random) {
    const GridSample problem = random_problem({1, 9, 20, 20}, {on_cpu() ? 140 : 4, 70}, random);
    const askew_dtype dtype = random.pick(kFloatDtypes);
    const Array grad_output = random.reals(problem.output_shape(), -1, 1);
    Call forward(problem, dtype);
    Call backward(problem, dtype, {}, &grad_output);
    CHECK(is_foretold_by_dry_run(backward));
    CHECK(honours_scratch_limits(backward, spread_of_sums(tolerance(dtype))));
    if (!on_cpu()) return;
    for (Call* call : {&forward, &backward}) {
      CHECK(is_the_same_on(*call, {2, 7}));
      askew_status status = ASKEW_OK;
      run_on_small_stack([&] { status = call->run(make_cpu_context(1)); });
      CHECK(succeeds(status));
    }
  });
}

TEST_CASE("the shape query takes the channels from the input, and the size from the grid") {
  const askew_shape input = to_shape({2, 3, 4, 5});
  askew_shape grid = to_shape({2, 6, 7, 2});
  askew_shape output{};
  REQUIRE(succeeds(askew_grid_sample_output_shape(&input, &grid, &output)));
  CHECK(to_dims(output) == Dims{2, 3, 6, 7});
  grid.sizes[0] = 1;
  CHECK(is_refused(askew_grid_sample_output_shape(&input, &grid, &output),
                   "grid: expected [2,oH,oW,2], got [1,6,7,2]"));
  CHECK(to_dims(output) == Dims{2, 3, 6, 7});
}

TEST_CASE("bad arguments are refused by name") {
  Random random(1);
  const GridSample problem = random_problem({2, 3, 4, 5}, {6, 7}, random);
  const Array grad_output(problem.output_shape());
  Call call(problem, kFloat32, {}, GENERATE(false, true) ? &grad_output : nullptr);
  CHECK(refuses_unfit_tensors(call));
  for (const std::string& name : call.outputs()) CHECK(refuses_other_shapes(call, name));
  for (const Dims& shape : {Dims{1, 6, 7, 2}, Dims{2, 6, 7, 3}, Dims{2, 42, 2}}) {
    call.replace("grid", shape);
    CHECK(refuses(call, {"grid", "[2,oH,oW,2]", to_text(shape)}));
  }
  call.replace("grid", {2, 0, (1 << 24) + 1, 2});
  CHECK(refuses(call, {"grid", "at most 16777216"}));
  call.replace("input", {3, 4, 5});
  CHECK(refuses(call, {"input", "[N,C,H,W]"}));
  call.options.padding_mode = 4;
  CHECK(refuses(call, {"padding_mode", "got 4"}));
  call.options.mode = 0;
  CHECK(refuses(call, {"mode", "got 0"}));
  call.options.align_corners = 2;
  CHECK(refuses(call, {"align_corners", "got 2"}));
}

}  // namespace
}  // namespace askew::test
