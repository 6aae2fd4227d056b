// The forward pass on the GPU, whose kernels ordinary convolution shares.
#include "deform_conv/forward.h"

#include <cstddef>

#include "conv/device_steps.h"
#include "conv/sequence.h"
#include "gemm/weights.h"
#include "runtime/queue.h"

namespace askew::deform_conv {

namespace gpu = conv::gpu;

std::shared_ptr<void> pack_on_gpu(Context& context, const Setup& setup, const Weights& weights) {
  const View weight = gemm::split_groups(*weights.weight, setup.filter.groups);
  const int64_t bytes = gpu::packed_bytes(setup.filter, weight.dtype);
  return conv::Sequence::prepare(context, bytes, [&](const conv::Sequence& sequence) {
    gpu::pack(gpu::stream_of(context), setup.filter, {.weight = &weight, .bias = weights.bias},
              sequence.kept());
  });
}

void forward_on_gpu(Context& context, const Problem& problem, const Tensors& tensors,
                    const Weights& weights) {
  const View weight = weights.packed == nullptr
                          ? gemm::split_groups(*weights.weight, problem.filter.groups)
                          : View{};
  const gpu::SampledForward step{
      .problem = problem,
      .source = gpu::Source::of(tensors.input, tensors.offset, tensors.mask),
      .weights = {weights.packed, &weight, weights.bias},
      .output = tensors.output};
  const int64_t bytes = gpu::plan(context, step, context.scratch_budget());
  cuda::run(context, bytes, [&](cudaStream_t /*stream*/, std::byte* memory) {
    gpu::run(context, step, {memory, bytes});
  });
}

}  // namespace askew::deform_conv
