// A convolution's weights where the caller keeps them.
#pragma once

#include <cstdint>

#include "base/sizes.h"
#include "base/view.h"

namespace askew::gemm {

// Splits the first axis of [G*O,I,kH,kW], which gives the five axes of a filter: group, output,
// input, row and column.
inline View split_groups(const View& weight, int64_t groups) {
  const Shape& shape = weight.shape;
  const Axes& strides = weight.strides;
  const int64_t outputs = shape[0] / groups;
  View filter = weight;
  filter.shape = Shape::of(groups, outputs, shape[1], shape[2], shape[3]);
  filter.strides = {
      {groups > 1 ? outputs * strides[0] : 0, strides[0], strides[1], strides[2], strides[3]}};
  return filter;
}

// A view with those five axes, typed for a kernel. Its strides are anything, negative ones too.
template <class T>
struct FilterView {
  Nchw<T> first;  // Group 0. Its "images" are the outputs, and its channels the inputs.
  int64_t group_stride = 0;

  FilterView() = default;

  explicit FilterView(const View& filter)
      : group_stride(filter.shape[0] > 1 ? filter.strides[0] : 0) {
    View one = filter;
    one.shape = Shape::of(filter.shape[1], filter.shape[2], filter.shape[3], filter.shape[4]);
    one.strides = {{filter.strides[1], filter.strides[2], filter.strides[3], filter.strides[4]}};
    first = Nchw<T>(&one);
  }

  ASKEW_HOST_DEVICE Nchw<T> group(int64_t index) const {
    Nchw<T> chosen = first;
    chosen.data += index * group_stride;
    return chosen;
  }
};

}  // namespace askew::gemm
