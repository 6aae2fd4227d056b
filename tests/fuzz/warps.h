// The calls of the target `warp`.
#pragma once

#include <cstdint>

#include "support/array.h"
#include "support/random.h"

namespace askew::test::fuzz {

bool fuzz_warp_perspective(Random& random);
bool fuzz_grid_sample(Random& random);
bool fuzz_crops(Random& random);
bool fuzz_perspective_transform(Random& random);

// The mark of the pixel of element `index` in an array [M,C,H,W].
inline bool is_marked(const Array& marks, int64_t channels, int64_t index) {
  const int64_t area = marks.size(2) * marks.size(3);
  return marks[index / area / channels * area + index % area] != 0;
}

}  // namespace askew::test::fuzz
