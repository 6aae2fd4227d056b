// The results of both passes, against hand calculation and the reference.
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "roi/call.h"
#include "support/catch.h"
#include "support/trials.h"

namespace askew::test::roi {
namespace {

// The numbers from 1 on.
Array counting(const Dims& shape) {
  Array array(shape);
  std::iota(array.begin(), array.end(), 1.0);
  return array;
}

Array one_box(const std::vector<double>& row) { return Array::of({1, std::ssize(row)}, row); }

// A box with these corners, in the operator's form.
Array upright_box(Operator op, double low, double high) {
  if (op != Operator::kRotated) return one_box({0, low, low, high, high});
  return one_box({0, (low + high) / 2, (low + high) / 2, high - low, high - low, 0});
}

Verdict holds(const Array& got, const std::vector<double>& want) {
  return is_close(got, Array::of(got.shape(), want), 1e-6);
}

TEST_CASE("each operator gives what was worked out by hand") {
  Case problem{{.input = counting({1, 1, 3, 3}), .rois = one_box({0, 0, 0, 2, 1})}};
  problem.dtype = GENERATE(from_range(kFloatDtypes));
  Pooling& p = problem.pooling;
  for (const Operator op : {Operator::kAlign, Operator::kPsAlign, Operator::kPsPool}) {
    p.op = op;
    CHECK(holds(run(problem).output, {1.5}));
  }
  p.op = Operator::kAlign;
  p.aligned = false;
  Results results = run(problem);
  CHECK(holds(results.output, {3.5}));
  CHECK(holds(results.grad_input, {0.125, 0.25, 0.125, 0.125, 0.25, 0.125, 0, 0, 0}));

  p.op = Operator::kDeform;
  p.offset = Array::of({1, 2, 1, 1}, {0.5, -0.25});
  p.samples = 2;
  p.offset_scale = 0.5;
  results = run(problem);
  CHECK(holds(results.output, {2.1875}));
  CHECK(holds(results.grad_offset, {1, 0.75}));

  p.op = Operator::kDeformPs;
  results = run(problem);
  CHECK(holds(results.output, {2.75}));
  CHECK(holds(results.count, {2}));
  CHECK(holds(results.grad_offset, {1.5, 3}));
}

TEST_CASE("a positive angle turns a box clockwise, unless that is off") {
  Case problem{{.op = Operator::kRotated,
                .input = counting({1, 1, 3, 3}),
                .rois = one_box({0, 1.5, 1.5, 3, 1, std::numbers::pi / 2}),
                .size = {1, 3}}};
  CHECK(holds(run(problem).output, {2, 5, 8}));
  problem.pooling.clockwise = false;
  CHECK(holds(run(problem).output, {8, 5, 2}));
}

TEST_CASE("random poolings match the reference") {
  const Operator op = GENERATE(from_range(kOperators));
  const Context context = make_device_context();
  for_each_trial(60, [&](Random& random) {
    const Case problem = random_case(op, random);
    REQUIRE(is_right(run(problem, context), problem));
  });
}

TEST_CASE("poolings that are too large to do in one piece match the reference") {
  const Sizes sizes = GENERATE(values<Sizes>({
      {.outputs = 141, .map = {5, 6}, .bins = {2, 2}},
      {.outputs = 4, .map = {15, 17}, .boxes = 20, .bins = {3, 3}, .samples = 4},
      {.images = 1, .outputs = 1, .map = {4, 5}, .boxes = 2, .bins = {17, 18}, .samples = 1},
      {.outputs = 70, .map = {5, 6}, .bins = {2, 2}, .classes = 35},
      {.outputs = 1, .map = {3, 1500}, .bins = {1, 2}, .samples = 0},
      {.outputs = 1, .map = {1500, 3}, .bins = {2, 1}, .samples = 0},
      {.outputs = 1, .map = {70, 80}, .bins = {1, 1}, .samples = 0},
      {.outputs = 1, .boxes = 1, .bins = {1, 4}, .samples = 130},
  }));
  for (const Operator op : kOperators) {
    Random random(1);
    Case problem = plain_case(op, sizes, random);
    CHECK(is_right(run(problem), problem));
    if (sizes.outputs == 1) continue;
    problem.input_layout = problem.grad_input_layout = Layout::kChannelsLast;
    CHECK(is_right(run(problem), problem));
  }
}

TEST_CASE("an offset's gradient is the slope of the output") {
  Random random(2);
  Case problem = plain_case(GENERATE(Operator::kDeform, Operator::kDeformPs),
                            {.boxes = 2, .bins = {2, 2}, .classes = 2}, random);
  problem.dtype = ASKEW_DTYPE_FLOAT64;
  const Context context = make_device_context();
  const Array gradient = run(problem, context).grad_offset;
  const auto loss_with = [&](int64_t index, double step) {
    Case moved = problem;
    if (moved.pooling.offset) (*moved.pooling.offset)[index] += step;
    const Array output = run(moved, context).output;
    return dot(output, problem.grad_output);
  };
  Array slopes(gradient.shape());
  for (int64_t i = 0; i < slopes.count(); ++i) {
    slopes[i] = (loss_with(i, 1e-6) - loss_with(i, -1e-6)) / 2e-6;
  }
  CHECK(is_close(gradient, slopes, 1e-7));
}

TEST_CASE("either gradient, and the counts, may be left out") {
  Random random(1);
  const Case problem = plain_case(Operator::kDeformPs, {}, random);
  const Context context = make_device_context();
  const Results all = run(problem, context);
  Call call(problem);
  const bool only_input = GENERATE(true, false);
  call.arguments.count = nullptr;
  (only_input ? call.arguments.grad_offset : call.arguments.grad_input) = nullptr;
  must(call.arguments.forward(context));
  must(call.arguments.backward(context));
  CHECK(is_identical(call.output.fetch(context), all.output));
  CHECK(is_close((only_input ? call.grad_input : call.grad_offset).fetch(context),
                 only_input ? all.grad_input : all.grad_offset, 1e-6));
}

TEST_CASE("a channels-last view is read by its strides") {
  Case problem{{.input = Array({1, 3, 6, 8}),
                .rois = one_box({0, 1, 1, 5, 5}),
                .size = {2, 2},
                .samples = 2}};
  for (int64_t i = 0; i < problem.pooling.input.count(); ++i) {
    const int64_t value = i / 48 * 100 + i / 8 % 6 * 10 + i % 8;
    problem.pooling.input[i] = static_cast<double>(value);
  }
  problem.input_layout = Layout::kChannelsLast;
  CHECK(holds(run(problem).output,
              {16.5, 18.5, 36.5, 38.5, 116.5, 118.5, 136.5, 138.5, 216.5, 218.5, 236.5, 238.5}));
}

TEST_CASE("a broadcast input is read by its strides") {
  Random random(1);
  Case problem = plain_case(GENERATE(from_range(kOperators)), {.outputs = 9, .boxes = 9}, random);
  problem.pooling.input = repeat_first_slice(problem.pooling.input, GENERATE(size_t{1}, size_t{2}));
  problem.grad_output = {};
  problem.input_layout = Layout::kBroadcast;
  CHECK(is_right(run(problem), problem));
}

TEST_CASE("a box with no width gives zeros, unless its samples are counted") {
  Case problem{{.op = Operator::kPsAlign,
                .input = Array({1, 4, 4, 4}, 1),
                .rois = one_box({0, 2, 1, 2, 3}),
                .size = {2, 2}}};
  const Results results = run(problem);
  CHECK(is_identical(results.output, Array({1, 1, 2, 2})));
  CHECK(is_identical(results.grad_input, Array({1, 4, 4, 4})));
  problem.pooling.samples = 2;
  CHECK(holds(run(problem).output, {1, 1, 1, 1}));
}

TEST_CASE("exact hits fall on the documented side") {
  SECTION("14 pixels in 7 bins take 2 samples each") {
    Case problem{
        {.input = Array({1, 1, 1, 14}), .rois = one_box({0, 0, 0, 14, 1}), .size = {1, 7}}};
    problem.pooling.input[0] = 1;
    CHECK(holds(run(problem).output, {0.5, 0, 0, 0, 0, 0, 0}));
  }
  SECTION("a sample at -0.5 is live, and a whole coordinate slopes towards the next pixel") {
    const Results results = run({{.op = Operator::kDeformPs,
                                  .input = Array::of({1, 1, 1, 3}, {1, 3, 11}),
                                  .rois = one_box({0, 0, 0, 2, 0}),
                                  .offset = Array({1, 2, 1, 1}),
                                  .samples = 2,
                                  .offset_scale = 1}});
    CHECK(holds(results.count, {4}));  // x is -0.5 and 1.
    CHECK(holds(results.output, {2}));
    CHECK(holds(results.grad_offset, {3 * 8 / 2.0, 0}));
  }
  SECTION("the last of 7 bins in 57 rows gains a row") {
    const Results results = run({{.op = Operator::kPsPool,
                                  .input = Array({1, 7, 60, 2}),
                                  .rois = one_box({0, 0, 0, 1, 57}),
                                  .size = {7, 1}}});
    CHECK(results.grad_input(0, 6, 57, 0) == static_cast<double>(1.0F / 10));
  }
  SECTION("bin 13 of 22 uses part 13") {
    Case problem{{.op = Operator::kDeformPs,
                  .input = Array({1, 1, 22, 1}),
                  .rois = one_box({0, 0, 0, 0, 21}),
                  .offset = Array({1, 2, 22, 1}),
                  .size = {22, 1},
                  .samples = 1}};
    Array offset({1, 2, 22, 1});
    offset(0, 1, 13, 0) = kInfinity;
    problem.pooling.offset = offset;
    Array want({1, 1, 22, 1}, 1);
    want[13] = 0;
    CHECK(is_identical(run(problem).count, want));
  }
}

TEST_CASE("float16 keeps its quarters on a wide map") {
  Case problem{.pooling = {.input = Array({1, 1, 1, 3000}),
                           .rois = one_box({0, 2900.25, 0, 2902.25, 1}),
                           .size = {1, 2}},
               .dtype = ASKEW_DTYPE_FLOAT16,
               .float32_rois = true};
  problem.pooling.input[2901] = 1;
  CHECK(holds(run(problem).output, {0.25, 0.75}));
}

TEST_CASE("an enormous box costs only the samples on the map, and counts them all") {
  const Operator op =
      GENERATE(Operator::kAlign, Operator::kRotated, Operator::kPsAlign, Operator::kDeform);
  // Samples fall on whole coordinates, of which -1 to 4 and -1 to 5 are live.
  Case problem{
      {.op = op, .input = Array({1, 1, 4, 5}, 0x1p48), .rois = upright_box(op, -0x1p23, 0x1p23)}};
  problem.grad_output = Array({1, 1, 1, 1}, 0x1p48);
  const Results results = run(problem);
  CHECK(holds(results.output, {6 * 7}));
  CHECK(holds(results.grad_input, {4, 2, 2, 2, 4, 2, 1, 1, 1, 2, 2, 1, 1, 1, 2, 4, 2, 2, 2, 4}));
}

TEST_CASE("an enormous rotated box on a thin map costs only the samples on the map") {
  constexpr int64_t kWidth = 20000;
  const Array output = run({{.op = Operator::kRotated,
                             .input = Array({1, 1, 1, kWidth}, 0x1p48),
                             .rois = one_box({0, 0, 0, 0x1p24, 0x1p24, 0.7})}})
                           .output;
  // There is a sample for each unit of the area in which they are live.
  CHECK(is_close(output, Array({1, 1, 1, 1}, 2 * (kWidth + 1)), 1e-2));
}

TEST_CASE("the many samples of a tiny box keep the digits of its gradient") {
  const Operator op = GENERATE(Operator::kAlign, Operator::kRotated);
  const double side = GENERATE(0.0, 1.0);
  const Case problem{{.op = op,
                      .input = counting({1, 1, 4, 4}),
                      .rois = upright_box(op, 1.8, 1.8 + side),
                      .samples = 256}};
  CHECK(is_right(run(problem), problem));
}

TEST_CASE("a box is void just past 2^24") {
  const Operator op = GENERATE(from_range(kOperators));
  Case problem{
      .pooling = {.op = op, .input = Array({1, 1, 3, 3}, 1), .spatial_scale = 2, .samples = 1},
      .dtype = ASKEW_DTYPE_FLOAT64};
  for (const double past : {0.0, 0.25}) {
    // Its one sample is on the map.
    const double far = 0x1p23 + past;
    problem.pooling.rois = one_box({0, op == Operator::kDeformPs ? 0 : -far, 0, far, 1});
    if (op == Operator::kRotated) problem.pooling.rois = one_box({0, 1, 1, far, 1, 0});
    CHECK(holds(run(problem).output, {past == 0 ? 1.0 : 0.0}));
  }
}

TEST_CASE("extreme scales give finite results") {
  Random random(1);
  Case problem = plain_case(GENERATE(from_range(kOperators)), {.samples = 0}, random);
  problem.dtype = ASKEW_DTYPE_FLOAT64;
  Pooling& p = problem.pooling;
  p.spatial_scale = GENERATE(1e-305, 1e308);
  p.offset_scale = 1e308;
  for (int64_t column = 1; column < 5; ++column) {
    p.rois[column] = column < 3 ? -1.7e308 : 1.7e308;
    p.rois[p.rois.size(1) + column] = 0;
  }
  const Results results = run(problem);
  for (const Array* array : {&results.output, &results.grad_input, &results.grad_offset}) {
    CHECK(std::isfinite(std::accumulate(array->begin(), array->end(), 0.0)));
  }
}

TEST_CASE("a pixel that is not finite reaches only the bins that read it") {
  const Operator op = GENERATE(from_range(kOperators));
  Case problem{
      {.op = op, .input = Array({1, 9, 20, 20}, 1), .rois = upright_box(op, 1, 17), .samples = 2}};
  // Between the samples, or for ps_roi_pool just past the box.
  const int64_t at = op == Operator::kPsPool ? 17 : 7;
  for (int64_t c = 0; c < 9; ++c) problem.pooling.input(0, c, at, at) = kInfinity;
  problem.input_layout = GENERATE(Layout::kPlanar, Layout::kChannelsLast);
  CHECK(holds(run(problem).output, std::vector<double>(9, 1)));
  problem.pooling.input = Array({1, 9, 20, 20}, kInfinity);
  CHECK(!std::isfinite(run(problem).output[0]));
}

TEST_CASE("offsets for nearly every channel match the reference, in small bins and large") {
  const Context context = make_device_context();
  for_each_trial(40, [&](Random& random) {
    const auto classes = random.pick<int64_t>({2, 13, 35});
    Case problem =
        plain_case(Operator::kDeformPs,
                   {.outputs = classes * random.integer(1, 3),
                    .map = {random.pick<int64_t>({1, 5, 30}), random.pick<int64_t>({8, 9, 30})},
                    .boxes = 5,
                    .bins = {2, 2},
                    .samples = random.pick<int64_t>({1, 2, 4, 8}),
                    .classes = classes},
                   random);
    if (random.one_in(2)) problem.pooling.offset_scale = 0.5;
    if (problem.pooling.offset) (*problem.pooling.offset)[1] = random.pick({std::nan(""), 1e4});
    INFO(problem);
    REQUIRE(is_right(run(problem, context), problem));
  });
}

TEST_CASE("with offsets for each channel, a pixel that no sample blends may be infinite") {
  // The samples are at 0.5 and 5.5 along each axis.
  Case problem{{.op = Operator::kDeformPs,
                .input = Array({1, 2, 12, 12}, 1),
                .rois = one_box({0, 1, 1, 10, 10}),
                .samples = 2}};
  problem.pooling.offset = Array({1, 4, 1, 1});
  for (const int64_t at : {2, 4, 7}) {
    problem.pooling.input(0, 0, 1, at) = problem.pooling.input(0, 1, at, 5) = kInfinity;
  }
  const Results results = run(problem);
  CHECK(holds(results.output, {1, 1}));
  CHECK(holds(results.grad_offset, {0, 0, 0, 0}));
}

TEST_CASE("no boxes, or no images either, is no error") {
  Random random(1);
  const Sizes sizes{.images = GENERATE(0, 2), .boxes = 0};
  Case problem = plain_case(GENERATE(from_range(kOperators)), sizes, random);
  problem.dtype = GENERATE(ASKEW_DTYPE_FLOAT32, ASKEW_DTYPE_BFLOAT16);
  CHECK(is_identical(run(problem).grad_input, Array(problem.pooling.input.shape())));
}

}  // namespace
}  // namespace askew::test::roi
