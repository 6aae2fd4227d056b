// Hiding from the optimiser how an address or a stride was derived. It would otherwise give each
// access of an unrolled loop an address of its own, and run out of registers, or derive one row's
// addresses from another's, at an instruction each.
#pragma once

#include <cstddef>
#include <cstdint>

namespace askew {

template <class T>
[[gnu::always_inline]] inline T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

// The address need not be valid. Unlike the other, this may be moved out of a loop.
[[gnu::always_inline]] inline const std::byte* opaque(const std::byte* base, int64_t offset) {
  uintptr_t address = reinterpret_cast<uintptr_t>(base) + static_cast<uintptr_t>(offset);
  asm("" : "+r"(address));
  return reinterpret_cast<const std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace askew
