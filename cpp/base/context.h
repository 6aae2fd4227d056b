// What an operator runs on: a device, its executor and its scratch memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/executor.h"
#include "base/gpu.h"
#include "base/scratch.h"
#include "base/types.h"

namespace askew {

class Context;

struct ContextOptions {
  Device device;
  int threads = 0;            // 0: all that are available.
  int64_t scratch_limit = 0;  // 0: none.
  HostLoop host_loop;
  const Context* share_scratch = nullptr;
  std::optional<void*> stream;  // To borrow.
  bool dry_run = false;
};

class Context {
 public:
  explicit Context(const ContextOptions& options);

  // The options of a context that plans calls as this one would, and runs none.
  ContextOptions dry_run_options() const;

  Device device() const { return device_; }
  Executor& executor() { return executor_; }
  const Executor& executor() const { return executor_; }

  // Null on the CPU.
  Gpu* gpu() const { return gpu_.get(); }

  // The step at which a checked call starts to act. Throws if it may not have `bytes` of scratch
  // memory, and returns false if this is a dry run.
  bool admit(int64_t bytes);

  // Admits a call on the CPU, and runs work(scratch). Whatever can fail does so before `work`.
  template <class Work>
  void run(int64_t bytes, const Work& work) {
    if (!admit(bytes)) return;
    const ScratchPool::Lease lease = scratch_->borrow(bytes);
    work(lease.data());
  }

  // On this context's device.
  std::shared_ptr<void> allocate_zeros(int64_t bytes, const char* purpose);

  // The most scratch memory that a call may use. Without a limit, the most that a size can be.
  int64_t scratch_budget() const;
  bool allows(int64_t bytes) const { return bytes <= scratch_budget(); }

  int64_t scratch_held() const { return gpu_ ? gpu_->scratch_held() : scratch_->bytes_held(); }
  int64_t scratch_peak() const { return scratch_peak_.load(std::memory_order_relaxed); }
  void reserve_scratch(int64_t bytes);
  void set_scratch_limit(int64_t bytes);
  void release_scratch() { release_scratch_above(0); }

 private:
  void require_allowed(int64_t bytes) const;
  void release_scratch_above(int64_t bytes);

  Device device_;
  bool dry_run_;
  Executor executor_;
  std::shared_ptr<ScratchPool> scratch_;  // One of these two is null.
  std::unique_ptr<Gpu> gpu_;
  std::atomic<int64_t> scratch_limit_;
  std::atomic<int64_t> scratch_peak_{0};
};

}  // namespace askew
