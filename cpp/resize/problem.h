// The checks of a resize, and the plain description that passes them. Kernels trust it.
#pragma once

#include <cstdint>
#include <optional>

#include "base/shape.h"
#include "base/table.h"
#include "base/view.h"
#include "resize/formulas.h"
#include "warp/image.h"
#include "warp/matrix.h"
#include "warp/normalisation.h"
#include "warp/region.h"

namespace askew::resize {

enum class Fit : int32_t { kStretch = 1, kLetterbox = 2, kLetterboxTopLeft = 3 };

// Options are as the caller gave them, so enumerations may be out of range.
struct Sampling {
  int64_t height;
  int64_t width;
  warp::Interpolation interpolation;
  bool antialias;
};

struct Options {
  Sampling sampling;
  warp::Layout layout;
};

struct TensorOptions {
  Sampling sampling;
  Fit fit;
  warp::Normalisation normalisation;
  warp::PerChannel fill;
};

Shape output_shape(const Shape& input, const Options& options);
Shape output_shape(const Shape& image, const TensorOptions& options);

// From the tensor's pixels to the photo's.
warp::Matrix tensor_matrix(const Shape& image, const TensorOptions& options);

// What a photo's tensor has beyond a resize. Only the host may use it.
struct Framing {
  warp::Image tensor;
  warp::Region photo;  // Where in the tensor it goes. The rest is padding.
  warp::Normalisation normalisation;
  warp::PerChannel fill;
  warp::Matrix matrix;
  Table matrix_output;  // May be absent.

  // These take a channel of the tensor.
  int64_t source_of(int64_t channel) const {
    return normalisation.swap_rb && channel < 3 ? 2 - channel : channel;
  }
  Normaliser normaliser(int64_t channel) const {
    return {normalisation.shift(channel), normalisation.gain(channel)};
  }
  float padding(int64_t channel) const {
    return normaliser(channel)(static_cast<float>(fill.get(channel, 0)));
  }
};

struct Problem {
  DType input_type;
  DType output_type;
  int64_t images;
  int64_t channels;
  Axis y;
  Axis x;
  warp::Images input;
  warp::Images output;  // Without any padding.
  std::optional<Framing> framing;

  static Problem check(const View& input, const Options& options, const View& output,
                       Device device);
  static Problem check(const View& image, const TensorOptions& options, const View& output,
                       const View* matrix, Device device);

  int64_t output_bytes() const {
    return images * channels * y.output * x.output * size_of(output_type);
  }

  // Whether each output is some input, bit for bit.
  bool only_copies() const {
    return !framing && y.filter == Filter::kNearest && x.filter == Filter::kNearest;
  }
};

}  // namespace askew::resize
