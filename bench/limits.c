/* What the machine can do at most: nothing but multiply-adds, and nothing but a copy.
 * VECTOR_BYTES is the width of askew's vectors. */
#define _GNU_SOURCE /* NOLINT: the C library gives it that name. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));

/* Enough independent sums to keep every unit busy. */
#if defined(__aarch64__) || VECTOR_BYTES == 64
enum { kSums = 24 };
#else
enum { kSums = 12 };
#endif
enum { kFlopsPerRound = kSums * VECTOR_BYTES / 2 };

/* The threads take a call's work in pieces, so that a slow one does not hold up the rest. */
enum { kPiecesPerThread = 16 };

typedef struct Job {
  void (*work)(const struct Job*, int64_t begin, int64_t end);
  int64_t size;
  const char* from;
  char* to;
  int threads;
  int calls;
  atomic_int hired;
  atomic_int started;  /* Calls. */
  atomic_int finished; /* Calls, times threads. */
  atomic_int* taken;   /* Pieces of each thread's share. */
} Job;

static void multiply_add(const Job* job, int64_t begin, int64_t end) {
  (void)job;
  volatile float seed = 0.5F;
  const Vector half = (Vector){0} + seed;
  Vector sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = half * (float)i;
  for (int64_t round = begin; round < end; ++round) {
#pragma GCC unroll 24
    for (int i = 0; i < kSums; ++i) sums[i] = sums[i] * half + half;
  }
  for (int i = 1; i < kSums; ++i) sums[0] += sums[i];
  volatile Vector kept = sums[0];
  (void)kept;
}

static void copy(const Job* job, int64_t begin, int64_t end) {
  memcpy(job->to + begin, job->from + begin, (size_t)(end - begin));
}

static void take_part(Job* job, int thread) {
  const int64_t pieces = (int64_t)job->threads * kPiecesPerThread;
  for (int i = 0; i < job->threads; ++i) {
    const int share = (thread + i) % job->threads;
    for (int next; (next = job->taken[share]++) < kPiecesPerThread;) {
      const int64_t piece = (int64_t)share * kPiecesPerThread + next;
      job->work(job, job->size * piece / pieces, job->size * (piece + 1) / pieces);
    }
  }
  ++job->finished;
}

static void* help(void* data) {
  Job* job = data;
  const int thread = ++job->hired;
  for (int call = 0;; ++call) {
    while (job->started == call) sched_yield();
    if (call == job->calls) return NULL;
    take_part(job, thread);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* A new thread that never sleeps can share its creator's core for longer than a turn lasts. */
static void move_to_another_core(pthread_t thread) {
#ifdef __linux__
  cpu_set_t cores;
  const int own = sched_getcpu();
  if (own < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  CPU_CLR((size_t)own, &cores);
  if (CPU_COUNT(&cores) > 0) pthread_setaffinity_np(thread, sizeof cores, &cores);
#else
  (void)thread;
#endif
}

/* Returns whether it had all its threads. */
static bool time_job(Job* job, double* seconds) {
  const int wanted = job->threads;
  pthread_t helpers[wanted];
  atomic_int taken[wanted];
  job->taken = taken;
  int threads = 1;
  while (threads < wanted && pthread_create(&helpers[threads], NULL, help, job) == 0) {
    move_to_another_core(helpers[threads++]);
  }
  while (job->hired < threads - 1) sched_yield();
  for (int call = 0; call < job->calls; ++call) {
    for (int i = 0; i < wanted; ++i) taken[i] = 0;
    const double start = now();
    ++job->started;
    take_part(job, 0);
    while (job->finished < (call + 1) * threads) sched_yield();
    seconds[call] = now() - start;
  }
  ++job->started;
  for (int i = 1; i < threads; ++i) pthread_join(helpers[i], NULL);
  return threads == wanted;
}

bool time_multiply_adds(int threads, int64_t flops, int calls, double* seconds) {
  Job job = {
      .work = multiply_add, .size = flops / kFlopsPerRound, .threads = threads, .calls = calls};
  return time_job(&job, seconds);
}

bool time_copies(int threads, const char* from, char* to, int64_t bytes, int calls,
                 double* seconds) {
  Job job = {
      .work = copy, .size = bytes, .from = from, .to = to, .threads = threads, .calls = calls};
  return time_job(&job, seconds);
}
