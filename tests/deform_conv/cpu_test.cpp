// What the CPU kernels promise beyond the right values: the same bits however they are run, little
// scratch memory and little stack.
#include <array>
#include <cstddef>
#include <initializer_list>
#include <string>

#include "deform_conv/backward_call.h"
#include "deform_conv/call.h"
#include "deform_conv/cases.h"
#include "support/catch.h"
#include "support/host_loops.h"
#include "support/pages.h"
#include "support/small_stack.h"
#include "support/typed_trials.h"
#include "support/untouchables.h"

namespace askew::test::deform_conv {
namespace {

// Each invites another way of sharing the work out: by pixels, outputs, groups or images.
constexpr std::array kParallelSizes = {
    Sizes{.channels = 19, .outputs = 21, .image = {41, 43}},
    Sizes{.channels = 150, .outputs = 300, .image = {3, 4}},
    Sizes{.channels = 60, .outputs = 48, .image = {27, 28}, .groups = 6, .offset_groups = 4},
    Sizes{.channels = 72, .outputs = 72, .image = {23, 25}, .groups = 72},
    Sizes{.channels = 72, .outputs = 54, .image = {21, 23}, .groups = 18, .offset_groups = 2},
    Sizes{.channels = 6, .outputs = 10, .image = {33, 35}, .groups = 2, .offset_groups = 6},
    Sizes{.batch = 37, .channels = 12, .outputs = 20, .image = {5, 7}},
};

TEST_CASE("threads and host loops do not change a bit of the result") {
  const Sizes sizes = GENERATE(from_range(kParallelSizes));
  const Layouts layouts = Layouts::all(GENERATE(Layout::kPlanar, Layout::kChannelsLast));
  Random random(1);
  const DeformConv conv = random_case(sizes, random);
  INFO(sizes << "; " << layouts);
  const Array serial = run_once(make_cpu_context(1), conv, kFloat32, layouts);
  REQUIRE(is_close(serial, expected(conv, kFloat32), tolerance(conv, kFloat32)));

  for (const int32_t threads : {2, 3, 7, 64}) {
    INFO(threads << " threads");
    const Context context = make_cpu_context(threads);
    CHECK(is_identical(run_once(context, conv, kFloat32, layouts), serial));
    CHECK(is_identical(run_layer(context, conv, kFloat32, layouts), serial));
  }
  for (const auto& [name, body] : legal_host_loops()) {
    INFO("host loop: " << name);
    HostLoop loop(body);
    CHECK(is_identical(run_once(loop.make_context(4), conv, kFloat32, layouts), serial));
    CHECK(loop.entries() > 0);
  }
}

TEST_CASE("random shapes that are worth sharing give the same bits on any number of threads") {
  for_each_typed_trial(12, [](askew_dtype dtype, Random& random) {
    Sizes sizes = random_sizes(random);
    sizes.batch = random.pick({1, 2, 5});
    for (int64_t& side : sizes.image) side += random.integer(20, 50);
    const DeformConv conv = random_case(sizes, random);
    const Layouts layouts = Layouts::random(random);
    const auto threads = static_cast<int32_t>(random.integer(2, 9));
    INFO(sizes << "; " << layouts << "; " << threads << " threads");
    const Array shared = run_once(make_cpu_context(threads), conv, dtype, layouts);
    REQUIRE(is_close(shared, expected(conv, dtype), tolerance(conv, dtype)));
    REQUIRE(is_identical(shared, run_once(make_cpu_context(1), conv, dtype, layouts)));
  });
}

TEST_CASE("a call fits a stack of 128 KiB") {
  const Sizes sizes = GENERATE(Sizes{.channels = 70, .outputs = 70, .image = {9, 9}},
                               Sizes{.channels = 2, .image = {33, 33}, .kernel = {31, 31}});
  const Layouts layouts =
      Layouts::all(GENERATE(Layout::kPlanar, Layout::kChannelsLast, Layout::kColumnMajor));
  Random random(1);
  const DeformConv conv = random_case(sizes, random);
  Array once;
  Array prepared;
  run_on_small_stack([&] {
    const Context context = make_cpu_context(1);
    once = run_once(context, conv, kFloat32, layouts);
    prepared = run_layer(context, conv, kFloat32, layouts);
  });
  CHECK(is_close(once, expected(conv, kFloat32), tolerance(conv, kFloat32)));
  CHECK(is_identical(prepared, once));
}

TEST_CASE("a stride may span more than 32 bits") {
  const auto axis = GENERATE(size_t{0}, size_t{1}, size_t{2}, size_t{3});
  const Layout layout = GENERATE(Layout::kPlanar, Layout::kChannelsLast);
  const Context context = make_cpu_context();
  Random random(1);
  const DeformConv conv = random_case(
      {.batch = 2, .channels = 2, .outputs = 2, .image = {2, 2}, .kernel = {1, 1}, .window = {}},
      random);
  const Call call(conv, kFloat32, Layouts::all(layout));

  // The four tensors lie side by side, and each has its second half 8 GiB further on.
  constexpr int64_t kFar = int64_t{1} << 31;
  constexpr int64_t kRoom = 64;
  const GuardedPages pages((kFar + 4 * kRoom) * sizeof(float));
  std::byte* next = pages.bytes().data();
  const auto spread = [&](const DeviceTensor& source) {
    Dims strides = strides_of(source.get());
    strides[axis] = kFar;
    Tensor copy = borrow(next, kFloat32, shape_of(source.get()), strides);
    must(askew_tensor_copy(context.get(), source.get(), copy.get()));
    next += kRoom * sizeof(float);
    return copy;
  };
  const Tensor input = spread(call.input);
  const Tensor offset = spread(call.offset);
  const Tensor mask = spread(call.mask);
  const Tensor output = spread(call.output);
  REQUIRE(succeeds(askew_deform_conv2d(context.get(), input.get(), offset.get(), call.weight.get(),
                                       call.bias.get(), mask.get(), nullptr, output.get())));
  must(askew_tensor_copy(context.get(), output.get(), call.output.get()));
  CHECK(is_close(call.output.fetch(context), expected(conv, kFloat32), tolerance(conv, kFloat32)));
}

// A dry run on memory that faults when touched.
int64_t layer_scratch(const Sizes& sizes, int32_t threads) {
  const Context dry_run = make_dry_run(make_cpu_context(threads));
  const Tensor weight = make_tensor(dry_run, kFloat32, sizes.weight());
  const askew_deform_conv2d_options options = to_options(sizes.window);
  Layer layer;
  must(askew_deform_conv2d_layer_create(dry_run.get(), weight.get(), nullptr, sizes.groups,
                                        sizes.offset_groups, &options, Out(layer)));
  Untouchables memory;
  const auto untouchable = [&](const Dims& shape) { return memory.tensor(shape, kFloat32); };
  must(askew_deform_conv2d_layer_forward(
      dry_run.get(), layer.get(), untouchable(sizes.input()).get(),
      untouchable(sizes.offset()).get(), untouchable(sizes.mask()).get(),
      untouchable(sizes.output()).get()));
  return askew_context_scratch_peak(dry_run.get());
}

TEST_CASE("a layer's scratch memory is about one input image and 2 MB a thread") {
  const std::initializer_list<Sizes> cases = {
      // Layers of real networks.
      {.channels = 64, .outputs = 64, .image = {128, 128}},
      {.channels = 512, .outputs = 512, .image = {25, 42}},
      {.channels = 64, .outputs = 256, .image = {256, 256}, .kernel = {7, 7}},
      {.channels = 128, .outputs = 64, .image = {180, 320}, .offset_groups = 16},
      // Thin images, which a frame would multiply.
      {.channels = 64, .outputs = 8, .image = {1, 100000}},
      {.channels = 64, .outputs = 8, .image = {100000, 1}},
      {.channels = 256, .outputs = 8, .image = {4, 8000}},
      {.channels = 200000, .outputs = 2, .image = {2, 2}},
      // Few channels to a group, which whole vectors would multiply.
      {.channels = 1, .outputs = 1, .image = {2000, 2000}},
      {.channels = 3, .outputs = 8, .image = {1080, 1920}},
      {.channels = 64, .outputs = 64, .image = {200, 200}, .groups = 64},
      {.channels = 48, .outputs = 8, .image = {200, 200}, .offset_groups = 16},
      // Large kernels, paddings, outputs and batches.
      {.channels = 64, .outputs = 16, .image = {128, 128}, .kernel = {63, 63}},
      {.channels = 16, .image = {64, 64}, .window = {.padding = {500, 500, 500, 500}}},
      {.channels = 8, .outputs = 50000, .image = {32, 32}},
      {.batch = 256, .channels = 64, .outputs = 64, .image = {56, 56}},
      {.batch = 20000, .channels = 16, .outputs = 16, .image = {7, 7}},
  };
  for (const Sizes& sizes : cases) {
    const int64_t image = sizes.channels * sizes.image[0] * sizes.image[1] * 4;
    for (const int32_t threads : {1, 2, 16}) {
      INFO(sizes << "; " << threads << " threads");
      CHECK(layer_scratch(sizes, threads) <= image + image / 10 + int64_t{threads} * (2 << 20));
    }
  }
}

TEST_CASE("an input that is barely sampled is not repacked") {
  const Sizes sizes{
      .channels = 3, .outputs = 4, .image = {640, 640}, .window = {.stride = {64, 64}}};
  CHECK(layer_scratch(sizes, 1) < 1 << 20);  // The image has 4.9 MB.
  Random random(1);
  const DeformConv conv = random_case(sizes, random);
  CHECK(is_close(run_layer(make_cpu_context(), conv, kFloat32, Layouts::all(Layout::kPlanar)),
                 expected(conv, kFloat32), tolerance(conv, kFloat32)));
}

TEST_CASE("a limit just short of the best plan still leaves room to repack") {
  const Sizes sizes{.channels = 64, .outputs = 16, .image = {96, 96}};
  Random random(1);
  const DeformConv conv = random_case(sizes, random);
  const Layouts planar = Layouts::all(Layout::kPlanar);
  const Context free = make_cpu_context(4);
  const Array want = run_layer(free, conv, kFloat32, planar);
  const Context limited = make_cpu_context(4);
  must(askew_context_set_scratch_limit(limited.get(), askew_context_scratch_peak(free.get()) - 1));
  CHECK(is_identical(run_layer(limited, conv, kFloat32, planar), want));
  CHECK(askew_context_scratch_peak(limited.get()) > 64 * 96 * 96 * 4);
}

TEST_CASE("a deep sum whose terms all have one sign stays accurate") {
  Random random(1);
  DeformConv conv = random_case({.channels = 2048, .image = {3, 3}, .window = {}}, random);
  conv.input = Array(conv.input.shape(), 1);
  conv.weight = Array(conv.weight.shape(), 0.1);
  conv.offset = Array(conv.offset.shape(), 0);
  conv.mask.reset();
  CHECK(is_close(run_once(make_cpu_context(), conv, kFloat32, Layouts::all(Layout::kPlanar)),
                 expected(conv, kFloat32), tolerance(conv, kFloat32)));
}

TEST_CASE("threads and host loops do not change a bit of the gradients", "[backward]") {
  const Sizes sizes = GENERATE(from_range(kParallelSizes));
  Random random(1);
  const BackwardCase which = random_backward_case(sizes, random);
  const Results want = expected_gradients(which, kFloat32);
  for (const Layout layout : {Layout::kPlanar, Layout::kChannelsLast}) {
    Backward backward(which, kFloat32, layout);
    REQUIRE(gives(backward, want, tolerance(which.conv, kFloat32)));
    CHECK(is_the_same_on(backward, {layout == Layout::kPlanar ? 7 : 2}));
    if (sizes.batch > 1) CHECK(is_the_same_on_host_loops(backward));
  }
}

TEST_CASE("random gradients have the same bits on any number of threads", "[backward]") {
  for_each_typed_trial(9, [](askew_dtype dtype, Random& random) {
    Sizes sizes = random.one_in(3) ? random_many_group_sizes(random) : random_sizes(random);
    for (int64_t& side : sizes.image) side += random.integer(10, 25);
    BackwardCase which = random_backward_case(sizes, random);
    // Samples that land far away meet those of other threads.
    const double reach = random.pick({1, 8});
    for (double& offset : which.conv.offset) offset *= reach;
    Request request;
    if (random.one_in(3)) request.wanted = Names{random.pick(all_gradients())};
    Backward backward(which, dtype, Arrangement::usual_or_random(random), request);
    REQUIRE(is_the_same_on(backward, {static_cast<int32_t>(random.integer(2, 9))}));
  });
}

TEST_CASE("the backward pass fits a stack of 128 KiB", "[backward]") {
  const askew_dtype dtype = GENERATE(from_range(backend::float_dtypes()));
  const Sizes sizes = GENERATE(Sizes{.channels = 70, .outputs = 70, .image = {3, 4}},
                               Sizes{.channels = 70, .outputs = 70, .image = {3, 4}, .groups = 70},
                               Sizes{.channels = 2, .image = {33, 33}, .kernel = {31, 31}});
  Random random(1);
  const BackwardCase which = random_backward_case(sizes, random);
  Backward backward(which, dtype);
  Results got;
  run_on_small_stack([&] { got = backward.results(make_cpu_context(1)); });
  CHECK(are_close(got, expected_gradients(which, dtype), tolerance(which.conv, dtype)));
}

TEST_CASE("a tensor that no wanted gradient depends on is not read", "[backward]") {
  const auto [wanted, unread] = GENERATE(table<std::string, Names>({
      {"grad_bias", {"input", "offset", "weight", "mask"}},
      {"grad_weight", {"weight"}},
      {"grad_input", {"input"}},
  }));
  const int64_t groups = GENERATE(1, 12);
  Random random(1);
  const BackwardCase which = random_backward_case(
      {.channels = 12, .outputs = 12, .image = {5, 6}, .groups = groups}, random);
  Backward backward(which, kFloat32, {}, {.wanted = Names{wanted}});
  Untouchables memory;
  for (const std::string& name : unread) {
    backward.replace(name, memory.tensor(shape_of(backward[name]), kFloat32));
  }
  CHECK(gives(backward, expected_gradients(which, kFloat32), tolerance(which.conv, kFloat32)));
}

TEST_CASE("a band in which no sample lands is not read", "[backward]") {
  Random random(1);
  BackwardCase which = random_backward_case({.channels = 3, .image = {5, 6}}, random);
  which.conv.offset = Array(which.conv.offset.shape(), 100);
  Backward backward(which, kFloat32, {}, {.wanted = Names{"grad_input", "grad_offset"}});
  Untouchables memory;
  backward.replace("input", memory.tensor(shape_of(backward["input"]), kFloat32));
  CHECK(gives(backward, expected_gradients(which, kFloat32), tolerance(which.conv, kFloat32)));
}

int64_t backward_scratch(const Sizes& sizes, int32_t threads) {
  const Context dry_run = make_dry_run(make_cpu_context(threads));
  const askew_deform_conv2d_options options = to_options(sizes.window);
  Untouchables memory;
  const auto any = [&](const Dims& shape) { return memory.tensor(shape, kFloat32); };
  must(askew_deform_conv2d_backward(
      dry_run.get(), any(sizes.output()).get(), any(sizes.input()).get(), any(sizes.offset()).get(),
      any(sizes.weight()).get(), any(sizes.mask()).get(), &options, any(sizes.input()).get(),
      any(sizes.offset()).get(), any(sizes.weight()).get(), any({sizes.outputs}).get(),
      any(sizes.mask()).get()));
  return askew_context_scratch_peak(dry_run.get());
}

TEST_CASE("the backward pass stores no column matrix", "[backward]") {
  // The columns of one image would take 9 or 49 times as much as the image.
  const std::initializer_list<Sizes> cases = {
      {.channels = 64, .outputs = 64, .image = {256, 256}},
      {.channels = 256, .outputs = 256, .image = {100, 168}},
      {.channels = 64, .outputs = 16, .image = {256, 256}, .kernel = {7, 7}},
      {.channels = 128, .outputs = 64, .image = {180, 320}, .offset_groups = 16},
      {.channels = 64, .outputs = 64, .image = {200, 200}, .kernel = {7, 7}, .groups = 64},
      {.channels = 64, .outputs = 8, .image = {1, 100000}},
      {.batch = 256, .channels = 64, .outputs = 64, .image = {56, 56}},
      {.batch = 20000, .channels = 16, .outputs = 16, .image = {7, 7}},
  };
  for (const Sizes& sizes : cases) {
    const int64_t image = element_count(sizes.input()) / sizes.batch * 4;
    const int64_t map = element_count(sizes.output()) / sizes.batch * 4;
    const int64_t weight = element_count(sizes.weight()) * 4;
    for (const int32_t threads : {1, 4}) {
      INFO(sizes << "; " << threads << " threads");
      CHECK(backward_scratch(sizes, threads) <=
            3 * image + 2 * map + 3 * weight + int64_t{threads + 1} * (4 << 20));
    }
  }
}

TEST_CASE("gradients for broadcast weights that no memory could hold are refused at once") {
  const Context context = make_cpu_context(1);
  must(askew_context_set_scratch_limit(context.get(), 1 << 30));
  const Tensor one = make_tensor(context, ASKEW_DTYPE_FLOAT32, {1});
  const auto broadcast = [&](int64_t channels) {
    return make_view(one.get(), 0, {1, channels, 1, 1}, Dims(4));
  };
  const Tensor wide = broadcast(int64_t{1} << 50);
  const Tensor grad_offset = make_tensor(context, ASKEW_DTYPE_FLOAT32, {1, 2, 1, 1});
  const askew_status status = askew_deform_conv2d_backward(
      context.get(), broadcast(1).get(), wide.get(), broadcast(2).get(), wide.get(), nullptr,
      nullptr, nullptr, grad_offset.get(), nullptr, nullptr, nullptr);
  CHECK(fails(status, ASKEW_ERROR_SCRATCH_LIMIT, {"bytes"}));
}

TEST_CASE("so are those of countless offset groups that do not line up with the groups") {
  constexpr int64_t kMany = int64_t{1} << 44;
  const Context context = make_cpu_context(1);
  must(askew_context_set_scratch_limit(context.get(), 1 << 30));
  const Tensor one = make_tensor(context, ASKEW_DTYPE_FLOAT32, {1});
  const auto broadcast = [&](int64_t rows, int64_t channels) {
    return make_view(one.get(), 0, {rows, channels, 1, 1}, Dims(4));
  };
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a refused call touches nothing.
  auto* const nowhere = reinterpret_cast<void*>(uintptr_t{1} << 56U);
  const Tensor grad_input = borrow(nowhere, ASKEW_DTYPE_FLOAT32, {1, 3 * kMany, 1, 1});
  const askew_status status = askew_deform_conv2d_backward(
      context.get(), broadcast(1, 3).get(), broadcast(1, 3 * kMany).get(),
      broadcast(1, 2 * kMany).get(), broadcast(3, kMany).get(), nullptr, nullptr, grad_input.get(),
      nullptr, nullptr, nullptr, nullptr);
  CHECK(fails(status, ASKEW_ERROR_SCRATCH_LIMIT, {"bytes"}));
}

}  // namespace
}  // namespace askew::test::deform_conv
