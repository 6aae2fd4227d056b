/* Reads a row of pixels at two points of a grid, and finds the gradients. */
#include <askew/askew.h>
#include <stdlib.h>

#include "common.h"

int main(void) {
  float pixels[] = {10, 20, 40, 80};
  float points[2][2] = {{0, 0}, {1.5F, 0}}; /* The middle, and a pixel past the right edge. */
  float values[2];
  const askew_shape row = {4, {1, 1, 1, 4}};
  const askew_shape pairs = {4, {1, 1, 2, 2}};
  askew_shape shape;
  check(askew_grid_sample_output_shape(&row, &pairs, &shape));
  askew_tensor* input = borrow(pixels, ASKEW_DTYPE_FLOAT32, row);
  askew_tensor* grid = borrow(points, ASKEW_DTYPE_FLOAT32, pairs);
  askew_tensor* output = borrow(values, ASKEW_DTYPE_FLOAT32, shape);
  askew_context* context = NULL;
  check(askew_context_create(NULL, &context));

  askew_grid_sample_options options = ASKEW_GRID_SAMPLE_OPTIONS_INIT;
  options.padding_mode = ASKEW_GRID_PADDING_BORDER;
  check(askew_grid_sample(context, input, grid, &options, output));
  expect("middle", values[0], 30);
  expect("past the edge", values[1], 80);

  /* The output's buffer now serves as its gradient. */
  values[0] = values[1] = 1;
  float slopes[2][2];
  askew_tensor* grad_grid = borrow(slopes, ASKEW_DTYPE_FLOAT32, pairs);
  check(askew_grid_sample_backward(context, output, input, grid, &options, /*grad_input=*/NULL,
                                   grad_grid));
  expect("slope in the middle", slopes[0][0], 40);
  expect("slope past the edge", slopes[1][0], 0);

  askew_tensor_free(input);
  askew_tensor_free(grid);
  askew_tensor_free(output);
  askew_tensor_free(grad_grid);
  askew_context_free(context);
  return EXIT_SUCCESS;
}
