// Gradients: cases worked by hand, then the reference over many shapes, layouts and options.
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "deform_conv/backward_call.h"
#include "deform_conv/call.h"
#include "support/catch.h"
#include "support/dtype.h"
#include "support/sweeps.h"
#include "support/typed_trials.h"

namespace askew::test::deform_conv {
namespace {

constexpr Sizes kDense{.batch = 2, .channels = 16, .outputs = 7, .image = {5, 6}};
constexpr Sizes kDepthwise{
    .batch = 2, .channels = 11, .outputs = 11, .image = {5, 6}, .groups = 11};

// The library and the reference both give `want`, which names the gradients to ask for.
void check_by_hand(const BackwardCase& which, askew_dtype dtype, const Results& want) {
  CHECK(are_close(want, expected_gradients(which, ASKEW_DTYPE_FLOAT64), 0));
  Names wanted;
  Results exact;
  for (const auto& [name, values] : want) {
    wanted.push_back(name);
    exact[name] = rounded(values, dtype);
  }
  Backward backward(which, dtype, {}, {.wanted = wanted});
  CHECK(gives(backward, exact, 0));
}

TEST_CASE("gradients worked by hand", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  check_by_hand(summed(worked_example()), dtype,
                {{"grad_input", Array::of({1, 1, 2, 2}, {0.75, 0, 0.75, -0.75})},
                 {"grad_offset", Array::of({1, 4, 2, 1}, {4, 0, 2, 0, -1, 4, 0.5, 4})},
                 {"grad_weight", Array::of({1, 1, 1, 2}, {2.25, 4.5})},
                 {"grad_bias", Array({1}, 2)},
                 {"grad_mask", Array::of({1, 2, 2, 1}, {4.5, 0, -1, -4})}});
}

TEST_CASE("every image of an awkward batch has its part in the gradients", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Array taps_inside = Array::of({1, 1, 3, 3}, {4, 6, 4, 6, 9, 6, 4, 6, 4});
  Array input({80, 1, 3, 3});
  Array grad_input(input.shape());
  Array grad_weight(taps_inside.shape());
  for (int64_t n = 0; n < 80; ++n) {
    for (int64_t i = 0; i < 9; ++i) {
      input[n * 9 + i] = static_cast<double>(n);
      grad_input[n * 9 + i] = taps_inside[i];
      grad_weight[i] = 3160 * taps_inside[i];
    }
  }
  check_by_hand(
      summed(box_filter(input)), dtype,
      {{"grad_input", grad_input}, {"grad_weight", grad_weight}, {"grad_bias", Array({1}, 720)}});
}

TEST_CASE("the gradients of an image that is smaller than the kernel", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  check_by_hand(summed(box_filter(Array::of({1, 1, 2, 2}, {1, 2, 3, 4}))), dtype,
                {{"grad_input", Array({1, 1, 2, 2}, 4)},
                 {"grad_weight", Array::of({1, 1, 3, 3}, {1, 3, 2, 4, 10, 6, 3, 7, 4})}});
}

TEST_CASE("gradients keep their fractions far along a wide image", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const DeformConv conv = striped_row(3000);
  Array grad_input(conv.input.shape(), 1);
  grad_input[0] = 0.75;
  Array grad_offset(conv.offset.shape());
  for (int64_t x = 0; x < 3000; ++x) {
    grad_offset(0, 0, 0, x) = x % 2 == 0 ? -0.25 : -0.75;
    grad_offset(0, 1, 0, x) = x % 2 == 0 ? 1 : -1;
  }
  check_by_hand(summed(conv), dtype,
                {{"grad_input", grad_input},
                 {"grad_offset", grad_offset},
                 {"grad_weight", Array({1, 1, 1, 1}, 1500)}});
}

TEST_CASE("gradients are summed in at least float32, however many samples meet", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  // Every sample is the first pixel. A sum in 16 bits would stall at 2048 or 256.
  DeformConv conv{.input = Array({1, 1, 64, 64}, 1),
                  .offset = Array({1, 2, 64, 64}),
                  .weight = Array({1, 1, 1, 1}, 1)};
  for (int64_t i = 0; i < 64; ++i) {
    for (int64_t j = 0; j < 64; ++j) {
      conv.offset(0, 0, i, j) = static_cast<double>(-i);
      conv.offset(0, 1, i, j) = static_cast<double>(-j);
    }
  }
  Array grad_input(conv.input.shape());
  grad_input[0] = 4096;
  check_by_hand(summed(conv), dtype,
                {{"grad_input", grad_input},
                 {"grad_weight", Array({1, 1, 1, 1}, 4096)},
                 {"grad_bias", Array({1}, 4096)}});
}

TEST_CASE("the gradients of more than 2^31 samples", "[.slow]") {
  const Sizes sizes{.batch = 32, .channels = 256, .image = {172, 172}};
  constexpr askew_dtype kType = ASKEW_DTYPE_FLOAT32;
  const Context context = make_device_context();
  const auto one = DeviceTensor::input(Array({1}, 1), kType);
  const auto ones = [&](const Dims& shape) { return make_view(one.get(), 0, shape, {0, 0, 0, 0}); };
  const Tensor offset = make_tensor(context, kType, sizes.offset());
  const Tensor grad_input = make_tensor(context, kType, sizes.input());
  const auto grad_weight = DeviceTensor::output(sizes.weight(), kType);
  const askew_deform_conv2d_options options = to_options(sizes.window);
  REQUIRE(succeeds(askew_deform_conv2d_backward(
      context.get(), ones(sizes.output()).get(), ones(sizes.input()).get(), offset.get(),
      ones(sizes.weight()).get(), nullptr, &options, grad_input.get(), nullptr, grad_weight.get(),
      nullptr, nullptr)));

  const auto pixels_read = [](int64_t tap) { return tap == 1 ? 172.0 : 171.0; };
  Array want(sizes.weight());
  for (int64_t i = 0; i < want.count(); ++i) {
    want[i] = 32 * pixels_read(i / 3 % 3) * pixels_read(i % 3);
  }
  CHECK(is_identical(grad_weight.fetch(context), want));

  const auto taps_inside = [](int64_t i) { return i == 0 || i == 171 ? 2.0 : 3.0; };
  want = Array({172, 172});
  for (int64_t i = 0; i < want.count(); ++i) want[i] = taps_inside(i / 172) * taps_inside(i % 172);
  const auto last_plane = DeviceTensor::output(want.shape(), kType);
  const int64_t last = element_count(sizes.input()) - want.count();
  must(askew_tensor_copy(context.get(), make_view(grad_input.get(), last, want.shape()).get(),
                         last_plane.get()));
  CHECK(is_identical(last_plane.fetch(context), want));
}

TEST_CASE("a whole coordinate has the slope towards the next pixel, and -1 is dead", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const auto [y, x, down, right, value] = GENERATE(table<double, double, double, double, double>({
      {0, 0, 2, 1, 1},
      {0, 1, 2, -2, 2},
      {1, 0, -3, 1, 3},
      {1, 1, -4, -4, 4},
      {-0.5, 0, 1, 0.5, 0.5},
      {0, -0.5, 1, 1, 0.5},
      {1.5, 1.5, -2, -2, 1},
      {-1, 0, 0, 0, 0},
      {0.5, -1, 0, 0, 0},
      {2, 0, 0, 0, 0},
  }));
  INFO("at " << y << ", " << x);
  check_by_hand(summed(one_sample(y, x, 0.5)), dtype,
                {{"grad_offset", Array::of({1, 2, 1, 1}, {down / 2, right / 2})},
                 {"grad_weight", Array({1, 1, 1, 1}, value / 2)},
                 {"grad_mask", Array({1, 1, 1, 1}, value)}});
}

TEST_CASE("a dead sample has no gradient and gives none, whatever it meets", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  Results zeros = {{"grad_input", Array({1, 1, 2, 2})},
                   {"grad_offset", Array({1, 2, 1, 1})},
                   {"grad_mask", Array({1, 1, 1, 1})}};
  for (const double dead : {-1.0, 2.0, 0x1p31, -0x1p32, 3e38, kInfinity, -kInfinity, kNan}) {
    for (BackwardCase which : {summed(one_sample(dead, 0.5, kNan)),  //
                               summed(one_sample(0.5, dead, kInfinity))}) {
      INFO("coordinate " << dead);
      which.conv.input = Array({1, 1, 2, 2}, kNan);
      check_by_hand(which, dtype, {{"grad_weight", Array({1, 1, 1, 1})}});
      which.conv.weight[0] = kInfinity;
      which.grad_output[0] = kNan;
      check_by_hand(which, dtype, zeros);
    }
  }
}

TEST_CASE("an empty batch has weight and bias gradients of zero", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  Random random(1);
  Sizes sizes = GENERATE(kMixed, kDepthwise);
  sizes.batch = 0;
  const BackwardCase which = random_backward_case(sizes, random);
  check_by_hand(which, dtype,
                {{"grad_input", Array(sizes.input())},
                 {"grad_offset", Array(sizes.offset())},
                 {"grad_weight", Array(sizes.weight())},
                 {"grad_bias", Array({sizes.outputs})},
                 {"grad_mask", Array(sizes.mask())}});

  const Results start = {{"grad_weight", Array(sizes.weight(), 3)},
                         {"grad_bias", Array({sizes.outputs}, -2)}};
  Backward adding(which, dtype, {}, {.wanted = Names{"grad_weight", "grad_bias"}, .start = start});
  adding.options.accumulate = 1;
  CHECK(gives(adding, start, 0));
}

TEST_CASE("gradients are the slopes of the forward pass", "[backward]") {
  constexpr askew_dtype kType = ASKEW_DTYPE_FLOAT64;
  const std::vector<askew_dtype> dtypes = backend::float_dtypes();
  if (std::find(dtypes.begin(), dtypes.end(), kType) == dtypes.end()) return;
  const Context context = make_device_context();
  for_each_trial(10, [&](Random& random) {
    const Sizes sizes = random_sizes(random);
    BackwardCase which = random_backward_case(sizes, random);
    DeformConv& conv = which.conv;
    avoid_whole_coordinates(conv);
    const Results gradients = Backward(which, kType).results(context);
    const Array bias = random.reals({sizes.outputs}, -1, 1);
    const std::array moved = {&conv.input, &conv.offset, &conv.weight, &conv.bias.emplace(bias),
                              conv.mask ? &*conv.mask : nullptr};
    for (size_t i = 0; i < moved.size(); ++i) {
      // Within a cell the output is at most quadratic, so a central difference is exact.
      Array& values = *moved.at(i);
      const Array before = values;
      const Array step = random.reals(values.shape(), -0.1, 0.1);
      const auto loss = [&](double steps) {
        for (int64_t k = 0; k < values.count(); ++k) values[k] = before[k] + steps * step[k];
        return dot(run_once(context, conv, kType), which.grad_output);
      };
      const double slope = (loss(1) - loss(-1)) / 2;
      values = before;
      const std::string name = all_gradients()[i];
      INFO(sizes << "; " << name);
      REQUIRE(is_close(Array({1}, dot(gradients.at(name), step)), Array({1}, slope), 1e-10));
    }
  });
}

TEST_CASE("gradients of random shapes in random layouts match the reference", "[backward]") {
  for_each_typed_trial(90, [](askew_dtype dtype, Random& random) {
    BackwardCase which = random_backward_case(random_sizes(random), random);
    if (random.one_in(3)) which.conv.mask.reset();
    // Training starts from zero offsets, where every coordinate is whole.
    if (const int64_t kind = random.integer(0, 5); kind < 2) {
      for (double& offset : which.conv.offset) offset = kind == 0 ? 0 : std::round(offset);
    }
    REQUIRE(matches_reference(which, dtype, Arrangement::usual_or_random(random)));
  });
}

TEST_CASE("gradients of depthwise and many-group layers", "[backward][depthwise]") {
  for_each_typed_trial(45, [](askew_dtype dtype, Random& random) {
    BackwardCase which = random_backward_case(random_many_group_sizes(random), random);
    if (random.one_in(3)) which.conv.mask.reset();
    REQUIRE(matches_reference(which, dtype, Arrangement::usual_or_random(random)));
  });
}

TEST_CASE("any subset of the gradients may be asked for", "[backward]") {
  Random random(1);
  const Sizes sizes = GENERATE(kDense, kMixed, kDepthwise);
  const BackwardCase which = random_backward_case(sizes, random);
  std::vector<Names> subsets = {{}};
  for (const std::string& name : all_gradients()) {
    for (size_t i = 0, count = subsets.size(); i < count; ++i) {
      subsets.push_back(subsets[i]);
      subsets.back().push_back(name);
    }
  }
  for_each_typed_case(subsets, [&](askew_dtype dtype, const Names& wanted) {
    REQUIRE(
        matches_reference(which, dtype, Arrangement::usual_or_random(random), {.wanted = wanted}));
  });
}

TEST_CASE("scale and accumulate apply to the weight and bias gradients alone", "[backward]") {
  for_each_typed_trial(24, [](askew_dtype dtype, Random& random) {
    const Sizes sizes = random.one_in(3) ? random_many_group_sizes(random) : random_sizes(random);
    const BackwardCase which = random_backward_case(sizes, random);
    const double scale = random.pick({1.0, 0.0, -0.3, 2.5});
    const bool accumulate = random.integer(0, 2) > 0;
    Results want = expected_gradients(which, dtype);
    Request request;
    for (auto& [name, values] : want) {
      const Array start = rounded(random.reals(values.shape(), -4, 4), dtype);
      if (accumulate) request.start[name] = start;
      if (name != "grad_weight" && name != "grad_bias") continue;
      for (int64_t i = 0; i < values.count(); ++i) {
        values[i] = (accumulate ? start[i] : 0) + scale * values[i];
      }
    }
    Backward backward(which, dtype, Arrangement::usual_or_random(random), request);
    backward.options.scale = scale;
    backward.options.accumulate = accumulate ? 1 : 0;
    INFO("scale " << scale << ", accumulate " << accumulate);
    REQUIRE(gives(backward, want, tolerance(which.conv, dtype)));
  });
}

TEST_CASE("a gradient is scaled and added before it is rounded", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  // Both sums are 2^17, which float16 cannot hold.
  BackwardCase which = summed({.input = Array({1, 1, 8, 8}, 1),
                               .offset = Array({1, 2, 8, 8}),
                               .weight = Array({1, 1, 1, 1}, 1)});
  which.grad_output = Array({1, 1, 8, 8}, 2048);
  const auto both = [](double value) {
    return Results{{"grad_weight", Array({1, 1, 1, 1}, value)}, {"grad_bias", Array({1}, value)}};
  };
  Backward backward(which, dtype, {},
                    {.wanted = Names{"grad_weight", "grad_bias"}, .start = both(-49152)});
  backward.options.scale = 0.5;
  backward.options.accumulate = 1;
  CHECK(gives(backward, both(16384), 0));
}

TEST_CASE("every argument of the backward pass may have every layout", "[backward]") {
  Random random(1);
  const BackwardCase which = random_backward_case(kMixed, random);
  Names names = all_gradients();
  names.insert(names.end(), {"grad_output", "input", "offset", "weight", "mask"});
  std::vector<Arrangement> arrangements;
  for (const std::string& name : names) {
    for (const Layout layout : kOutputLayouts) {
      const Arrangement others(random.pick({Layout::kPlanar, Layout::kChannelsLast}));
      arrangements.push_back(others.with(name, layout));
    }
  }
  for_each_typed_case(arrangements, [&](askew_dtype dtype, const Arrangement& arrangement) {
    REQUIRE(matches_reference(which, dtype, arrangement));
  });
}

TEST_CASE("the inputs of the backward pass may be broadcast along any axes", "[backward]") {
  for_each_typed_trial(18, [](askew_dtype dtype, Random& random) {
    const Sizes sizes = random_sizes(random);
    BackwardCase which = random_backward_case(sizes, random);
    DeformConv& conv = which.conv;
    conv.mask = repeat_some_axes(random.reals(sizes.mask(), 0, 1), random);
    for (Array* array : {&which.grad_output, &conv.input, &conv.offset, &conv.weight}) {
      *array = repeat_some_axes(*array, random);
    }
    Arrangement arrangement;
    for (const char* name : {"grad_output", "input", "offset", "weight", "mask"}) {
      arrangement = arrangement.with(name, Layout::kBroadcast);
    }
    REQUIRE(matches_reference(which, dtype, arrangement));
  });
}

void check_shapes(const std::vector<Sizes>& cases) {
  Random random(1);
  for_each_typed_case(cases, [&](askew_dtype dtype, const Sizes& sizes) {
    const BackwardCase which = random_backward_case(sizes, random);
    const Results want = expected_gradients(which, dtype);
    for (const Layout layout : {Layout::kPlanar, Layout::kChannelsLast}) {
      Backward backward(which, dtype, layout);
      REQUIRE(gives(backward, want, tolerance(which.conv, dtype)));
    }
  });
}

TEST_CASE("gradients for any number of channels, outputs and pixels", "[backward]") {
  std::vector<Sizes> cases;
  for (const int64_t count : counts_around_tiles(300)) {
    cases.push_back({.channels = count, .outputs = 3, .image = {2, 3}});
    cases.push_back({.channels = 3, .outputs = count, .image = {2, 3}});
    cases.push_back({.channels = 2, .outputs = 2, .image = {1, count}, .kernel = {3, 2}});
    cases.push_back({.channels = count, .outputs = count, .image = {2, 3}, .groups = count});
  }
  check_shapes(cases);
}

TEST_CASE("gradients of extreme proportions", "[backward]") {
  const Window wide_padding{.padding = {7, 7, 7, 7}};
  check_shapes({
      // Everything past one tile at once.
      {.channels = 67, .outputs = 70, .image = {14, 15}},
      {.channels = 270, .outputs = 530, .image = {5, 7}, .kernel = {1, 1}, .window = {}},
      // Large kernels.
      {.channels = 3, .outputs = 2, .image = {8, 9}, .kernel = {15, 15}, .window = wide_padding},
      {.channels = 2, .outputs = 3, .image = {2, 310}, .kernel = {1, 301}},
      // Many groups, of either kind or both.
      {.channels = 35, .outputs = 9, .image = {9, 8}, .offset_groups = 35},
      {.channels = 24, .outputs = 48, .image = {9, 8}, .groups = 24, .offset_groups = 24},
      {.channels = 128, .outputs = 20, .image = {6, 7}, .offset_groups = 16},
      {.channels = 280, .outputs = 35, .image = {6, 7}, .groups = 7, .offset_groups = 4},
      // Rows of about 4 KiB, which a copy of the input staggers.
      {.batch = 2, .channels = 67, .outputs = 3, .image = {5, 16}},
      {.channels = 3, .outputs = 2, .image = {4, 341}},
      // Many small images.
      {.batch = 531, .channels = 3, .outputs = 5, .image = {2, 3}},
      {.batch = 70, .channels = 33, .outputs = 3, .image = {16, 15}, .window = {.stride = {4, 4}}},
      // Thousands of pixels, a tall image, and images of more than 1 MB.
      {.channels = 5, .outputs = 7, .image = {67, 71}},
      {.channels = 3, .outputs = 2, .image = {1100, 1}},
      {.batch = 2, .channels = 17, .outputs = 3, .image = {127, 131}, .window = {.stride = {5, 4}}},
  });
}

TEST_CASE("gradients reach pixels that are far from their outputs", "[backward]") {
  for_each_typed_trial(6, [](askew_dtype dtype, Random& random) {
    const Sizes sizes{.channels = random.integer(1, 20), .outputs = 3, .image = {45, 30}};
    BackwardCase which = random_backward_case(sizes, random);
    for (double& offset : which.conv.offset) offset *= 12;
    REQUIRE(matches_reference(which, dtype, Arrangement::usual_or_random(random)));
  });
}

}  // namespace
}  // namespace askew::test::deform_conv
