/* Hands its context and tensors to a plugin in Rust, and checks what comes back. */
#include <askew/askew.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "expected %s\n", what);
  exit(EXIT_FAILURE);
}

static askew_tensor* borrow(void* data, askew_dtype dtype, askew_shape shape, askew_access access) {
  askew_tensor* tensor = NULL;
  require(askew_tensor_borrow(data, dtype, &shape, NULL, ASKEW_DEVICE_CPU, access, &tensor) == 0,
          "a handle");
  return tensor;
}

static void require_failure(askew_status got, askew_status wanted, const PluginError* error,
                            const char* start) {
  printf("%s: %s\n", askew_status_name(got), error->message);
  require(got == wanted && strncmp(error->message, start, strlen(start)) == 0, start);
}

/* The page is a parallelogram on a ramp, so each step adds the same. */
static void require_page(const float* picture) {
  for (int y = 0; y < 3; ++y) {
    for (int x = 0; x < 4; ++x) {
      const float miss = picture[y * 4 + x] * 255 - (float)(23 + 12 * x + 19 * y);
      require(miss > -0.01F && miss < 0.01F, "the page's pixels");
    }
  }
}

int main(void) {
  /* Pixel (x, y) is 10 y + x. A step along the page is (2, 1), and one down it is (-1, 2). */
  uint8_t pixels[12 * 12];
  for (int i = 0; i < 12 * 12; ++i) pixels[i] = (uint8_t)(i / 12 * 10 + i % 12);
  double points[4][2] = {{3, 2}, {9, 5}, {7, 9}, {1, 6}};
  float picture[3 * 4] = {0};

  const askew_access read = ASKEW_ACCESS_READ_ONLY;
  const askew_access write = ASKEW_ACCESS_READ_WRITE;
  askew_tensor* photo = borrow(pixels, ASKEW_DTYPE_UINT8, (askew_shape){4, {1, 12, 12, 1}}, read);
  askew_tensor* corners = borrow(points, ASKEW_DTYPE_FLOAT64, (askew_shape){3, {1, 4, 2}}, read);
  askew_tensor* output =
      borrow(picture, ASKEW_DTYPE_FLOAT32, (askew_shape){4, {1, 1, 3, 4}}, write);
  askew_context* context = NULL;
  require(askew_context_create(NULL, &context) == ASKEW_OK, "a context");

  PluginError error = {{0}};
  require(plugin_thumbnail(context, photo, corners, output, &error) == ASKEW_OK, "success");
  require_page(picture);

  /* The library itself refuses a photo with too few axes, in a call that the plugin makes. This
   * side can read that message only because both use one copy of the library. */
  const askew_status bad = ASKEW_ERROR_INVALID_ARGUMENT;
  askew_tensor* line = borrow(pixels, ASKEW_DTYPE_UINT8, (askew_shape){1, {12}}, read);
  require(strcmp(askew_last_error(), "") == 0, "no failure so far");
  require_failure(plugin_thumbnail(context, line, corners, output, &error), bad, &error, "input");
  require(strcmp(askew_last_error(), error.message) == 0, "one copy of the library");

  /* These are the plugin's own refusals. */
  askew_tensor* sealed = borrow(picture, ASKEW_DTYPE_FLOAT32, *askew_tensor_shape(output), read);
  require_failure(plugin_thumbnail(NULL, photo, corners, output, &error), bad, &error, "context");
  require_failure(plugin_thumbnail(context, NULL, corners, output, &error), bad, &error, "photo");
  require_failure(plugin_thumbnail(context, photo, photo, output, &error), bad, &error, "corners");
  require_failure(plugin_thumbnail(context, photo, corners, sealed, &error), bad, &error, "thumb");
  require(plugin_thumbnail(context, NULL, NULL, NULL, NULL) == bad, "a failure with no message");
  require_page(picture);

  require_failure(plugin_panic(&error), ASKEW_ERROR_INTERNAL, &error, "the plugin panicked: a bug");
  memset(picture, 0, sizeof picture);
  require(plugin_thumbnail(context, photo, corners, output, NULL) == ASKEW_OK, "success again");
  require_page(picture);

  askew_tensor_free(photo);
  askew_tensor_free(corners);
  askew_tensor_free(output);
  askew_tensor_free(line);
  askew_tensor_free(sealed);
  askew_context_free(context);
  return EXIT_SUCCESS;
}
