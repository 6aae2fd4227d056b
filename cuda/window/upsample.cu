// Nearest upsampling.
#include <cstdint>

#include "runtime/launch.cuh"
#include "runtime/queue.h"
#include "window/back_ends.h"

namespace askew::window {
namespace {

// A thread writes one column of an input element's block. So a warp's stores are adjacent, and the
// block's rows share one load. `columns` has the input's depth and height, and the output's width.
template <class Word>
__global__ void __launch_bounds__(cuda::kBlockThreads)
    upsample_kernel(const __grid_constant__ UpsampleProblem problem, const Grid columns) {
  const Point& factors = problem.factors;
  for (int64_t i = cuda::first_thread(); i < columns.count(); i += cuda::all_threads()) {
    Site from = columns.site(i);
    Site corner = from;
    from.point[kWidth] /= factors[kWidth];
    corner.point[kDepth] *= factors[kDepth];
    corner.point[kHeight] *= factors[kHeight];
    const Word word = *problem.input.at<const Word>(from);
    Word* const to = problem.output.at<Word>(corner);
    for (int64_t z = 0; z < factors[kDepth]; ++z) {
      for (int64_t y = 0; y < factors[kHeight]; ++y) {
        to[dot({{z, y, 0}}, problem.output.strides)] = word;
      }
    }
  }
}

}  // namespace

void upsample_on_gpu(Context& context, const UpsampleProblem& problem) {
  Grid columns = problem.output.grid();
  columns.size[kDepth] = problem.input.size[kDepth];
  columns.size[kHeight] = problem.input.size[kHeight];
  cuda::run(context, 0, [&](cudaStream_t stream, std::byte* /*scratch*/) {
    with_word_of(problem.dtype, [&](auto word) {
      if constexpr (sizeof(word) > 1) {
        cuda::launch_threads(stream, columns.count(), upsample_kernel<decltype(word)>, problem,
                             columns);
      }
    });
  });
}

}  // namespace askew::window
