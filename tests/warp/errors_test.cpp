// Bad warps: each gives a code and a message that names the argument, and writes nothing.
#include <array>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.h"
#include "support/refusals.h"
#include "warp/call.h"

namespace askew::test::warp {
namespace {

using Options = askew_warp_perspective_options;

// input [2,4,5,3], matrices [4,3,3], matrix_index [4], output [4,6,7,3].
Case good_case(const Format& format = {}) {
  Random random(1);
  const int64_t channels = format.channel_step() * 3;
  Case problem = plain_case(
      format, {.images = 2, .channels = channels, .image = {4, 5}, .output = {6, 7}}, random);
  problem.set_matrices(std::vector(4, translation(0.25, -0.75)));
  problem.warp.matrix_index = Array::of({4}, {1, 0, 0, 1});
  return problem;
}

Case fused_case() {
  Case problem = good_case({.dtype = kUint8});
  problem.conversion = Conversion{.format = {kFloat32, ASKEW_LAYOUT_NCHW}};
  return problem;
}

// A valid call, whose arguments a test then spoils.
class BadCall : public Substitutes {
 public:
  explicit BadCall(const Case& problem = good_case())
      : call_(problem, Array(problem.warp.output_shape())) {
    must(call_.arguments.forward(make_dry_run(context_)));
  }

  Arguments* operator->() { return &call_.arguments; }

  const askew_tensor*& input_named(std::string_view name) {
    if (name == "input") return call_.arguments.input;
    return name == "matrices" ? call_.arguments.matrices : call_.arguments.matrix_index;
  }

  void check_refused(std::string_view name) const {
    check_forward_refused(name);
    check_backward_refused(name);
  }
  void check_forward_refused(std::string_view name) const { check(&Arguments::forward, name); }
  void check_backward_refused(std::string_view name) const { check(&Arguments::backward, name); }

 private:
  void check(askew_status (Arguments::*run)(const Context&) const, std::string_view name) const {
    CHECK(is_refused((call_.arguments.*run)(context_), name));
    CHECK(is_refused((call_.arguments.*run)(make_dry_run(context_)), name));
    CHECK(call_.output.is_untouched(context_));
    CHECK(call_.grad_input.is_untouched(context_));
    CHECK(call_.grad_matrices.is_untouched(context_));
    CHECK(are_untouched(context_));
  }

  Context context_ = make_device_context();
  Call call_;
};

// The CPU writes nothing. Other devices lose the samples of the bad rows, and get the rest right.
void check_late_error(Case problem, std::string_view name, int64_t row) {
  Random random(1);
  problem.set_border(GENERATE(ASKEW_BORDER_REPLICATE, ASKEW_BORDER_TRANSPARENT), random);
  const Array grad_output = random_grad_output(problem, random);
  const Context context = make_device_context();
  const Call call(problem, grad_output);
  CHECK(is_refused_late(call.arguments.forward(context), context, name, row));
  CHECK(is_refused_late(call.arguments.backward(context), context, name, row));
  if (on_cpu()) {
    CHECK(call.output.is_untouched(context));
    CHECK(call.grad_input.is_untouched(context));
    CHECK(call.grad_matrices.is_untouched(context));
  } else {
    CHECK(is_right(call.output.fetch(context), problem));
    CHECK(is_right(call.fetch_gradients(context), problem, grad_output));
  }
  CHECK(is_right(run_forward(good_case(), context), good_case()));
}

TEST_CASE("an index that names a missing image is an error that names the first such row") {
  const auto [dtype, index] = GENERATE(table<askew_dtype, double>({
      {ASKEW_DTYPE_INT32, 2},
      {ASKEW_DTYPE_INT32, -1},
      {ASKEW_DTYPE_INT64, 0x1p32},
      {ASKEW_DTYPE_INT64, -0x1p63},
  }));
  Case problem = good_case();
  problem.index_dtype = dtype;
  problem.warp.matrix_index = Array::of({4}, {1, index, 0, index});
  check_late_error(problem, "matrix_index", 1);
}

TEST_CASE("every index is bad when there are no images") {
  Case problem = good_case();
  problem.warp.input = Array({0, 3, 4, 5});
  problem.warp.matrix_index = Array({4});
  check_late_error(problem, "matrix_index", 0);
}

TEST_CASE("a matrix that cannot be inverted is an error that names the first such row") {
  const Matrix bad = GENERATE(Matrix{}, scaling(0, 1), Matrix{1, 2, 3, 4, 5, 6, 7, 8, 9},
                              Matrix{1, 1, 0, 1, 1 + 1e-12, 0, 0, 0, 1}, translation(kNan, 0),
                              scaling(kInfinity, 1));
  Case problem = good_case();
  problem.warp.direction = ASKEW_DIRECTION_INPUT_TO_OUTPUT;
  problem.warp.matrices = stack_matrices({translation(0.25, 0.25), kIdentity, bad, bad});
  check_late_error(problem, "matrices", 2);
}

TEST_CASE("a matrix that is small, far off or only nearly singular can be inverted") {
  Case problem = good_case();
  problem.warp.direction = ASKEW_DIRECTION_INPUT_TO_OUTPUT;
  problem.warp.matrices = stack_matrices({scaling(0x1p-40, 0x1p-40),
                                          translation(1e15, -1e15),
                                          {1, 1, 0, 1, 1 + 0x1p-38, 0, 0, 0, 1},
                                          scaling(1e20, 1)});
  CHECK(matches_reference(problem));
}

TEST_CASE("a dry run of a warp reads and writes no element") {
  Case problem = good_case();
  problem.warp.matrix_index = Array({4}, 9);
  const Context context = make_device_context();
  const Call call(problem, Array(problem.output_shape()));
  CHECK(succeeds(call.arguments.forward(make_dry_run(context))));
  CHECK(succeeds(call.arguments.backward(make_dry_run(context))));
  CHECK(call.output.is_untouched(context));
}

TEST_CASE("a warp refuses null handles") {
  BadCall call;
  SECTION("inputs") {
    const std::string name = GENERATE("input", "matrices");
    call.input_named(name) = nullptr;
    call.check_refused(name);
  }
  SECTION("the output and its gradient") {
    call->grad_output = call->output = nullptr;
    call.check_forward_refused("output");
    call.check_backward_refused("grad_output");
  }
  SECTION("context") {
    CHECK(is_refused(call->forward(nullptr), "context"));
    CHECK(is_refused(call->backward(nullptr), "context"));
  }
  SECTION("options, since some have no default") {
    CHECK(fails(askew_warp_perspective(make_device_context().get(), call->input, call->matrices,
                                       call->matrix_index, nullptr, call->output),
                ASKEW_ERROR_INVALID_ARGUMENT, {}));
  }
}

TEST_CASE("a warp refuses inputs of a wrong shape") {
  const auto [name, shapes] = GENERATE(table<std::string, std::vector<Dims>>({
      {"input",
       {{},
        {4, 5, 3},
        {2, 4, 5, 3, 1},
        {2, 0, 5, 3},
        {2, 4, 0, 3},
        {2, 4, 5, 0},
        {2, kTooLong, 5, 3},
        {2, 4, kTooLong, 3}}},
      {"matrices", {{}, {3, 3}, {4, 9}, {4, 2, 3}, {4, 3, 4}, {4, 3, 3, 1}}},
      {"matrix_index", {{}, {0}, {3}, {5}, {4, 1}}},
  }));
  for (const Dims& shape : shapes) {
    INFO(name << ' ' << to_text(shape));
    BadCall call;
    call.input_named(name) = call.broadcast(shape, askew_tensor_dtype(call.input_named(name)));
    call.check_refused(name);
  }
}

TEST_CASE("without an index, there must be a matrix for each image") {
  BadCall call;
  call->matrix_index = nullptr;
  call.check_refused("matrices");
}

TEST_CASE("a warp refuses inputs of a wrong type or device") {
  const auto [name, dtype] = GENERATE(table<std::string, askew_dtype>({
      {"input", ASKEW_DTYPE_INT32},
      {"input", ASKEW_DTYPE_BOOL},
      {"matrices", ASKEW_DTYPE_FLOAT16},
      {"matrices", ASKEW_DTYPE_INT64},
      {"matrix_index", kFloat32},
      {"matrix_index", kUint8},
  }));
  BadCall call;
  const askew_tensor*& tensor = call.input_named(name);
  tensor = GENERATE(true, false) ? call.retyped(tensor, dtype) : call.on_another_device(tensor);
  call.check_refused(name);
}

TEST_CASE("a warp refuses results that do not fit, or cannot be written safely") {
  const auto [name, member] = GENERATE(table<std::string, askew_tensor * Arguments::*>({
      {"output", &Arguments::output},
      {"grad_input", &Arguments::grad_input},
      {"grad_matrices", &Arguments::grad_matrices},
  }));
  BadCall call;
  askew_tensor*& result = call.operator->()->*member;
  Dims shape = shape_of(result);
  SECTION("one more along an axis") {
    ++shape.at(GENERATE(size_t{0}, size_t{1}, size_t{2}));
    result = call.reshaped(result, shape);
  }
  SECTION("another rank") {
    shape.push_back(1);
    result = call.reshaped(result, shape);
  }
  SECTION("another type") {
    result = call.retyped(result, askew_tensor_dtype(result) == kFloat32 ? kFloat64 : kFloat32);
  }
  SECTION("another device") { result = call.on_another_device(result); }
  SECTION("read-only") { result = call.read_only(result); }
  SECTION("overlapping itself") { result = call.broadcast(shape, askew_tensor_dtype(result)); }
  SECTION("overlapping an input") {
    const std::string input = GENERATE("input", "matrices", "matrix_index");
    result = call.overlapping(result, call.input_named(input));
  }
  if (name == "output") {
    call.check_forward_refused(name);
  } else {
    call.check_backward_refused(name);
  }
}

TEST_CASE("backward refuses what only it takes") {
  BadCall call;
  SECTION("grad_output of a wrong shape") {
    const Dims shape =
        GENERATE(Dims{4, 6, 7}, Dims{2, 6, 7, 3}, Dims{4, 6, 7, 1}, Dims{4, 7, 6, 3});
    call->grad_output = call.tensor(shape, kFloat32);
    call.check_backward_refused("grad_output");
  }
  SECTION("an empty grad_output that is to give the size") {
    call->options.size[0] = call->options.size[1] = 0;
    call->grad_output = call.tensor({4, 0, 7, 3}, kFloat32);
    call.check_backward_refused("grad_output");
  }
  SECTION("grad_output of a wrong type") {
    call->grad_output = call.retyped(call->grad_output, kFloat64);
    call.check_backward_refused("grad_output");
  }
  SECTION("a gradient that overlaps grad_output or the other gradient") {
    call->grad_input = call.overlapping(
        call->grad_input, GENERATE(true, false) ? call->grad_output : call->grad_matrices);
    call.check_backward_refused("grad_input");
  }
  SECTION("the transparent border") {
    call->options.border = ASKEW_BORDER_TRANSPARENT;
    SECTION("with no background") { call->background = nullptr; }
    SECTION("with one of a wrong shape") { call->background = call->input; }
    SECTION("with one of a wrong type") { call->background = call.retyped(call->output, kFloat64); }
    SECTION("with one that a gradient overlaps") {
      call->background = call.overlapping(call->output, call->grad_input);
    }
    call.check_backward_refused("background");
  }
}

TEST_CASE("integer images have no backward") {
  const BadCall call(good_case({.dtype = GENERATE(as<askew_dtype>{}, kUint8, ASKEW_DTYPE_INT8)}));
  call.check_backward_refused("input");
}

TEST_CASE("a warp refuses options that are unknown or out of range") {
  BadCall call;
  SECTION("enumerations") {
    const auto [name, member, values] =
        GENERATE(table<std::string, int32_t Options::*, std::vector<int32_t>>({
            {"direction", &Options::direction, {0, 3, -1}},
            {"interpolation", &Options::interpolation, {0, 4, -1}},
            {"border", &Options::border, {0, 7, -1}},
            {"layout", &Options::layout, {0, 5, -1}},
            {"packed", &Options::packed, {3, -1}},
            {"output_layout", &Options::output_layout, {5, -1}},
            {"output_dtype", &Options::output_dtype, {99, -1}},
        }));
    for (const int32_t value : values) {
      call->options.*member = value;
      call.check_refused(name);
    }
  }
  SECTION("size") {
    const int axis = GENERATE(0, 1);
    call->options.size[axis] = GENERATE(int64_t{0}, -1, kTooLong, kMaxInt, kMinInt);
    call.check_refused("size");
  }
  SECTION("struct_size") {
    call->options.struct_size = GENERATE(0, -1);
    call.check_refused("struct_size");
  }
  SECTION("a list of border values of a wrong length, or with no values") {
    const std::array<double, 4> values{};
    call->options.border_value_count = GENERATE(int64_t{-1}, 2, 3, 4, kMaxInt);
    call->options.border_value = call->options.border_value_count == 3 ? nullptr : values.data();
    call.check_refused("border_value");
  }
}

TEST_CASE("a border value for integers must be finite") {
  const std::array<double, 3> values = {1, 2, GENERATE(as<double>{}, kNan, kInfinity, -kInfinity)};
  BadCall call(GENERATE(good_case({.dtype = ASKEW_DTYPE_INT8}), fused_case()));
  call->options.border_value_count = 3;
  call->options.border_value = values.data();
  call.check_forward_refused("border_value");
}

TEST_CASE("packed and fused forms are linear, opaque and forward only") {
  BadCall call(GENERATE(good_case({ASKEW_DTYPE_INT8, ASKEW_LAYOUT_NCHW4}),
                        good_case({kUint8, ASKEW_LAYOUT_NHWC, ASKEW_PACKING_INT4}),
                        good_case({kUint8, ASKEW_LAYOUT_NCHW64, ASKEW_PACKING_UINT4}),
                        fused_case()));
  // The type of the input and the options are equally at fault.
  call.check_backward_refused("");
  for (const int32_t interpolation : {ASKEW_INTERPOLATION_NEAREST, ASKEW_INTERPOLATION_CUBIC}) {
    call->options.interpolation = interpolation;
    call.check_forward_refused("interpolation");
  }
  call->options.interpolation = ASKEW_INTERPOLATION_LINEAR;
  call->options.border = ASKEW_BORDER_TRANSPARENT;
  call.check_forward_refused("border");
}

TEST_CASE("a packed form refuses what does not belong to it") {
  const Format format = GENERATE(Format{ASKEW_DTYPE_INT8, ASKEW_LAYOUT_NCHW4},
                                 Format{kUint8, ASKEW_LAYOUT_NCHW64, ASKEW_PACKING_UINT4});
  BadCall call(good_case(format));
  SECTION("other lanes") {
    call->input = call.reshaped(call->input, GENERATE(Dims{2, 3, 4, 5, 8}, Dims{2, 3, 4, 5}));
    call.check_forward_refused("input");
  }
  SECTION("another type") {
    call->input = call.retyped(call->input, format.dtype == kUint8 ? ASKEW_DTYPE_INT8 : kUint8);
    call.check_forward_refused("input");
  }
  SECTION("another packing") {
    call->options.packed = format.dtype == kUint8 ? ASKEW_PACKING_NONE : ASKEW_PACKING_INT4;
    call.check_forward_refused("packed");
  }
  SECTION("a conversion") {
    call->options.output_dtype = kFloat32;
    call->options.output_layout = ASKEW_LAYOUT_NCHW;
    call.check_forward_refused("output_");
  }
}

TEST_CASE("NCHW has no 4-bit form") {
  BadCall call(good_case({kUint8, ASKEW_LAYOUT_NCHW}));
  call->options.packed = ASKEW_PACKING_UINT4;
  call.check_forward_refused("packed");
}

TEST_CASE("a conversion must be one of the two, from uint8, with a sound scale and zero point") {
  BadCall call(fused_case());
  SECTION("other pairs") {
    const Format format =
        GENERATE(Format{kFloat32, ASKEW_LAYOUT_NHWC}, Format{kFloat32, ASKEW_LAYOUT_NCHW4},
                 Format{kFloat64, ASKEW_LAYOUT_NCHW}, Format{ASKEW_DTYPE_INT8, ASKEW_LAYOUT_NCHW},
                 Format{0, ASKEW_LAYOUT_NCHW}, Format{kFloat32, 0});
    call->options.output_dtype = format.dtype;
    call->options.output_layout = format.layout;
    call.check_forward_refused("output_");
  }
  SECTION("another input") {
    call->input = call.retyped(call->input, GENERATE(ASKEW_DTYPE_INT8, kFloat32));
    call.check_forward_refused("input");
  }
  SECTION("scale") {
    call->options.scale = GENERATE(0.0, -1.0, kNan, kInfinity, 1e39);
    call.check_forward_refused("scale");
  }
  SECTION("zero point") {
    call->options.zero_point = GENERATE(-1, 256);
    call.check_forward_refused("zero_point");
  }
}

TEST_CASE("a scale or a zero point needs a conversion") {
  BadCall call(good_case({.dtype = kUint8}));
  call->options.scale = 2;
  call.check_forward_refused("scale");
  call->options.scale = 1;
  call->options.zero_point = 128;
  call.check_forward_refused("zero_point");
}

TEST_CASE("a warp's shape query refuses what the call refuses") {
  BadCall call;
  const askew_shape input = to_shape({2, 4, 5, 3});
  const askew_shape matrices = to_shape({4, 3, 3});
  askew_shape output = to_shape({7});
  const auto query = askew_warp_perspective_output_shape;
  Options& options = call->options;

  CHECK(is_refused(query(nullptr, &matrices, &options, &output), "input"));
  CHECK(is_refused(query(&input, nullptr, &options, &output), "matrices"));
  CHECK(is_refused(query(&input, &matrices, &options, nullptr), "output"));
  CHECK(is_refused(query(&input, &input, &options, &output), "matrices"));
  for (const askew_shape& bad : {askew_shape{-1, {}}, askew_shape{9, {}}, matrices,
                                 to_shape({-1, 4, 5, 3}), to_shape({2, 4, kTooLong, 3})}) {
    CHECK(is_refused(query(&bad, &matrices, &options, &output), "input"));
  }
  // Each side is allowed, but the output has more than 2^63 elements.
  const askew_shape many = to_shape({1 << 20, 3, 3});
  options.size[0] = options.size[1] = 1 << 24;
  CHECK(fails(query(&input, &many, &options, &output), ASKEW_ERROR_INVALID_ARGUMENT, {}));
  options.size[0] = 0;
  CHECK(is_refused(query(&input, &matrices, &options, &output), "size"));
  CHECK(to_dims(output) == Dims{7});
}

TEST_CASE("a transform refuses tensors that do not fit") {
  const std::array<std::string_view, 4> names = {"from_quads", "to_quads", "matrices", "valid"};
  const auto bad = GENERATE(size_t{0}, size_t{1}, size_t{2}, size_t{3});
  Substitutes all;
  std::array tensors = {all.tensor({2, 4, 2}, kFloat32), all.tensor({2, 4, 2}, kFloat64),
                        all.tensor({2, 3, 3}, kFloat64), all.tensor({2}, ASKEW_DTYPE_BOOL)};
  const Context context = make_device_context();
  const auto run = [&](const Context& on) {
    return askew_perspective_transform(on.get(), tensors[0], tensors[1], tensors[2], tensors[3]);
  };
  must(run(make_dry_run(context)));
  CHECK(is_refused(run(nullptr), "context"));

  askew_tensor* good = tensors.at(bad);
  Dims longer = shape_of(good);
  ++longer.back();
  std::vector spoilt = {all.reshaped(good, longer), all.reshaped(good, {2, 8}),
                        all.retyped(good, bad == 2 ? kFloat32 : ASKEW_DTYPE_INT32),
                        all.on_another_device(good)};
  if (bad != 3) spoilt.push_back(nullptr);
  if (bad == 1) spoilt.push_back(all.reshaped(good, {3, 4, 2}));
  if (bad >= 2)
    spoilt.insert(spoilt.end(), {all.read_only(good), all.overlapping(good, tensors[1])});
  for (askew_tensor* tensor : spoilt) {
    tensors.at(bad) = tensor;
    CHECK(is_refused(run(context), names.at(bad)));
  }
  CHECK(all.are_untouched(context));
}

TEST_CASE("the functions that set defaults agree with the documentation") {
  Options warp;
  std::memset(&warp, 0xFF, sizeof warp);
  REQUIRE(succeeds(askew_warp_perspective_options_init(&warp, sizeof warp)));
  CHECK(warp.struct_size == sizeof warp);
  CHECK(Dims{warp.interpolation, warp.border, warp.layout} ==
        Dims{ASKEW_INTERPOLATION_LINEAR, ASKEW_BORDER_CONSTANT, ASKEW_LAYOUT_NHWC});
  CHECK(Dims{warp.size[0], warp.size[1], warp.direction, warp.packed, warp.output_layout,
             warp.output_dtype, warp.zero_point, warp.border_value_count} == Dims(8));
  CHECK((warp.scale == 1 && warp.border_value == nullptr));
  CHECK(is_refused(askew_warp_perspective_options_init(nullptr, sizeof warp), "options"));

  askew_crop_options crop;
  std::memset(&crop, 0xFF, sizeof crop);
  REQUIRE(succeeds(askew_crop_options_init(&crop, sizeof crop)));
  CHECK(crop.struct_size == sizeof crop);
  CHECK(Dims{crop.interpolation, crop.border} ==
        Dims{ASKEW_INTERPOLATION_LINEAR, ASKEW_BORDER_REPLICATE});
  CHECK(Dims{crop.size[0], crop.size[1], crop.direction, crop.swap_rb, crop.keep_aspect,
             crop.mean_count, crop.std_count} == Dims(7));
  CHECK(
      (crop.pad_value == 0 && crop.turn_tall == 0 && crop.mean == nullptr && crop.std == nullptr));
  CHECK(is_refused(askew_crop_options_init(nullptr, sizeof crop), "options"));
}

}  // namespace
}  // namespace askew::test::warp
