/** @file
 *  Region pooling: six operators that cut boxes into bins, and average each bin.
 *
 *  | tensor | shape            |                                                   |
 *  |--------|------------------|---------------------------------------------------|
 *  | input  | `[N, C, H, W]`   | N may be 0                                        |
 *  | rois   | `[K, 5]`         | batch index, x1, y1, x2, y2; K may be 0           |
 *  | output | `[K, O, oH, oW]` | oH and oW are `output_size`                       |
 *
 *  The tensors of a call have one type: float32, float64, float16 or bfloat16. With the last two,
 *  which are summed in float32, `rois` may also be float32. Shapes are always in the order above:
 *  channels-last memory is described by its strides.
 *
 *  Pixel centres are at whole coordinates. A sample is *live* if it is at most one pixel outside
 *  the outermost centres. It is then clamped to them, and blended bilinearly. A bin with no live
 *  sample is 0. Dead samples take no time, so no box costs more than the size of the map allows.
 *
 *  A box is *void* if one of its numbers is not finite, or if a coordinate times `spatial_scale` is
 *  over 2^24 in magnitude. It gives zeros and no gradient, and is no error. A batch index that is
 *  not a whole number from 0 to N - 1 is an error that names the row. On CUDA it makes the box
 *  void, and the next synchronise returns the error.
 *
 *  A backward function takes the options of the forward call, and overwrites its gradients. Boxes
 *  get none. At a whole coordinate, an offset's gradient takes the slope towards the next pixel;
 *  where a sample is clamped, the slope is 0.
 */
#ifndef ASKEW_ROI_H
#define ASKEW_ROI_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Start from ASKEW_ROI_ALIGN_OPTIONS_INIT, which sets the defaults. */
typedef struct askew_roi_align_options {
  int64_t struct_size;
  int64_t output_size[2]; /**< Height, width: 1 to 2^24. Required. */
  double spatial_scale;   /**< Input pixels per unit of the boxes. Positive. Default 1. */
  int64_t sampling_ratio; /**< Samples per side of a bin, up to 256. Default 0: adaptive. */
  int64_t aligned;        /**< 1 puts boxes on pixel edges. Default 0, as in torchvision. */
} askew_roi_align_options;

#define ASKEW_ROI_ALIGN_OPTIONS_INIT {sizeof(askew_roi_align_options), {0, 0}, 1.0, 0, 0}

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_roi_align_options_init(askew_roi_align_options* options,
                                                    int64_t struct_size);

/** Gives the output's shape. */
ASKEW_API askew_status askew_roi_align_output_shape(const askew_shape* input,
                                                    const askew_shape* rois,
                                                    const askew_roi_align_options* options,
                                                    askew_shape* output);

/** Averages a regular grid of samples in each bin. O is C.
 *
 *  Along y, with `s` the spatial scale, the box starts at `y1*s - 0.5` and has the height
 *  `h = (y2 - y1)*s` if it is aligned. If not, it starts at `y1*s`, and `h` is at least 1. A bin
 *  has `n` rows of samples, at `start + (i + (a + 0.5)/n) * h/oH`. An adaptive `n`, which any
 *  `sampling_ratio` below 1 asks for, is `h/oH` rounded up, and gives zeros if that is not
 *  positive. Dead samples count in the mean as zeros. */
ASKEW_API askew_status askew_roi_align(askew_context* context, const askew_tensor* input,
                                       const askew_tensor* rois,
                                       const askew_roi_align_options* options,
                                       askew_tensor* output);

/** The gradient of askew_roi_align(). `grad_input` is like the input, which is not needed. */
ASKEW_API askew_status askew_roi_align_backward(askew_context* context,
                                                const askew_tensor* grad_output,
                                                const askew_tensor* rois,
                                                const askew_roi_align_options* options,
                                                askew_tensor* grad_input);

/** Start from ASKEW_ROI_ALIGN_ROTATED_OPTIONS_INIT, which sets the defaults. */
typedef struct askew_roi_align_rotated_options {
  int64_t struct_size;
  int64_t output_size[2]; /**< Height, width: 1 to 2^24. Required. */
  double spatial_scale;   /**< Input pixels per unit of the boxes. Positive. Default 1. */
  int64_t sampling_ratio; /**< Samples per side of a bin, up to 256. Default 0: adaptive. */
  int64_t aligned;        /**< As in askew_roi_align(). Default 1. */
  int64_t clockwise;      /**< 1: a positive angle turns clockwise on screen. Default 1. */
} askew_roi_align_rotated_options;

#define ASKEW_ROI_ALIGN_ROTATED_OPTIONS_INIT \
  {sizeof(askew_roi_align_rotated_options), {0, 0}, 1.0, 0, 1, 1}

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status
askew_roi_align_rotated_options_init(askew_roi_align_rotated_options* options, int64_t struct_size);

/** Gives the output's shape. */
ASKEW_API askew_status askew_roi_align_rotated_output_shape(
    const askew_shape* input, const askew_shape* rois,
    const askew_roi_align_rotated_options* options, askew_shape* output);

/** askew_roi_align() of rotated boxes. O is C.
 *  @param rois `[K, 6]`: batch index, centre x, centre y, width, height, radians. */
ASKEW_API askew_status askew_roi_align_rotated(askew_context* context, const askew_tensor* input,
                                               const askew_tensor* rois,
                                               const askew_roi_align_rotated_options* options,
                                               askew_tensor* output);

/** The gradient of askew_roi_align_rotated(). `grad_input` is like the input, which is not needed.
 */
ASKEW_API askew_status askew_roi_align_rotated_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* rois,
    const askew_roi_align_rotated_options* options, askew_tensor* grad_input);

/** Start from ASKEW_PS_ROI_ALIGN_OPTIONS_INIT, which sets the defaults. */
typedef struct askew_ps_roi_align_options {
  int64_t struct_size;
  int64_t output_size[2]; /**< Height, width: 1 to 2^24. Required. */
  double spatial_scale;   /**< Input pixels per unit of the boxes. Positive. Default 1. */
  int64_t sampling_ratio; /**< Samples per side of a bin, up to 256. Default 0: adaptive. */
} askew_ps_roi_align_options;

#define ASKEW_PS_ROI_ALIGN_OPTIONS_INIT {sizeof(askew_ps_roi_align_options), {0, 0}, 1.0, 0}

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_ps_roi_align_options_init(askew_ps_roi_align_options* options,
                                                       int64_t struct_size);

/** Gives the output's shape. */
ASKEW_API askew_status askew_ps_roi_align_output_shape(const askew_shape* input,
                                                       const askew_shape* rois,
                                                       const askew_ps_roi_align_options* options,
                                                       askew_shape* output);

/** Aligned askew_roi_align() in which each bin has channels of its own. C is `O*oH*oW`, and bin
 *  `(i, j)` of output channel `o` reads input channel `(o*oH + i)*oW + j`. */
ASKEW_API askew_status askew_ps_roi_align(askew_context* context, const askew_tensor* input,
                                          const askew_tensor* rois,
                                          const askew_ps_roi_align_options* options,
                                          askew_tensor* output);

/** The gradient of askew_ps_roi_align(). `grad_input` is like the input, which is not needed. */
ASKEW_API askew_status askew_ps_roi_align_backward(askew_context* context,
                                                   const askew_tensor* grad_output,
                                                   const askew_tensor* rois,
                                                   const askew_ps_roi_align_options* options,
                                                   askew_tensor* grad_input);

/** Start from ASKEW_PS_ROI_POOL_OPTIONS_INIT, which sets the defaults. */
typedef struct askew_ps_roi_pool_options {
  int64_t struct_size;
  int64_t output_size[2]; /**< Height, width: 1 to 2^24. Required. */
  double spatial_scale;   /**< Input pixels per unit of the boxes. Positive. Default 1. */
} askew_ps_roi_pool_options;

#define ASKEW_PS_ROI_POOL_OPTIONS_INIT {sizeof(askew_ps_roi_pool_options), {0, 0}, 1.0}

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_ps_roi_pool_options_init(askew_ps_roi_pool_options* options,
                                                      int64_t struct_size);

/** Gives the output's shape. */
ASKEW_API askew_status askew_ps_roi_pool_output_shape(const askew_shape* input,
                                                      const askew_shape* rois,
                                                      const askew_ps_roi_pool_options* options,
                                                      askew_shape* output);

/** Averages whole pixels, with the channels of askew_ps_roi_align().
 *
 *  The scaled corners are rounded, and `h` is at least 1. Bin `i` has the rows from
 *  `start + floor(i * h/oH)` up to, but without, `start + ceil((i + 1) * h/oH)`. As in torchvision,
 *  those products are rounded to float32, and the input's last row and column are never read. */
ASKEW_API askew_status askew_ps_roi_pool(askew_context* context, const askew_tensor* input,
                                         const askew_tensor* rois,
                                         const askew_ps_roi_pool_options* options,
                                         askew_tensor* output);

/** The gradient of askew_ps_roi_pool(). `grad_input` is like the input, which is not needed. */
ASKEW_API askew_status askew_ps_roi_pool_backward(askew_context* context,
                                                  const askew_tensor* grad_output,
                                                  const askew_tensor* rois,
                                                  const askew_ps_roi_pool_options* options,
                                                  askew_tensor* grad_input);

/** Start from ASKEW_DEFORM_ROI_POOL_OPTIONS_INIT, which sets the defaults. */
typedef struct askew_deform_roi_pool_options {
  int64_t struct_size;
  int64_t output_size[2]; /**< Height, width: 1 to 2^24. Required. */
  double spatial_scale;   /**< Input pixels per unit of the boxes. Positive. Default 1. */
  int64_t sampling_ratio; /**< Samples per side of a bin, up to 256. Default 0: adaptive. */
  double gamma;           /**< The share of a box that an offset of 1 moves. Default 0.1. */
} askew_deform_roi_pool_options;

#define ASKEW_DEFORM_ROI_POOL_OPTIONS_INIT \
  {sizeof(askew_deform_roi_pool_options), {0, 0}, 1.0, 0, 0.1}

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_deform_roi_pool_options_init(askew_deform_roi_pool_options* options,
                                                          int64_t struct_size);

/** Gives the output's shape. */
ASKEW_API askew_status askew_deform_roi_pool_output_shape(
    const askew_shape* input, const askew_shape* rois, const askew_deform_roi_pool_options* options,
    askew_shape* output);

/** Aligned askew_roi_align() in which each bin moves by an offset (DCNv2). O is C.
 *  @param offset `[K, 2, oH, oW]`, or NULL for no move. Channel 0 is x and channel 1 is y, the
 *  reverse of deformable convolution. The unit is `gamma` times the box's width or height. */
ASKEW_API askew_status askew_deform_roi_pool(askew_context* context, const askew_tensor* input,
                                             const askew_tensor* rois, const askew_tensor* offset,
                                             const askew_deform_roi_pool_options* options,
                                             askew_tensor* output);

/** The gradients of askew_deform_roi_pool().
 *  @param grad_input  Like `input`, or NULL.
 *  @param grad_offset Like `offset`, or NULL, which it must be if that is. */
ASKEW_API askew_status askew_deform_roi_pool_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* input,
    const askew_tensor* rois, const askew_tensor* offset,
    const askew_deform_roi_pool_options* options, askew_tensor* grad_input,
    askew_tensor* grad_offset);

/** Start from ASKEW_DEFORM_PSROI_POOL_OPTIONS_INIT, which sets the defaults. */
typedef struct askew_deform_psroi_pool_options {
  int64_t struct_size;
  int64_t output_size[2];   /**< Height, width: 1 to 2^24. Required. */
  int64_t output_channels;  /**< O. Required. */
  int64_t group_size[2];    /**< gH, gW. Default 1. */
  int64_t part_size[2];     /**< pH, pW. Default 0 and 0: `output_size`. */
  double spatial_scale;     /**< Input pixels per unit of the boxes. Positive. Default 1. */
  int64_t samples_per_part; /**< Samples per side of a bin, 1 to 256. Default 4. */
  double offset_scale;      /**< The share of a box that an offset of 1 moves. Default 0.1. */
} askew_deform_psroi_pool_options;

#define ASKEW_DEFORM_PSROI_POOL_OPTIONS_INIT \
  {sizeof(askew_deform_psroi_pool_options), {0, 0}, 0, {1, 1}, {0, 0}, 1.0, 4, 0.1}

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status
askew_deform_psroi_pool_options_init(askew_deform_psroi_pool_options* options, int64_t struct_size);

/** Gives the output's shape. */
ASKEW_API askew_status askew_deform_psroi_pool_output_shape(
    const askew_shape* input, const askew_shape* rois,
    const askew_deform_psroi_pool_options* options, askew_shape* output);

/** Deformable position-sensitive pooling (DCNv1). C is `O*gH*gW`, and bin `(i, j)` of output
 *  channel `o` reads input channel `(o*gH + i*gH/oH)*gW + j*gW/oW`. Such divisions round down.
 *
 *  Corners are rounded before they are scaled: the box starts at `round(y1)*s - 0.5`, and its
 *  height `h` is `(round(y2) + 1 - round(y1))*s`, or 0.1 if that is more. A bin's `n` rows of
 *  samples are at `start + (i + a/n) * h/oH`, plus its offset. They are live up to half a pixel
 *  outside, not a whole one, and the mean is over the live ones.
 *  @param offset `[K, 2*Q, pH, pW]`, or NULL for no move. The Q classes divide the output channels
 *                evenly. Channel `2q` is x and `2q + 1` is y, and the bin uses part
 *                `(i*pH/oH, j*pW/oW)`. The unit is `offset_scale` times the box's width or height.
 *  @param count  int32, in the output's shape: each bin's live samples. May be NULL. */
ASKEW_API askew_status askew_deform_psroi_pool(askew_context* context, const askew_tensor* input,
                                               const askew_tensor* rois, const askew_tensor* offset,
                                               const askew_deform_psroi_pool_options* options,
                                               askew_tensor* output, askew_tensor* count);

/** The gradients of askew_deform_psroi_pool(). The counts are held constant.
 *  @param grad_input  Like `input`, or NULL.
 *  @param grad_offset Like `offset`, or NULL, which it must be if that is. */
ASKEW_API askew_status askew_deform_psroi_pool_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* input,
    const askew_tensor* rois, const askew_tensor* offset,
    const askew_deform_psroi_pool_options* options, askew_tensor* grad_input,
    askew_tensor* grad_offset);

#ifdef __cplusplus
}
#endif

#endif
