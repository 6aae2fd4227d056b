// Copying a matrix between layouts and floating-point types: the step between planar and
// channels-last, and between a 16-bit tensor and a float32 kernel.
#pragma once

#include <cstdint>
#include <type_traits>

#include "base/reals.h"
#include "base/view.h"

namespace askew {

template <class T>
struct Matrix {
  T* data;
  int64_t row_stride;
  int64_t column_stride;

  T* at(int64_t row, int64_t column) const {
    return data + (row * row_stride + column * column_stride);
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }

  operator Matrix<const T>() const  // NOLINT(*-explicit-constructor)
    requires(!std::is_const_v<T>)
  {
    return {data, row_stride, column_stride};
  }
};

// Copies between any two layouts, with vectors where each is contiguous along some axis. It touches
// nothing outside the matrices. One type is any element type T, and the other is RealOf<T>.
template <class From, class To>
void copy_matrix(Matrix<const From> from, Matrix<To> to, int64_t rows, int64_t columns);

// The same, where the tensor's type is known only at run time, so that a kernel needs no version
// for each 16-bit type. `first` and the strides count elements from the view's data, and Real is
// RealOf the view's type.
struct ViewMatrix {
  const View& view;
  int64_t first;
  int64_t row_stride;
  int64_t column_stride;

  template <class T>
  Matrix<T> as() const {
    return {view.as<T>() + first, row_stride, column_stride};
  }
};

template <class Real>
void read_matrix(const ViewMatrix& from, Matrix<Real> to, int64_t rows, int64_t columns) {
  with_element_of<Real>(from.view.dtype, [&]<class T>(T /*type*/) {
    copy_matrix(from.as<const T>(), to, rows, columns);
  });
}

template <class Real>
void write_matrix(Matrix<const Real> from, const ViewMatrix& to, int64_t rows, int64_t columns) {
  with_element_of<Real>(to.view.dtype,
                        [&]<class T>(T /*type*/) { copy_matrix(from, to.as<T>(), rows, columns); });
}

}  // namespace askew
