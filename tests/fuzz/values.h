// The awkward numbers that the targets draw, and what the types make of them.
#pragma once

#include <cstdint>

#include "askew/askew.h"
#include "support/array.h"
#include "support/random.h"

namespace askew::test::fuzz {

askew_dtype random_float(Random& random);
int64_t extreme_integer(Random& random);
double extreme_real(Random& random);
// Puts `value` in a few places, in many, or everywhere.
void scatter(Array& values, double value, bool spares_zeros, Random& random);
// Now and then, makes a few elements extreme.
void sprinkle(Array& values, Random& random);
// Makes each of [M,3,3] anything but mild.
void make_matrices_wild(Array& matrices, Random& random);
// Each number moves by up to 16 roundings of a float64.
Array jittered(Array values, int way);
// Whether every `step`-th value is a whole number from 0 to below `count`.
bool are_indices(const Array& values, int64_t step, int64_t count);

// The largest finite value.
double largest_of(askew_dtype dtype);
// A rounding or two of a result, which no limit that is counted in codes can be under.
double rounding_of(double value, askew_dtype dtype);

}  // namespace askew::test::fuzz
