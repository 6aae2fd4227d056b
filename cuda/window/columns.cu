// Volumes to columns, and back.
#include <cstdint>

#include "runtime/launch.cuh"
#include "runtime/queue.h"
#include "window/back_ends.h"
#include "window/formulas.h"
#include "window/readers.cuh"

namespace askew::window {
namespace {

// A thread copies the taps of one output that lie in one row, so that they share its divisions.
// The points of `rows` are those of the kernel, with a width of 1.
template <class Word>
__global__ void __launch_bounds__(cuda::kBlockThreads)
    to_columns_kernel(const __grid_constant__ ColumnsProblem problem, const Grid rows,
                      int64_t count) {
  const PerAxis<WindowAxis>& axes = problem.geometry.axes;
  for (int64_t i = cuda::first_thread(); i < count; i += cuda::all_threads()) {
    int64_t rest = i;
    const Point output = take_point(rest, problem.columns.size);
    const Site row = rows.site(rest);
    const int64_t z = position_of(axes[kDepth], output[kDepth], row.point[kDepth]);
    const int64_t y = position_of(axes[kHeight], output[kHeight], row.point[kHeight]);
    const bool is_inside = z >= 0 && z < axes[kDepth].input && y >= 0 && y < axes[kHeight].input;
    Word* const to = problem.columns.at<Word>({row.image, row.channel, output}) +
                     dot(row.point, problem.tap_strides);
    for (int64_t tap = 0; tap < problem.kernel[kWidth]; ++tap) {
      const int64_t x = position_of(axes[kWidth], output[kWidth], tap);
      to[tap * problem.tap_strides[kWidth]] =
          is_inside && x >= 0 && x < axes[kWidth].input
              ? *problem.volume.at<const Word>({row.image, row.channel, {{z, y, x}}})
              : Word{0};
    }
  }
}

template <class T>
__global__ void __launch_bounds__(cuda::kBlockThreads, 2)
    from_columns_kernel(const __grid_constant__ ColumnsProblem problem, const Grid inputs,
                        const __grid_constant__ Readers readers) {
  for (int64_t i = cuda::first_thread(); i < inputs.count(); i += cuda::all_threads()) {
    const Site site = inputs.site(i);
    Sum<RealOf<T>> sum;
    readers.for_each(site.point, [&](const Point& output, const Point& tap) {
      sum.add(load<RealOf<T>>(problem.columns.at<const T>({site.image, site.channel, output}) +
                              dot(tap, problem.tap_strides)));
    });
    *problem.volume.at<T>(site) = static_cast<T>(sum.value());
  }
}

}  // namespace

void to_columns_on_gpu(Context& context, const ColumnsProblem& problem) {
  const Grid rows{.images = problem.volume.images,
                  .channels = problem.volume.channels,
                  .size = {{problem.kernel[kDepth], problem.kernel[kHeight], 1}},
                  .channels_inner = false};
  const int64_t count = rows.count() * product(problem.columns.size);
  cuda::run(context, 0, [&](cudaStream_t stream, std::byte* /*scratch*/) {
    with_word_of(problem.dtype, [&](auto word) {
      if constexpr (sizeof(word) > 1) {
        cuda::launch_threads(stream, count, to_columns_kernel<decltype(word)>, problem, rows,
                             count);
      }
    });
  });
}

void from_columns_on_gpu(Context& context, const ColumnsProblem& problem) {
  const Grid inputs = problem.volume.grid();
  cuda::run(context, 0, [&](cudaStream_t stream, std::byte* /*scratch*/) {
    with_float_of(problem.dtype, [&](auto type) {
      cuda::launch_threads(stream, inputs.count(), from_columns_kernel<decltype(type)>, problem,
                           inputs, Readers(problem.geometry));
    });
  });
}

}  // namespace askew::window
