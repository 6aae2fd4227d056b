// What the CPU kernels promise beyond the right values: the same bits however they are run, no
// scratch memory going forward, and little stack.
#include <functional>
#include <vector>

#include "support/catch.h"
#include "support/host_loops.h"
#include "support/small_stack.h"
#include "support/trials.h"
#include "warp/call.h"
#include "warp/crop_call.h"

namespace askew::test::warp {
namespace {

using Results = std::vector<Array>;

void check_same_on_any_threads(const Results& serial,
                               const std::function<Results(const Context&)>& run) {
  const auto check_same = [&](const Context& context) {
    const Results shared = run(context);
    for (size_t i = 0; i < serial.size(); ++i) CHECK(is_identical(shared[i], serial[i]));
  };
  for (const int32_t threads : {2, 3, 16}) {
    INFO(threads << " threads");
    check_same(make_cpu_context(threads));
  }
  // A loop that reverses the tasks shows any dependence on their order, on every run.
  HostLoop backwards([](int64_t count, const HostLoop::Task& task) {
    while (count > 0) task(--count);
  });
  check_same(backwards.make_context(5));
  // Or else the problem was too small to show anything.
  CHECK(backwards.entries() > 0);
}

TEST_CASE("threads do not change a bit of a warp") {
  const auto [format, sizes] = GENERATE(table<Format, Sizes>({
      {Format{kUint8}, Sizes{.channels = 3, .image = {90, 200}, .output = {291, 401}}},
      {Format{kFloat32}, Sizes{.image = {100, 300}, .output = {431, 523}}},
      {Format{ASKEW_DTYPE_FLOAT16, ASKEW_LAYOUT_NCHW},
       Sizes{.images = 181, .channels = 2, .image = {9, 9}, .output = {23, 37}}},
  }));
  Random random(1);
  const Case problem = plain_case(format, sizes, random);
  const Array serial = run_forward(problem, make_cpu_context(1));
  REQUIRE(is_right(serial, problem));
  check_same_on_any_threads(
      {serial}, [&](const Context& context) { return Results{run_forward(problem, context)}; });
}

TEST_CASE("threads do not change a bit of a warp's gradients") {
  const auto [format, channels, images] = GENERATE(table<Format, int64_t, int64_t>({
      {Format{kFloat32, ASKEW_LAYOUT_NCHW}, 3, 1},
      {Format{kFloat32, ASKEW_LAYOUT_NHWC}, 3, 4},
      {Format{kFloat64, ASKEW_LAYOUT_NHWC}, 1, 2},
  }));
  const Sizes sizes{.images = images, .channels = channels, .image = {60, 64}, .output = {64, 61}};
  Random random(1);
  Case problem = plain_case(format, sizes, random);
  std::vector<Matrix> matrices(static_cast<size_t>(24 / channels));
  for (Matrix& matrix : matrices) matrix = random_matrix(sizes.image, sizes.output, random);
  problem.set_matrices(matrices);
  for (double& image : problem.warp.matrix_index.emplace(Dims{std::ssize(matrices)})) {
    image = static_cast<double>(random.integer(0, images - 1));
  }
  problem.set_border(channels == 1 ? ASKEW_BORDER_WRAP : ASKEW_BORDER_CONSTANT, random);
  const Array grad_output = random_grad_output(problem, random);
  const Gradients serial = run_backward(problem, grad_output, make_cpu_context(1));
  REQUIRE(is_right(serial, problem, grad_output));
  check_same_on_any_threads({serial.input, serial.matrices}, [&](const Context& context) {
    const Gradients shared = run_backward(problem, grad_output, context);
    return Results{shared.input, shared.matrices};
  });
}

TEST_CASE("threads do not change a bit of the gradients of one large warp") {
  Random random(1);
  const Case problem = plain_case({}, {.image = {200, 300}, .output = {260, 331}}, random);
  const Array grad_output = random.reals(problem.output_shape(), -1, 1);
  const auto run = [&](const Context& context) {
    const Gradients gradients = run_backward(problem, grad_output, context);
    return Results{gradients.input, gradients.matrices};
  };
  check_same_on_any_threads(run(make_cpu_context(1)), run);
}

TEST_CASE("threads do not change a bit of a batch of crops") {
  Random random(1);
  std::vector<Quad> quads(5);
  for (Quad& quad : quads) quad = {{{3, 2}, {random.real(60, 190), 5}, {170, 38}, {1, 31}}};
  const CropCase problem{.crops = {.photos = {random_photo(3, {40, 200}, random)},
                                   .regions = stack_quads(quads),
                                   .size = {48, 320},
                                   .keep_aspect = true,
                                   .mean = {127.5},
                                   .std = {127.5}}};
  const CropResults serial = run_crops(problem, make_cpu_context(1));
  REQUIRE(is_right(serial, problem));
  check_same_on_any_threads({serial.output}, [&](const Context& context) {
    return Results{run_crops(problem, context).output};
  });
}

// Rows of 3003 bytes start at every place in a cache line.
TEST_CASE("an output too large for the cache gets its border value to the last byte") {
  Random random(1);
  Case problem =
      plain_case({kUint8}, {.channels = 3, .image = {8, 8}, .output = {1400, 1001}}, random);
  problem.set_matrices({translation(-600, -700)});
  problem.warp.interpolation = ASKEW_INTERPOLATION_NEAREST;
  problem.warp.border_value = {1, 2, 3};
  CHECK(is_right(run_forward(problem, make_cpu_context(2)), problem));
}

TEST_CASE("warps and crops use no scratch memory") {
  const Context context = make_cpu_context(4);
  for_each_trial(30, [&](Random& random) {
    const Format format{random.pick(kImageDtypes), random.pick(kPlainLayouts)};
    const Sizes sizes = random_sizes(random);
    run_forward(random_case(format, sizes, random), context);
    run_crops(random_crops(0, random), context);
    REQUIRE(askew_context_scratch_peak(context.get()) == 0);
  });
}

TEST_CASE("warps, their gradients and crops fit a stack of 128 KiB") {
  const auto [channels, width] = GENERATE(table<int64_t, int64_t>({{3, 3000}, {5000, 2}}));
  const Sizes sizes{.channels = channels, .image = {4, width}, .output = {1, width}};
  Random random(1);
  Case problem = plain_case({.dtype = GENERATE(kUint8, kFloat32, kFloat64)}, sizes, random);
  problem.set_matrices({translation(0.25, 1.25)});
  problem.set_border(ASKEW_BORDER_CONSTANT, random);
  problem.warp.interpolation = GENERATE(ASKEW_INTERPOLATION_LINEAR, ASKEW_INTERPOLATION_CUBIC);
  const bool has_codes = problem.format.codes().has_value();
  const Array grad_output = random.reals(problem.output_shape(), -1, 1);
  const CropCase crops{.crops = {.photos = {problem.warp.input},
                                 .regions = stack_quads({box(0, 1, static_cast<double>(width), 3)}),
                                 .size = sizes.output,
                                 .interpolation = problem.warp.interpolation,
                                 .mean = problem.warp.border_value}};
  Verdict warped;
  Verdict other;
  run_on_small_stack([&] {
    const Context context = make_cpu_context(1);
    warped = is_right(run_forward(problem, context), problem);
    other = has_codes ? is_right(run_crops(crops, context), crops)
                      : is_right(run_backward(problem, grad_output, context), problem, grad_output);
  });
  CHECK(warped);
  CHECK(other);
}

}  // namespace
}  // namespace askew::test::warp
