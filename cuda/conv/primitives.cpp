// The ordinary convolution's steps on the GPU: the shared ones, with no offsets.
#include "conv/primitives.h"

#include "conv/device_steps.h"
#include "runtime/queue.h"
#include "runtime/relayout.h"

namespace askew::conv::gpu {
namespace {

SampledForward sampled(const Forward& step) {
  return {step.problem, {.input = step.input}, step.weights, step.output};
}

SampledGradient sampled(const WeightGradient& step) {
  return {step.problem, {.input = step.input}, step.grad_output, step.grad_weight};
}

SampledGradient sampled(const BiasGradient& step) {
  return SampledGradient::of_bias(step.grad_output, step.grad_bias, 1, false);
}

}  // namespace

int64_t packed_bytes(const Packing& packing) { return packed_bytes(packing.filter, packing.dtype); }

void pack(Context& context, const Packing& packing, const Weights& weights, std::byte* packed) {
  pack(stream_of(context), packing.filter, weights, packed);
}

int64_t plan(Context& context, const Forward& step, int64_t budget) {
  return plan(context, sampled(step), budget);
}

void run(Context& context, const Forward& step, Memory scratch) {
  run(context, sampled(step), scratch);
}

int64_t plan(Context& context, const WeightGradient& step, int64_t budget) {
  return plan(context, sampled(step), budget);
}

void run(Context& context, const WeightGradient& step, Memory scratch) {
  run(context, sampled(step), scratch);
}

int64_t plan(Context& context, const BiasGradient& step, int64_t budget) {
  return plan(context, sampled(step), budget);
}

void run(Context& context, const BiasGradient& step, Memory scratch) {
  run(context, sampled(step), scratch);
}

void fill(Context& context, const View& output, const View* bias) {
  if (bias == nullptr) return cuda::clear(stream_of(context), output);
  View source = output;
  source.data = bias->data;
  source.strides = {{0, bias->strides[0], 0, 0}};
  cuda::relayout(stream_of(context), source, output);
}

// Tensor cores would round anything wider to this before they multiplied it.
DType intermediate_dtype(DType dtype) { return dtype; }

void execute(Context& context, int64_t bytes, Work work) {
  cuda::run(context, bytes,
            [&](cudaStream_t /*stream*/, std::byte* memory) { work.call(work.state, memory); });
}

std::shared_ptr<void> prepare(Context& context, int64_t bytes, Work work) {
  cuda::Queue& queue = cuda::Queue::of(context);
  std::shared_ptr<void> memory = queue.heap().allocate(bytes, "weight");
  // A layer may be used on any stream as soon as it exists.
  queue.run_and_wait("making a layer", [&](cudaStream_t /*stream*/) {
    work.call(work.state, static_cast<std::byte*>(memory.get()));
  });
  return memory;
}

}  // namespace askew::conv::gpu
