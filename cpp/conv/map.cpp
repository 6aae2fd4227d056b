#include "conv/map.h"

namespace askew::conv {

void Map::expect(gemm::Lookahead& lookahead, int64_t image, Range channels, Range pixels) const {
  if (!given()) return;
  const int64_t bytes = element_bytes_;
  const Stretches parts = stretches(pixels);
  for (Stretch part = parts.first(); part.count > 0; part = parts.after(part)) {
    const std::byte* first = address(image, channels.begin, part.row, part.column);
    if (column_stride() == 1) {
      lookahead.add(first, part.count * bytes, channels.size(), channel_stride() * bytes);
    } else if (channel_stride() == 1) {
      lookahead.add(first, channels.size() * bytes, part.count, column_stride() * bytes);
    }
  }
}

}  // namespace askew::conv
