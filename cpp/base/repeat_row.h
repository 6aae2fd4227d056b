// Filling a rectangle of an output with copies of its first row.
#pragma once

#include <cstddef>
#include <cstdint>

namespace askew {

// A core cannot count on keeping an output that is larger in its share of the cache.
inline constexpr int64_t kMostCachedBytes = int64_t{4} << 20;

// Copies `row` to the `count` rows after it, which are `stride` bytes apart. Going `past_cache`
// spares reading the lines that are overwritten, which makes it three times as fast if they are not
// in cache.
void repeat_row(std::byte* row, int64_t bytes, int64_t stride, int64_t count, bool past_cache);

}  // namespace askew
