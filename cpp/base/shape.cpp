#include "base/shape.h"

#include <algorithm>
#include <charconv>
#include <cinttypes>

#include "base/error.h"

namespace askew {

Shape Shape::checked(int64_t rank, const int64_t* sizes, const char* name) {
  if (rank < 0 || rank > kMaxRank) {
    reject("%s: expected a rank from 0 to %d, got %" PRId64, name, kMaxRank, rank);
  }
  Shape shape;
  shape.rank = rank;
  std::copy_n(sizes, rank, shape.sizes.values.begin());
  if (std::ranges::min(shape.sizes.values) < 0) {
    reject("%s: expected sizes of at least 0, got %s", name, ListText(shape).c_str());
  }
  // Leaving out the zeros keeps every partial product, and so every stride, in range.
  Checked product = 1;
  for (const int64_t size : shape.sizes.values) product = product * std::max<int64_t>(size, 1);
  if (product.overflowed()) {
    reject("%s: expected sizes whose product does not overflow 63 bits, got %s", name,
           ListText(shape).c_str());
  }
  return shape;
}

Shape Shape::checked(const Shape& shape, const char* name) {
  return checked(shape.rank, shape.sizes.values.data(), name);
}

Checked Shape::elements() const {
  Checked product = 1;
  for (int64_t axis = 0; axis < rank; ++axis) product = product * sizes[axis];
  return product;
}

Axes row_major_strides(const Shape& shape) {
  Axes strides;
  int64_t stride = 1;
  for (int64_t axis = shape.rank - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Axes channels_last_strides(const Shape& shape) {
  return {{shape[1] * shape[2] * shape[3], 1, shape[1] * shape[3], shape[1]}};
}

ListText::ListText(const Axes& axes, int64_t rank) {
  char* next = text_.data();
  *next++ = '[';
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (axis > 0) *next++ = ',';
    next = std::to_chars(next, next + 20, axes[axis]).ptr;
  }
  *next = ']';
}

}  // namespace askew
