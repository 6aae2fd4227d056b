// Long lists of cases over the floating-point types. Float32 takes every case, and the other types,
// which reuse most of its code, take a third each.
#pragma once

#include <cstddef>
#include <cstdint>

#include "support/backend.h"
#include "support/share.h"
#include "support/trials.h"

namespace askew::test {

inline bool is_turn_of(askew_dtype dtype, int64_t index) {
  const bool takes_all = dtype == ASKEW_DTYPE_FLOAT32 && !backend::asks_for_tf32();
  return takes_all || index % 3 == dtype % 3;
}

// Calls `trial(dtype, random)`.
template <class Trial>
void for_each_typed_trial(size_t count, const Trial& trial) {
  for (const askew_dtype dtype : backend::float_dtypes()) {
    for_each_trial(count, [&](Random& random) {
      if (is_turn_of(dtype, random.integer(0, 2))) trial(dtype, random);
    });
  }
}

// Calls `check(dtype, each)` with each of `cases`.
template <class Cases, class Check>
void for_each_typed_case(const Cases& cases, const Check& check) {
  for (const askew_dtype dtype : backend::float_dtypes()) {
    int64_t index = 0;
    for (const auto& each : cases) {
      if (is_turn_of(dtype, index++) && takes_turn()) check(dtype, each);
    }
  }
}

}  // namespace askew::test
