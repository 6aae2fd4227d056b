// The forward pass as a product, pixels by taps and channels by outputs: kernel above, plan below.
#include <cstddef>
#include <cstdint>

#include "base/scratch.h"
#include "conv/device_steps.h"
#include "conv/sampler.cuh"
#include "conv/small_groups.h"
#include "gemm/implicit_gemm.cuh"
#include "runtime/queue.h"
#include "runtime/relayout.h"

namespace askew::conv::gpu {
namespace {

template <class T>
struct Arguments {
  cuda::DeviceFilter layout;
  cuda::Packed packed;
  SampledTensors<T> tensors;
  bool by_chunks;  // Always, with wide tiles.
  Nchw<T> output;
  Pixels pixels;
};

template <class Method>
struct SharedMemory {
  cuda::TileMemory<Method> tile;
  // What only the end needs waits here, and leaves the loop its registers.
  typename Method::Element* pixels[cuda::kTilePixels];  // In the output's channel 0, or null.
  int64_t first_output;
};

// Adds the biases and writes the tile, with neighbouring threads on neighbouring addresses.
template <class Method, class T>
__device__ inline void write_tile(const Arguments<T>& arguments, const SharedMemory<Method>& shared,
                                  int outputs) {
  constexpr int kOutputs = Method::kOutputs;
  const int64_t first_output = shared.first_output;
  const int64_t channel_stride = arguments.output.channel_stride;
  const T* bias =
      reinterpret_cast<const T*>(arguments.packed.chunks + arguments.layout.chunks) + first_output;
  const bool channels_last = channel_stride == 1 && outputs > 1;
#pragma unroll 4
  for (int i = cuda::thread_in_block(); i < kOutputs * cuda::kTilePixels;
       i += cuda::kBlockThreads) {
    const int o = channels_last ? i % kOutputs : i / cuda::kTilePixels;
    const int p = channels_last ? i / kOutputs : i % cuda::kTilePixels;
    T* const pixel = shared.pixels[p];
    if (o >= outputs || pixel == nullptr) continue;
    pixel[(first_output + o) * channel_stride] =
        cuda::narrow<T>(shared.tile.sums.values[o][p] + cuda::widen(bias[o]));
  }
}

template <class Method, class T = typename Method::Element>
__global__ void __launch_bounds__(cuda::kBlockThreads, Method::kResidentBlocks)
    forward_kernel(int64_t first_tile, const __grid_constant__ Arguments<T> arguments) {
  __shared__ SharedMemory<Method> shared;
  const cuda::Packed& packed = arguments.packed;
  const cuda::Tile tile = packed.tile(first_tile + cuda::first_block(), Method::kOutputs);
  const int row = cuda::AlongDepth::row();
  const int64_t index = tile.left * cuda::kTilePixels + row;
  const bool idle = index >= arguments.pixels.count;
  const Pixel pixel = arguments.pixels[index];
  if (cuda::AlongDepth::chunk() == 0) {
    shared.pixels[row] = idle ? nullptr : pixel.in(arguments.output);
    if (row == 0) shared.first_output = tile.group * packed.outputs + tile.first_output;
  }
  PixelSampler<T> sampler(arguments.tensors, Method::kOutputs == cuda::kWide || arguments.by_chunks,
                          arguments.layout, tile.group, pixel, idle);
  cuda::implicit_gemm(shared.tile, sampler, packed, tile, {0, packed.steps});
  write_tile(arguments, shared, tile.outputs);
}

void multiply(Context& context, const Problem& problem, const cuda::DeviceFilter& layout,
              const void* weights, const Source& source, const View& output) {
  const auto packed = cuda::Packed::of(layout, weights);
  const Pixels pixels = Pixels::of(output);
  const auto tiles = [&](int tile_outputs) {
    return packed.tiles(tile_outputs) * ceil_div(pixels.count, cuda::kTilePixels);
  };
  const bool by_chunks = is_chunked(source.input, layout.piece);
  const bool wide = by_chunks && packed.suits_wide_tiles(output.dtype) &&
                    tiles(cuda::kWide) >= cuda::Queue::of(context).multiprocessors();
  const int width = wide ? cuda::kWide : cuda::kNarrow;
  cuda::with_product(output.dtype, problem.allow_tf32, width, [&](auto method) {
    using T = typename decltype(method)::Element;
    cuda::launch_tiles(stream_of(context), tiles(width), forward_kernel<decltype(method)>,
                       Arguments<T>{layout, packed, SampledTensors<T>::of(problem, source),
                                    by_chunks, Nchw<T>(&output), pixels});
  });
}

// Scratch memory holds the repacked images, and then the weights unless a layer has them.
struct Plan {
  int64_t repacked_images = 0;
  int64_t weights_at = 0;
  int64_t bytes = 0;
};

// Under a limit, fewer images are repacked at a time, and at last none.
Plan choose(const SampledForward& step, int64_t budget) {
  const Problem& problem = step.problem;
  const DType dtype = step.output.dtype;
  const int64_t piece = cuda::DeviceFilter::of(problem.filter, dtype).piece;
  const bool may_repack = !has_small_groups(problem.filter) && !problem.is_sparse();
  const int64_t image = may_repack ? repacking_bytes(step.source.input, piece) : 0;
  const int64_t weights = step.weights.packed == nullptr ? packed_bytes(problem.filter, dtype) : 0;
  for (int64_t images = image > 0 ? images_per_round(problem.images, image) : 0;; images /= 2) {
    ScratchLayout scratch;
    scratch.add(Checked(images) * image);
    const int64_t weights_at = scratch.add(weights);
    if (images == 0 || scratch.bytes() <= budget) return {images, weights_at, scratch.bytes()};
  }
}

}  // namespace

int64_t packed_bytes(const gemm::Filter& filter, DType dtype) {
  const auto layout = cuda::DeviceFilter::of(filter, dtype);  // Its limits hold for all filters.
  return has_small_groups(filter) ? Bundles::of(filter, dtype).packed_bytes() : layout.bytes;
}

void pack(cudaStream_t stream, const gemm::Filter& filter, const Weights& weights, void* packed) {
  if (has_small_groups(filter)) return pack_small_groups(stream, filter, weights, packed);
  cuda::pack(stream, cuda::DeviceFilter::of(filter, weights.weight->dtype), *weights.weight,
             weights.bias, packed);
}

int64_t plan(Context& /*context*/, const SampledForward& step, int64_t budget) {
  return choose(step, budget).bytes;
}

void run(Context& context, const SampledForward& step, Memory scratch) {
  cudaStream_t stream = stream_of(context);
  const Problem& problem = step.problem;
  const Plan plan = choose(step, scratch.bytes);
  const void* weights = step.weights.packed;
  if (weights == nullptr) {
    pack(stream, problem.filter, step.weights, scratch.data + plan.weights_at);
    weights = scratch.data + plan.weights_at;
  }
  if (has_small_groups(problem.filter)) return convolve_small_groups(stream, step, weights);

  const auto layout = cuda::DeviceFilter::of(problem.filter, step.output.dtype);
  const bool repacks = plan.repacked_images > 0;
  for_each_round(
      problem.images, repacks ? plan.repacked_images : problem.images, [&](Range images) {
        Source source = step.source.part(images);
        if (repacks) source.input = cuda::to_channels_last(stream, source.input, scratch.data);
        multiply(context, problem, layout, weights, source, images_of(step.output, images));
      });
}

}  // namespace askew::conv::gpu
