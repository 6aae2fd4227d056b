// Normalised crops, by quads and by matrices.
#include <algorithm>
#include <cmath>
#include <vector>

#include "support/catch.h"
#include "support/trials.h"
#include "warp/accuracy.h"
#include "warp/crop_call.h"

namespace askew::test::warp {
namespace {

// Pixel (x, y) is 10 y + x.
Array numbered_photo() {
  Array photo({1, 1, 6, 8});
  for (int64_t y = 0; y < 6; ++y) {
    for (int64_t x = 0; x < 8; ++x) photo(0, 0, y, x) = static_cast<double>(10 * y + x);
  }
  return photo;
}

CropCase numbered_crops(const std::vector<Quad>& quads, const Size& size) {
  return {.crops = {.photos = {numbered_photo()},
                    .regions = stack_quads(quads),
                    .size = size,
                    .pad_value = -1}};
}

// The reference gives `values`, and the library matches the reference.
void check_gives(const CropCase& problem, const std::vector<double>& values) {
  CHECK(is_close(crop(problem.crops), Array::of(problem.crops.output_shape(), values), 1e-9));
  CHECK(is_right(run_crops(problem), problem));
}

TEST_CASE("a box on pixel edges is a slice of the photo") {
  CropCase problem = numbered_crops({box(2, 1, 5, 3)}, {2, 3});
  problem.crops.interpolation = GENERATE(from_range(kInterpolations));
  check_gives(problem, {12, 13, 14, 22, 23, 24});
}

TEST_CASE("the opposite winding mirrors a crop") {
  check_gives(numbered_crops({box(5, 1, 2, 3)}, {2, 3}), {14, 13, 12, 24, 23, 22});
}

TEST_CASE("a half turn stays within the crop's own width") {
  CropCase problem = numbered_crops({box(2, 1, 5, 3), box(2, 1, 5, 3)}, {2, 4});
  problem.crops.keep_aspect = true;
  problem.crops.half_turn = Array::of({2}, {0, 1});
  check_gives(problem, {12, 13, 14, -1, 22, 23, 24, -1, 24, 23, 22, -1, 14, 13, 12, -1});
}

TEST_CASE("a quad that is just tall enough is turned a quarter anticlockwise") {
  CropCase problem = numbered_crops({box(2, 1, 4, 4)}, {2, 4});
  problem.crops.keep_aspect = true;
  problem.crops.turn_tall = 1.5;
  check_gives(problem, {13, 23, 33, -1, 12, 22, 32, -1});
  problem.crops.turn_tall = 1.51;
  check_gives(problem, {14.5, 15.5, -1, -1, 29.5, 30.5, -1, -1});
}

TEST_CASE("a quad off the photo is ordinary, and a constant border is code 0") {
  CropCase problem = numbered_crops({box(100, 1, 102, 2)}, {1, 2});
  problem.crops.mean = {5};
  check_gives(problem, {12, 12});
  problem.crops.border = ASKEW_BORDER_CONSTANT;
  check_gives(problem, {-5, -5});
}

TEST_CASE("mean and std follow the swap, and padding is not normalised") {
  const CropCase problem{.crops = {.photos = {Array::of({1, 4, 1, 1}, {10, 50, 90, 130})},
                                   .regions = stack_quads({box(0, 0, 1, 1)}),
                                   .size = {1, 2},
                                   .swap_rb = true,
                                   .keep_aspect = true,
                                   .pad_value = 7,
                                   .mean = {0, 10, 20, 30},
                                   .std = {1, 2, 5, -10}}};
  check_gives(problem, {90, 7, 20, 7, -2, 7, -10, 7});
}

TEST_CASE("a cubic crop is clamped to the range of codes") {
  check_gives({.crops = {.photos = {Array::of({1, 1, 1, 6}, {0, 0, 0, 255, 255, 255})},
                         .regions = stack_quads({box(1.5, 0, 4.5, 1)}),
                         .size = {1, 3},
                         .interpolation = ASKEW_INTERPOLATION_CUBIC}},
              {0, 127.5, 255});
}

TEST_CASE("widths come from the longer sides in whole pixels, rounded up and capped") {
  CropCase problem = numbered_crops(
      {box(0, 0, 16, 8), box(0, 0, 15.99995, 8), box(0, 0, 15.999, 8), box(0, 0, 10, 3),
       box(0, 0, 1, 500), box(0, 0, 1e7, 1), Quad{{{3, 0}, {9, 0}, {12, 4}, {0, 4}}}},
      {8, 32});
  CHECK(is_exact(run_crops(problem).widths, Array({7}, 32)));
  problem.crops.keep_aspect = true;
  CHECK(is_exact(run_crops(problem).widths, Array::of({7}, {16, 16, 15, 27, 1, 32, 20})));
}

TEST_CASE("a text box with no area does not fail its batch") {
  const CropCase problem{.crops = {.photos = {Array({1, 1, 16, 24}, 200)},
                                   .regions = stack_quads({box(5, 2, 5, 10), box(2, 2, 18, 10)}),
                                   .size = {8, 32},
                                   .keep_aspect = true,
                                   .pad_value = -3},
                         .region_dtype = kFloat32};
  std::vector<double> want(2 * 8 * 32, -3);
  for (int64_t y = 8; y < 16; ++y) std::fill_n(want.begin() + 32 * y, 16, 200);
  CHECK(is_exact(run_crops(problem).widths, Array::of({2}, {0, 16})));
  check_gives(problem, want);
}

TEST_CASE("a degenerate item gets no width, only padding and a matrix of zeros") {
  CropCase problem = numbered_crops({}, {3, 19});
  Crops& crops = problem.crops;
  crops.pad_value = GENERATE(-1.0F, std::nanf(""));
  SECTION("quads") {
    crops.keep_aspect = GENERATE(false, true);
    crops.regions = stack_quads(
        {box(1, 1, 5, 4), box(0, 0, 0, 0), box(1, 1, 1.9, 5), box(1, 1, 5, 1.9), box(1, kNan, 5, 4),
         box(1, 1, kInfinity, 4), box(0, 0, 2e7, 2e7), Quad{{{0, 0}, {2, 2}, {4, 4}, {0, 5}}},
         // Concave, and crossing itself.
         Quad{{{0, 0}, {6, 0}, {2, 2}, {0, 6}}}, Quad{{{0, 0}, {6, 0}, {0, 5}, {6, 5}}}});
  }
  SECTION("matrices") {
    crops.direction = GENERATE(from_range(kDirections));
    crops.regions = stack_matrices({translation(0.25, 1),
                                    {},
                                    scaling(1, 0),
                                    translation(kNan, 0),
                                    translation(0, kInfinity),
                                    scaling(1e308, 1e-310),  // Turned or inverted, it overflows.
                                    {1, 2, 3, 4, 5, 6, 7, 8, 9},
                                    {1, 1, 0, 1, 1 + 1e-12, 0, 0, 0, 1}});
  }
  const int64_t count = crops.regions.size(0);
  crops.half_turn = Array({count}, 1);
  const CropResults got = run_crops(problem);
  CHECK(std::count(got.widths.begin(), got.widths.end(), 0.0) == count - 1);
  CHECK(is_right(got, problem));
}

TEST_CASE("a horizon may cross a crop") {
  CropCase problem = numbered_crops({}, {4, 35});
  problem.crops.direction = ASKEW_DIRECTION_OUTPUT_TO_INPUT;
  problem.crops.regions = stack_matrices({{2, 1, 3, 1, -2, 5, 1, 0, -8}});
  problem.crops.border = GENERATE(from_range(kOpaqueBorders));
  problem.crops.mean = {100};
  const CropResults got = run_crops(problem);
  CHECK(got.output(0, 0, 2, 8) == -100);
  CHECK(is_right(got, problem));
}

TEST_CASE("random crops match the reference") {
  for_each_trial(trials(400), [](Random& random) {
    const CropCase problem = random_crops(random.one_in(3) ? random.pick(kDirections) : 0, random);
    REQUIRE(is_right(run_crops(problem), problem));
  });
}

TEST_CASE("measuring gives the widths and matrices that cropping does, together or alone") {
  for_each_trial(trials(40), [](Random& random) {
    const CropCase problem = random_crops(0, random);
    const CropResults cropped = run_crops(problem);
    const Context context = make_device_context();
    CropCall call(problem);
    if (random.one_in(2)) {
      call.arguments.widths = nullptr;
      REQUIRE(succeeds(call.arguments.measure(context)));
      call.arguments.widths = call.widths.get();
      call.arguments.crop_matrices = nullptr;
    }
    REQUIRE(succeeds(call.arguments.measure(context)));
    REQUIRE(is_right(cropped, problem));
    REQUIRE(is_identical(call.widths.fetch(context), cropped.widths));
    REQUIRE(is_identical(call.crop_matrices.fetch(context), cropped.matrices));
  });
}

TEST_CASE("the matrices of crops reproduce them") {
  for_each_trial(trials(40), [](Random& random) {
    CropCase problem = random_crops(0, random);
    problem.crops.keep_aspect = false;
    CropCase again = problem;
    again.region_dtype = kFloat64;
    again.crops.regions = run_crops(problem).matrices;
    again.crops.direction = ASKEW_DIRECTION_OUTPUT_TO_INPUT;
    again.crops.half_turn.reset();
    again.crops.turn_tall = 0;
    REQUIRE(is_right(run_crops(again), problem));
  });
}

TEST_CASE("a crop's widths and matrices may be left out") {
  Random random(1);
  const CropCase problem = random_crops(GENERATE(0, ASKEW_DIRECTION_INPUT_TO_OUTPUT), random);
  const Context context = make_device_context();
  CropCall call(problem);
  call.arguments.widths = call.arguments.crop_matrices = nullptr;
  REQUIRE(succeeds(call.arguments.crop(context)));
  CropResults results = run_crops(problem);
  results.output = call.output.fetch(context);
  CHECK(is_right(results, problem));
}

TEST_CASE("a batch may hold many crops from many photos") {
  Random random(1);
  CropCase problem{.crops = {.image_index = Array({300}), .size = {2, 5}, .keep_aspect = true}};
  std::vector<Quad> quads;
  for (int64_t row = 0; row < 300; ++row) {
    problem.crops.photos.push_back(random_photo(3, {2 + row % 3, 3 + row % 5}, random));
    (*problem.crops.image_index)[row] = static_cast<double>(row * 7 % 300);
    quads.push_back(box(0.25, 0.25, random.real(1.5, 6), 2.5));
  }
  problem.crops.regions = stack_quads(quads);
  CHECK(is_right(run_crops(problem), problem));
}

TEST_CASE("a batch of crops may be empty, and then needs no photo") {
  const Context context = make_device_context();
  CropCall call(numbered_crops({}, {2, 3}));
  CHECK(succeeds(call.arguments.crop(context)));
  CHECK(succeeds(call.arguments.measure(context)));
  CHECK(succeeds(askew_crop_quads(context.get(), nullptr, 0, call.regions.get(), nullptr, nullptr,
                                  &call.arguments.options, call.output.get(), nullptr, nullptr)));
  CHECK(succeeds(backend::finish(context.get())));
}

TEST_CASE("the shape of crops is [K, C, height, width]") {
  askew_crop_options options = ASKEW_CROP_OPTIONS_INIT;
  options.size[0] = 48;
  options.size[1] = 320;
  const askew_shape image = to_shape({100, 200, 3});
  const int64_t count = GENERATE(0, 64);
  askew_shape output{};
  REQUIRE(succeeds(askew_crop_output_shape(&image, count, &options, &output)));
  CHECK(to_dims(output) == Dims{count, 3, 48, 320});
}

}  // namespace
}  // namespace askew::test::warp
