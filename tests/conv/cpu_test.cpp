// What the CPU kernels promise beyond the right values: the same bits however they are run, little
// scratch memory and little stack.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "conv/call.h"
#include "conv/cases.h"
#include "support/catch.h"
#include "support/pages.h"
#include "support/small_stack.h"
#include "support/typed_trials.h"
#include "support/untouchables.h"

namespace askew::test::conv {
namespace {

// Each invites another way of sharing the work out: by pixels, channels, groups or images.
std::vector<Sizes> parallel_sizes(Kind kind) {
  if (kind == Kind::kConv || kind == Kind::kTransposed) {
    return {{.channels = 19, .outputs = 21, .image = {31, 33}},
            {.channels = 100, .outputs = 200, .image = {3, 4}},
            {.channels = 96, .outputs = 80, .image = {21, 22}, .kernel = {1, 1}, .window = {}},
            {.channels = 60, .outputs = 48, .image = {21, 22}, .groups = 6},
            {.batch = 37, .channels = 16, .outputs = 20, .image = {5, 7}}};
  }
  return {{.channels = 19, .outputs = 4, .image = {61, 63}},
          {.channels = 400, .outputs = 20, .image = {14, 13}},
          {.batch = 37, .channels = 20, .outputs = 9, .image = {9, 10}}};
}

void check_threads(Kind kind, Pass pass) {
  Random random(1);
  for (Sizes sizes : parallel_sizes(kind)) {
    sizes.kind = kind;
    const Case which = random_case(sizes, random);
    const Results want = expected(which, pass, kFloat32);
    for (const Format& format : {Format{}, kChannelsLast}) {
      Call call(which, pass, {.format = format});
      const Results serial = call.results(make_cpu_context(1));
      REQUIRE(call.explain(are_close(serial, in_format(want, format), tolerance(kFloat32))));
      const int32_t threads = random.pick({2, 3, 7});
      INFO(threads << " threads");
      CHECK(call.explain(are_identical(call.results(make_cpu_context(threads)), serial)));
      if (sizes.batch > 1 && format.layout == ASKEW_LAYOUT_NHWC)
        CHECK(is_the_same_on_host_loops(call));
    }
  }
  for_each_typed_trial(3, [&](askew_dtype dtype, Random& trial) {
    Sizes sizes = trial.one_in(2) ? random_sizes(kind, trial) : random_usual_sizes(kind, trial);
    for (int64_t& side : sizes.image) side += kind == Kind::kTransposed ? 6 : 20;
    const Case which = random_case(sizes, trial);
    Call call(which, pass, Setting::random(dtype, trial));
    REQUIRE(is_the_same_on(call, {trial.pick({3, 4, 5, 64})}));
  });
}

void check_stack(Kind kind, Pass pass) {
  const std::array<Sizes, 2> cases = {{
      {.kind = kind, .channels = 70, .outputs = 70, .image = {3, 4}},
      {.kind = kind, .channels = 2, .image = {8, 9}, .kernel = {31, 31}, .window = square(1, 15)},
  }};
  Random random(1);
  for_each_typed_case(cases, [&](askew_dtype dtype, const Sizes& sizes) {
    const Case which = random_case(sizes, random);
    for (const Format& format : {Format{}, kChannelsLast}) {
      Call call(which, pass, {dtype, format});
      Results got;
      run_on_small_stack([&] { got = call.results(make_cpu_context(1)); });
      const Results want = in_format(expected(which, pass, dtype), format);
      CHECK(call.explain(are_close(got, want, tolerance(dtype))));
    }
  });
}

// The tensors lie side by side, and along one axis each has its second half 8 GiB further on.
void check_far_strides(Kind kind, Pass pass) {
  constexpr int64_t kFar = int64_t{1} << 31;
  constexpr int64_t kRoom = 64;
  const Context context = make_cpu_context();
  Random random(1);
  const Case which = random_case({.kind = kind,
                                  .batch = 2,
                                  .channels = 2,
                                  .outputs = 2,
                                  .image = {2, 2},
                                  .kernel = {2, 2},
                                  .mode = ASKEW_PADDING_SAME},
                                 random);
  const GuardedPages pages((kFar + 8 * kRoom) * sizeof(float));
  for (const Format& format : {Format{}, kChannelsLast}) {
    for (size_t axis = 0; axis < 4; ++axis) {
      Call call(which, pass, {.format = format});
      std::byte* next = pages.bytes().data();
      for (const Names& names : {call.inputs(), call.outputs()}) {
        for (const std::string& name : names) {
          Dims strides = strides_of(call[name]);
          strides[axis % strides.size()] = kFar;
          const Dims shape = shape_of(call[name]);
          const Tensor spread = borrow(next, kFloat32, shape, strides);
          must(askew_tensor_copy(context.get(), call[name], spread.get()));
          call.replace(name, borrow(next, kFloat32, shape, strides));
          next += kRoom * sizeof(float);
        }
      }
      REQUIRE(call.explain(succeeds(call.run(context))));
      Results got;
      for (const std::string& name : call.outputs()) {
        const auto copy = DeviceTensor::output(shape_of(call[name]), kFloat32);
        must(askew_tensor_copy(context.get(), call[name], copy.get()));
        got[name] = copy.fetch(context);
      }
      const Results want = in_format(expected(which, pass, kFloat32), format);
      CHECK(call.explain(are_close(got, want, tolerance(kFloat32))));
    }
  }
}

// A dry run on memory that faults when touched.
int64_t scratch_of(const Sizes& sizes, Pass pass, const Format& format, int32_t threads) {
  Sizes tiny = sizes;
  tiny.batch = 0;
  tiny.image = sizes.kernel;
  tiny.mode = ASKEW_PADDING_SAME;
  Random random(1);
  Call call(random_case(tiny, random), pass, {.format = format});
  call.options = to_options(sizes, format);
  Untouchables memory;
  for (const std::string name : {"input", "output", "grad_input", "grad_output"}) {
    if (call[name] == nullptr) continue;
    const Dims shape = name.ends_with("input") ? sizes.input() : sizes.output();
    call.replace(name, memory.tensor(format.of(name, shape), kFloat32));
  }
  const Context dry_run = make_dry_run(make_cpu_context(threads));
  must(call.run(dry_run));
  return askew_context_scratch_peak(dry_run.get());
}

void check_scratch(Kind kind, Pass pass) {
  // The columns of one image would take 9 or 49 times as much as the image.
  const std::array<Sizes, 5> cases = {{
      {.kind = kind, .channels = 64, .outputs = 64, .image = {256, 256}},
      {.kind = kind, .channels = 32, .outputs = 16, .image = {400, 400}, .kernel = {7, 7}},
      {.kind = kind, .channels = 64, .outputs = 8, .image = {1, 100000}},
      {.kind = kind, .batch = 256, .channels = 64, .outputs = 64, .image = {56, 56}},
      {.kind = kind, .batch = 20000, .channels = 16, .outputs = 16, .image = {7, 7}},
  }};
  for (const Sizes& sizes : cases) {
    const int64_t images =
        (element_count(sizes.input()) + element_count(sizes.output())) / sizes.batch * 4;
    // A separable backward pass keeps the depthwise output of the whole batch.
    const bool keeps = kind == Kind::kSeparable && pass == Pass::kBackward;
    const int64_t kept = keeps ? element_count(sizes.input()) * 4 : 0;
    for (const Format& format : {Format{}, kChannelsLast}) {
      for (const int32_t threads : {1, 4}) {
        INFO(to_text(sizes.input())
             << ", layout " << format.layout << ", " << threads << " threads");
        CHECK(scratch_of(sizes, pass, format, threads) <=
              kept + 2 * images + int64_t{threads + 1} * (4 << 20));
      }
    }
  }
}

// What lies between the taps, or between the windows, takes no memory.
void check_sparse_scratch(Kind kind) {
  const std::array<Sizes, 3> cases = {{
      {.kind = kind, .channels = 2, .image = {2000, 2000}, .window = square(1, 1, 900)},
      {.kind = kind, .channels = 2, .image = {3, 1 << 22}, .window = square(1 << 19, 1)},
      {.kind = kind, .channels = 2, .image = {9000, 9000}, .window = square(70, 1, 4000)},
  }};
  for (const Sizes& sizes : cases) {
    INFO(to_text(sizes.input()));
    CHECK(scratch_of(sizes, Pass::kForward, {}, 1) <= 2 << 20);
  }
}

void check_cpu(Kind kind, Pass pass) {
  SECTION("threads and host loops do not change a bit") { check_threads(kind, pass); }
  SECTION("a call fits a stack of 128 KiB") { check_stack(kind, pass); }
  SECTION("a stride may span more than 32 bits") { check_far_strides(kind, pass); }
  SECTION("no column matrix is stored") { check_scratch(kind, pass); }
  if (pass == Pass::kForward && kind != Kind::kTransposed) {
    SECTION("a long stride or dilation takes no more scratch") { check_sparse_scratch(kind); }
  }
}

TEST_CASE("conv2d on the CPU", "[conv2d][forward]") { check_cpu(Kind::kConv, Pass::kForward); }

TEST_CASE("windows that are multiplied where they lie give the bits of unfolded ones", "[conv2d]") {
  // Panels that straddle two runs of channels, tiles that end within a row, and gaps between taps.
  const std::array<Sizes, 4> cases = {{
      {.channels = 150, .outputs = 17, .image = {19, 23}},
      {.channels = 70, .outputs = 8, .image = {30, 41}, .window = square(2, 3, 2)},
      {.channels = 5, .outputs = 24, .image = {3, 1100}, .kernel = {2, 7}},
      {.batch = 2, .channels = 24, .outputs = 32, .image = {40, 9}, .kernel = {5, 5}, .groups = 2},
  }};
  Random random(1);
  for (const Sizes& sizes : cases) {
    const Case which = random_case(sizes, random);
    const Results want = expected(which, Pass::kForward, kFloat32);
    for (const Format& format : {Format{}, kChannelsLast}) {
      Call call(which, Pass::kForward, {.format = format});
      const Results got = call.results(make_cpu_context(1));
      CHECK(call.explain(are_close(got, in_format(want, format), tolerance(kFloat32))));
      CHECK(honours_scratch_limits(call, std::nullopt));
    }
  }
}

TEST_CASE("a scratch limit below a few rows of the input still lets conv2d run", "[conv2d]") {
  Random random(1);
  const Case which = random_case({.channels = 64, .outputs = 32, .image = {4, 900}}, random);
  Call call(which, Pass::kForward, {.format = kChannelsLast});
  const Context limited = make_cpu_context(1);
  must(askew_context_set_scratch_limit(limited.get(), 700000));
  CHECK(call.explain(are_identical(call.results(limited), call.results(make_cpu_context(1)))));
}

TEST_CASE("a zero has the same sign in a whole vector and in a partial one", "[conv2d]") {
  Random random(1);
  Case which = random_case({.channels = 16, .outputs = 35, .image = {3, 37}, .window = {}}, random);
  which.bias = random.reals({35}, 0, 1);
  std::ranges::fill(which.input, 1e-30);
  std::ranges::fill(which.weight, -1e-30);
  std::ranges::fill(*which.bias, -0.0);
  for (const Format& format : {Format{}, kChannelsLast}) {
    Call call(which, Pass::kForward, {.format = format});
    const Array output = call.results(make_cpu_context(1)).at("output");
    CHECK(std::ranges::all_of(output, [&](double value) {
      return value == 0 && std::signbit(value) == std::signbit(output[0]);
    }));
  }
}

TEST_CASE("conv2d_backward on the CPU", "[conv2d][backward]") {
  check_cpu(Kind::kConv, Pass::kBackward);
}

TEST_CASE("depthwise_conv2d on the CPU", "[depthwise][forward]") {
  check_cpu(Kind::kDepthwise, Pass::kForward);
}

TEST_CASE("depthwise_conv2d_backward on the CPU", "[depthwise][backward]") {
  check_cpu(Kind::kDepthwise, Pass::kBackward);
}

TEST_CASE("separable_conv2d on the CPU", "[separable][forward]") {
  check_cpu(Kind::kSeparable, Pass::kForward);
}

TEST_CASE("a refusal names the least scratch, even if smaller pieces need more", "[separable]") {
  Random random(1);
  const Sizes sizes{.kind = Kind::kSeparable,
                    .channels = 22,
                    .outputs = 29,
                    .image = {3, 10},
                    .kernel = {5, 5},
                    .window = {.stride = {3, 1}, .padding = {0, 1, 6, 0}}};
  Call call(random_case(sizes, random), Pass::kLayer);
  CHECK(honours_scratch_limits(call, std::nullopt));
}

TEST_CASE("separable_conv2d_backward on the CPU", "[separable][backward]") {
  check_cpu(Kind::kSeparable, Pass::kBackward);
}

TEST_CASE("conv_transpose2d on the CPU", "[transposed][forward]") {
  check_cpu(Kind::kTransposed, Pass::kForward);
}

TEST_CASE("conv_transpose2d_backward on the CPU", "[transposed][backward]") {
  check_cpu(Kind::kTransposed, Pass::kBackward);
}

}  // namespace
}  // namespace askew::test::conv
