// The gradients on the GPU: up to three steps, which take turns with the scratch memory.
#include "deform_conv/backward.h"

#include <algorithm>
#include <cstddef>

#include "conv/device_steps.h"
#include "deform_conv/device_scatter.h"
#include "gemm/weights.h"
#include "runtime/queue.h"

namespace askew::deform_conv {

void backward_on_gpu(Context& context, const Problem& problem, const Operands& operands,
                     const Gradients& gradients) {
  namespace gpu = conv::gpu;
  const auto source = gpu::Source::of(operands.input, operands.offset, operands.mask);
  const int64_t groups = problem.filter.groups;
  const auto or_absent = [](const View* view) { return view != nullptr ? *view : View{}; };

  const auto for_each_step = [&](const auto& visit) {
    if (gradients.input != nullptr || gradients.offset != nullptr || gradients.mask != nullptr) {
      visit(gpu::Scatter{
          problem,
          source,
          operands.grad_output,
          gemm::split_groups(operands.weight, groups),
          {or_absent(gradients.input), or_absent(gradients.offset), or_absent(gradients.mask)}});
    }
    if (gradients.weight != nullptr) {
      visit(gpu::SampledGradient{problem, source, operands.grad_output,
                                 gemm::split_groups(*gradients.weight, groups), gradients.scale,
                                 gradients.accumulate});
    }
    if (gradients.bias != nullptr) {
      visit(gpu::SampledGradient::of_bias(operands.grad_output, *gradients.bias, gradients.scale,
                                          gradients.accumulate));
    }
  };

  const int64_t budget = context.scratch_budget();
  int64_t bytes = 0;
  for_each_step(
      [&](const auto& step) { bytes = std::max(bytes, gpu::plan(context, step, budget)); });
  cuda::run(context, bytes, [&](cudaStream_t /*stream*/, std::byte* memory) {
    for_each_step([&](const auto& step) { gpu::run(context, step, {memory, bytes}); });
  });
}

}  // namespace askew::deform_conv
