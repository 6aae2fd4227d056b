// The gradients of a warp.
#include <algorithm>
#include <cmath>
#include <vector>

#include "support/catch.h"
#include "support/trials.h"
#include "warp/accuracy.h"
#include "warp/call.h"

namespace askew::test::warp {
namespace {

constexpr Sizes kSizes{.images = 3, .channels = 3, .image = {9, 21}, .output = {6, 19}};

// Central differences of the reference's forward pass, along each element of one argument.
Array differences(Warp warp, Array Warp::* argument, double step, const Array& grad_output) {
  const auto loss = [&] {
    const Array output = forward(warp);
    return dot(output, grad_output);
  };
  Array& values = warp.*argument;
  Array slopes(values.shape());
  for (int64_t i = 0; i < values.count(); ++i) {
    const double value = values[i];
    values[i] = value + step;
    const double above = loss();
    values[i] = value - step;
    slopes[i] = (above - loss()) / (2 * step);
    values[i] = value;
  }
  return slopes;
}

bool is_zero(const Array& array, int64_t row) {
  const int64_t count = array.count() / array.size(0);
  return std::count(array.begin() + row * count, array.begin() + (row + 1) * count, 0.0) == count;
}

TEST_CASE("gradients worked by hand") {
  const Case problem{
      .warp = {.input = Array::of({1, 1, 2, 2}, {10, 20, 30, 60}),
               .matrices = stack_matrices({{2.25, 0, 0.25, 0.25, 1, 0.25, 1, 0, 1}}),
               .size = {1, 2}},
      .format = {GENERATE(from_range(kFloatDtypes)), GENERATE(from_range(kPlainLayouts))},
      .matrix_dtype = GENERATE(kFloat32, kFloat64)};
  INFO(problem);
  const Gradients got = run_backward(problem, Array::of({1, 1, 1, 2}, {0, 1}));
  CHECK(is_exact(got.input, Array::of({1, 1, 2, 2}, {0, 0.5625, 0, 0.1875})));
  CHECK(is_close(got.matrices, stack_matrices({{-15, 0, -15, 15, 0, 15, 15, 0, 15}}),
                 matrix_tolerance(problem.format.dtype, problem.matrix_dtype)));
}

TEST_CASE("random gradients match the reference") {
  for_each_trial(trials(400), [](Random& random) {
    const askew_dtype dtype = random.one_in(2) ? kFloat32 : random.pick(kFloatDtypes);
    const Format format{dtype, random.pick(kPlainLayouts)};
    const Sizes sizes = small_sizes(random);
    const Case problem = random_case(format, sizes, random);
    REQUIRE(matches_reference(problem, random_grad_output(problem, random)));
  });
}

TEST_CASE("gradients match the reference on large images, and at whole coordinates") {
  for_each_trial(trials(100), [](Random& random) {
    const Format format{random.pick({kFloat32, kFloat32, kFloat64}), random.pick(kPlainLayouts)};
    const Sizes sizes = random_sizes(random);
    Case problem = random_case(format, sizes, random);
    // Every point is a multiple of 1/16, which no arithmetic can round.
    const auto step = [&](int64_t most) {
      return static_cast<double>(random.integer(-most, most)) / 16;
    };
    problem.warp.direction = ASKEW_DIRECTION_OUTPUT_TO_INPUT;
    problem.set_matrices(
        {translation(1, -1),
         {1 + step(4), step(1), step(40), step(1), 1 + step(4), step(40), 0, 0, 1}});
    problem.set_border(problem.warp.border, random);
    REQUIRE(matches_reference(problem, random.reals(problem.output_shape(), -1, 1)));
  });
}

TEST_CASE("a point just beside a whole coordinate has the slope of its own side") {
  const double beside = GENERATE(-0x1p-30, 0x1p-30);
  const askew_border border = GENERATE(ASKEW_BORDER_CONSTANT, ASKEW_BORDER_REPLICATE);
  Random random(1);
  Case problem = plain_case({kFloat32, ASKEW_LAYOUT_NCHW},
                            {.channels = 2, .image = {20, 32}, .output = {24, 48}}, random);
  problem.set_matrices({translation(beside - 8, -beside - 2)});
  problem.set_border(border, random);
  CHECK(matches_reference(problem, random.reals(problem.output_shape(), -1, 1)));
}

TEST_CASE("gradients match finite differences") {
  for_each_trial(trials(60), [](Random& random) {
    Case problem =
        random_case({kFloat64, random.pick(kPlainLayouts)},
                    {.images = 2, .channels = 2, .image = {4, 5}, .output = {3, 4}}, random);
    problem.matrix_dtype = kFloat32;
    const Array grad_output = random_grad_output(problem, random);
    const Gradients got = run_backward(problem, grad_output);
    const Warp warp = problem.as_stored();
    INFO(problem);
    // The output is linear in the image, so any step is exact.
    REQUIRE(
        is_close(got.input, differences(warp, &Warp::input, 1, grad_output), tolerance(kFloat64)));
    REQUIRE(is_close(got.matrices, differences(warp, &Warp::matrices, 1e-6, grad_output),
                     matrix_tolerance(kFloat64, kFloat32)));
  });
}

TEST_CASE("matrices that share an image add up, and an unread image gets zeros") {
  Random random(1);
  Case problem = plain_case(
      {GENERATE(from_range(kFloatDtypes)), GENERATE(from_range(kPlainLayouts))}, kSizes, random);
  std::vector<Matrix> matrices(12);
  for (Matrix& matrix : matrices) matrix = random_matrix(kSizes.image, kSizes.output, random);
  problem.set_matrices(matrices);
  problem.warp.matrix_index = Array::of({12}, {2, 0, 2, 2, 2, 0, 2, 2, 2, 2, 0, 2});
  const Array grad_output = random_grad_output(problem, random);
  const Gradients got = run_backward(problem, grad_output);
  CHECK(is_right(got, problem, grad_output));
  CHECK(is_zero(got.input, 1));
}

TEST_CASE("a 16-bit gradient is rounded once, however many samples add to it") {
  Random random(1);
  Case problem = plain_case({.dtype = GENERATE(ASKEW_DTYPE_FLOAT16, ASKEW_DTYPE_BFLOAT16)},
                            {.output = {32, 64}}, random);
  problem.set_matrices({kIdentity, kIdentity});
  problem.warp.border = ASKEW_BORDER_REPLICATE;
  // Counting in ones, float16 stops at 2048 and bfloat16 at 256.
  CHECK(run_backward(problem, Array(problem.output_shape(), 1)).input[0] == 4096);
}

TEST_CASE("a float32 gradient stays accurate where thousands of samples land on one pixel") {
  const askew_border border = GENERATE(ASKEW_BORDER_REPLICATE, ASKEW_BORDER_WRAP);
  Random random(1);
  Case problem = plain_case({.dtype = kFloat32}, {.output = {64, 64}}, random);
  constexpr int64_t kRows = 16;
  problem.warp.matrices = Array({kRows, 3, 3});
  for (int64_t i = 0; i < 9 * kRows; i += 9) {
    problem.warp.matrices[i] = problem.warp.matrices[i + 4] = problem.warp.matrices[i + 8] = 1;
    problem.warp.matrices[i + 2] = problem.warp.matrices[i + 5] = 32.25;
  }
  problem.warp.matrix_index = Array({kRows});
  problem.warp.border = border;
  const Array grad_output(problem.output_shape(), 0.1F);
  // The image is one pixel, which gets the whole weight of every sample.
  const double want = kRows * 64 * 64 * double{0.1F};
  CHECK(std::abs(run_backward(problem, grad_output).input[0] - want) <= 1e-4 * want);
}

TEST_CASE("either gradient may be asked for alone") {
  for_each_trial(trials(60), [](Random& random) {
    const Format format{random.pick({kFloat32, random.pick(kFloatDtypes)}),
                        random.pick(kPlainLayouts)};
    const Sizes sizes = small_sizes(random);
    const Case problem = random_case(format, sizes, random);
    const Array grad_output = random_grad_output(problem, random);
    const Context context = make_device_context();
    Call call(problem, grad_output);

    call.arguments.grad_matrices = nullptr;
    REQUIRE(succeeds(call.arguments.backward(context)));
    REQUIRE(call.grad_matrices.is_untouched(context));
    call.arguments.grad_matrices = call.grad_matrices.get();
    call.arguments.grad_input = nullptr;
    REQUIRE(succeeds(call.arguments.backward(context)));
    REQUIRE(is_right(call.fetch_gradients(context), problem, grad_output));
  });
}

TEST_CASE("backward takes the output's size from grad_output, and overwrites its results") {
  Random random(1);
  const Case problem = plain_case({}, kSizes, random);
  const Array grad_output = random_grad_output(problem, random);
  const Context context = make_device_context();
  Call call(problem, grad_output);
  call.arguments.options.size[0] = call.arguments.options.size[1] = 0;
  REQUIRE(succeeds(call.arguments.backward(context)));
  REQUIRE(succeeds(call.arguments.backward(context)));
  CHECK(is_right(call.fetch_gradients(context), problem, grad_output));
}

TEST_CASE("a transparent edge has the slope between the image and the background") {
  const Case problem{.warp = {.input = Array({1, 1, 1, 1}, 10),
                              .matrices = stack_matrices({translation(0.25, 0)}),
                              .size = {1, 1},
                              .border = ASKEW_BORDER_TRANSPARENT,
                              .border_value = {1000},
                              .background = Array({1, 1, 1, 1}, 18)}};
  const Gradients got = run_backward(problem, Array({1, 1, 1, 1}, 1));
  CHECK(got.input[0] == 0.75);
  CHECK(is_close(got.matrices, stack_matrices({{0, 0, 8, 0, 0, 6, 0, 0, -2}}),
                 matrix_tolerance(kFloat32, kFloat64)));
}

TEST_CASE("nearest interpolation and clamped coordinates have no slope") {
  Random random(1);
  Case problem = plain_case({}, kSizes, random);
  problem.warp.border = ASKEW_BORDER_WRAP;
  SECTION("nearest") { problem.warp.interpolation = ASKEW_INTERPOLATION_NEAREST; }
  SECTION("clamped") {
    problem.warp.interpolation = GENERATE(ASKEW_INTERPOLATION_LINEAR, ASKEW_INTERPOLATION_CUBIC);
    problem.set_matrices({translation(3e9, -1e300), translation(3e9, 0.25)});
  }
  const Array grad_output = problem.warp.interpolation == ASKEW_INTERPOLATION_NEAREST
                                ? random_grad_output(problem, random)
                                : random.reals(problem.output_shape(), -1, 1);
  const Gradients got = run_backward(problem, grad_output);
  CHECK(is_right(got, problem, grad_output));
  CHECK(is_zero(got.matrices, 0));
}

TEST_CASE("a sample that is lost or wholly outside adds nothing, even if its gradient is NaN") {
  Random random(1);
  Case problem = plain_case({GENERATE(kFloat32, kFloat64), GENERATE(from_range(kPlainLayouts))},
                            {.channels = 3, .image = {9, 11}, .output = {4, 35}}, random);
  // The first has w = 0 in column 8, and the last leaves the image before column 14.
  problem.set_matrices({{2, 1, 3, 1, -2, 5, 1, 0, -8},
                        translation(kNan, 0),
                        {1, 0, 0, 0, 1, 0, 0, 0, kInfinity},
                        translation(0.25, 0.25)});
  for (const askew_border border : kBorders) {
    problem.set_border(border, random);
    problem.warp.interpolation = random.pick(kInterpolations);
    const bool has_outside = border == ASKEW_BORDER_CONSTANT || border == ASKEW_BORDER_TRANSPARENT;
    Array grad_output = random_grad_output(problem, random);
    for (int64_t i = 0; i < grad_output.count(); ++i) {
      const int64_t row = i / (3 * 4 * 35);
      const int64_t x = i % 35;
      if (row == 0 ? x == 8 : row < 3 || (has_outside && x >= 14)) grad_output[i] = kNan;
    }
    const Gradients got = run_backward(problem, grad_output);
    CHECK(is_right(got, problem, grad_output));
    CHECK(std::all_of(got.matrices.begin(), got.matrices.end(),
                      [](double entry) { return std::isfinite(entry); }));
  }
}

TEST_CASE("with no matrices, the images get zeros") {
  Random random(1);
  Sizes sizes = kSizes;
  sizes.images = GENERATE(0, 2);
  Case problem = plain_case({.dtype = GENERATE(as<askew_dtype>{}, kFloat32, ASKEW_DTYPE_FLOAT16)},
                            sizes, random);
  problem.set_matrices({});
  const Gradients got = run_backward(problem, Array(problem.output_shape()));
  CHECK(is_exact(got.input, Array(problem.warp.input.shape())));
}

TEST_CASE("a dry run tells the scratch memory of a backward call") {
  for_each_trial(trials(40), [](Random& random) {
    const Format format{random.pick(kFloatDtypes), random.pick(kPlainLayouts)};
    const Sizes sizes = small_sizes(random);
    const Case problem = random_case(format, sizes, random);
    const Array grad_output = random_grad_output(problem, random);
    const Call call(problem, grad_output);
    INFO(problem);

    const Context context = make_device_context();
    const Context dry_run = make_dry_run(context);
    REQUIRE(succeeds(call.arguments.backward(dry_run)));
    REQUIRE(call.grad_input.is_untouched(context));
    REQUIRE(call.grad_matrices.is_untouched(context));
    const int64_t needed = askew_context_scratch_peak(dry_run.get());
    must(askew_context_set_scratch_limit(context.get(), std::max<int64_t>(needed, 1)));
    REQUIRE(succeeds(call.arguments.backward(context)));
    REQUIRE(askew_context_scratch_peak(context.get()) == needed);
    REQUIRE(is_right(call.fetch_gradients(context), problem, grad_output));
  });
}

TEST_CASE("with too little scratch memory, backward finds another way or writes nothing") {
  Random random(1);
  const Case problem = plain_case({.dtype = GENERATE(from_range(kFloatDtypes))}, kSizes, random);
  const Array grad_output = random_grad_output(problem, random);
  const Call call(problem, grad_output);
  const Context context = make_device_context();
  must(askew_context_set_scratch_limit(context.get(), 1));
  if (const askew_status status = call.arguments.backward(context); status == ASKEW_OK) {
    CHECK(askew_context_scratch_peak(context.get()) <= 1);
    CHECK(is_right(call.fetch_gradients(context), problem, grad_output));
  } else {
    CHECK(fails(status, ASKEW_ERROR_SCRATCH_LIMIT, {}));
    CHECK(call.grad_input.is_untouched(context));
    CHECK(call.grad_matrices.is_untouched(context));
  }
}

}  // namespace
}  // namespace askew::test::warp
