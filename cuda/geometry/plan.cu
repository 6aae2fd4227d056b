// The work that is done once for each shape, or for each set of points.
#include "geometry/plan.h"

#include <bit>

#include "base/scratch.h"
#include "geometry/back_ends.h"
#include "geometry/calipers.h"
#include "runtime/late_error.cuh"
#include "runtime/launch.cuh"
#include "runtime/queue.h"

namespace askew::geometry {
namespace {

using cuda::kBlockThreads;
using cuda::thread_in_block;

template <class Measure>
__global__ void prepare_kernel(const Measure measure, const __grid_constant__ Table table,
                               Range rows, const int32_t* order,
                               Prepared<typename Measure::Shape> prepared) {
  for (int64_t i = cuda::first_thread(); i < rows.size(); i += cuda::all_threads()) {
    const int64_t row = rows.begin + i;
    const auto shape = Measure::Shape::read(table, order != nullptr ? order[row] : row);
    prepared.shapes[i] = shape;
    prepared.reaches[i] = reach_of(measure, shape);
  }
}

__global__ void check_offsets_kernel(const __grid_constant__ RectProblem problem, bool* refused,
                                     cuda::Raise raise, cuda::LateError* error) {
  if (thread_in_block() == 0) *refused = false;
  cuda::with_first_bad_row(
      problem.offsets.given() ? problem.sets + 1 : 0,
      [&](int64_t row) { return problem.is_bad_offset(row); },
      [&](int64_t row) {
        *refused = true;
        cuda::report(error, raise, row, problem.offsets.integer(row), problem.point_count);
      });
}

// A block's bitonic sort. Every exchange puts the lesser point first, so the count can be anything.
__device__ void sort_points(Point* points, int64_t count) {
  for (int64_t run = 2; run < 2 * count; run *= 2) {
    for (int64_t gap = run / 2; gap > 0; gap /= 2) {
      for (int64_t i = thread_in_block(); i < count; i += kBlockThreads) {
        const int64_t j = i ^ (gap == run / 2 ? run - 1 : gap);
        if (j < i || j >= count || !(points[j] < points[i])) continue;
        const Point first = points[j];
        points[j] = points[i];
        points[i] = first;
      }
      __syncthreads();
    }
  }
}

// A block sorts a set, and one of its threads walks round the hull.
__global__ void rects_kernel(const __grid_constant__ RectProblem problem, const bool* refused,
                             Point* memory) {
  __shared__ unsigned long long largest;  // The bits of doubles that are not negative are in order.
  for (int64_t set = cuda::first_block(); set < problem.sets; set += cuda::all_blocks()) {
    const Range rows = *refused ? Range{} : problem.set(set);
    const int64_t count = rows.size();
    Point* const points = memory + 2 * rows.begin;
    if (thread_in_block() == 0) largest = 0;
    __syncthreads();
    double own_largest = 0;
    for (int64_t i = thread_in_block(); i < count; i += kBlockThreads) {
      const int64_t row = rows.begin + i;
      points[i] = {problem.points.real(row, 0, 0), problem.points.real(row, 1, 0)};
      own_largest = points[i].finite() ? greater(points[i].extent(), own_largest) : kInfinity;
    }
    atomicMax(&largest, std::bit_cast<unsigned long long>(own_largest));
    __syncthreads();
    const auto extent = std::bit_cast<double>(largest);
    const double scale = unit_scale(extent);
    for (int64_t i = thread_in_block(); i < count; i += kBlockThreads)
      points[i] = points[i] * scale;
    __syncthreads();
    sort_points(points, count);
    if (thread_in_block() != 0) continue;
    Rectangle box = *refused ? Rectangle{} : Rectangle::undefined();
    if (count > 0 && extent < kInfinity) {
      box = least_rectangle_of_sorted(points, count, scale, points + count);
    }
    box.write(problem.boxes, set);
  }
}

}  // namespace

template <class Measure>
void prepare_shapes(cudaStream_t stream, const Measure& measure, const Table& table, Range rows,
                    const int32_t* order, Prepared<typename Measure::Shape> prepared) {
  cuda::launch_threads(stream, rows.size(), prepare_kernel<Measure>, measure, table, rows, order,
                       prepared);
}

template void prepare_shapes(cudaStream_t, const BoxIou&, const Table&, Range, const int32_t*,
                             Prepared<Box>);
template void prepare_shapes(cudaStream_t, const QuadIou&, const Table&, Range, const int32_t*,
                             Prepared<Quad>);
template void prepare_shapes(cudaStream_t, const ProbIou&, const Table&, Range, const int32_t*,
                             Prepared<Box>);

void rects_on_gpu(Context& context, const RectProblem& problem) {
  ScratchLayout layout;
  const int64_t points = layout.add(Checked(problem.point_count) * (2 * kSizeOf<Point>));
  const int64_t flag = layout.add(kSizeOf<bool>);
  cuda::run_checking(context, layout.bytes(),
                     [&](cudaStream_t stream, std::byte* scratch, cuda::LateError* error) {
                       auto* const refused = reinterpret_cast<bool*>(scratch + flag);
                       cuda::launch_blocks(stream, 1, check_offsets_kernel, problem, refused,
                                           cuda::Raise{reject_offset}, error);
                       cuda::launch_blocks(stream, problem.sets, rects_kernel, problem, refused,
                                           reinterpret_cast<Point*>(scratch + points));
                     });
}

}  // namespace askew::geometry
