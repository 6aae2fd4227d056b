/** @file
 *  Ordinary 2-D convolutions: grouped, depthwise, separable and transposed, and their gradients.
 *
 *  Shapes are written here for NCHW and OIHW. The other layouts only permute the axes, and the
 *  output takes the input's. There are G groups, and M outputs for each channel of a depthwise
 *  convolution.
 *
 *  | operator   | input          | weight             | bias    | output             |
 *  |------------|----------------|--------------------|---------|--------------------|
 *  | conv2d     | `[N, C, H, W]` | `[O, C/G, kH, kW]` | `[O]`   | `[N, O, oH, oW]`   |
 *  | depthwise  | `[N, C, H, W]` | `[M, C, kH, kW]`   | `[C*M]` | `[N, C*M, oH, oW]` |
 *  | separable  | `[N, C, H, W]` | `[M, C, kH, kW]`   | `[O]`   | `[N, O, oH, oW]`   |
 *  | transposed | `[N, C, H, W]` | `[C, O/G, kH, kW]` | `[O]`   | `[N, O, oH, oW]`   |
 *
 *  - A separable convolution also has a pointwise weight, `[O, C*M, 1, 1]`.
 *  - askew/window.h defines the output's size. N may be 0. A side with its padding is at most 2^30.
 *  - The kernel is not flipped. Padding reads as zero, so a weight or gradient that is not finite
 *    may or may not give NaN where it meets padding.
 *  - All tensors of a call have one type: float32, float64, float16 or bfloat16. The 16-bit types
 *    are summed in float32. Strides may be anything; planar and channels-last memory is fastest.
 *  - `bias` and `options` may always be NULL.
 *  - A backward call takes the output's gradient, then the forward call's tensors without the bias,
 *    on which no gradient depends. Each gradient is like its tensor and is overwritten, or is NULL
 *    if it is not wanted. With N = 0, those of the weights and the bias are 0.
 */
#ifndef ASKEW_CONV_H
#define ASKEW_CONV_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/tensor.h"
#include "askew/window.h"

#ifdef __cplusplus
extern "C" {
#endif

/** For all four operators. Start from ASKEW_CONV2D_OPTIONS_INIT, which sets the defaults. */
typedef struct askew_conv2d_options {
  int64_t struct_size;
  int64_t stride[2];   /**< Height, width. At least 1. Default 1. */
  int64_t padding[4];  /**< Top, left, bottom, right. At least 0. Default 0. */
  int64_t dilation[2]; /**< Height, width. At least 1. Default 1. */
  /** Rows and columns added at the end of a transposed convolution's output. Each is below the
   *  greater of its stride and dilation. The other operators need the default, 0. */
  int64_t output_padding[2];
  /** G, which divides C and O. Depthwise and separable convolutions need the default, 1. */
  int64_t groups;
  askew_padding padding_mode;        /**< Default ASKEW_PADDING_EXPLICIT. */
  askew_layout layout;               /**< NCHW or NHWC. Default ASKEW_LAYOUT_NCHW. */
  askew_weight_layout weight_layout; /**< Of every weight. Default ASKEW_WEIGHT_LAYOUT_OIHW. */
  /** 1 lets a GPU round float32 factors to TF32, which has 10 bits of fraction, and multiply them
   *  on tensor cores. Default 0. Other types and the CPU ignore it. */
  int32_t allow_tf32;
} askew_conv2d_options;

/* clang-format off */
#define ASKEW_CONV2D_OPTIONS_INIT                                         \
  {sizeof(askew_conv2d_options), {1, 1}, {0, 0, 0, 0}, {1, 1}, {0, 0}, 1, \
   ASKEW_PADDING_EXPLICIT, ASKEW_LAYOUT_NCHW, ASKEW_WEIGHT_LAYOUT_OIHW, 0}
/* clang-format on */

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_conv2d_options_init(askew_conv2d_options* options,
                                                 int64_t struct_size);

/** Gives the shape of askew_conv2d()'s output. */
ASKEW_API askew_status askew_conv2d_output_shape(const askew_shape* input,
                                                 const askew_shape* weight,
                                                 const askew_conv2d_options* options,
                                                 askew_shape* output);

/** Convolves once. Output channel `o` is in group `o / (O/G)`, and reads that group's C/G channels.
 *  The weights are packed into scratch memory on each call; a layer does that only once. */
ASKEW_API askew_status askew_conv2d(askew_context* context, const askew_tensor* input,
                                    const askew_tensor* weight, const askew_tensor* bias,
                                    const askew_conv2d_options* options, askew_tensor* output);

/** The gradients of askew_conv2d(). */
ASKEW_API askew_status askew_conv2d_backward(askew_context* context,
                                             const askew_tensor* grad_output,
                                             const askew_tensor* input, const askew_tensor* weight,
                                             const askew_conv2d_options* options,
                                             askew_tensor* grad_input, askew_tensor* grad_weight,
                                             askew_tensor* grad_bias);

/** Gives the shape of askew_depthwise_conv2d()'s output. */
ASKEW_API askew_status askew_depthwise_conv2d_output_shape(const askew_shape* input,
                                                           const askew_shape* weight,
                                                           const askew_conv2d_options* options,
                                                           askew_shape* output);

/** Filters each channel alone: output channel `c*M + m` is channel `c` filtered by `weight[m, c]`.
 *  For PyTorch's `[C*M, 1, kH, kW]`, use askew_conv2d() with C groups, which is as fast. */
ASKEW_API askew_status askew_depthwise_conv2d(askew_context* context, const askew_tensor* input,
                                              const askew_tensor* weight, const askew_tensor* bias,
                                              const askew_conv2d_options* options,
                                              askew_tensor* output);

/** The gradients of askew_depthwise_conv2d(). */
ASKEW_API askew_status askew_depthwise_conv2d_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* input,
    const askew_tensor* weight, const askew_conv2d_options* options, askew_tensor* grad_input,
    askew_tensor* grad_weight, askew_tensor* grad_bias);

/** Gives the shape of askew_separable_conv2d()'s output. `pointwise` may be NULL. */
ASKEW_API askew_status askew_separable_conv2d_output_shape(const askew_shape* input,
                                                           const askew_shape* depthwise,
                                                           const askew_shape* pointwise,
                                                           const askew_conv2d_options* options,
                                                           askew_shape* output);

/** A depthwise convolution with no bias, then a 1x1 convolution with `bias`. Stride, padding and
 *  dilation belong to the first. If `pointwise` is NULL, this is askew_depthwise_conv2d().
 *
 *  For 16-bit types, the tensor between the two is float32 on the CPU. On CUDA it has the call's
 *  type, so it is rounded as it would be by two calls, and so is its gradient. */
ASKEW_API askew_status askew_separable_conv2d(askew_context* context, const askew_tensor* input,
                                              const askew_tensor* depthwise,
                                              const askew_tensor* pointwise,
                                              const askew_tensor* bias,
                                              const askew_conv2d_options* options,
                                              askew_tensor* output);

/** The gradients of askew_separable_conv2d(). If `pointwise` is NULL, `grad_pointwise` must be.
 *  Its scratch memory holds the whole batch's tensor between the two steps. */
ASKEW_API askew_status askew_separable_conv2d_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* input,
    const askew_tensor* depthwise, const askew_tensor* pointwise,
    const askew_conv2d_options* options, askew_tensor* grad_input, askew_tensor* grad_depthwise,
    askew_tensor* grad_pointwise, askew_tensor* grad_bias);

/** Gives the shape of askew_conv_transpose2d()'s output. */
ASKEW_API askew_status askew_conv_transpose2d_output_shape(const askew_shape* input,
                                                           const askew_shape* weight,
                                                           const askew_conv2d_options* options,
                                                           askew_shape* output);

/** The transpose of the askew_conv2d() that has this weight and these options, plus `bias`: each
 *  input pixel adds the kernel, scaled by its value, to the output. */
ASKEW_API askew_status askew_conv_transpose2d(askew_context* context, const askew_tensor* input,
                                              const askew_tensor* weight, const askew_tensor* bias,
                                              const askew_conv2d_options* options,
                                              askew_tensor* output);

/** The gradients of askew_conv_transpose2d(). */
ASKEW_API askew_status askew_conv_transpose2d_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* input,
    const askew_tensor* weight, const askew_conv2d_options* options, askew_tensor* grad_input,
    askew_tensor* grad_weight, askew_tensor* grad_bias);

/** Any of the four operators, with its own packed copy of the weights and the bias. It belongs to
 *  the device of the context that made it. It never changes, so any number of threads may use it at
 *  the same time, with any contexts on that device. */
typedef struct askew_conv2d_layer askew_conv2d_layer;

/** Makes a layer that does askew_conv2d(). */
ASKEW_API askew_status askew_conv2d_layer_create(askew_context* context, const askew_tensor* weight,
                                                 const askew_tensor* bias,
                                                 const askew_conv2d_options* options,
                                                 askew_conv2d_layer** layer);

/** Makes a layer that does askew_depthwise_conv2d(). */
ASKEW_API askew_status askew_depthwise_conv2d_layer_create(askew_context* context,
                                                           const askew_tensor* weight,
                                                           const askew_tensor* bias,
                                                           const askew_conv2d_options* options,
                                                           askew_conv2d_layer** layer);

/** Makes a layer that does askew_separable_conv2d(). `pointwise` may be NULL. */
ASKEW_API askew_status askew_separable_conv2d_layer_create(
    askew_context* context, const askew_tensor* depthwise, const askew_tensor* pointwise,
    const askew_tensor* bias, const askew_conv2d_options* options, askew_conv2d_layer** layer);

/** Makes a layer that does askew_conv_transpose2d(). */
ASKEW_API askew_status askew_conv_transpose2d_layer_create(askew_context* context,
                                                           const askew_tensor* weight,
                                                           const askew_tensor* bias,
                                                           const askew_conv2d_options* options,
                                                           askew_conv2d_layer** layer);

/** Frees a layer. */
ASKEW_API void askew_conv2d_layer_free(askew_conv2d_layer* layer);

/** Gives the shape of the layer's output for an input of shape `input`. */
ASKEW_API askew_status askew_conv2d_layer_output_shape(const askew_conv2d_layer* layer,
                                                       const askew_shape* input,
                                                       askew_shape* output);

/** Convolves, with the same result as the layer's operator, bit for bit. */
ASKEW_API askew_status askew_conv2d_layer_forward(askew_context* context,
                                                  const askew_conv2d_layer* layer,
                                                  const askew_tensor* input, askew_tensor* output);

#ifdef __cplusplus
}
#endif

#endif
