// The part of a tensor that its photo leaves bare.
#pragma once

#include <cstdint>

#include "resize/problem.h"

namespace askew::resize {

inline constexpr int64_t kPaddedSides = 4;

// Fills what lies above, below, to the left or to the right of the photo.
void pad_side(const Problem& problem, const Framing& framing, int64_t side);

}  // namespace askew::resize
