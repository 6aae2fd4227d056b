// All that conformance tests know about the device. Each executable links one implementation.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "askew/askew.h"

namespace askew::test::backend {

// Why this machine cannot run the suite, if it cannot. Throws if it can but is set up wrongly.
std::optional<std::string> reason_to_skip();

askew_device device();

// The four floating-point types, or only the one that the environment variable ASKEW_TEST_FLOAT
// names, such as `bfloat16`. On a GPU it may also be `tf32`, which is tested only on request.
std::vector<askew_dtype> float_dtypes();

// Whether operators are asked to multiply float32 as TF32.
bool asks_for_tf32();

// Returns when the context's work is done, with any error that the work itself found.
askew_status finish(askew_context* context);

// Bytes on the device.
class Memory {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory(Memory&&) = delete;
  Memory& operator=(const Memory&) = delete;
  Memory& operator=(Memory&&) = delete;
  virtual ~Memory() = default;

  [[nodiscard]] virtual std::byte* address() const = 0;
  // Throws if it can tell that something wrote out of bounds.
  [[nodiscard]] virtual std::vector<std::byte> download() const = 0;
};

// The bytes are in place when this returns. A backend may enforce `access`.
std::unique_ptr<Memory> upload(std::span<const std::byte> bytes, askew_access access);

}  // namespace askew::test::backend

namespace askew::test {

inline bool on_cpu() { return backend::device() == ASKEW_DEVICE_CPU; }

// For a tensor that the device under test has to refuse.
inline askew_device another_device() { return on_cpu() ? ASKEW_DEVICE_CUDA : ASKEW_DEVICE_CPU; }

// The type as precise as the factors in a matrix product of `dtype`. TF32 has float16's fraction.
inline askew_dtype factor_dtype(askew_dtype dtype) {
  return dtype == ASKEW_DTYPE_FLOAT32 && backend::asks_for_tf32() ? ASKEW_DTYPE_FLOAT16 : dtype;
}

}  // namespace askew::test
