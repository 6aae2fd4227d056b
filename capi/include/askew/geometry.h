/** @file
 *  Rotated boxes and quads: their corners, overlap and suppression, and the least rectangle.
 *
 *  x runs right and y runs down. Coordinates are continuous: there is no "+1" anywhere. **Angles
 *  are radians, clockwise on screen**, of any size. The angle t gives the axes u = (cos t, sin t)
 *  and v = (-sin t, cos t).
 *
 *  - A *box* is five numbers: cx, cy, w, h, t, with w along u.
 *  - A *quad* is `[4, 2]`: x and y of each corner. In an overlap it stands for the convex hull of
 *    its corners, so their order does not matter.
 *  - A shape is *dead* if it holds a NaN or an infinity, if it is a box with a side of 0 or less,
 *    or if it is a quad whose corners lie on one line. It overlaps nothing, not even itself.
 *
 *  The floating-point tensors of a call are all float32 or all float64, and no value in them is an
 *  error. Lists and grids may be empty. Every tensor is on the context's device. On CUDA the work
 *  is only queued.
 */
#ifndef ASKEW_GEOMETRY_H
#define ASKEW_GEOMETRY_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Gives the shape `[B, H, W, 4, 2]`. */
ASKEW_API askew_status askew_rrect_to_quads_output_shape(const askew_shape* rrects,
                                                         askew_shape* output);

/** Turns a dense map of rotated rectangles into their corners. It uses no scratch memory.
 *
 *  The cell in row y and column x has the anchor c = (x + 0.5, y + 0.5) * cell_size, and holds the
 *  distances T, R, B and L from there to the top, right, bottom and left sides, then the angle.
 *  Its corners are, with nothing clamped or reordered,
 *
 *      c - L u - T v,   c + R u - T v,   c + R u + B v,   c - L u + B v
 *
 *  @param rrects    `[B, H, W, 5]`. Give a planar map as a view with its axes permuted.
 *  @param cell_size Positive and finite. It does not scale the distances.
 *  @param quads     `[B, H, W, 4, 2]`. */
ASKEW_API askew_status askew_rrect_to_quads(askew_context* context, const askew_tensor* rrects,
                                            double cell_size, askew_tensor* quads);

/** The gradient of askew_rrect_to_quads(), which does not depend on the cell size.
 *  @param grad_quads  `[B, H, W, 4, 2]`.
 *  @param grad_rrects Like `rrects`. Overwritten. */
ASKEW_API askew_status askew_rrect_to_quads_backward(askew_context* context,
                                                     const askew_tensor* grad_quads,
                                                     const askew_tensor* rrects,
                                                     askew_tensor* grad_rrects);

/** Gives the shape `[K, 4, 2]`. */
ASKEW_API askew_status askew_boxes_to_quads_output_shape(const askew_shape* boxes,
                                                         askew_shape* output);

/** Gives the corners of boxes. At angle 0 they are the top left, top right, bottom right and bottom
 *  left, as askew_crop_quads() takes them. It uses no scratch memory.
 *  @param boxes `[K, 5]`.
 *  @param quads `[K, 4, 2]`. */
ASKEW_API askew_status askew_boxes_to_quads(askew_context* context, const askew_tensor* boxes,
                                            askew_tensor* quads);

/** Gives the shape `[S, 5]`, or `[5]` if `offsets` is NULL. */
ASKEW_API askew_status askew_min_area_rect_output_shape(const askew_shape* points,
                                                        const askew_shape* offsets,
                                                        askew_shape* output);

/** Finds the box of least area that holds a set of points, for one set or many.
 *
 *  The angle is in [-pi/4, pi/4), and w may be less than h. Areas within a factor 1 + 1e-9 of the
 *  least are tied: the least |t| wins, then the negative t. Points on one line give a box with a
 *  side of 0, and one point gives (x, y, 0, 0, 0). A set with a coordinate that is not finite gives
 *  five NaNs, as does an empty one among many. Scratch memory is 32 bytes a point.
 *  @param points  `[P, 2]`: x and y.
 *  @param offsets `[S + 1]`, int32 or int64: set s is the points from `offsets[s]` up to, but
 *                 without, `offsets[s + 1]`. If it is NULL, all are one set, and P is at least 1.
 *  @param boxes   `[S, 5]`, or `[5]` without `offsets`.
 *
 *  An offset that is negative, above P or below the one before is an error that names its row. On
 *  CUDA it comes from the next synchronise, and every box is then zeros. */
ASKEW_API askew_status askew_min_area_rect(askew_context* context, const askew_tensor* points,
                                           const askew_tensor* offsets, askew_tensor* boxes);

/** Start from ASKEW_IOU_OPTIONS_INIT. */
typedef struct askew_iou_options {
  int64_t struct_size;
  /** 1 compares two lists of one length row by row. Default 0: each row with every other. */
  int64_t aligned;
} askew_iou_options;

/* clang-format off */
#define ASKEW_IOU_OPTIONS_INIT {sizeof(askew_iou_options), 0}
/* clang-format on */

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_iou_options_init(askew_iou_options* options, int64_t struct_size);

/** Gives the shape `[A, B]`, or `[A]` if aligned. */
ASKEW_API askew_status askew_box_iou_rotated_output_shape(const askew_shape* a,
                                                          const askew_shape* b,
                                                          const askew_iou_options* options,
                                                          askew_shape* output);

/** The area that two boxes share, over that of their union.
 *
 *  It is from 0 to 1 and never NaN. Shapes with a gap between them give exactly 0, and exchanging
 *  two shapes changes no bit. It is worked out in float64, at any distance from the origin.
 *  @param a      `[A, 5]`.
 *  @param b      `[B, 5]`.
 *  @param output `[A, B]`, or `[A]` if aligned. */
ASKEW_API askew_status askew_box_iou_rotated(askew_context* context, const askew_tensor* a,
                                             const askew_tensor* b,
                                             const askew_iou_options* options,
                                             askew_tensor* output);

/** Gives the shape `[A, B]`, or `[A]` if aligned. */
ASKEW_API askew_status askew_quad_iou_output_shape(const askew_shape* a, const askew_shape* b,
                                                   const askew_iou_options* options,
                                                   askew_shape* output);

/** As askew_box_iou_rotated(), for the quads `[A, 4, 2]` and `[B, 4, 2]`. */
ASKEW_API askew_status askew_quad_iou(askew_context* context, const askew_tensor* a,
                                      const askew_tensor* b, const askew_iou_options* options,
                                      askew_tensor* output);

/** How suppression measures an overlap, and which entries may suppress. */
typedef int32_t askew_nms_method;

/** Exact IoU, and greedy: an entry is kept unless a *kept* one covers it. */
#define ASKEW_NMS_METHOD_IOU 1
/** ProbIoU, which treats boxes as Gaussians, and one pass: an entry is kept unless *any* covers it.
 *  As in Ultralytics' YOLO-OBB. Boxes far smaller than one unit look alike, so give pixels. */
#define ASKEW_NMS_METHOD_PROBIOU 2

/** Start from ASKEW_NMS_OPTIONS_INIT, then set `iou_threshold`. */
typedef struct askew_nms_options {
  int64_t struct_size;
  double iou_threshold; /**< From 0 to 1. Required. */
  /** The work stops when this many are kept. At least 0, or the default, -1: no limit. */
  int64_t max_kept;
  askew_nms_method method; /**< Quads take only the default, ASKEW_NMS_METHOD_IOU. */
  int32_t reserved;        /**< 0. */
} askew_nms_options;

/* clang-format off */
#define ASKEW_NMS_OPTIONS_INIT {sizeof(askew_nms_options), -1.0, -1, ASKEW_NMS_METHOD_IOU, 0}
/* clang-format on */

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_nms_options_init(askew_nms_options* options, int64_t struct_size);

/** Non-maximum suppression of boxes. Its memory grows as K, and never as the number of pairs.
 *
 *  Entries whose score is NaN are dropped. The rest are ranked by falling score, and equal scores
 *  by rising index. One entry *covers* another if it ranks earlier, has the same label, and their
 *  overlap is **strictly greater** than `iou_threshold`. Dead shapes are kept.
 *  @param boxes   `[K, 5]`. K is at most 2^30.
 *  @param scores  `[K]`.
 *  @param labels  `[K]`, int32 or int64, only compared for equality. May be NULL.
 *  @param indices int64, of rank 1 and any length. It gets the kept entries, best first and all
 *                 labels together, then -1 up to its end. A length of K, or of `max_kept`, always
 *                 has room for all.
 *  @param count   int64, `[]` or `[1]`. It gets how many are kept. **If that exceeds the length of
 *                 `indices`**, the worst of them did not fit. */
ASKEW_API askew_status askew_nms_rotated(askew_context* context, const askew_tensor* boxes,
                                         const askew_tensor* scores, const askew_tensor* labels,
                                         const askew_nms_options* options, askew_tensor* indices,
                                         askew_tensor* count);

/** As askew_nms_rotated(), for the quads `[K, 4, 2]`. */
ASKEW_API askew_status askew_nms_quads(askew_context* context, const askew_tensor* quads,
                                       const askew_tensor* scores, const askew_tensor* labels,
                                       const askew_nms_options* options, askew_tensor* indices,
                                       askew_tensor* count);

#ifdef __cplusplus
}
#endif

#endif
