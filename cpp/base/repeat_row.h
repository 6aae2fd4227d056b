// Filling a rectangle of an output with copies of its first row.
#pragma once

#include <cstddef>
#include <cstdint>

namespace askew {

// Copies `row` to the `count` rows after it, which are `stride` bytes apart. Going `past_cache`
// spares reading the lines that are overwritten, which makes it three times as fast if they are not
// in cache.
void repeat_row(std::byte* row, int64_t bytes, int64_t stride, int64_t count, bool past_cache);

}  // namespace askew
