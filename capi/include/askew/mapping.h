/** @file
 *  Points, quads and rotated boxes through 3x3 matrices: from a model's tensor, a crop or a warp
 *  back to the photo, or the other way.
 *
 *  A matrix takes the column (x, y, 1) to (u w, v w, w), and has **pixel centres at integers**, as
 *  every matrix in askew does. So do points. **Quads and boxes lie on pixel edges**: half a pixel
 *  is taken from them before the matrix, and added again after it.
 *
 *  In each of these functions, `matrices` is `[3, 3]` or `[1, 3, 3]` for all K rows, or `[K, 3, 3]`
 *  with one for each. The shapes and the matrices are each float32 or float64, and the work is done
 *  in float64. `output` has the type and shape of the first argument. K may be 0.
 *
 *  No value is an error. A matrix that is zero or not finite gives NaNs, as does a singular one
 *  that is to be inverted. A point on the horizon, where w is 0, is not finite. No scratch memory
 *  is used. Every tensor is on the context's device, and on CUDA the work is only queued.
 */
#ifndef ASKEW_MAPPING_H
#define ASKEW_MAPPING_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Start from ASKEW_MAP_OPTIONS_INIT. */
typedef struct askew_map_options {
  int64_t struct_size;
  int32_t inverse; /**< 1 goes through the inverse of each matrix. Default 0. */
  /** 1 says that points lie on pixel edges, as the corners of an upright box do. Quads and rotated
   *  boxes do either way. Default 0. */
  int32_t on_edges;
} askew_map_options;

/* clang-format off */
#define ASKEW_MAP_OPTIONS_INIT {sizeof(askew_map_options), 0, 0}
/* clang-format on */

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_map_options_init(askew_map_options* options, int64_t struct_size);

/** Takes points through matrices.
 *  @param points `[K, 2]`: x and y. Or `[K, P, 2]`, with P points in each row. */
ASKEW_API askew_status askew_map_points(askew_context* context, const askew_tensor* points,
                                        const askew_tensor* matrices,
                                        const askew_map_options* options, askew_tensor* output);

/** Takes each corner of quads through matrices. The corners keep their order.
 *  @param quads `[K, 4, 2]`. */
ASKEW_API askew_status askew_map_quads(askew_context* context, const askew_tensor* quads,
                                       const askew_tensor* matrices,
                                       const askew_map_options* options, askew_tensor* output);

/** Takes rotated boxes through matrices. The angle changes by at most half a turn.
 *
 *  Under a shift, a turn, an even scale or a mirror, the result is the image of the box. Any other
 *  matrix makes a parallelogram of it, if its perspective is taken to be everywhere as at the box's
 *  centre. The result then has that parallelogram's **centre, its area, and the length and
 *  direction of its longer side**. For the exact outline, use askew_boxes_to_quads() and
 *  askew_map_quads().
 *  @param boxes `[K, 5]`: cx, cy, w, h and radians, as in geometry.h. */
ASKEW_API askew_status askew_map_boxes(askew_context* context, const askew_tensor* boxes,
                                       const askew_tensor* matrices,
                                       const askew_map_options* options, askew_tensor* output);

#ifdef __cplusplus
}
#endif

#endif
