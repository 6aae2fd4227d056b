// IoU. Shapes are prepared a panel at a time, then each pair is tested in float32, and measured in
// float64 only if its bounds meet.
#include <algorithm>

#include "geometry/back_ends.h"
#include "geometry/plan.h"
#include "runtime/launch.cuh"
#include "runtime/queue.h"

namespace askew::geometry {
namespace {

using cuda::kBlockThreads;
using cuda::thread_in_block;

constexpr int kTileRows = 16;  // A tile has a column for each thread.

template <class Shape>
struct Panel {
  Range rows;
  Range columns;
  Prepared<Shape> a;
  Prepared<Shape> b;
  Table output;

  ASKEW_HOST_DEVICE int64_t tiles_across() const { return ceil_div(columns.size(), kBlockThreads); }
  ASKEW_HOST_DEVICE int64_t tiles() const {
    return ceil_div(rows.size(), kTileRows) * tiles_across();
  }

  __device__ double measure(int64_t row, int64_t column) const {
    const Shape* const first = a.shapes + row;
    const Shape* const second = b.shapes + column;
    const bool exchange = out_of_order(*first, *second);
    return iou(*(exchange ? second : first), *(exchange ? first : second));
  }
};

template <class Shape>
__global__ void aligned_kernel(const __grid_constant__ Panel<Shape> panel) {
  for (int64_t i = cuda::first_thread(); i < panel.rows.size(); i += cuda::all_threads()) {
    panel.output.set_real(panel.rows.begin + i, 0, 0, panel.measure(i, i));
  }
}

// The pairs that meet are first gathered in a list, or a warp would wait for each of them.
template <class Shape>
__global__ void __launch_bounds__(kBlockThreads, 1)
    pairwise_kernel(const __grid_constant__ Panel<Shape> panel) {
  __shared__ uint16_t near[kTileRows * kBlockThreads];
  __shared__ int count;
  const auto store = [&](int64_t row, int64_t column, double value) {
    panel.output.set_real(panel.rows.begin + row, panel.columns.begin + column, 0, value);
  };
  for (int64_t tile = cuda::first_block(); tile < panel.tiles(); tile += cuda::all_blocks()) {
    const int64_t top = tile / panel.tiles_across() * kTileRows;
    const int64_t left = tile % panel.tiles_across() * kBlockThreads;
    if (thread_in_block() == 0) count = 0;
    __syncthreads();
    if (const int64_t column = left + thread_in_block(); column < panel.columns.size()) {
      const Reach reach = panel.b.reaches[column];
      for (int i = 0; i < kTileRows && top + i < panel.rows.size(); ++i) {
        if (reach.meets(panel.a.reaches[top + i])) {
          near[atomicAdd(&count, 1)] = static_cast<uint16_t>(i * kBlockThreads + thread_in_block());
        } else {
          store(top + i, column, 0);
        }
      }
    }
    __syncthreads();
    for (int i = thread_in_block(); i < count; i += kBlockThreads) {
      const int64_t row = top + near[i] / kBlockThreads;
      const int64_t column = left + near[i] % kBlockThreads;
      store(row, column, panel.measure(row, column));
    }
    __syncthreads();
  }
}

template <class Measure>
void measure_all(Context& context, const IouProblem& problem, const Measure& measure) {
  using Shape = typename Measure::Shape;
  using List = Prepared<Shape>;
  int64_t side = int64_t{1} << 17;  // Of a panel. It fills any device.
  const auto bytes_of = [&](int64_t count) { return List::bytes(std::min(count, side)); };
  const auto bytes = [&] { return bytes_of(problem.rows) + bytes_of(problem.columns); };
  while (!context.allows(bytes()) && side > kTileRows) side /= 2;

  cuda::run(context, bytes(), [&](cudaStream_t stream, std::byte* scratch) {
    const auto prepare = [&](const Table& table, Range rows, int64_t offset) {
      const List list = List::at(scratch + offset, rows.size());
      prepare_shapes(stream, measure, table, rows, nullptr, list);
      return list;
    };
    for (int64_t top = 0; top < problem.rows; top += side) {
      const Range rows{top, std::min(top + side, problem.rows)};
      const List a = prepare(problem.a, rows, 0);
      const Range span = problem.aligned ? rows : Range{0, problem.columns};
      for (int64_t left = span.begin; left < span.end; left += side) {
        const Range columns{left, std::min(left + side, span.end)};
        const List b = prepare(problem.b, columns, bytes_of(problem.rows));
        const Panel<Shape> panel{rows, columns, a, b, problem.output};
        if (problem.aligned) {
          cuda::launch_threads(stream, rows.size(), aligned_kernel<Shape>, panel);
        } else {
          cuda::launch_blocks(stream, panel.tiles(), pairwise_kernel<Shape>, panel);
        }
      }
    }
  });
}

}  // namespace

void iou_on_gpu(Context& context, const IouProblem& problem) {
  with_iou_of(problem.kind, 0,
              [&](const auto& measure) { measure_all(context, problem, measure); });
}

}  // namespace askew::geometry
