/** @file
 *  Deformable convolution: a 2-D convolution whose taps each move by an offset (DCNv1), and may be
 *  scaled by a mask (DCNv2).
 *
 *  | tensor | shape                 |                                                   |
 *  |--------|-----------------------|---------------------------------------------------|
 *  | input  | `[N, C, H, W]`        | N may be 0                                        |
 *  | weight | `[O, C/G, kH, kW]`    | G groups; G divides C and O                       |
 *  | offset | `[N, 2*D*T, oH, oW]`  | T = kH*kW taps; D offset groups; D divides C      |
 *  | mask   | `[N, D*T, oH, oW]`    | optional; used as given, with no sigmoid          |
 *  | bias   | `[O]`                 | optional                                          |
 *  | output | `[N, O, oH, oW]`      |                                                   |
 *
 *  For tap `t` of offset group `d`, let `q = d*T + t`. Offset channel `2q` moves it down and
 *  `2q + 1` to the right, in input pixels, and mask channel `q` scales it. Samples are bilinear,
 *  with zeros outside the image. One that lies a whole pixel or more outside, or whose offset is
 *  not finite, counts as 0, whatever its mask holds.
 *
 *  All tensors of a call have one type: float32, float64, float16 or bfloat16. The 16-bit types are
 *  summed in float32. Shapes are always in the order above: channels-last memory is described by
 *  its strides. Planar and channels-last tensors run at full speed, in any mixture; planar input
 *  costs one pass to repack it.
 */
#ifndef ASKEW_DEFORM_CONV_H
#define ASKEW_DEFORM_CONV_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Start from ASKEW_DEFORM_CONV2D_OPTIONS_INIT, which sets the defaults. */
typedef struct askew_deform_conv2d_options {
  int64_t struct_size;
  int64_t stride[2];   /**< Height, width. At least 1. Default 1. */
  int64_t padding[4];  /**< Top, left, bottom, right. At least 0. Default 0. */
  int64_t dilation[2]; /**< Height, width. At least 1. Default 1. */
  /** 1 lets a GPU round float32 samples and weights to TF32, which has 10 bits of fraction, and
   *  multiply them on tensor cores. Default 0. Other types and the CPU ignore it. */
  int64_t allow_tf32;
  /** Backward only: multiplies the weight's and the bias's gradients. Finite. Default 1. */
  double scale;
  /** Backward only: 1 adds those two gradients to what their tensors hold. Default 0: what they
   *  hold is never read. */
  int64_t accumulate;
} askew_deform_conv2d_options;

#define ASKEW_DEFORM_CONV2D_OPTIONS_INIT \
  {sizeof(askew_deform_conv2d_options), {1, 1}, {0, 0, 0, 0}, {1, 1}, 0, 1.0, 0}

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_deform_conv2d_options_init(askew_deform_conv2d_options* options,
                                                        int64_t struct_size);

/** Gives the output's shape, `[N, O, oH, oW]`, where
 *  `oH = (H + top + bottom - dilation * (kH - 1) - 1) / stride + 1`, rounded down.
 *  A side of the input with its padding is at most 2^30. */
ASKEW_API askew_status askew_deform_conv2d_output_shape(const askew_shape* input,
                                                        const askew_shape* weight,
                                                        const askew_deform_conv2d_options* options,
                                                        askew_shape* output);

/** Convolves once. G and D follow from the shapes. `bias`, `mask` and `options` may be NULL.
 *  The weights are packed into scratch memory on each call; a layer does that only once. */
ASKEW_API askew_status askew_deform_conv2d(askew_context* context, const askew_tensor* input,
                                           const askew_tensor* offset, const askew_tensor* weight,
                                           const askew_tensor* bias, const askew_tensor* mask,
                                           const askew_deform_conv2d_options* options,
                                           askew_tensor* output);

/** The gradients of askew_deform_conv2d(). Each is like its tensor, or NULL if it is not wanted,
 *  and work that only an unwanted one needs is skipped. None needs zeroing first, and none depends
 *  on the bias.
 *
 *  A sample that counts as 0 has offset and mask gradients of 0, and adds nothing to the others. At
 *  a whole coordinate, the slope is that towards the next pixel.
 *  @param grad_output Like the forward call's output.
 *  @param mask        May be NULL, and then `grad_mask` must be.
 *  @param options     Those of the forward call, and `scale` and `accumulate`. May be NULL. */
ASKEW_API askew_status askew_deform_conv2d_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* input,
    const askew_tensor* offset, const askew_tensor* weight, const askew_tensor* mask,
    const askew_deform_conv2d_options* options, askew_tensor* grad_input, askew_tensor* grad_offset,
    askew_tensor* grad_weight, askew_tensor* grad_bias, askew_tensor* grad_mask);

/** A deformable convolution with its weights packed. It never changes, so any number of threads
 *  may use it at the same time, with any contexts on its device. */
typedef struct askew_deform_conv2d_layer askew_deform_conv2d_layer;

/** Makes a layer on the context's device, with its own copy of `weight` and `bias`.
 *  `bias` and `options` may be NULL. `groups` is G, and `offset_groups` is D. */
ASKEW_API askew_status askew_deform_conv2d_layer_create(askew_context* context,
                                                        const askew_tensor* weight,
                                                        const askew_tensor* bias, int64_t groups,
                                                        int64_t offset_groups,
                                                        const askew_deform_conv2d_options* options,
                                                        askew_deform_conv2d_layer** layer);

/** Frees a layer. */
ASKEW_API void askew_deform_conv2d_layer_free(askew_deform_conv2d_layer* layer);

/** Gives the shape of the layer's output for an input of shape `input`. */
ASKEW_API askew_status askew_deform_conv2d_layer_output_shape(
    const askew_deform_conv2d_layer* layer, const askew_shape* input, askew_shape* output);

/** Convolves, with the same result as askew_deform_conv2d(), bit for bit. `mask` may be NULL. */
ASKEW_API askew_status askew_deform_conv2d_layer_forward(
    askew_context* context, const askew_deform_conv2d_layer* layer, const askew_tensor* input,
    const askew_tensor* offset, const askew_tensor* mask, askew_tensor* output);

#ifdef __cplusplus
}
#endif

#endif
