// The forward pass on the GPU: kernel above, launch below.
#include "deform_conv/forward.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/scratch.h"
#include "deform_conv/sampler.cuh"
#include "gemm/implicit_gemm.cuh"
#include "runtime/floats.cuh"
#include "runtime/launch.cuh"
#include "runtime/queue.h"
#include "runtime/relayout.h"

namespace askew::deform_conv {
namespace {

// A tile's outputs. A wide tile spreads the cost of its samples over twice as many.
constexpr int kNarrow = 64;
constexpr int kWide = 128;

// Two blocks on a multiprocessor cover each other's barriers. That leaves a thread 128 registers,
// which is too few for float64, and for 16-bit types where they must do without tensor cores.
template <class T>
constexpr int kResidentBlocks = sizeof(T) == 4 || cuda::kHasTensorCores<T> ? 2 : 1;

template <class T, int kOutputs, bool kFast, bool kByChunks>
__global__ void __launch_bounds__(cuda::kBlockThreads, kResidentBlocks<T>)
    forward_kernel(const __grid_constant__ cuda::Convolution<T> conv, int64_t first_tile,
                   const __grid_constant__ SampledTensors<T> tensors) {
  cuda::implicit_gemm<T, kOutputs, kFast>(conv, first_tile, [&](const cuda::Duty& duty) {
    return Sampler<T, kByChunks>(tensors, conv.layout, duty);
  });
}

// Images are repacked this much at a time, which large second-level caches still hold.
constexpr int64_t kRoundBytes = int64_t{32} << 20;

// The input of one launch, and how the sampler may read it.
struct Round {
  Range images;
  View input;
  bool by_chunks;
};

View images_of(View view, Range images) {
  view.data = view.as<std::byte>() + images.begin * view.strides[0] * size_of(view.dtype);
  view.shape.sizes[0] = images.size();
  return view;
}

View channels_last_at(void* data, View view) {
  const Shape& shape = view.shape;
  view.data = data;
  view.strides = {{shape[1] * shape[2] * shape[3], 1, shape[1] * shape[3], shape[1]}};
  return view;
}

bool is_chunked(const View& input, int64_t lanes) {
  const Nchw<std::byte> map(&input);
  return reinterpret_cast<uintptr_t>(input.data) % cuda::kChunkBytes == 0 &&
         map.channel_stride == 1 && map.image_stride % lanes == 0 && map.row_stride % lanes == 0 &&
         map.column_stride % lanes == 0;
}

template <class T>
Nchw<T> from_image(const View* view, int64_t image) {
  Nchw<T> map(view);
  if (view != nullptr) map.data = map.at(image, 0);
  return map;
}

template <class T, bool kFast>
void launch(cudaStream_t stream, const Problem& problem, const Tensors& tensors,
            const cuda::DeviceFilter& layout, const void* packed, const Round& round,
            int multiprocessors) {
  const cuda::Convolution<T> conv{.layout = layout,
                                  .packed = static_cast<const cuda::Chunk*>(packed),
                                  .output = from_image<T>(&tensors.output, round.images.begin),
                                  .width = problem.x.output,
                                  .pixels_per_image = problem.output_pixels(),
                                  .pixels = round.images.size() * problem.output_pixels()};
  const SampledTensors<T> sampled{
      .input = Nchw<const T>(&round.input),
      .offset = from_image<const T>(&tensors.offset, round.images.begin),
      .mask = from_image<const T>(tensors.mask, round.images.begin),
      .y = problem.y,
      .x = problem.x};
  const auto run = [&](auto kernel, int tile_outputs) {
    cuda::launch_tiles(stream, kernel, conv, tile_outputs, sampled);
  };
  if (!round.by_chunks) return run(forward_kernel<T, kNarrow, kFast, false>, kNarrow);
  if constexpr (sizeof(T) < 8) {
    // Wide tiles must neither be mostly padding nor leave multiprocessors without one.
    const int64_t outputs = problem.filter.outputs;
    const bool filled = 4 * round_up(outputs, kWide) <= 5 * round_up(outputs, kNarrow);
    if (filled && conv.tiles(kWide) >= multiprocessors) {
      return run(forward_kernel<T, kWide, kFast, true>, kWide);
    }
  }
  run(forward_kernel<T, kNarrow, kFast, true>, kNarrow);
}

using Launch = decltype(&launch<float, false>);

Launch launch_for(DType dtype, bool allow_tf32) {
  if (dtype == DType::kFloat32 && allow_tf32) return &launch<float, true>;
  Launch chosen = nullptr;
  cuda::with_device_float_of(dtype, [&](auto type) {
    using T = typename decltype(type)::type;
    chosen = &launch<T, sizeof(T) == 2>;
  });
  return chosen;
}

}  // namespace

std::shared_ptr<void> pack_on_gpu(Context& context, const Setup& setup, const Weights& weights) {
  cuda::Queue& queue = cuda::Queue::of(context);
  const auto layout = cuda::DeviceFilter::of(setup.filter, weights.weight->dtype);
  std::shared_ptr<void> packed = queue.heap().allocate(layout.bytes, "weight");
  // A layer may be used on any stream as soon as it exists.
  queue.run_and_wait("making a layer", [&](cudaStream_t stream) {
    cuda::pack(stream, layout, *weights.weight, weights.bias, packed.get());
  });
  return packed;
}

void forward_on_gpu(Context& context, const Problem& problem, const Tensors& tensors,
                    const Weights& weights) {
  const DType dtype = tensors.input.dtype;
  const auto layout = cuda::DeviceFilter::of(problem.filter, dtype);
  const bool packs = weights.packed == nullptr;
  const bool whole_chunks = layout.piece % layout.lanes == 0;
  const bool in_place = whole_chunks && is_chunked(tensors.input, layout.lanes);

  // Under a limit, fewer images are repacked at a time, and at last none.
  const int64_t image_bytes = problem.channels() * problem.input_pixels() * size_of(dtype);
  int64_t repacked_images = 0;
  if (whole_chunks && !in_place && !problem.is_sparse()) {
    const int64_t most = std::max<int64_t>(kRoundBytes / image_bytes, 1);
    repacked_images = ceil_div(problem.images, ceil_div(problem.images, most));
  }
  ScratchLayout scratch;
  int64_t weights_at = 0;
  for (;; repacked_images /= 2) {
    scratch = {};
    scratch.add(repacked_images * image_bytes);
    weights_at = scratch.add(packs ? layout.bytes : 0);
    if (repacked_images == 0 || context.allows(scratch.bytes())) break;
  }

  const int multiprocessors = cuda::Queue::of(context).multiprocessors();
  const Launch launch_round = launch_for(dtype, problem.allow_tf32);
  cuda::run(context, scratch.bytes(), [&](cudaStream_t stream, std::byte* memory) {
    const void* packed = packs ? memory + weights_at : weights.packed;
    if (packs) cuda::pack(stream, layout, *weights.weight, weights.bias, memory + weights_at);
    const int64_t per_round = repacked_images > 0 ? repacked_images : problem.images;
    for (int64_t first = 0; first < problem.images; first += per_round) {
      const Range images{first, std::min(first + per_round, problem.images)};
      Round round{images, images_of(tensors.input, images), in_place};
      if (repacked_images > 0) {
        cuda::to_channels_last(stream, round.input, memory);
        round = {images, channels_last_at(memory, round.input), true};
      }
      launch_round(stream, problem, tensors, layout, packed, round, multiprocessors);
    }
  });
}

}  // namespace askew::deform_conv
