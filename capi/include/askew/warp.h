/** @file
 *  Perspective warps, their gradients, the matrix between two quads, and batches of crops.
 *
 *  x is the column and y the row. **Matrices put pixel centres at integers**: the first pixel is
 *  (0, 0). With A the matrix from output to input, output pixel (x, y) reads the point (u, v):
 *
 *      w = A20 x + A21 y + A22
 *      u = (A00 x + A01 y + A02) / w
 *      v = (A10 x + A11 y + A12) / w
 *
 *  - A negative w is ordinary: A and -A give the same picture.
 *  - A sample is *lost* if u, v or an entry of A is not finite. It gives the border value under
 *    every border but the transparent one, which leaves the pixel alone.
 *  - A finite u or v is clamped to [-2^30, 2^30].
 *  - Shrinking does not filter.
 *  - An integer result is rounded once, to nearest with ties to even, then saturated. It is less
 *    than one code from the exact value. A floating-point result is never clamped.
 *  - A NaN or infinite pixel may spoil every output that has it as a tap, even at weight 0.
 *  - The sides of every image, in or out, are from 1 to 2^24.
 *
 *  Every tensor is on the context's device. Lists in option structs are in host memory, and are
 *  read before the call returns. On CUDA the work is only queued, so an error that depends on a
 *  tensor's elements comes from the next synchronise. It is marked "late" below.
 */
#ifndef ASKEW_WARP_H
#define ASKEW_WARP_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Which way a matrix maps. Libraries disagree, so there is no default. */
typedef int32_t askew_direction;

/** The matrix is A. As in MegEngine, and OpenCV with `WARP_INVERSE_MAP`. */
#define ASKEW_DIRECTION_OUTPUT_TO_INPUT 1
/** The matrix is the inverse of A. As in OpenCV and kornia. It must be finite and not *singular*:
 *  its determinant must exceed 1e-12 of the summed magnitudes of the determinant's six products. */
#define ASKEW_DIRECTION_INPUT_TO_OUTPUT 2

/** Which pixels (*taps*) a point reads along each axis, and what they weigh. */
typedef int32_t askew_interpolation;

/** The nearest pixel, with ties to even. */
#define ASKEW_INTERPOLATION_NEAREST 1
/** Two taps, from floor(u). */
#define ASKEW_INTERPOLATION_LINEAR 2
/** Four taps, from floor(u) - 1: Keys' kernel with a = -0.75. */
#define ASKEW_INTERPOLATION_CUBIC 3

/** What a tap outside the image reads. The pictures are of a row of four pixels. */
typedef int32_t askew_border;

/** `b b b | 0 1 2 3 | b b b`, where b is the border value. Edges blend with it. */
#define ASKEW_BORDER_CONSTANT 1
/** `0 0 0 | 0 1 2 3 | 3 3 3` */
#define ASKEW_BORDER_REPLICATE 2
/** `2 1 0 | 0 1 2 3 | 3 2 1` */
#define ASKEW_BORDER_REFLECT 3
/** `3 2 1 | 0 1 2 3 | 2 1 0` */
#define ASKEW_BORDER_REFLECT101 4
/** `1 2 3 | 0 1 2 3 | 0 1 2` */
#define ASKEW_BORDER_WRAP 5
/** `o o o | 0 1 2 3 | o o o`, where o is what the output pixel held. Edges blend with it. */
#define ASKEW_BORDER_TRANSPARENT 6

/** Whether each element of a uint8 tensor holds two channels, the even one in its low 4 bits. */
typedef int32_t askew_packing;

/** One channel to an element. */
#define ASKEW_PACKING_NONE 0
/** Two codes from 0 to 15. */
#define ASKEW_PACKING_UINT4 1
/** Two codes from -8 to 7, in two's complement. */
#define ASKEW_PACKING_INT4 2

/** Start from ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT, then set `size` and `direction`.
 *
 *  These are the forms. All but the first need linear interpolation, have no transparent border
 *  and no backward. t is the unrounded blend of the input's codes.
 *
 *  | input                   | layout       | packed | output_dtype | output_layout | output      |
 *  |-------------------------|--------------|--------|--------------|---------------|-------------|
 *  | any float, uint8, int8  | NHWC, NCHW   |        |              |               | as input    |
 *  | int8                    | NCHW4        |        |              |               | as input    |
 *  | uint8                   | NHWC, NCHW64 | 4 bits |              |               | as input    |
 *  | uint8                   | NHWC, NCHW   |        | FLOAT32      | NCHW          | see (1)     |
 *  | uint8                   | NHWC, NCHW   |        | INT8         | NCHW4         | see (2)     |
 *
 *  1. `(t - zero_point) * scale`.
 *  2. `t - zero_point`, rounded and saturated, in `[M, ceil(C/4), oH, oW, 4]`. Spare lanes are 0.
 */
typedef struct askew_warp_perspective_options {
  int64_t struct_size;
  int64_t size[2];                   /**< The output's height and width. Required. */
  askew_direction direction;         /**< Required. */
  askew_interpolation interpolation; /**< Default ASKEW_INTERPOLATION_LINEAR. */
  askew_border border;               /**< Default ASKEW_BORDER_CONSTANT. */
  askew_layout layout;               /**< The input's. Default ASKEW_LAYOUT_NHWC. */
  askew_packing packed;              /**< Default ASKEW_PACKING_NONE. */
  askew_layout output_layout;        /**< Set to convert. Default 0: the input's. */
  askew_dtype output_dtype;          /**< Set to convert. Default 0: the input's. */
  int32_t zero_point;                /**< 0 to 255. Only with a conversion. Default 0. */
  double scale;                      /**< In (0, 3e38]. Only with a conversion. Default 1. */
  /** The length of `border_value`: 1 for all channels, or C. Default 0: the value is 0. */
  int64_t border_value_count;
  /** In the input's units. Each first becomes the input's type, so for integers it must be finite,
   *  and is rounded and saturated. For floats it may be NaN: an outside tap of weight 0 is skipped.
   *  Default NULL. */
  const double* border_value;
} askew_warp_perspective_options;

/* clang-format off */
#define ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT                                       \
  {sizeof(askew_warp_perspective_options), {0, 0}, 0, ASKEW_INTERPOLATION_LINEAR, \
   ASKEW_BORDER_CONSTANT, ASKEW_LAYOUT_NHWC, ASKEW_PACKING_NONE, 0, 0, 0, 1.0, 0, 0}
/* clang-format on */

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_warp_perspective_options_init(askew_warp_perspective_options* options,
                                                           int64_t struct_size);

/** Gives the output's shape: M images of `size`, in the output's layout. */
ASKEW_API askew_status askew_warp_perspective_output_shape(
    const askew_shape* input, const askew_shape* matrices,
    const askew_warp_perspective_options* options, askew_shape* output);

/** Warps a batch of images. On the CPU it uses no scratch memory.
 *  @param input        N images of C channels. N may be 0.
 *  @param matrices     `[M, 3, 3]`, float32 or float64, whatever the input's type. M may be 0.
 *  @param matrix_index `[M]`, int32 or int64: the image that each matrix reads. If it is NULL,
 *                      matrix m reads image m, and M must equal N.
 *  @param output       See askew_warp_perspective_output_shape(). The transparent border reads it.
 *
 *  Late errors name the first bad row: an index outside 0 to N - 1, or a matrix that cannot be
 *  inverted. On CUDA all samples of a bad row are lost, and the other rows are right. */
ASKEW_API askew_status askew_warp_perspective(askew_context* context, const askew_tensor* input,
                                              const askew_tensor* matrices,
                                              const askew_tensor* matrix_index,
                                              const askew_warp_perspective_options* options,
                                              askew_tensor* output);

/** The gradients of askew_warp_perspective(), for floating-point images.
 *
 *  Nearest interpolation and a clamped coordinate have slope 0. At a whole coordinate, the linear
 *  slope is that towards the next pixel. A sample that is lost, or has no tap in the image, adds
 *  nothing. A dry run (askew_context_create_dry_run()) tells the scratch memory that a call needs.
 *  @param grad_output   Like the forward call's output.
 *  @param background    What the output held before the forward call. The transparent border needs
 *                       it, and no other reads it. Otherwise it may be NULL.
 *  @param options       Those of the forward call. `size` may also be left at 0.
 *  @param grad_input    Like `input`, or NULL. Overwritten. Matrices that share an image add up,
 *                       and an image that none reads gets zeros.
 *  @param grad_matrices Like `matrices`, or NULL. Overwritten, all nine entries.
 *
 *  Late errors are those of the forward call. */
ASKEW_API askew_status askew_warp_perspective_backward(
    askew_context* context, const askew_tensor* grad_output, const askew_tensor* input,
    const askew_tensor* matrices, const askew_tensor* matrix_index, const askew_tensor* background,
    const askew_warp_perspective_options* options, askew_tensor* grad_input,
    askew_tensor* grad_matrices);

/** Finds the matrices that take each corner of one quad to the same corner of another.
 *
 *  A matrix is scaled so that its last entry is 1. Where that entry is all but 0, it is scaled so
 *  that w is 1 at the first corner instead.
 *
 *  A quad is *sound* if its coordinates are within [-2^24, 2^24] and no three corners are in line:
 *  at each corner, the cross product of the two sides exceeds in magnitude 1e-9 of the square of
 *  the longer side of the quad's bounding box. It need not be convex. A row with an unsound quad
 *  gets a matrix of zeros, and does not fail the call.
 *  @param from_quads `[M, 4, 2]`: x and y of each corner, float32 or float64. M may be 0.
 *  @param to_quads   Likewise.
 *  @param matrices   `[M, 3, 3]`, float64.
 *  @param valid      `[M]`, bool: whether both quads are sound. May be NULL. */
ASKEW_API askew_status askew_perspective_transform(askew_context* context,
                                                   const askew_tensor* from_quads,
                                                   const askew_tensor* to_quads,
                                                   askew_tensor* matrices, askew_tensor* valid);

/** Finds the turn, even scale and shift that take one set of points nearest to another, in the
 *  sense of least squares. It is never a mirror. As in every matrix, pixel centres are at integers.
 *
 *  A row is *valid* if its numbers are finite and the best scale is not 0: it exceeds 1e-9 of the
 *  ratio of the two sets' sizes. So the points of neither set may all coincide, but they may be in
 *  line. Any other row gets a matrix of zeros, and does not fail the call.
 *  @param from_points `[M, P, 2]`: x and y of each point, float32 or float64. M may be 0.
 *  @param to_points   Likewise, or `[P, 2]`: one template for all rows.
 *  @param matrices    `[M, 3, 3]`, float64. The last row of a valid one is 0, 0, 1.
 *  @param valid       `[M]`, bool. May be NULL. */
ASKEW_API askew_status askew_similarity_transform(askew_context* context,
                                                  const askew_tensor* from_points,
                                                  const askew_tensor* to_points,
                                                  askew_tensor* matrices, askew_tensor* valid);

/** Start from ASKEW_CROP_OPTIONS_INIT, then set `size`.
 *
 *  A crop's value is `(code - mean[c]) / std[c]`, where the code is interpolated and clamped to
 *  0 to 255, but not rounded. c is the output's channel. */
typedef struct askew_crop_options {
  int64_t struct_size;
  int64_t size[2];                   /**< The output's height and width. Required. */
  askew_interpolation interpolation; /**< Default ASKEW_INTERPOLATION_LINEAR. */
  /** Any but transparent. The border value is code 0. Default ASKEW_BORDER_REPLICATE. */
  askew_border border;
  /** Required by askew_crop_matrices(). Quads have none. Default 0. */
  askew_direction direction;
  /** 1 exchanges channels 0 and 2, before `mean` and `std` apply. It needs C >= 3. Default 0. */
  int32_t swap_rb;
  /** 1 gives a quad's crop the width `min(width, ceil(height * across / down))`. Default 0. */
  int32_t keep_aspect;
  /** What the columns past a crop's width hold, as it is: not normalised. Default 0. */
  float pad_value;
  /** A quad whose `down / across` is at least this is turned a quarter anticlockwise, and its
   *  `across` and `down` are exchanged. Positive and finite, or the default, 0: never. */
  double turn_tall;
  int64_t mean_count; /**< The length of `mean`: 1 or C. Default 0: the mean is 0. */
  int64_t std_count;  /**< The length of `std`: 1 or C. Default 0: it is 1. */
  const double* mean; /**< In codes, within 1e18 of 0. Default NULL. */
  const double* std;  /**< In codes, of a magnitude from 1e-18 to 1e18. Default NULL. */
} askew_crop_options;

/* clang-format off */
#define ASKEW_CROP_OPTIONS_INIT                                                            \
  {sizeof(askew_crop_options), {0, 0}, ASKEW_INTERPOLATION_LINEAR, ASKEW_BORDER_REPLICATE, \
   0, 0, 0, 0.0F, 0.0, 0, 0, 0, 0}
/* clang-format on */

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_crop_options_init(askew_crop_options* options, int64_t struct_size);

/** Gives the shape `[K, C, height, width]` of `count` crops from photos like `image`. */
ASKEW_API askew_status askew_crop_output_shape(const askew_shape* image, int64_t count,
                                               const askew_crop_options* options,
                                               askew_shape* output);

/** Cuts quads out of photos, straightens and normalises them, all in one pass. On the CPU it uses
 *  no scratch memory.
 *
 *  Corners 0 to 3 become a crop's top left, top right, bottom right and bottom left. They are never
 *  sorted: the other winding mirrors the crop. Unlike a matrix's points, **quads lie on pixel
 *  edges**: the box from (2, 1) to (5, 3) is columns 2 to 4 of rows 1 and 2.
 *
 *  A quad's `across` is the longer of its top and bottom sides, and `down` the longer of the other
 *  two, each plus 1e-4 and rounded down. It is *degenerate* if either is 0, or if it is not convex
 *  and sound (see askew_perspective_transform()). Such a quad does not fail the call: it gets width
 *  0, only padding and a matrix of zeros. A quad that is off the photo is ordinary.
 *  @param images        `image_count` photos, uint8 `[H, W, C]`. They have the same C, and may
 *                       differ in size. The list may be NULL if it is empty and K is 0.
 *  @param quads         `[K, 4, 2]`: x and y of each corner, float32 or float64. K may be 0.
 *  @param image_index   `[K]`, int32 or int64: the photo of each crop. NULL if there is one photo.
 *  @param half_turn     `[K]`, bool: the crops to turn by 180 degrees, within their own width.
 *                       May be NULL.
 *  @param output        `[K, C, height, width]`, float32.
 *  @param widths        `[K]`, int32: the columns of each crop before its padding. May be NULL.
 *  @param crop_matrices `[K, 3, 3]`, float64: each crop's A, from its pixels to the photo's, with
 *                       centres at integers and every turn included. May be NULL.
 *
 *  An index outside the list is a late error that names the first bad row. On CUDA that row is
 *  treated as degenerate, and the others are right. */
ASKEW_API askew_status askew_crop_quads(askew_context* context, const askew_tensor* const* images,
                                        int64_t image_count, const askew_tensor* quads,
                                        const askew_tensor* image_index,
                                        const askew_tensor* half_turn,
                                        const askew_crop_options* options, askew_tensor* output,
                                        askew_tensor* widths, askew_tensor* crop_matrices);

/** Gives the `widths` and `crop_matrices` that askew_crop_quads() would, without any photo. Either
 *  may be NULL. To sort quads into batches by aspect, set `keep_aspect` and a generous width. */
ASKEW_API askew_status askew_crop_quads_measure(askew_context* context, const askew_tensor* quads,
                                                const askew_tensor* half_turn,
                                                const askew_crop_options* options,
                                                askew_tensor* widths, askew_tensor* crop_matrices);

/** As askew_crop_quads(), but each crop is given by a matrix, and has the full width.
 *
 *  `direction` must be set, and neither `keep_aspect` nor `turn_tall`. A matrix is degenerate if
 *  it is singular (see ASKEW_DIRECTION_INPUT_TO_OUTPUT), or not finite once inverted or turned.
 *  @param matrices `[K, 3, 3]`, float32 or float64, with pixel centres at integers. */
ASKEW_API askew_status askew_crop_matrices(askew_context* context,
                                           const askew_tensor* const* images, int64_t image_count,
                                           const askew_tensor* matrices,
                                           const askew_tensor* image_index,
                                           const askew_tensor* half_turn,
                                           const askew_crop_options* options, askew_tensor* output,
                                           askew_tensor* widths, askew_tensor* crop_matrices);

#ifdef __cplusplus
}
#endif

#endif
