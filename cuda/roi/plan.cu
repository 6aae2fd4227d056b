#include "roi/plan.h"

#include <cstdint>
#include <cstring>

#include "runtime/late_error.cuh"
#include "runtime/launch.cuh"

namespace askew::roi {
namespace {

// A late error carries integers, so the index travels as its bits.
void raise_batch_index(int64_t row, int64_t bits, int64_t images) {
  double index = 0;
  std::memcpy(&index, &bits, sizeof(index));
  reject_batch_index(row, index, images);
}

// The first block also looks for a bad index.
__global__ void plan_kernel(const __grid_constant__ Problem problem, Box* boxes, cuda::Raise raise,
                            cuda::LateError* error) {
  for (int64_t row = cuda::first_thread(); row < problem.boxes; row += cuda::all_threads()) {
    boxes[row] = box_of(problem, row);
  }
  if (cuda::first_block() != 0) return;
  cuda::with_first_bad_row(
      problem.boxes,
      [&](int64_t row) { return !names_an_image(problem.rois.any_real({row, 0}), problem.images); },
      [&](int64_t row) {
        const double index = problem.rois.any_real({row, 0});
        int64_t bits = 0;
        std::memcpy(&bits, &index, sizeof(bits));
        cuda::report(error, raise, row, bits, problem.images);
      });
}

}  // namespace

void plan_boxes(cudaStream_t stream, const Problem& problem, Box* boxes, cuda::LateError* error) {
  cuda::launch_threads(stream, problem.boxes, plan_kernel, problem, boxes, &raise_batch_index,
                       error);
}

}  // namespace askew::roi
