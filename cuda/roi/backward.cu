// The gradients on the GPU. Sums are atomic, so their last bits may differ from run to run.
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/scratch.h"
#include "roi/back_ends.h"
#include "roi/bins.cuh"
#include "roi/plan.h"
#include "runtime/launch.cuh"
#include "runtime/queue.h"
#include "runtime/relayout.h"

namespace askew::roi {
namespace {

template <class T>
__device__ __forceinline__ Lanes<T> load_lanes(const Nchw<const T>& pooled, const Duty& duty,
                                               int64_t teams) {
  Lanes<T> values{};
#pragma unroll
  for (int lane = 0; lane < kLanes<T>; ++lane) {
    if (lane >= duty.lanes) break;
    values[lane] =
        static_cast<RealOf<T>>(*pooled.at(duty.row, duty.first + lane * teams, duty.i, duty.j));
  }
  return values;
}

template <class T>
__global__ void __launch_bounds__(cuda::kBlockThreads)
    scatter_kernel(const __grid_constant__ Problem problem, const Box* boxes, const Duties duties,
                   const Nchw<const T> grad_output, const Nchw<RealOf<T>> sums) {
  using Real = RealOf<T>;
  for (int64_t index = cuda::first_thread(); index < duties.count; index += cuda::all_threads()) {
    const Duty duty = duties.at(problem, index);
    const Box& box = boxes[duty.row];
    const Bin bin = bin_of(problem, box, duty);
    if (bin.samples() == 0) continue;
    const auto scale = scale_of<Real>(bin.y.divisor, bin.x.divisor);
    const Lanes<T> gradient = load_lanes(grad_output, duty, duties.teams);
    const Planes<Real> planes(problem, sums, box, duty, duties.teams);
    for_each_cell(problem, box, bin, [&](const Cell<double>& cell) {
      Real* pixel =
          planes.data + (cell.row * planes.row_stride + cell.column * planes.column_stride);
      const int64_t down = cell.has_below ? planes.row_stride : 0;
      const int64_t right = cell.has_right ? planes.column_stride : 0;
      const auto share = [&](int i) { return scale * static_cast<Real>(cell.shares[i]); };
#pragma unroll
      for (int lane = 0; lane < kLanes<T>; ++lane) {
        if (lane >= duty.lanes) break;
        if (lane > 0) pixel += planes.lane_stride;
        atomicAdd(pixel, gradient[lane] * share(0));
        if (problem.whole_pixels()) continue;
        atomicAdd(pixel + right, gradient[lane] * share(1));
        atomicAdd(pixel + down, gradient[lane] * share(2));
        atomicAdd(pixel + (down + right), gradient[lane] * share(3));
      }
    });
  }
}

// Each duty is done twice, for y and for x, by threads that are far apart.
template <class T>
__global__ void __launch_bounds__(cuda::kBlockThreads)
    slopes_kernel(const __grid_constant__ Problem problem, const Box* boxes, const Duties duties,
                  const Nchw<const T> grad_output, const Nchw<const T> input,
                  const BinSlopes slopes) {
  for (int64_t index = cuda::first_thread(); index < 2 * duties.count;
       index += cuda::all_threads()) {
    const bool along_y = index < duties.count;
    const Duty duty = duties.at(problem, along_y ? index : index - duties.count);
    const Box& box = boxes[duty.row];
    const Bin bin = upright_bin(problem, box, duty.i, duty.j,
                                shift_of(problem, box, duty.kind, duty.i, duty.j));
    if (bin.samples() == 0) continue;
    const Lanes<T> means = gather<T>(problem, box, bin, {problem, input, box, duty, duties.teams},
                                     duty.lanes, along_y ? Quantity::kSlopeY : Quantity::kSlopeX);
    const Lanes<T> gradient = load_lanes(grad_output, duty, duties.teams);
    RealOf<T> sum = 0;
#pragma unroll
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      sum = cuda::multiply_add(gradient[lane], means[lane], sum);
    }
    Point& slope = slopes.at(problem, duty.row, duty.kind, duty.i, duty.j);
    atomicAdd(along_y ? &slope.y : &slope.x, static_cast<double>(sum));
  }
}

__global__ void __launch_bounds__(cuda::kBlockThreads)
    offsets_kernel(const __grid_constant__ Problem problem, const Box* boxes, int64_t count,
                   const BinSlopes slopes, const Table gradient) {
  for (int64_t index = cuda::first_thread(); index < count; index += cuda::all_threads()) {
    const int64_t rows = index / problem.x.parts;
    const int64_t kinds = rows / problem.y.parts;
    write_offset_gradient(problem, boxes[kinds / problem.classes], kinds % problem.classes,
                          rows % problem.y.parts, index % problem.x.parts, slopes, gradient);
  }
}

// A 16-bit gradient is summed in `wide`, and rounded once.
template <class T>
void input_gradient(cudaStream_t stream, const Problem& problem, const GradientTensors& tensors,
                    const Box* boxes, float* wide) {
  const View& gradient = *tensors.grad_input;
  View sums = gradient;
  if (sizeof(T) == 2) {
    sums.data = wide;
    sums.dtype = DType::kFloat32;
    sums.strides = gradient.strides[1] == 1 ? channels_last_strides(gradient.shape)
                                            : row_major_strides(gradient.shape);
  }
  cuda::clear(stream, sums);
  const Duties duties = Duties::of<T>(problem, sums);
  cuda::launch_threads(stream, duties.count, scatter_kernel<T>, problem, boxes, duties,
                       Nchw<const T>(&tensors.grad_output), Nchw<RealOf<T>>(&sums));
  if (sizeof(T) == 2) cuda::copy_images(stream, sums, gradient);
}

template <class T>
void offset_gradient(cudaStream_t stream, const Problem& problem, const GradientTensors& tensors,
                     const Box* boxes, BinSlopes slopes) {
  const auto bytes = static_cast<size_t>(BinSlopes::bytes(problem).value());
  cuda::check(cudaMemsetAsync(slopes.data, 0, bytes, stream), "clearing a gradient");
  const Duties duties = Duties::of<T>(problem, *tensors.input);
  cuda::launch_threads(stream, 2 * duties.count, slopes_kernel<T>, problem, boxes, duties,
                       Nchw<const T>(&tensors.grad_output), Nchw<const T>(tensors.input), slopes);
  const int64_t pairs = tensors.grad_offset->shape.elements().value() / 2;
  cuda::launch_threads(stream, pairs, offsets_kernel, problem, boxes, pairs, slopes,
                       Table(tensors.grad_offset));
}

}  // namespace

void backward_on_gpu(Context& context, const Problem& problem, const GradientTensors& tensors) {
  const DType dtype = tensors.grad_output.dtype;
  const bool wants_input = tensors.grad_input != nullptr && problem.images > 0;
  const bool wants_offset = tensors.grad_offset != nullptr && problem.boxes > 0;
  ScratchLayout layout;
  layout.add(boxes_bytes(problem));
  const int64_t slopes_at = layout.add(wants_offset ? BinSlopes::bytes(problem) : 0);
  const int64_t wide_at = layout.add(wants_input && size_of(dtype) == 2
                                         ? tensors.grad_input->shape.elements() * kSizeOf<float>
                                         : 0);
  const auto queue = [&](cudaStream_t stream, std::byte* scratch, cuda::LateError* error) {
    auto* const boxes = reinterpret_cast<Box*>(scratch);
    plan_boxes(stream, problem, boxes, error);
    with_float_of(dtype, [&]<class T>(T /*type*/) {
      if (wants_input) {
        input_gradient<T>(stream, problem, tensors, boxes,
                          reinterpret_cast<float*>(scratch + wide_at));
      }
      if (wants_offset) {
        offset_gradient<T>(stream, problem, tensors, boxes,
                           {reinterpret_cast<Point*>(scratch + slopes_at)});
      }
    });
  };
  cuda::run_checking(context, layout.bytes(), queue);
}

}  // namespace askew::roi
