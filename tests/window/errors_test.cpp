// The size queries, and bad arguments of them and of the operators.
#include <algorithm>
#include <iterator>
#include <string>

#include "support/catch.h"
#include "window/calls.h"

namespace askew::test::window {
namespace {

// One axis of a size query.
struct Query {
  int64_t size;
  int64_t kernel;
  int64_t stride = 1;
  int64_t dilation = 1;
  askew_padding mode = ASKEW_PADDING_EXPLICIT;
  int64_t before = 0;
  int64_t after = 0;
  int64_t output_padding = 0;

  askew_status ask(bool transposed, askew_window_size& result) const {
    askew_window_options options = to_options({{kernel}, {stride}, {before}, {after}, {dilation}});
    options.padding_mode = mode;
    const askew_shape shape = {1, {size}};
    return transposed ? askew_conv_transpose_size(&shape, &options, &output_padding, &result)
                      : askew_conv_size(&shape, &options, &result);
  }

  // The output, the padding before and after, and the output padding.
  [[nodiscard]] Dims answer(bool transposed) const {
    askew_window_size result;
    must(ask(transposed, result));
    return {result.output[0], result.padding[0], result.padding[1], result.output_padding[0]};
  }

  Verdict is_refused_for(bool transposed, const char* words) const {
    askew_window_size result;
    return is_refused(ask(transposed, result), words);
  }
};

TEST_CASE("sizes and padding are those worked out by hand") {
  CHECK(Query{5, 3, 1, 1, ASKEW_PADDING_EXPLICIT, 1, 1}.answer(false) == Dims{5, 1, 1, 0});
  CHECK(Query{8, 3, 2, 2, ASKEW_PADDING_VALID}.answer(false) == Dims{2, 0, 0, 0});
  CHECK(Query{4, 2, 1, 1, ASKEW_PADDING_SAME}.answer(false) == Dims{4, 0, 1, 0});
  CHECK(Query{8, 5, 2, 1, ASKEW_PADDING_SAME}.answer(false) == Dims{4, 1, 2, 0});
  CHECK(Query{5, 3, 2, 2, ASKEW_PADDING_SAME}.answer(false) == Dims{3, 2, 2, 0});
  CHECK(Query{8, 1, 4, 1, ASKEW_PADDING_SAME}.answer(false) == Dims{2, 0, 0, 0});
  CHECK(Query{5, 3, 1, 2, ASKEW_PADDING_CAUSAL}.answer(false) == Dims{5, 4, 0, 0});
  CHECK(Query{kMaxInt - 1, 2}.answer(false) == Dims{kMaxInt - 2, 0, 0, 0});

  CHECK(Query{4, 3, 2, 1, ASKEW_PADDING_EXPLICIT, 1, 2, 1}.answer(true) == Dims{7, 1, 2, 1});
  CHECK(Query{4, 2, 1, 3, ASKEW_PADDING_VALID, 0, 0, 2}.answer(true) == Dims{9, 0, 0, 2});
  CHECK(Query{4, 5, 2, 1, ASKEW_PADDING_SAME}.answer(true) == Dims{8, 1, 2, 0});
  CHECK(Query{4, 1, 3, 1, ASKEW_PADDING_SAME}.answer(true) == Dims{12, 0, 0, 2});
  CHECK(Query{4, 3, 2, 1, ASKEW_PADDING_CAUSAL}.answer(true) == Dims{8, 2, 0, 1});
}

TEST_CASE("a query of several axes lists all the begins, then all the ends") {
  askew_pool_options options = ASKEW_POOL_OPTIONS_INIT;
  std::ranges::copy(Dims{2, 3, 4}, std::begin(options.kernel));
  options.padding_mode = ASKEW_PADDING_SAME;
  const askew_shape size = {3, {5, 7, 9}};
  askew_window_size result;
  REQUIRE(succeeds(askew_pool_size(&size, &options, &result)));
  CHECK(Dims(std::begin(result.output), std::end(result.output)) == Dims{3, 3, 3});
  CHECK(Dims(std::begin(result.padding), std::end(result.padding)) == Dims{0, 1, 1, 1, 1, 2});
}

TEST_CASE("the size queries refuse what has no answer") {
  for (const bool transposed : {false, true}) {
    CHECK(Query{0, 1}.is_refused_for(transposed, "size: expected 1 to 3 sizes"));
    CHECK(Query{5, 0}.is_refused_for(transposed, "kernel: expected at least 1, got 0"));
    CHECK(Query{5, 1, 0}.is_refused_for(transposed, "stride: expected at least 1, got 0"));
    CHECK(Query{5, 1, 1, -1}.is_refused_for(transposed, "dilation: expected at least 1, got -1"));
    CHECK(Query{5, 1, 1, 1, 4}.is_refused_for(transposed, "padding_mode"));
    CHECK(Query{5, 1, 1, 1, 0, -1}.is_refused_for(transposed, "padding: expected at least 0"));
    CHECK(
        Query{5, 1, 1, 1, ASKEW_PADDING_SAME, 1}.is_refused_for(transposed, "padding: expected 0"));
    CHECK(Query{5, 3, 1, kMaxInt}.is_refused_for(transposed, "overflow"));
  }
  CHECK(Query{2, 4, 1, 1, 0, 1}.is_refused_for(false, "at least 4, for the kernel's 4 taps"));
  CHECK(Query{5, 1, 1, 1, 0, kMaxInt, kMaxInt}.is_refused_for(false, "overflow"));
  CHECK(Query{5, 1, kMaxInt}.is_refused_for(true, "overflow"));
  CHECK(Query{2, 2, 1, 1, 0, 1, 2}.is_refused_for(true, "padding: expected less in all"));
  CHECK(Query{5, 3, 2, 1, 0, 0, 0, 2}.is_refused_for(true, "output_padding"));
  CHECK(Query{5, 3, 2, 1, ASKEW_PADDING_SAME, 0, 0, 1}.is_refused_for(true, "output_padding"));

  const askew_window_options options = to_options(even_window(2, 1, 1));
  const askew_shape one = {1, {4}};
  const askew_shape two = {2, {4, 4}};
  const askew_shape four = {4, {4, 4, 4, 4}};
  askew_window_size result;
  CHECK(is_refused(askew_conv_size(&one, &options, &result), "kernel: expected 1 entries"));
  CHECK(is_refused(askew_conv_size(&four, &options, &result), "size"));
  CHECK(is_refused(askew_conv_size(nullptr, &options, &result), "size"));
  CHECK(is_refused(askew_conv_size(&two, nullptr, &result), "kernel"));
  CHECK(is_refused(askew_conv_size(&two, &options, nullptr), "result"));
}

TEST_CASE("weights and tensors have the shapes of their layouts") {
  const askew_shape size = {3, {2, 3, 5}};
  askew_shape shape;
  const auto weight = [&](askew_weight_layout layout) {
    must(askew_weight_shape(8, 14, &size, 2, layout, &shape));
    return to_dims(shape);
  };
  CHECK(weight(ASKEW_WEIGHT_LAYOUT_OIHW) == Dims{8, 7, 2, 3, 5});
  CHECK(weight(ASKEW_WEIGHT_LAYOUT_HWIO) == Dims{2, 3, 5, 7, 8});
  CHECK(weight(ASKEW_WEIGHT_LAYOUT_OHWI) == Dims{8, 2, 3, 5, 7});
  CHECK(
      is_refused(askew_weight_shape(8, 14, &size, 4, ASKEW_WEIGHT_LAYOUT_OIHW, &shape), "groups"));
  CHECK(
      is_refused(askew_weight_shape(8, 14, &size, 0, ASKEW_WEIGHT_LAYOUT_OIHW, &shape), "groups"));
  CHECK(is_refused(askew_weight_shape(8, 14, &size, 1, 0, &shape), "weight_layout"));

  must(askew_window_tensor_shape(0, 7, &size, 1, &shape));
  CHECK(to_dims(shape) == Dims{0, 2, 3, 5, 7});
  must(askew_window_tensor_shape(4, 7, &size, 0, &shape));
  CHECK(to_dims(shape) == Dims{4, 7, 2, 3, 5});
  CHECK(is_refused(askew_window_tensor_shape(1, 0, &size, 0, &shape), "channels"));
  CHECK(is_refused(askew_window_tensor_shape(kMaxInt, 7, &size, 0, &shape), "overflow"));
}

TEST_CASE("the shape of an upsampling's input follows from its output's") {
  askew_upsample_options options = ASKEW_UPSAMPLE_OPTIONS_INIT;
  std::ranges::copy(Dims{2, 3}, std::begin(options.factors));
  askew_shape input{};
  const auto query = [&](const Dims& grad_output) {
    const askew_shape given = to_shape(grad_output);
    return askew_upsample_input_shape(&given, &options, &input);
  };
  REQUIRE(succeeds(query({5, 6, 12, 18})));
  CHECK(to_dims(input) == Dims{5, 6, 6, 6});
  options.layout = ASKEW_LAYOUT_NHWC;
  REQUIRE(succeeds(query({5, 6, 12, 18})));
  CHECK(to_dims(input) == Dims{5, 3, 4, 18});

  CHECK(is_refused(query({5, 6, 13, 18}), "does not divide 13"));
  CHECK(is_refused(query({6, 12, 18}), "grad_output"));
  CHECK(is_refused(askew_upsample_input_shape(nullptr, &options, &input), "grad_output"));
  CHECK(to_dims(input) == Dims{5, 3, 4, 18});
}

TEST_CASE("the sums of columns have the size that is given, if the columns fit it") {
  const bool flat = GENERATE(true, false);
  const auto query = flat ? askew_col2im_output_shape : askew_col2vol_output_shape;
  // The kernel is left to the columns. At a stride of 2, 3 taps give 2 outputs for a side of 5 or
  // 6, and 2 taps give 4 for one of 8 or 9.
  const askew_window_options options = to_options(even_window(flat ? 2 : 3, 0, 2));
  const askew_shape columns =
      to_shape(flat ? Dims{7, 4, 3, 2, 2, 4} : Dims{7, 4, 3, 3, 2, 2, 2, 4});
  askew_shape size = to_shape(flat ? Dims{6, 9} : Dims{5, 6, 9});
  const Dims want = flat ? Dims{7, 4, 6, 9} : Dims{7, 4, 5, 6, 9};
  askew_shape sums{};
  REQUIRE(succeeds(query(&columns, &size, &options, &sums)));
  CHECK(to_dims(sums) == want);

  CHECK(is_refused(query(nullptr, &size, &options, &sums), "columns"));
  CHECK(is_refused(query(&columns, nullptr, &options, &sums), "size"));
  CHECK(is_refused(query(&columns, &size, &options, nullptr), flat ? "image" : "volume"));
  size.sizes[0] = 7;
  CHECK(
      is_refused(query(&columns, &size, &options, &sums),
                 flat ? "columns: expected [7,4,3,2,3,4]" : "columns: expected [7,4,3,3,2,3,2,4]"));
  size.rank = 1;
  CHECK(is_refused(query(&columns, &size, &options, &sums), "size: expected"));
  CHECK(to_dims(sums) == want);
}

TEST_CASE("every operator refuses unfit tensors") {
  Random random(1);
  for (const Dims& shape : {Dims{2, 3, 4, 5}, Dims{2, 3, 3, 4, 5}}) {
    for (const auto& call : all_calls(shape, even_window(shape.size() - 2, 2, 1), {}, random)) {
      CHECK(refuses_unfit_tensors(*call));
      const std::string output = call->outputs().at(0);
      // Sums of columns take their size from their output, and 8 axes leave no room for another.
      if (output != "image" && output != "volume" && shape_of((*call)[output]).size() < 8) {
        CHECK(refuses_other_shapes(*call, output));
      }
      for (const std::string& input : call->inputs()) {
        call->replace(input, Dims{2, 3, 4});
        CHECK(refuses(*call, {input + ": expected", "[2,3,4]"}));
        call->replace(input, Tensor());
        CHECK(refuses(*call, {input, "NULL"}));
      }
    }
  }
}

TEST_CASE("pooling refuses bad options") {
  Random random(1);
  const Calls calls =
      pooling_calls({2, 3, 4, 5}, even_window(2, 2, 1), {Pooling::kPnorm}, {}, random);
  CHECK(refuses_other_shapes(*calls[1], "grad_output"));
  for (const auto& call : calls) {
    askew_pool_options& options = call->pool_options;
    CHECK(refuses_with(*call, options.kind, 0, {"kind"}));
    CHECK(refuses_with(*call, options.kind, 4, {"kind"}));
    CHECK(refuses_with(*call, options.kernel[0], 0, {"kernel", "got 0"}));
    CHECK(refuses_with(*call, options.kernel[1], 6, {"width", "at least 6", "got 5"}));
    CHECK(refuses_with(*call, options.kernel[2], 1, {"kernel", "2 entries"}));
    CHECK(refuses_with(*call, options.stride[1], -1, {"stride", "got -1"}));
    CHECK(refuses_with(*call, options.padding[3], -1, {"padding", "got -1"}));
    CHECK(refuses_with(*call, options.padding[4], 1, {"padding", "4 entries"}));
    CHECK(refuses_with(*call, options.padding[0], kMaxInt - 10, {"output", "overflow"}));
    CHECK(refuses_with(*call, options.dilation[0], 0, {"dilation"}));
    CHECK(refuses_with(*call, options.layout, ASKEW_LAYOUT_NCHW4, {"layout"}));
    CHECK(refuses_with(*call, options.layout, ASKEW_LAYOUT_NDHWC, {"[N,D,H,W,C]", "[2,3,4,5]"}));
    CHECK(refuses_with(*call, options.include_padding, 2, {"include_padding"}));
    CHECK(refuses_with(*call, options.p, 0.5, {"p: expected", "0.5"}));
    CHECK(refuses_with(*call, options.p, kInfinity, {"p: expected"}));
    CHECK(refuses_with(*call, options.p, kNan, {"p: expected"}));
    call->replace("input", Dims{2, 0, 4, 5});
    CHECK(refuses(*call, {"input", "at least 1"}));
  }
}

TEST_CASE("upsampling and columns refuse what does not fit") {
  Random random(1);
  const Calls upsampling = upsampling_calls({1, 2, 3, 4}, {2, 2}, {}, random);
  for (const auto& call : upsampling) {
    call->upsample_options.factors[1] = 0;
    CHECK(refuses(*call, {"factors: expected at least 1"}));
    call->upsample_options.factors[1] = kMaxInt;
  }
  CHECK(refuses(*upsampling[0], {"factors", "overflow"}));
  CHECK(refuses(*upsampling[1], {"grad_output", "does not divide 8"}));

  const Calls columns = columns_calls({1, 2, 3, 4}, even_window(2, 2, 1), {}, random);
  Call& sums = *columns[1];
  sums.window_options.kernel[0] = sums.window_options.kernel[1] = 0;
  CHECK(sums.matches_reference());
  sums.reset();
  sums.replace("image", Dims{1, 2, 3, 5});
  CHECK(refuses(sums, {"columns: expected [1,2,2,2,2,4]", "got [1,2,2,2,2,3]"}));
  sums.replace("image", Dims{1, 3, 3, 4});
  CHECK(refuses(sums, {"image: expected [1,2,3,4]"}));
  sums.window_options.kernel[0] = 3;
  CHECK(refuses(sums, {"columns: expected [1,2,3,2,1,3]"}));
}

}  // namespace
}  // namespace askew::test::window
