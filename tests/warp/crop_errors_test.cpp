// Bad crops: each gives a code and a message that names the argument, and writes nothing.
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.h"
#include "support/refusals.h"
#include "warp/crop_call.h"

namespace askew::test::warp {
namespace {

using Options = askew_crop_options;

// Photos [5,6,C] and [4,9,C], and an output [4,C,2,7].
CropCase good_crops(bool by_matrices, int64_t channels = 3) {
  Random random(1);
  return {.crops = {.photos = {random_photo(channels, {5, 6}, random),
                               random_photo(channels, {4, 9}, random)},
                    .regions = by_matrices ? stack_matrices(std::vector(4, translation(0.25, 1)))
                                           : stack_quads(std::vector(4, box(1, 1, 5, 4))),
                    .image_index = Array::of({4}, {1, 0, 0, 1}),
                    .half_turn = Array::of({4}, {0, 1, 0, 1}),
                    .size = {2, 7},
                    .direction = by_matrices ? ASKEW_DIRECTION_OUTPUT_TO_INPUT : 0,
                    .pad_value = -1}};
}

// A valid call, whose arguments a test then spoils.
class BadCrops : public Substitutes {
 public:
  explicit BadCrops(bool by_matrices, int64_t channels = 3)
      : call_(good_crops(by_matrices, channels)) {
    must(call_.arguments.crop(make_dry_run(context_)));
  }

  CropArguments& arguments() { return call_.arguments; }
  CropArguments* operator->() { return &call_.arguments; }

  void check_crop_refused(std::string_view name) const { check(&CropArguments::crop, name); }

  // Measuring refuses too, if the regions are quads.
  void check_refused(std::string_view name) const {
    check_crop_refused(name);
    if (call_.arguments.function == askew_crop_quads) check(&CropArguments::measure, name);
  }

 private:
  void check(askew_status (CropArguments::*run)(const Context&) const,
             std::string_view name) const {
    CHECK(is_refused((call_.arguments.*run)(context_), name));
    CHECK(is_refused((call_.arguments.*run)(make_dry_run(context_)), name));
    CHECK(call_.is_untouched(context_));
    CHECK(are_untouched(context_));
  }

  Context context_ = make_device_context();
  CropCall call_;
};

TEST_CASE("an index that names a missing photo is an error that names the first such row") {
  const auto [dtype, index] = GENERATE(table<askew_dtype, double>({
      {ASKEW_DTYPE_INT32, 2},
      {ASKEW_DTYPE_INT32, -1},
      {ASKEW_DTYPE_INT64, 0x1p32},
  }));
  CropCase problem = good_crops(GENERATE(false, true));
  problem.index_dtype = dtype;
  problem.crops.image_index = Array::of({4}, {1, index, 0, index});
  const Context context = make_device_context();
  const CropCall call(problem);
  CHECK(is_refused_late(call.arguments.crop(context), context, "image_index", 1));
  if (on_cpu()) {
    CHECK(call.is_untouched(context));
  } else {
    CHECK(is_right(call.fetch(context), problem));
  }
}

TEST_CASE("crops refuse a bad list of photos") {
  BadCrops call(GENERATE(false, true));
  const askew_tensor*& last = call->images.back();
  SECTION("a null photo") { last = nullptr; }
  SECTION("a wrong shape") {
    last = call.broadcast(GENERATE(Dims{4, 9}, Dims{1, 4, 9, 3}, Dims{0, 9, 3}, Dims{4, 0, 3},
                                   Dims{kTooLong, 9, 3}, Dims{4, 9, 4}),
                          kUint8);
  }
  SECTION("a wrong type") { last = call.retyped(last, GENERATE(ASKEW_DTYPE_INT8, kFloat32)); }
  SECTION("another device") { last = call.on_another_device(last); }
  call.check_crop_refused("images");
}

TEST_CASE("crops refuse a missing context, list or options, and a count that makes no sense") {
  BadCrops call(GENERATE(false, true));
  const Context context = make_device_context();
  const auto run = [&](const askew_tensor* const* images, int64_t count, const Options* options) {
    return call->function(context.get(), images, count, call->regions, call->image_index, nullptr,
                          options, call->output, nullptr, nullptr);
  };
  CHECK(is_refused(call->crop(nullptr), "context"));
  CHECK(is_refused(call->measure(nullptr), "context"));
  CHECK(is_refused(run(nullptr, 2, &call->options), "images"));
  CHECK(is_refused(run(nullptr, 0, &call->options), "image"));
  CHECK(is_refused(run(call->images.data(), -1, &call->options), "image_count"));
  CHECK(fails(run(call->images.data(), 2, nullptr), ASKEW_ERROR_INVALID_ARGUMENT, {}));
}

TEST_CASE("crops refuse regions, indices and turns that do not fit") {
  const bool by_matrices = GENERATE(false, true);
  const auto [given, member] = GENERATE(table<std::string, const askew_tensor * CropArguments::*>({
      {"quads", &CropArguments::regions},
      {"image_index", &CropArguments::image_index},
      {"half_turn", &CropArguments::half_turn},
  }));
  const std::string name = by_matrices && given == "quads" ? "matrices" : given;
  BadCrops call(by_matrices);
  const askew_tensor* good = call.arguments().*member;
  Dims longer = shape_of(good);
  ++longer.back();
  std::vector spoilt = {call.reshaped(good, longer), call.reshaped(good, {4, 8}),
                        call.retyped(good, ASKEW_DTYPE_FLOAT16), call.on_another_device(good)};
  // Several photos need an index.
  if (name != "half_turn") spoilt.push_back(nullptr);
  for (const askew_tensor* tensor : spoilt) {
    call.arguments().*member = tensor;
    if (name == "image_index") {
      call.check_crop_refused(name);
    } else {
      call.check_refused(name);
    }
  }
}

TEST_CASE("crops refuse results that do not fit, or cannot be written safely") {
  const auto [name, member] = GENERATE(table<std::string, askew_tensor * CropArguments::*>({
      {"output", &CropArguments::output},
      {"widths", &CropArguments::widths},
      {"crop_matrices", &CropArguments::crop_matrices},
  }));
  BadCrops call(GENERATE(false, true));
  askew_tensor* good = call.arguments().*member;
  Dims longer = shape_of(good);
  ++longer.back();
  Dims fewer = shape_of(good);
  --fewer.front();
  for (askew_tensor* tensor :
       {call.reshaped(good, longer), call.reshaped(good, fewer),
        call.retyped(good, ASKEW_DTYPE_INT64), call.on_another_device(good), call.read_only(good),
        call.broadcast(shape_of(good), askew_tensor_dtype(good)),
        call.overlapping(good, call->regions)}) {
    call.arguments().*member = tensor;
    if (name == "output") {
      call.check_crop_refused(name);
    } else {
      call.check_refused(name);
    }
  }
}

TEST_CASE("crops refuse an output that is missing, or overlaps a photo or another result") {
  BadCrops call(GENERATE(false, true));
  SECTION("missing") { call->output = nullptr; }
  SECTION("a photo") { call->images.back() = call.overlapping(call->images.back(), call->output); }
  SECTION("the widths") { call->widths = call.overlapping(call->widths, call->output); }
  call.check_crop_refused("output");
}

TEST_CASE("crops refuse options that are unknown or out of range") {
  BadCrops call(GENERATE(false, true));
  SECTION("enumerations and flags") {
    const auto [name, member, values] =
        GENERATE(table<std::string, int32_t Options::*, std::vector<int32_t>>({
            {"interpolation", &Options::interpolation, {0, 4}},
            {"border", &Options::border, {0, ASKEW_BORDER_TRANSPARENT, 7}},
            {"direction", &Options::direction, {-1, 3}},
            {"swap_rb", &Options::swap_rb, {-1, 2}},
            {"keep_aspect", &Options::keep_aspect, {-1, 2}},
        }));
    for (const int32_t value : values) {
      call->options.*member = value;
      call.check_crop_refused(name);
    }
  }
  SECTION("size") {
    const int axis = GENERATE(0, 1);
    call->options.size[axis] = GENERATE(int64_t{0}, -1, kTooLong, kMaxInt);
    call.check_refused("size");
  }
  SECTION("turn_tall") {
    call->options.turn_tall = GENERATE(-1.0, kNan, kInfinity);
    call.check_refused("turn_tall");
  }
  SECTION("struct_size") {
    call->options.struct_size = 0;
    call.check_refused("struct_size");
  }
}

TEST_CASE("crops refuse a bad mean or std") {
  const auto [name, list, count] =
      GENERATE(table<std::string, const double* Options::*, int64_t Options::*>({
          {"mean", &Options::mean, &Options::mean_count},
          {"std", &Options::std, &Options::std_count},
      }));
  std::array<double, 4> values = {1, 1, 1, 1};
  BadCrops call(GENERATE(false, true));
  call->options.*list = values.data();
  call->options.*count = 3;
  SECTION("a wrong length") { call->options.*count = GENERATE(int64_t{-1}, 2, 4, kMaxInt); }
  SECTION("no values") { call->options.*list = nullptr; }
  SECTION("not finite") { values[2] = GENERATE(kNan, kInfinity); }
  SECTION("too large for float32's arithmetic") { values[2] = -1e19; }
  if (name == "std") {
    SECTION("zero, or all but") { values[2] = GENERATE(0.0, 1e-19); }
  }
  call.check_crop_refused(name);
}

TEST_CASE("swapping red and blue needs three channels") {
  BadCrops call(false, GENERATE(1, 2));
  call->options.swap_rb = 1;
  call.check_crop_refused("swap_rb");
}

TEST_CASE("quads and matrices refuse each other's options") {
  BadCrops quads(false);
  quads->options.direction = ASKEW_DIRECTION_OUTPUT_TO_INPUT;
  quads.check_refused("direction");

  BadCrops matrices(true);
  const Options good = matrices->options;
  matrices->options.direction = 0;
  matrices.check_refused("direction");
  matrices->options = good;
  matrices->options.keep_aspect = 1;
  matrices.check_refused("keep_aspect");
  matrices->options = good;
  matrices->options.turn_tall = 1.5;
  matrices.check_refused("turn_tall");
}

TEST_CASE("the shape query of crops refuses what the call refuses") {
  BadCrops call(false);
  const askew_shape image = to_shape({5, 6, 3});
  askew_shape output = to_shape({7});
  const auto query = askew_crop_output_shape;
  CHECK(is_refused(query(nullptr, 1, &call->options, &output), "image"));
  CHECK(is_refused(query(&image, -1, &call->options, &output), "count"));
  CHECK(is_refused(query(&image, 1, &call->options, nullptr), "output"));
  CHECK(fails(query(&image, kMaxInt, &call->options, &output), ASKEW_ERROR_INVALID_ARGUMENT, {}));
  for (const askew_shape& bad : {askew_shape{9, {}}, to_shape({5, 6}), to_shape({5, 6, 0})}) {
    CHECK(is_refused(query(&bad, 1, &call->options, &output), "image"));
  }
  call->options.size[1] = 0;
  CHECK(is_refused(query(&image, 1, &call->options, &output), "size"));
  CHECK(to_dims(output) == Dims{7});
}

}  // namespace
}  // namespace askew::test::warp
