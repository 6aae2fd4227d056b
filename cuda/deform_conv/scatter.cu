// A block finds the gradients of a tile of samples, and scatters them straight from shared memory.
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "base/scratch.h"
#include "conv/small_groups.h"
#include "deform_conv/device_scatter.h"
#include "deform_conv/scatter.cuh"
#include "gemm/implicit_gemm.cuh"
#include "gemm/weights.h"
#include "runtime/relayout.h"

namespace askew::conv::gpu {
namespace {

// A group's channels of the output's gradient, at one pixel. See cuda::implicit_gemm.
template <class T>
class ChannelReader : public cuda::AlongDepth {
 public:
  __device__ ChannelReader(const T* channels, cuda::Spread spread)
      : channels_(channels), spread_(spread), next_(chunk() * cuda::Lanes<T>::kCount) {}

  __device__ __forceinline__ void fetch() {
    const int left = spread_.count - next_;
    chunk_ = left > 0 ? cuda::load_chunk(channels_ + next_ * spread_.stride,
                                         {spread_.whole, spread_.stride, left})
                      : cuda::Chunk{};
    next_ += cuda::kStepChunks * cuda::Lanes<T>::kCount;
  }

  __device__ cuda::Chunk finish() const { return chunk_; }

 private:
  const T* channels_;
  cuda::Spread spread_;
  int next_;
  cuda::Chunk chunk_{};
};

// The samples' gradients are a product: pixels by outputs by the transposed filter.
template <class Method, class T = typename Method::Element>
__global__ void __launch_bounds__(cuda::kBlockThreads, Method::kResidentBlocks)
    product_kernel(int64_t first_tile, const __grid_constant__ ScatterArguments<T> arguments,
                   const __grid_constant__ cuda::Packed packed, bool by_chunks) {
  __shared__ cuda::TileMemory<Method> memory;
  __shared__ TileScatter<T> scatter;
  const cuda::Tile tile = packed.tile(first_tile + cuda::first_block(), Method::kOutputs);
  const Pixel pixel = scatter.place(arguments, tile);
  const int64_t outputs = arguments.filter.outputs;
  ChannelReader<T> reader(
      pixel.in(arguments.grad_output, tile.group * outputs),
      {by_chunks, arguments.grad_output.channel_stride, static_cast<int>(outputs)});
  cuda::implicit_gemm(memory, reader, packed, tile, {0, packed.steps});
  scatter.scatter(arguments, memory.sums);
}

// With small groups each is a few terms, taken from the caller's weights. The rows of a tile then
// run through all channels, as if they were one group, and `filter` is the true one.
template <class T>
__global__ void __launch_bounds__(cuda::kBlockThreads, 2)
    small_groups_kernel(int64_t first_tile, const __grid_constant__ ScatterArguments<T> arguments,
                        const cuda::Packed rows, const gemm::Filter filter,
                        const gemm::FilterView<const T> weight) {
  __shared__ cuda::TileSums<RealOf<T>, cuda::kNarrow> sums;
  __shared__ TileScatter<T> scatter;
  __shared__ const T* weights[cuda::kNarrow];  // For each row, the first of its group's outputs.
  __shared__ int64_t outputs[cuda::kNarrow];
  const cuda::Tile tile = rows.tile(first_tile + cuda::first_block(), cuda::kNarrow);
  const Pixel pixel = scatter.place(arguments, tile);
  if (const int row = cuda::thread_in_block(); row < tile.outputs) {
    const int64_t tap = (tile.first_output + row) / arguments.filter.inputs;
    const int64_t channel = (tile.first_output + row) % arguments.filter.inputs;
    const int64_t group = channel / filter.inputs;
    weights[row] =
        weight.group(group).at(0, channel % filter.inputs, tap / filter.width, tap % filter.width);
    outputs[row] = group * filter.outputs;
  }
  __syncthreads();
  const T* gradients = pixel.in(arguments.grad_output);
#pragma unroll 4
  for (int row = cuda::AlongDepth::chunk(); row < tile.outputs; row += cuda::kStepChunks) {
    RealOf<T> sum = 0;
#pragma unroll 1
    for (int64_t o = 0; o < filter.outputs; ++o) {
      const T gradient = gradients[(outputs[row] + o) * arguments.grad_output.channel_stride];
      sum = cuda::multiply_add(cuda::widen(weights[row][o * weight.first.image_stride]),
                               cuda::widen(gradient), sum);
    }
    sums.values[row][cuda::AlongDepth::row()] = sum;
  }
  __syncthreads();
  scatter.scatter(arguments, sums);
}

// About four channels for each thread, which spreads the cost of placing a sample, but no less than
// a sector for the team.
int team_for(const gemm::Filter& filter) {
  const auto run = static_cast<uint32_t>(std::gcd(filter.inputs, filter.section));
  if (run <= 4) return 4;
  return static_cast<int>(std::clamp<uint32_t>(std::bit_ceil(run) / 4, 8, cuda::kWarpThreads));
}

// `round` has the sums in place of the gradients.
void launch(cudaStream_t stream, const Scatter& round, const void* packed_weights) {
  const Problem& problem = round.problem;
  const DType dtype = round.grad_output.dtype;
  const Pixels pixels = Pixels::of(round.grad_output);
  const int64_t pixel_tiles = ceil_div(pixels.count, cuda::kTilePixels);
  const auto arguments_for = [&](auto type, const gemm::Filter& filter) {
    using T = typename decltype(type)::type;
    using Sums = Nchw<RealOf<T>>;
    return ScatterArguments<T>{filter,
                               SampledTensors<T>::of(problem, round.source),
                               Nchw<const T>(&round.grad_output),
                               pixels,
                               Sums(&round.gradients.input),
                               Sums(&round.gradients.offset),
                               Sums(&round.gradients.mask),
                               team_for(filter)};
  };

  if (has_small_groups(problem.filter)) {
    gemm::Filter joined = problem.filter;
    joined.groups = 1;
    joined.inputs = problem.channels();
    const cuda::Packed rows{nullptr, 1, joined.depth(), 0};
    return cuda::with_device_float_of(dtype, [&](auto type) {
      using T = typename decltype(type)::type;
      cuda::launch_tiles(stream, rows.tiles(cuda::kNarrow) * pixel_tiles, small_groups_kernel<T>,
                         arguments_for(type, joined), rows, problem.filter,
                         gemm::FilterView<const T>(round.weight));
    });
  }
  const auto packed = cuda::Packed::of(
      cuda::DeviceFilter::of(cuda::transposed(problem.filter), dtype), packed_weights);
  const int width = packed.suits_wide_tiles(dtype) ? cuda::kWide : cuda::kNarrow;
  cuda::with_product(dtype, problem.allow_tf32, width, [&](auto method) {
    using Method = decltype(method);
    cuda::launch_tiles(
        stream, packed.tiles(width) * pixel_tiles, product_kernel<Method>,
        arguments_for(std::type_identity<typename Method::Element>(), problem.filter), packed,
        is_chunked(round.grad_output, problem.filter.outputs));
  });
}

// What a round keeps in scratch memory.
enum Part : uint8_t { kInput, kGradOutput, kInputSums, kOffsetSums, kMaskSums, kParts };

struct Plan {
  int64_t images = 0;                         // Of a round.
  std::array<int64_t, kParts> image_bytes{};  // 0 for a part that stays where it is.
  std::array<int64_t, kParts> starts{};
  int64_t bytes = 0;  // The packed weights come first.

  void lay_out(int64_t weight_bytes) {
    ScratchLayout scratch;
    scratch.add(weight_bytes);
    for (size_t part = 0; part < kParts; ++part) {
      starts[part] = scratch.add(Checked(images) * image_bytes[part]);
    }
    bytes = scratch.bytes();
  }
};

// Under a limit, rounds have fewer images, and at last keep only the sums that 16-bit types need.
Plan choose(const Scatter& step, int64_t budget) {
  const Problem& problem = step.problem;
  const Source& gradients = step.gradients;
  const DType dtype = step.grad_output.dtype;
  const DType wide = real_dtype(dtype);
  cuda::DeviceFilter::of(problem.filter, dtype);  // Throws if 32 bits cannot count its depth.
  const bool multiplies = !has_small_groups(problem.filter);
  const int64_t weights =
      multiplies ? cuda::DeviceFilter::of(cuda::transposed(problem.filter), dtype).bytes : 0;

  Plan lean;
  if (wide != dtype) {  // An absent view has no bytes.
    lean.image_bytes[kInputSums] = image_bytes(gradients.input, wide);
    lean.image_bytes[kOffsetSums] = image_bytes(gradients.offset, wide);
    lean.image_bytes[kMaskSums] = image_bytes(gradients.mask, wide);
  }
  Plan fast = lean;
  if (!problem.is_sparse() && problem.channels() > 1) {
    const bool reads_input = gradients.offset.data != nullptr || gradients.mask.data != nullptr;
    if (reads_input && step.source.input.strides[1] != 1) {
      fast.image_bytes[kInput] = image_bytes(step.source.input, dtype);
    }
    if (gradients.input.strides[1] != 1) {
      fast.image_bytes[kInputSums] = image_bytes(gradients.input, wide);
    }
  }
  // Each tile of rows reads the output's gradient again. For one or two, a copy does not pay.
  if (multiplies && problem.filter.depth() > 2 * int64_t{cuda::kWide}) {
    fast.image_bytes[kGradOutput] = repacking_bytes(step.grad_output, problem.filter.outputs);
  }

  const auto fit = [&](Plan& plan) {
    const int64_t largest = std::ranges::max(plan.image_bytes);
    plan.images = largest > 0 ? images_per_round(problem.images, largest) : problem.images;
    for (plan.lay_out(weights); plan.bytes > budget && largest > 0 && plan.images > 1;) {
      plan.images /= 2;
      plan.lay_out(weights);
    }
  };
  fit(fast);
  if (fast.bytes <= budget) return fast;
  fit(lean);
  return lean;
}

}  // namespace

int64_t plan(Context& /*context*/, const Scatter& step, int64_t budget) {
  return choose(step, budget).bytes;
}

void run(Context& context, const Scatter& step, Memory scratch) {
  cudaStream_t stream = stream_of(context);
  const Problem& problem = step.problem;
  const DType dtype = step.grad_output.dtype;
  const Plan plan = choose(step, scratch.bytes);
  if (!has_small_groups(problem.filter)) {
    const auto layout = cuda::DeviceFilter::of(cuda::transposed(problem.filter), dtype);
    cuda::pack_transposed(stream, layout, step.weight, scratch.data);
  }
  const auto repack = [&](View& view, Part part) {
    if (plan.image_bytes[part] == 0) return;
    view = cuda::to_channels_last(stream, view, scratch.data + plan.starts[part]);
  };
  // A sample's channels are neighbours among the input's sums, and pixels among the others.
  const auto start_sums = [&](View& view, Part part) {
    if (plan.image_bytes[part] > 0) {
      view = cuda::channels_last_at(scratch.data + plan.starts[part], view);
      view.dtype = real_dtype(dtype);
      if (part != kInputSums) view.strides = row_major_strides(view.shape);
    }
    if (view.data != nullptr) cuda::clear(stream, view);
  };
  const auto finish_sums = [&](const View& sums, const View& gradient) {
    if (sums.data != gradient.data) cuda::copy_images(stream, sums, gradient);
  };

  for_each_round(problem.images, plan.images, [&](Range images) {
    const Source gradients = step.gradients.part(images);
    Scatter round{problem, step.source.part(images), images_of(step.grad_output, images),
                  step.weight, gradients};
    repack(round.source.input, kInput);
    repack(round.grad_output, kGradOutput);
    start_sums(round.gradients.input, kInputSums);
    start_sums(round.gradients.offset, kOffsetSums);
    start_sums(round.gradients.mask, kMaskSums);
    launch(stream, round, scratch.data);
    finish_sums(round.gradients.input, gradients.input);
    finish_sums(round.gradients.offset, gradients.offset);
    finish_sums(round.gradients.mask, gradients.mask);
  });
}

}  // namespace askew::conv::gpu
