// Values: cases worked by hand, then the reference over random shapes, layouts and awkward sizes.
#include <initializer_list>

#include "deform_conv/call.h"
#include "deform_conv/cases.h"
#include "reference/conv.h"
#include "support/catch.h"
#include "support/dtype.h"
#include "support/sweeps.h"
#include "support/typed_trials.h"

namespace askew::test::deform_conv {
namespace {

TEST_CASE("an example worked by hand") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const DeformConv conv = worked_example();
  const Array want = Array::of({1, 1, 2, 1}, {5, -3});
  CHECK(is_identical(reference::forward(conv), want));
  CHECK(is_identical(run_once(make_device_context(), conv, dtype), want));
  CHECK(gives(want, conv, dtype));
}

TEST_CASE("every image of an awkward batch is convolved") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Array taps_inside = Array::of({9}, {4, 6, 4, 6, 9, 6, 4, 6, 4});
  Array input({80, 1, 3, 3});
  Array want(input.shape());
  for (int64_t n = 0; n < 80; ++n) {
    for (int64_t i = 0; i < 9; ++i) {
      input[n * 9 + i] = static_cast<double>(n);
      want[n * 9 + i] = static_cast<double>(n) * taps_inside[i];
    }
  }
  CHECK(gives(want, box_filter(input), dtype));
}

TEST_CASE("an image may be smaller than the kernel") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  CHECK(gives(Array({1, 1, 2, 2}, 10), box_filter(Array::of({1, 1, 2, 2}, {1, 2, 3, 4})), dtype));
}

TEST_CASE("more than 2^31 samples", "[.slow]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Sizes sizes{.batch = 32, .channels = 256, .image = {172, 172}};
  const Context context = make_device_context();

  // Filled on the device, because a host array of this size would take 2 GB.
  const auto one = DeviceTensor::input(Array({1}, 1), dtype);
  const Tensor ones = make_view(one.get(), 0, sizes.input(), {0, 0, 0, 0});
  const Tensor input = make_tensor(context, dtype, sizes.input());
  must(askew_tensor_copy(context.get(), ones.get(), input.get()));
  const Tensor offset = make_tensor(context, dtype, sizes.offset());
  const auto weight = DeviceTensor::input(Array(sizes.weight(), 1), dtype);
  const auto output = DeviceTensor::output(sizes.output(), dtype);
  const askew_deform_conv2d_options options = to_options(sizes.window);
  REQUIRE(succeeds(askew_deform_conv2d(context.get(), input.get(), offset.get(), weight.get(),
                                       nullptr, nullptr, &options, output.get())));

  const auto taps_inside = [](int64_t i) { return i == 0 || i == 171 ? 2.0 : 3.0; };
  Array want(sizes.output());
  for (int64_t i = 0; i < want.count(); ++i) {
    want[i] = 256 * taps_inside(i / 172 % 172) * taps_inside(i % 172);
  }
  CHECK(is_identical(output.fetch(context), want));
}

TEST_CASE("an empty batch succeeds") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  Random random(1);
  const DeformConv conv =
      random_case({.batch = 0, .channels = 4, .outputs = 6, .image = {5, 7}}, random);
  CHECK(gives(Array({0, 6, 5, 7}), conv, dtype));
}

TEST_CASE("zero offsets give an ordinary convolution") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for_each_trial(trials_for(dtype, 40), [&](Random& random) {
    const Sizes sizes = random_sizes(random);
    DeformConv conv = random_case(sizes, random);
    conv.offset = Array(sizes.offset());
    conv.mask.reset();
    const Array bias = rounded(random.reals({sizes.outputs}, -1, 1), dtype);
    conv.bias = bias;
    const Array want =
        reference::conv(rounded(conv.input, dtype), rounded(conv.weight, dtype), bias, conv.window);
    INFO(sizes);
    REQUIRE(gives(want, conv, dtype));
  });
}

TEST_CASE("random shapes in random layouts match the reference") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for_each_trial(trials_for(dtype, 300), [&](Random& random) {
    const Sizes sizes = random_sizes(random);
    DeformConv conv = random_case(sizes, random);
    if (random.one_in(3)) conv.bias.reset();
    if (random.one_in(3)) conv.mask.reset();
    const Layouts layouts =
        random.one_in(3) ? Layouts::all(random.pick({Layout::kPlanar, Layout::kChannelsLast}))
                         : Layouts::random(random);
    INFO(sizes);
    REQUIRE(matches_reference(conv, dtype, layouts));
  });
}

TEST_CASE("depthwise and many-group layers match the reference", "[depthwise]") {
  for_each_typed_trial(90, [](askew_dtype dtype, Random& random) {
    const Sizes sizes = random_many_group_sizes(random);
    DeformConv conv = random_case(sizes, random);
    if (random.one_in(3)) conv.bias.reset();
    if (random.one_in(3)) conv.mask.reset();
    if (random.one_in(4)) kill_some_samples(conv, random);
    const Layouts layouts =
        random.one_in(3) ? Layouts::random(random)
                         : Layouts::all(random.pick({Layout::kPlanar, Layout::kChannelsLast}));
    INFO(sizes);
    REQUIRE(matches_reference(conv, dtype, layouts));
  });
}

TEST_CASE("every argument may have every layout") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  Random random(1);
  const DeformConv conv = random_case({.batch = 2,
                                       .channels = 18,
                                       .outputs = 34,
                                       .image = {5, 11},
                                       .groups = 2,
                                       .offset_groups = 3},
                                      random);
  const Array want = expected(conv, dtype);
  for (const Layout others : {Layout::kPlanar, Layout::kChannelsLast}) {
    for (const auto argument : {&Layouts::input, &Layouts::offset, &Layouts::weight, &Layouts::bias,
                                &Layouts::mask, &Layouts::output}) {
      for (const Layout layout : kOutputLayouts) {
        if (!takes_turn(dtype)) continue;
        Layouts layouts = Layouts::all(others);
        layouts.*argument = layout;
        REQUIRE(gives(want, conv, dtype, layouts));
      }
    }
  }
}

TEST_CASE("inputs may be broadcast along any axes") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for_each_trial(trials_for(dtype, 60), [&](Random& random) {
    const Sizes sizes = random_sizes(random);
    DeformConv conv = random_case(sizes, random);
    conv.input = repeat_some_axes(conv.input, random);
    conv.offset = repeat_some_axes(conv.offset, random);
    conv.weight = repeat_some_axes(conv.weight, random);
    conv.bias = repeat_some_axes(random.reals({sizes.outputs}, -1, 1), random);
    conv.mask = repeat_some_axes(random.reals(sizes.mask(), 0, 1), random);
    Layouts layouts = Layouts::all(Layout::kBroadcast);
    layouts.output = Layout::kPlanar;
    INFO(sizes);
    REQUIRE(matches_reference(conv, dtype, layouts));
  });
}

// Kernels work in tiles. One size at a time crosses the boundaries, while the others stay small.
void check_tiling(const Sizes& sizes, askew_dtype dtype) {
  if (!takes_turn(dtype)) return;
  Random random(1);
  const DeformConv conv = random_case(sizes, random);
  const Array want = expected(conv, dtype);
  INFO(sizes);
  REQUIRE(gives(want, conv, dtype, Layouts::all(Layout::kPlanar)));
  REQUIRE(gives(want, conv, dtype, Layouts::all(Layout::kChannelsLast)));
}

// 1 to 33, the neighbours of the larger multiples that a tile might have, and `last`.
Dims counts_up_to(int64_t last) {
  Dims counts;
  for (int64_t count = 1; count <= 33; ++count) counts.push_back(count);
  for (const int64_t tile : {48, 64, 96, 128, 192, 256, 512, 1024}) {
    if (tile < last) counts.insert(counts.end(), {tile - 1, tile, tile + 1});
  }
  counts.push_back(last);
  return counts;
}

TEST_CASE("any number of channels") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for (const int64_t count : counts_up_to(300)) {
    check_tiling({.channels = count, .outputs = 5, .image = {3, 5}}, dtype);
    check_tiling({.channels = 3 * count,
                  .outputs = 2,
                  .image = {3, 3},
                  .kernel = {1, 2},
                  .offset_groups = 3},
                 dtype);
  }
}

TEST_CASE("any number of outputs") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for (const int64_t count : counts_up_to(1100)) {
    check_tiling({.channels = 3, .outputs = count, .image = {3, 5}}, dtype);
    check_tiling({.channels = 4, .outputs = 2 * count, .image = {2, 4}, .groups = 2}, dtype);
  }
}

TEST_CASE("any number of groups", "[depthwise]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for (const int64_t count : counts_around_tiles(130)) {
    check_tiling({.channels = count, .outputs = count, .image = {3, 5}, .groups = count}, dtype);
  }
}

TEST_CASE("any number of pixels") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for (const int64_t count : counts_up_to(3001)) {
    check_tiling({.channels = 3, .outputs = 2, .image = {1, count}}, dtype);
    check_tiling({.channels = 3, .outputs = 2, .image = {count, 1}}, dtype);
  }
}

TEST_CASE("extreme proportions") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Window wide_padding{.padding = {15, 15, 15, 15}};
  const std::initializer_list<Sizes> cases = {
      // Everything past one tile at once.
      {.channels = 131, .outputs = 147, .image = {13, 17}},
      {.channels = 520, .outputs = 530, .image = {7, 9}, .kernel = {1, 1}, .window = {}},
      // Large kernels.
      {.channels = 20, .outputs = 19, .image = {14, 13}, .kernel = {7, 7}},
      {.channels = 3, .outputs = 2, .image = {8, 9}, .kernel = {31, 31}, .window = wide_padding},
      {.channels = 2, .outputs = 3, .image = {2, 310}, .kernel = {1, 301}},
      // Many groups, of either kind or both.
      {.channels = 67, .outputs = 67, .image = {9, 8}, .groups = 67},
      {.channels = 67, .outputs = 9, .image = {9, 8}, .offset_groups = 67},
      {.channels = 24, .outputs = 48, .image = {9, 8}, .groups = 24, .offset_groups = 24},
      {.channels = 128, .outputs = 64, .image = {9, 11}, .offset_groups = 16},
      {.channels = 280, .outputs = 35, .image = {6, 7}, .groups = 7, .offset_groups = 4},
      // Rows of about 4 KiB, which a copy of the input staggers.
      {.batch = 2, .channels = 67, .outputs = 3, .image = {5, 16}},
      {.channels = 3, .outputs = 2, .image = {4, 341}},
      // Many small images.
      {.batch = 1031, .channels = 3, .outputs = 5, .image = {2, 3}},
      {.batch = 150, .channels = 33, .outputs = 3, .image = {16, 15}, .window = {.stride = {4, 4}}},
      {.batch = 70001, .kernel = {1, 1}, .window = {}},
      // Thousands of pixels, and images of more than 2 MB.
      {.channels = 9, .outputs = 17, .image = {67, 71}},
      {.batch = 3, .channels = 35, .outputs = 3, .image = {127, 131}, .window = {.stride = {3, 2}}},
  };
  for (const Sizes& sizes : cases) check_tiling(sizes, dtype);
}

}  // namespace
}  // namespace askew::test::deform_conv
