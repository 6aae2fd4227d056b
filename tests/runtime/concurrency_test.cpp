// Calls that run at the same time, and calls from inside a host's parallel loop.
#include <algorithm>
#include <atomic>
#include <mutex>

#include "runtime/workload.h"
#include "support/catalogue.h"
#include "support/catch.h"
#include "support/host_loops.h"

namespace askew::test {
namespace {

// Catch2's assertions are for the main thread only, so other threads report here.
class Outcomes {
 public:
  void add(const Verdict& verdict) {
    const std::scoped_lock lock(mutex_);
    ++count_;
    if (!verdict) worst_ = verdict;
  }

  Verdict all_passed() const { return count_ > 0 ? worst_ : Verdict{false, "nothing ran"}; }

 private:
  std::mutex mutex_;
  int count_ = 0;
  Verdict worst_;
};

TEST_CASE("many threads may share one context and one layer") {
  const Workload small(9);
  const Workload large;
  HostLoop loop(run_on_threads);
  const Context context = GENERATE(false, true) ? loop.make_context(3) : make_cpu_context(3);
  Outcomes outcomes;
  run_on_threads(8, [&](int64_t thread) {
    for (int64_t round = 0; round < 12; ++round) {
      const Workload& workload = (thread + round) % 3 == 0 ? large : small;
      outcomes.add(round % 2 == 0 ? workload.run_layer(context) : workload.run_once(context));
    }
  });
  CHECK(outcomes.all_passed());
}

TEST_CASE("every operator may run beside the others on one context") {
  const std::vector<Listing> listings = catalogue(kSharedSizes);
  const Context context = make_cpu_context(3);
  Outcomes outcomes;
  std::atomic<size_t> next = 0;
  run_on_threads(8, [&](int64_t) {
    for (size_t i = next++; i < listings.size(); i = next++) {
      const PlacedCall call(listings[i]);
      outcomes.add(succeeds(call.run(context)));
      outcomes.add(call.holds(context, outputs_of(listings[i])));
    }
  });
  CHECK(outcomes.all_passed());
}

TEST_CASE("scratch memory may be managed while calls use it") {
  const Workload workload;
  const Context context = make_cpu_context(2);
  Outcomes outcomes;
  run_on_threads(4, [&](int64_t thread) {
    for (int64_t round = 0; round < 20; ++round) {
      outcomes.add(workload.run_layer(context));
      if (thread == 0) outcomes.add(succeeds(askew_context_release_scratch(context.get())));
      if (thread == 1)
        outcomes.add(succeeds(askew_context_reserve_scratch(context.get(), 1 << 20)));
      if (thread == 2) {
        outcomes.add(succeeds(askew_context_set_scratch_limit(context.get(), (round % 2) << 24)));
      }
    }
  });
  CHECK(outcomes.all_passed());
}

TEST_CASE("a context may be made for each call, sharing another's scratch memory") {
  const Workload workload;
  const Context owner = make_cpu_context(1);
  HostLoop loop(run_serially);
  Outcomes outcomes;
  run_on_threads(4, [&](int64_t) {
    for (int round = 0; round < 10; ++round) {
      outcomes.add(workload.run_layer(loop.make_context(2, owner.get())));
    }
  });
  CHECK(outcomes.all_passed());
  CHECK(askew_context_scratch_size(owner.get()) > 0);
}

TEST_CASE("a host's loop may call the same context again from inside") {
  const Workload workload;
  const auto run_tasks = GENERATE(&run_serially, &run_on_threads);
  Context context;
  Outcomes nested;
  std::atomic<int> calls_left = 6;
  HostLoop loop([&](int64_t count, const HostLoop::Task& task) {
    run_tasks(count, [&](int64_t index) {
      if (calls_left-- > 0) nested.add(workload.run_once(context));
      task(index);
    });
  });
  context = loop.make_context(3);
  CHECK(workload.run_layer(context));
  CHECK(nested.all_passed());
}

// A pool that steals work, such as rayon's, starts other callers' jobs on a thread that is waiting.
TEST_CASE("eight callers may share one layer while the host's loop calls it from inside") {
  const Workload workload;
  Context context;
  Outcomes outcomes;
  std::atomic<int> nested_calls = 0;
  HostLoop loop([&](int64_t count, const HostLoop::Task& task) {
    run_on_threads(count, [&](int64_t index) {
      if (nested_calls++ < 16) outcomes.add(workload.run_layer(context));
      task(index);
    });
  });
  context = loop.make_context(3);
  run_on_threads(8, [&](int64_t) { outcomes.add(workload.run_layer(context)); });
  CHECK(outcomes.all_passed());
  CHECK(nested_calls > 16);
}

TEST_CASE("a host's loop is asked for no more tasks than the context has threads") {
  const Workload workload;
  int64_t most = 0;
  HostLoop loop([&](int64_t count, const HostLoop::Task& task) {
    most = std::max(most, count);
    run_serially(count, task);
  });
  CHECK(workload.run_once(loop.make_context(3)));
  CHECK(most > 1);
  CHECK(most <= 3);
}

}  // namespace
}  // namespace askew::test
