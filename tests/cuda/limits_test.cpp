// Sizes beyond the 65535 at which two of a grid's axes end, and the precision of float32.
#include "cuda/fixtures.h"
#include "support/catch.h"

namespace askew::test::deform_conv {
namespace {

TEST_CASE("the batch, the channels and the outputs may each exceed 65535") {
  const Sizes sizes =
      GENERATE(Sizes{.batch = 65537, .channels = 4, .kernel = {1, 1}, .window = {}},
               Sizes{.channels = 65540, .image = {1, 2}, .kernel = {1, 1}, .window = {}},
               Sizes{.outputs = 65537, .kernel = {1, 1}, .window = {}});
  Random random(1);
  const DeformConv conv = random_case(sizes, random);
  INFO(sizes);
  CHECK(is_close(run_once(make_device_context(), conv, ASKEW_DTYPE_FLOAT32),
                 expected(conv, ASKEW_DTYPE_FLOAT32), tolerance(conv, ASKEW_DTYPE_FLOAT32)));
}

TEST_CASE("a stride may span more than 32 bits", "[.slow]") {
  const auto axis = GENERATE(size_t{0}, size_t{1}, size_t{2}, size_t{3});
  constexpr askew_dtype kType = ASKEW_DTYPE_FLOAT16;
  constexpr int64_t kFar = int64_t{1} << 31;
  constexpr int64_t kRoom = 64;
  const Context context = make_device_context();
  Random random(1);
  const DeformConv conv = random_case(
      {.batch = 2, .channels = 2, .outputs = 2, .image = {2, 2}, .kernel = {1, 1}, .window = {}},
      random);
  const Call call(conv, kType);

  // The four tensors lie side by side, and each has its second half 4 GiB further on.
  const Tensor memory = make_tensor(context, kType, {kFar + 4 * kRoom});
  int64_t next = 0;
  const auto spread = [&](const DeviceTensor& source) {
    Dims strides = strides_of(source.get());
    strides[axis] = kFar;
    Tensor view;
    must(askew_tensor_view(memory.get(), next, askew_tensor_shape(source.get()), strides.data(),
                           Out(view)));
    must(askew_tensor_copy(context.get(), source.get(), view.get()));
    next += kRoom;
    return view;
  };
  const Tensor input = spread(call.input);
  const Tensor offset = spread(call.offset);
  const Tensor mask = spread(call.mask);
  const Tensor output = spread(call.output);
  REQUIRE(succeeds(askew_deform_conv2d(context.get(), input.get(), offset.get(), call.weight.get(),
                                       call.bias.get(), mask.get(), nullptr, output.get())));
  must(askew_tensor_copy(context.get(), output.get(), call.output.get()));
  CHECK(is_close(call.output.fetch(context), expected(conv, kType), tolerance(conv, kType)));
}

TEST_CASE("float32 is rounded to TF32 only on request") {
  int major = 0;
  must(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  const Context context = make_device_context();
  // With only a few outputs there would be no matrix product.
  Call call({.input = Array({1, 1, 1, 1}, 4099),
             .offset = Array({1, 2, 1, 1}),
             .weight = Array({32, 1, 1, 1}, 1)},
            ASKEW_DTYPE_FLOAT32);
  must(call.arguments.run(context));
  CHECK(call.output.fetch(context)[0] == 4099);

  call.arguments.options.allow_tf32 = 1;
  must(call.arguments.run(context));
  CHECK(call.output.fetch(context)[0] == (major >= 8 ? 4100 : 4099));
}

}  // namespace
}  // namespace askew::test::deform_conv
