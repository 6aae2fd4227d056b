// Batches of images on the device under test. On the host they are always [N,C,H,W].
#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <optional>

#include "askew/askew.h"
#include "support/device.h"

namespace askew::test::warp {

inline constexpr std::array kImageDtypes = {
    kFloat32, kFloat64, ASKEW_DTYPE_FLOAT16, ASKEW_DTYPE_BFLOAT16, kUint8, ASKEW_DTYPE_INT8};
inline constexpr std::array kPlainLayouts = {ASKEW_LAYOUT_NHWC, ASKEW_LAYOUT_NCHW};

struct CodeRange {
  double low;
  double high;
};

struct Format {
  askew_dtype dtype = kFloat32;
  askew_layout layout = ASKEW_LAYOUT_NHWC;
  askew_packing packed = ASKEW_PACKING_NONE;

  // Floating-point types have none.
  [[nodiscard]] std::optional<CodeRange> codes() const;
  // The channel count is a multiple of this.
  [[nodiscard]] int64_t channel_step() const;
  // What a value becomes: rounded to the type, and for codes saturated too.
  [[nodiscard]] Array stored(Array values) const;

  // The strides of a row-major tensor, without and with a gap after each row.
  [[nodiscard]] Layout dense() const;
  [[nodiscard]] Layout pitched() const;
};

std::ostream& operator<<(std::ostream& stream, const Format& format);

// Between values [N,C,H,W] and a tensor's elements. Those of NHWC are still in the order NCHW.
Array pack(const Array& values, const Format& format);
Array unpack(Array elements, const Dims& shape, const Format& format);

// A Layout keeps its meaning in every format: kChannelsLast is dense NHWC, and strided NCHW.
class DeviceImages {
 public:
  // Stands for an optional argument that is left out.
  DeviceImages() = default;

  static DeviceImages input(const Array& values, const Format& format, Layout strides);
  static DeviceImages writable(const Array& values, const Format& format, Layout strides);
  static DeviceImages output(const Dims& shape, const Format& format, Layout strides);

  [[nodiscard]] askew_tensor* get() const { return view_.get(); }

  // See DeviceTensor.
  [[nodiscard]] Array fetch(const Context& context) const;
  [[nodiscard]] bool is_untouched(const Context& context) const {
    return elements_.is_untouched(context);
  }

 private:
  DeviceImages(DeviceTensor elements, Dims shape, const Format& format);

  DeviceTensor elements_;
  Dims shape_;
  Format format_;
  Tensor view_;
};

}  // namespace askew::test::warp
