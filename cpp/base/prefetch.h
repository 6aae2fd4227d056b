// Asking for memory before it is needed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/sizes.h"

namespace askew {

// Only a hint, so the address need not be valid.
[[gnu::always_inline]] inline void prefetch_line(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
  asm volatile("");  // Without an effect that it can see, GCC drops a caller that only prefetches.
}

template <int64_t kBytes = 1>
[[gnu::always_inline]] inline void prefetch(const std::byte* base, int64_t offset) {
  const uintptr_t address = reinterpret_cast<uintptr_t>(base) + static_cast<uintptr_t>(offset);
  for (uintptr_t line = 0; line < kBytes; line += kCacheLine) prefetch_line(address + line);
}

}  // namespace askew
