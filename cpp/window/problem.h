// Checks the arguments of pooling, upsampling and columns once. Kernels trust what comes out.
#pragma once

#include <cstdint>

#include "base/shape.h"
#include "base/types.h"
#include "base/view.h"
#include "window/sizes.h"
#include "window/volume.h"

namespace askew::window {

// The numbers are those of askew_pool_kind and askew_layout.
enum class Kind : int32_t { kMax = 1, kAvg = 2, kPnorm = 3 };
enum class Layout : int64_t { kChannelsFirst = 0, kNchw = 1, kNhwc = 2, kNcdhw = 5, kNdhwc = 6 };

// The shape of a batch of images or volumes.
struct Batch {
  int64_t images;
  int64_t channels;
  Shape size;
  bool channels_last;

  static Batch checked(const Shape& shape, Layout layout, const char* name);

  // The shape of a batch like this one, but of another size.
  Shape resized(const Shape& other, const char* name) const {
    return tensor_shape(images, channels, other, channels_last, name);
  }
};

// In these two, `batch` is the shape of the tensor that the call reads.
struct PoolOptions {
  Batch batch;
  Options window;
  Kind kind;
  bool include_padding;
  double p;
};

struct UpsampleOptions {
  Batch batch;
  PerAxis<int64_t> factors;  // As in Options.
};

// What a window computes.
struct Pooling {
  Kind kind;
  double divisor;  // Of an average. 0: the number of real taps.
  double p;
  double p_less_one;  // Rounding p first would lose it.
};

struct PoolProblem {
  Geometry geometry;
  Pooling pooling;
  DType dtype;
  Volume input;
  Volume output;      // Or its gradient.
  Volume grad_input;  // Only going backward.

  static PoolProblem check(const View& input, const PoolOptions& options, const View& output,
                           Device device);
  static PoolProblem check_backward(const View& grad_output, const View& input,
                                    const PoolOptions& options, const View& grad_input,
                                    Device device);

  // The gradient of upsampling is an average that divides by 1.
  static PoolProblem check_block_sums(const View& grad_output, const UpsampleOptions& options,
                                      const View& grad_input, Device device);
};

struct UpsampleProblem {
  Point factors;
  DType dtype;
  Volume input;
  Volume output;

  static UpsampleProblem check(const View& input, const UpsampleOptions& options,
                               const View& output, Device device);
};

struct ColumnsProblem {
  Geometry geometry;
  DType dtype;
  Volume volume;
  Volume columns;  // Those of the first tap.
  Point kernel;
  Point tap_strides;

  static ColumnsProblem check_to(const View& volume, int64_t axes, const Options& options,
                                 const View& columns, Device device);
  static ColumnsProblem check_from(const View& columns, int64_t axes, const Options& options,
                                   const View& volume, Device device);
};

Shape pooled_shape(const PoolOptions& options);
Shape upsampled_shape(const UpsampleOptions& options);
Shape downsampled_shape(const UpsampleOptions& options);
Shape columns_shape(const Shape& volume, const char* name, int64_t axes, const Options& options);
Shape folded_shape(const Shape& columns, const Shape& size, int64_t axes, const Options& options);

}  // namespace askew::window
