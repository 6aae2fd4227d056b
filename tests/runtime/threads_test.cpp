// When a context's own threads exist, as Linux reports it.
#include <sched.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>

#include "runtime/workload.h"
#include "support/catalogue.h"
#include "support/catch.h"
#include "support/host_loops.h"

namespace askew::test {
namespace {

// A joined thread can stay listed for a moment, so this looks again while there are too many.
int64_t thread_count(int64_t at_most) {
  int64_t count = 0;
  for (int attempt = 0; attempt < 10000; ++attempt) {
    count = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
    if (count <= at_most) break;
    std::this_thread::yield();
  }
  return count;
}

TEST_CASE("threads start when first needed, and end with their context") {
  const Workload workload;
  // A sanitizer may add a thread of its own along with the first.
  std::thread([] {}).join();
  const int64_t before = thread_count(1);

  Context context = make_cpu_context(4);
  HostLoop loop(run_serially);
  const Context hosted = loop.make_context(4);
  REQUIRE(workload.run_once(hosted));
  CHECK(thread_count(before) == before);

  REQUIRE(workload.run_once(context));
  const int64_t working = thread_count(before + 3);
  CHECK(working > before);
  CHECK(working <= before + 3);

  context.reset();
  CHECK(thread_count(before) == before);
}

TEST_CASE("a tiny call of any operator asks for no other thread") {
  for (const Listing& listing : catalogue({.batch = 1, .height = 8, .width = 8, .count = 1})) {
    INFO(listing.name);
    HostLoop loop(run_serially);
    REQUIRE(PlacedCall(listing).run(loop.make_context(4)) == ASKEW_OK);
    CHECK(loop.entries() == 0);
  }
}

TEST_CASE("a dry run starts no thread, even to make a layer") {
  std::thread([] {}).join();
  const int64_t before = thread_count(1);
  const Context dry_run = make_dry_run(make_cpu_context(4));
  const Tensor weight = make_tensor(dry_run, ASKEW_DTYPE_FLOAT32, {256, 256, 3, 3});
  deform_conv::Layer layer;
  must(askew_deform_conv2d_layer_create(dry_run.get(), weight.get(), nullptr, 1, 1, nullptr,
                                        Out(layer)));
  CHECK(thread_count(before) == before);
}

// A line of a thread's status, such as "SigBlk".
std::string status_of(const std::filesystem::path& task, const std::string& field) {
  std::ifstream status(task / "status");
  std::string line;
  while (std::getline(status, line) && !line.starts_with(field + ":")) {
  }
  return line.substr(field.size() + 1);
}

TEST_CASE("workers take neither the affinity of their first caller nor the host's signals") {
  const Workload workload;
  const Context context = make_cpu_context(2);
  std::thread([&] {
    cpu_set_t one_cpu{};
    CPU_SET(static_cast<size_t>(sched_getcpu()), &one_cpu);
    sched_setaffinity(0, sizeof one_cpu, &one_cpu);
    CHECK(workload.run_once(context));
  }).join();

  const std::string wanted = status_of("/proc/thread-self", "Cpus_allowed");
  int workers = 0;
  // The worker may not have had its first turn yet.
  for (int attempt = 0; attempt < 10000 && workers == 0; ++attempt) {
    std::this_thread::yield();
    thread_count(2);
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      const uint64_t blocked = std::stoull(status_of(task, "SigBlk"), nullptr, 16);
      const auto blocks = [&](int signal) { return (blocked >> (signal - 1) & 1) != 0; };
      if (blocks(SIGINT) && !blocks(SIGSEGV) && status_of(task, "Cpus_allowed") == wanted)
        ++workers;
    }
  }
  CHECK(workers > 0);
}

TEST_CASE("the default number of threads follows CPU affinity") {
  int32_t threads = 0;
  std::thread([&] {
    cpu_set_t one_cpu{};
    CPU_SET(static_cast<size_t>(sched_getcpu()), &one_cpu);
    if (sched_setaffinity(0, sizeof one_cpu, &one_cpu) != 0) return;
    threads = askew_context_num_threads(make_cpu_context().get());
  }).join();
  CHECK(threads == 1);
}

}  // namespace
}  // namespace askew::test
