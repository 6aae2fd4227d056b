// A batch of feature maps whose floating-point type is known only at run time, so that the code
// around a kernel needs no version for each 16-bit type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "base/copy_matrix.h"
#include "base/stretches.h"
#include "base/view.h"
#include "gemm/lookahead.h"

namespace askew::conv {

class Map {
 public:
  // `view` is [N,C,H,W] and outlives this, or is absent.
  explicit Map(const View* view)
      : view_(view), axes_(view), element_bytes_(view != nullptr ? size_of(view->dtype) : 0) {}

  bool given() const { return view_ != nullptr; }
  const View& view() const { return *view_; }
  DType dtype() const { return view_->dtype; }

  // Whether arithmetic is done in the elements' own type, so that a kernel can use them in place.
  bool is_real() const { return element_bytes_ > 2; }

  int64_t channel_stride() const { return axes_.channel_stride; }
  int64_t row_stride() const { return axes_.row_stride; }
  int64_t column_stride() const { return axes_.column_stride; }
  bool has_dense_rows() const { return axes_.has_dense_rows(view_->shape[3]); }

  // Whether a channel's neighbouring pixels are closer together than a pixel's channels.
  bool is_planar() const {
    return view_->shape[1] == 1 || std::abs(column_stride()) < std::abs(channel_stride());
  }

  Stretches stretches(Range pixels) const { return {axes_, view_->shape[3], pixels}; }

  int64_t index(int64_t image, int64_t channel, int64_t row, int64_t column) const {
    return image * axes_.image_stride + channel * axes_.channel_stride + row * axes_.row_stride +
           column * axes_.column_stride;
  }

  template <class T>
  T* at(int64_t image, int64_t channel, int64_t row, int64_t column) const {
    return view_->as<T>() + index(image, channel, row, column);
  }

  const std::byte* address(int64_t image, int64_t channel, int64_t row, int64_t column) const {
    return axes_.data + index(image, channel, row, column) * element_bytes_;
  }

  // Calls visit(stretch, matrix) for each evenly spaced part of `pixels`, which are counted row by
  // row. A matrix has a row for each pixel and a column for each channel.
  template <class Visit>
  void for_each_stretch(int64_t image, int64_t channel, Range pixels, const Visit& visit) const {
    const Stretches parts = stretches(pixels);
    for (Stretch part = parts.first(); part.count > 0; part = parts.after(part)) {
      visit(part, pixels_by_channels(image, channel, part.row, part.column));
    }
  }

  template <class Real>
  void read(int64_t image, Range channels, Range pixels, Matrix<Real> to) const {
    for_each_stretch(image, channels.begin, pixels, [&](Stretch part, const ViewMatrix& from) {
      read_matrix<Real>(from, {to.at(part.index, 0), to.row_stride, to.column_stride}, part.count,
                        channels.size());
    });
  }

  template <class Real>
  void write(int64_t image, Range channels, Range pixels, Matrix<const Real> from) const {
    for_each_stretch(image, channels.begin, pixels, [&](Stretch part, const ViewMatrix& to) {
      write_matrix<Real>({from.at(part.index, 0), from.row_stride, from.column_stride}, to,
                         part.count, channels.size());
    });
  }

  ViewMatrix pixels_by_channels(int64_t image, int64_t channel, int64_t row, int64_t column) const {
    return {*view_, index(image, channel, row, column), column_stride(), channel_stride()};
  }

  // Adds those elements to the lookahead, if the tensor is planar or channels-last.
  void expect(gemm::Lookahead& lookahead, int64_t image, Range channels, Range pixels) const;

 private:
  const View* view_;
  Nchw<const std::byte> axes_;  // Its strides count elements all the same.
  int64_t element_bytes_;
};

}  // namespace askew::conv
