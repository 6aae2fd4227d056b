// Picks the CPU's way to pool. The choice depends on the problem alone, never on threads or a cap.
#include <algorithm>

#include "base/caches.h"
#include "window/back_ends.h"
#include "window/pool_generic.h"
#include "window/pool_kernel.h"
#include "window/share.h"
#include "window/taps.h"
#include "window/tiles.h"

namespace askew::window {
namespace {

// The longest plain float32 sum. It loses at most 3e-5 of its terms' summed magnitudes.
constexpr int64_t kMaxTerms = 1024;

// The lines of the kernel for rows stay in the first-level cache, unless one is longer.
int64_t line_floats() { return caches().first / 4 / kSizeOf<float>; }
constexpr int64_t kMaxLineFloats = int64_t{1} << 20;

// Whether float32 and the vector kernels' arithmetic are enough for the windows.
bool suits_vectors(const PoolProblem& problem) {
  if (problem.dtype == DType::kFloat64) return false;
  for (const WindowAxis& axis : problem.geometry.axes) {
    if (axis.input + axis.step.before + axis.step.after > WindowAxis::kMaxPaddedSize) return false;
  }
  if (problem.pooling.kind == Kind::kMax) return true;
  // Past these bounds, the ratios of taps need the care of relative_power().
  const double p = problem.pooling.p;
  if (p != 1 && (p < 1.25 || p > 64)) return false;
  const Point taps = most_taps(problem.geometry);
  return taps[kWidth] <= kMaxTerms && taps[kDepth] * taps[kHeight] <= kMaxTerms;
}

// No input is in more windows than this.
int64_t most_overlap(const Geometry& geometry) {
  int64_t windows = 1;
  for (const WindowAxis& axis : geometry.axes) {
    windows *= std::min({axis.output, axis.kernel, ceil_div(axis.extent(), axis.step.stride)});
  }
  return windows;
}

// Vectors would go over whole rows, or copy them, for the few pixels that a long stride reads.
bool is_sparse(const PoolProblem& problem, int64_t lanes) {
  const WindowAxis& axis = problem.geometry.axes[kWidth];
  const bool has_vectors = problem.input.has_adjacent_channels() && problem.input.channels >= lanes;
  return !has_vectors && axis.output < axis.input / 64 / most_taps(axis);
}

bool is_plain(const PoolProblem& problem) {
  return problem.dtype == DType::kFloat32 && problem.pooling.kind != Kind::kPnorm;
}

bool suits_planes(const PoolProblem& problem, int64_t lanes) {
  const Volume& input = problem.input;
  const int64_t area = product(input.size);
  return is_plain(problem) && product(problem.output.size) == 1 && area >= lanes &&
         std::ranges::equal(input.strides, dense_strides(input.size)) &&
         Footprint::of(problem.geometry, {}).taps() == area;
}

// Channels that are adjacent, but too few for a vector, stay interleaved in a row.
int64_t channels_in_row(const Volume& volume, int64_t lanes) {
  return volume.has_adjacent_channels() && volume.channels < lanes ? volume.channels : 1;
}

bool suits_rows(const PoolProblem& problem, int64_t lanes) {
  const WindowAxis& axis = problem.geometry.axes[kWidth];
  const int64_t channels = channels_in_row(problem.input, lanes);
  const auto is_dense = [&](const Volume& volume) {
    return (channels == 1 || volume.channel_stride == 1) &&
           (volume.strides[kWidth] == channels || volume.size[kWidth] == 1);
  };
  if (!is_plain(problem) || !is_dense(problem.input) || !is_dense(problem.output)) return false;
  // Narrow outputs are better served by vectors of channels, if there are enough of those.
  if (axis.input * channels < lanes || (axis.output < lanes && problem.input.channels >= lanes)) {
    return false;
  }
  // Every window has a real tap, and the padding, which this kernel reads, costs little.
  const int64_t padding = std::max(axis.step.before, axis.step.after);
  return padding < axis.extent() && axis.step.dilation <= axis.input && padding <= axis.input &&
         axis.input * channels <= kMaxLineFloats;
}

bool pool_planes(Context& context, const PoolProblem& problem, const PoolKernels& kernels) {
  const Volume& input = problem.input;
  const int64_t area = product(input.size);
  const int64_t block = area <= kernels.small_area ? kernels.lanes : 1;
  const int64_t blocks = ceil_div(input.channels, block);
  return share(
      context, {input.images * blocks, block * (area / 6 + 4)}, [&](Range some, std::byte*) {
        for (int64_t image = some.begin / blocks; image * blocks < some.end; ++image) {
          const int64_t first = std::max<int64_t>(some.begin - image * blocks, 0);
          const int64_t end = std::min(some.end - image * blocks, blocks);
          kernels.planes(problem, image, {first * block, std::min(end * block, input.channels)});
        }
      });
}

bool pool_rows(Context& context, const PoolProblem& problem, const PoolKernels& kernels) {
  const WindowAxis& axis = problem.geometry.axes[kWidth];
  const int64_t channels = channels_in_row(problem.input, kernels.lanes);
  // At stride 2 the kernel loads one float past the padding.
  const int64_t pitch =
      round_up((axis.step.before + axis.input + axis.step.after) * channels + 1, kernels.lanes);
  Lines lines{.channels = channels,
              .first = round_up((axis.output + axis.step.before) * channels, kernels.lanes),
              .pitch = pitch,
              .count = std::clamp<int64_t>(line_floats() / pitch, 1, Lines::kMaxCount)};
  const auto bytes = [&] { return (lines.first + lines.count * pitch) * kSizeOf<float>; };
  if (!context.allows(whole_lines(bytes()))) lines.count = 1;

  const Point taps = most_taps(problem.geometry);
  const Checked cycles =
      Checked(taps[kDepth] * taps[kHeight] + taps[kWidth]) * (pitch / kernels.lanes) + 20;
  return share(context, {problem.output.rows(channels).count(), cycles, bytes()},
               [&](Range rows, std::byte* scratch) {
                 kernels.rows(problem, rows, lines, reinterpret_cast<float*>(scratch));
               });
}

}  // namespace

void pool_on_cpu(Context& context, const PoolProblem& problem) {
  const PoolKernels kernels = pool_kernels(problem.pooling.kind);
  const auto mend_if = [&](bool overflowed) {
    if (overflowed && problem.pooling.kind == Kind::kAvg)
      pool_generic(context, problem, Outputs::kNotFinite);
  };
  if (suits_planes(problem, kernels.lanes)) return mend_if(pool_planes(context, problem, kernels));
  if (suits_vectors(problem) && !is_sparse(problem, kernels.lanes)) {
    if (suits_rows(problem, kernels.lanes)) return mend_if(pool_rows(context, problem, kernels));
    Tiles tiles(problem, kernels, Tiles::Pass::kForward);
    if (tiles.are_modest()) return mend_if(tiles.run(context));
  }
  pool_generic(context, problem, Outputs::kAll);
}

void pool_backward_on_cpu(Context& context, const PoolProblem& problem) {
  if (suits_vectors(problem) && most_overlap(problem.geometry) <= kMaxTerms) {
    Tiles tiles(problem, pool_kernels(problem.pooling.kind), Tiles::Pass::kBackward);
    if (tiles.are_modest()) return static_cast<void>(tiles.run(context));
  }
  pool_backward_generic(context, problem);
}

}  // namespace askew::window
