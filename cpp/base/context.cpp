#include "base/context.h"

#include <algorithm>
#include <cinttypes>
#include <limits>

#include "base/caches.h"
#include "base/checks.h"
#include "base/cpu_count.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/simd_target.h"

namespace askew {
namespace {

int checked_threads(int threads) {
  require_within(threads, 0, Executor::kMaxThreads, "num_threads");
  return threads > 0 ? threads : std::min(available_cpus(), Executor::kMaxThreads);
}

}  // namespace

Context::Context(const ContextOptions& options)
    : device_(options.device),
      dry_run_(options.dry_run),
      executor_(checked_threads(options.threads), options.host_loop),
      scratch_limit_(options.scratch_limit) {
  require_at_least(options.scratch_limit, 0, "scratch_limit");
  simd_target();  // Reports a bad ASKEW_SIMD here, and not from the middle of an operator.
  caches();       // Reads its files here, so that no operator does.
  const Context* const shared = options.share_scratch;
  if (shared != nullptr && shared->device_ != device_) {
    reject("share_scratch: expected a context on %s, got one on %s", device_.name().data(),
           shared->device_.name().data());
  }
  if (device_.is_cuda()) {
    gpu_ = cuda::open(device_, options.stream, shared != nullptr ? shared->gpu() : nullptr);
    return;
  }
  if (options.stream) reject("borrow_stream: expected 0 on the CPU, got 1");
  scratch_ = shared != nullptr ? shared->scratch_ : std::make_shared<ScratchPool>();
}

ContextOptions Context::dry_run_options() const {
  // What a dry run does carry out needs no threads, which the model's host may not want.
  const auto leave_to_caller = [](void*, int64_t, Task, void*) {};
  return {.device = device_,
          .threads = executor_.threads(),
          .scratch_limit = scratch_limit_.load(std::memory_order_relaxed),
          .host_loop = {.run = leave_to_caller},
          .stream = std::nullopt,
          .dry_run = true};
}

std::shared_ptr<void> Context::allocate_zeros(int64_t bytes, const char* purpose) {
  return gpu_ ? gpu_->allocate_zeros(bytes, purpose) : askew::allocate_zeros(bytes, purpose);
}

int64_t Context::scratch_budget() const {
  const int64_t limit = scratch_limit_.load(std::memory_order_relaxed);
  return limit == 0 ? std::numeric_limits<int64_t>::max() : limit;
}

void Context::reserve_scratch(int64_t bytes) {
  require_at_least(bytes, 0, "bytes");
  require_allowed(bytes);
  if (gpu_) return gpu_->reserve_scratch(bytes);
  scratch_->reserve(bytes);
}

void Context::set_scratch_limit(int64_t bytes) {
  require_at_least(bytes, 0, "bytes");
  scratch_limit_.store(bytes, std::memory_order_relaxed);
  if (bytes > 0) release_scratch_above(bytes);
}

void Context::release_scratch_above(int64_t bytes) {
  gpu_ ? gpu_->release_scratch_above(bytes) : scratch_->release_above(bytes);
}

void Context::require_allowed(int64_t bytes) const {
  if (allows(bytes)) return;
  fail(Code::kScratchLimit,
       "scratch_limit: expected at least %" PRId64 " bytes, which are needed here, got %" PRId64,
       bytes, scratch_limit_.load(std::memory_order_relaxed));
}

bool Context::admit(int64_t bytes) {
  require_allowed(bytes);
  int64_t peak = scratch_peak();
  while (peak < bytes && !scratch_peak_.compare_exchange_weak(peak, bytes)) {
  }
  return !dry_run_;
}

}  // namespace askew
