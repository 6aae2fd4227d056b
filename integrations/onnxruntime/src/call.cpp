#include "call.h"

#include <algorithm>
#include <mutex>

namespace askew::ort {
namespace {

void raise_to(std::atomic<int32_t>& most, int32_t value) {
  for (int32_t old = most; old < value && !most.compare_exchange_weak(old, value);) {
  }
}

// It lasts as long as any node, so the last session to end frees the scratch memory.
std::shared_ptr<askew_context> shared_context() {
  static std::mutex mutex;
  static std::weak_ptr<askew_context> latest;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<askew_context> shared = latest.lock();
  if (shared) return shared;

  askew_context_options options = ASKEW_CONTEXT_OPTIONS_INIT;
  // It starts no threads: askew does on the calling one what a loop leaves undone.
  options.parallel_for = [](void*, int64_t, askew_task_fn, void*) {};
  askew_context* context = nullptr;
  check(askew_context_create(&options, &context));
  shared.reset(context, askew_context_free);
  latest = shared;
  return shared;
}

// One parallel loop, which counts the tasks that run at once.
struct Loop {
  askew_task_fn task;
  void* task_data;
  std::atomic<int32_t> running{0};
  std::atomic<int32_t> most_running{0};

  static void run(void* self, size_t index) {
    Loop& loop = *static_cast<Loop*>(self);
    raise_to(loop.most_running, ++loop.running);
    loop.task(loop.task_data, static_cast<int64_t>(index));
    --loop.running;
  }
};

}  // namespace

Resources::Resources() : shared_(shared_context()) {}

int32_t Resources::threads() const {
  const int32_t seen = most_seen_;
  // A call that is cut for one thread has no loop, and so would never see a second.
  return std::clamp(seen > 0 ? seen : askew_context_num_threads(shared()), 2, ASKEW_MAX_THREADS);
}

void Resources::record(int32_t threads_seen) { raise_to(most_seen_, threads_seen); }

Call::Call(const OrtApi& api, OrtKernelContext* call, Resources& resources)
    : api_(api), call_(call), resources_(resources), threads_(resources.threads()) {
  askew_context_options options = ASKEW_CONTEXT_OPTIONS_INIT;
  options.num_threads = threads_;
  options.parallel_for = &parallel_for;
  options.host_data = this;
  options.share_scratch = resources.shared();
  check(askew_context_create(&options, &context_));
}

Call::~Call() {
  askew_context_free(context_);
  // If the spare task found a thread, there may be many more.
  resources_.record(threads_seen_ > threads_ ? 2 * threads_ : threads_seen_);
}

void Call::parallel_for(void* self, int64_t count, askew_task_fn task, void* task_data) noexcept {
  Call& call = *static_cast<Call*>(self);
  Loop loop{task, task_data};
  // askew ignores a spare task, and does the work itself if the runtime refuses.
  const size_t tasks = static_cast<size_t>(count) + (count == call.threads_ ? 1 : 0);
  succeeded(call.api_,
            call.api_.KernelContext_ParallelFor(call.call_, &Loop::run, tasks, 0, &loop));
  call.threads_seen_ = std::max(call.threads_seen_, loop.most_running.load());
}

Tensor Call::input(size_t index, const char* name) const {
  size_t count = 0;
  check(api_, api_.KernelContext_GetInputCount(call_, &count));
  const OrtValue* value = nullptr;
  if (index < count) check(api_, api_.KernelContext_GetInput(call_, index, &value));
  return Tensor::borrow(api_, value, name, ASKEW_ACCESS_READ_ONLY);
}

Tensor Call::output(const askew_shape& shape) const {
  OrtValue* value = nullptr;
  check(api_, api_.KernelContext_GetOutput(call_, 0, shape.sizes, static_cast<size_t>(shape.rank),
                                           &value));
  return Tensor::borrow(api_, value, "output", ASKEW_ACCESS_READ_WRITE);
}

}  // namespace askew::ort
