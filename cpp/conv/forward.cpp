// The CPU's forward step: chooses a pass, and fits it and its weights into the scratch memory.
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/scratch.h"
#include "conv/dense.h"
#include "conv/depthwise.h"
#include "conv/depthwise_filter.h"
#include "conv/primitives.h"
#include "gemm/pack.h"

namespace askew::conv::cpu {
namespace {

// Calls use(pass, where the weights go, bytes in all) with as many workers as the budget allows.
template <class Pass, class Use>
void with_fitting(const Context& context, const Forward& step, int64_t budget, const Use& use) {
  const int64_t weight_bytes = step.weights.packed == nullptr ? packed_bytes(step.packing) : 0;
  for (int workers = context.executor().workers_for(Pass::cycles(step.problem));; --workers) {
    const Pass pass = Pass::fitting(step, workers, budget - weight_bytes);
    ScratchLayout layout;
    layout.add(pass.scratch_bytes());
    const int64_t weights_at = layout.add(weight_bytes);
    if (workers == 1 || layout.bytes() <= budget) return use(pass, weights_at, layout.bytes());
  }
}

// A batch of single pixels, as in a fully connected layer, becomes one row of pixels, which then
// share their way through the weights.
Forward with_batch_as_row(Forward step) {
  Problem& problem = step.problem;
  const auto is_point = [](const WindowAxis& axis) {
    return axis.input == 1 && axis.kernel == 1 && axis.output == 1 && axis.step.before == 0;
  };
  if (!is_point(problem.y) || !is_point(problem.x) || problem.images > WindowAxis::kMaxPaddedSize) {
    return step;
  }
  problem.x = {.input = problem.images, .kernel = 1, .output = problem.images, .step = {}};
  problem.images = 1;
  for (View* view : {&step.input, &step.output}) {
    std::swap(view->shape.sizes[0], view->shape.sizes[3]);
    std::swap(view->strides[0], view->strides[3]);
  }
  return step;
}

template <class Use>
void with_pass(const Context& context, const Forward& given, int64_t budget, const Use& use) {
  const Forward step = with_batch_as_row(given);
  if (DepthwisePass::suits(step.packing.filter)) {
    with_fitting<DepthwisePass>(context, step, budget, use);
  } else {
    with_fitting<DensePass>(context, step, budget, use);
  }
}

}  // namespace

int64_t packed_bytes(const Packing& packing) {
  return DepthwisePass::suits(packing.filter)
             ? DepthwiseLayout(packing.filter, packing.dtype).bytes
             : gemm::PackedLayout(packing.filter, packing.dtype).bytes;
}

void pack(Context& context, const Packing& packing, const Weights& weights, std::byte* packed) {
  if (DepthwisePass::suits(packing.filter)) {
    pack_depthwise(packing.filter, *weights.weight, weights.bias, packed);
  } else {
    gemm::pack(context.executor(), packing.filter, *weights.weight, weights.bias, packed);
  }
}

int64_t plan(Context& context, const Forward& step, int64_t budget) {
  int64_t needed = 0;
  with_pass(context, step, budget,
            [&](const auto& /*pass*/, int64_t /*weights_at*/, int64_t bytes) { needed = bytes; });
  return needed;
}

void run(Context& context, const Forward& step, Memory scratch) {
  with_pass(context, step, scratch.bytes, [&](const auto& pass, int64_t weights_at, int64_t) {
    const void* weights = step.weights.packed;
    if (weights == nullptr) {
      pack(context, step.packing, step.weights, scratch.data + weights_at);
      weights = scratch.data + weights_at;
    }
    pass.run(context.executor(), weights, scratch.data);
  });
}

}  // namespace askew::conv::cpu
