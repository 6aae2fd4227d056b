// A CPU context goes on working in the child of a fork.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <thread>

#include "runtime/workload.h"
#include "support/catalogue.h"
#include "support/catch.h"

namespace askew::test {
namespace {

bool passes_in_child(const std::function<bool()>& test) {
  const pid_t child = fork();
  if (child == 0) {
    // A child that hangs ends itself, so that it cannot outlive the test.
    alarm(120);
    try {
      _exit(test() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

TEST_CASE("a context whose threads have started survives a fork") {
  const Workload workload;
  Context context = make_cpu_context(3);
  REQUIRE(workload.run_layer(context));
  const auto run = [&] { return workload.run_layer(context).passed; };
  const auto free = [&] {
    context.reset();
    return true;
  };

  CHECK(passes_in_child([&] { return run() && run() && free(); }));
  CHECK(passes_in_child(free));
  CHECK(passes_in_child([&] { return run() && passes_in_child(run) && run(); }));
  CHECK(run());
}

TEST_CASE("a child can run every operator") {
  const Context context = make_cpu_context(3);
  for (const Listing& listing : catalogue(kSharedSizes)) {
    const PlacedCall in_parent(listing);
    const PlacedCall in_child(listing);
    must(in_parent.run(context));
    INFO(listing.name);
    CHECK(passes_in_child([&] {
      return in_child.run(context) == ASKEW_OK &&
             in_child.holds(context, in_parent.outputs(context));
    }));
  }
}

TEST_CASE("a fork may come while another thread is inside a call") {
  const Workload workload;
  const Context context = make_cpu_context(3);
  std::atomic<bool> stop = false;
  Verdict parent;
  std::thread busy([&] {
    while (parent && !stop) {
      parent = workload.run_layer(context);
      askew_context_release_scratch(context.get());
    }
  });
  int survivors = 0;
  constexpr int kForks = 50;
  while (survivors < kForks && passes_in_child([&] { return workload.run_once(context).passed; })) {
    ++survivors;
  }
  stop = true;
  busy.join();
  CHECK(survivors == kForks);
  CHECK(parent);
}

}  // namespace
}  // namespace askew::test
