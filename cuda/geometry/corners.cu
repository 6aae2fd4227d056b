// Corners, with a thread for each cell.
#include "geometry/corners.h"

#include "base/reals.h"
#include "geometry/back_ends.h"
#include "runtime/launch.cuh"
#include "runtime/queue.h"

namespace askew::geometry {
namespace {

using cuda::kBlockThreads;
using cuda::thread_in_block;
using Job = CornersProblem::Job;

struct Place {
  int64_t image;
  int64_t row;
  int64_t column;
};

template <class Real, int kCount>
__device__ FixedArray<Real, kCount> load(const Cells& cells, Place place) {
  const Real* const first = cells.at<Real>(place.image, place.row, place.column);
  FixedArray<Real, kCount> numbers;
#pragma unroll
  for (int k = 0; k < kCount; ++k) numbers[k] = first[cells.offsets[k]];
  return numbers;
}

// The block stores the `count` cells from `first`. Dense ones pass through `stage`, so that
// neighbouring threads write neighbouring numbers.
template <class Real, int64_t kCount>
__device__ void store(const FixedArray<Real, kCount>& numbers, const Cells& cells, Place place,
                      int64_t first, int count, Real* stage) {
  constexpr int kPitch = kCount | 1;  // Odd, so that no two threads of a warp share a bank.
  Real* const own = cells.dense ? stage + thread_in_block() * kPitch
                                : cells.at<Real>(place.image, place.row, place.column);
  if (thread_in_block() < count) {
#pragma unroll
    for (int k = 0; k < kCount; ++k) own[cells.dense ? k : cells.offsets[k]] = numbers[k];
  }
  if (!cells.dense) return;
  __syncthreads();
  Real* const all = static_cast<Real*>(cells.data) + first * kCount;
  constexpr int kWidth = kCount;
  for (int i = thread_in_block(); i < count * kWidth; i += kBlockThreads) {
    all[i] = stage[i / kWidth * kPitch + i % kWidth];
  }
  __syncthreads();
}

template <class Real>
__global__ void corners_kernel(const __grid_constant__ CornersProblem problem) {
  __shared__ Real stage[kBlockThreads * (kQuadNumbers + 1)];
  for (int64_t first = cuda::first_block() * kBlockThreads; first < problem.cells;
       first += cuda::all_threads()) {
    const int64_t left = problem.cells - first;
    const int count = left < kBlockThreads ? static_cast<int>(left) : kBlockThreads;
    // Spare threads repeat the first cell.
    const int64_t cell = first + (thread_in_block() < count ? thread_in_block() : 0);
    const int64_t row = cell / problem.width;
    const Place place{row / problem.height, row % problem.height, cell - row * problem.width};
    const auto rect = load<Real, kRectNumbers>(problem.rects, place);
    const Axis<Real> axis = axis_of(rect[4]);
    if (problem.job == Job::kMapGradient) {
      const auto grad = load<Real, kQuadNumbers>(problem.quads, place);
      store(rect_gradient(grad, rect, axis), problem.grad_rects, place, first, count, stage);
      continue;
    }
    const auto anchor = [&](int64_t index) {
      return anchor_of(static_cast<Real>(index), static_cast<Real>(problem.cell_size));
    };
    store(problem.job == Job::kBoxesToQuads
              ? box_corners(rect, axis)
              : rect_corners(anchor(place.column), anchor(place.row), rect, axis),
          problem.quads, place, first, count, stage);
  }
}

}  // namespace

void corners_on_gpu(Context& context, const CornersProblem& problem) {
  cuda::run(context, 0, [&](cudaStream_t stream, std::byte* /*scratch*/) {
    with_real_of(problem.dtype, [&]<class Real>(Real) {
      cuda::launch_threads(stream, problem.cells, corners_kernel<Real>, problem);
    });
  });
}

}  // namespace askew::geometry
