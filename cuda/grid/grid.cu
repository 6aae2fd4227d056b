// Sampling at a grid's points on the GPU. The input's gradient is summed with atomics, so its last
// bits may differ from run to run.
#include "grid/grid.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>

#include "grid/point.h"
#include "runtime/launch.cuh"
#include "runtime/queue.h"
#include "warp/sums.cuh"

namespace askew::grid {
namespace {

// How threads share the points. Where channels are adjacent in memory, neighbouring threads take
// neighbouring channels of one point. Otherwise they take neighbouring points.
struct Sharing {
  int64_t ways;  // A thread takes every ways-th channel.
  bool across_channels;

  static Sharing of(const Problem& problem, const warp::Image& image) {
    constexpr int64_t kChannelsEach = 8;  // Enough to pay for locating the point.
    const bool adjacent = std::abs(image.group_stride) < std::abs(image.column_stride);
    return {ceil_div(problem.channels, adjacent ? kChannelsEach / 2 : kChannelsEach), adjacent};
  }
};

template <class Cell>
struct Job {
  Problem problem;
  Axis<typename Cell::Real> x_axis;
  Axis<typename Cell::Real> y_axis;
  Sharing sharing;
  int64_t threads;

  Job(const Problem& given, Sharing shared)
      : problem(given),
        x_axis(given.input.first.width, given.options),
        y_axis(given.input.first.height, given.options),
        sharing(shared),
        threads(given.images * given.points() * shared.ways) {}
};

// One thread's point, and its channels.
template <class Cell>
struct Turn {
  using Real = typename Cell::Real;

  int64_t image;
  int64_t row;
  int64_t column;
  Range channels;
  Place<Real> x;
  Place<Real> y;

  __device__ Turn(const Job<Cell>& job, int64_t index) {
    const Problem& problem = job.problem;
    const int64_t ways = job.sharing.ways;
    const int64_t points = problem.points();
    image = index / (ways * points);
    const int64_t within = index - image * (ways * points);
    const int64_t inner = job.sharing.across_channels ? ways : points;
    const int64_t outer = within / inner;
    const int64_t point = job.sharing.across_channels ? outer : within - outer * inner;
    channels = {job.sharing.across_channels ? within - outer * inner : outer, problem.channels};
    row = point / problem.grid.first.width;
    column = point - row * problem.grid.first.width;
    const auto locate = [&](const Axis<Real>& axis, int64_t cell) {
      const std::byte* const at =
          problem.grid[image].at(row, column, cell * problem.grid.first.group_stride);
      const Real given = problem.float32_grid ? warp::Plain<float>::load(at) : Cell::load(at);
      return problem.options.reflects_points() ? axis.template locate<true>(given)
                                               : axis.template locate<false>(given);
    };
    x = locate(job.x_axis, 0);
    y = locate(job.y_axis, 1);
  }

  template <int kTaps>
  __device__ warp::Footprint<Real, kTaps> taps(const Problem& problem) const {
    const warp::Image& input = problem.input.first;
    return footprint<kTaps>(x, y, input.height, input.width, problem.options.border());
  }

  __device__ std::byte* pixel_of(const warp::Images& images) const {
    return images[image].at(row, column);
  }
};

template <class Cell, int kTaps>
__global__ void __launch_bounds__(cuda::kBlockThreads, 1) forward_kernel(const Job<Cell> job) {
  const Problem& problem = job.problem;
  for (int64_t i = cuda::first_thread(); i < job.threads; i += cuda::all_threads()) {
    const Turn<Cell> turn(job, i);
    sample_point<Cell>(turn.template taps<kTaps>(problem), problem.input[turn.image],
                       turn.pixel_of(problem.output), problem.output.first.group_stride,
                       turn.channels, job.sharing.ways);
  }
}

// A thread takes all the channels of its point.
template <class Cell, int kTaps>
__global__ void __launch_bounds__(cuda::kBlockThreads, 1)
    grid_gradient_kernel(const Job<Cell> job) {
  const Problem& problem = job.problem;
  for (int64_t i = cuda::first_thread(); i < job.threads; i += cuda::all_threads()) {
    const Turn<Cell> turn(job, i);
    const auto sums = place_gradient<Cell>(turn.template taps<kTaps>(problem),
                                           problem.input[turn.image], turn.pixel_of(problem.output),
                                           problem.output.first.group_stride, turn.channels, 1);
    std::byte* const point = turn.pixel_of(problem.grad_grid);
    store_coordinate_gradient<Cell>(problem, point, 0, sums[0], turn.x.slope);
    store_coordinate_gradient<Cell>(problem, point, 1, sums[1], turn.y.slope);
  }
}

template <class Cell, int kTaps>
__global__ void __launch_bounds__(cuda::kBlockThreads, 1)
    scatter_kernel(const Job<Cell> job, const warp::Images sums, bool float64) {
  const Problem& problem = job.problem;
  for (int64_t i = cuda::first_thread(); i < job.threads; i += cuda::all_threads()) {
    const Turn<Cell> turn(job, i);
    warp::add_taps<Cell>(turn.template taps<kTaps>(problem), turn.pixel_of(problem.output),
                         problem.output.first.group_stride, turn.channels, job.sharing.ways,
                         sums[turn.image], float64);
  }
}

// Calls body(Cell(), taps).
template <class Body>
void with_kernel_of(const Problem& problem, const Body& body) {
  warp::with_float_format(problem.form, [&](auto format) {
    warp::with_taps(problem.options.mode,
                    [&](auto taps) { body(typename decltype(format)::In(), taps); });
  });
}

template <class Cell, int kTaps>
void queue_gradients(cudaStream_t stream, const Problem& problem, std::byte* scratch) {
  if (problem.grad_grid.given()) {
    const Job<Cell> job(problem, {1, false});
    cuda::launch_threads(stream, job.threads, grid_gradient_kernel<Cell, kTaps>, job);
  }
  if (!problem.grad_input.given()) return;
  const warp::InputSums sums = problem.input_sums();
  const warp::Images open = warp::open_sums(stream, sums, scratch);
  const Job<Cell> job(problem, Sharing::of(problem, open.first));
  cuda::launch_threads(stream, job.threads, scatter_kernel<Cell, kTaps>, job, open, sums.float64);
  warp::close_sums(stream, sums, open);
}

}  // namespace

void forward_on_gpu(Context& context, const Problem& problem) {
  cuda::run(context, 0, [&](cudaStream_t stream, std::byte* /*scratch*/) {
    with_kernel_of(problem, [&](auto cell, auto taps) {
      using Cell = decltype(cell);
      const Job<Cell> job(problem, Sharing::of(problem, problem.input.first));
      cuda::launch_threads(stream, job.threads, forward_kernel<Cell, decltype(taps)::value>, job);
    });
  });
}

void backward_on_gpu(Context& context, const Problem& problem) {
  cuda::run(context, warp::scratch_for(problem.input_sums()).value(),
            [&](cudaStream_t stream, std::byte* scratch) {
              with_kernel_of(problem, [&](auto cell, auto taps) {
                queue_gradients<decltype(cell), decltype(taps)::value>(stream, problem, scratch);
              });
            });
}

}  // namespace askew::grid
