// The sizes of this processor's caches. They set block sizes, but never the order of a sum, so
// results are the same whatever they are.
#pragma once

#include <cstdint>

namespace askew {

// In bytes. Where the system does not tell, or tells of something outlandish, they are those of a
// usual processor.
struct Caches {
  int64_t first = int64_t{32} << 10;  // For data.
  int64_t second = int64_t{512} << 10;
  int64_t last = int64_t{32} << 20;  // Shared with other cores, and perhaps other machines.

  // A core cannot count on keeping more than this of the last level.
  int64_t share() const { return last / 8; }
};

const Caches& caches() noexcept;

#if defined(__linux__)
// Those that a folder like /sys/devices/system/cpu/cpu0/cache describes.
Caches caches_in(const char* folder) noexcept;
#endif

}  // namespace askew
