// The left-hand side of the product: a few pixels' samples, made just before they are multiplied.
#pragma once

#include <cstdint>

namespace askew::gemm {

// The most samples in a row. A deeper panel reloads its sums less often, but crowds the input that
// is about to be sampled out of the second-level cache.
inline constexpr int64_t kPanelDepth = 192;

// The elements from one row to the next. The spare cache line lets the last vector of a row run
// over, and spreads the rows over the cache's sets.
inline constexpr int64_t kPanelStride = kPanelDepth + 16;

}  // namespace askew::gemm
