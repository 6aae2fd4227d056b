/* Enlarges a row of pixels, and letterboxes a photo into one slot of a batch. */
#include <askew/askew.h>
#include <stdlib.h>

#include "common.h"

static void enlarge(askew_context* context) {
  uint8_t row[2] = {0, 200};
  uint8_t longer[4];
  askew_resize_options options = ASKEW_RESIZE_OPTIONS_INIT;
  options.size[0] = 1;
  options.size[1] = 4;
  const askew_shape before = {4, {1, 1, 2, 1}};
  askew_shape after;
  check(askew_resize_output_shape(&before, &options, &after));
  askew_tensor* input = borrow(row, ASKEW_DTYPE_UINT8, before);
  askew_tensor* output = borrow(longer, ASKEW_DTYPE_UINT8, after);
  check(askew_resize(context, input, &options, output));
  expect("a quarter of the way", longer[1], 50);
  askew_tensor_free(input);
  askew_tensor_free(output);
}

static void letterbox(askew_context* context) {
  uint8_t bgr[1][2][3] = {{{0, 64, 192}, {0, 64, 192}}};
  float batch[2][3][4][4];
  const double gray = 114;
  const double std = 256;
  askew_image_to_tensor_options options = ASKEW_IMAGE_TO_TENSOR_OPTIONS_INIT;
  options.size[0] = options.size[1] = 4;
  options.fit = ASKEW_FIT_LETTERBOX;
  options.swap_rb = 1;
  options.fill = &gray;
  options.std = &std;
  options.fill_count = options.std_count = 1;
  const askew_shape photo = {3, {1, 2, 3}};
  askew_shape shape;
  check(askew_image_to_tensor_output_shape(&photo, &options, &shape));
  askew_tensor* image = borrow(bgr, ASKEW_DTYPE_UINT8, photo);
  askew_tensor* slot = borrow(batch[1], ASKEW_DTYPE_FLOAT32, shape);
  check(askew_image_to_tensor(context, image, &options, slot, /*matrix=*/NULL));
  expect("padding", batch[1][0][0][0], gray / std);
  expect("red", batch[1][0][1][0], 0.75);

  double matrix[9];
  check(askew_image_to_tensor_matrix(&photo, &options, matrix));
  expect("the photo's row at the tensor's middle", matrix[4] * 1.5 + matrix[5], 0);
  askew_tensor_free(image);
  askew_tensor_free(slot);
}

int main(void) {
  askew_context* context = NULL;
  check(askew_context_create(NULL, &context));
  enlarge(context);
  letterbox(context);
  askew_context_free(context);
  return EXIT_SUCCESS;
}
