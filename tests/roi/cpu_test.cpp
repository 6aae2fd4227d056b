// What the CPU kernels promise beyond the right values: the same bits however they are run, and
// modest memory.
#include <cstdint>

#include "roi/call.h"
#include "support/catch.h"
#include "support/host_loops.h"
#include "support/small_stack.h"

namespace askew::test::roi {
namespace {

// Dense enough to be staged, and large enough for threads.
Case busy_case(Operator op) {
  Random random(1);
  return plain_case(
      op, {.outputs = 74, .map = {12, 14}, .boxes = 300, .bins = {2, 3}, .classes = 2}, random);
}

TEST_CASE("threads do not change a bit of a pooling or its gradients") {
  Case problem = busy_case(GENERATE(from_range(kOperators)));
  problem.input_layout = problem.grad_input_layout =
      GENERATE(Layout::kPlanar, Layout::kChannelsLast);
  const Results serial = run(problem, make_cpu_context(1));
  CHECK(are_identical(run(problem, make_cpu_context(3)), serial));
  // A loop that reverses the tasks shows any dependence on their order, on every run.
  HostLoop backwards([](int64_t count, const HostLoop::Task& task) {
    while (count > 0) task(--count);
  });
  CHECK(are_identical(run(problem, backwards.make_context(16)), serial));
  CHECK(backwards.entries() > 0);
}

TEST_CASE("threads do not change a bit where each channel has offsets, and bins differ in size") {
  Random random(1);
  const Case problem = plain_case(
      Operator::kDeformPs,
      {.images = 1, .outputs = 70, .map = {20, 24}, .boxes = 400, .bins = {1, 1}, .classes = 70},
      random);
  CHECK(are_identical(run(problem, make_cpu_context(16)), run(problem, make_cpu_context(1))));
}

TEST_CASE(
    "under a scratch limit a pooling works in smaller pieces, and at last says what it needs") {
  Random random(1);
  Case problem = plain_case(
      GENERATE(Operator::kAlign, Operator::kDeformPs),
      {.outputs = 24, .map = {30, 30}, .boxes = 120, .bins = {2, 1}, .samples = 4}, random);
  problem.dtype = GENERATE(ASKEW_DTYPE_FLOAT32, ASKEW_DTYPE_FLOAT16);
  const Context free = make_cpu_context(2);
  const Results want = run(problem, free);
  REQUIRE(is_right(want, problem));

  const Context dry = make_dry_run(free);
  const Call rehearsal(problem);
  must(rehearsal.arguments.forward(dry));
  must(rehearsal.arguments.backward(dry));
  CHECK(rehearsal.is_untouched(free));
  CHECK(askew_context_scratch_peak(dry.get()) == askew_context_scratch_peak(free.get()));

  int64_t limit = askew_context_scratch_peak(free.get());
  for (int successes = 0;; ++successes) {
    const Context context = make_cpu_context(2);
    must(askew_context_set_scratch_limit(context.get(), limit - 1));
    const Call call(problem);
    if (const askew_status status = call.arguments.backward(context); status != ASKEW_OK) {
      CHECK(fails(status, ASKEW_ERROR_SCRATCH_LIMIT, {"scratch_limit", "bytes"}));
      CHECK(call.is_untouched(context));
      CHECK(successes > 0);
      break;
    }
    must(call.arguments.forward(context));
    const Results got = call.fetch(context);
    CHECK(is_identical(got.output, want.output));
    CHECK(is_identical(got.grad_input, want.grad_input));
    CHECK(is_identical(got.grad_offset, want.grad_offset));
    limit = askew_context_scratch_peak(context.get());
  }
}

TEST_CASE("one box on a large map takes no copy of the map") {
  const Operator op = GENERATE(from_range(kOperators));
  Random random(1);
  Call call(plain_case(op, {.outputs = 16, .boxes = 1, .samples = GENERATE(0, 2)}, random));
  // The map is one element, seen everywhere.
  Dims shape = shape_of(call.input.get());
  shape[2] = shape[3] = 4000;
  const Tensor map = make_view(call.input.get(), 0, shape, Dims(4));
  call.arguments.input = map.get();
  const Context context = make_cpu_context(1);
  must(call.arguments.forward(context));
  CHECK(askew_context_scratch_peak(context.get()) < 200'000);
}

TEST_CASE("poolings and their gradients fit a stack of 128 KiB") {
  Random random(1);
  Case problem = plain_case(GENERATE(from_range(kOperators)), {.outputs = 9, .boxes = 20}, random);
  problem.dtype = ASKEW_DTYPE_FLOAT64;
  Verdict verdict;
  run_on_small_stack([&] { verdict = is_right(run(problem, make_cpu_context(1)), problem); });
  CHECK(verdict);
}

}  // namespace
}  // namespace askew::test::roi
