#include "resize/problem.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>

#include "base/checks.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "base/views.h"
#include "warp/arguments.h"

namespace askew::resize {
namespace {

void check_sampling(const Sampling& sampling) {
  warp::check_size(sampling.height, sampling.width);
  require_constant(static_cast<int32_t>(sampling.interpolation), 1, 3, "interpolation",
                   "ASKEW_INTERPOLATION");
  if (sampling.antialias && sampling.interpolation == warp::Interpolation::kNearest) {
    reject("antialias: expected linear or cubic interpolation to go with it, got nearest");
  }
}

void check_fill(const warp::PerChannel& fill, int64_t channels) {
  fill.check(channels, "fill");
  for (int64_t i = 0; i < fill.count; ++i) {
    if (fill.values[i] >= 0 && fill.values[i] <= 255) continue;
    reject("fill: expected codes from 0 to 255, got %g at index %" PRId64, fill.values[i], i);
  }
}

Axis axis_of(int32_t input, int32_t output, const Sampling& sampling) {
  return Axis::of(input, output, sampling.interpolation, sampling.antialias);
}

// A side can come to a half, so the ratio is rounded just as Ultralytics rounds it.
warp::Region place(const Shape& image, const TensorOptions& options) {
  const auto height = static_cast<int32_t>(options.sampling.height);
  const auto width = static_cast<int32_t>(options.sampling.width);
  if (options.fit == Fit::kStretch) return {.top = 0, .left = 0, .height = height, .width = width};
  const auto rows = static_cast<double>(image[0]);
  const auto columns = static_cast<double>(image[1]);
  const double ratio = std::min(height / rows, width / columns);
  const auto scaled = [&](double side) {
    return std::max(static_cast<int32_t>(std::rint(side * ratio)), 1);
  };
  warp::Region photo{.top = 0, .left = 0, .height = scaled(rows), .width = scaled(columns)};
  if (options.fit == Fit::kLetterbox) {
    photo.top = (height - photo.height) / 2;
    photo.left = (width - photo.width) / 2;
  }
  return photo;
}

warp::Matrix matrix_of(const Shape& image, const warp::Region& photo) {
  const double down = static_cast<double>(image[0]) / photo.height;
  const double across = static_cast<double>(image[1]) / photo.width;
  return {{{across, 0, (0.5 - photo.left) * across - 0.5,  //
            0, down, (0.5 - photo.top) * down - 0.5,       //
            0, 0, 1}}};
}

}  // namespace

Shape output_shape(const Shape& input, const Options& options) {
  check_sampling(options.sampling);
  if (options.layout != warp::Layout::kNhwc && options.layout != warp::Layout::kNchw) {
    reject("layout: expected ASKEW_LAYOUT_NHWC or ASKEW_LAYOUT_NCHW, got %d",
           static_cast<int32_t>(options.layout));
  }
  const auto axes = warp::LayoutAxes::of(options.layout);
  require_images(input, "input", axes.pattern);
  warp::check_sides(input, axes.rows, "input");
  const Shape shape =
      axes.shape(input[0], input[axes.groups], options.sampling.height, options.sampling.width);
  return Shape::checked(shape, "output");
}

Shape output_shape(const Shape& image, const TensorOptions& options) {
  check_sampling(options.sampling);
  require_constant(static_cast<int32_t>(options.fit), 1, 3, "fit", "ASKEW_FIT");
  warp::check_photo_shape(image, "image");
  options.normalisation.check(image[2]);
  check_fill(options.fill, image[2]);
  return Shape::checked(Shape::of(image[2], options.sampling.height, options.sampling.width),
                        "output");
}

warp::Matrix tensor_matrix(const Shape& image, const TensorOptions& options) {
  const DefaultFloatMode mode;
  output_shape(image, options);
  return matrix_of(image, place(image, options));
}

Problem Problem::check(const View& input, const Options& options, const View& output,
                       Device device) {
  const Shape shape = output_shape(input.shape, options);
  require_device({&input, &output}, device);
  if (!is_float(input.dtype) && input.dtype != DType::kUint8 && input.dtype != DType::kInt8) {
    reject("input: expected uint8, int8 or a floating-point type, got %s", name_of(input.dtype));
  }
  check_optional(&output, input.dtype, shape);
  require_apart(output, {&input});
  const auto from = warp::Images::of(&input, options.layout);
  const auto to = warp::Images::of(&output, options.layout);
  return {.input_type = input.dtype,
          .output_type = input.dtype,
          .images = shape[0],
          .channels = shape[warp::LayoutAxes::of(options.layout).groups],
          .y = axis_of(from.first.height, to.first.height, options.sampling),
          .x = axis_of(from.first.width, to.first.width, options.sampling),
          .input = from,
          .output = to,
          .framing = std::nullopt};
}

Problem Problem::check(const View& image, const TensorOptions& options, const View& output,
                       const View* matrix, Device device) {
  const Shape shape = output_shape(image.shape, options);
  require_device({&image, &output, matrix}, device);
  require_dtype({&image}, DType::kUint8);
  require_float(output);
  require_shape(output, shape);
  check_optional(matrix, DType::kFloat64, Shape::of(3, 3));
  require_all_apart({&output, matrix}, {&image});
  const warp::Region photo = place(image.shape, options);
  const warp::Image from = warp::Image::of(image);
  const warp::Image tensor = warp::Image::of(permuted(output, {{1, 2, 0}}));
  warp::Image to = tensor;
  to.data = tensor.at(photo.top, photo.left);
  to.height = photo.height;
  to.width = photo.width;
  return {.input_type = image.dtype,
          .output_type = output.dtype,
          .images = 1,
          .channels = shape[0],
          .y = axis_of(from.height, to.height, options.sampling),
          .x = axis_of(from.width, to.width, options.sampling),
          .input = {from, 0},
          .output = {to, 0},
          .framing = Framing{tensor, photo, options.normalisation, options.fill,
                             matrix_of(image.shape, photo), Table(matrix)}};
}

}  // namespace askew::resize
