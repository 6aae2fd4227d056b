// What the core asks of the CUDA back end. cuda/runtime/ implements it, or else its absent.cpp, so
// the core is the same with and without CUDA and never sees one of its headers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/executor.h"
#include "base/types.h"
#include "base/view.h"

namespace askew {

// The CUDA side of a context: its stream, scratch memory and late error.
class Gpu {
 public:
  Gpu() = default;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  virtual ~Gpu() = default;

  virtual void* stream() const = 0;

  // Waits for the stream, then throws the first error that a kernel found since the last time.
  virtual void synchronize() = 0;

  // Ready for use on any stream. It is reused only after all work that is queued when it is freed.
  virtual std::shared_ptr<void> allocate_zeros(int64_t bytes, const char* purpose) = 0;

  // At least one of the views is on this device. If the other is not, this waits for the copy.
  virtual void copy(Executor& host, const View& source, const View& destination) = 0;

  virtual int64_t scratch_held() const = 0;
  virtual void reserve_scratch(int64_t bytes) = 0;
  virtual void release_scratch_above(int64_t bytes) = 0;
};

namespace cuda {

// At least 1. Otherwise it throws, and says whether the build, the driver or a device is missing.
int32_t device_count();

// Without a stream to borrow, it makes its own. `share_scratch` is null, or on the same device.
std::unique_ptr<Gpu> open(Device device, std::optional<void*> stream, const Gpu* share_scratch);

// Makes later work on `stream` wait for all that askew has queued on the device.
void make_stream_wait(Device device, void* stream);

// Wrap the owner of memory that crosses DLPack. The first keeps another library's memory until our
// queued work has ended. The second keeps ours until theirs on the default stream has.
std::shared_ptr<void> hold_imported(Device device, std::shared_ptr<void> owner);
std::shared_ptr<void> hold_exported(Device device, std::shared_ptr<void> owner);

}  // namespace cuda
}  // namespace askew
