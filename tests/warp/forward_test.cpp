// The forward warp of plain images: worked examples, exact cases and random problems.
#include <algorithm>
#include <cmath>
#include <vector>

#include "support/catch.h"
#include "support/trials.h"
#include "warp/accuracy.h"
#include "warp/call.h"

namespace askew::test::warp {
namespace {

// One image of one row, warped to `width` pixels.
Case row_case(askew_dtype dtype, const std::vector<double>& row, const Matrix& a, int64_t width) {
  return {.warp = {.input = Array::of({1, 1, 1, std::ssize(row)}, row),
                   .matrices = stack_matrices({a}),
                   .size = {1, width}},
          .format = {.dtype = dtype}};
}

Array as_row(const std::vector<double>& row) { return Array::of({1, 1, 1, std::ssize(row)}, row); }

// Pixel x is x mod `period`.
std::vector<double> sawtooth(size_t width, size_t period) {
  std::vector<double> row(width);
  for (size_t x = 0; x < width; ++x) row[x] = static_cast<double>(x % period);
  return row;
}

TEST_CASE("a warp worked by hand") {
  const askew_dtype dtype = GENERATE(from_range(kImageDtypes));
  const Case problem{.warp = {.input = Array::of({1, 1, 2, 2}, {10, 20, 30, 60}),
                              .matrices = stack_matrices({{2.25, 0, 0.25, 0.25, 1, 0.25, 1, 0, 1}}),
                              .size = {1, 2}},
                     .format = {dtype, GENERATE(from_range(kPlainLayouts))},
                     .matrix_dtype = GENERATE(kFloat32, kFloat64)};
  INFO(problem);
  CHECK(is_exact(expected(problem), as_row({18.75, 22.5})));
  CHECK(is_exact(run_forward(problem),
                 problem.format.codes() ? as_row({19, 22}) : as_row({18.75, 22.5})));
}

TEST_CASE("each border continues a row as its picture shows") {
  const auto [border, picture] = GENERATE(table<askew_border, std::vector<double>>({
      {ASKEW_BORDER_CONSTANT, {7, 7, 7, 0, 1, 2, 3, 7, 7, 7}},
      {ASKEW_BORDER_REPLICATE, {0, 0, 0, 0, 1, 2, 3, 3, 3, 3}},
      {ASKEW_BORDER_REFLECT, {2, 1, 0, 0, 1, 2, 3, 3, 2, 1}},
      {ASKEW_BORDER_REFLECT101, {3, 2, 1, 0, 1, 2, 3, 2, 1, 0}},
      {ASKEW_BORDER_WRAP, {1, 2, 3, 0, 1, 2, 3, 0, 1, 2}},
      {ASKEW_BORDER_TRANSPARENT, {10, 11, 12, 0, 1, 2, 3, 17, 18, 19}},
  }));
  Case problem = row_case(GENERATE(kUint8, kFloat32), {0, 1, 2, 3}, translation(-3, 0), 10);
  problem.warp.interpolation = GENERATE(from_range(kInterpolations));
  problem.warp.border = border;
  problem.warp.border_value = {7};
  problem.warp.background = as_row({10, 11, 12, 13, 14, 15, 16, 17, 18, 19});
  INFO(problem);
  CHECK(is_exact(expected(problem), as_row(picture)));
  CHECK(is_exact(run_forward(problem), as_row(picture)));
}

TEST_CASE("a NaN border does not leak into a sample that is exactly on the last pixel") {
  // 14 * (1 / 7) is exactly 2 in float64, but not in float32.
  Case problem = row_case(kFloat32, {1, 1, 1}, {1.0 / 7, 0, 0, 0, 1, 0, 0, 0, 1}, 15);
  problem.matrix_dtype = kFloat64;
  problem.warp.border = GENERATE(ASKEW_BORDER_CONSTANT, ASKEW_BORDER_TRANSPARENT);
  problem.warp.border_value = {kNan};
  problem.warp.background = as_row(std::vector<double>(15, kNan));
  CHECK(is_close(run_forward(problem), as_row(std::vector<double>(15, 1)), tolerance(kFloat32)));
}

TEST_CASE("cubic weights are Keys' with a = -0.75, and only integers are clamped") {
  const std::vector<double> row = {0, 0, 0, 128, 0, 0, 0};
  Case problem = row_case(kFloat32, row, translation(0.5, 0), 6);
  problem.warp.interpolation = ASKEW_INTERPOLATION_CUBIC;
  CHECK(is_close(run_forward(problem), as_row({0, -12, 76, 76, -12, 0}), tolerance(kFloat32)));
  problem.format.dtype = kUint8;
  CHECK(is_exact(run_forward(problem), as_row({0, 0, 76, 76, 0, 0})));
  problem.warp.input = as_row({255, 255, 255, 127, 255, 255, 255});
  problem.warp.border_value = {255};
  CHECK(is_exact(run_forward(problem), as_row({255, 255, 179, 179, 255, 255})));
}

TEST_CASE("ties go to the even pixel and to the even code") {
  Random random(1);
  const Format format{.dtype = GENERATE(as<askew_dtype>{}, kUint8, ASKEW_DTYPE_INT8)};
  Case problem = plain_case(
      format, {.channels = GENERATE(1, 3, 4), .image = {6, 70}, .output = {6, 70}}, random);
  problem.set_matrices({translation(0.5, 0), translation(0, 0.5), translation(-1.5, -0.5)});
  problem.warp.interpolation = GENERATE(ASKEW_INTERPOLATION_NEAREST, ASKEW_INTERPOLATION_LINEAR);
  INFO(problem);
  CHECK(is_exact(run_forward(problem), format.stored(expected(problem))));
}

TEST_CASE("a border value first becomes the type of the image") {
  const auto [dtype, given, stored] = GENERATE(table<askew_dtype, double, double>({
      {kUint8, 2.5, 2},
      {kUint8, 3.5, 4},
      {kUint8, -9, 0},
      {kUint8, 1e300, 255},
      {ASKEW_DTYPE_INT8, -1e300, -128},
      {ASKEW_DTYPE_INT8, 127.5, 127},
      {ASKEW_DTYPE_FLOAT16, 2049, 2048},
      {ASKEW_DTYPE_BFLOAT16, 257, 256},
  }));
  Case problem = row_case(dtype, {0}, translation(0.5, 0), 2);
  problem.warp.border_value = {given};
  INFO(problem << "; border value " << given);
  CHECK(is_exact(run_forward(problem), problem.format.stored(as_row({stored / 2, stored}))));
}

TEST_CASE("the identity gives the input back") {
  for_each_trial(trials(100), [](Random& random) {
    Sizes sizes = random_sizes(random);
    sizes.output = sizes.image;
    const Format format{random.pick(kImageDtypes), random.pick(kPlainLayouts)};
    Case problem = random_case(format, sizes, random);
    problem.warp.matrix_index.reset();
    problem.warp.matrices =
        stack_matrices(std::vector(static_cast<size_t>(sizes.images), kIdentity));
    problem.set_border(problem.warp.border, random);
    INFO(problem);
    REQUIRE(is_exact(run_forward(problem), format.stored(problem.warp.input)));
  });
}

TEST_CASE("shifts, flips and quarter turns by whole pixels are exact") {
  for_each_trial(trials(150), [](Random& random) {
    const Sizes sizes = random_sizes(random);
    const Format format{random.pick(kImageDtypes), random.pick(kPlainLayouts)};
    Case problem = random_case(format, sizes, random);
    const auto right = static_cast<double>(sizes.image[1] - 1);
    const auto turn = random.pick<Matrix>(
        {kIdentity, kIdentity, {-1, 0, right, 0, 1, 0, 0, 0, 1}, {0, -1, right, 1, 0, 0, 0, 0, 1}});
    const auto x = static_cast<double>(random.integer(-9, 9));
    const auto y = static_cast<double>(random.integer(-3, 3));
    problem.set_matrices({product(translation(x, y), turn)});
    problem.set_border(problem.warp.border, random);
    // Outside taps of weight 0 must not let it in.
    if (!format.codes() && random.one_in(2)) problem.warp.border_value = {kNan};
    INFO(problem);
    REQUIRE(is_exact(run_forward(problem), expected(problem)));
  });
}

TEST_CASE("random warps of every type and layout match the reference") {
  for_each_trial(trials(400), [](Random& random) {
    const Format format{random.pick(kImageDtypes), random.pick(kPlainLayouts)};
    const Sizes sizes = random_sizes(random);
    Case problem = random_case(format, sizes, random);
    std::vector<double>& border_value = problem.warp.border_value;
    if (!format.codes() && !border_value.empty() && random.one_in(4)) border_value.back() = kNan;
    REQUIRE(matches_reference(problem));
  });
}

TEST_CASE("random warps of uint8 and float32 photos match the reference") {
  for_each_trial(trials(400), [](Random& random) {
    const Format format{random.pick({kUint8, kFloat32}), ASKEW_LAYOUT_NHWC};
    Sizes sizes = random_sizes(random);
    sizes.channels = std::min(sizes.channels, random.pick<int64_t>({3, 4}));
    Case problem = random_case(format, sizes, random);
    problem.input_strides = random.pick({format.dense(), format.pitched()});
    problem.output_strides = random.pick({format.dense(), format.pitched()});
    REQUIRE(matches_reference(problem));
  });
}

TEST_CASE("random warps of many adjacent channels match the reference") {
  for_each_trial(trials(80), [](Random& random) {
    const Format format{random.pick(kFloatDtypes), ASKEW_LAYOUT_NHWC};
    Sizes sizes = small_sizes(random);
    sizes.images = 1;
    sizes.channels = random.pick<int64_t>({8, 9, 17, 24, 66, 75});
    sizes.output[0] = std::min<int64_t>(sizes.output[0], 12);
    Case problem = random_case(format, sizes, random);
    if (!random.one_in(4)) problem.warp.border_value = {0};
    problem.input_strides = random.pick({format.dense(), format.pitched()});
    problem.output_strides = random.pick({format.dense(), format.pitched()});
    REQUIRE(matches_reference(problem));
  });
}

TEST_CASE("a warp's inputs may be broadcast") {
  const auto axis = GENERATE(size_t{0}, size_t{1}, size_t{2}, size_t{3});
  const Format format{GENERATE(kUint8, kFloat32), GENERATE(from_range(kPlainLayouts))};
  Random random(1);
  Case problem = plain_case(
      format, {.images = 2, .channels = GENERATE(1, 3), .image = {9, 40}, .output = {5, 37}},
      random);
  problem.warp.input = repeat_first_slice(problem.warp.input, axis);
  problem.warp.matrices = repeat_first_slice(problem.warp.matrices, 0);
  problem.input_strides = problem.table_strides = Layout::kBroadcast;
  CHECK(matches_reference(problem));
}

TEST_CASE("each of many rows reads the image that its index names") {
  Random random(1);
  Case problem = plain_case({}, {.images = 301, .image = {2, 3}, .output = {2, 2}}, random);
  CHECK(matches_reference(problem));
  problem.warp.matrix_index = Array({301});
  for (double& image : *problem.warp.matrix_index) {
    image = static_cast<double>(random.integer(0, 300));
  }
  CHECK(matches_reference(problem));
}

TEST_CASE("a batch of warps may be empty") {
  const int64_t images = GENERATE(0, 2);
  Random random(1);
  Case problem = plain_case({.layout = GENERATE(from_range(kPlainLayouts))},
                            {.images = images, .channels = 3, .output = {4, 5}}, random);
  if (images > 0) problem.set_matrices({});
  CHECK(run_forward(problem).shape() == Dims{0, 3, 4, 5});
}

TEST_CASE("a side may be above 32,767") {
  const std::vector<double> row = sawtooth(40000, 251);
  Case problem = row_case(kUint8, row, translation(500, 0), 40000);
  problem.warp.interpolation = GENERATE(from_range(kInterpolations));
  std::vector<double> want(row.size());
  std::copy(row.begin() + 500, row.end(), want.begin());
  CHECK(is_exact(run_forward(problem), as_row(want)));

  problem.warp.border = ASKEW_BORDER_WRAP;
  std::copy_n(row.begin(), 500, want.end() - 500);
  REQUIRE(want[39507] == 7);
  CHECK(is_exact(run_forward(problem), as_row(want)));
}

TEST_CASE("a float16 image keeps its quarter pixels to the end of a long row") {
  Case problem = row_case(ASKEW_DTYPE_FLOAT16, sawtooth(3000, 2), translation(0.25, 0), 3000);
  problem.matrix_dtype = kFloat32;
  std::vector<double> want = sawtooth(3000, 2);
  for (double& value : want) value = value == 0 ? 0.25 : 0.75;
  CHECK(is_exact(run_forward(problem), as_row(want)));
}

}  // namespace
}  // namespace askew::test::warp
