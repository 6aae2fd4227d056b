// A warp's gradients on the GPU. Sums are atomic, so their last bits may differ from run to run.
#include "warp/backward.h"

#include <cstddef>

#include "base/scratch.h"
#include "runtime/launch.cuh"
#include "runtime/queue.h"
#include "warp/gradient.h"
#include "warp/plan.h"
#include "warp/sums.cuh"
#include "warp/tiles.cuh"

namespace askew::warp {
namespace {

// The rows of a call, with the output's gradient as their output.
struct Rows {
  const RowPlan* plans;
  Images grad_output;
  Border border;

  __device__ Picture operator[](int64_t row) const {
    return {plans[row].input, grad_output[row], plans[row].matrix, border};
  }
};

template <class Cell, int kTaps>
__global__ void __launch_bounds__(cuda::kBlockThreads, 2)
    scatter_kernel(const Rows rows, const Images sums, bool float64, int64_t cells,
                   const Tiles tiles) {
  for (int64_t index = cuda::first_block(); index < tiles.count; index += cuda::all_blocks()) {
    const Tile tile = tiles[index];
    const Picture picture = rows[tile.row];
    const Image image = sums[rows.plans[tile.row].image];
    tiles.for_each_pixel(tile, picture.output, [&](int32_t y, int32_t x) {
      add_taps<Cell>(picture.footprint<typename Cell::Real, kTaps>(y, x), picture.output.at(y, x),
                     picture.output.group_stride, {tiles.first_cell(), cells}, tiles.cell_step(),
                     image, float64);
    });
  }
}

// Adds the block's channels to each row's sum. Here a thread takes all the cells of its pixels.
template <class Cell, int kTaps>
__global__ void __launch_bounds__(cuda::kBlockThreads, 1)
    gather_kernel(const Rows rows, const Images background,
                  const __grid_constant__ ChannelBlock block, const Tiles tiles, Matrix* sums) {
  for (int64_t index = cuda::first_block(); index < tiles.count; index += cuda::all_blocks()) {
    const Tile tile = tiles[index];
    const Picture picture = rows[tile.row];
    Matrix sum{};
    tiles.for_each_pixel(tile, picture.output, [&](int32_t y, int32_t x) {
      add_matrix_gradient<Cell, kTaps>(sum, picture, background[tile.row], block, y, x);
    });
#pragma unroll
    for (int i = 0; i < 9; ++i) {
      double entry = sum.entries[i];
      for (unsigned distance = cuda::kWarpThreads / 2; distance > 0; distance /= 2) {
        entry += __shfl_down_sync(0xFFFFFFFFU, entry, distance);
      }
      if (cuda::thread_in_block() % cuda::kWarpThreads == 0)
        atomicAdd(&sums[tile.row].entries[i], entry);
    }
  }
}

__global__ void write_matrices_kernel(const RowPlan* plans, const Matrix* sums, int64_t rows,
                                      Direction direction, const Table gradients) {
  for (int64_t row = cuda::first_thread(); row < rows; row += cuda::all_threads()) {
    given_matrix_gradient(sums[row], plans[row].matrix, direction).write(gradients, row);
  }
}

template <class Cell, int kTaps>
void matrix_gradient(cudaStream_t stream, const BackwardProblem& problem, const Rows& rows,
                     Matrix* sums) {
  const Placements& placements = problem.placements;
  cuda::check(
      cudaMemsetAsync(sums, 0, static_cast<size_t>(placements.rows) * sizeof(Matrix), stream),
      "clearing the matrices' gradients");
  if constexpr (kTaps > 1) {  // Nearest has no slope.
    const Tiles tiles(problem.output.first, placements.rows, 1);
    for (int64_t first = 0; first < problem.channels; first += ChannelBlock::kMaxChannels) {
      cuda::launch_blocks(stream, tiles.count, gather_kernel<Cell, kTaps>, rows, problem.background,
                          problem.block(first), tiles, sums);
    }
  }
  cuda::launch_threads(stream, placements.rows, write_matrices_kernel, rows.plans, sums,
                       placements.rows, placements.direction, problem.grad_matrices);
}

template <class Cell, int kTaps>
void input_gradient(cudaStream_t stream, const BackwardProblem& problem, const Rows& rows,
                    std::byte* scratch) {
  const InputSums sums = problem.input_sums();
  const Images open = open_sums(stream, sums, scratch);
  const Tiles outputs(problem.output.first, problem.placements.rows,
                      sums.apart() ? 1 : sums.channels);
  cuda::launch_blocks(stream, outputs.count, scatter_kernel<Cell, kTaps>, rows, open, sums.float64,
                      sums.channels, outputs);
  close_sums(stream, sums, open);
}

}  // namespace

void backward_on_gpu(Context& context, const BackwardProblem& problem) {
  const Placements& placements = problem.placements;
  ScratchLayout layout;
  layout.add(plan_bytes(placements.rows));
  const int64_t sums_at =
      layout.add(problem.grad_matrices.given() ? Checked(placements.rows) * kSizeOf<Matrix> : 0);
  const int64_t wide_at = layout.add(scratch_for(problem.input_sums()));

  cuda::run_checking(context, layout.bytes(),
                     [&](cudaStream_t stream, std::byte* scratch, cuda::LateError* error) {
                       auto* const plans = reinterpret_cast<RowPlan*>(scratch);
                       plan_warps(stream, problem, plans, error);
                       const Rows rows{plans, problem.output, problem.border};
                       with_float_format(problem.form, [&](auto format) {
                         using Cell = typename decltype(format)::In;
                         with_taps(problem.interpolation, [&](auto taps) {
                           constexpr int kTaps = decltype(taps)::value;
                           if (problem.grad_matrices.given() && placements.rows > 0) {
                             matrix_gradient<Cell, kTaps>(
                                 stream, problem, rows,
                                 reinterpret_cast<Matrix*>(scratch + sums_at));
                           }
                           if (!problem.grad_input.given()) return;
                           input_gradient<Cell, kTaps>(stream, problem, rows, scratch + wide_at);
                         });
                       });
                     });
}

}  // namespace askew::warp
