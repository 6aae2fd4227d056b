#include "warp/images.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <ostream>
#include <string_view>
#include <utility>

#include "support/dtype.h"

namespace askew::test::warp {
namespace {

int64_t channels_per_element(const Format& format) {
  return format.packed == ASKEW_PACKING_NONE ? 1 : 2;
}

// The size of the fifth axis, or 1 if there is none.
int64_t lanes(const Format& format) { return format.channel_step() / channels_per_element(format); }

// NHWC is still [N,C,H,W] here.
Dims element_shape(Dims shape, const Format& format) {
  shape[1] /= format.channel_step();
  if (lanes(format) > 1) shape.push_back(lanes(format));
  return shape;
}

// Calls `visit(value, element, is_high_nibble)` with the flat indices of each value of `shape`.
template <class Visit>
void for_each_value(const Dims& shape, const Format& format, const Visit& visit) {
  const int64_t plane = shape[2] * shape[3];
  const int64_t step = format.channel_step();
  const int64_t stride = lanes(format);
  for (int64_t c = 0; c < shape[0] * shape[1]; ++c) {
    const int64_t first = c / step * plane * stride + c % step / channels_per_element(format);
    const bool is_high = c % channels_per_element(format) == 1;
    for (int64_t i = 0; i < plane; ++i) visit(c * plane + i, first + i * stride, is_high);
  }
}

Dims channels_last(const Dims& dims) { return {dims[0], dims[2], dims[3], dims[1]}; }

}  // namespace

Array pack(const Array& values, const Format& format) {
  if (format.channel_step() == 1) return values;
  Array elements(element_shape(values.shape(), format));
  for_each_value(values.shape(), format, [&](int64_t value, int64_t element, bool is_high) {
    const double code = values[value];
    const double bits = format.packed == ASKEW_PACKING_INT4 && code < 0 ? code + 16 : code;
    elements[element] += is_high ? 16 * bits : bits;
  });
  return elements;
}

Array unpack(Array elements, const Dims& shape, const Format& format) {
  if (format.channel_step() == 1) return elements;
  Array values(shape);
  for_each_value(shape, format, [&](int64_t value, int64_t element, bool is_high) {
    auto code = static_cast<int>(elements[element]);
    if (format.packed != ASKEW_PACKING_NONE) code = is_high ? code / 16 : code % 16;
    values[value] = format.packed == ASKEW_PACKING_INT4 && code > 7 ? code - 16 : code;
  });
  return values;
}

std::optional<CodeRange> Format::codes() const {
  if (packed == ASKEW_PACKING_UINT4) return CodeRange{0, 15};
  if (packed == ASKEW_PACKING_INT4) return CodeRange{-8, 7};
  if (dtype == kUint8) return CodeRange{0, 255};
  if (dtype == ASKEW_DTYPE_INT8) return CodeRange{-128, 127};
  return std::nullopt;
}

int64_t Format::channel_step() const {
  if (layout == ASKEW_LAYOUT_NCHW4) return 4;
  return layout == ASKEW_LAYOUT_NCHW64 ? 64 : channels_per_element(*this);
}

Array Format::stored(Array values) const {
  const std::optional<CodeRange> range = codes();
  if (!range) return rounded(std::move(values), dtype);
  for (double& value : values) value = std::clamp(std::nearbyint(value), range->low, range->high);
  return values;
}

Layout Format::dense() const {
  return layout == ASKEW_LAYOUT_NHWC ? Layout::kChannelsLast : Layout::kPlanar;
}

Layout Format::pitched() const {
  return layout == ASKEW_LAYOUT_NHWC ? Layout::kChannelsLastPaddedRows : Layout::kPaddedRows;
}

std::ostream& operator<<(std::ostream& stream, const Format& format) {
  constexpr auto kLayouts = std::to_array<std::string_view>({"NCHW", "NHWC", "NCHW4", "NCHW64"});
  const std::array<std::string_view, 3> types = {codec(format.dtype).name, "uint4", "int4"};
  return stream << types.at(static_cast<size_t>(format.packed)) << ' '
                << kLayouts.at(static_cast<size_t>(format.layout - ASKEW_LAYOUT_NCHW));
}

DeviceImages DeviceImages::input(const Array& values, const Format& format, Layout strides) {
  return {DeviceTensor::input(pack(values, format), format.dtype, strides), values.shape(), format};
}

DeviceImages DeviceImages::writable(const Array& values, const Format& format, Layout strides) {
  return {DeviceTensor::writable(pack(values, format), format.dtype, strides), values.shape(),
          format};
}

DeviceImages DeviceImages::output(const Dims& shape, const Format& format, Layout strides) {
  return {DeviceTensor::output(element_shape(shape, format), format.dtype, strides), shape, format};
}

DeviceImages::DeviceImages(DeviceTensor elements, Dims shape, const Format& format)
    : elements_(std::move(elements)), shape_(std::move(shape)), format_(format) {
  const Dims sizes = shape_of(elements_.get());
  const Dims strides = strides_of(elements_.get());
  view_ = format.layout == ASKEW_LAYOUT_NHWC
              ? make_view(elements_.get(), 0, channels_last(sizes), channels_last(strides))
              : make_view(elements_.get(), 0, sizes, strides);
}

Array DeviceImages::fetch(const Context& context) const {
  return unpack(elements_.fetch(context), shape_, format_);
}

}  // namespace askew::test::warp
