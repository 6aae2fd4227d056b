#include "heatmap/kernels.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "base/simd.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heatmap/kernels.cpp"
#include <hwy/foreach_target.h>

#include "base/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using heatmap::kBlockPixels;
using heatmap::Map;

struct Block {
  uint64_t bits;
  double sum;
};

// For at most a block of pixels.
template <class T>
HWY_INLINE Block read_pixels(const T* pixels, int64_t stride, int64_t count, RealOf<T> threshold) {
  Block block{};
  int64_t i = 0;
  if constexpr (!std::is_same_v<T, double>) {
    if (stride == 1 && count >= kLanes) {
      const FloatTag d;
      Floats sum = hn::Zero(d);
      ASKEW_UNROLL
      for (; i + kLanes <= count; i += kLanes) {
        const Floats values = load_reals(d, pixels + i);
        uint64_t lit = 0;
        hn::StoreMaskBits(d, hn::Gt(values, hn::Set(d, threshold)),
                          reinterpret_cast<uint8_t*>(&lit));
        block.bits |= lit << i;
        sum = hn::Add(sum, hn::IfThenElseZero(hn::Eq(values, values), values));
      }
      block.sum = hn::GetLane(hn::SumOfLanes(d, sum));
    }
  }
  for (; i < count; ++i) {
    const auto value = static_cast<RealOf<T>>(pixels[i * stride]);
    block.bits |= uint64_t{value > threshold} << i;
    block.sum += std::isnan(value) ? 0 : value;
  }
  return block;
}

template <class T>
const T* pixel_at(const Map& map, int64_t row, int64_t column) {
  return static_cast<const T*>(map.data) + (row * map.row_stride + column * map.column_stride);
}

template <class T>
void scan(const Map& given, int64_t row, double threshold, uint64_t* bits, double* sums) {
  const Map map = given;  // No store can change a copy.
  const auto level = static_cast<RealOf<T>>(threshold);
  for (int64_t column = 0; column < map.width; column += kBlockPixels) {
    const T* const pixels = pixel_at<T>(map, row, column);
    const int64_t count = std::min(kBlockPixels, map.width - column);
    // The usual block gets a loop of its own, which the compiler unrolls.
    const Block block = count == kBlockPixels && map.column_stride == 1
                            ? read_pixels(pixels, 1, kBlockPixels, level)
                            : read_pixels(pixels, map.column_stride, count, level);
    *bits++ = block.bits;
    *sums++ = block.sum;
  }
}

template <class T>
double sum(const Map& map, int64_t row, Range columns) {
  double total = 0;
  for (int64_t column = columns.begin; column < columns.end; column += kBlockPixels) {
    const int64_t count = std::min(kBlockPixels, columns.end - column);
    total += read_pixels(pixel_at<T>(map, row, column), map.column_stride, count, 0).sum;
  }
  return total;
}

heatmap::Kernels list_kernels(DType dtype) {
  heatmap::Kernels kernels{};
  with_float_of(dtype, [&]<class T>(T) { kernels = {&scan<T>, &sum<T>}; });
  return kernels;
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::heatmap {

Kernels simd_kernels(DType dtype) {
  return for_simd_target<Kernels(DType)>(ASKEW_SIMD_VERSIONS(list_kernels))(dtype);
}

}  // namespace askew::heatmap
#endif
