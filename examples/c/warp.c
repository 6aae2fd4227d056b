/* Straightens a tilted card in a photo: as an image, then as normalised input for a network. */
#include <askew/askew.h>
#include <stdint.h>
#include <stdlib.h>

#include "common.h"

/* Finds the matrix from four pairs of corners, and warps by it. */
static void flatten(askew_context* context, uint8_t* photo) {
  /* x and y of each corner, with pixel centres at integers. */
  double card[4][2] = {{1, 1}, {6, 0}, {7, 5}, {2, 4}};
  double page[4][2] = {{0, 0}, {3, 0}, {3, 2}, {0, 2}};
  double matrix[3][3];
  askew_tensor* from = borrow(card, ASKEW_DTYPE_FLOAT64, (askew_shape){3, {1, 4, 2}});
  askew_tensor* to = borrow(page, ASKEW_DTYPE_FLOAT64, (askew_shape){3, {1, 4, 2}});
  askew_tensor* matrices = borrow(matrix, ASKEW_DTYPE_FLOAT64, (askew_shape){3, {1, 3, 3}});
  check(askew_perspective_transform(context, from, to, matrices, /*valid=*/NULL));

  askew_warp_perspective_options options = ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT;
  options.size[0] = 3;
  options.size[1] = 4;
  options.direction = ASKEW_DIRECTION_INPUT_TO_OUTPUT;
  uint8_t flat[3][4] = {{0}};
  askew_tensor* input = borrow(photo, ASKEW_DTYPE_UINT8, (askew_shape){4, {1, 6, 8, 1}});
  askew_tensor* output = borrow(flat, ASKEW_DTYPE_UINT8, (askew_shape){4, {1, 3, 4, 1}});
  check(askew_warp_perspective(context, input, matrices, /*matrix_index=*/NULL, &options, output));
  expect("page, top left", flat[0][0], 11);
  expect("page, bottom right", flat[2][3], 57);

  askew_tensor_free(from);
  askew_tensor_free(to);
  askew_tensor_free(matrices);
  askew_tensor_free(input);
  askew_tensor_free(output);
}

/* Cuts out a batch of quads. The second has no area, which does not fail the call. */
static void crop(askew_context* context, uint8_t* photo) {
  /* Quads lie on pixel edges: the first is columns 2 to 4 of rows 1 and 2. */
  float corners[2][4][2] = {{{2, 1}, {5, 1}, {5, 3}, {2, 3}}, {{4, 1}, {4, 1}, {4, 5}, {4, 5}}};
  const double mean = 12;
  const double deviation = 4;
  askew_crop_options options = ASKEW_CROP_OPTIONS_INIT;
  options.size[0] = 2;
  options.size[1] = 5;
  options.keep_aspect = 1;
  options.pad_value = -1;
  options.mean_count = options.std_count = 1;
  options.mean = &mean;
  options.std = &deviation;

  float batch[2][1][2][5] = {{{{0}}}};
  int32_t columns[2] = {0};
  askew_tensor* image = borrow(photo, ASKEW_DTYPE_UINT8, (askew_shape){3, {6, 8, 1}});
  askew_tensor* quads = borrow(corners, ASKEW_DTYPE_FLOAT32, (askew_shape){3, {2, 4, 2}});
  askew_tensor* output = borrow(batch, ASKEW_DTYPE_FLOAT32, (askew_shape){4, {2, 1, 2, 5}});
  askew_tensor* widths = borrow(columns, ASKEW_DTYPE_INT32, (askew_shape){1, {2}});
  const askew_tensor* images[] = {image};
  check(askew_crop_quads(context, images, 1, quads, /*image_index=*/NULL, /*half_turn=*/NULL,
                         &options, output, widths, /*crop_matrices=*/NULL));
  expect("first crop, width", columns[0], 3);
  expect_near("first crop, last pixel", batch[0][0][1][2], (24 - mean) / deviation, 1e-3);
  expect("first crop, padding", batch[0][0][1][3], -1);
  expect("second crop, width", columns[1], 0);

  askew_tensor_free(image);
  askew_tensor_free(quads);
  askew_tensor_free(output);
  askew_tensor_free(widths);
}

int main(void) {
  /* 6 rows of 8 grey pixels. Pixel (x, y) is 10 y + x. */
  uint8_t photo[6 * 8];
  for (int i = 0; i < 6 * 8; ++i) photo[i] = (uint8_t)(i / 8 * 10 + i % 8);

  askew_context* context = NULL;
  check(askew_context_create(NULL, &context));
  flatten(context, photo);
  crop(context, photo);
  askew_context_free(context);
  return EXIT_SUCCESS;
}
