// Views of the same elements in another order, or of some of them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/view.h"

namespace askew {

// Axis i of the result is axis `from[i]` of the view.
inline View permuted(const View& view, const Axes& from) {
  View result = view;
  for (int64_t axis = 0; axis < view.shape.rank; ++axis) {
    result.shape.sizes[axis] = view.shape[from[axis]];
    result.strides[axis] = view.strides[from[axis]];
  }
  return result;
}

// `count` entries of one axis, from `first` on and `step` apart. The step may be negative.
inline View sliced(View view, int64_t axis, int64_t first, int64_t count, int64_t step = 1) {
  view.data = view.as<std::byte>() + first * view.strides[axis] * size_of(view.dtype);
  view.shape.sizes[axis] = count;
  if (count > 1) view.strides[axis] *= step;  // Otherwise either may be huge.
  return view;
}

// A list [C] as the image [1,C,1,1].
inline View as_pixel(View list) {
  list.shape = Shape::of(1, list.shape[0], 1, 1);
  list.strides = {{0, list.strides[0], 0, 0}};
  return list;
}

}  // namespace askew
