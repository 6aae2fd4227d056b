/* A deformable convolution on a GPU, from host arrays and back. It needs no CUDA header. */
#include <askew/askew.h>
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

/* What test runners take to mean "skipped". */
#define EXIT_SKIPPED 77

/* A new tensor on the context's device, with a copy of the host's row-major floats. */
static askew_tensor* upload(askew_context* context, const float* data, askew_shape shape) {
  askew_tensor_storage storage;
  askew_tensor* host = NULL;
  check(askew_tensor_borrow_in(&storage, data, ASKEW_DTYPE_FLOAT32, &shape, NULL, ASKEW_DEVICE_CPU,
                               ASKEW_ACCESS_READ_ONLY, &host));
  askew_tensor* tensor = NULL;
  check(askew_tensor_create(context, ASKEW_DTYPE_FLOAT32, &shape, &tensor));
  check(askew_tensor_copy(context, host, tensor));
  return tensor;
}

/* The copy comes after the context's earlier work, and is done when this returns. */
static void download(askew_context* context, const askew_tensor* tensor, float* data) {
  askew_tensor_storage storage;
  askew_tensor* host = NULL;
  check(askew_tensor_borrow_in(&storage, data, ASKEW_DTYPE_FLOAT32, askew_tensor_shape(tensor),
                               NULL, ASKEW_DEVICE_CPU, ASKEW_ACCESS_READ_WRITE, &host));
  check(askew_tensor_copy(context, tensor, host));
}

int main(void) {
  /* To queue the work on a cudaStream_t of your own, set `stream` and `borrow_stream` too. */
  askew_context_options options = ASKEW_CONTEXT_OPTIONS_INIT;
  options.device = ASKEW_DEVICE_CUDA;
  askew_context* context = NULL;
  const askew_status status = askew_context_create(&options, &context);
  if (status == ASKEW_ERROR_DEVICE_UNAVAILABLE && getenv("ASKEW_REQUIRE_GPU") == NULL) {
    /* This says whether the build, the driver or the device is what is missing. */
    printf("skipped: %s\n", askew_last_error());
    return EXIT_SKIPPED;
  }
  check(status);

  /* A 1x1 kernel that doubles, and whose tap moves half a pixel to the right. */
  const float pixels[] = {1, 3, 7};
  const float two[] = {2};
  const float moves[] = {0, 0, 0, 0.5F, 0.5F, 0.5F};
  const askew_shape row = {4, {1, 1, 1, 3}};
  askew_tensor* input = upload(context, pixels, row);
  askew_tensor* weight = upload(context, two, (askew_shape){4, {1, 1, 1, 1}});
  askew_tensor* offset = upload(context, moves, (askew_shape){4, {1, 2, 1, 3}});
  askew_tensor* output = NULL;
  check(askew_tensor_create(context, ASKEW_DTYPE_FLOAT32, &row, &output));

  /* The call only queues its work. Tensors that askew owns may be freed at once all the same. */
  check(askew_deform_conv2d(context, input, offset, weight, NULL, NULL, NULL, output));
  askew_tensor_free(input);
  askew_tensor_free(weight);
  askew_tensor_free(offset);

  float result[3] = {0};
  download(context, output, result);
  askew_tensor_free(output);
  askew_context_free(context);

  printf("[%g, %g, %g]\n", (double)result[0], (double)result[1], (double)result[2]);
  if (result[0] == 4 && result[1] == 10 && result[2] == 7) return EXIT_SUCCESS;
  fprintf(stderr, "expected [4, 10, 7]\n");
  return EXIT_FAILURE;
}
