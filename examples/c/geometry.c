/* A detector's last steps: suppresses overlapping boxes, then gives the corners of the rest. */
#include <askew/askew.h>
#include <stdint.h>
#include <stdlib.h>

#include "common.h"

int main(void) {
  askew_context* context = NULL;
  check(askew_context_create(NULL, &context));

  /* cx, cy, w, h and the angle in radians. */
  float found[3][5] = {{0, 0, 8, 4, 0}, {2, 0, 8, 4, 0}, {4, 0, 8, 4, 0}};
  float confidence[3] = {0.9F, 0.8F, 0.7F};
  askew_tensor* boxes = borrow(found, ASKEW_DTYPE_FLOAT32, (askew_shape){2, {3, 5}});
  askew_tensor* scores = borrow(confidence, ASKEW_DTYPE_FLOAT32, (askew_shape){1, {3}});

  float overlaps[3][3] = {{0}};
  askew_tensor* iou = borrow(overlaps, ASKEW_DTYPE_FLOAT32, (askew_shape){2, {3, 3}});
  check(askew_box_iou_rotated(context, boxes, boxes, /*options=*/NULL, iou));
  expect_near("IoU of neighbours", overlaps[0][1], 0.6, 1e-6);

  /* With as much room as `max_kept`, the count never exceeds it. */
  enum { MAX_KEPT = 100 };
  int64_t kept[MAX_KEPT] = {0};
  int64_t kept_count = 0;
  askew_tensor* indices = borrow(kept, ASKEW_DTYPE_INT64, (askew_shape){1, {MAX_KEPT}});
  askew_tensor* count = borrow(&kept_count, ASKEW_DTYPE_INT64, (askew_shape){1, {1}});
  askew_nms_options options = ASKEW_NMS_OPTIONS_INIT;
  options.iou_threshold = 0.5;
  options.max_kept = MAX_KEPT;
  check(askew_nms_rotated(context, boxes, scores, /*labels=*/NULL, &options, indices, count));
  expect("boxes kept", (double)kept_count, 2);
  expect("the second of them", (double)kept[1], 2);

  float corners[3][4][2] = {{{0}}};
  askew_tensor* quads = borrow(corners, ASKEW_DTYPE_FLOAT32, (askew_shape){3, {3, 4, 2}});
  check(askew_boxes_to_quads(context, boxes, quads));
  expect_near("its right side", corners[kept[1]][1][0], 8, 1e-6);

  /* The least rectangle around all twelve corners. */
  float around[5] = {0};
  askew_tensor* points = borrow(corners, ASKEW_DTYPE_FLOAT32, (askew_shape){2, {12, 2}});
  askew_tensor* box = borrow(around, ASKEW_DTYPE_FLOAT32, (askew_shape){1, {5}});
  check(askew_min_area_rect(context, points, /*offsets=*/NULL, box));
  expect_near("the width of all three", around[2], 12, 1e-6);

  askew_tensor* all[] = {boxes, scores, iou, indices, count, quads, points, box};
  for (size_t i = 0; i < sizeof all / sizeof all[0]; ++i) askew_tensor_free(all[i]);
  askew_context_free(context);
  return EXIT_SUCCESS;
}
