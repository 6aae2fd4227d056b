// The first CUDA device as the device under test, whether real or emulated.
#include <cstdlib>
#include <stdexcept>

#include "support/backend.h"
#include "support/cuda_handles.h"

namespace askew::test::backend {
namespace {

std::string environment(const char* name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment.
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

class DeviceMemory final : public Memory {
 public:
  explicit DeviceMemory(std::span<const std::byte> bytes)
      : bytes_(std::vector(bytes.begin(), bytes.end())) {}
  // Borrowed memory must outlast the work that uses it.
  ~DeviceMemory() override { cudaDeviceSynchronize(); }

  [[nodiscard]] std::byte* address() const override { return bytes_.data(); }
  [[nodiscard]] std::vector<std::byte> download() const override { return bytes_.download(); }

 private:
  DeviceVector<std::byte> bytes_;
};

}  // namespace

std::optional<std::string> reason_to_skip() {
  int32_t count = 0;
  if (askew_cuda_device_count(&count) == ASKEW_OK) return std::nullopt;
  std::string reason = askew_last_error();
  if (environment("ASKEW_REQUIRE_GPU").empty()) return reason;
  throw std::runtime_error("ASKEW_REQUIRE_GPU is set, but " + reason);
}

askew_device device() { return ASKEW_DEVICE_CUDA; }

bool asks_for_tf32() { return environment("ASKEW_TEST_FLOAT") == "tf32"; }

askew_status finish(askew_context* context) { return askew_context_synchronize(context); }

std::unique_ptr<Memory> upload(std::span<const std::byte> bytes, askew_access /*access*/) {
  return std::make_unique<DeviceMemory>(bytes);
}

}  // namespace askew::test::backend
