/* The smallest calls, made through the C API as often as a service might. */
#include <askew/askew.h>
#include <stdint.h>
#include <time.h>

enum { kRepeats = 200, kSide = 8, kOperands = 4 };

typedef askew_status (*Call)(askew_context*, askew_tensor* const*);

typedef struct Operand {
  void* data;
  askew_dtype dtype;
  askew_shape shape;
} Operand;

static float box[5] = {4, 4, 5, 3, 0.3F};
static float other_box[5] = {5, 4, 5, 3, -0.2F};
static float roi[5] = {0, 1, 1, 6, 5};
static float matrix[9] = {0.9F, 0.05F, 0.2F, -0.05F, 0.9F, 0.6F, 0.001F, 0.002F, 1};
static uint8_t photo[kSide * kSide * 3];
static float map[kSide * kSide];
static float result[kSide * kSide];

static askew_status corners(askew_context* context, askew_tensor* const* tensors) {
  return askew_boxes_to_quads(context, tensors[0], tensors[1]);
}

static askew_status iou(askew_context* context, askew_tensor* const* tensors) {
  return askew_box_iou_rotated(context, tensors[0], tensors[1], NULL, tensors[2]);
}

static askew_status align(askew_context* context, askew_tensor* const* tensors) {
  askew_roi_align_options options = ASKEW_ROI_ALIGN_OPTIONS_INIT;
  options.output_size[0] = options.output_size[1] = 1;
  options.sampling_ratio = 2;
  return askew_roi_align(context, tensors[0], tensors[1], &options, tensors[2]);
}

static askew_status warp(askew_context* context, askew_tensor* const* tensors) {
  askew_warp_perspective_options options = ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT;
  options.size[0] = options.size[1] = kSide;
  options.direction = ASKEW_DIRECTION_OUTPUT_TO_INPUT;
  return askew_warp_perspective(context, tensors[0], tensors[1], NULL, &options, tensors[2]);
}

#define FLOATS(data, rank, ...)  \
  {                              \
    data, ASKEW_DTYPE_FLOAT32, { \
      rank, { __VA_ARGS__ }      \
    }                            \
  }
#define PHOTO(data)                                      \
  {                                                      \
    data, ASKEW_DTYPE_UINT8, { 4, {1, kSide, kSide, 3} } \
  }

/* In the order of tiny_calls.py. */
static const struct {
  Call call;
  Operand operands[kOperands];
} kCases[] = {
    {corners, {FLOATS(box, 2, 1, 5), FLOATS(result, 3, 1, 4, 2)}},
    {iou, {FLOATS(box, 2, 1, 5), FLOATS(other_box, 2, 1, 5), FLOATS(result, 2, 1, 1)}},
    {align,
     {FLOATS(map, 4, 1, 1, kSide, kSide), FLOATS(roi, 2, 1, 5), FLOATS(result, 4, 1, 1, 1, 1)}},
    {warp, {PHOTO(photo), FLOATS(matrix, 3, 1, 3, 3), PHOTO(result)}},
    {warp,
     {FLOATS(map, 4, 1, kSide, kSide, 1), FLOATS(matrix, 3, 1, 3, 3),
      FLOATS(result, 4, 1, kSide, kSide, 1)}},
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Each call makes its handles anew, as one with new tensors would. */
static askew_status call_once(askew_context* context, int index) {
  askew_tensor_storage storage[kOperands];
  askew_tensor* tensors[kOperands];
  const Operand* operands = kCases[index].operands;
  for (int i = 0; operands[i].data != NULL; ++i) {
    const askew_status status =
        askew_tensor_borrow_in(&storage[i], operands[i].data, operands[i].dtype, &operands[i].shape,
                               NULL, ASKEW_DEVICE_CPU, ASKEW_ACCESS_READ_WRITE, &tensors[i]);
    if (status != ASKEW_OK) return status;
  }
  return kCases[index].call(context, tensors);
}

/* The clock is too coarse for one call, so each time is the mean of many. */
askew_status time_calls(askew_context* context, int index, int calls, double* seconds) {
  for (int call = 0; call < calls; ++call) {
    const double start = now();
    for (int i = 0; i < kRepeats; ++i) {
      const askew_status status = call_once(context, index);
      if (status != ASKEW_OK) return status;
    }
    seconds[call] = (now() - start) / (double)kRepeats;
  }
  return ASKEW_OK;
}
