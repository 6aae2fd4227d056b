// Shape queries, defaults, prepared layers, shared buffers and scratch limits.
#include <algorithm>
#include <string>

#include "deform_conv/backward_call.h"
#include "deform_conv/call.h"
#include "deform_conv/cases.h"
#include "support/catch.h"
#include "support/typed_trials.h"

namespace askew::test::deform_conv {
namespace {

constexpr Sizes kSizes{.batch = 2, .channels = 6, .outputs = 6, .image = {5, 7}};

TEST_CASE("both shape queries give the output's shape") {
  const Context context = make_device_context();
  for_each_trial(50, [&](Random& random) {
    Sizes sizes = random_sizes(random);
    sizes.batch = random.integer(0, 2);
    const Call call(random_case(sizes, random), ASKEW_DTYPE_FLOAT32);
    const askew_shape input = to_shape(sizes.input());
    const askew_shape weight = to_shape(sizes.weight());
    INFO(sizes);

    askew_shape output{};
    must(askew_deform_conv2d_output_shape(&input, &weight, &call.arguments.options, &output));
    REQUIRE(to_dims(output) == sizes.output());

    output = {};
    const Layer layer = call.arguments.make_layer(context);
    must(askew_deform_conv2d_layer_output_shape(layer.get(), &input, &output));
    REQUIRE(to_dims(output) == sizes.output());
  });
}

TEST_CASE("null options mean stride 1, no padding and dilation 1") {
  const Context context = make_device_context();
  Random random(1);
  const DeformConv conv = random_case({.channels = 2, .image = {5, 6}, .window = {}}, random);
  const Call call(conv, ASKEW_DTYPE_FLOAT32);
  Layer layer;
  SECTION("one-shot") {
    must(askew_deform_conv2d(context.get(), call.input.get(), call.offset.get(), call.weight.get(),
                             call.bias.get(), call.mask.get(), nullptr, call.output.get()));
  }
  SECTION("layer") {
    must(askew_deform_conv2d_layer_create(context.get(), call.weight.get(), call.bias.get(), 1, 1,
                                          nullptr, Out(layer)));
    must(call.arguments.run(context, layer));
  }
  CHECK(is_close(call.output.fetch(context), expected(conv, ASKEW_DTYPE_FLOAT32),
                 tolerance(conv, ASKEW_DTYPE_FLOAT32)));
}

TEST_CASE("a layer outlives its weight, bias, options and context") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  Random random(1);
  const DeformConv conv = random_case(kSizes, random);
  Layer layer;
  {
    const Context maker = make_device_context();
    const Call temporary(conv, dtype);
    layer = temporary.arguments.make_layer(maker);
  }
  // Different values, in case they are given the memory that was just freed.
  const Call decoy(random_case(kSizes, random), dtype);
  const Context context = make_device_context();
  const Call call(conv, dtype);
  REQUIRE(succeeds(call.arguments.run(context, layer)));
  CHECK(is_close(call.output.fetch(context), expected(conv, dtype), tolerance(conv, dtype)));
}

TEST_CASE("a one-shot call sees weights that changed in place, and a layer does not") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Context context = make_device_context();
  Random random(1);
  const DeformConv before = random_case(kSizes, random);
  DeformConv after = before;
  after.weight = random.reals(kSizes.weight(), -0.5, 0.5);
  const auto weight = DeviceTensor::writable(before.weight, dtype);
  Call call(after, dtype);
  call.arguments.weight = weight.get();
  const Layer layer = call.arguments.make_layer(context);
  must(call.arguments.run(context));
  must(askew_tensor_copy(context.get(), call.weight.get(), weight.get()));

  must(call.arguments.run(context));
  CHECK(is_close(call.output.fetch(context), expected(after, dtype), tolerance(after, dtype)));
  must(call.arguments.run(context, layer));
  CHECK(is_close(call.output.fetch(context), expected(before, dtype), tolerance(before, dtype)));
}

TEST_CASE("one layer serves any batch and image, with or without a mask") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Context context = make_device_context();
  Random weights(0);
  const DeformConv first = random_case(kSizes, weights);
  const Call prepared(first, dtype);
  const Layer layer = prepared.arguments.make_layer(context);
  for_each_trial(trials_for(dtype, 20), [&](Random& random) {
    Sizes sizes = kSizes;
    sizes.batch = random.integer(0, 3);
    sizes.image = {random.integer(1, 20), random.integer(1, 20)};
    DeformConv conv = random_case(sizes, random);
    conv.weight = first.weight;
    conv.bias = first.bias;
    if (random.one_in(2)) conv.mask.reset();
    const Call call(conv, dtype, Layouts::random(random));
    INFO(sizes);
    must(call.arguments.run(context, layer));
    REQUIRE(is_close(call.output.fetch(context), expected(conv, dtype), tolerance(conv, dtype)));
  });
}

TEST_CASE("input and output may be interleaved channel slices of one buffer") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Layout layout = GENERATE(Layout::kPlanar, Layout::kChannelsLast);
  const Context context = make_device_context();
  Random random(1);
  DeformConv conv = random_case(kSizes, random);
  const auto buffer = DeviceTensor::writable(random.reals({2, 12, 5, 7}, -1, 1), dtype, layout);
  const auto half = [&](int64_t which) {
    const Array both = buffer.fetch(context);
    Array channels(kSizes.input());
    const int64_t image = channels.count() / 2;
    for (int64_t i = 0; i < channels.count(); ++i) {
      channels[i] = both[i + (i / image + which) * image];
    }
    return channels;
  };
  conv.input = half(0);

  const Dims strides = strides_of(buffer.get());
  const Tensor input = make_view(buffer.get(), 0, kSizes.input(), strides);
  const Tensor output = make_view(buffer.get(), 6 * strides[1], kSizes.output(), strides);
  Call call(conv, dtype);
  call.arguments.input = input.get();
  call.arguments.output = output.get();
  REQUIRE(succeeds(call.arguments.run(context)));
  CHECK(is_identical(half(0), conv.input));
  CHECK(is_close(half(1), expected(conv, dtype), tolerance(conv, dtype)));
}

// The first number in the last error.
int64_t bytes_needed() {
  const std::string message = askew_last_error();
  return std::stoll(message.substr(message.find_first_of("0123456789")));
}

TEST_CASE("under a scratch limit, a call gives the same bits or states what it needs") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for_each_trial(trials_for(dtype, 24), [&](Random& random) {
    Sizes sizes = random.one_in(3) ? random_many_group_sizes(random) : random_sizes(random);
    if (random.one_in(3)) sizes.image = {sizes.image[0] + 40, sizes.image[1] + 40};
    const DeformConv conv = random_case(sizes, random);
    const Layouts layouts = Layouts::random(random);
    const bool use_layer = random.one_in(2);
    const Context unlimited = make_device_context();
    const Array want = (use_layer ? run_layer : run_once)(unlimited, conv, dtype, layouts);
    INFO(sizes << "; " << layouts << "; layer " << use_layer);
    REQUIRE(is_close(want, expected(conv, dtype), tolerance(conv, dtype)));

    const int64_t peak = askew_context_scratch_peak(unlimited.get());
    for (int64_t limit : {peak, peak - 1, peak / 2, peak / 8, int64_t{1}}) {
      if (limit < 1) continue;
      const Context context = make_device_context();
      const Call call(conv, dtype, layouts);
      const Layer layer = call.arguments.make_layer(unlimited);
      const auto run_under = [&](int64_t bytes) {
        must(askew_context_set_scratch_limit(context.get(), bytes));
        return use_layer ? call.arguments.run(context, layer) : call.arguments.run(context);
      };
      INFO("limit " << limit << " of " << peak);
      if (const askew_status status = run_under(limit); status != ASKEW_OK) {
        REQUIRE(fails(status, ASKEW_ERROR_SCRATCH_LIMIT, {"bytes"}));
        const int64_t needed = bytes_needed();
        REQUIRE(needed > limit);
        REQUIRE(needed <= peak);
        REQUIRE(call.output.is_untouched(context));
        limit = needed;
        REQUIRE(succeeds(run_under(limit)));
      }
      REQUIRE(askew_context_scratch_peak(context.get()) <= limit);
      REQUIRE(is_identical(call.output.fetch(context), want));
    }
  });
}

TEST_CASE("a dry run foretells the scratch memory of a call, and writes nothing") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  for_each_trial(trials_for(dtype, 30), [&](Random& random) {
    const Sizes sizes = random_sizes(random);
    const DeformConv conv = random_case(sizes, random);
    const Call call(conv, dtype, Layouts::random(random));
    const Context context = make_device_context();
    const Context dry_run = make_dry_run(context);
    const Layer layer = random.one_in(2) ? call.arguments.make_layer(dry_run) : nullptr;
    const auto run = [&](const Context& on) {
      must(layer ? call.arguments.run(on, layer) : call.arguments.run(on));
      return askew_context_scratch_peak(on.get());
    };
    INFO(sizes);
    const int64_t foretold = run(dry_run);
    REQUIRE(call.output.is_untouched(context));
    REQUIRE(askew_context_scratch_size(context.get()) == 0);
    REQUIRE(run(context) == foretold);
    REQUIRE(is_close(call.output.fetch(context), expected(conv, dtype), tolerance(conv, dtype)));
  });
}

// The channels of `first`, then those of `second`.
Array joined(const Array& first, const Array& second) {
  Dims shape = first.shape();
  shape[1] += second.size(1);
  Array both(shape);
  auto next = both.begin();
  for (int64_t n = 0; n < shape[0]; ++n) {
    for (const Array* part : {&first, &second}) {
      const int64_t image = part->count() / shape[0];
      next = std::copy_n(part->begin() + n * image, image, next);
    }
  }
  return both;
}

TEST_CASE("offsets and mask may be slices of one tensor, as may their gradients", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Layout layout = GENERATE(Layout::kPlanar, Layout::kChannelsLast);
  const Context context = make_device_context();
  Random random(1);
  BackwardCase which = random_backward_case(kMixed, random);
  const Array both =
      joined(which.conv.offset, which.conv.mask.emplace(random.reals(kMixed.mask(), 0, 1)));
  const auto values = DeviceTensor::input(both, dtype, layout);
  const auto gradients = DeviceTensor::output(both.shape(), dtype, layout);
  const Dims strides = strides_of(values.get());
  const int64_t mask_start = kMixed.offset()[1] * strides[1];

  Backward backward(which, dtype, layout);
  backward.replace("offset", make_view(values.get(), 0, kMixed.offset(), strides));
  backward.replace("mask", make_view(values.get(), mask_start, kMixed.mask(), strides));
  backward.replace("grad_offset", make_view(gradients.get(), 0, kMixed.offset(), strides));
  backward.replace("grad_mask", make_view(gradients.get(), mask_start, kMixed.mask(), strides));
  REQUIRE(succeeds(backward.run(context)));
  const Results want = expected_gradients(which, dtype);
  const double bound = tolerance(which.conv, dtype);
  CHECK(are_close(backward.fetch(context), want, bound));
  CHECK(is_close(gradients.fetch(context), joined(want.at("grad_offset"), want.at("grad_mask")),
                 bound));

  Call forward(which.conv, dtype, Layouts::all(layout));
  forward.arguments.offset = backward["offset"];
  forward.arguments.mask = backward["mask"];
  REQUIRE(succeeds(forward.arguments.run(context)));
  CHECK(is_close(forward.output.fetch(context), expected(which.conv, dtype), bound));
}

TEST_CASE("the backward pass keeps to scratch limits, and a dry run foretells it", "[backward]") {
  for_each_typed_trial(12, [](askew_dtype dtype, Random& random) {
    Sizes sizes = random.one_in(4) ? random_many_group_sizes(random) : random_sizes(random);
    if (random.one_in(3)) sizes.image = {sizes.image[0] + 15, sizes.image[1] + 15};
    const BackwardCase which = random_backward_case(sizes, random);
    Request request;
    if (random.one_in(2)) request.wanted = Names{random.pick(all_gradients())};
    Backward backward(which, dtype, Arrangement::usual_or_random(random), request);
    REQUIRE(is_foretold_by_dry_run(backward));
    REQUIRE(honours_scratch_limits(backward, spread_of_sums(tolerance(which.conv, dtype))));
  });
}

}  // namespace
}  // namespace askew::test::deform_conv
