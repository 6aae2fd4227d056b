// Short names for the types and the extreme numbers that every suite uses.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "askew/askew.h"

namespace askew::test {

inline constexpr askew_dtype kFloat32 = ASKEW_DTYPE_FLOAT32;
inline constexpr askew_dtype kFloat64 = ASKEW_DTYPE_FLOAT64;
inline constexpr askew_dtype kUint8 = ASKEW_DTYPE_UINT8;

inline constexpr std::array kFloatDtypes = {kFloat32, kFloat64, ASKEW_DTYPE_FLOAT16,
                                            ASKEW_DTYPE_BFLOAT16};

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr int64_t kMaxInt = std::numeric_limits<int64_t>::max();
inline constexpr int64_t kMinInt = std::numeric_limits<int64_t>::min();

}  // namespace askew::test
