// Ways of varying a case, which the convolutions' tests share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "reference/window.h"
#include "support/array.h"
#include "support/random.h"

namespace askew::test {

// Kernels work in vectors, tiles and panels. These are 1 to 19, the neighbours of the larger sizes
// that those might have, and `last`.
inline Dims counts_around_tiles(int64_t last) {
  Dims counts;
  for (int64_t count = 1; count <= 19; ++count) counts.push_back(count);
  for (const int64_t tile : {24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024}) {
    if (tile < last) counts.insert(counts.end(), {tile - 1, tile, tile + 1});
  }
  counts.push_back(last);
  return counts;
}

// Layout::kBroadcast gives those axes a stride of 0.
inline Array repeat_some_axes(Array array, Random& random) {
  for (size_t axis = 0; axis < array.shape().size(); ++axis) {
    if (random.one_in(3)) array = repeat_first_slice(array, axis);
  }
  return array;
}

inline std::string describe(const reference::Window& window) {
  const auto list = [](const auto& values) { return to_text({values.begin(), values.end()}); };
  return "stride " + list(window.stride) + ", padding " + list(window.padding) + ", dilation " +
         list(window.dilation);
}

}  // namespace askew::test
