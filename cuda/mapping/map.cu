// Shapes through matrices, with a thread for each point or box.
#include "mapping/formulas.h"
#include "mapping/mapping.h"
#include "runtime/launch.cuh"
#include "runtime/queue.h"

namespace askew::mapping {
namespace {

__global__ void map_kernel(const __grid_constant__ Mapping mapping) {
  for (int64_t item = cuda::first_thread(); item < mapping.items; item += cuda::all_threads()) {
    const int64_t row = item / mapping.row_items;
    mapping.move(mapping.matrix(row), row, item - row * mapping.row_items);
  }
}

}  // namespace

void map_on_gpu(Context& context, const Mapping& mapping) {
  cuda::run(context, 0, [&](cudaStream_t stream, std::byte* /*scratch*/) {
    cuda::launch_threads(stream, mapping.items, map_kernel, mapping);
  });
}

}  // namespace askew::mapping
