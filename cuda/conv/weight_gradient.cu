// The weight's gradient as a product: taps and channels, by pixels, by outputs. The output's
// gradient is packed as if it were the filter. So few tiles could not fill a device, and so the
// pixels are cut into slices, whose sums a last kernel adds in order.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/scratch.h"
#include "conv/device_steps.h"
#include "conv/sampler.cuh"
#include "conv/small_groups.h"
#include "gemm/implicit_gemm.cuh"
#include "gemm/weights.h"
#include "runtime/queue.h"
#include "runtime/relayout.h"

namespace askew::conv::gpu {
namespace {

// Packs a `range` of pixels, filled up with zeros to whole steps.
template <class Word>
__global__ void __launch_bounds__(cuda::kBlockThreads)
    pack_kernel(const Nchw<const Word> gradient, const Pixels pixels, const Range range,
                const cuda::Packed layout, int64_t chunks, cuda::Chunk* __restrict__ packed) {
  using Lanes = cuda::Lanes<Word>;
  for (int64_t i = cuda::first_thread(); i < chunks; i += cuda::all_threads()) {
    const auto slot = cuda::Slot::at(i, layout.outputs, layout.steps);
    const int64_t first = range.begin + int64_t{slot.depth} * Lanes::kCount;
    Pixel pixel = pixels[first];
    Lanes lanes{};
#pragma unroll
    for (int k = 0; k < Lanes::kCount; ++k) {
      if (first + k >= range.end) continue;
      lanes.values[k] = *pixel.in(gradient, slot.group * layout.outputs + slot.output);
      pixels.advance(pixel, 1);
    }
    packed[i] = lanes.chunk();
  }
}

template <class T>
struct Arguments {
  cuda::DeviceFilter layout;
  cuda::Packed packed;
  SampledTensors<T> tensors;
  bool by_chunks;  // Always, with wide tiles.
  Pixels pixels;
  Range range;
  int64_t depth_tiles;
  int64_t slices;
  RealOf<T>* sums;  // [slice][G][O][tap][I]
  bool adds;        // To the sums of earlier ranges.
};

template <class Method>
struct SharedMemory {
  cuda::TileMemory<Method> tile;
  // What only the end needs waits here, and leaves the loop its registers.
  int64_t first_sum;
  int32_t first_chunk;
};

template <class Method, class T>
__device__ inline void write_tile(const Arguments<T>& arguments, const SharedMemory<Method>& shared,
                                  int outputs) {
  const gemm::Filter& filter = arguments.layout.filter;
  const int lane = cuda::thread_in_block() % cuda::Lanes<T>::kCount;
  const int chunk = cuda::thread_in_block() % cuda::kTilePixels / cuda::Lanes<T>::kCount;
  const auto place = arguments.layout.place_of(shared.first_chunk + chunk);
  if (lane >= place.count) return;
  auto* const sums =
      arguments.sums + (shared.first_sum + place.tap * filter.inputs + place.input + lane);
  const int row = cuda::AcrossDepth<T>::row(chunk, lane);
#pragma unroll 4
  for (int o = cuda::thread_in_block() / cuda::kTilePixels; o < outputs;
       o += cuda::kBlockThreads / cuda::kTilePixels) {
    auto& sum = sums[o * filter.depth()];
    sum = (arguments.adds ? sum : 0) + shared.tile.sums.values[o][row];
  }
}

template <class Method, class T = typename Method::Element>
__global__ void __launch_bounds__(cuda::kBlockThreads, Method::kResidentBlocks)
    gradient_kernel(int64_t first_tile, const __grid_constant__ Arguments<T> arguments) {
  using Sampler = TapSampler<T>;
  __shared__ SharedMemory<Method> shared;
  const cuda::Packed& packed = arguments.packed;
  const gemm::Filter& filter = arguments.layout.filter;
  const cuda::Tile tile = packed.tile(first_tile + cuda::first_block(), Method::kOutputs);
  const auto first_chunk =
      static_cast<int32_t>(tile.left % arguments.depth_tiles) * Sampler::kChunks;
  const int64_t slice = tile.left / arguments.depth_tiles;
  if (cuda::thread_in_block() == 0) {
    const int64_t output =
        (slice * filter.groups + tile.group) * filter.outputs + tile.first_output;
    shared.first_sum = output * filter.depth();
    shared.first_chunk = first_chunk;
  }
  const Range steps = even_part(packed.steps, arguments.slices, slice);
  Sampler sampler(arguments.tensors, Method::kOutputs == cuda::kWide || arguments.by_chunks,
                  arguments.pixels, filter, tile.group,
                  arguments.layout.place_of(first_chunk + Sampler::chunk()),
                  {arguments.range.begin + steps.begin * Sampler::kStepDepth, arguments.range.end});
  cuda::implicit_gemm(shared.tile, sampler, packed, tile, steps);
  write_tile(arguments, shared, tile.outputs);
}

template <class T>
__global__ void __launch_bounds__(cuda::kBlockThreads)
    total_kernel(const gemm::Filter filter, const RealOf<T>* __restrict__ sums, int64_t slices,
                 double scale, bool accumulate, const gemm::FilterView<T> gradient) {
  const int64_t weights = filter.groups * filter.outputs * filter.depth();
  for (int64_t i = cuda::first_thread(); i < weights; i += cuda::all_threads()) {
    RealOf<T> total = 0;
#pragma unroll 8
    for (int64_t slice = 0; slice < slices; ++slice) total += sums[slice * weights + i];
    const int64_t output = i / filter.depth();
    const int64_t tap = i % filter.depth() / filter.inputs;
    T& result = *gradient.group(output / filter.outputs)
                     .at(output % filter.outputs, i % filter.inputs, tap / filter.width,
                         tap % filter.width);
    const double old = accumulate ? static_cast<double>(cuda::widen(result)) : 0;
    result = cuda::narrow<T>(static_cast<RealOf<T>>(old + scale * static_cast<double>(total)));
  }
}

// One thread adds a weight's slices, so more would make that the slowest part.
constexpr int64_t kMaxSlices = 256;

// The sizes of one call's product.
struct Tiling {
  cuda::DeviceFilter layout;
  DType dtype;

  explicit Tiling(const SampledGradient& step)
      : layout(cuda::DeviceFilter::of(step.problem.filter, step.grad_output.dtype)),
        dtype(step.grad_output.dtype) {}

  int64_t depth_tiles() const {
    return ceil_div(int64_t{layout.steps} * cuda::kStepChunks * layout.lanes, cuda::kTilePixels);
  }

  cuda::Packed packed(int64_t pixels, const void* chunks = nullptr) const {
    return {static_cast<const cuda::Chunk*>(chunks), layout.filter.groups, layout.filter.outputs,
            static_cast<int32_t>(ceil_div(pixels, int64_t{cuda::kStepChunks} * layout.lanes))};
  }

  int64_t chunks(int64_t pixels) const {
    return layout.filter.groups * layout.filter.outputs * packed(pixels).steps * cuda::kStepChunks;
  }

  int tile_outputs(bool by_chunks) const {
    return by_chunks && packed(0).suits_wide_tiles(dtype) ? cuda::kWide : cuda::kNarrow;
  }

  // Blocks run in waves, and a last wave that is nearly empty takes as long as a full one.
  int64_t best_slices(int64_t pixels, bool by_chunks, int multiprocessors) const {
    constexpr int64_t kStepsPerTile = 8;  // About what it costs to start a tile and to write it.
    const cuda::Packed right = packed(pixels);
    const int64_t tiles = right.tiles(tile_outputs(by_chunks)) * depth_tiles();
    const auto cost = [&](int64_t slices) {
      return ceil_div(tiles * slices, int64_t{2} * multiprocessors) *
             (ceil_div(right.steps, slices) + kStepsPerTile);
    };
    // Beyond a few waves the last one matters little, and the slices' sums would outgrow the cache.
    const int64_t most =
        std::min({kMaxSlices, int64_t{right.steps}, ceil_div(int64_t{8} * multiprocessors, tiles)});
    int64_t best = 1;
    for (int64_t slices = 2; slices <= most; ++slices) {
      if (cost(slices) < cost(best)) best = slices;
    }
    return best;
  }
};

// Scratch memory holds the slices' sums, the repacked images, and the packed pixels of one pass.
struct Plan {
  int64_t slices = 1;
  int64_t repacked_images = 0;
  int64_t pass_pixels = 0;
  int64_t images_at = 0;
  int64_t packed_at = 0;
  int64_t bytes = 0;

  int64_t round_images(const Problem& problem) const {
    return repacked_images > 0 ? repacked_images : problem.images;
  }
};

// Under a limit, the largest part is halved until they fit.
Plan choose(Context& context, const SampledGradient& step, int64_t budget) {
  constexpr int64_t kLeastPassPixels = 128;
  const Problem& problem = step.problem;
  const Tiling tiling(step);
  const int multiprocessors = cuda::Queue::of(context).multiprocessors();
  const Checked slice =
      Checked(problem.outputs()) * problem.filter.depth() * real_bytes(tiling.dtype);

  Plan plan;
  int64_t image = 0;
  if (has_small_groups(problem.filter)) {
    plan.slices = std::min(slices_for_small_groups(step, multiprocessors), kMaxSlices);
  } else {
    const View& input = step.source.input;
    if (!problem.is_sparse()) image = repacking_bytes(input, tiling.layout.piece);
    if (image > 0) plan.repacked_images = images_per_round(problem.images, image);
    const int64_t pixels = plan.round_images(problem) * problem.output_pixels();
    const int64_t fitting = kRoundBytes / size_of(tiling.dtype) / problem.outputs();
    plan.pass_pixels = ceil_div(pixels, ceil_div(pixels, std::max(fitting, kLeastPassPixels)));
    const bool by_chunks = image > 0 || is_chunked(input, tiling.layout.piece);
    plan.slices = tiling.best_slices(plan.pass_pixels, by_chunks, multiprocessors);
  }
  for (;;) {
    const int64_t sums = (slice * plan.slices).value();
    const int64_t images = (Checked(image) * plan.repacked_images).value();
    const int64_t packed = tiling.chunks(plan.pass_pixels) * cuda::kChunkBytes;
    ScratchLayout scratch;
    scratch.add(sums);
    plan.images_at = scratch.add(images);
    plan.packed_at = scratch.add(packed);
    plan.bytes = scratch.bytes();

    const int64_t spare_sums = plan.slices > 1 ? sums : 0;
    const int64_t spare_packed = plan.pass_pixels > kLeastPassPixels ? packed : 0;
    const int64_t largest = std::max({spare_sums, images, spare_packed});
    if (plan.bytes <= budget || largest == 0) return plan;
    if (largest == spare_sums) {
      plan.slices /= 2;
    } else if (largest == spare_packed) {
      plan.pass_pixels = std::max(plan.pass_pixels / 2, kLeastPassPixels);
    } else {
      plan.repacked_images /= 2;
    }
  }
}

// Gives the number of slices that it filled.
int64_t multiply(cudaStream_t stream, const SampledGradient& step, const Plan& plan,
                 std::byte* scratch) {
  const Problem& problem = step.problem;
  const Tiling tiling(step);
  auto* const chunks = reinterpret_cast<cuda::Chunk*>(scratch + plan.packed_at);
  int64_t filled = 0;
  for_each_round(problem.images, plan.round_images(problem), [&](Range images) {
    Source source = step.source.part(images);
    if (plan.repacked_images > 0) {
      source.input = cuda::to_channels_last(stream, source.input, scratch + plan.images_at);
    }
    const bool by_chunks = is_chunked(source.input, tiling.layout.piece);
    const int width = tiling.tile_outputs(by_chunks);
    const View gradient = images_of(step.grad_output, images);
    const Pixels pixels = Pixels::of(gradient);
    const int64_t passes = ceil_div(pixels.count, plan.pass_pixels);
    for (int64_t pass = 0; pass < passes; ++pass) {
      const Range range = even_part(pixels.count, passes, pass);
      const cuda::Packed packed = tiling.packed(range.size(), chunks);
      cuda::with_float_word_of(tiling.dtype, [&](auto word) {
        using Word = decltype(word);
        const int64_t count = tiling.chunks(range.size());
        cuda::launch_threads(stream, count, pack_kernel<Word>, Nchw<const Word>(&gradient), pixels,
                             range, packed, count, chunks);
      });
      const bool adds = filled > 0;
      const int64_t slices = std::min<int64_t>(adds ? filled : plan.slices, packed.steps);
      if (!adds) filled = slices;
      cuda::with_product(tiling.dtype, problem.allow_tf32, width, [&](auto method) {
        using T = typename decltype(method)::Element;
        cuda::launch_tiles(
            stream, packed.tiles(width) * tiling.depth_tiles() * slices,
            gradient_kernel<decltype(method)>,
            Arguments<T>{tiling.layout, packed, SampledTensors<T>::of(problem, source), by_chunks,
                         pixels, range, tiling.depth_tiles(), slices,
                         reinterpret_cast<RealOf<T>*>(scratch), adds});
      });
    }
  });
  return filled;
}

}  // namespace

SampledGradient SampledGradient::of_bias(const View& grad_output, const View& grad_bias,
                                         double scale, bool accumulate) {
  const Shape& shape = grad_output.shape;
  View filter = grad_bias;
  filter.shape = Shape::of(shape[1], 1, 1, 1, 1);
  return {.problem = {.filter = {shape[1], 1, 1, 1, 1, shape[1]},
                      .images = shape[0],
                      .y = {shape[2], 1, shape[2], {}},
                      .x = {shape[3], 1, shape[3], {}},
                      .allow_tf32 = false},
          .source = {},
          .grad_output = grad_output,
          .grad_weight = filter,
          .scale = scale,
          .accumulate = accumulate};
}

int64_t plan(Context& context, const SampledGradient& step, int64_t budget) {
  return choose(context, step, budget).bytes;
}

void run(Context& context, const SampledGradient& step, Memory scratch) {
  cudaStream_t stream = stream_of(context);
  const gemm::Filter& filter = step.problem.filter;
  const Plan plan = choose(context, step, scratch.bytes);
  int64_t slices = plan.slices;
  if (has_small_groups(filter)) {
    sum_small_groups(stream, step, slices, scratch.data);
  } else {
    slices = multiply(stream, step, plan, scratch.data);
  }
  cuda::with_device_float_of(step.grad_weight.dtype, [&](auto type) {
    using T = typename decltype(type)::type;
    cuda::launch_threads(stream, step.problem.outputs() * filter.depth(), total_kernel<T>, filter,
                         reinterpret_cast<const RealOf<T>*>(scratch.data), slices, step.scale,
                         step.accumulate, gemm::FilterView<T>(step.grad_weight));
  });
}

}  // namespace askew::conv::gpu
