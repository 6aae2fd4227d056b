/* Ordinary convolutions on the caller's own arrays: forward, backward, transposed, and a separable
 * layer in TensorFlow's layouts. */
#include <askew/askew.h>
#include <stdlib.h>

#include "common.h"

static void convolve_and_go_back(askew_context* context) {
  const float pixels[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const float taps[] = {1, 2, 3, 4};
  askew_tensor* input = borrow_input(pixels, (askew_shape){4, {1, 1, 3, 3}});
  askew_tensor* weight = borrow_input(taps, (askew_shape){4, {1, 1, 2, 2}});

  /* "Same" padding comes to one row below and one column on the right. */
  askew_conv2d_options options = ASKEW_CONV2D_OPTIONS_INIT;
  options.stride[0] = options.stride[1] = 2;
  options.padding_mode = ASKEW_PADDING_SAME;
  askew_shape shape;
  check(askew_conv2d_output_shape(askew_tensor_shape(input), askew_tensor_shape(weight), &options,
                                  &shape));
  askew_tensor* output = create(context, &shape);
  check(askew_conv2d(context, input, weight, /*bias=*/NULL, &options, output));
  expect_all("output", output, (const float[]){37, 21, 23, 9}, 4);

  /* The gradients of the output's sum. One that is not wanted is NULL. */
  const float ones[] = {1, 1, 1, 1};
  const float spread[] = {1, 2, 1, 3, 4, 3, 1, 2, 1};
  askew_tensor* upstream = borrow_input(ones, shape);
  askew_tensor* grad_input = create(context, askew_tensor_shape(input));
  askew_tensor* grad_weight = create(context, askew_tensor_shape(weight));
  check(askew_conv2d_backward(context, upstream, input, weight, &options, grad_input, grad_weight,
                              /*grad_bias=*/NULL));
  expect_all("input's gradient", grad_input, spread, 9);
  expect_all("weight's gradient", grad_weight, (const float[]){20, 10, 10, 5}, 4);

  /* The transpose by the same weight and padding is the input's gradient. */
  options.padding_mode = ASKEW_PADDING_EXPLICIT;
  options.padding[2] = options.padding[3] = 1;
  askew_tensor* larger = create(context, askew_tensor_shape(input));
  check(askew_conv_transpose2d(context, upstream, weight, /*bias=*/NULL, &options, larger));
  expect_all("transposed", larger, spread, 9);

  askew_tensor_free(input);
  askew_tensor_free(weight);
  askew_tensor_free(output);
  askew_tensor_free(upstream);
  askew_tensor_free(grad_input);
  askew_tensor_free(grad_weight);
  askew_tensor_free(larger);
}

static void run_a_separable_layer(askew_context* context) {
  /* Two taps for each of two channels: a difference along the first, and a sum along the second.
   * Then the pointwise weight mixes the channels into one. */
  const float taps[] = {-1, 1, 1, 1};
  const float mixture[] = {100, 1};
  const float half[] = {0.5F};
  askew_tensor* depthwise = borrow_input(taps, (askew_shape){4, {1, 2, 2, 1}});
  askew_tensor* pointwise = borrow_input(mixture, (askew_shape){4, {1, 1, 2, 1}});
  askew_tensor* bias = borrow_input(half, (askew_shape){1, {1}});

  askew_conv2d_options options = ASKEW_CONV2D_OPTIONS_INIT;
  options.layout = ASKEW_LAYOUT_NHWC;
  options.weight_layout = ASKEW_WEIGHT_LAYOUT_HWIO;
  askew_conv2d_layer* layer = NULL;
  check(askew_separable_conv2d_layer_create(context, depthwise, pointwise, bias, &options, &layer));
  /* The layer has its own packed copies. */
  askew_tensor_free(depthwise);
  askew_tensor_free(pointwise);
  askew_tensor_free(bias);

  const float pixels[] = {1, 10, 2, 20, 4, 30};
  askew_tensor* input = borrow_input(pixels, (askew_shape){4, {1, 1, 3, 2}});
  askew_shape shape;
  check(askew_conv2d_layer_output_shape(layer, askew_tensor_shape(input), &shape));
  askew_tensor* output = create(context, &shape);
  check(askew_conv2d_layer_forward(context, layer, input, output));
  expect_all("separable layer", output, (const float[]){130.5F, 250.5F}, 2);

  askew_conv2d_layer_free(layer);
  askew_tensor_free(input);
  askew_tensor_free(output);
}

int main(void) {
  askew_context* context = NULL;
  check(askew_context_create(NULL, &context));
  convolve_and_go_back(context);
  run_a_separable_layer(context);
  askew_context_free(context);
  return EXIT_SUCCESS;
}
