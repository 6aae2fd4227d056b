// A batch is done in rounds of a few images, each first copied to the layout that suits a kernel.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/sizes.h"
#include "base/view.h"

namespace askew::conv::gpu {

// The most of one tensor that a round copies. Large second-level caches still hold it.
inline constexpr int64_t kRoundBytes = int64_t{32} << 20;

// At least one, and such that the rounds are about equal.
int64_t images_per_round(int64_t images, int64_t image_bytes);

// Calls visit(range) for each `size` of `count` items.
template <class Visit>
void for_each_round(int64_t count, int64_t size, const Visit& visit) {
  for (int64_t first = 0; first < count; first += size) {
    visit(Range{first, std::min(first + size, count)});
  }
}

// All views here are [N,C,H,W].
View images_of(const View& view, Range images);

int64_t image_bytes(const View& view, DType dtype);

// Whether every `run` channels of a pixel are whole, aligned chunks.
bool is_chunked(const View& view, int64_t run);

// The bytes of one image if a channels-last copy would make it so, and otherwise 0.
int64_t repacking_bytes(const View& view, int64_t run);

}  // namespace askew::conv::gpu
