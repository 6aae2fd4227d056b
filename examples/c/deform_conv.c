/* A deformable convolution on the caller's own arrays: directly, backward, and through a layer. */
#include <askew/askew.h>
#include <stdlib.h>

#include "common.h"

int main(void) {
  /* A 1x2 kernel on a 2x2 image has two positions: the top row and the bottom row. */
  const float pixels[] = {1, 2, 3, 4};
  const float taps[] = {2, -1};
  const float one[] = {1};
  const float moves[] = {
      0.5F,  0,  /* The first tap moves this far down at each position, */
      0.25F, -1, /* and this far to the right. */
      -0.5F, 0,  /* The second tap moves down, */
      0,     0,  /* and to the right. */
  };
  const float scales[] = {1, 1, 0.5F, 1};

  askew_tensor* input = borrow_input(pixels, (askew_shape){4, {1, 1, 2, 2}});
  askew_tensor* weight = borrow_input(taps, (askew_shape){4, {1, 1, 1, 2}});
  askew_tensor* bias = borrow_input(one, (askew_shape){1, {1}});
  askew_tensor* offset = borrow_input(moves, (askew_shape){4, {1, 4, 2, 1}});
  askew_tensor* mask = borrow_input(scales, (askew_shape){4, {1, 2, 2, 1}});

  askew_context* context = NULL;
  check(askew_context_create(NULL, &context));

  /* Set strides, padding and dilation here. */
  const askew_deform_conv2d_options options = ASKEW_DEFORM_CONV2D_OPTIONS_INIT;
  askew_shape shape;
  check(askew_deform_conv2d_output_shape(askew_tensor_shape(input), askew_tensor_shape(weight),
                                         &options, &shape));
  askew_tensor* output = NULL;
  check(askew_tensor_create(context, ASKEW_DTYPE_FLOAT32, &shape, &output));

  check(askew_deform_conv2d(context, input, offset, weight, bias, mask, &options, output));
  expect_all("one call", output, (const float[]){5, -3}, 2);

  /* The gradients of the output's sum. Those that are not wanted are NULL, and cost nothing. */
  const float ones[] = {1, 1};
  askew_tensor* grad_output = borrow_input(ones, shape);
  askew_tensor* grad_offset = NULL;
  askew_tensor* grad_weight = NULL;
  check(
      askew_tensor_create(context, ASKEW_DTYPE_FLOAT32, askew_tensor_shape(offset), &grad_offset));
  check(
      askew_tensor_create(context, ASKEW_DTYPE_FLOAT32, askew_tensor_shape(weight), &grad_weight));
  check(askew_deform_conv2d_backward(context, grad_output, input, offset, weight, mask, &options,
                                     /*grad_input=*/NULL, grad_offset, grad_weight,
                                     /*grad_bias=*/NULL, /*grad_mask=*/NULL));
  expect_all("gradient of the first tap's moves down", grad_offset, (const float[]){4, 0}, 2);
  expect_all("gradient of the weight", grad_weight, (const float[]){2.25F, 4.5F}, 2);

  /* A further batch can add its own, scaled. */
  askew_deform_conv2d_options adding = options;
  adding.scale = 3;
  adding.accumulate = 1;
  check(askew_deform_conv2d_backward(context, grad_output, input, offset, weight, mask, &adding,
                                     NULL, NULL, grad_weight, NULL, NULL));
  expect_all("with three times as much added", grad_weight, (const float[]){9, 18}, 2);
  askew_tensor_free(grad_output);
  askew_tensor_free(grad_offset);
  askew_tensor_free(grad_weight);

  /* A layer packs its own copy of the weights once, for any number of calls. */
  askew_deform_conv2d_layer* layer = NULL;
  check(askew_deform_conv2d_layer_create(context, weight, bias, /*groups=*/1, /*offset_groups=*/1,
                                         &options, &layer));
  askew_tensor_free(weight);
  askew_tensor_free(bias);

  /* A handle can follow a stream of frames. */
  const float next_pixels[] = {2, 4, 6, 8};
  check(askew_tensor_rebind(input, next_pixels));
  check(askew_deform_conv2d_layer_forward(context, layer, input, offset, mask, output));
  expect_all("layer, next frame", output, (const float[]){9, -7}, 2);

  askew_deform_conv2d_layer_free(layer);
  askew_tensor_free(input);
  askew_tensor_free(offset);
  askew_tensor_free(mask);
  askew_tensor_free(output);
  askew_context_free(context);
  return EXIT_SUCCESS;
}
