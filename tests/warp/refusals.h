// What the warps' tests of bad arguments share.
#pragma once

#include <cstdint>
#include <limits>

#include "support/refusals.h"
#include "warp/cases.h"

namespace askew::test::warp {

inline constexpr int64_t kMaxInt = std::numeric_limits<int64_t>::max();
inline constexpr int64_t kMinInt = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kTooLong = (1 << 24) + 1;

}  // namespace askew::test::warp
