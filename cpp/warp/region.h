// Rectangles of output pixels, and how the CPU back end cuts an image into them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/sizes.h"
#include "warp/image.h"

namespace askew::warp {

struct Region {
  int32_t top;
  int32_t left;
  int32_t height;
  int32_t width;

  int32_t bottom() const { return top + height; }
  int32_t right() const { return left + width; }

  // Halves. The first is a multiple of kLeastSide wide, so the whole must be wider than that.
  static constexpr int32_t kLeastSide = 8;
  std::array<Region, 2> left_and_right() const {
    const auto half = static_cast<int32_t>(round_up(width / 2, kLeastSide));
    return {{{top, left, height, half}, {top, left + half, height, width - half}}};
  }
  std::array<Region, 2> top_and_bottom() const {
    return {{{top, left, height / 2, width}, {top + height / 2, left, height - height / 2, width}}};
  }
};

// Cuts `whole` into pieces, row by row. Those at its far edges may be smaller.
class Tiling {
 public:
  Tiling(const Region& whole, int32_t height, int32_t width)
      : whole_(whole), height_(height), width_(width), columns_(ceil_div(whole.width, width)) {}

  int64_t count() const { return ceil_div(whole_.height, height_) * columns_; }

  Region operator[](int64_t index) const {
    const auto top = static_cast<int32_t>(index / columns_ * height_);
    const auto left = static_cast<int32_t>(index % columns_ * width_);
    return {whole_.top + top, whole_.left + left, std::min(height_, whole_.height - top),
            std::min(width_, whole_.width - left)};
  }

 private:
  Region whole_;
  int32_t height_;
  int32_t width_;
  int64_t columns_;
};

// The pieces of an output that threads share. They do not depend on how many threads there are, so
// neither does any result.
inline Tiling regions_of(const Image& output, int64_t channels) {
  // Nothing prefetches for the first rows of a region, so they are as tall as leaves enough of
  // them.
  const int32_t height = output.height >= 512 ? 128 : 64;
  return {{0, 0, output.height, output.width}, channels > 16 ? 16 : height, 512};
}

}  // namespace askew::warp
