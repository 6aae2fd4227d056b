// Boxes and offsets: tensors that are read once for many channels.
#pragma once

#include <cstdint>

#include "base/fixed_array.h"
#include "base/half.h"
#include "base/sizes.h"
#include "base/types.h"
#include "base/view.h"

namespace askew::roi {

// A view of rank 2 or 4, of a floating-point type that is known only at run time.
class Values {
 public:
  using Index = FixedArray<int64_t, 4>;

  Values() = default;

  // The view may be absent.
  explicit Values(const View* view) {
    if (view == nullptr) return;
    data_ = view->data;
    dtype_ = view->dtype;
    for (int64_t axis = 0; axis < view->shape.rank; ++axis) strides_[axis] = view->strides[axis];
  }

  ASKEW_HOST_DEVICE bool given() const { return data_ != nullptr; }

  ASKEW_HOST_DEVICE double get(const Index& index) const {
    if (dtype_ == DType::kFloat32) return at<float>(index);
    if (dtype_ == DType::kFloat64) return at<double>(index);
    return dtype_ == DType::kFloat16 ? static_cast<float>(at<Float16>(index))
                                     : static_cast<float>(at<BFloat16>(index));
  }

  ASKEW_HOST_DEVICE void set(const Index& index, double value) const {
    if (dtype_ == DType::kFloat32) {
      at<float>(index) = static_cast<float>(value);
    } else if (dtype_ == DType::kFloat64) {
      at<double>(index) = value;
    } else if (dtype_ == DType::kFloat16) {
      at<Float16>(index) = Float16(value);
    } else {
      at<BFloat16>(index) = BFloat16(value);
    }
  }

 private:
  template <class T>
  ASKEW_HOST_DEVICE T& at(const Index& index) const {
    return static_cast<T*>(data_)[index[0] * strides_[0] + index[1] * strides_[1] +
                                  index[2] * strides_[2] + index[3] * strides_[3]];
  }

  void* data_ = nullptr;
  DType dtype_ = DType::kFloat32;
  Index strides_{};
};

}  // namespace askew::roi
