// Values: cases worked by hand, then the reference over random shapes, layouts and awkward sizes.
// Tags pick an operator and a direction, as in "[depthwise][forward]".
#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "conv/call.h"
#include "conv/cases.h"
#include "support/catch.h"
#include "support/sweeps.h"
#include "support/typed_trials.h"

namespace askew::test::conv {
namespace {

// Without a bias. The output's gradient is all ones.
Case case_of(const Sizes& sizes, std::vector<double> input, std::vector<double> weight) {
  return {.sizes = sizes,
          .input = Array::of(sizes.input(), std::move(input)),
          .weight = Array::of(sizes.weight(), std::move(weight)),
          .grad_output = Array(sizes.output(), 1)};
}

// The library and the reference both give exactly `want`, in every type and order of axes.
void check_by_hand(const Case& which, Pass pass, const Results& want) {
  CHECK(are_close(want, expected(which, pass, ASKEW_DTYPE_FLOAT64), 0));
  for (const askew_dtype dtype : backend::float_dtypes()) {
    for (const Format& format :
         {Format{}, kChannelsLast, Format{ASKEW_LAYOUT_NHWC, ASKEW_WEIGHT_LAYOUT_OHWI}}) {
      CHECK(gives(want, 0, which, pass, {dtype, format}));
    }
  }
}

void check_output(const Case& which, const Dims& shape, std::vector<double> values) {
  check_by_hand(which, Pass::kForward, {{"output", Array::of(shape, std::move(values))}});
}

// The padding comes to 0, 0, 1, 1.
Case worked_example() {
  return case_of(
      {.image = {3, 3}, .kernel = {2, 2}, .window = square(2, 0), .mode = ASKEW_PADDING_SAME},
      {1, 2, 3, 4, 5, 6, 7, 8, 9}, {1, 2, 3, 4});
}

// Two channels of two pixels, and two 1x2 kernels for each.
Case two_by_two(Kind kind) {
  Case which = case_of({.kind = kind,
                        .channels = 2,
                        .image = {1, 2},
                        .kernel = {1, 2},
                        .multiplier = 2,
                        .window = {}},
                       {1, 2, 3, 4}, {1, 0, 0, 1, 1, 1, 2, -1});
  if (kind == Kind::kSeparable) which.pointwise = Array::of({1, 4, 1, 1}, {1, 2, 3, -1});
  return which;
}

Case transposed_row(int64_t stride, askew_padding mode, int64_t output_padding = 0) {
  return case_of({.kind = Kind::kTransposed,
                  .image = {1, 2},
                  .kernel = {1, 3},
                  .window = {.stride = {1, stride}},
                  .mode = mode,
                  .output_padding = {0, output_padding}},
                 {1, 10}, {1, 2, 3});
}

TEST_CASE("a convolution worked by hand", "[conv2d][forward]") {
  check_output(worked_example(), {1, 1, 2, 2}, {37, 21, 23, 9});
}

TEST_CASE("a convolution's gradients worked by hand", "[conv2d][backward]") {
  check_by_hand(worked_example(), Pass::kBackward,
                {{"grad_input", Array::of({1, 1, 3, 3}, {1, 2, 1, 3, 4, 3, 1, 2, 1})},
                 {"grad_weight", Array::of({1, 1, 2, 2}, {20, 10, 10, 5})},
                 {"grad_bias", Array({1}, 4)}});
}

TEST_CASE("padding modes follow the dilated kernel", "[conv2d][forward]") {
  const auto row = [](int64_t stride, askew_padding mode) {
    return case_of({.image = {1, 5},
                    .kernel = {1, 3},
                    .window = {.stride = {stride, stride}, .dilation = {2, 2}},
                    .mode = mode},
                   {1, 2, 3, 4, 5}, {1, 1, 1});
  };
  check_output(row(1, ASKEW_PADDING_SAME), {1, 1, 1, 5}, {4, 6, 9, 6, 8});
  check_output(row(2, ASKEW_PADDING_SAME), {1, 1, 1, 3}, {4, 9, 8});
  check_output(row(1, ASKEW_PADDING_CAUSAL), {1, 1, 1, 5}, {1, 2, 4, 6, 9});
  check_output(row(2, ASKEW_PADDING_CAUSAL), {1, 1, 1, 3}, {1, 4, 9});
  check_output(row(1, ASKEW_PADDING_VALID), {1, 1, 1, 1}, {9});
}

TEST_CASE("depthwise outputs are ordered by channel, then by kernel", "[depthwise][forward]") {
  Case which = two_by_two(Kind::kDepthwise);
  check_output(which, {1, 4, 1, 1}, {1, 3, 4, 2});
  which.bias = Array::of({4}, {10, 20, 30, 40});
  check_output(which, {1, 4, 1, 1}, {11, 23, 34, 42});
}

TEST_CASE("depthwise gradients worked by hand", "[depthwise][backward]") {
  Case which = two_by_two(Kind::kDepthwise);
  which.grad_output = Array::of({1, 4, 1, 1}, {1, 2, 3, -1});
  check_by_hand(which, Pass::kBackward,
                {{"grad_input", Array::of({1, 2, 1, 2}, {3, 2, -2, 4})},
                 {"grad_weight", Array::of({2, 2, 1, 2}, {1, 2, 9, 12, 2, 4, -3, -4})},
                 {"grad_bias", Array::of({4}, {1, 2, 3, -1})}});
}

TEST_CASE("a separable convolution adds its bias last", "[separable][forward]") {
  Case which = two_by_two(Kind::kSeparable);
  which.bias = Array({1}, 100);
  check_output(which, {1, 1, 1, 1}, {117});
}

TEST_CASE("separable gradients worked by hand", "[separable][backward]") {
  check_by_hand(two_by_two(Kind::kSeparable), Pass::kBackward,
                {{"grad_input", Array::of({1, 2, 1, 2}, {3, 2, -2, 4})},
                 {"grad_depthwise", Array::of({2, 2, 1, 2}, {1, 2, 9, 12, 2, 4, -3, -4})},
                 {"grad_pointwise", Array::of({1, 4, 1, 1}, {1, 3, 4, 2})},
                 {"grad_bias", Array({1}, 1)}});
}

TEST_CASE("transposed convolutions worked by hand", "[transposed][forward]") {
  check_output(transposed_row(2, ASKEW_PADDING_VALID), {1, 1, 1, 5}, {1, 2, 13, 20, 30});
  check_output(transposed_row(2, ASKEW_PADDING_VALID, 1), {1, 1, 1, 6}, {1, 2, 13, 20, 30, 0});
  check_output(transposed_row(2, ASKEW_PADDING_SAME), {1, 1, 1, 4}, {1, 2, 13, 20});
  check_output(transposed_row(2, ASKEW_PADDING_CAUSAL), {1, 1, 1, 4}, {13, 20, 30, 0});

  // Where the stride is beyond the kernel, some outputs are the bias alone.
  Case sparse = transposed_row(4, ASKEW_PADDING_SAME);
  sparse.bias = Array({1}, 100);
  check_output(sparse, {1, 1, 1, 8}, {101, 102, 103, 100, 110, 120, 130, 100});
}

TEST_CASE("transposed gradients worked by hand", "[transposed][backward]") {
  Case which = transposed_row(2, ASKEW_PADDING_SAME);
  which.grad_output = Array::of({1, 1, 1, 4}, {1, 2, 3, 4});
  check_by_hand(which, Pass::kBackward,
                {{"grad_input", Array::of({1, 1, 1, 2}, {14, 11})},
                 {"grad_weight", Array::of({1, 1, 1, 3}, {31, 42, 3})},
                 {"grad_bias", Array({1}, 10)}});
}

// In NCHW and in NHWC.
void check_shapes(Kind kind, Pass pass, const std::vector<Sizes>& cases) {
  Random random(1);
  for_each_typed_case(cases, [&](askew_dtype dtype, Sizes sizes) {
    sizes.kind = kind;
    const Case which = random_case(sizes, random);
    const Results want = expected(which, pass, dtype);
    for (const Format& format : {Format{}, kChannelsLast}) {
      REQUIRE(gives(want, tolerance(dtype), which, pass, {dtype, format}));
    }
  });
}

// One size at a time crosses the boundaries, while the others stay small. The kernels and strides
// take turns, and those that networks use most come round most often.
std::vector<Sizes> sizes_around_tiles(Kind kind) {
  std::vector<Sizes> cases;
  const std::vector<Pair> forms = {{3, 1}, {1, 1}, {3, 2}, {3, 1}, {5, 1}, {1, 1}, {1, 2}};
  size_t turn = 0;
  const auto add = [&](Sizes sizes) {
    const auto [side, stride] = forms[turn % forms.size()];
    sizes.kernel = {side, side};
    sizes.window = square(stride, side / 2);
    cases.push_back(sizes);
  };
  for (const int64_t count : counts_around_tiles(300)) {
    add({.channels = count, .outputs = 3, .image = {2, 3}});
    if (kind != Kind::kDepthwise) add({.channels = 3, .outputs = count, .image = {2, 3}});
    add({.channels = 2, .outputs = 2, .image = {2, count}});
    if (count < 20) add({.channels = 9, .outputs = 7, .image = {count, 2}});
    if (count < 40 && kind == Kind::kConv) {
      add({.channels = count, .outputs = count, .image = {3, 4}, .groups = count});
    }
    ++turn;
  }
  return cases;
}

std::vector<Sizes> extreme_sizes(Kind kind) {
  std::vector<Sizes> cases = {
      // Everything past one tile at once.
      {.channels = 35, .outputs = 70, .image = {14, 19}},
      {.channels = 270, .outputs = 265, .image = {5, 7}, .kernel = {1, 1}, .window = {}},
      {.channels = 1100, .outputs = 5, .image = {3, 5}, .kernel = {1, 1}, .window = {}},
      {.channels = 5, .outputs = 1100, .image = {3, 5}, .kernel = {1, 1}, .window = {}},
      // A network's first layer, and one that cuts an image into patches.
      {.channels = 3, .outputs = 18, .image = {21, 35}, .kernel = {7, 7}, .window = square(2, 3)},
      {.channels = 3, .outputs = 5, .image = {8, 24}, .kernel = {8, 8}, .window = square(8, 0)},
      // Large kernels.
      {.channels = 3, .outputs = 2, .image = {8, 9}, .kernel = {31, 31}, .window = square(1, 15)},
      {.channels = 2, .outputs = 3, .image = {3, 310}, .kernel = {1, 301}},
      // Strides beyond the kernel and the image, and a dilation that straddles the image.
      {.channels = 9, .outputs = 4, .image = {9, 11}, .kernel = {2, 2}, .window = square(5, 0)},
      {.channels = 3, .outputs = 4, .image = {3, 3}, .window = square(20, 1)},
      {.channels = 9, .outputs = 4, .image = {4, 5}, .window = square(1, 12, 12)},
      // Taps and windows so far apart that a stage leaves out what lies between.
      {.channels = 3, .outputs = 2, .image = {2, 130}, .window = {{1, 1}, {1, 60, 1, 55}, {1, 50}}},
      {.channels = 3, .outputs = 2, .image = {113, 2}, .window = {{3, 1}, {7, 1, 60, 1}, {52, 1}}},
      {.channels = 2, .outputs = 2, .image = {1, 150}, .window = {{1, 40}, {1, 1, 1, 1}, {1, 1}}},
      // Many small images.
      {.batch = 531, .channels = 3, .outputs = 5, .image = {2, 3}},
      {.batch = 67, .channels = 20, .outputs = 18, .kernel = {1, 1}, .window = {}},
      // Thousands of pixels, and a tall image.
      {.channels = 3, .outputs = 5, .image = {47, 71}},
      {.channels = 3, .outputs = 2, .image = {1100, 1}},
  };
  if (kind != Kind::kTransposed) {
    // More than 1 MB, which is repacked in pieces.
    cases.push_back({.channels = 17, .image = {127, 131}, .window = square(2, 1)});
    // Most windows hold only padding.
    cases.push_back({.channels = 9, .outputs = 4, .image = {2, 3}, .window = square(1, 11)});
  }
  if (kind == Kind::kConv || kind == Kind::kTransposed) {
    cases.push_back({.channels = 280, .outputs = 35, .image = {6, 7}, .groups = 7});
    cases.push_back({.channels = 128, .outputs = 128, .image = {6, 7}, .groups = 32});
    cases.push_back({.channels = 19, .outputs = 57, .image = {6, 7}, .groups = 19});
  } else {
    cases.push_back({.channels = 1, .outputs = 3, .image = {6, 7}, .multiplier = 70});
    cases.push_back({.channels = 35, .outputs = 3, .image = {6, 19}, .multiplier = 8});
  }
  return cases;
}

Sizes any_sizes(Kind kind, Random& random) {
  return random.one_in(2) ? random_usual_sizes(kind, random) : random_sizes(kind, random);
}

void check_layouts(Kind kind, Pass pass) {
  Random random(1);
  const Case which = random_case(
      {.kind = kind, .batch = 2, .channels = 9, .outputs = 17, .image = {3, 10}}, random);
  const Call model(which, pass);
  std::vector<Arrangement> arrangements;
  for (const Names& names : {model.inputs(), model.outputs()}) {
    for (const std::string& name : names) {
      for (const Layout layout : kOutputLayouts) {
        if (layout == Layout::kPlanar) continue;
        const Arrangement others(random.pick({Layout::kPlanar, Layout::kChannelsLast}));
        arrangements.push_back(others.with(name, layout));
      }
    }
  }
  for_each_typed_case(arrangements, [&](askew_dtype dtype, const Arrangement& arrangement) {
    REQUIRE(matches_reference(which, pass, {.dtype = dtype, .arrangement = arrangement}));
  });
}

void check_broadcast(Case which, Pass pass, askew_dtype dtype, Random& random) {
  for (Array* array : {&which.input, &which.weight, which.pointwise ? &*which.pointwise : nullptr,
                       which.bias ? &*which.bias : nullptr, &which.grad_output}) {
    if (array != nullptr) *array = repeat_some_axes(*array, random);
  }
  Setting setting{dtype, Format::random(random)};
  for (const char* name : {"input", "weight", "depthwise", "pointwise", "bias", "grad_output"}) {
    setting.arrangement = setting.arrangement.with(name, Layout::kBroadcast);
  }
  REQUIRE(matches_reference(which, pass, setting));
}

void check_not_finite(Case which, Pass pass, askew_dtype dtype, Random& random) {
  Setting setting = Setting::random(dtype, random);
  const bool in_gradient = pass == Pass::kBackward && random.one_in(2);
  // In the weight's gradient, the tensor that the window does not slide over may meet padding.
  if (in_gradient != (which.sizes.kind == Kind::kTransposed)) {
    setting.wanted = Names{"grad_input", "grad_bias"};
  }
  Array& spoiled = in_gradient ? which.grad_output : which.input;
  const int64_t index = random.integer(0, spoiled.count() - 1);
  spoiled[index] = random.pick({kNan, kInfinity, -kInfinity});
  REQUIRE(matches_reference(which, pass, setting));
}

void check_after_nan(const Case& which, Pass pass, askew_dtype dtype, Random& random) {
  const Context context = make_device_context();
  Case poison = random_case(
      {.kind = which.sizes.kind, .channels = 40, .outputs = 40, .image = {12, 12}}, random);
  for (Array* array : {&poison.input, &poison.weight, &poison.grad_output}) {
    *array = Array(array->shape(), kNan);
  }
  Call(poison, pass, {dtype}).results(context);
  const Setting setting = Setting::random(dtype, random);
  Call call(which, pass, setting);
  const Results want = in_format(expected(which, pass, dtype), setting.format);
  REQUIRE(call.explain(are_close(call.results(context), want, tolerance(dtype))));
}

// All values are 1, and some sums have 4096 terms. In 16 bits they would stall at 2048 or 256.
void check_long_sums(Kind kind, Pass pass) {
  const Sizes over_pixels{.kind = kind, .image = {64, 64}, .kernel = {1, 1}, .window = {}};
  Sizes over_taps{.kind = kind, .channels = 4096, .kernel = {1, 1}, .window = {}};
  if (kind == Kind::kDepthwise)
    over_taps = {.kind = kind, .image = {64, 64}, .kernel = {64, 64}, .window = {}};
  const Sizes sizes = pass == Pass::kBackward ? over_pixels : over_taps;
  Case which{.sizes = sizes,
             .input = Array(sizes.input(), 1),
             .weight = Array(sizes.weight(), 1),
             .grad_output = Array(sizes.output(), 1)};
  if (kind == Kind::kSeparable) which.pointwise = Array(sizes.pointwise(), 1);
  for (const askew_dtype dtype : backend::float_dtypes()) {
    CHECK(gives(expected(which, pass, dtype), 0, which, pass, {dtype}));
  }
}

// The output is linear in each argument, so a finite difference of any length is exact.
void check_slopes(Case which, Random& random) {
  const Setting exact{ASKEW_DTYPE_FLOAT64};
  const Context context = make_device_context();
  const Results gradients = Call(which, Pass::kBackward, exact).results(context);
  const auto loss = [&] {
    return dot(Call(which, Pass::kForward, exact).results(context).at("output"), which.grad_output);
  };
  const std::vector<Array*> moved = {&which.input, &which.weight,
                                     which.bias ? &*which.bias : nullptr,
                                     which.pointwise ? &*which.pointwise : nullptr};
  const double before = loss();
  const Names names = gradients_of(which);
  for (size_t i = 0; i < names.size(); ++i) {
    Array& values = *moved[i];
    const Array kept = values;
    const Array step = random.reals(values.shape(), -1, 1);
    for (int64_t k = 0; k < values.count(); ++k) values[k] += step[k];
    INFO(names[i]);
    REQUIRE(is_close(Array({1}, dot(gradients.at(names[i]), step)), Array({1}, loss() - before),
                     1e-10));
    values = kept;
  }
}

void check_subsets(Kind kind) {
  Random random(1);
  const Sizes sizes{.kind = kind, .batch = 2, .channels = 10, .outputs = 18, .image = {4, 9}};
  const Case which = random_case(sizes, random);
  std::vector<Names> subsets = {{}};
  for (const std::string& name : gradients_of(which)) {
    for (size_t i = 0, count = subsets.size(); i < count; ++i) {
      subsets.push_back(subsets[i]);
      subsets.back().push_back(name);
    }
  }
  for_each_typed_case(subsets, [&](askew_dtype dtype, const Names& wanted) {
    for (const Format& format : {Format{}, kChannelsLast}) {
      REQUIRE(matches_reference(which, Pass::kBackward, {dtype, format, {}, wanted}));
    }
  });
}

void check_values(Kind kind, Pass pass) {
  // Calls `check(case, pass, dtype, random)`.
  const auto try_cases = [&](size_t count, const auto& check) {
    for_each_typed_trial(count, [&](askew_dtype dtype, Random& random) {
      check(random_case(any_sizes(kind, random), random), pass, dtype, random);
    });
  };

  SECTION("random shapes") {
    for_each_typed_trial(45, [&](askew_dtype dtype, Random& random) {
      Case which = random_case(random_sizes(kind, random), random);
      if (random.one_in(3)) which.bias.reset();
      REQUIRE(matches_reference(which, pass, Setting::random(dtype, random)));
    });
  }
  SECTION("usual layers") {
    for_each_typed_trial(30, [&](askew_dtype dtype, Random& random) {
      Case which = random_case(random_usual_sizes(kind, random), random);
      if (random.one_in(3)) which.bias.reset();
      REQUIRE(matches_reference(which, pass, Setting::random(dtype, random)));
    });
  }
  SECTION("tile boundaries") { check_shapes(kind, pass, sizes_around_tiles(kind)); }
  SECTION("extreme proportions") { check_shapes(kind, pass, extreme_sizes(kind)); }
  SECTION("an empty batch") {
    const Sizes empty{.batch = 0, .channels = 4, .outputs = 6, .image = {5, 7}};
    check_shapes(kind, pass, {empty, empty, empty});
  }
  SECTION("layouts") { check_layouts(kind, pass); }
  SECTION("broadcast inputs") { try_cases(9, check_broadcast); }
  SECTION("values that are not finite") { try_cases(15, check_not_finite); }
  SECTION("NaN from an earlier call") { try_cases(4, check_after_nan); }
  SECTION("long sums") { check_long_sums(kind, pass); }
  SECTION("scratch limits and dry runs") {
    for_each_typed_trial(8, [&](askew_dtype dtype, Random& random) {
      const Case which = random_case(any_sizes(kind, random), random);
      const bool is_backward = pass == Pass::kBackward;
      const Pass chosen = !is_backward && random.one_in(2) ? Pass::kLayer : pass;
      Call call(which, chosen, Setting::random(dtype, random));
      REQUIRE(is_foretold_by_dry_run(call));
      REQUIRE(honours_scratch_limits(
          call, is_backward ? spread_of_sums(tolerance(dtype)) : std::nullopt));
    });
  }
  if (kind == Kind::kSeparable) {
    SECTION("no pointwise weight") {
      for_each_typed_trial(6, [&](askew_dtype dtype, Random& random) {
        Sizes sizes = random_sizes(kind, random);
        sizes.outputs = sizes.channels * sizes.multiplier;
        Case which = random_case(sizes, random);
        which.pointwise.reset();
        REQUIRE(matches_reference(which, pass, Setting::random(dtype, random)));
      });
    }
  }
  if (pass != Pass::kBackward) return;

  SECTION("subsets") { check_subsets(kind); }
  SECTION("finite differences") {
    for_each_typed_trial(12, [&](askew_dtype dtype, Random& random) {
      if (dtype != ASKEW_DTYPE_FLOAT64) return;
      check_slopes(random_case(random_sizes(kind, random), random), random);
    });
  }
}

TEST_CASE("conv2d", "[conv2d][forward]") { check_values(Kind::kConv, Pass::kForward); }

TEST_CASE("conv2d_backward", "[conv2d][backward]") { check_values(Kind::kConv, Pass::kBackward); }

TEST_CASE("depthwise_conv2d", "[depthwise][forward]") {
  check_values(Kind::kDepthwise, Pass::kForward);
}

TEST_CASE("depthwise_conv2d_backward", "[depthwise][backward]") {
  check_values(Kind::kDepthwise, Pass::kBackward);
}

TEST_CASE("separable_conv2d", "[separable][forward]") {
  check_values(Kind::kSeparable, Pass::kForward);
}

TEST_CASE("separable_conv2d_backward", "[separable][backward]") {
  check_values(Kind::kSeparable, Pass::kBackward);
}

TEST_CASE("conv_transpose2d", "[transposed][forward]") {
  check_values(Kind::kTransposed, Pass::kForward);
}

TEST_CASE("conv_transpose2d_backward", "[transposed][backward]") {
  check_values(Kind::kTransposed, Pass::kBackward);
}

}  // namespace
}  // namespace askew::test::conv
