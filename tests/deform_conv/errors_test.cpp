// Bad arguments: each gives a code and a message that names it, and leaves the output untouched.
#include <string>
#include <string_view>
#include <vector>

#include "deform_conv/backward_call.h"
#include "deform_conv/call.h"
#include "deform_conv/cases.h"
#include "support/catch.h"
#include "support/refusals.h"

namespace askew::test::deform_conv {
namespace {

// input [1,4,4,4], offset [1,18,4,4], weight [6,2,3,3], bias [6], mask [1,9,4,4], output [1,6,4,4].
constexpr Sizes kSizes{.channels = 4, .outputs = 6, .image = {4, 4}, .groups = 2};

// A valid call, whose arguments a test then spoils.
class BadCall : public Substitutes {
 public:
  BadCall() { must(call_.arguments.run(make_dry_run(context_))); }

  Arguments* operator->() { return &call_.arguments; }
  [[nodiscard]] const Context& context() const { return context_; }

  // Replaces the input called `name`.
  void set(std::string_view name, const askew_tensor* tensor) { input_named(name) = tensor; }
  Dims shape(std::string_view name) { return shape_of(input_named(name)); }

  // The one-shot call, its dry run and a layer all refuse, and mention `words`.
  void check_refused(std::string_view words) const {
    check_one_shot_refused(words);
    check_layer_refused(words);
  }

  void check_one_shot_refused(std::string_view words) const {
    CHECK(is_refused(call_.arguments.run(context_), words));
    CHECK(is_refused(call_.arguments.run(make_dry_run(context_)), words));
    check_untouched();
  }

  // Either making the layer or running it is refused.
  void check_layer_refused(std::string_view words) const {
    Layer layer;
    const askew_status created = call_.arguments.create_layer(context_, layer);
    CHECK((layer != nullptr) == (created == ASKEW_OK));
    CHECK(is_refused(layer ? call_.arguments.run(context_, layer) : created, words));
    check_untouched();
  }

 private:
  static Call make_call() {
    Random random(1);
    return {random_case(kSizes, random), ASKEW_DTYPE_FLOAT32};
  }

  const askew_tensor*& input_named(std::string_view name) {
    if (name == "input") return call_.arguments.input;
    if (name == "offset") return call_.arguments.offset;
    if (name == "weight") return call_.arguments.weight;
    return name == "bias" ? call_.arguments.bias : call_.arguments.mask;
  }

  void check_untouched() const {
    CHECK(call_.output.is_untouched(context_));
    CHECK(are_untouched(context_));
  }

  Context context_ = make_device_context();
  Call call_ = make_call();
};

TEST_CASE("null handles are refused") {
  BadCall call;
  SECTION("inputs") {
    const std::string name = GENERATE("input", "offset", "weight");
    call.set(name, nullptr);
    call.check_refused(name);
  }
  SECTION("output") {
    call->output = nullptr;
    call.check_refused("output");
  }
  SECTION("context and layer") {
    Layer layer;
    CHECK(is_refused(call->run(nullptr), "context"));
    CHECK(is_refused(call->create_layer(nullptr, layer), "context"));
    CHECK(is_refused(call->run(nullptr, call->make_layer(call.context())), "context"));
    CHECK(is_refused(call->run(call.context(), nullptr), "layer"));
    CHECK(is_refused(askew_deform_conv2d_layer_create(call.context().get(), call->weight, nullptr,
                                                      2, 1, nullptr, nullptr),
                     "layer"));
  }
}

TEST_CASE("a message gives the shape that was expected and the one that came") {
  BadCall call;
  call->offset = call.tensor({1, 18, 4, 5});
  call.check_refused("offset: expected [1,18,4,4], got [1,18,4,5]");
}

TEST_CASE("inputs of a wrong rank or shape are refused") {
  const auto [name, shapes] = GENERATE(table<std::string, std::vector<Dims>>({
      {"input",
       {{}, {4, 4, 4}, {1, 4, 4, 4, 1}, {1, 0, 4, 4}, {1, 4, 0, 4}, {1, 4, 4, 0}, {1, 5, 4, 4}}},
      {"weight",
       {{},
        {6, 2, 9},
        {6, 2, 3, 3, 1},
        {0, 2, 3, 3},
        {6, 0, 3, 3},
        {6, 2, 0, 3},
        {6, 2, 3, 0},
        {5, 2, 3, 3}}},
      {"offset",
       {{},
        {18, 4, 4},
        {1, 18, 4, 4, 1},
        {0, 18, 4, 4},
        {2, 18, 4, 4},
        {1, 0, 4, 4},
        {1, 9, 4, 4},
        {1, 19, 4, 4},
        {1, 54, 4, 4},
        {1, 144, 4, 4},
        {1, 18, 3, 4},
        {1, 18, 4, 1}}},
      {"mask",
       {{}, {9, 4, 4}, {2, 9, 4, 4}, {1, 0, 4, 4}, {1, 18, 4, 4}, {1, 9, 5, 4}, {1, 9, 4, 1}}},
      {"bias", {{}, {0}, {1}, {7}, {1, 6}}},
  }));
  for (const Dims& shape : shapes) {
    INFO(name << ' ' << to_text(shape));
    BadCall call;
    call.set(name, call.tensor(shape));
    call.check_refused(name);
  }
}

TEST_CASE("an output of a wrong rank or shape is refused") {
  const Dims shape =
      GENERATE(Dims{}, Dims{6, 4, 4}, Dims{1, 6, 4, 4, 1}, Dims{0, 6, 4, 4}, Dims{2, 6, 4, 4},
               Dims{1, 4, 4, 4}, Dims{1, 6, 5, 4}, Dims{1, 6, 4, 3});
  BadCall call;
  call->output = call.tensor(shape);
  call.check_refused("output: expected [1,6,4,4], got " + to_text(shape));
}

TEST_CASE("an empty batch is checked like any other") {
  BadCall call;
  call->input = call.tensor({0, 4, 4, 4});
  call->offset = call.tensor({0, 18, 4, 5});
  call->mask = nullptr;
  call->output = call.tensor({0, 6, 4, 4});
  call.check_refused("offset");
}

TEST_CASE("mixed types are refused") {
  const askew_dtype dtype = GENERATE(ASKEW_DTYPE_FLOAT64, ASKEW_DTYPE_FLOAT16, ASKEW_DTYPE_INT32);
  BadCall call;
  SECTION("inputs") {
    const std::string name = GENERATE("offset", "bias", "mask");
    call.set(name, call.tensor(call.shape(name), dtype));
    call.check_refused(name);
  }
  SECTION("weight") {
    call->weight = call.tensor(kSizes.weight(), dtype);
    call.check_one_shot_refused("weight");
  }
  SECTION("output") {
    call->output = call.tensor(kSizes.output(), dtype);
    call.check_refused("output");
  }
}

TEST_CASE("integer tensors are refused") {
  BadCall call;
  for (const char* name : {"input", "offset", "weight", "bias", "mask"}) {
    call.set(name, call.tensor(call.shape(name), ASKEW_DTYPE_INT32));
  }
  call->output = call.tensor(kSizes.output(), ASKEW_DTYPE_INT32);
  call.check_refused("int32");
}

TEST_CASE("bad strides, dilations and paddings are refused") {
  BadCall call;
  const int axis = GENERATE(0, 1);
  SECTION("stride") {
    call->options.stride[axis] = GENERATE(int64_t{0}, -1, kMinInt);
    call.check_refused("stride");
  }
  SECTION("dilation") {
    call->options.dilation[axis] = GENERATE(int64_t{0}, -1, kMinInt, kMaxInt, kMaxInt / 2 + 1);
    call.check_refused("dilation");
  }
  SECTION("padding") {
    const int side = GENERATE(0, 2);
    call->options.padding[axis + side] = GENERATE(int64_t{-1}, kMinInt, kMaxInt, kMaxInt - 4);
    call.check_refused("padding");
  }
  SECTION("a kernel that reaches beyond the padded image") {
    // The formula for the output's size gives 0, or 1 if the division rounds towards zero.
    call->options.dilation[axis] = 3;
    call->options.stride[axis] = 2;
    call.check_refused("input");
  }
}

TEST_CASE("a layer refuses groups that do not fit") {
  BadCall call;
  SECTION("groups") {
    call->groups = GENERATE(int64_t{0}, -1, 4, kMaxInt, kMinInt);
    call.check_layer_refused("groups");
  }
  SECTION("offset groups") {
    call->offset_groups = GENERATE(int64_t{0}, -1, 3, 8, kMaxInt, kMinInt);
    call.check_layer_refused("offset_groups");
  }
  SECTION("an input that disagrees with its groups") {
    call->groups = GENERATE(1, 3);
    call.check_layer_refused("input");
  }
  SECTION("offsets that disagree with its offset groups") {
    call->offset_groups = 2;
    call.check_layer_refused("offset");
  }
}

TEST_CASE("an output that cannot be written safely is refused") {
  BadCall call;
  askew_tensor* buffer = call.tensor({1000});
  SECTION("read-only") {
    const Tensor output = borrow(askew_tensor_data(buffer), ASKEW_DTYPE_FLOAT32, kSizes.output(),
                                 {}, ASKEW_ACCESS_READ_ONLY, backend::device());
    call->output = output.get();
    call.check_refused("output");
  }
  SECTION("overlapping itself") {
    const Dims strides = GENERATE(Dims{96, 0, 4, 1}, Dims{96, 15, 4, 1}, Dims{96, 16, 1, 1});
    const Tensor output = make_view(buffer, 0, kSizes.output(), strides);
    call->output = output.get();
    call.check_refused("output");
  }
  SECTION("sharing its last element with an input") {
    const std::string name = GENERATE("input", "offset", "weight", "bias", "mask");
    const Tensor output = make_view(buffer, 0, kSizes.output());
    const Tensor input = make_view(buffer, element_count(kSizes.output()) - 1, call.shape(name));
    call->output = output.get();
    call.set(name, input.get());
    call.check_one_shot_refused(name);
    if (name != "weight" && name != "bias") call.check_layer_refused(name);
  }
}

TEST_CASE("a tensor on another device is refused") {
  const std::string name = GENERATE("input", "offset", "weight", "bias", "mask");
  BadCall call;
  const Dims shape = call.shape(name);
  const Tensor foreign = borrow(askew_tensor_data(call.tensor(shape)), ASKEW_DTYPE_FLOAT32, shape,
                                {}, ASKEW_ACCESS_READ_ONLY, another_device());
  call.set(name, foreign.get());
  call.check_refused(name);
}

TEST_CASE("a layer for broadcast weights too large to copy is an error") {
  BadCall call;
  const Tensor weight = make_view(call.tensor({1}), 0, {1 << 24, 1 << 24, 3, 3}, {0, 0, 0, 0});
  call->weight = weight.get();
  call->bias = nullptr;
  Layer layer;
  CHECK(fails(call->create_layer(call.context(), layer), ASKEW_ERROR_OUT_OF_MEMORY, {}));
  CHECK(layer == nullptr);
}

TEST_CASE("the shape queries refuse what the calls refuse") {
  const askew_shape input = to_shape(kSizes.input());
  const askew_shape weight = to_shape(kSizes.weight());
  askew_shape output = to_shape({7});
  BadCall call;
  const Layer layer = call->make_layer(call.context());
  const auto query = askew_deform_conv2d_output_shape;
  const auto layer_query = askew_deform_conv2d_layer_output_shape;

  CHECK(is_refused(query(nullptr, &weight, nullptr, &output), "input"));
  CHECK(is_refused(query(&input, nullptr, nullptr, &output), "weight"));
  CHECK(is_refused(query(&input, &weight, nullptr, nullptr), "output"));
  CHECK(is_refused(layer_query(nullptr, &input, &output), "layer"));
  CHECK(is_refused(layer_query(layer.get(), nullptr, &output), "input"));
  CHECK(is_refused(layer_query(layer.get(), &input, nullptr), "output"));

  for (const askew_shape& bad :
       {askew_shape{-1, {}}, askew_shape{9, {}}, to_shape({4, 4, 4}), to_shape({-1, 4, 4, 4}),
        to_shape({1, 5, 4, 4}), to_shape({1, 4, 0, 4}), to_shape({1, 4, kMaxInt, 4}),
        to_shape({1, 4, kMaxInt / 2, kMaxInt / 2})}) {
    INFO("rank " << bad.rank << ", sizes " << to_text({bad.sizes, bad.sizes + 4}));
    CHECK(is_refused(query(&bad, &weight, &call->options, &output), "input"));
    CHECK(is_refused(layer_query(layer.get(), &bad, &output), "input"));
  }

  // Each side of the output fits in 64 bits, but their product does not.
  call->options.padding[0] = call->options.padding[1] = int64_t{1} << 40;
  CHECK(fails(query(&input, &weight, &call->options, &output), ASKEW_ERROR_INVALID_ARGUMENT, {}));
  CHECK(to_dims(output) == Dims{7});
}

TEST_CASE("the backward pass refuses bad arguments, and writes nothing", "[backward][errors]") {
  Random random(1);
  BackwardCase which = random_backward_case(
      {.batch = 2, .channels = 4, .outputs = 6, .image = {4, 5}, .groups = 2}, random);
  Backward backward(which, ASKEW_DTYPE_FLOAT32);

  SECTION("null handles") {
    CHECK(is_refused(backward.run(nullptr), "context"));
    for (const char* name : {"grad_output", "input", "offset", "weight"}) {
      backward.replace(name, Tensor());
      CHECK(refuses(backward, {name}));
    }
  }
  SECTION("the gradient of a mask that is not there") {
    backward.replace("mask", Tensor());
    CHECK(refuses(backward, {"grad_mask"}));
  }
  SECTION("types, devices and overlaps") { CHECK(refuses_unfit_tensors(backward)); }
  SECTION("shapes that follow from the others") {
    for (const std::string& name : all_gradients()) CHECK(refuses_other_shapes(backward, name));
    CHECK(refuses_other_shapes(backward, "grad_output"));
    CHECK(refuses_other_shapes(backward, "mask"));
  }
  SECTION("the other shapes") {
    const auto [name, shape] = GENERATE(table<std::string, Dims>({
        {"input", {4, 4, 5}},
        {"input", {2, 4, 0, 5}},
        {"input", {2, 5, 4, 5}},
        {"weight", {6, 2, 9}},
        {"weight", {5, 2, 3, 3}},
        {"weight", {6, 2, 0, 3}},
        {"weight", {6, 2, 7, 3}},
        {"offset", {18, 4, 5}},
        {"offset", {1, 18, 4, 5}},
        {"offset", {2, 54, 4, 5}},
        {"offset", {2, 18, 5, 4}},
    }));
    backward.replace(name, shape);
    CHECK(refuses(backward, {shape == Dims{6, 2, 7, 3} ? "expected" : name}));
  }
  SECTION("options") {
    askew_deform_conv2d_options& options = backward.options;
    for (const double scale : {kNan, kInfinity, -kInfinity}) {
      CHECK(refuses_with(backward, options.scale, scale, {"scale"}));
    }
    CHECK(refuses_with(backward, options.accumulate, 2, {"accumulate"}));
    CHECK(refuses_with(backward, options.stride[1], 0, {"stride"}));
    CHECK(refuses_with(backward, options.dilation[0], kMaxInt, {"dilation"}));
    CHECK(refuses_with(backward, options.padding[2], -1, {"padding"}));
  }
  SECTION("even when no gradient is wanted") {
    Backward none(which, ASKEW_DTYPE_FLOAT32, {}, {.wanted = Names{}});
    CHECK(refuses_other_shapes(none, "grad_output"));
  }
}

}  // namespace
}  // namespace askew::test::deform_conv
