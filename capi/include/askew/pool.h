/** @file
 *  Pooling, nearest upsampling and columns, of images and of volumes. askew/window.h defines the
 *  window and its real taps.
 *
 *  All tensors of a call have one type: float32, float64, float16 or bfloat16. The 16-bit types are
 *  summed in float32 or better, and rounded once. Only the batch may be empty. A result has the
 *  layout of the call's input, and is overwritten. However large a kernel or its padding is, a call
 *  spends its time only on real taps and on the elements of its tensors.
 */
#ifndef ASKEW_POOL_H
#define ASKEW_POOL_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/tensor.h"
#include "askew/window.h"

#ifdef __cplusplus
extern "C" {
#endif

/** What a window makes of its real taps `x`, and what each gets of the output's gradient `g`.
 *  A window with no real tap gives 0, and passes no gradient. */
typedef int32_t askew_pool_kind;

/** The greatest, or NaN if any is NaN. The first such tap, by depth, height and width, gets `g`. */
#define ASKEW_POOL_MAX 1
/** `sum(x) / m`, where `m` counts the taps. Each gets `g / m`. */
#define ASKEW_POOL_AVG 2
/** `y = sum(|x|^p)^(1/p)`, with no overflow or underflow on the way. Each tap gets
 *  `g * sign(x) * (|x| / y)^(p-1)`, or 0 if it is 0. Where `y` is not finite, that is unspecified.
 */
#define ASKEW_POOL_PNORM 3

/** Start from ASKEW_POOL_OPTIONS_INIT, then set `kind` and `kernel`. The lists are filled as in
 *  askew_window_options. */
typedef struct askew_pool_options {
  int64_t struct_size;
  int64_t kernel[3];          /**< At least 1. Required. */
  int64_t stride[3];          /**< Default 0: the kernel. */
  int64_t padding[6];         /**< Before each axis, then after each. At least 0. Default 0. */
  int64_t dilation[3];        /**< At least 1. Default 1. */
  askew_padding padding_mode; /**< Default ASKEW_PADDING_EXPLICIT. */
  askew_pool_kind kind;       /**< Required. */
  askew_layout layout;        /**< NCHW, NHWC, NCDHW or NDHWC. Default 0: channels first. */
  /** For an average: 1 counts all the kernel's taps in `m`. Default 0: only the real ones. */
  int32_t include_padding;
  double p; /**< For a p-norm: finite and at least 1. Default 2. */
} askew_pool_options;

/* clang-format off */
#define ASKEW_POOL_OPTIONS_INIT                                                     \
  {sizeof(askew_pool_options), {0, 0, 0}, {0, 0, 0}, {0, 0, 0, 0, 0, 0}, {1, 1, 1}, \
   ASKEW_PADDING_EXPLICIT, 0, 0, 0, 2.0}
/* clang-format on */

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_pool_options_init(askew_pool_options* options, int64_t struct_size);

/** As askew_conv_size(), for 1 to 3 axes. It reads only the options that describe the window. */
ASKEW_API askew_status askew_pool_size(const askew_shape* size, const askew_pool_options* options,
                                       askew_window_size* result);

/** Gives the output's shape. */
ASKEW_API askew_status askew_pool_output_shape(const askew_shape* input,
                                               const askew_pool_options* options,
                                               askew_shape* output);

/** Pools each channel of a batch of images (rank 4) or volumes (rank 5). */
ASKEW_API askew_status askew_pool(askew_context* context, const askew_tensor* input,
                                  const askew_pool_options* options, askew_tensor* output);

/** The gradient of askew_pool(). Where windows overlap, their shares add up.
 *  @param grad_output Like the forward call's output.
 *  @param input       That of the forward call. An average reads only its shape.
 *  @param grad_input  Like `input`. */
ASKEW_API askew_status askew_pool_backward(askew_context* context, const askew_tensor* grad_output,
                                           const askew_tensor* input,
                                           const askew_pool_options* options,
                                           askew_tensor* grad_input);

/** Start from ASKEW_UPSAMPLE_OPTIONS_INIT, then set `factors`. */
typedef struct askew_upsample_options {
  int64_t struct_size;
  int64_t factors[3]; /**< One for each axis, outermost first, then 0. At least 1. Required. */
  int64_t layout;     /**< An askew_layout, as for pooling. Default 0: channels first. */
} askew_upsample_options;

#define ASKEW_UPSAMPLE_OPTIONS_INIT {sizeof(askew_upsample_options), {0, 0, 0}, 0}

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_upsample_options_init(askew_upsample_options* options,
                                                   int64_t struct_size);

/** Gives the output's shape: each size times its factor. */
ASKEW_API askew_status askew_upsample_output_shape(const askew_shape* input,
                                                   const askew_upsample_options* options,
                                                   askew_shape* output);

/** Gives the shape of the input, and so of its gradient, from that of the output's gradient. The
 *  factors must divide its sizes. */
ASKEW_API askew_status askew_upsample_input_shape(const askew_shape* grad_output,
                                                  const askew_upsample_options* options,
                                                  askew_shape* input);

/** Repeats each element of a batch of images or volumes: `output[u] = input[u / factor]` on each
 *  axis. It uses no scratch memory. */
ASKEW_API askew_status askew_upsample(askew_context* context, const askew_tensor* input,
                                      const askew_upsample_options* options, askew_tensor* output);

/** The gradient of askew_upsample(): the sum of each block. */
ASKEW_API askew_status askew_upsample_backward(askew_context* context,
                                               const askew_tensor* grad_output,
                                               const askew_upsample_options* options,
                                               askew_tensor* grad_input);

/** Gives the shape of the columns, `[N, C, kH, kW, oH, oW]`. */
ASKEW_API askew_status askew_im2col_output_shape(const askew_shape* image,
                                                 const askew_window_options* options,
                                                 askew_shape* columns);

/** Writes out what each tap of each output reads from `[N, C, H, W]`, with 0 for padding. It uses
 * no scratch memory. */
ASKEW_API askew_status askew_im2col(askew_context* context, const askew_tensor* image,
                                    const askew_window_options* options, askew_tensor* columns);

/** Gives the shape `[N, C, H, W]`, once it has checked that the columns fit a `size` of (H, W). */
ASKEW_API askew_status askew_col2im_output_shape(const askew_shape* columns,
                                                 const askew_shape* size,
                                                 const askew_window_options* options,
                                                 askew_shape* image);

/** The transpose of askew_im2col(), and so its gradient: each element of `image` becomes the sum of
 *  the taps that read it. The kernel is that of the columns, so `options` may leave it at 0. */
ASKEW_API askew_status askew_col2im(askew_context* context, const askew_tensor* columns,
                                    const askew_window_options* options, askew_tensor* image);

/** Gives the shape of the columns, `[N, C, kD, kH, kW, oD, oH, oW]`. */
ASKEW_API askew_status askew_vol2col_output_shape(const askew_shape* volume,
                                                  const askew_window_options* options,
                                                  askew_shape* columns);

/** As askew_im2col(), from `[N, C, D, H, W]`. */
ASKEW_API askew_status askew_vol2col(askew_context* context, const askew_tensor* volume,
                                     const askew_window_options* options, askew_tensor* columns);

/** As askew_col2im_output_shape(), for a `size` of (D, H, W). */
ASKEW_API askew_status askew_col2vol_output_shape(const askew_shape* columns,
                                                  const askew_shape* size,
                                                  const askew_window_options* options,
                                                  askew_shape* volume);

/** As askew_col2im(), into `[N, C, D, H, W]`. */
ASKEW_API askew_status askew_col2vol(askew_context* context, const askew_tensor* columns,
                                     const askew_window_options* options, askew_tensor* volume);

#ifdef __cplusplus
}
#endif

#endif
