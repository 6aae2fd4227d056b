#include "base/repeat_row.h"

#include <algorithm>

#include "base/prefetch.h"
#include "base/sizes.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace askew {
namespace {

#if defined(__SSE2__)

// For at least a cache line. Only whole lines go past the cache.
void stream_rows(std::byte* row, int64_t bytes, int64_t stride, int64_t count) {
  constexpr int64_t kLead = 8;
  for (int64_t y = 1; y <= count; ++y) {
    std::byte* const to = row + y * stride;
    const auto begin = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(to) % kCacheLine);
    const int64_t end = begin + (bytes - begin) / kCacheLine * kCacheLine;
    if (y + kLead <= count) {
      if (begin > 0) prefetch(to, kLead * stride);
      if (end < bytes) prefetch(to, kLead * stride + bytes - 1);
    }
    std::copy_n(row, begin, to);
    for (int64_t i = begin; i < end; i += int64_t{sizeof(__m128i)}) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + i),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(row + i)));
    }
    std::copy(row + end, row + bytes, to + end);
  }
  _mm_sfence();
}

#endif

}  // namespace

void repeat_row(std::byte* row, int64_t bytes, int64_t stride, int64_t count,
                [[maybe_unused]] bool past_cache) {
  constexpr int64_t kLongRow = 4 * kCacheLine;
#if defined(__SSE2__)
  if (past_cache && bytes >= kLongRow) return stream_rows(row, bytes, stride, count);
#endif
  constexpr int64_t kPrefetchedBytes = 2048;
  const int64_t lead = ceil_div(kPrefetchedBytes, std::max(bytes, kLongRow));
  for (int64_t y = 1; y <= count; ++y) {
    std::byte* const to = row + y * stride;
    for (int64_t i = 0; i < bytes && y + lead <= count; i += kCacheLine) {
      prefetch(to, lead * stride + i);
    }
    std::copy_n(row, bytes, to);
  }
}

}  // namespace askew
