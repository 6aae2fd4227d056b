// Pooling and its gradient.
#include <algorithm>
#include <cstdint>

#include "runtime/launch.cuh"
#include "runtime/queue.h"
#include "window/back_ends.h"
#include "window/formulas.h"
#include "window/readers.cuh"

namespace askew::window {
namespace {

// The backward pass takes as many images at a time as have this much in summaries, or one.
constexpr int64_t kSummaryBytes = int64_t{32} << 20;

// Neighbouring threads of a warp that share a window. See Alone.
class Team {
 public:
  // One thread for each window, unless that would leave their loads scattered or the device idle.
  static Team for_windows(const PoolProblem& problem) {
    constexpr int64_t kWide = 7;
    constexpr int64_t kEnoughThreads = int64_t{1} << 16;
    const WindowAxis& axis = problem.geometry.axes[kWidth];
    const int64_t taps = most_taps(axis);
    const bool scattered = !problem.input.has_adjacent_channels() && axis.step.stride >= taps;
    Team team;
    if (taps >= kWide && (scattered || problem.output.grid().count() < kEnoughThreads)) {
      while (team.size() < std::min<int64_t>(taps, cuda::kWarpThreads)) ++team.bits_;
    }
    return team;
  }

  __host__ __device__ int64_t size() const { return 1 << bits_; }
  __device__ int64_t member() const { return cuda::thread_in_block() & (size() - 1); }

  // The loop over windows: for (int64_t i = team.first(); i < count; i += team.all())
  __device__ int64_t first() const { return cuda::first_thread() >> bits_; }
  __device__ int64_t all() const { return cuda::all_threads() >> bits_; }

  template <class Value, class Combine>
  __device__ Value combine(Value value, const Combine& pair) const {
    const int members = 1 << bits_;
    const int leader = cuda::thread_in_block() % cuda::kWarpThreads & -members;
    const unsigned mask = ~0U >> (cuda::kWarpThreads - members) << leader;
    for (int distance = members / 2; distance > 0; distance /= 2) {
      value = pair(value, __shfl_xor_sync(mask, value, distance));
    }
    return value;
  }

 private:
  int bits_ = 0;
};

template <class T>
using SharedWindow = Window<T, RealOf<T>, Team>;

template <class T>
__global__ void __launch_bounds__(cuda::kBlockThreads, 2)
    pool_kernel(const __grid_constant__ PoolProblem problem, const Grid outputs, const Team team) {
  for (int64_t i = team.first(); i < outputs.count(); i += team.all()) {
    const Site site = outputs.site(i);
    const RealOf<T> result = SharedWindow<T>(problem, site, team).output();
    if (team.member() == 0) *problem.output.at<T>(site) = static_cast<T>(result);
  }
}

// Finds what the taps of each window need to know of it: a maximum's winner, or else the norm.
template <class T>
__global__ void __launch_bounds__(cuda::kBlockThreads, 2)
    summary_kernel(const __grid_constant__ PoolProblem problem, const Grid outputs, const Team team,
                   void* summaries) {
  for (int64_t i = team.first(); i < outputs.count(); i += team.all()) {
    const SharedWindow<T> window(problem, outputs.site(i), team);
    if (problem.pooling.kind == Kind::kMax) {
      const int64_t winner = window.winner();
      if (team.member() == 0) static_cast<int64_t*>(summaries)[i] = winner;
    } else {
      const Norm<RealOf<T>> norm = window.norm();
      if (team.member() == 0) static_cast<Norm<RealOf<T>>*>(summaries)[i] = norm;
    }
  }
}

template <class T>
__global__ void __launch_bounds__(cuda::kBlockThreads, 2)
    gradient_kernel(const __grid_constant__ PoolProblem problem, const Grid inputs,
                    const Grid outputs, const __grid_constant__ Readers readers,
                    const void* summaries) {
  using Real = RealOf<T>;
  const Pooling& pooling = problem.pooling;
  for (int64_t i = cuda::first_thread(); i < inputs.count(); i += cuda::all_threads()) {
    const Site site = inputs.site(i);
    const int64_t position = dot(site.point, dense_strides(inputs.size));
    const Real tap = pooling.kind == Kind::kPnorm ? load<Real>(problem.input.at<const T>(site)) : 0;
    Sum<Real> sum;
    readers.for_each(site.point, [&](const Point& point, const Point& /*tap*/) {
      const Site output{site.image, site.channel, point};
      const auto gradient = load<Real>(problem.output.at<const T>(output));
      if (pooling.kind == Kind::kAvg) {
        sum.add(gradient / divisor_of<Real>(pooling, Footprint::of(problem.geometry, point)));
      } else if (pooling.kind == Kind::kMax) {
        const int64_t winner = static_cast<const int64_t*>(summaries)[outputs.index(output)];
        if (winner == position) sum.add(gradient);
      } else if (tap != 0) {
        const Norm<Real> norm = static_cast<const Norm<Real>*>(summaries)[outputs.index(output)];
        sum.add(gradient * norm.slope(tap, pooling));
      }
    });
    *problem.grad_input.at<T>(site) = static_cast<T>(sum.value());
  }
}

// For a team for each window. There are fewer of those than bytes in the device.
int64_t threads_for(const Grid& outputs, const Team& team) { return outputs.count() * team.size(); }

template <class T>
PoolProblem some_images(PoolProblem problem, int64_t first, int64_t count) {
  for (Volume* volume : {&problem.input, &problem.output, &problem.grad_input}) {
    volume->data = volume->at<T>({first, 0, {}});
    volume->images = count;
  }
  return problem;
}

template <class T>
void pool_backward(Context& context, const PoolProblem& problem) {
  const Kind kind = problem.pooling.kind;
  const int64_t images = problem.input.images;
  const int64_t summary_bytes = kind == Kind::kMax ? kSizeOf<int64_t> : kSizeOf<Norm<RealOf<T>>>;
  const int64_t image_bytes =
      kind == Kind::kAvg
          ? 0
          : (Checked(problem.output.grid().count() / images) * summary_bytes).value();
  int64_t batch =
      image_bytes == 0 ? images : std::clamp<int64_t>(kSummaryBytes / image_bytes, 1, images);
  while (batch > 1 && !context.allows(batch * image_bytes)) batch /= 2;

  const Team team = Team::for_windows(problem);
  cuda::run(context, batch * image_bytes, [&](cudaStream_t stream, void* summaries) {
    for (int64_t first = 0; first < images; first += batch) {
      const PoolProblem part = some_images<T>(problem, first, std::min(batch, images - first));
      const Grid inputs = part.grad_input.grid();
      const Grid outputs = part.output.grid();
      if (kind != Kind::kAvg) {
        cuda::launch_threads(stream, threads_for(outputs, team), summary_kernel<T>, part, outputs,
                             team, summaries);
      }
      cuda::launch_threads(stream, inputs.count(), gradient_kernel<T>, part, inputs, outputs,
                           Readers(problem.geometry), summaries);
    }
  });
}

}  // namespace

void pool_on_gpu(Context& context, const PoolProblem& problem) {
  const Grid outputs = problem.output.grid();
  const Team team = Team::for_windows(problem);
  cuda::run(context, 0, [&](cudaStream_t stream, std::byte* /*scratch*/) {
    with_float_of(problem.dtype, [&](auto type) {
      cuda::launch_threads(stream, threads_for(outputs, team), pool_kernel<decltype(type)>, problem,
                           outputs, team);
    });
  });
}

void pool_backward_on_gpu(Context& context, const PoolProblem& problem) {
  with_float_of(problem.dtype, [&](auto type) { pool_backward<decltype(type)>(context, problem); });
}

}  // namespace askew::window
