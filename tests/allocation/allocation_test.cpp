// When the library allocates, and what it does when it cannot.
#include <array>

#include "allocation/shortage.h"
#include "conv/call.h"
#include "deform_conv/backward_call.h"
#include "deform_conv/call.h"
#include "support/catch.h"
#include "support/host_loops.h"

namespace askew::test {
namespace {

using deform_conv::Call;
using deform_conv::DeformConv;
using deform_conv::Layer;

// Large enough to use threads.
DeformConv make_case() {
  Random random(1);
  return deform_conv::random_case({.channels = 16, .outputs = 16, .image = {48, 48}}, random);
}

// The same, for a function that makes a handle.
template <class Owner>
void fail_each_allocation_of(const auto& create) {
  const int64_t allocations = fail_each_allocation([&](Shortage& shortage) {
    Owner handle;
    const bool made = shortage.lets_through([&] { return create(Out(handle)); });
    CHECK(made == (handle != nullptr));
  });
  CHECK(allocations > 0);
}

TEST_CASE("a repeated call allocates nothing") {
  const Layout layout = GENERATE(Layout::kPlanar, Layout::kChannelsLast, Layout::kReversed);
  const Call call(make_case(), kFloat32, deform_conv::Layouts::all(layout));
  HostLoop loop(run_serially);
  const int32_t threads = GENERATE(1, 4);
  const bool hosted = GENERATE(false, true);
  const Context context = hosted ? loop.make_context(threads) : make_cpu_context(threads);
  const Layer layer = call.arguments.make_layer(context);
  const Tensor copy = make_tensor(context, kFloat32, shape_of(call.output.get()));
  const auto calls = [&] {
    must(call.arguments.run(context));
    must(call.arguments.run(context, layer));
    must(askew_tensor_copy(context.get(), call.output.get(), copy.get()));
  };
  CHECK(allocated_by(calls).allocations > 0);
  for (int round = 0; round < 5; ++round) CHECK(allocated_by(calls).allocations == 0);
  if (hosted && threads > 1) CHECK(loop.entries() > 0);
}

TEST_CASE("repeated deformable gradients allocate nothing") {
  const askew_dtype dtype = GENERATE(ASKEW_DTYPE_FLOAT32, ASKEW_DTYPE_FLOAT64, ASKEW_DTYPE_FLOAT16);
  const int64_t groups = GENERATE(1, 16);
  Random random(1);
  const deform_conv::BackwardCase which = deform_conv::random_backward_case(
      {.channels = 16, .outputs = 16, .image = {32, 32}, .groups = groups}, random);
  const deform_conv::Backward backward(which, dtype);
  const Call forward(which.conv, dtype);
  check_warm_calls([&](const Context& context) { return backward.run(context); });
  check_warm_calls([&](const Context& context) { return forward.arguments.run(context); });
}

conv::Case make_conv_case(conv::Kind kind) {
  Random random(1);
  return conv::random_case({.kind = kind,
                            .channels = 16,
                            .outputs = 16,
                            .image = {40, 40},
                            .window = conv::square(2, 1)},
                           random);
}

TEST_CASE("repeated ordinary convolutions allocate nothing") {
  const conv::Case which = make_conv_case(GENERATE(from_range(conv::kKinds)));
  const conv::Setting setting =
      GENERATE(conv::Setting{}, conv::Setting{ASKEW_DTYPE_BFLOAT16, conv::kChannelsLast},
               conv::Setting{ASKEW_DTYPE_FLOAT64, {}, Layout::kReversed});
  const conv::Call forward(which, conv::Pass::kForward, setting);
  const conv::Call backward(which, conv::Pass::kBackward, setting);
  conv::Layer layer;
  must(forward.create_layer(make_cpu_context(1), layer));
  check_warm_calls([&](const Context& context) { return forward.run(context); });
  check_warm_calls([&](const Context& context) { return forward.run(context, layer); });
  check_warm_calls([&](const Context& context) { return backward.run(context); });
}

TEST_CASE("making an ordinary convolution's layer can run out of memory at any point") {
  const conv::Call forward(make_conv_case(GENERATE(from_range(conv::kKinds))),
                           conv::Pass::kForward);
  const Context context = make_cpu_context(1);
  fail_each_allocation_of<conv::Layer>([&](auto&& out) {
    conv::Layer layer;
    const askew_status status = forward.create_layer(context, layer);
    *static_cast<askew_conv2d_layer**>(out) = layer.release();
    return status;
  });
}

TEST_CASE("a first call allocates the scratch memory that it reports, unless that is reserved") {
  const Call call(make_case(), kFloat32);
  const Context context = make_cpu_context(1);
  const auto run = [&] { must(call.arguments.run(context)); };
  const int64_t bytes = allocated_by(run).bytes;
  const int64_t peak = askew_context_scratch_peak(context.get());
  CHECK(bytes >= peak);
  CHECK(bytes <= peak + 4096);

  must(askew_context_release_scratch(context.get()));
  must(askew_context_reserve_scratch(context.get(), peak));
  CHECK(allocated_by(run).allocations == 0);
}

TEST_CASE("borrowing into storage and rebinding allocate nothing") {
  const std::array<float, 2> data{};
  const askew_shape shape = {1, {1}};
  const auto borrow_and_rebind = [&] {
    askew_tensor_storage storage;
    askew_tensor* tensor = nullptr;
    must(askew_tensor_borrow_in(&storage, data.data(), kFloat32, &shape, nullptr, ASKEW_DEVICE_CPU,
                                ASKEW_ACCESS_READ_ONLY, &tensor));
    must(askew_tensor_rebind(tensor, &data[1]));
  };
  CHECK(allocated_by(borrow_and_rebind).allocations == 0);
}

TEST_CASE("making any handle can run out of memory at any point") {
  const Context context = make_cpu_context(1);
  const Call call(make_case(), kFloat32);
  const Tensor base = make_tensor(context, kFloat32, {4});
  const askew_shape shape = {1, {4}};

  SECTION("context") {
    fail_each_allocation_of<Context>([](auto&& out) { return askew_context_create(nullptr, out); });
  }
  SECTION("dry run") {
    fail_each_allocation_of<Context>(
        [&](auto&& out) { return askew_context_create_dry_run(context.get(), out); });
  }
  SECTION("owned tensor") {
    fail_each_allocation_of<Tensor>(
        [&](auto&& out) { return askew_tensor_create(context.get(), kFloat32, &shape, out); });
  }
  SECTION("borrowed tensor") {
    fail_each_allocation_of<Tensor>([&](auto&& out) {
      return askew_tensor_borrow(askew_tensor_data(base.get()), kFloat32, &shape, nullptr,
                                 ASKEW_DEVICE_CPU, ASKEW_ACCESS_READ_ONLY, out);
    });
  }
  SECTION("view") {
    fail_each_allocation_of<Tensor>(
        [&](auto&& out) { return askew_tensor_view(base.get(), 0, &shape, nullptr, out); });
  }
  SECTION("layer") {
    fail_each_allocation_of<Layer>([&](auto&& out) {
      return askew_deform_conv2d_layer_create(context.get(), call.weight.get(), call.bias.get(), 1,
                                              1, nullptr, out);
    });
  }
  SECTION("export and import, which frees the export even when it fails") {
    fail_each_allocation_of<Tensor>([&](auto&& out) {
      DLManagedTensorVersioned* managed = nullptr;
      const askew_status status = askew_tensor_to_dlpack(base.get(), &managed);
      return status == ASKEW_OK ? askew_tensor_from_dlpack(managed, out) : status;
    });
  }
  SECTION("legacy export and import") {
    fail_each_allocation_of<Tensor>([&](auto&& out) {
      DLManagedTensor* managed = nullptr;
      const askew_status status = askew_tensor_to_dlpack_legacy(base.get(), &managed);
      return status == ASKEW_OK ? askew_tensor_from_dlpack_legacy(managed, out) : status;
    });
  }
}

TEST_CASE("a call that runs out of memory writes nothing, and the context still works") {
  const bool use_layer = GENERATE(false, true);
  const int32_t threads = GENERATE(1, 4);
  const DeformConv conv = make_case();
  const Array want = deform_conv::expected(conv, kFloat32);
  const int64_t allocations = fail_each_allocation([&](Shortage& shortage) {
    const Call call(conv, kFloat32);
    const Layer layer = call.arguments.make_layer(make_cpu_context(1));
    const Context context = make_cpu_context(threads);
    const auto run = [&] {
      return use_layer ? call.arguments.run(context, layer) : call.arguments.run(context);
    };
    if (!shortage.lets_through(run)) {
      CHECK(call.output.is_untouched(context));
      CHECK(succeeds(run()));
    }
    CHECK(is_close(call.output.fetch(context), want, deform_conv::tolerance(conv, kFloat32)));
  });
  CHECK(allocations > 0);
}

TEST_CASE("a bad argument is still an error when there is no memory for its message") {
  Call call(make_case(), kFloat32);
  call.arguments.offset = call.input.get();
  const Context context = make_cpu_context(1);
  allocator::fail_after(0);
  const askew_status status = call.arguments.run(context);
  allocator::stop_failing();
  CHECK(
      (is_refused(status, "offset").passed || fails(status, ASKEW_ERROR_OUT_OF_MEMORY, {}).passed));
}

}  // namespace
}  // namespace askew::test
