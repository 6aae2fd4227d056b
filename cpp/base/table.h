// Small tensors with a row for each item of a batch, such as matrices, boxes, offsets and flags.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/fixed_array.h"
#include "base/half.h"
#include "base/sizes.h"
#include "base/types.h"
#include "base/view.h"

namespace askew {

// A view of rank 1 to 4 whose type is known only at run time. Reading it is never the hot part of a
// kernel, so kernels need no version for each of its types.
class Table {
 public:
  using Index = FixedArray<int64_t, 4>;

  Table() = default;

  // The view may be absent.
  explicit Table(const View* view) {
    if (view == nullptr) return;
    data_ = view->data;
    dtype_ = view->dtype;
    for (int64_t axis = 0; axis < view->shape.rank; ++axis) strides_[axis] = view->strides[axis];
  }

  // Whether it has any element.
  ASKEW_HOST_DEVICE bool given() const { return data_ != nullptr; }

  // For float32 and float64 alone, which takes less code than any_real().
  ASKEW_HOST_DEVICE double real(int64_t row, int64_t i, int64_t j) const {
    return dtype_ == DType::kFloat32 ? static_cast<double>(at<float>(row, i, j))
                                     : at<double>(row, i, j);
  }
  ASKEW_HOST_DEVICE void set_real(int64_t row, int64_t i, int64_t j, double value) const {
    if (dtype_ == DType::kFloat32) {
      at<float>(row, i, j) = static_cast<float>(value);
    } else {
      at<double>(row, i, j) = value;
    }
  }

  // For every floating-point type.
  ASKEW_HOST_DEVICE double any_real(const Index& index) const {
    if (dtype_ == DType::kFloat32) return at<float>(index);
    if (dtype_ == DType::kFloat64) return at<double>(index);
    return dtype_ == DType::kFloat16 ? static_cast<float>(at<Float16>(index))
                                     : static_cast<float>(at<BFloat16>(index));
  }
  ASKEW_HOST_DEVICE void set_any_real(const Index& index, double value) const {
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

  // For int32 and int64.
  ASKEW_HOST_DEVICE int64_t integer(int64_t row) const {
    return dtype_ == DType::kInt32 ? at<int32_t>(row) : at<int64_t>(row);
  }

  // For a type that the checks have fixed.
  template <class T>
  ASKEW_HOST_DEVICE T& at(int64_t row, int64_t i = 0, int64_t j = 0) const {
    return static_cast<T*>(data_)[row * strides_[0] + i * strides_[1] + j * strides_[2]];
  }

 private:
  template <class T>
  ASKEW_HOST_DEVICE T& at(const Index& index) const {
    return (&at<T>(index[0], index[1], index[2]))[index[3] * strides_[3]];
  }

  void* data_ = nullptr;
  DType dtype_ = DType::kFloat64;
  Index strides_{};
};

}  // namespace askew
