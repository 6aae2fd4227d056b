#include "conv/small_groups.h"

#include <bit>

#include "conv/sampling.cuh"
#include "gemm/weights.h"
#include "runtime/launch.cuh"

namespace askew::conv::gpu {
namespace {

template <class Word>
__global__ void __launch_bounds__(cuda::kBlockThreads)
    pack_kernel(const Bundles bundles, int64_t chunks, const gemm::FilterView<const Word> weight,
                const Word* bias, int64_t bias_stride, cuda::Chunk* __restrict__ packed) {
  const gemm::Filter& filter = bundles.filter;
  for (int64_t i = cuda::first_thread(); i < chunks; i += cuda::all_threads()) {
    const Range groups = bundles.groups_of(static_cast<int32_t>(i % bundles.count));
    const auto count = static_cast<int>(groups.size());
    const int64_t output = i / bundles.count / bundles.rows();
    const int64_t depth = i / bundles.count % bundles.rows() - 1;
    if (depth >= 0) {
      const int64_t tap = depth % filter.taps();
      const Word* from =
          weight.group(groups.begin)
              .at(output, depth / filter.taps(), tap / filter.width, tap % filter.width);
      packed[i] = cuda::load_chunk(from, {false, weight.group_stride, count});
    } else {
      const Word* from = bias + (groups.begin * filter.outputs + output) * bias_stride;
      packed[i] = cuda::load_chunk(
          from, {false, filter.outputs * bias_stride, bias != nullptr ? count : 0});
    }
  }
}

// What both passes read. Their `result` is the output, or its gradient.
template <class T, bool kDeforms>
struct Arguments {
  Bundles bundles;
  SampledTensors<T, kDeforms> tensors;
  Nchw<T> result;
  Pixels pixels;
  bool input_by_chunks;
  bool result_by_chunks;

  static Arguments of(const Problem& problem, const Source& source, const View& result) {
    const gemm::Filter& filter = problem.filter;
    const Bundles bundles = Bundles::of(filter, result.dtype);
    return {bundles,
            SampledTensors<T, kDeforms>::of(problem, source),
            Nchw<T>(&result),
            Pixels::of(result),
            filter.inputs == 1 && is_chunked(source.input, bundles.span),
            filter.outputs == 1 && is_chunked(result, bundles.span)};
  }

  // Of the first tap of a channel.
  __device__ int32_t offset_index(int64_t channel) const {
    return static_cast<int32_t>(channel) / static_cast<int32_t>(bundles.filter.section) *
           static_cast<int32_t>(bundles.filter.taps());
  }

  // One input of each of `groups`, as the tap that would read (row, column) samples it.
  __device__ __forceinline__ cuda::Lanes<T> sample(const T* channels, Range groups, int32_t row,
                                                   int32_t column, const Move<T>& move) const {
    const auto sample = tensors.sample(row, column, move);
    Corners<T, kDeforms> corners;
    corners.fetch(tensors, channels, sample,
                  {input_by_chunks, bundles.filter.inputs * tensors.input.channel_stride,
                   static_cast<int>(groups.size())});
    return corners.blend(tensors, sample);
  }

  __device__ cuda::Spread result_spread(Range groups) const {
    return {result_by_chunks, bundles.filter.outputs * result.channel_stride,
            static_cast<int>(groups.size())};
  }
};

template <class T>
struct LaneSums {
  RealOf<T> values[cuda::Lanes<T>::kCount] = {};

  __device__ void add(const cuda::Lanes<T>& a, const cuda::Lanes<T>& b) {
#pragma unroll
    for (int k = 0; k < cuda::Lanes<T>::kCount; ++k) {
      values[k] = cuda::multiply_add(cuda::widen(a.values[k]), cuda::widen(b.values[k]), values[k]);
    }
  }
};

// These kernels wait for memory, and only more warps can hide that.
template <bool kDeforms>
constexpr int kResidentBlocks = kDeforms ? 2 : 4;

// A thread makes one output of each group of a bundle, at one pixel. Neighbouring threads follow
// the output's layout.
template <class T, bool kDeforms>
__global__ void __launch_bounds__(cuda::kBlockThreads, kResidentBlocks<kDeforms>)
    forward_kernel(const __grid_constant__ Arguments<T, kDeforms> arguments, bool channels_last,
                   const cuda::Chunk* __restrict__ packed) {
  using Lanes = cuda::Lanes<T>;
  const Bundles& bundles = arguments.bundles;
  const gemm::Filter& filter = bundles.filter;
  const auto& tensors = arguments.tensors;
  const int64_t parts = bundles.count * filter.outputs;
  const int64_t inner = channels_last ? parts : arguments.pixels.count;
  for (int64_t i = cuda::first_thread(); i < parts * arguments.pixels.count;
       i += cuda::all_threads()) {
    const Pixel pixel = arguments.pixels[channels_last ? i / inner : i % inner];
    const int64_t part = channels_last ? i % inner : i / inner;
    const auto bundle = static_cast<int32_t>(part / filter.outputs);
    const int64_t output = part % filter.outputs;
    const Range groups = bundles.groups_of(bundle);
    const int32_t top = tensors.y.origin(pixel.row);
    const int32_t left = tensors.x.origin(pixel.column);
    const T* offsets = pixel.in(tensors.offset);
    const T* masks = pixel.in(tensors.mask);

    const cuda::Chunk* weights = packed + (output * bundles.rows() * bundles.count + bundle);
    Lanes result = Lanes::of(*weights);
    LaneSums<T> sums;
    const Range inputs = filter.channels_of(groups.begin);
    for (int64_t channel = inputs.begin; channel < inputs.end; ++channel) {
      const T* channels = tensors.input.at(pixel.image, channel);
      int32_t index = arguments.offset_index(channel);
#pragma unroll 1
      for (int32_t row = 0; row < filter.height; ++row) {
#pragma unroll 1
        for (int32_t column = 0; column < filter.width; ++column) {
          weights += bundles.count;
          const Lanes weight = Lanes::of(*weights);
          sums.add(weight, arguments.sample(channels, groups, top + tensors.y.reach(row),
                                            left + tensors.x.reach(column),
                                            tensors.move(offsets, masks, index++)));
        }
      }
    }
#pragma unroll
    for (int k = 0; k < Lanes::kCount; ++k) {
      result.values[k] = cuda::narrow<T>(sums.values[k] + cuda::widen(result.values[k]));
    }
    cuda::store_chunk(result, pixel.in(arguments.result, groups.begin * filter.outputs + output),
                      arguments.result_spread(groups));
  }
}

// How warps share a weight's gradient. Each sums one weight of a few bundles over a slice of the
// pixels. Those that run together differ in the weight, and so read the same lines.
struct Shares {
  int across;  // A warp's bundles. The rest of its lanes take different pixels.
  int64_t sets;
  int64_t weights;  // Of one group.

  static Shares of(const SampledGradient& step) {
    constexpr uint32_t kLineChunks = 128 / cuda::kChunkBytes;
    const gemm::Filter& filter = step.problem.filter;
    const auto bundles = static_cast<uint32_t>(Bundles::of(filter, step.grad_output.dtype).count);
    const auto across = static_cast<int>(
        step.grad_output.strides[1] == 1 ? std::bit_floor(std::min(bundles, kLineChunks)) : 1);
    return {across, ceil_div(bundles, across), filter.outputs * filter.depth()};
  }

  ASKEW_HOST_DEVICE int64_t warps_per_slice() const { return sets * weights; }
  ASKEW_HOST_DEVICE int pixels_at_once() const { return cuda::kWarpThreads / across; }
};

template <class T, bool kDeforms>
__global__ void __launch_bounds__(cuda::kBlockThreads, kResidentBlocks<kDeforms>)
    gradient_kernel(const __grid_constant__ Arguments<T, kDeforms> arguments, const Shares shares,
                    int64_t slices, RealOf<T>* __restrict__ partial) {
  using Lanes = cuda::Lanes<T>;
  const Bundles& bundles = arguments.bundles;
  const gemm::Filter& filter = bundles.filter;
  const auto& tensors = arguments.tensors;
  const int lane = cuda::thread_in_block() % cuda::kWarpThreads;
  for (int64_t warp = cuda::first_thread() / cuda::kWarpThreads;
       warp < slices * shares.warps_per_slice(); warp += cuda::all_threads() / cuda::kWarpThreads) {
    const int64_t weight = warp % shares.weights;
    const int64_t slice = warp / shares.weights / shares.sets;
    const auto bundle = static_cast<int32_t>(warp / shares.weights % shares.sets * shares.across +
                                             lane % shares.across);
    const bool idle = bundle >= bundles.count;
    const Range groups = bundles.groups_of(idle ? 0 : bundle);
    const int64_t output = groups.begin * filter.outputs + weight / filter.depth();
    const int64_t channel = groups.begin * filter.inputs + weight % filter.inputs;
    const int64_t tap = weight % filter.depth() / filter.inputs;
    const int32_t index = arguments.offset_index(channel) + static_cast<int32_t>(tap);
    const int32_t reach_y = tensors.y.reach(tap / filter.width);
    const int32_t reach_x = tensors.x.reach(tap % filter.width);

    const Range range = even_part(arguments.pixels.count, slices, slice);
    const int64_t first = range.begin + lane / shares.across;
    Pixel pixel = arguments.pixels[first];
    LaneSums<T> sums;
    for (int64_t left = idle ? 0 : range.end - first; left > 0; left -= shares.pixels_at_once()) {
      const Lanes gradient = Lanes::of(
          cuda::load_chunk(pixel.in(arguments.result, output), arguments.result_spread(groups)));
      if (tensors.input.data != nullptr) {
        sums.add(gradient, arguments.sample(tensors.input.at(pixel.image, channel), groups,
                                            tensors.y.origin(pixel.row) + reach_y,
                                            tensors.x.origin(pixel.column) + reach_x,
                                            tensors.move(pixel, index)));
      } else {
#pragma unroll
        for (int k = 0; k < Lanes::kCount; ++k) sums.values[k] += cuda::widen(gradient.values[k]);
      }
      arguments.pixels.advance(pixel, shares.pixels_at_once());
    }

    for (int distance = shares.across; distance < cuda::kWarpThreads; distance *= 2) {
#pragma unroll
      for (auto& sum : sums.values) sum += __shfl_xor_sync(0xFFFFFFFFU, sum, distance);
    }
    if (idle || lane >= shares.across) continue;
    auto* to = partial + ((slice * filter.groups + groups.begin) * shares.weights + weight);
#pragma unroll
    for (int k = 0; k < Lanes::kCount; ++k) {
      if (k < groups.size()) to[k * shares.weights] = sums.values[k];
    }
  }
}

// Calls visit(arguments) with those of the right type.
template <class Visit>
void with_arguments(const Problem& problem, const Source& source, const View& result,
                    const Visit& visit) {
  cuda::with_device_float_of(result.dtype, [&](auto type) {
    using T = typename decltype(type)::type;
    if (source.offset.data != nullptr)
      return visit(Arguments<T, true>::of(problem, source, result));
    visit(Arguments<T, false>::of(problem, source, result));
  });
}

template <class T, bool kDeforms>
void launch_forward(cudaStream_t stream, const Arguments<T, kDeforms>& arguments,
                    bool channels_last, const void* packed) {
  const int64_t parts = arguments.bundles.count * arguments.bundles.filter.outputs;
  cuda::launch_threads(stream, parts * arguments.pixels.count, forward_kernel<T, kDeforms>,
                       arguments, channels_last, static_cast<const cuda::Chunk*>(packed));
}

template <class T, bool kDeforms>
void launch_gradient(cudaStream_t stream, const Arguments<T, kDeforms>& arguments,
                     const Shares& shares, int64_t slices, void* sums) {
  cuda::launch_threads(stream, slices * shares.warps_per_slice() * cuda::kWarpThreads,
                       gradient_kernel<T, kDeforms>, arguments, shares, slices,
                       static_cast<RealOf<T>*>(sums));
}

}  // namespace

Bundles Bundles::of(const gemm::Filter& filter, DType dtype) {
  const int64_t lanes = cuda::kChunkBytes / size_of(dtype);
  const int64_t span = filter.section % filter.inputs == 0 ? filter.section / filter.inputs : 1;
  const int64_t per_span = ceil_div(span, lanes);
  return {filter, static_cast<int32_t>(lanes), static_cast<int32_t>(span),
          static_cast<int32_t>(per_span), static_cast<int32_t>(filter.groups / span * per_span)};
}

void pack_small_groups(cudaStream_t stream, const gemm::Filter& filter, const Weights& weights,
                       void* packed) {
  const Bundles bundles = Bundles::of(filter, weights.weight->dtype);
  const View* bias = weights.bias;
  cuda::with_float_word_of(weights.weight->dtype, [&](auto word) {
    using Word = decltype(word);
    cuda::launch_threads(stream, bundles.packed_chunks(), pack_kernel<Word>, bundles,
                         bundles.packed_chunks(), gemm::FilterView<const Word>(*weights.weight),
                         bias != nullptr ? bias->as<const Word>() : nullptr,
                         bias != nullptr && bias->shape[0] > 1 ? bias->strides[0] : 0,
                         static_cast<cuda::Chunk*>(packed));
  });
}

void convolve_small_groups(cudaStream_t stream, const SampledForward& step, const void* packed) {
  with_arguments(step.problem, step.source, step.output, [&](const auto& arguments) {
    launch_forward(stream, arguments, step.output.strides[1] == 1, packed);
  });
}

int64_t slices_for_small_groups(const SampledGradient& step, int multiprocessors) {
  constexpr int64_t kResidentWarps = 64;
  constexpr int64_t kLeastTurns = 8;  // For each lane, to outweigh the shuffles at the end.
  const Shares shares = Shares::of(step);
  return std::min(
      ceil_div(kResidentWarps * multiprocessors, shares.warps_per_slice()),
      ceil_div(Pixels::of(step.grad_output).count, kLeastTurns * shares.pixels_at_once()));
}

void sum_small_groups(cudaStream_t stream, const SampledGradient& step, int64_t slices,
                      void* sums) {
  with_arguments(step.problem, step.source, step.grad_output, [&](const auto& arguments) {
    launch_gradient(stream, arguments, Shares::of(step), slices, sums);
  });
}

}  // namespace askew::conv::gpu
