/* A text detector's last steps: finds the quads in its map, and takes them back to the photo. */
#include <askew/askew.h>
#include <stdint.h>
#include <stdlib.h>

#include "common.h"

enum { HEIGHT = 32, WIDTH = 64, CAPACITY = 10 };

int main(void) {
  askew_context* context = NULL;
  check(askew_context_create(NULL, &context));

  /* One line of text, 30 pixels by 10. */
  static float probability[HEIGHT][WIDTH];
  for (int y = 10; y < 20; ++y) {
    for (int x = 20; x < 50; ++x) probability[y][x] = 1;
  }
  float in_map[CAPACITY][4][2] = {{{0}}};
  float confidence[CAPACITY] = {0};
  int64_t found = 0;
  askew_tensor* map = borrow(probability, ASKEW_DTYPE_FLOAT32, (askew_shape){2, {HEIGHT, WIDTH}});
  askew_tensor* quads = borrow(in_map, ASKEW_DTYPE_FLOAT32, (askew_shape){3, {CAPACITY, 4, 2}});
  askew_tensor* scores = borrow(confidence, ASKEW_DTYPE_FLOAT32, (askew_shape){1, {CAPACITY}});
  askew_tensor* count = borrow(&found, ASKEW_DTYPE_INT64, (askew_shape){1, {1}});
  askew_heatmap_options options = ASKEW_HEATMAP_OPTIONS_INIT;
  options.max_candidates = CAPACITY; /* So the count never exceeds the room. */
  check(askew_heatmap_to_quads(context, map, &options, quads, scores, count));
  expect("lines", (double)found, 1);
  expect_near("its left side, moved out by 6", in_map[0][0][0], 14, 1e-5);

  /* The map is the photo at half the size. Two pixels' centres fix the matrix between them. */
  double in_both[2][2][2] = {{{0, 0}, {1, 0}}, {{0.5, 0.5}, {2.5, 0.5}}};
  double to_photo[3][3] = {{0}};
  askew_tensor* from = borrow(in_both[0], ASKEW_DTYPE_FLOAT64, (askew_shape){3, {1, 2, 2}});
  askew_tensor* to = borrow(in_both[1], ASKEW_DTYPE_FLOAT64, (askew_shape){3, {1, 2, 2}});
  askew_tensor* matrix = borrow(to_photo, ASKEW_DTYPE_FLOAT64, (askew_shape){3, {1, 3, 3}});
  check(askew_similarity_transform(context, from, to, matrix, /*valid=*/NULL));
  expect_near("the scale", to_photo[0][0], 2, 1e-5);

  float in_photo[CAPACITY][4][2] = {{{0}}};
  askew_tensor* mapped = borrow(in_photo, ASKEW_DTYPE_FLOAT32, (askew_shape){3, {CAPACITY, 4, 2}});
  check(askew_map_quads(context, quads, matrix, /*options=*/NULL, mapped));
  expect_near("the left side in the photo", in_photo[0][0][0], 28, 1e-5);

  askew_tensor* all[] = {map, quads, scores, count, from, to, matrix, mapped};
  for (size_t i = 0; i < sizeof all / sizeof all[0]; ++i) askew_tensor_free(all[i]);
  askew_context_free(context);
  return EXIT_SUCCESS;
}
