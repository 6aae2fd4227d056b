/** @file
 *  The geometry of a sliding window, which convolutions, pooling and columns share, and the sizes
 *  and shapes that follow from it. The queries take 1 to 3 axes.
 *
 *  Each axis stands alone. It has size `i`, kernel `k`, stride `s`, dilation `d`, *extent*
 *  `e = (k - 1) * d + 1`, and padding `b` before and `a` after. Tap `t` of output `u` reads
 *  position `u * s + t * d - b`. A tap that is inside the input on every axis is *real*. There are
 *  `(i + b + a - e) / s + 1` outputs. Divisions round down.
 *
 *  A transposed convolution has `(i - 1) * s + e - b - a + q` outputs, where `q` is its output
 *  padding: at least 0, and below the greater of `s` and `d`.
 */
#ifndef ASKEW_WINDOW_H
#define ASKEW_WINDOW_H

#include "askew/base.h"
#include "askew/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Where the padding comes from. With any mode but the first, the padding given must be 0. The
 *  last two set `q` themselves, so the output padding given must be 0 too. */
typedef int32_t askew_padding;

/** The numbers that are given. */
#define ASKEW_PADDING_EXPLICIT 0
/** No padding. */
#define ASKEW_PADDING_VALID 1
/** The least that gives `ceil(i / s)` outputs, or transposed `i * s`. It is split evenly, and an
 *  odd one goes after. */
#define ASKEW_PADDING_SAME 2
/** `e - 1` before each axis, and none after. It gives as many outputs as ASKEW_PADDING_SAME. */
#define ASKEW_PADDING_CAUSAL 3

/** The order of a weight's axes. O counts all outputs, and I the inputs of one group. HW stands for
 *  all the kernel's axes. The strides may still be anything. */
typedef int32_t askew_weight_layout;

/** `[O, I, kH, kW]`, as in PyTorch and ONNX. */
#define ASKEW_WEIGHT_LAYOUT_OIHW 1
/** `[kH, kW, I, O]`, as in TensorFlow. */
#define ASKEW_WEIGHT_LAYOUT_HWIO 2
/** `[O, kH, kW, I]` */
#define ASKEW_WEIGHT_LAYOUT_OHWI 3

/** Start from ASKEW_WINDOW_OPTIONS_INIT, then set `kernel`.
 *
 *  Each list is filled from its start, outermost axis first: height and width for two axes; depth,
 *  height and width for three. The entries past those keep their defaults. */
typedef struct askew_window_options {
  int64_t struct_size;
  int64_t kernel[3]; /**< At least 1. Required. */
  int64_t stride[3]; /**< At least 1. Default 1. */
  /** Before each axis, then after each: top, left, bottom, right for two. At least 0. Default 0. */
  int64_t padding[6];
  int64_t dilation[3];  /**< At least 1. Default 1. */
  int64_t padding_mode; /**< An askew_padding. Default ASKEW_PADDING_EXPLICIT. */
} askew_window_options;

#define ASKEW_WINDOW_OPTIONS_INIT \
  {sizeof(askew_window_options), {0, 0, 0}, {1, 1, 1}, {0, 0, 0, 0, 0, 0}, {1, 1, 1}, 0}

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_window_options_init(askew_window_options* options,
                                                 int64_t struct_size);

/** What a size query answers. The lists are filled as in askew_window_options, then with zeros. */
typedef struct askew_window_size {
  int64_t output[3];
  int64_t padding[6];        /**< As numbers, whatever the mode. */
  int64_t output_padding[3]; /**< 0 unless the convolution is transposed. */
} askew_window_size;

/** Gives the output's size and the padding of a convolution, or of columns.
 *  @param size The input's, without batch and channels. Its rank is the number of axes. */
ASKEW_API askew_status askew_conv_size(const askew_shape* size, const askew_window_options* options,
                                       askew_window_size* result);

/** As askew_conv_size(), for a transposed convolution.
 *  @param output_padding One for each axis. NULL means zeros. */
ASKEW_API askew_status askew_conv_transpose_size(const askew_shape* size,
                                                 const askew_window_options* options,
                                                 const int64_t* output_padding,
                                                 askew_window_size* result);

/** Gives the shape of a convolution's weight, and so of its gradient. `groups` divides `outputs`
 *  and `inputs`, which count all channels. The rank of `kernel` is the number of axes. */
ASKEW_API askew_status askew_weight_shape(int64_t outputs, int64_t inputs,
                                          const askew_shape* kernel, int64_t groups,
                                          askew_weight_layout weight_layout, askew_shape* weight);

/** Gives the shape of an input or output, and so of its gradient. `batch` may be 0.
 *  @param channels_last 1 puts the channels after the axes of `size`, and 0 before. */
ASKEW_API askew_status askew_window_tensor_shape(int64_t batch, int64_t channels,
                                                 const askew_shape* size, int32_t channels_last,
                                                 askew_shape* tensor);

#ifdef __cplusplus
}
#endif

#endif
