/* Pools an image, sends a gradient back, upsamples the result, and writes the image as columns. */
#include <askew/askew.h>
#include <stdlib.h>

#include "common.h"

int main(void) {
  const float pixels[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const askew_shape image_shape = {4, {1, 1, 3, 3}};
  askew_tensor* image = NULL;
  check(askew_tensor_borrow(pixels, ASKEW_DTYPE_FLOAT32, &image_shape, NULL, ASKEW_DEVICE_CPU,
                            ASKEW_ACCESS_READ_ONLY, &image));
  askew_context* context = NULL;
  check(askew_context_create(NULL, &context));
  askew_shape shape;

  /* The stride is the kernel unless it is set. Here "same" pads the bottom and the right. */
  askew_pool_options pool = ASKEW_POOL_OPTIONS_INIT;
  pool.kind = ASKEW_POOL_MAX;
  pool.kernel[0] = pool.kernel[1] = 2;
  pool.padding_mode = ASKEW_PADDING_SAME;
  check(askew_pool_output_shape(&image_shape, &pool, &shape));
  askew_tensor* pooled = create(context, &shape);
  check(askew_pool(context, image, &pool, pooled));
  expect_all("maxima", pooled, (const float[]){5, 6, 8, 9}, 4);

  /* With the maxima as the output's gradient, each goes back to where it came from. */
  askew_tensor* gradient = create(context, &image_shape);
  check(askew_pool_backward(context, pooled, image, &pool, gradient));
  expect_all("gradient", gradient, (const float[]){0, 0, 0, 0, 5, 6, 0, 8, 9}, 9);

  askew_upsample_options upsample = ASKEW_UPSAMPLE_OPTIONS_INIT;
  upsample.factors[0] = 1;
  upsample.factors[1] = 2;
  check(askew_upsample_output_shape(askew_tensor_shape(pooled), &upsample, &shape));
  askew_tensor* wide = create(context, &shape);
  check(askew_upsample(context, pooled, &upsample, wide));
  expect_all("twice as wide", wide, (const float[]){5, 5, 6, 6, 8, 8, 9, 9}, 8);

  askew_window_options window = ASKEW_WINDOW_OPTIONS_INIT;
  window.kernel[0] = window.kernel[1] = 2;
  check(askew_im2col_output_shape(&image_shape, &window, &shape));
  askew_tensor* columns = create(context, &shape);
  check(askew_im2col(context, image, &window, columns));
  expect_all("the first two taps", columns, (const float[]){1, 2, 4, 5, 2, 3, 5, 6}, 8);
  check(askew_col2im(context, columns, &window, gradient));
  expect_all("added back", gradient, (const float[]){1, 4, 3, 8, 20, 12, 7, 16, 9}, 9);

  askew_tensor_free(image);
  askew_tensor_free(pooled);
  askew_tensor_free(gradient);
  askew_tensor_free(wide);
  askew_tensor_free(columns);
  askew_context_free(context);
  return EXIT_SUCCESS;
}
