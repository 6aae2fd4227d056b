// The CPU as the device under test, on the SIMD target that ASKEW_SIMD names.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <stdexcept>

#include "support/backend.h"
#include "support/pages.h"
#include "support/verdict.h"

namespace askew::test::backend {
namespace {

// One end touches a guard page, and the rest of the page at the other end is filled with NaN.
// Which end is which varies with the size.
class GuardedMemory final : public Memory {
 public:
  GuardedMemory(std::span<const std::byte> bytes, askew_access access) : pages_(bytes.size()) {
    const std::span<std::byte> all = pages_.bytes();
    const size_t spare = all.size() - bytes.size();
    const bool hugs_start = std::popcount(bytes.size()) % 2 == 0;
    used_ = hugs_start ? all.first(bytes.size()) : all.last(bytes.size());
    spare_ = hugs_start ? all.last(spare) : all.first(spare);
    std::copy(bytes.begin(), bytes.end(), used_.begin());
    std::fill(spare_.begin(), spare_.end(), kFill);
    if (access == ASKEW_ACCESS_READ_ONLY) pages_.forbid_writing();
  }

  [[nodiscard]] std::byte* address() const override { return used_.data(); }

  [[nodiscard]] std::vector<std::byte> download() const override {
    if (std::count(spare_.begin(), spare_.end(), kFill) != std::ssize(spare_)) {
      throw std::runtime_error("memory beyond the ends of a tensor was written");
    }
    return {used_.begin(), used_.end()};
  }

 private:
  static constexpr std::byte kFill{0xFF};

  GuardedPages pages_;
  std::span<std::byte> used_;
  std::span<std::byte> spare_;
};

}  // namespace

std::optional<std::string> reason_to_skip() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment.
  const char* variable = std::getenv("ASKEW_SIMD");
  if (variable == nullptr) return std::nullopt;
  const std::string forced = variable;
  const std::string available = askew_simd_targets();
  if ((' ' + available + ' ').find(' ' + forced + ' ') == std::string::npos) {
    return "this processor runs " + available + ", not " + forced;
  }
  const char* in_use = nullptr;
  must(askew_simd_target(&in_use));
  if (forced != in_use) throw std::runtime_error("forced " + forced + ", but got " + in_use);
  return std::nullopt;
}

askew_device device() { return ASKEW_DEVICE_CPU; }

bool asks_for_tf32() { return false; }

askew_status finish(askew_context* /*context*/) { return ASKEW_OK; }

std::unique_ptr<Memory> upload(std::span<const std::byte> bytes, askew_access access) {
  return std::make_unique<GuardedMemory>(bytes, access);
}

}  // namespace askew::test::backend
