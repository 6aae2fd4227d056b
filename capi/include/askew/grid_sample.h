/** @file
 *  Sampling images at the points of a grid, as PyTorch's `grid_sample` and ONNX's `GridSample` do.
 *
 *  | tensor | shape            |                                                        |
 *  |--------|------------------|--------------------------------------------------------|
 *  | input  | `[N, C, H, W]`   | any floating-point type; N may be 0                    |
 *  | grid   | `[N, oH, oW, 2]` | x, then y; the input's type, or with 16 bits, float32  |
 *  | output | `[N, C, oH, oW]` | the input's type                                       |
 *
 *  A point runs from -1 to 1 across the image. With pixel centres at integers it is
 *  `((x + 1) W - 1) / 2`, or with `align_corners`, `(x + 1) (W - 1) / 2`. That is worked out in
 *  float32, or for float64 in float64, and clamped to [-2^30, 2^30].
 *
 *  - A point that is not finite gives 0 under every padding, and gets no gradient.
 *  - A NaN or infinite pixel may spoil the outputs whose taps include it, even with a weight of 0,
 *    and no others.
 *  - Sides are from 1 to 2^24, and a grid's may be 0. Planar and channels-last run at full speed.
 */
#ifndef ASKEW_GRID_SAMPLE_H
#define ASKEW_GRID_SAMPLE_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/tensor.h"
#include "askew/warp.h"

#ifdef __cplusplus
extern "C" {
#endif

/** What a point outside the image reads. */
typedef int32_t askew_grid_padding;

/** Zeros. Edges blend with them. */
#define ASKEW_GRID_PADDING_ZEROS 1
/** The nearest pixel of the image. */
#define ASKEW_GRID_PADDING_BORDER 2
/** The image, mirrored about -1 and 1. */
#define ASKEW_GRID_PADDING_REFLECTION 3

/** Start from ASKEW_GRID_SAMPLE_OPTIONS_INIT, which sets PyTorch's defaults. */
typedef struct askew_grid_sample_options {
  int64_t struct_size;
  askew_interpolation mode;        /**< Default ASKEW_INTERPOLATION_LINEAR. */
  askew_grid_padding padding_mode; /**< Default ASKEW_GRID_PADDING_ZEROS. */
  /** 1 puts -1 and 1 on the centres of the outermost pixels. Default 0: on their outer edges. */
  int64_t align_corners;
} askew_grid_sample_options;

#define ASKEW_GRID_SAMPLE_OPTIONS_INIT \
  {sizeof(askew_grid_sample_options), ASKEW_INTERPOLATION_LINEAR, ASKEW_GRID_PADDING_ZEROS, 0}

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_grid_sample_options_init(askew_grid_sample_options* options,
                                                      int64_t struct_size);

/** Gives the output's shape, `[N, C, oH, oW]`. */
ASKEW_API askew_status askew_grid_sample_output_shape(const askew_shape* input,
                                                      const askew_shape* grid, askew_shape* output);

/** Samples each image at its grid's points. `options` may be NULL. It uses no scratch memory. */
ASKEW_API askew_status askew_grid_sample(askew_context* context, const askew_tensor* input,
                                         const askew_tensor* grid,
                                         const askew_grid_sample_options* options,
                                         askew_tensor* output);

/** The gradients of askew_grid_sample().
 *
 *  At a whole coordinate the linear slope is that towards the next pixel. It is 0 on and beyond the
 *  outermost centres under the border padding, and where the reflection clamps. Nearest has none.
 *  @param grad_output Like the forward call's output.
 *  @param grad_input  Like `input`, or NULL. Overwritten.
 *  @param grad_grid   Like `grid`, or NULL. Overwritten. */
ASKEW_API askew_status askew_grid_sample_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* input,
    const askew_tensor* grid, const askew_grid_sample_options* options, askew_tensor* grad_input,
    askew_tensor* grad_grid);

#ifdef __cplusplus
}
#endif

#endif
