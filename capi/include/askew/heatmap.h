/** @file
 *  From a text detector's probability map to scored quads, as PP-OCR does it. CPU only.
 */
#ifndef ASKEW_HEATMAP_H
#define ASKEW_HEATMAP_H

#include "askew/base.h"
#include "askew/context.h"
#include "askew/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Start from ASKEW_HEATMAP_OPTIONS_INIT. The defaults are RapidOCR's. Lengths are in the map's
 *  pixels, and no number may be NaN. */
typedef struct askew_heatmap_options {
  int64_t struct_size;
  /** A pixel is lit if it is strictly greater. This is first rounded to float32, unless the map is
   *  float64. Default 0.3. */
  double threshold;
  double box_threshold; /**< A rectangle with a lower score is dropped. Default 0.5. */
  /** Each side moves out by `unclip * area / perimeter`. Finite and at least 0. Default 1.6. */
  double unclip;
  /** A rectangle with a shorter side is dropped. Finite and at least 0. Default 3. */
  double min_side;
  /** Likewise, once the sides have moved out. Or the default, -1: `min_side + 2`. */
  double min_unclipped_side;
  /** A step down of this much starts a new line of the reading order. Finite and at least 0.
   *  Default 10. */
  double line_gap;
  /** At most this many quads are kept: those with the best scores. At least 0, or -1: no limit.
   *  Default 1000. */
  int64_t max_candidates;
  /** 1 also lights the three pixels to the right of and below each lit one. Default 1. */
  int64_t dilate;
} askew_heatmap_options;

/* clang-format off */
#define ASKEW_HEATMAP_OPTIONS_INIT \
  {sizeof(askew_heatmap_options), 0.3, 0.5, 1.6, 3.0, -1.0, 10.0, 1000, 1}
/* clang-format on */

/** Sets the defaults, for languages without macros. `struct_size` is the caller's `sizeof`. */
ASKEW_API askew_status askew_heatmap_options_init(askew_heatmap_options* options,
                                                  int64_t struct_size);

/** Gives a shape `[capacity, 4, 2]` that has room for all the quads of any map of this shape. */
ASKEW_API askew_status askew_heatmap_to_quads_output_shape(const askew_shape* heatmap,
                                                           const askew_heatmap_options* options,
                                                           askew_shape* output);

/** Finds a quad around each bright region of a map, in time that is linear in the map.
 *
 *  Lit pixels that touch, even at a corner, form a region. Holes in it are ignored. The region gets
 *  its least rectangle, as from askew_min_area_rect(). Without `dilate` that holds the centres of
 *  its pixels. With it, the whole of those that were lit at first, but for the map's last row and
 *  column. The score is the map's mean over that rectangle, in which NaN, which is never lit,
 *  counts as 0. The sides then move out, and each corner is clamped, so that x is from 0 to W and y
 *  from 0 to H.
 *
 *  **Quads lie on pixel edges**, as askew_crop_quads() and askew_map_quads() take them. Corners run
 *  clockwise on screen, from the upper of the two leftmost. Quads come in reading order: their
 *  first corners are sorted by y, cut into lines by `line_gap`, and sorted by x within each line.
 *
 *  A CUDA context gives ASKEW_ERROR_UNSUPPORTED.
 *  @param heatmap `[H, W]`, of any floating-point type, with at most 2^30 pixels. It may be empty.
 *  @param quads   `[capacity, 4, 2]`, float32 or float64, of any capacity. It gets the quads, then
 *                 zeros up to its end.
 *  @param scores  `[capacity]`, of the type of `quads`. Likewise.
 *  @param count   int64, `[]` or `[1]`. It gets how many are kept. **If that exceeds the
 *                 capacity**, those with the worst scores did not fit. Of equal scores, that of the
 *                 region whose first pixel comes later, row by row, is the worse. */
ASKEW_API askew_status askew_heatmap_to_quads(askew_context* context, const askew_tensor* heatmap,
                                              const askew_heatmap_options* options,
                                              askew_tensor* quads, askew_tensor* scores,
                                              askew_tensor* count);

#ifdef __cplusplus
}
#endif

#endif
