// Where points land at the extremes: on large images, at a horizon, far away and nowhere.
#include <algorithm>
#include <cmath>
#include <vector>

#include "support/catch.h"
#include "warp/accuracy.h"
#include "warp/call.h"
#include "warp/crop_call.h"

namespace askew::test::warp {
namespace {

// Runs the matrices under every interpolation and border, in tuned and untuned formats.
void check_everywhere(const std::vector<Matrix>& matrices, const Size& image,
                      askew_direction direction = ASKEW_DIRECTION_OUTPUT_TO_INPUT) {
  const auto [format, channels] = GENERATE(table<Format, int64_t>({
      {Format{kUint8, ASKEW_LAYOUT_NHWC}, 3},
      {Format{kFloat32, ASKEW_LAYOUT_NHWC}, 1},
      {Format{kFloat64, ASKEW_LAYOUT_NCHW}, 2},
  }));
  Random random(1);
  Case problem =
      plain_case(format, {.channels = channels, .image = image, .output = {5, 35}}, random);
  problem.set_matrices(matrices);
  problem.warp.direction = direction;
  for (const askew_border border : kBorders) {
    problem.set_border(border, random);
    for (const askew_interpolation interpolation : kInterpolations) {
      problem.warp.interpolation = interpolation;
      CHECK(matches_reference(problem));
    }
  }
}

// 0 and `high` by turns along one axis, so that an error in a value is one in a position.
Array stripes(const Dims& shape, bool along_x, double high) {
  Array image(shape);
  for (int64_t i = 0; i < image.count(); ++i) {
    image[i] = (along_x ? i % shape[3] : i / shape[3] % shape[2]) % 2 == 0 ? 0 : high;
  }
  return image;
}

// The same map with x and y exchanged on both sides.
Matrix with_axes_exchanged(const Matrix& a) {
  constexpr Matrix kExchange = {0, 1, 0, 1, 0, 0, 0, 0, 1};
  return product(kExchange, product(a, kExchange));
}

TEST_CASE("a horizon may cross the output") {
  check_everywhere({{2, 1, 3, 1, -2, 5, 1, 0, -8},
                    {3, 0, 1, 0, 2, 1, 0, 1, -2},
                    {4, 1, 0, 3, 2, 1, 1, 2, -21},
                    // 0 / 0 at (16, 1).
                    {3, 1, -49, 2, 3, -35, 1, 0, -16},
                    // Between two pixels, with the image on both sides of it.
                    {5, 0, -90, 4, 1, -82, 1, 0, -20.5},
                    // All but on a pixel.
                    {2, 1, 3, 1, -2, 5, 1, 0, -8.001}},
                   {9, 11});
}

TEST_CASE("the last entry of a matrix may be 0") {
  const askew_direction direction = GENERATE(from_range(kDirections));
  check_everywhere({{1, 0, 8, 0, 1, 4, 1, 0, 0}, {0, 0, 8, 0, 2, 0, 0.5, 0, 0}}, {9, 11},
                   direction);
}

TEST_CASE("a matrix from output to input may be singular") {
  check_everywhere({{0, 0, 2.25, 0, 0, 3.75, 0, 0, 1}, {0.25, 1, 0, 0.25, 1, 0, 0, 0, 1}}, {9, 11});
}

TEST_CASE("the scale of a matrix does not matter") {
  const askew_direction direction = GENERATE(from_range(kDirections));
  const bool inverted = direction == ASKEW_DIRECTION_INPUT_TO_OUTPUT;
  std::vector<Matrix> matrices;
  for (const double factor : {1e25, 1e-25, inverted ? 1e90 : 1e300, inverted ? -1e-90 : -1e-300}) {
    matrices.push_back(multiple(factor, {0.93, 0.02, 1.3, 0.03, 1.1, 0.6, 0.001, 0.002, 1}));
  }
  check_everywhere(matrices, {9, 40}, direction);
}

TEST_CASE("a matrix is not singular for having entries far apart in size") {
  check_everywhere({translation(1e110, 2),
                    translation(-1e300, 1e300),
                    scaling(1e200, 1e200),
                    {1e-200, 0, -2e-200, 0, 1e-200, 0, 0, 0, 1},
                    {0, 1e250, 0, 1, 0, -3, 0, 0, 1}},
                   {7, 11}, ASKEW_DIRECTION_INPUT_TO_OUTPUT);
}

TEST_CASE("far points keep their fractions, and are clamped at 2^30") {
  check_everywhere({translation(1e9 + 0.25, 2.25),
                    translation(0.25, -1e9 - 0.25),
                    translation(0x1p30 - 10.25, -0x1p30 - 2.25),
                    translation(3e9, -5e9),
                    translation(0x1p32, 0),
                    translation(-1e300, 1e300),
                    scaling(1e12, -1e12),
                    // Finite for the first two columns only.
                    scaling(1e308, 1),
                    {1, 0, 0, 0, 1, 0, 0, 0, 1e-300}},
                   {7, 11});
}

TEST_CASE("an image may be one pixel wide or high") {
  const Size image = GENERATE(Size{1, 1}, Size{1, 9}, Size{9, 1}, Size{2, 2});
  check_everywhere({{0.31, 0.02, -3.3, 0.11, 0.7, -2.6, 0, 0, 1}, translation(-1e9, 1e9)}, image);
}

TEST_CASE("a matrix that is zero or not finite loses every sample") {
  std::vector<Matrix> matrices = {Matrix{}};
  for (size_t entry = 0; entry < 9; ++entry) {
    for (const double value : {kNan, kInfinity, -kInfinity}) {
      matrices.emplace_back(kIdentity)[entry] = value;
    }
  }
  Random random(1);
  Case problem = plain_case({.dtype = GENERATE(kUint8, kFloat32)},
                            {.channels = 3, .image = {4, 20}, .output = {2, 19}}, random);
  problem.set_matrices(matrices);
  for (const askew_border border : kBorders) {
    problem.set_border(border, random);
    problem.warp.border_value = {7};
    problem.warp.interpolation = random.pick(kInterpolations);
    problem.matrix_dtype = random.pick({kFloat32, kFloat64});
    INFO(problem);
    CHECK(is_exact(run_forward(problem), border == ASKEW_BORDER_TRANSPARENT
                                             ? problem.as_stored().background
                                             : Array(problem.output_shape(), 7)));
  }
}

TEST_CASE("a sample with every tap outside is exactly the border value or the old pixel") {
  Random random(1);
  Case problem = plain_case({.dtype = GENERATE(kFloat32, kFloat64)},
                            {.channels = 3, .image = {4, 4}, .output = {3, 35}}, random);
  problem.set_matrices(
      {{0.37, 0.01, 5.1, 0.03, 0.9, 0.3, 0, 0, 1}, {0.37, 0.01, -1.1, 0.03, 0.9, -5.3, 0, 0, 1}});
  problem.set_border(GENERATE(ASKEW_BORDER_CONSTANT, ASKEW_BORDER_TRANSPARENT), random);
  problem.warp.border_value[1] = kInfinity;
  problem.warp.interpolation = GENERATE(from_range(kInterpolations));
  INFO(problem);
  CHECK(is_identical(run_forward(problem), expected(problem)));
}

TEST_CASE("a pixel that is not finite spoils only the outputs that have it as a tap") {
  Random random(1);
  Case problem = plain_case(
      {}, {.channels = GENERATE(1, 3, 4), .image = {12, 50}, .output = {12, 50}}, random);
  problem.set_matrices({translation(0.25, -0.25)});
  problem.warp.interpolation = GENERATE(from_range(kInterpolations));
  problem.warp.input(0, 0, 0, 0) = kNan;
  problem.warp.input(0, 0, 6, 25) = kNan;
  problem.warp.input(0, 0, 11, 49) = kInfinity;
  CHECK(matches_reference(problem));
}

TEST_CASE("points are right to 1/256 pixel along 8192 pixels") {
  const bool wide = GENERATE(true, false);
  const auto [dtype, channels] =
      GENERATE(table<askew_dtype, int64_t>({{kFloat32, 1}, {kFloat32, 3}, {kUint8, 1}}));
  // In the last two, w falls or rises by a factor of nearly 4.
  std::vector<Matrix> matrices = {{0.99973, 0.013, 1.37, 0.00011, 0.9, 1.2, 0, 0, 1},
                                  {3.89971, 0.011, 0.71, 0.00091, 0.9, 1.2, 2.9 / 8191, 0, 1},
                                  {0.99971, 0.011, 2.71, 0.00011, 0.9, 4.2, -2.9 / 8191, 0, 3.9}};
  if (!wide)
    std::transform(matrices.begin(), matrices.end(), matrices.begin(), with_axes_exchanged);
  const Dims shape = wide ? Dims{1, channels, 8, 8192} : Dims{1, channels, 8192, 8};
  Case problem{.warp = {.input = stripes(shape, wide, 255),
                        .size = wide ? Size{1, 8192} : Size{8192, 1},
                        .border = ASKEW_BORDER_REPLICATE},
               .format = {.dtype = dtype}};
  problem.set_matrices(matrices);
  CHECK(matches_reference(problem));
}

TEST_CASE("a small warp or crop far along a very long page is as accurate as any other") {
  const bool wide = GENERATE(true, false);
  // Out there, float32 has steps of 1/32 pixel.
  const Array page = stripes(wide ? Dims{1, 1, 4, 270000} : Dims{1, 1, 270000, 4}, wide, 255);
  Matrix a = {0.913, 0.021, 269000.37, 0.003, 0.4, 0.6, 0, 0, 1};
  if (!wide) a = product({0, 1, 0, 1, 0, 0, 0, 0, 1}, a);
  a = product(a, {1, 0, 0, 0, 1, 0, 0.001, 0.002, 1});

  CHECK(
      matches_reference({.warp = {.input = page, .matrices = stack_matrices({a}), .size = {4, 60}},
                         .format = {.dtype = wide ? kUint8 : kFloat32}}));

  Quad quad = box(0, 0, 60, 4);
  for (Point& corner : quad) corner = project(a, corner);
  const CropCase crop{.crops = {.photos = {page}, .regions = stack_quads({quad}), .size = {4, 60}}};
  const CropResults results = run_crops(crop);
  CHECK(results.widths[0] == 60);
  CHECK(is_right(results, crop));
}

}  // namespace
}  // namespace askew::test::warp
