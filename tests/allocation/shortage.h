// Checks of how often a call allocates, and of what it does when it cannot.
#pragma once

#include <cstdint>
#include <functional>

#include "allocation/allocator.h"
#include "support/catch.h"
#include "support/handles.h"
#include "support/verdict.h"

namespace askew::test {

allocator::Counts allocated_by(const auto& work) {
  const allocator::Counts before = allocator::counts();
  work();
  const allocator::Counts after = allocator::counts();
  return {after.allocations - before.allocations, after.bytes - before.bytes,
          after.live - before.live};
}

// Memory that runs out after a set number of allocations, for the length of one call.
class Shortage {
 public:
  explicit Shortage(int64_t allowance) : allowance_(allowance) {}

  // Whether `call` succeeded. It may fail only for lack of memory, and then must say so.
  bool lets_through(const auto& call) {
    allocator::fail_after(allowance_);
    const askew_status status = call();
    struck_ = allocator::stop_failing();
    if (status != ASKEW_OK) {
      CHECK(struck_);
      CHECK(fails(status, ASKEW_ERROR_OUT_OF_MEMORY, {"memory"}));
    }
    return status == ASKEW_OK;
  }

  [[nodiscard]] bool struck() const { return struck_; }

 private:
  int64_t allowance_;
  bool struck_ = false;
};

// Runs `attempt` with memory running out at its first allocation, then its second, and so on until
// it has enough. It must free all that it makes. Gives the allocations that it needs.
inline int64_t fail_each_allocation(const std::function<void(Shortage&)>& attempt) {
  for (int64_t allowance = 0;; ++allowance) {
    INFO("after " << allowance << " allocations");
    Shortage shortage(allowance);
    // The first round lets Catch2 and the library make what they keep for good.
    attempt(shortage);
    const int64_t leaked = allocated_by([&] { attempt(shortage); }).live;
    REQUIRE(leaked == 0);
    if (shortage.struck()) continue;
    return allowance;
  }
}

// `run(context)` returns a status.
void check_warm_calls(const auto& run) {
  for (const int32_t threads : {1, 4}) {
    const Context context = make_cpu_context(threads);
    must(run(context));
    for (int round = 0; round < 2; ++round) {
      CHECK(allocated_by([&] { must(run(context)); }).allocations == 0);
    }
  }
}

}  // namespace askew::test
