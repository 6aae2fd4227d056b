// One run of a node: its tensors, and a context on the runtime's threads.
#pragma once

#include <onnxruntime_c_api.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "askew/context.h"
#include "tensor.h"

namespace askew::ort {

// What the calls of one node run with.
//
// The runtime does not tell how many threads it has, and work that is cut for too many has smaller
// tiles and more scratch memory. So the first call is cut for the whole machine, and later ones for
// the threads that have turned up. No result depends on that.
class Resources {
 public:
  Resources();

  // Its scratch memory serves every node in the process, as most of them run one at a time.
  askew_context* shared() const { return shared_.get(); }

  int32_t threads() const;
  void record(int32_t threads_seen);

 private:
  std::shared_ptr<askew_context> shared_;
  std::atomic<int32_t> most_seen_{0};
};

class Call {
 public:
  Call(const OrtApi& api, OrtKernelContext* call, Resources& resources);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  askew_context* context() const { return context_; }

  Tensor input(size_t index, const char* name) const;

  // Allocates the node's one output.
  Tensor output(const askew_shape& shape) const;

 private:
  static void parallel_for(void* self, int64_t count, askew_task_fn task, void* task_data) noexcept;

  const OrtApi& api_;
  OrtKernelContext* call_;
  Resources& resources_;
  int32_t threads_;
  int32_t threads_seen_ = 0;
  askew_context* context_ = nullptr;
};

}  // namespace askew::ort
