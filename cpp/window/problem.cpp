#include "window/problem.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>

#include "base/checks.h"
#include "base/error.h"

namespace askew::window {
namespace {

// No type can tell a greater p from this one, which fits a float.
constexpr double kGreatestP = 1e30;

const char* pattern_of(int64_t axes, bool channels_last) {
  if (axes == 2) return channels_last ? "[N,H,W,C]" : "[N,C,H,W]";
  return channels_last ? "[N,D,H,W,C]" : "[N,C,D,H,W]";
}

Shape slice(const Shape& shape, int64_t first, int64_t count) {
  Shape part{.rank = count, .sizes = {}};
  for (int64_t axis = 0; axis < count; ++axis) part.sizes[axis] = shape[first + axis];
  return part;
}

// The view whose `axes` axes from `first` on are those of a window.
Volume volume_of(const View& view, int64_t channel_axis, int64_t first, int64_t axes) {
  if (view.shape.empty()) return {};
  Volume volume{.data = view.data,
                .images = view.shape[0],
                .channels = view.shape[channel_axis],
                .size = {},
                .image_stride = view.strides[0],
                .channel_stride = view.strides[channel_axis],
                .strides = {}};
  int64_t dense = 1;
  for (int64_t axis = kWidth; axis >= 0; --axis) {
    const int64_t own = first + axis - (kMaxAxes - axes);
    volume.size[axis] = own < first ? 1 : view.shape[own];
    volume.strides[axis] = volume.size[axis] == 1 ? dense : view.strides[own];
    dense = volume.size[axis] * volume.strides[axis];
  }
  return volume;
}

Volume volume_of(const View& view, bool channels_last) {
  const int64_t axes = view.shape.rank - 2;
  return channels_last ? volume_of(view, axes + 1, 1, axes) : volume_of(view, 1, 2, axes);
}

// `other` is a second input, or null.
void check_tensors(const View& source, const View* other, const View& result, const Shape& shape,
                   Device device) {
  require_device({&source, other, &result}, device);
  require_float(source);
  require_dtype({other, &result}, source.dtype);
  require_shape(result, shape);
  require_apart(result, {&source, other});
}

Pooling pooling_of(const PoolOptions& options, const Geometry& geometry) {
  Pooling pooling{.kind = options.kind, .divisor = 0, .p = 1, .p_less_one = 0};
  if (options.kind == Kind::kAvg && options.include_padding) {
    pooling.divisor = 1;
    for (const WindowAxis& axis : geometry.axes)
      pooling.divisor *= static_cast<double>(axis.kernel);
  }
  if (options.kind == Kind::kPnorm) {
    if (!std::isfinite(options.p) || options.p < 1) {
      reject("p: expected a finite number of at least 1, got %.17g", options.p);
    }
    pooling.p = std::min(options.p, kGreatestP);
    pooling.p_less_one = pooling.p - 1;
  }
  return pooling;
}

// All but the tensors.
PoolProblem pool_problem(const PoolOptions& options, DType dtype) {
  const Geometry geometry = Geometry::checked(options.batch.size, options.window);
  return {geometry, pooling_of(options, geometry), dtype, {}, {}, {}};
}

Shape output_shape(const Batch& batch, const Geometry& geometry) {
  return batch.resized(geometry.list(&WindowAxis::output), "output");
}

// The windows that are the blocks of an upsampled tensor.
Geometry blocks_of(const UpsampleOptions& options) {
  const Shape& size = options.batch.size;
  Options blocks;
  for (int64_t axis = 0; axis < size.rank; ++axis) {
    const int64_t factor = options.factors[axis];
    require_at_least(factor, 1, "factors");
    if (size[axis] % factor != 0) {
      reject("grad_output: expected sizes that the factors divide, got %s, where %" PRId64
             " does not divide %" PRId64,
             ListText(size).c_str(), factor, size[axis]);
    }
    blocks.kernel[axis] = blocks.steps[axis].stride = factor;
  }
  return Geometry::checked(size, blocks);
}

Batch channels_first(const Shape& shape, int64_t axes, const char* name) {
  return Batch::checked(shape, axes == 2 ? Layout::kNchw : Layout::kNcdhw, name);
}

Shape columns_shape(int64_t images, int64_t channels, const Geometry& geometry) {
  Axes sizes{{images, channels}};
  for (int64_t index = 0; index < geometry.rank; ++index) {
    sizes[2 + index] = geometry.axis(index).kernel;
    sizes[2 + geometry.rank + index] = geometry.axis(index).output;
  }
  return Shape::checked(2 + 2 * geometry.rank, sizes.values.data(), "columns");
}

// The window that makes `columns` out of a volume of `size`.
Geometry geometry_of_columns(const Shape& columns, const Shape& size, int64_t axes,
                             Options options) {
  const char* const pattern = axes == 2 ? "[N,C,kH,kW,oH,oW]" : "[N,C,kD,kH,kW,oD,oH,oW]";
  require_rank(columns, 2 + 2 * axes, "columns", pattern);
  require_filled(columns, 1, "columns", pattern);
  require_rank(size, axes, "size", axes == 2 ? "[H,W]" : "[D,H,W]");
  for (int64_t axis = 0; axis < axes; ++axis) {
    if (options.kernel[axis] == 0) options.kernel[axis] = columns[2 + axis];
  }
  const Geometry geometry = Geometry::checked(size, options);
  if (const Shape expected = columns_shape(columns[0], columns[1], geometry); columns != expected) {
    reject("columns: expected %s for a size of %s, got %s", ListText(expected).c_str(),
           ListText(size).c_str(), ListText(columns).c_str());
  }
  return geometry;
}

ColumnsProblem columns_problem(const Geometry& geometry, const View& volume, const View& columns) {
  const Volume taps = volume_of(columns, 1, 2, geometry.rank);
  return {.geometry = geometry,
          .dtype = volume.dtype,
          .volume = volume_of(volume, false),
          .columns = volume_of(columns, 1, 2 + geometry.rank, geometry.rank),
          .kernel = taps.size,
          .tap_strides = taps.strides};
}

}  // namespace

Batch Batch::checked(const Shape& shape, Layout layout, const char* name) {
  const bool flat = layout == Layout::kNchw || layout == Layout::kNhwc;
  const bool deep = layout == Layout::kNcdhw || layout == Layout::kNdhwc;
  if (!flat && !deep) {
    if (layout != Layout::kChannelsFirst) {
      reject("layout: expected 0, or ASKEW_LAYOUT_NCHW, NHWC, NCDHW or NDHWC, got %" PRId64,
             static_cast<int64_t>(layout));
    }
    if (shape.rank != 5) require_rank(shape, 4, name, "[N,C,H,W] or [N,C,D,H,W]");
  }
  const int64_t axes = deep || (!flat && shape.rank == 5) ? 3 : 2;
  const bool channels_last = layout == Layout::kNhwc || layout == Layout::kNdhwc;
  const char* const pattern = pattern_of(axes, channels_last);
  if (shape.rank != axes + 2) {
    reject("%s: expected the layout %s, got %s", name, pattern, ListText(shape).c_str());
  }
  require_filled(shape, 1, name, pattern);
  return {.images = shape[0],
          .channels = shape[channels_last ? axes + 1 : 1],
          .size = slice(shape, channels_last ? 1 : 2, axes),
          .channels_last = channels_last};
}

Shape pooled_shape(const PoolOptions& options) {
  return output_shape(options.batch, pool_problem(options, DType::kFloat32).geometry);
}

PoolProblem PoolProblem::check(const View& input, const PoolOptions& options, const View& output,
                               Device device) {
  PoolProblem problem = pool_problem(options, input.dtype);
  check_tensors(input, nullptr, output, output_shape(options.batch, problem.geometry), device);
  problem.input = volume_of(input, options.batch.channels_last);
  problem.output = volume_of(output, options.batch.channels_last);
  return problem;
}

PoolProblem PoolProblem::check_backward(const View& grad_output, const View& input,
                                        const PoolOptions& options, const View& grad_input,
                                        Device device) {
  PoolProblem problem = pool_problem(options, input.dtype);
  require_shape(grad_output, output_shape(options.batch, problem.geometry));
  check_tensors(input, &grad_output, grad_input, input.shape, device);
  problem.input = volume_of(input, options.batch.channels_last);
  problem.output = volume_of(grad_output, options.batch.channels_last);
  problem.grad_input = volume_of(grad_input, options.batch.channels_last);
  return problem;
}

Shape upsampled_shape(const UpsampleOptions& options) {
  Shape size = options.batch.size;
  for (int64_t axis = 0; axis < size.rank; ++axis) {
    require_at_least(options.factors[axis], 1, "factors");
    const Checked grown = Checked(size[axis]) * options.factors[axis];
    if (grown.overflowed()) {
      reject("factors: expected sizes that do not overflow 63 bits, got %" PRId64 " * %" PRId64,
             size[axis], options.factors[axis]);
    }
    size.sizes[axis] = grown.value();
  }
  return options.batch.resized(size, "output");
}

Shape downsampled_shape(const UpsampleOptions& options) {
  return output_shape(options.batch, blocks_of(options));
}

UpsampleProblem UpsampleProblem::check(const View& input, const UpsampleOptions& options,
                                       const View& output, Device device) {
  check_tensors(input, nullptr, output, upsampled_shape(options), device);
  const PerAxis<int64_t>& factors = options.factors;
  return {.factors = options.batch.size.rank == 2 ? Point{{1, factors[0], factors[1]}} : factors,
          .dtype = input.dtype,
          .input = volume_of(input, options.batch.channels_last),
          .output = volume_of(output, options.batch.channels_last)};
}

PoolProblem PoolProblem::check_block_sums(const View& grad_output, const UpsampleOptions& options,
                                          const View& grad_input, Device device) {
  const Geometry blocks = blocks_of(options);
  check_tensors(grad_output, nullptr, grad_input, output_shape(options.batch, blocks), device);
  return {.geometry = blocks,
          .pooling = {.kind = Kind::kAvg, .divisor = 1, .p = 1, .p_less_one = 0},
          .dtype = grad_output.dtype,
          .input = volume_of(grad_output, options.batch.channels_last),
          .output = volume_of(grad_input, options.batch.channels_last),
          .grad_input = {}};
}

Shape columns_shape(const Shape& volume, const char* name, int64_t axes, const Options& options) {
  const Batch batch = channels_first(volume, axes, name);
  return columns_shape(batch.images, batch.channels, Geometry::checked(batch.size, options));
}

Shape folded_shape(const Shape& columns, const Shape& size, int64_t axes, const Options& options) {
  geometry_of_columns(columns, size, axes, options);
  return tensor_shape(columns[0], columns[1], size, false, "size");
}

ColumnsProblem ColumnsProblem::check_to(const View& volume, int64_t axes, const Options& options,
                                        const View& columns, Device device) {
  const Batch batch = channels_first(volume.shape, axes, volume.name);
  const Geometry geometry = Geometry::checked(batch.size, options);
  check_tensors(volume, nullptr, columns, columns_shape(batch.images, batch.channels, geometry),
                device);
  return columns_problem(geometry, volume, columns);
}

ColumnsProblem ColumnsProblem::check_from(const View& columns, int64_t axes, const Options& options,
                                          const View& volume, Device device) {
  const Shape size = channels_first(volume.shape, axes, volume.name).size;
  const Geometry geometry = geometry_of_columns(columns.shape, size, axes, options);
  check_tensors(columns, nullptr, volume,
                tensor_shape(columns.shape[0], columns.shape[1], size, false, volume.name), device);
  return columns_problem(geometry, volume, columns);
}

}  // namespace askew::window
