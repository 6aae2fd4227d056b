#include "conv/sequence.h"

#include <algorithm>

#include "base/copy.h"
#include "base/memory.h"
#include "base/reals.h"
#include "base/scratch.h"
#include "base/views.h"

namespace askew::conv {

Sequence::Sequence(Context& context, int64_t kept_bytes)
    : context_(context),
      planning_(true),
      kept_(reinterpret_cast<std::byte*>(kCacheLine)),  // NOLINT(performance-no-int-to-ptr)
      scratch_{nullptr, std::max<int64_t>(context.scratch_budget() - kept_bytes, 0)} {}

void Sequence::pack(const Packing& packing, const Weights& weights, std::byte* packed) {
  if (!planning_) (device().is_cuda() ? gpu::pack : cpu::pack)(context_, packing, weights, packed);
}

void Sequence::fill(const View& output, const View* bias) {
  if (!planning_) (device().is_cuda() ? gpu::fill : cpu::fill)(context_, output, bias);
}

int64_t packed_bytes(Device device, const Packing& packing) {
  ScratchLayout layout;
  layout.add((device.is_cuda() ? gpu::packed_bytes : cpu::packed_bytes)(packing));
  return layout.bytes();
}

DType intermediate_dtype(Device device, DType dtype) {
  return (device.is_cuda() ? gpu::intermediate_dtype : cpu::intermediate_dtype)(dtype);
}

void write_zeros(Context& context, Views views) {
  Sequence::perform(context, 0, [&](Sequence& sequence) {
    for (const View* view : views) {
      if (view != nullptr) sequence.fill(view->shape.rank == 1 ? as_pixel(*view) : *view, nullptr);
    }
  });
}

// The CPU's steps that need no kernel.
namespace cpu {

void fill(Context& context, const View& output, const View* bias) {
  if (bias == nullptr) return clear_on_host(context.executor(), output);
  View source = output;
  source.data = bias->data;
  source.strides = {{0, bias->strides[0], 0, 0}};
  copy_on_host(context.executor(), source, output);
}

DType intermediate_dtype(DType dtype) { return real_dtype(dtype); }

void execute(Context& context, int64_t bytes, Work work) {
  context.run(bytes, [&](std::byte* memory) { work.call(work.state, memory); });
}

std::shared_ptr<void> prepare(Context& /*context*/, int64_t bytes, Work work) {
  const auto buffer = std::make_shared<HostBuffer>(bytes, "weight");
  work.call(work.state, buffer->data());
  return {buffer, buffer->data()};
}

}  // namespace cpu
}  // namespace askew::conv
