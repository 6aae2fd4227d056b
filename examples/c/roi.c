/* Region pooling on the caller's own arrays: RoI align, then deformable pooling and its gradient.
 */
#include <askew/askew.h>
#include <stdlib.h>

#include "common.h"

int main(void) {
  float pixels[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  float box[] = {0, 0, 0, 2, 1}; /* Image 0, from (0, 0) to (2, 1). */
  askew_tensor* input = borrow(pixels, ASKEW_DTYPE_FLOAT32, (askew_shape){4, {1, 1, 3, 3}});
  askew_tensor* rois = borrow(box, ASKEW_DTYPE_FLOAT32, (askew_shape){2, {1, 5}});
  askew_context* context = NULL;
  check(askew_context_create(NULL, &context));

  askew_roi_align_options align = ASKEW_ROI_ALIGN_OPTIONS_INIT;
  align.output_size[0] = align.output_size[1] = 1;
  align.aligned = 1;
  askew_shape shape;
  check(askew_roi_align_output_shape(askew_tensor_shape(input), askew_tensor_shape(rois), &align,
                                     &shape));
  float mean = 0;
  askew_tensor* output = borrow(&mean, ASKEW_DTYPE_FLOAT32, shape);
  check(askew_roi_align(context, input, rois, &align, output));
  expect("RoI align", mean, 1.5);

  /* The bin moves right and up, which takes two of its four samples off the map. */
  askew_deform_psroi_pool_options pool = ASKEW_DEFORM_PSROI_POOL_OPTIONS_INIT;
  pool.output_size[0] = pool.output_size[1] = 1;
  pool.output_channels = 1;
  pool.samples_per_part = 2;
  pool.offset_scale = 0.5;
  const askew_shape pair = {4, {1, 2, 1, 1}};
  float move[] = {0.5F, -0.25F};
  int32_t live = 0;
  askew_tensor* offset = borrow(move, ASKEW_DTYPE_FLOAT32, pair);
  askew_tensor* count = borrow(&live, ASKEW_DTYPE_INT32, shape);
  check(askew_deform_psroi_pool(context, input, rois, offset, &pool, output, count));
  expect("deformable pooling", mean, 2.75);
  expect("live samples", live, 2);

  /* Only the offset's gradient is asked for. */
  float one = 1;
  float slopes[2] = {0};
  askew_tensor* grad_output = borrow(&one, ASKEW_DTYPE_FLOAT32, shape);
  askew_tensor* grad_offset = borrow(slopes, ASKEW_DTYPE_FLOAT32, pair);
  check(askew_deform_psroi_pool_backward(context, grad_output, input, rois, offset, &pool, NULL,
                                         grad_offset));
  expect("gradient along x", slopes[0], 1.5);
  expect("gradient along y", slopes[1], 3);

  askew_tensor_free(input);
  askew_tensor_free(rois);
  askew_tensor_free(output);
  askew_tensor_free(offset);
  askew_tensor_free(count);
  askew_tensor_free(grad_output);
  askew_tensor_free(grad_offset);
  askew_context_free(context);
  return EXIT_SUCCESS;
}
