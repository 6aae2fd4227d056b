// Every operator, when memory or threads run short, and over a long life.
#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <limits>

#include "allocation/shortage.h"
#include "support/catalogue.h"

namespace {

// How many more threads may start. Below 0, one has been refused.
std::atomic<int64_t> thread_allowance = std::numeric_limits<int64_t>::max();

}  // namespace

// This takes the place of the C library's, for the whole program.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*start)(void*), void* data) noexcept {
  if (thread_allowance-- <= 0) return EAGAIN;
  // A sanitizer has to see each thread start.
  void* next = dlsym(RTLD_DEFAULT, "__interceptor_pthread_create");
  if (next == nullptr) next = dlsym(RTLD_NEXT, "pthread_create");
  return reinterpret_cast<decltype(&pthread_create)>(next)(thread, attributes, start, data);
}

namespace askew::test {
namespace {

TEST_CASE("no operator allocates on a warm context") {
  const askew_dtype dtype = GENERATE(ASKEW_DTYPE_FLOAT32, ASKEW_DTYPE_FLOAT16);
  for (const Listing& listing : catalogue(kSharedSizes, dtype)) {
    INFO(listing.name);
    const PlacedCall call(listing);
    check_warm_calls([&](const Context& context) { return call.run(context); });
  }
}

TEST_CASE("every operator survives the failure of each of its allocations") {
  int64_t failed = 0;
  for (const Listing& listing : catalogue(kSharedSizes)) {
    INFO(listing.name);
    const std::vector<Array> want = outputs_of(listing);
    failed += fail_each_allocation([&](Shortage& shortage) {
      const PlacedCall call(listing);
      const Context context = make_cpu_context(2);
      if (!shortage.lets_through([&] { return call.run(context); })) {
        CHECK(call.is_untouched(context));
        CHECK(succeeds(call.run(context)));
      }
      CHECK(call.holds(context, want));
    });
  }
  CHECK(failed > 0);
}

TEST_CASE("every operator gives its result whichever of its threads fails to start") {
  constexpr int32_t kThreads = 4;
  int64_t refusals = 0;
  for (const Listing& listing : catalogue(kSharedSizes)) {
    const std::vector<Array> want = outputs_of(listing);
    for (int64_t allowance = 0; allowance < kThreads - 1; ++allowance) {
      INFO(listing.name << " with " << allowance << " threads to start");
      const auto attempt = [&] {
        const PlacedCall starved(listing);
        const Context context = make_cpu_context(kThreads);
        thread_allowance = allowance;
        const askew_status status = starved.run(context);
        refusals += thread_allowance.exchange(std::numeric_limits<int64_t>::max()) < 0 ? 1 : 0;
        return status == ASKEW_OK && starved.holds(context, want) &&
               starved.run(context) == ASKEW_OK && starved.holds(context, want);
      };
      bool passed = false;
      const int64_t leaked = allocated_by([&] { passed = attempt(); }).live;
      CHECK(passed);
      CHECK(leaked == 0);
    }
  }
  CHECK(refusals > 0);
}

int64_t resident_pages() {
  int64_t mapped = 0;
  int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident;
}

TEST_CASE("a hundred thousand calls with changing shapes leave memory flat", "[.slow]") {
  const Context context = make_cpu_context(2);
  Random random(1);
  const auto run_each = [&](const Sizes& sizes, askew_dtype dtype) {
    const std::vector<Listing> listings = catalogue(sizes, dtype);
    for (const Listing& listing : listings) must(PlacedCall(listing).run(context));
    return std::ssize(listings);
  };
  const auto run = [&](int64_t calls) {
    while (calls > 0) {
      // A braced list is evaluated in order.
      const Sizes sizes = {random.integer(1, 2), random.integer(1, 8), random.integer(4, 24),
                           random.integer(4, 24), random.integer(1, 40)};
      calls -= run_each(sizes, random.pick({ASKEW_DTYPE_FLOAT32, ASKEW_DTYPE_FLOAT16}));
    }
  };
  run_each(kSharedSizes, ASKEW_DTYPE_FLOAT32);
  run(5'000);
  const int64_t pages = resident_pages();
  const int64_t live = allocated_by([&] { run(100'000); }).live;
  CHECK(live == 0);
  // A leak of 11 bytes a call would be more than this.
  CHECK(resident_pages() - pages <= 256);
  CHECK(askew_context_scratch_size(context.get()) < 2 * askew_context_scratch_peak(context.get()));
}

}  // namespace
}  // namespace askew::test
