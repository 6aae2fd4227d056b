// Upsampling of planar rows, by shuffles on the chosen SIMD target.
#pragma once

#include "base/sizes.h"
#include "window/problem.h"

namespace askew::window {

// The range is of the input's rows, one channel at a time.
using SpreadRows = void(const UpsampleProblem& problem, Range rows);

// For a problem whose columns are adjacent. Null if no kernel suits its type, width and factor.
SpreadRows* spreading_kernel(const UpsampleProblem& problem);

}  // namespace askew::window
