// The gradients on the CPU: up to three passes, which take turns with the scratch memory.
#include "deform_conv/backward.h"

#include <algorithm>
#include <optional>

#include "conv/bias_gradient.h"
#include "conv/weight_schedule.h"
#include "deform_conv/band_schedule.h"
#include "deform_conv/patch_sampler.h"
#include "gemm/weights.h"

namespace askew::deform_conv {

void backward_on_cpu(Context& context, const Problem& problem, const Operands& operands,
                     const Gradients& gradients) {
  Executor& executor = context.executor();
  const int64_t budget = context.scratch_budget();
  const conv::Update update{.scale = gradients.scale, .accumulate = gradients.accumulate};

  std::optional<BandSchedule> bands;
  if (gradients.input != nullptr || gradients.offset != nullptr || gradients.mask != nullptr) {
    bands.emplace(executor, problem, operands, gradients, budget);
  }
  const PatchSampler sampler(problem, operands);
  std::optional<conv::WeightSchedule> weights;
  if (gradients.weight != nullptr) {
    weights.emplace(executor, problem, sampler, operands.input, operands.grad_output, budget);
  }
  std::optional<conv::BiasSums> bias;
  if (gradients.bias != nullptr) bias.emplace(operands.grad_output);

  const auto bytes_of = [](const auto& pass) { return pass ? pass->bytes() : 0; };
  context.run(
      std::max({bytes_of(bands), bytes_of(weights), bytes_of(bias)}), [&](std::byte* scratch) {
        if (bands) bands->run(executor, scratch);
        if (weights) {
          weights->run(executor, scratch,
                       gemm::split_groups(*gradients.weight, problem.filter.groups), update);
        }
        if (bias) bias->run(executor, scratch, *gradients.bias, update);
      });
}

}  // namespace askew::deform_conv
