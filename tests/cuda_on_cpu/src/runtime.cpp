#include "runtime.h"

#include <pthread.h>

#include <mutex>

namespace cuda_on_cpu {
namespace {

std::mutex mutex;
thread_local bool is_inside_call = false;

// Never destroyed, as handles may be freed while the process ends.
Runtime& runtime() {
  static auto* const instance = new Runtime;
  return *instance;
}

// CUDA belongs to the process that first used it.
bool is_forked_child() {
  static bool forked = false;
  static const bool watching = pthread_atfork(nullptr, nullptr, [] { forked = true; }) == 0;
  if (!watching) fault("the host cannot watch for a fork");
  return forked;
}

void provide(Runtime& state, Needs needs) {
  if (needs == Needs::kNothing) return;
  // A runtime works with any driver of the same major version or later.
  require(state.machine.driver_version / 1000 >= CUDART_VERSION / 1000,
          cudaErrorInsufficientDriver);
  require(state.machine.devices > 0, cudaErrorNoDevice);
  if (needs == Needs::kDevices) return;
  require(state.sticky_error == cudaSuccess, state.sticky_error);
  state.device();
}

}  // namespace

int Runtime::device() {
  CUctx_st*& context = current_context();
  if (context == nullptr) context = contexts.data();
  context->created = true;
  return context->device;
}

CUctx_st*& current_context() {
  thread_local CUctx_st* context = nullptr;
  return context;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

cudaError_t call(Needs needs, const std::function<void(Runtime&)>& body) {
  if (is_inside_call) fault("a kernel or a host function called the CUDA runtime");
  if (needs != Needs::kNothing && is_forked_child()) {
    return last_error() = cudaErrorInitializationError;
  }
  const std::scoped_lock lock(mutex);
  cudaError_t result = cudaSuccess;
  is_inside_call = true;
  try {
    provide(runtime(), needs);
    body(runtime());
  } catch (const Refusal& refusal) {
    result = last_error() = refusal.error;
  }
  is_inside_call = false;
  return result;
}

}  // namespace cuda_on_cpu
