// Which samples are live, and how far a value that is not finite reaches.
#include <algorithm>
#include <cmath>

#include "deform_conv/backward_call.h"
#include "deform_conv/call.h"
#include "deform_conv/cases.h"
#include "support/catch.h"
#include "support/typed_trials.h"

namespace askew::test::deform_conv {
namespace {

void spoil_some_pixels(Array& input, Random& random) {
  for (int64_t count = random.integer(1, 4); count > 0; --count) {
    const int64_t index = random.integer(0, input.count() - 1);
    input[index] = random.pick({kNan, kInfinity, -kInfinity});
  }
}

TEST_CASE("samples fade to zero over the pixel beyond each edge") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const auto [y, x, want] = GENERATE(table<double, double, double>({
      {-0.75, 0, 0.25},
      {0, -0.75, 0.25},
      {1.75, 1, 1},
      {1, 1.75, 1},
      {-0.5, -0.5, 0.25},
      {-0.5, 1.5, 0.5},
      {1.5, -0.5, 0.75},
      {1.5, 1.5, 1},
      {-1e-30, -1e-30, 1},
  }));
  INFO("at " << y << ", " << x);
  CHECK(gives(Array({1, 1, 1, 1}, want), one_sample(y, x, 1), dtype));
}

TEST_CASE("a dead sample adds nothing, whatever its mask holds") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Array zero({1, 1, 1, 1});
  for (const double dead : {-1.0, 2.0, -1.5, 0x1p31, -0x1p31, 0x1p32, 0x1p63, 0x1p64, 3e38, -3e38,
                            kInfinity, -kInfinity, kNan}) {
    for (const double mask : {1.0, kInfinity, kNan}) {
      INFO("coordinate " << dead << ", mask " << mask);
      CHECK(gives(zero, one_sample(dead, 0.5, mask), dtype));
      CHECK(gives(zero, one_sample(0.5, dead, mask), dtype));
      CHECK(gives(zero, one_sample(dead, dead, mask), dtype));
    }
  }
}

TEST_CASE("a live sample shows a mask that is not finite") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const double mask = GENERATE(kInfinity, kNan);
  CHECK(gives(Array({1, 1, 1, 1}, kNan), one_sample(0.5, 0.5, mask), dtype));
}

TEST_CASE("wild offsets leave their neighbours alone") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for_each_trial(trials_for(dtype, 40), [&](Random& random) {
    const Sizes sizes = random_sizes(random);
    DeformConv conv = random_case(sizes, random);
    kill_some_samples(conv, random);
    const Array want = expected(conv, dtype);
    INFO(sizes);
    REQUIRE(std::all_of(want.begin(), want.end(), [](double v) { return std::isfinite(v); }));
    REQUIRE(gives(want, conv, dtype, Layouts::random(random)));
  });
}

TEST_CASE("a pixel that is not finite reaches exactly the samples that blend it") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for_each_trial(trials_for(dtype, 80), [&](Random& random) {
    const Sizes sizes = random_sizes(random);
    DeformConv conv = random_case(sizes, random);
    // No coordinate is whole, so that no corner has a share of 0.
    for (double& offset : conv.offset) offset = std::floor(offset * 4) / 4 + 0.125;
    spoil_some_pixels(conv.input, random);
    INFO(sizes);
    REQUIRE(matches_reference(conv, dtype, Layouts::random(random)));
  });
}

TEST_CASE(
    "at whole coordinates, a pixel that is not finite reaches at most the samples it borders") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Context context = make_device_context();
  for_each_trial(trials_for(dtype, 80), [&](Random& random) {
    const Sizes sizes = random_sizes(random);
    DeformConv conv = random_case(sizes, random);
    for (double& offset : conv.offset) offset = std::round(offset);
    spoil_some_pixels(conv.input, random);
    const Array want = expected(conv, dtype);
    Array got = run_once(context, conv, dtype, Layouts::random(random));
    // The reference shows a corner whose share is 0. The library need not.
    for (int64_t i = 0; i < want.count(); ++i) {
      if (!std::isfinite(want[i])) got[i] = want[i];
    }
    INFO(sizes);
    REQUIRE(is_close(got, want, tolerance(conv, dtype)));
  });
}

TEST_CASE("a group or an image of NaN does not reach the others") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const int64_t width = GENERATE(1, 3, 8, 13);
  const Sizes sizes{.batch = 3, .channels = 3 * width, .outputs = 6, .image = {5, 6}, .groups = 3};
  Random random(1);
  DeformConv conv = random_case(sizes, random);
  for (int64_t i = 0; i < conv.input.count(); ++i) {
    const int64_t plane = i / 30;
    if (plane / sizes.channels == 1 || plane % sizes.channels / width == 1) conv.input[i] = kNan;
  }
  INFO(sizes);
  CHECK(matches_reference(conv, dtype, Layouts::all(Layout::kPlanar)));
  CHECK(matches_reference(conv, dtype, Layouts::all(Layout::kChannelsLast)));
}

TEST_CASE("NaN from an earlier call does not reach a later one") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Context context = make_device_context();
  for_each_trial(trials_for(dtype, 30), [&](Random& random) {
    const Sizes earlier{.channels = 40, .outputs = 40, .image = {16, 16}};
    DeformConv poison = random_case(earlier, random);
    poison.input = Array(earlier.input(), kNan);
    poison.weight = Array(earlier.weight(), kNan);
    run_once(context, poison, dtype);

    const Sizes sizes = random_sizes(random);
    const DeformConv conv = random_case(sizes, random);
    INFO(sizes);
    REQUIRE(
        is_close(run_once(context, conv, dtype), expected(conv, dtype), tolerance(conv, dtype)));
  });
}

TEST_CASE("coordinates keep their fractions far along a wide image") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const int64_t width = GENERATE(3000, 70000);
  const DeformConv conv = striped_row(width);
  Array want(conv.input.shape());
  for (int64_t x = 0; x < width; ++x) want[x] = x % 2 == 0 ? 0.25 : 0.75;
  CHECK(is_identical(run_once(make_device_context(), conv, dtype), want));
}

TEST_CASE("an offset brings a tap back from far inside the padding") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  DeformConv conv = one_sample(64.5, 65, 1);
  conv.window = {.stride = {100, 100}, .padding = {64, 64, 0, 0}};
  CHECK(gives(Array({1, 1, 1, 1}, 3), conv, dtype));
}

// Only the middle of the 3x3 output is in the image. The others lie `distance` from it.
DeformConv sparse_grid(int64_t distance) {
  return {.input = Array({1, 1, 1, 1}, 7),
          .offset = Array({1, 2, 3, 3}),
          .weight = Array({1, 1, 1, 1}, 1),
          .window = {.stride = {distance, distance},
                     .padding = {distance, distance, distance, distance}}};
}

TEST_CASE("a distant grid position neither rounds nor wraps into the image") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Array want = Array::of({1, 1, 3, 3}, {0, 0, 0, 0, 7, 0, 0, 0, 0});
  CHECK(gives(want, sparse_grid((1 << 28) + 1), dtype));

  const Context context = make_device_context();
  const Call beyond_32_bits(sparse_grid(int64_t{1} << 32), dtype);
  CHECK(is_refused(beyond_32_bits.arguments.run(context), "padding"));
}

TEST_CASE("wild offsets leave their neighbours' gradients alone", "[backward]") {
  for_each_typed_trial(18, [](askew_dtype dtype, Random& random) {
    const Sizes sizes = random.one_in(3) ? random_many_group_sizes(random) : random_sizes(random);
    BackwardCase which = random_backward_case(sizes, random);
    kill_some_samples(which.conv, random);
    REQUIRE(matches_reference(which, dtype, Arrangement::usual_or_random(random)));
  });
}

TEST_CASE("a value that is not finite reaches only the gradients that depend on it", "[backward]") {
  for_each_typed_trial(24, [](askew_dtype dtype, Random& random) {
    const Sizes sizes = random.one_in(3) ? random_many_group_sizes(random) : random_sizes(random);
    BackwardCase which = random_backward_case(sizes, random);
    avoid_whole_coordinates(which.conv);
    Request request;
    Array& spoiled = random.one_in(2) ? which.conv.input : which.grad_output;
    // In the weight's gradient, it may also meet the 0 of a dead sample.
    if (&spoiled == &which.grad_output) {
      request.wanted = Names{"grad_input", "grad_offset", "grad_bias", "grad_mask"};
    }
    const int64_t index = random.integer(0, spoiled.count() - 1);
    spoiled[index] = random.pick({kNan, kInfinity, -kInfinity});
    REQUIRE(matches_reference(which, dtype, Arrangement::usual_or_random(random), request));
  });
}

TEST_CASE("NaN from an earlier call does not reach later gradients", "[backward]") {
  const Context context = make_device_context();
  for_each_typed_trial(9, [&](askew_dtype dtype, Random& random) {
    const Sizes earlier{.channels = 40, .outputs = 40, .image = {12, 12}};
    BackwardCase poison = random_backward_case(earlier, random);
    poison.conv.input = Array(earlier.input(), kNan);
    poison.conv.weight = Array(earlier.weight(), kNan);
    poison.grad_output = Array(earlier.output(), kNan);
    Backward(poison, dtype).results(context);

    const BackwardCase which = random_backward_case(random_sizes(random), random);
    Backward backward(which, dtype);
    REQUIRE(backward.explain(are_close(backward.results(context), expected_gradients(which, dtype),
                                       tolerance(which.conv, dtype))));
  });
}

}  // namespace
}  // namespace askew::test::deform_conv
