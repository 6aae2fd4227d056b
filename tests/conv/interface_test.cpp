// Shape queries, defaults, prepared layers and shared buffers. Then bad arguments: each gives a
// message that names it and states what was expected, and leaves the outputs untouched.
#include <array>
#include <cstring>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "conv/call.h"
#include "conv/cases.h"
#include "support/catch.h"
#include "support/typed_trials.h"

namespace askew::test::conv {
namespace {

constexpr std::array kPasses = {Pass::kForward, Pass::kLayer, Pass::kBackward};

// No two axes of the input, nor of a weight, have the same size.
Case small_case(Kind kind, int64_t batch = 2) {
  Random random(1);
  return random_case({.kind = kind,
                      .batch = batch,
                      .channels = 4,
                      .outputs = 6,
                      .image = {5, 7},
                      .kernel = {3, 5},
                      .multiplier = 2},
                     random);
}

TEST_CASE("the shape queries give the output's shape", "[queries]") {
  const Kind kind = GENERATE(from_range(kKinds));
  for_each_trial(20, [&](Random& random) {
    Sizes sizes = random_sizes(kind, random);
    sizes.batch = random.integer(0, 1);
    const Format format = Format::random(random);
    const Pass pass = random.pick({Pass::kForward, Pass::kLayer});
    const Call call(random_case(sizes, random), pass, {.format = format});
    askew_shape output{};
    REQUIRE(call.explain(succeeds(call.query_shape(&output))));
    REQUIRE(call.explain(
        {to_dims(output) == format.of("output", sizes.output()), to_text(to_dims(output))}));
  });
}

TEST_CASE("null options are the defaults", "[options]") {
  const Kind kind = GENERATE(from_range(kKinds));
  const Pass pass = GENERATE(from_range(kPasses));
  Random random(1);
  const Case which = random_case(
      {.kind = kind, .channels = 2, .outputs = 3, .image = {5, 6}, .window = {}}, random);
  Call call(which, pass);
  call.passes_options = false;
  CHECK(gives(call, expected(which, pass, kFloat32), tolerance(kFloat32)));

  const askew_conv2d_options defaults = ASKEW_CONV2D_OPTIONS_INIT;
  call.options.groups = 7;
  must(askew_conv2d_options_init(&call.options, sizeof call.options));
  CHECK(std::memcmp(&call.options, &defaults, sizeof defaults) == 0);
}

TEST_CASE("a layer outlives what it was made from, and serves any batch and image", "[layer]") {
  const Kind kind = GENERATE(from_range(kKinds));
  const Context context = make_device_context();
  for_each_typed_trial(6, [&](askew_dtype dtype, Random& random) {
    // These modes give each image its own padding, or fit any.
    Sizes sizes = random_sizes(kind, random);
    sizes.mode = random.pick({ASKEW_PADDING_SAME, ASKEW_PADDING_SAME, ASKEW_PADDING_CAUSAL});
    sizes.output_padding = {};
    const Case first = random_case(sizes, random);
    const Format format = Format::random(random);
    Layer layer;
    must(Call(first, Pass::kLayer, {dtype, format}).create_layer(make_device_context(), layer));

    for (const int64_t batch : {1, 0, 3}) {
      sizes.batch = batch;
      sizes.image = {random.integer(1, 9), random.integer(1, 9)};
      // Its own weights are decoys, which may be given the memory that was just freed.
      Case which = random_case(sizes, random);
      const Call call(which, Pass::kLayer, {dtype, format, Arrangement::usual_or_random(random)});
      which.weight = first.weight;
      which.pointwise = first.pointwise;
      which.bias = first.bias;
      REQUIRE(call.explain(succeeds(call.run(context, layer))));
      REQUIRE(call.explain(are_close(call.fetch(context),
                                     in_format(expected_output(which, dtype), format),
                                     tolerance(dtype))));
    }
  });
}

TEST_CASE("a one-shot call sees weights that changed in place, and a layer does not", "[layer]") {
  const Context context = make_device_context();
  const Case before = small_case(GENERATE(from_range(kKinds)));
  Case after = before;
  for (double& value : after.weight) value = -value;
  const auto weight = DeviceTensor::writable(before.weight, kFloat32);
  Call call(after, Pass::kForward);
  const askew_tensor* later = call[before.sizes.weight_name()];
  call.replace(before.sizes.weight_name(), make_view(weight.get(), 0, before.weight.shape()));
  Layer layer;
  must(call.create_layer(context, layer));
  must(call.run(context));
  must(askew_tensor_copy(context.get(), later, weight.get()));

  must(call.run(context));
  CHECK(are_close(call.fetch(context), expected_output(after, kFloat32), tolerance(kFloat32)));
  must(call.run(context, layer));
  CHECK(are_close(call.fetch(context), expected_output(before, kFloat32), tolerance(kFloat32)));
}

TEST_CASE("input and output may be interleaved channel slices of one buffer", "[forward]") {
  const Kind kind = GENERATE(from_range(kKinds));
  const Layout layout = GENERATE(Layout::kPlanar, Layout::kChannelsLast);
  const Context context = make_device_context();
  Random random(1);
  const Sizes sizes{.kind = kind, .batch = 2, .channels = 6, .outputs = 6, .image = {5, 7}};
  const Case which = random_case(sizes, random);
  const auto buffer = DeviceTensor::output({2, 12, 5, 7}, kFloat32, layout);
  const Dims strides = strides_of(buffer.get());
  const auto half = [&](int64_t first) {
    return make_view(buffer.get(), first * strides[1], sizes.input(), strides);
  };
  const auto fetch = [&](int64_t first) {
    const auto copy = DeviceTensor::output(sizes.input(), kFloat32);
    must(askew_tensor_copy(context.get(), half(first).get(), copy.get()));
    return copy.fetch(context);
  };
  Call call(which, Pass::kForward);
  must(askew_tensor_copy(context.get(), call["input"], half(0).get()));
  const Array input = fetch(0);
  call.replace("input", half(0));
  call.replace("output", half(6));
  REQUIRE(succeeds(call.run(context)));
  CHECK(is_identical(fetch(0), input));
  CHECK(is_close(fetch(6), expected_output(which, kFloat32).at("output"), tolerance(kFloat32)));
}

TEST_CASE("null handles are refused", "[errors]") {
  const Case which = small_case(GENERATE(from_range(kKinds)));
  const Pass pass = GENERATE(from_range(kPasses));
  Call call(which, pass);
  CHECK(is_refused(call.run(nullptr), "context"));
  const std::string output = pass == Pass::kBackward ? "grad_output" : "output";
  for (const std::string& name : Names{"input", which.sizes.weight_name(), output}) {
    call.replace(name, Tensor());
    askew_shape shape{};
    if (name != output) CHECK(is_refused(call.query_shape(&shape), name));
    CHECK(refuses(call, {name}));
  }
  CHECK(is_refused(call.query_shape(nullptr), "output"));
}

TEST_CASE("a layer's null handles are refused", "[errors]") {
  const Context context = make_device_context();
  const Call call(small_case(Kind::kConv), Pass::kLayer);
  Layer layer;
  askew_shape shape = to_shape({2, 4, 5, 7});
  CHECK(is_refused(call.create_layer(nullptr, layer), "context"));
  CHECK(is_refused(call.run(context, nullptr), "layer"));
  CHECK(is_refused(askew_conv2d_layer_output_shape(nullptr, &shape, &shape), "layer"));
  CHECK(is_refused(
      askew_conv2d_layer_create(context.get(), call["weight"], nullptr, nullptr, nullptr),
      "layer"));
  askew_conv2d_layer_free(nullptr);
}

TEST_CASE("tensors of another type or device, and unsafe outputs, are refused", "[errors]") {
  const Kind kind = GENERATE(from_range(kKinds));
  const Pass pass = GENERATE(from_range(kPasses));
  Call call(small_case(kind), pass);
  const Names parameters = {"weight", "depthwise", "pointwise", "bias"};
  CHECK(refuses_unfit_tensors(call, pass == Pass::kLayer ? parameters : Names{}));
}

TEST_CASE("an output, bias or gradient of a wrong shape is told the right one", "[errors]") {
  const Kind kind = GENERATE(from_range(kKinds));
  const Pass pass = GENERATE(from_range(kPasses));
  const Format format = GENERATE(Format{}, kChannelsLast);
  Call call(small_case(kind), pass, {.format = format});
  for (const std::string& name : call.outputs()) CHECK(refuses_other_shapes(call, name));
  CHECK(refuses_other_shapes(call, pass == Pass::kBackward ? "grad_output" : "bias"));
}

TEST_CASE("a call with nothing to do is checked like any other", "[errors]") {
  const Kind kind = GENERATE(from_range(kKinds));
  Call empty(small_case(kind, 0), Pass::kForward);
  empty.replace("output", {0, 6, 9, 9});
  CHECK(refuses(empty, {"output: expected [0,"}));
  Call unwanted(small_case(kind), Pass::kBackward, {.wanted = Names{}});
  CHECK(refuses_other_shapes(unwanted, "grad_output"));
}

TEST_CASE("an input or a weight of a wrong rank, or with an empty axis, is refused", "[errors]") {
  const Case which = small_case(GENERATE(from_range(kKinds)));
  const Pass pass = GENERATE(from_range(kPasses));
  Call call(which, pass, {.format = pass == Pass::kLayer ? kChannelsLast : Format{}});
  Names names = {"input", which.sizes.weight_name()};
  if (which.pointwise) names.emplace_back("pointwise");
  for (const std::string& name : names) {
    const Dims right = shape_of(call[name]);
    std::vector<Dims> shapes = {{}, {right.begin() + 1, right.end()}, right};
    shapes.back().push_back(1);
    for (size_t axis = name == "input" ? 1 : 0; axis < 4; ++axis) {
      shapes.emplace_back(right)[axis] = 0;
    }
    for (const Dims& shape : shapes) {
      call.replace(name, shape);
      CHECK(refuses(call, {name + ": expected [", to_text(shape)}));
    }
  }
}

TEST_CASE("a weight in the wrong layout is told the shape expected", "[errors]") {
  const auto [kind, weight_layout, pattern] =
      GENERATE(table<Kind, askew_weight_layout, std::string>({
          {Kind::kConv, ASKEW_WEIGHT_LAYOUT_HWIO, "weight: expected [kH,kW,4,O]"},
          {Kind::kConv, ASKEW_WEIGHT_LAYOUT_OHWI, "weight: expected [O,kH,kW,4]"},
          {Kind::kDepthwise, ASKEW_WEIGHT_LAYOUT_HWIO, "weight: expected [kH,kW,4,M]"},
          {Kind::kSeparable, ASKEW_WEIGHT_LAYOUT_OHWI, "depthwise: expected [M,kH,kW,4]"},
          {Kind::kTransposed, ASKEW_WEIGHT_LAYOUT_HWIO, "weight: expected [kH,kW,O/G,4]"},
      }));
  const Case which = small_case(kind);
  Call call(which, GENERATE(Pass::kForward, Pass::kBackward));
  call.options.weight_layout = weight_layout;
  CHECK(refuses(call, {pattern, to_text(which.weight.shape())}));
}

TEST_CASE("channels that do not fit are told the shape expected", "[errors]") {
  const Pass pass = GENERATE(from_range(kPasses));
  SECTION("an input in the wrong layout") {
    Call call(small_case(GENERATE(from_range(kKinds))), pass);
    call.options.layout = ASKEW_LAYOUT_NHWC;
    // A layer knows its weight first, and the other calls their input.
    CHECK(refuses(call, {pass == Pass::kLayer ? "input: expected [N,H,W,4]" : "7,"}));
  }
  SECTION("a pointwise weight") {
    Call call(small_case(Kind::kSeparable), pass);
    for (const Dims& shape : {Dims{6, 4, 1, 1}, Dims{6, 8, 3, 3}, Dims{1, 1, 8, 6}}) {
      call.replace("pointwise", shape);
      CHECK(refuses(call, {"pointwise: expected [O,8,1,1]", to_text(shape)}));
    }
    if (pass == Pass::kBackward) {
      call.replace("pointwise", Tensor());
      call.replace("grad_output", {2, 8, 5, 5});
      call.replace("grad_bias", Tensor());
      CHECK(refuses(call, {"grad_pointwise"}));
    }
  }
  SECTION("groups") {
    Call call(small_case(GENERATE(Kind::kConv, Kind::kTransposed)), pass);
    for (const int64_t groups : {int64_t{0}, int64_t{-1}, int64_t{5}, kMaxInt, kMinInt}) {
      call.options.groups = groups;
      CHECK(refuses(call, {"groups: expected", std::to_string(groups)}));
    }
  }
  SECTION("groups that divide the inputs alone") {
    Call call(small_case(Kind::kConv), pass);
    call.options.groups = 4;
    call.replace("weight", {6, 1, 3, 5});
    CHECK(refuses(call, {"groups: expected", "6", "weight must be [G*k,1,3,5]"}));
  }
  SECTION("a weight that is not divided among the groups") {
    Call call(small_case(Kind::kConv), pass);
    call.options.groups = 2;
    CHECK(refuses(call, {pass == Pass::kLayer ? "input: expected [N,8,H,W]"
                                              : "weight: expected [O,2,kH,kW]"}));
  }
}

struct BadOption {
  std::string name;
  std::function<void(askew_conv2d_options&)> spoil;
};

std::vector<BadOption> bad_options(Kind kind) {
  using Options = askew_conv2d_options;
  std::vector<BadOption> all = {
      {"struct_size", [](Options& o) { o.struct_size = 0; }},
      {"layout", [](Options& o) { o.layout = 0; }},
      {"layout", [](Options& o) { o.layout = 99; }},
      {"weight_layout", [](Options& o) { o.weight_layout = 0; }},
      {"weight_layout", [](Options& o) { o.weight_layout = 4; }},
      {"padding_mode", [](Options& o) { o.padding_mode = -1; }},
      {"padding_mode", [](Options& o) { o.padding_mode = 4; }},
      {"padding", [](Options& o) { o.padding_mode = ASKEW_PADDING_SAME; }},
      {"allow_tf32", [](Options& o) { o.allow_tf32 = 2; }},
      {"output_padding", [](Options& o) { o.output_padding[0] = 1; }},
      {"output_padding", [](Options& o) { o.output_padding[1] = -1; }},
      {"stride", [](Options& o) { o.stride[0] = 0; }},
      {"stride", [](Options& o) { o.stride[1] = kMinInt; }},
      {"dilation", [](Options& o) { o.dilation[0] = -1; }},
      {"dilation", [](Options& o) { o.dilation[1] = 0; }},
      {"dilation", [](Options& o) { o.dilation[0] = kMaxInt; }},
      {"padding", [](Options& o) { o.padding[0] = -1; }},
      {"padding", [](Options& o) { o.padding[3] = kMinInt; }},
      {"padding", [](Options& o) { o.padding[1] = o.padding[3] = kMaxInt; }},
      {"padding", [](Options& o) { o.padding[2] = int64_t{1} << 32; }},
  };
  if (kind == Kind::kTransposed) {
    all.push_back({"padding", [](Options& o) { o.padding[0] = 6; }});  // No row is left.
    all.push_back({"stride", [](Options& o) { o.stride[1] = kMaxInt; }});
    all.push_back({"output_padding", [](Options& o) {
                     o = ASKEW_CONV2D_OPTIONS_INIT;
                     o.stride[0] = 2;
                     o.output_padding[0] = 1;
                     o.padding_mode = ASKEW_PADDING_CAUSAL;
                   }});
    return all;
  }
  // The formula for the output's size gives 0, or 1 if the division rounds towards zero.
  all.push_back({"input: expected a height with padding of at least 9", [](Options& o) {
                   o.dilation[0] = 4;
                   o.stride[0] = 3;
                 }});
  if (kind != Kind::kConv) all.push_back({"groups", [](Options& o) { o.groups = 4; }});
  return all;
}

TEST_CASE("bad options are refused, by the shape queries too", "[errors]") {
  const Kind kind = GENERATE(from_range(kKinds));
  const Pass pass = GENERATE(from_range(kPasses));
  Call call(small_case(kind), pass);
  const askew_conv2d_options good = call.options;
  int64_t row = 0;
  for (const auto& [name, spoil] : bad_options(kind)) {
    INFO("row " << row++);
    call.options = good;
    spoil(call.options);
    CHECK(refuses(call, {name}));
    askew_shape shape = to_shape({7});
    CHECK(is_refused(call.query_shape(&shape), name));
    CHECK(to_dims(shape) == Dims{7});
  }
}

TEST_CASE("sizes that overflow are refused", "[errors]") {
  const Dims kernel = {1, 1, 1, 1};
  const auto [input, weight] = GENERATE_COPY(table<Dims, Dims>({
      {{1, 1, kMaxInt, 1}, kernel},
      {{1, 1, (1 << 30) + 1, 1}, kernel},
      {{-1, 1, 1, 1}, kernel},
      {{kMaxInt / 2, 1, 4, 4}, kernel},
      {{1, 1, 1, 1}, {1, 1, kMaxInt, kMaxInt}},
  }));
  const askew_shape input_shape = to_shape(input);
  const askew_shape weight_shape = to_shape(weight);
  askew_shape output{};
  for (const auto query : {askew_conv2d_output_shape, askew_depthwise_conv2d_output_shape,
                           askew_conv_transpose2d_output_shape}) {
    CHECK(is_refused(query(&input_shape, &weight_shape, nullptr, &output), "expected"));
  }

  // Each argument fits, but the output does not.
  const askew_shape images = to_shape({1 << 30, 1, 1 << 10, 1 << 10});
  const askew_shape kernels = to_shape({1 << 30, 1, 1, 1});
  CHECK(is_refused(askew_conv2d_output_shape(&images, &kernels, nullptr, &output), "output"));
}

TEST_CASE("a layer for broadcast weights too large to copy is an error", "[errors]") {
  Call call(small_case(GENERATE(Kind::kConv, Kind::kDepthwise, Kind::kTransposed)), Pass::kLayer);
  call.replace("weight", make_view(call["weight"], 0, {1 << 24, 1 << 24, 3, 3}, {0, 0, 0, 0}));
  call.replace("bias", Tensor());
  Layer layer;
  CHECK(fails(call.create_layer(make_device_context(), layer), ASKEW_ERROR_OUT_OF_MEMORY, {}));
  CHECK(layer == nullptr);
}

TEST_CASE("a distant window neither wraps into the image nor costs memory", "[forward][backward]") {
  const Kind kind = GENERATE(Kind::kConv, Kind::kDepthwise, Kind::kSeparable);
  const Pass pass = GENERATE(Pass::kForward, Pass::kBackward);
  constexpr int64_t kFar = (1 << 28) + 1;
  const std::vector<Sizes> cases = {
      // Only the middle window, or only the middle tap, is in the image.
      {.kind = kind, .channels = 2, .image = {3, 3}, .window = square(kFar, kFar)},
      {.kind = kind, .channels = 2, .image = {3, 3}, .window = square(1, kFar, kFar)},
      // One window of one tap takes any stride and dilation.
      {.kind = kind,
       .channels = 2,
       .image = {3, 3},
       .kernel = {1, 1},
       .window = square(kMaxInt, 0, kMaxInt)},
  };
  Random random(1);
  for (const Sizes& sizes : cases) {
    const Case which = random_case(sizes, random);
    for (const Format& format : {Format{}, kChannelsLast}) {
      CHECK(matches_reference(which, pass, {.format = format}));
    }
  }
}

}  // namespace
}  // namespace askew::test::conv
