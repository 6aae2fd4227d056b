/* What the examples have in common. Each stops at its first failure. */
#ifndef ASKEW_EXAMPLES_COMMON_H
#define ASKEW_EXAMPLES_COMMON_H

#include <askew/askew.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(askew_status status) {
  if (status == ASKEW_OK) return;
  fprintf(stderr, "%s: %s\n", askew_status_name(status), askew_last_error());
  exit(EXIT_FAILURE);
}

/* A handle to the caller's row-major array. Nothing is copied. */
static inline askew_tensor* borrow(void* data, askew_dtype dtype, askew_shape shape) {
  askew_tensor* tensor = NULL;
  check(askew_tensor_borrow(data, dtype, &shape, NULL, ASKEW_DEVICE_CPU, ASKEW_ACCESS_READ_WRITE,
                            &tensor));
  return tensor;
}

/* The same for floats that are only read. */
static inline askew_tensor* borrow_input(const float* data, askew_shape shape) {
  askew_tensor* tensor = NULL;
  check(askew_tensor_borrow(data, ASKEW_DTYPE_FLOAT32, &shape, NULL, ASKEW_DEVICE_CPU,
                            ASKEW_ACCESS_READ_ONLY, &tensor));
  return tensor;
}

/* A float32 tensor that owns its memory. */
static inline askew_tensor* create(askew_context* context, const askew_shape* shape) {
  askew_tensor* tensor = NULL;
  check(askew_tensor_create(context, ASKEW_DTYPE_FLOAT32, shape, &tensor));
  return tensor;
}

static inline void expect_near(const char* title, double got, double want, double limit) {
  printf("%s: %g\n", title, got);
  if (got - want <= limit && want - got <= limit) return;
  fprintf(stderr, "expected %g\n", want);
  exit(EXIT_FAILURE);
}

static inline void expect(const char* title, double got, double want) {
  expect_near(title, got, want, 0);
}

/* The first elements of a row-major float32 tensor. */
static inline void expect_all(const char* title, const askew_tensor* tensor, const float* want,
                              int count) {
  const float* got = askew_tensor_data(tensor);
  for (int i = 0; i < count; ++i) expect(title, got[i], want[i]);
}

#endif
