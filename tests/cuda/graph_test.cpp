// Capturing calls in a CUDA graph.
#include <cstdint>
#include <future>

#include "conv/call.h"
#include "cuda/fixtures.h"
#include "deform_conv/backward_call.h"
#include "support/catch.h"

namespace askew::test {
namespace {

void launch(const Graph& graph, const Context& context) {
  must(cudaGraphLaunch(graph.get(), stream_of(context)));
}

// Gives `job` the values of `other`, in the memory that it already has, and spoils its output.
void refill(Job& job, const Job& other, const Context& context) {
  using deform_conv::Call;
  for (const auto tensor :
       {&Call::input, &Call::offset, &Call::weight, &Call::bias, &Call::mask, &Call::output}) {
    const askew_tensor* own = (job.call.*tensor).get();
    const Tensor writable = borrow(askew_tensor_data(own), ASKEW_DTYPE_FLOAT32, shape_of(own), {},
                                   ASKEW_ACCESS_READ_WRITE, ASKEW_DEVICE_CUDA);
    must(askew_tensor_copy(context.get(), (other.call.*tensor).get(), writable.get()));
  }
  job.conv = other.conv;
}

TEST_CASE("after a warm-up, a captured call replays on new data") {
  const Stream stream =
      make_stream(GENERATE(as<unsigned>(), cudaStreamDefault, cudaStreamNonBlocking));
  const Context context =
      GENERATE(false, true) ? make_borrowing_context(stream.get()) : make_device_context();
  Job job(1);
  must(job.run(context));
  const Graph graph = capture(stream_of(context), [&] { CHECK(succeeds(job.run(context))); });

  for (const uint64_t seed : {2U, 3U}) {
    const Job fresh(seed);
    refill(job, fresh, context);
    launch(graph, context);
    CHECK(job.is_done(context));
  }
}

// Captures `run` after a warm-up, and replays it twice: sums must start afresh each time.
Verdict replays(Operation& operation, const auto& run, const Results& want) {
  const Context context = make_device_context();
  must(run(context));
  must(askew_context_synchronize(context.get()));
  operation.reset();
  const Graph graph = capture(stream_of(context), [&] { CHECK(succeeds(run(context))); });
  CHECK(operation.is_untouched(context));
  launch(graph, context);
  launch(graph, context);
  return operation.explain(are_close(operation.fetch(context), want, 1e-4));
}

TEST_CASE("deformable gradients can be captured") {
  const int64_t groups = GENERATE(1, 8);
  Random random(1);
  const deform_conv::BackwardCase which = deform_conv::random_backward_case(
      {.batch = 2, .channels = 8, .outputs = 8, .image = {6, 7}, .groups = groups}, random);
  deform_conv::Backward backward(which, ASKEW_DTYPE_FLOAT32);
  const auto run = [&](const Context& context) { return backward.run(context); };
  CHECK(replays(backward, run, deform_conv::expected_gradients(which, ASKEW_DTYPE_FLOAT32)));
}

TEST_CASE("ordinary convolutions, their layers and their gradients can be captured") {
  const conv::Kind kind = GENERATE(from_range(conv::kKinds));
  const conv::Pass pass = GENERATE(conv::Pass::kForward, conv::Pass::kLayer, conv::Pass::kBackward);
  Random random(1);
  const conv::Case which = conv::random_case(
      {.kind = kind, .channels = 8, .outputs = 5, .image = {6, 7}, .window = conv::square(4, 1)},
      random);
  conv::Call call(which, pass);
  conv::Layer layer;
  if (pass == conv::Pass::kLayer) must(call.create_layer(make_device_context(), layer));
  const auto run = [&](const Context& context) {
    return layer ? call.run(context, layer) : call.run(context);
  };
  CHECK(replays(call, run, conv::expected(which, pass, ASKEW_DTYPE_FLOAT32)));
}

TEST_CASE("reserved scratch memory is warm-up enough, and capturing runs nothing") {
  const Context context = make_device_context();
  const Job job;
  const deform_conv::Layer layer = job.call.arguments.make_layer(context);
  const auto copy = DeviceTensor::output(shape_of(job.call.output.get()), ASKEW_DTYPE_FLOAT32,
                                         GENERATE(Layout::kPlanar, Layout::kChannelsLast));
  must(askew_context_reserve_scratch(context.get(), 1 << 20));
  const Graph graph = capture(stream_of(context), [&] {
    CHECK(succeeds(job.call.arguments.run(context, layer)));
    CHECK(succeeds(askew_tensor_copy(context.get(), job.call.output.get(), copy.get())));
  });
  CHECK(job.call.output.is_untouched(context));
  launch(graph, context);
  CHECK(job.is_result(copy.fetch(context)));
}

TEST_CASE("captured scratch memory survives growth and release") {
  const Context context = make_device_context();
  const Job small(1, 5);
  const Job large(2, 20);
  must(askew_context_reserve_scratch(context.get(), 8192));
  const Graph graph = capture(stream_of(context), [&] { CHECK(succeeds(small.run(context))); });
  must(large.run(context));
  must(askew_context_release_scratch(context.get()));
  CHECK(askew_context_scratch_size(context.get()) == 8192);
  CHECK(large.is_done(context));
  launch(graph, context);
  CHECK(small.is_done(context));
}

TEST_CASE("a graph does not use scratch memory before its last user has finished") {
  const Job earlier(1);
  const Job captured(2);
  const Context owner = make_device_context();
  const Context sharer = make_sharing_context(owner);
  const Delay delay(stream_of(owner));
  must(earlier.run(owner));
  const Graph graph = capture(stream_of(sharer), [&] { CHECK(succeeds(captured.run(sharer))); });
  launch(graph, sharer);
  CHECK(captured.is_done(sharer));
  CHECK(earlier.is_done_already());
}

TEST_CASE("what cannot be captured is an error that leaves the capture intact") {
  const Context context = make_device_context();
  const Job job;
  const auto copy = DeviceTensor::output(job.conv.input.shape(), ASKEW_DTYPE_FLOAT32);
  const Tensor host = make_tensor(make_cpu_context(), ASKEW_DTYPE_FLOAT32, job.conv.input.shape());
  const auto must_wait = [](askew_status status) {
    return fails(status, ASKEW_ERROR_UNSUPPORTED, {"captured"});
  };
  const Graph graph = capture(stream_of(context), [&] {
    CHECK(fails(job.run(context), ASKEW_ERROR_SCRATCH_LIMIT, {"bytes", "before capturing"}));
    CHECK(must_wait(askew_context_synchronize(context.get())));
    CHECK(must_wait(askew_tensor_copy(context.get(), job.call.input.get(), host.get())));
    deform_conv::Layer layer;
    CHECK(must_wait(job.call.arguments.create_layer(context, layer)));
    CHECK(succeeds(askew_tensor_copy(context.get(), job.call.input.get(), copy.get())));
  });
  launch(graph, context);
  CHECK(is_identical(copy.fetch(context), job.call.input.fetch(context)));
  CHECK(job.call.output.is_untouched(context));
}

TEST_CASE("other contexts come, work and go during a capture, on any thread") {
  const Job captured(1);
  const Job eager(2);
  const Context context = make_device_context();
  must(askew_context_reserve_scratch(context.get(), 1 << 20));
  const auto bystander = [&] {
    const Context other = make_device_context();
    const Tensor tensor = make_tensor(other, ASKEW_DTYPE_FLOAT32, {100});
    const askew_status status = eager.run(other);
    return status != ASKEW_OK ? status : askew_context_synchronize(other.get());
  };
  const Graph graph = capture(stream_of(context), [&] {
    CHECK(succeeds(captured.run(context)));
    CHECK(succeeds(bystander()));
    CHECK(std::async(std::launch::async, bystander).get() == ASKEW_OK);
    CHECK(succeeds(askew_cuda_stream_wait(ASKEW_DEVICE_CUDA, stream_of(context))));
  });
  CHECK(eager.is_done_already());
  launch(graph, context);
  CHECK(captured.is_done(context));
}

}  // namespace
}  // namespace askew::test
