// The forward pass on the GPU.
#include <cstddef>
#include <cstdint>

#include "roi/back_ends.h"
#include "roi/bins.cuh"
#include "roi/plan.h"
#include "runtime/launch.cuh"
#include "runtime/queue.h"

namespace askew::roi {
namespace {

template <class T>
__global__ void __launch_bounds__(cuda::kBlockThreads)
    pool_kernel(const __grid_constant__ Problem problem, const Box* boxes, const Duties duties,
                const Nchw<const T> input, const Nchw<T> output, const Nchw<int32_t> count) {
  for (int64_t index = cuda::first_thread(); index < duties.count; index += cuda::all_threads()) {
    const Duty duty = duties.at(problem, index);
    const Box& box = boxes[duty.row];
    const Bin bin = bin_of(problem, box, duty);
    Lanes<T> means{};
    if (bin.samples() > 0) {
      means = gather<T>(problem, box, bin, {problem, input, box, duty, duties.teams}, duty.lanes,
                        Quantity::kValue);
    }
#pragma unroll
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      if (lane >= duty.lanes) break;
      *output.at(duty.row, duty.first + lane * duties.teams, duty.i, duty.j) = T(means[lane]);
    }
    for (int lane = 0; lane < duty.lanes && count.data != nullptr; ++lane) {
      *count.at(duty.row, duty.first + lane * duties.teams, duty.i, duty.j) =
          static_cast<int32_t>(bin.samples());
    }
  }
}

}  // namespace

void forward_on_gpu(Context& context, const Problem& problem, const Tensors& tensors) {
  const auto queue = [&](cudaStream_t stream, std::byte* scratch, cuda::LateError* error) {
    auto* const boxes = reinterpret_cast<Box*>(scratch);
    plan_boxes(stream, problem, boxes, error);
    with_float_of(tensors.input.dtype, [&]<class T>(T /*type*/) {
      const Duties duties = Duties::of<T>(problem, tensors.input);
      cuda::launch_threads(stream, duties.count, pool_kernel<T>, problem, boxes, duties,
                           Nchw<const T>(&tensors.input), Nchw<T>(&tensors.output),
                           Nchw<int32_t>(tensors.count));
    });
  };
  cuda::run_checking(context, boxes_bytes(problem).value(), queue);
}

}  // namespace askew::roi
