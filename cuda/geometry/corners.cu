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

// The block stores the `count` cells from `first`. Dense ones pass through `stage`, so that
// neighbouring threads write neighbouring numbers.
template <class Real, int64_t kCount>
__device__ void store(const FixedArray<Real, kCount>& numbers, const Cells& cells, Place place,
                      int64_t first, int count, Real* stage) {
  if (!cells.dense) {
    if (thread_in_block() < count) cells.write(place, numbers);
    return;
  }
  constexpr int kPitch = kCount | 1;  // Odd, so that no two threads of a warp share a bank.
  for (int k = 0; k < kCount; ++k) stage[thread_in_block() * kPitch + k] = numbers[k];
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
    const Place place =
        problem.place_of(first + (thread_in_block() < count ? thread_in_block() : 0));
    convert_cell<Real>(problem, place, [&](const Cells& cells, const auto& numbers) {
      store(numbers, cells, place, first, count, stage);
    });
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
