/* A host that has threads of its own lends them to askew, which then starts none. */
#include <askew/askew.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

enum { kWorkers = 3, kChannels = 32, kSide = 64 };

/* The host's pool. It runs one loop at a time, which is enough for one calling thread. */
typedef struct Pool {
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  askew_task_fn task;
  void* task_data;
  int64_t unclaimed;
  int64_t unfinished;
  int64_t tasks_run;
  int closing;
} Pool;

static void* work(void* data) {
  Pool* pool = data;
  pthread_mutex_lock(&pool->mutex);
  while (!pool->closing) {
    if (pool->unclaimed == 0) {
      pthread_cond_wait(&pool->changed, &pool->mutex);
      continue;
    }
    const int64_t index = --pool->unclaimed;
    pthread_mutex_unlock(&pool->mutex);
    pool->task(pool->task_data, index);
    pthread_mutex_lock(&pool->mutex);
    ++pool->tasks_run;
    if (--pool->unfinished == 0) pthread_cond_broadcast(&pool->changed);
  }
  pthread_mutex_unlock(&pool->mutex);
  return NULL;
}

/* All that askew needs from a host: run the tasks, and return when they are done. */
static void parallel_for(void* host_data, int64_t count, askew_task_fn task, void* task_data) {
  Pool* pool = host_data;
  pthread_mutex_lock(&pool->mutex);
  pool->task = task;
  pool->task_data = task_data;
  pool->unclaimed = count;
  pool->unfinished = count;
  pthread_cond_broadcast(&pool->changed);
  while (pool->unfinished > 0) pthread_cond_wait(&pool->changed, &pool->mutex);
  pthread_mutex_unlock(&pool->mutex);
}

static askew_tensor* filled(askew_context* context, askew_shape shape, float value) {
  askew_tensor* tensor = NULL;
  check(askew_tensor_create(context, ASKEW_DTYPE_FLOAT32, &shape, &tensor));
  float* values = askew_tensor_data(tensor);
  const int64_t count = shape.sizes[0] * shape.sizes[1] * shape.sizes[2] * shape.sizes[3];
  for (int64_t i = 0; i < count; ++i) values[i] = value;
  return tensor;
}

/* Sums the channels of an image of ones, half a pixel down and to the right. Each sample in the
 * last row or column is half outside the image. Returns the number of wrong outputs. */
static int convolve(askew_context* context) {
  askew_tensor* input = filled(context, (askew_shape){4, {1, kChannels, kSide, kSide}}, 1);
  askew_tensor* offset = filled(context, (askew_shape){4, {1, 2, kSide, kSide}}, 0.5F);
  askew_tensor* weight = filled(context, (askew_shape){4, {kChannels, kChannels, 1, 1}}, 1);
  askew_tensor* output = filled(context, (askew_shape){4, {1, kChannels, kSide, kSide}}, 0);
  check(askew_deform_conv2d(context, input, offset, weight, NULL, NULL, NULL, output));

  const float* values = askew_tensor_data(output);
  int wrong = 0;
  for (int i = 0; i < kChannels * kSide * kSide; ++i) {
    float expected = kChannels;
    if (i % kSide == kSide - 1) expected /= 2;
    if (i / kSide % kSide == kSide - 1) expected /= 2;
    if (values[i] != expected) ++wrong;
  }

  askew_tensor_free(input);
  askew_tensor_free(offset);
  askew_tensor_free(weight);
  askew_tensor_free(output);
  return wrong;
}

int main(void) {
  static Pool pool = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
  pthread_t workers[kWorkers];
  for (int i = 0; i < kWorkers; ++i) {
    if (pthread_create(&workers[i], NULL, work, &pool) != 0) return EXIT_FAILURE;
  }

  askew_context_options options = ASKEW_CONTEXT_OPTIONS_INIT;
  options.num_threads = kWorkers;
  options.parallel_for = parallel_for;
  options.host_data = &pool;
  askew_context* context = NULL;
  check(askew_context_create(&options, &context));
  const int wrong = convolve(context);
  askew_context_free(context);

  pthread_mutex_lock(&pool.mutex);
  pool.closing = 1;
  pthread_cond_broadcast(&pool.changed);
  pthread_mutex_unlock(&pool.mutex);
  for (int i = 0; i < kWorkers; ++i) pthread_join(workers[i], NULL);

  printf("the pool ran %d tasks; %d outputs are wrong\n", (int)pool.tasks_run, wrong);
  return pool.tasks_run > 0 && wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
