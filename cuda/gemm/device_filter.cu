#include "gemm/device_filter.h"

#include <cinttypes>
#include <numeric>

#include "base/error.h"
#include "gemm/chunk.cuh"
#include "gemm/weights.h"
#include "runtime/launch.cuh"

namespace askew::cuda {
namespace {

template <class Word>
__global__ void __launch_bounds__(kBlockThreads)
    pack_kernel(const DeviceFilter layout, const gemm::FilterView<const Word> weight,
                const Word* bias, int64_t bias_stride, Chunk* __restrict__ packed) {
  const gemm::Filter& filter = layout.filter;
  for (int64_t i = first_thread(); i < layout.chunks; i += all_threads()) {
    const Slot slot = Slot::at(i, filter.outputs, layout.steps);
    const DeviceFilter::Place place = layout.place_of(slot.depth);
    const Word* from =
        weight.group(slot.group)
            .at(slot.output, place.input, place.tap / filter.width, place.tap % filter.width);
    packed[i] = load_chunk(from, {false, weight.first.channel_stride, place.count});
    if (slot.depth == 0) {
      const int64_t output = slot.group * filter.outputs + slot.output;
      reinterpret_cast<Word*>(packed + layout.chunks)[output] =
          bias != nullptr ? bias[output * bias_stride] : Word{0};
    }
  }
}

// `inputs` and `width` are the weight's.
template <class Word>
__global__ void __launch_bounds__(kBlockThreads)
    pack_transposed_kernel(const DeviceFilter layout, const gemm::FilterView<const Word> weight,
                           int64_t inputs, int64_t width, Chunk* __restrict__ packed) {
  for (int64_t i = first_thread(); i < layout.chunks; i += all_threads()) {
    const Slot slot = Slot::at(i, layout.filter.outputs, layout.steps);
    const DeviceFilter::Place place = layout.place_of(slot.depth);
    const int64_t tap = slot.output / inputs;
    const Word* from =
        weight.group(slot.group).at(place.input, slot.output % inputs, tap / width, tap % width);
    packed[i] = load_chunk(from, {false, weight.first.image_stride, place.count});
  }
}

}  // namespace

DeviceFilter DeviceFilter::of(const gemm::Filter& filter, DType dtype) {
  // Kernels count both in 32 bits, to save registers.
  constexpr int64_t kMaxDepth = int64_t{1} << 30;
  if (filter.groups * filter.depth() > kMaxDepth) {
    fail(Code::kUnsupported,
         "weight: expected at most %" PRId64 " input channels times taps on CUDA, got %" PRId64,
         kMaxDepth, filter.groups * filter.depth());
  }
  const int64_t lanes = kChunkBytes / size_of(dtype);
  const int64_t piece = std::gcd(filter.inputs, filter.section);
  const int64_t chunks_per_tap = ceil_div(piece, lanes);
  const int64_t steps =
      ceil_div(filter.inputs / piece * filter.taps() * chunks_per_tap, kStepChunks);
  const int64_t outputs = filter.groups * filter.outputs;
  const Checked chunks = Checked(outputs) * steps * kStepChunks;
  return {.filter = filter,
          .lanes = static_cast<int32_t>(lanes),
          .piece = static_cast<int32_t>(piece),
          .chunks_per_tap = static_cast<int32_t>(chunks_per_tap),
          .steps = static_cast<int32_t>(steps),
          .chunks = chunks.value(),
          .bytes = (chunks * kChunkBytes + outputs * size_of(dtype)).value()};
}

void pack(cudaStream_t stream, const DeviceFilter& layout, const View& weight, const View* bias,
          void* packed) {
  with_float_word_of(weight.dtype, [&](auto word) {
    using Word = decltype(word);
    launch_threads(stream, layout.chunks, pack_kernel<Word>, layout,
                   gemm::FilterView<const Word>(weight),
                   bias != nullptr ? bias->as<const Word>() : nullptr,
                   bias != nullptr ? bias->strides[0] : 0, static_cast<Chunk*>(packed));
  });
}

gemm::Filter transposed(const gemm::Filter& filter) {
  return {.groups = filter.groups,
          .outputs = filter.depth(),
          .inputs = filter.outputs,
          .height = 1,
          .width = 1,
          .section = filter.groups * filter.outputs};
}

void pack_transposed(cudaStream_t stream, const DeviceFilter& layout, const View& weight,
                     void* packed) {
  with_float_word_of(weight.dtype, [&](auto word) {
    using Word = decltype(word);
    launch_threads(stream, layout.chunks, pack_transposed_kernel<Word>, layout,
                   gemm::FilterView<const Word>(weight), weight.shape[2], weight.shape[4],
                   static_cast<Chunk*>(packed));
  });
}

}  // namespace askew::cuda
