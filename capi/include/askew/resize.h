/** @file
 *  Resizing images, and turning a photo into a model's input.
 *
 *  Each axis is resized on its own. With s the input's size over the output's, the centre of output
 *  pixel x lies at u = (x + 0.5) s - 0.5 in the input, whose first pixel's centre is 0.
 *
 *  | interpolation | plain, as OpenCV's `resize`            | with antialias, as PyTorch's       |
 *  |---------------|----------------------------------------|------------------------------------|
 *  | nearest       | The pixel that holds u                 | An error                           |
 *  | linear        | Two taps, from floor(u)                | A triangle, max(s, 1) pixels a side|
 *  | cubic         | Four taps: Keys' kernel with a = -0.75 | Keys' with a = -0.5, widened alike |
 *
 *  - A plain tap outside the image reads the edge. With antialias it is dropped, and the other
 *    weights are scaled to sum to 1.
 *  - Nearest is `INTER_NEAREST_EXACT` of OpenCV 5.1: pixel floor(p), where p starts at s / 2 and
 *    grows by s in float64. So that sum's rounding settles a u that is halfway between two pixels.
 *  - An integer result is saturated, and less than one code from the exact value. A floating-point
 *    result is never clamped.
 *  - A NaN or infinite pixel may spoil every output that has it as a tap, even at weight 0. An
 *    output has as many taps at the image's edge as elsewhere.
 *  - The sides of every image, in or out, are from 1 to 2^24.
 *
 *  Every tensor is on the context's device, and may have any strides. Lists in option structs are
 *  in host memory, and are read before the call returns. On CUDA the work is only queued.
 */
#ifndef ASKEW_RESIZE_H
#define ASKEW_RESIZE_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/tensor.h"
#include "askew/warp.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Start from ASKEW_RESIZE_OPTIONS_INIT, then set `size`. */
typedef struct askew_resize_options {
  int64_t struct_size;
  int64_t size[2];                   /**< The output's height and width. Required. */
  askew_interpolation interpolation; /**< Default ASKEW_INTERPOLATION_LINEAR. */
  askew_layout layout;               /**< NHWC or NCHW. Default ASKEW_LAYOUT_NHWC. */
  int64_t antialias;                 /**< 1 averages over all that a pixel covers. Default 0. */
} askew_resize_options;

/* clang-format off */
#define ASKEW_RESIZE_OPTIONS_INIT \
  {sizeof(askew_resize_options), {0, 0}, ASKEW_INTERPOLATION_LINEAR, ASKEW_LAYOUT_NHWC, 0}
/* clang-format on */

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_resize_options_init(askew_resize_options* options,
                                                 int64_t struct_size);

/** Gives the output's shape: the input's, with `size` for its height and width. */
ASKEW_API askew_status askew_resize_output_shape(const askew_shape* input,
                                                 const askew_resize_options* options,
                                                 askew_shape* output);

/** Resizes a batch of images.
 *  @param input  N images of C channels: uint8, int8 or floating point. N may be 0.
 *  @param output Of the same type and layout. See askew_resize_output_shape(). */
ASKEW_API askew_status askew_resize(askew_context* context, const askew_tensor* input,
                                    const askew_resize_options* options, askew_tensor* output);

/** How a photo of H by W pixels is fitted to a tensor of `height` by `width`. */
typedef int32_t askew_fit;

/** It fills the tensor, whatever its shape. */
#define ASKEW_FIT_STRETCH 1
/** It keeps its shape, as in Ultralytics' `LetterBox`. With r = min(height / H, width / W), its
 *  sides become H r and W r, rounded to nearest with ties to even, and at least 1. It is centred,
 *  and an odd row or column of padding goes below or to the right. */
#define ASKEW_FIT_LETTERBOX 2
/** The same, with all of the padding below or to the right. */
#define ASKEW_FIT_LETTERBOX_TOP_LEFT 3

/** Start from ASKEW_IMAGE_TO_TENSOR_OPTIONS_INIT, then set `size`.
 *
 *  A value is `(code - mean[c]) / std[c]`, where the code is `fill[c]`, or is interpolated and
 *  clamped to 0 to 255, but not rounded. c is the output's channel. The arithmetic is float32. */
typedef struct askew_image_to_tensor_options {
  int64_t struct_size;
  int64_t size[2];                   /**< The output's height and width. Required. */
  askew_fit fit;                     /**< Default ASKEW_FIT_STRETCH. */
  askew_interpolation interpolation; /**< Default ASKEW_INTERPOLATION_LINEAR. */
  int32_t antialias;                 /**< 1 averages over all that a pixel covers. Default 0. */
  /** 1 exchanges channels 0 and 2, before the lists below apply. It needs C >= 3. Default 0. */
  int32_t swap_rb;
  int64_t mean_count; /**< The length of `mean`: 1 or C. Default 0: the mean is 0. */
  int64_t std_count;  /**< The length of `std`: 1 or C. Default 0: it is 1. */
  int64_t fill_count; /**< The length of `fill`: 1 or C. Default 0: the padding is code 0. */
  const double* mean; /**< In codes, within 1e18 of 0. Default NULL. */
  const double* std;  /**< In codes, of a magnitude from 1e-18 to 1e18. Default NULL. */
  const double* fill; /**< The padding, in codes from 0 to 255. It is normalised. Default NULL. */
} askew_image_to_tensor_options;

/* clang-format off */
#define ASKEW_IMAGE_TO_TENSOR_OPTIONS_INIT                           \
  {sizeof(askew_image_to_tensor_options), {0, 0}, ASKEW_FIT_STRETCH, \
   ASKEW_INTERPOLATION_LINEAR, 0, 0, 0, 0, 0, 0, 0, 0}
/* clang-format on */

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_image_to_tensor_options_init(askew_image_to_tensor_options* options,
                                                          int64_t struct_size);

/** Gives the output's shape, `[C, height, width]`. */
ASKEW_API askew_status askew_image_to_tensor_output_shape(
    const askew_shape* image, const askew_image_to_tensor_options* options, askew_shape* output);

/** Resizes a photo, pads it, orders and normalises its channels and makes it planar, in one pass.
 *  @param image  uint8 `[H, W, C]`.
 *  @param output `[C, height, width]`, of any floating-point type: one slot of a batch, say. For a
 *                channels-last model, give it those strides.
 *  @param matrix `[3, 3]`, float64: from the output's pixels to the photo's, with centres at
 *                integers. May be NULL. */
ASKEW_API askew_status askew_image_to_tensor(askew_context* context, const askew_tensor* image,
                                             const askew_image_to_tensor_options* options,
                                             askew_tensor* output, askew_tensor* matrix);

/** Gives the matrix that askew_image_to_tensor() would, from the photo's shape alone.
 *  @param matrix Nine numbers in host memory, row by row. */
ASKEW_API askew_status askew_image_to_tensor_matrix(const askew_shape* image,
                                                    const askew_image_to_tensor_options* options,
                                                    double* matrix);

#ifdef __cplusplus
}
#endif

#endif
