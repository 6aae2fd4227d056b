// Batches of images and of volumes, as kernels see them: an image is a volume of depth 1.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/sizes.h"
#include "window/sizes.h"

namespace askew::window {

// Depth, height and width.
using Point = PerAxis<int64_t>;

inline constexpr int64_t kDepth = 0;
inline constexpr int64_t kHeight = 1;
inline constexpr int64_t kWidth = 2;

ASKEW_HOST_DEVICE constexpr int64_t dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

ASKEW_HOST_DEVICE constexpr int64_t product(const Point& size) {
  return size[0] * size[1] * size[2];
}

// The strides of a row-major box whose elements are `unit` apart.
ASKEW_HOST_DEVICE constexpr Point dense_strides(const Point& size, int64_t unit = 1) {
  return {{size[kHeight] * size[kWidth] * unit, size[kWidth] * unit, unit}};
}

// Takes the last digit, in base `base`, off `number`.
ASKEW_HOST_DEVICE constexpr int64_t take_digit(int64_t& number, int64_t base) {
  const int64_t digit = number % base;
  number /= base;
  return digit;
}

// Takes a point of a box of `size` off the end of a row-major index.
ASKEW_HOST_DEVICE constexpr Point take_point(int64_t& index, const Point& size) {
  const int64_t column = take_digit(index, size[kWidth]);
  const int64_t row = take_digit(index, size[kHeight]);
  return {{take_digit(index, size[kDepth]), row, column}};
}

// One element of a batch.
struct Site {
  int64_t image;
  int64_t channel;
  Point point;
};

// The elements of a batch, in an order.
struct Grid {
  int64_t images;
  int64_t channels;
  Point size;
  bool channels_inner;

  ASKEW_HOST_DEVICE int64_t count() const { return images * channels * product(size); }

  ASKEW_HOST_DEVICE Site site(int64_t index) const {
    const int64_t inner = channels_inner ? take_digit(index, channels) : 0;
    const Point point = take_point(index, size);
    const int64_t channel = channels_inner ? inner : take_digit(index, channels);
    return {index, channel, point};
  }

  ASKEW_HOST_DEVICE int64_t index(const Site& site) const {
    const int64_t pixel = dot(site.point, dense_strides(size));
    return channels_inner ? (site.image * product(size) + pixel) * channels + site.channel
                          : (site.image * channels + site.channel) * product(size) + pixel;
  }

  // Moves to the next site, with no division.
  void advance(Site& site) const {
    const auto step = [](int64_t& digit, int64_t base) {
      if (++digit == base) digit = 0;
      return digit != 0;
    };
    if (channels_inner && step(site.channel, channels)) return;
    if (step(site.point[kWidth], size[kWidth]) || step(site.point[kHeight], size[kHeight]) ||
        step(site.point[kDepth], size[kDepth])) {
      return;
    }
    if (channels_inner || !step(site.channel, channels)) ++site.image;
  }
};

// Calls visit(site, count) for runs of up to `most` rows that differ only in height. `rows` is a
// range of a grid whose width is 1.
template <class Visit>
[[gnu::always_inline]] inline void for_each_run(const Grid& grid, Range rows, int64_t most,
                                                const Visit& visit) {
  Site site = grid.site(rows.begin);
  for (int64_t left = rows.size(); left > 0; grid.advance(site)) {
    const int64_t count = std::min({left, most, grid.size[kHeight] - site.point[kHeight]});
    visit(site, count);
    site.point[kHeight] += count - 1;
    left -= count;
  }
}

// A tensor. An axis of size 1 has the stride that makes it look dense.
struct Volume {
  void* data;
  int64_t images;
  int64_t channels;
  Point size;
  int64_t image_stride;
  int64_t channel_stride;
  Point strides;

  ASKEW_HOST_DEVICE int64_t offset(const Site& site) const {
    return site.image * image_stride + site.channel * channel_stride + dot(site.point, strides);
  }

  template <class T>
  ASKEW_HOST_DEVICE T* at(const Site& site) const {
    return static_cast<T*>(data) + offset(site);
  }

  bool has_adjacent_channels() const { return channels > 1 && channel_stride == 1; }

  // The elements, in the order that suits its memory.
  Grid grid() const { return {images, channels, size, has_adjacent_channels()}; }

  // The rows, each of one channel or of all.
  Grid rows(int64_t channels_each) const {
    return {images, channels / channels_each, {{size[kDepth], size[kHeight], 1}}, false};
  }
};

}  // namespace askew::window
