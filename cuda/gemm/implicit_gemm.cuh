// A matrix product whose left side exists only in shared memory, a step at a time.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "base/sizes.h"
#include "base/types.h"
#include "gemm/cores.cuh"
#include "gemm/device_filter.h"

namespace askew::cuda {

// A tile's outputs. A wide tile spreads the cost of its samples over twice as many.
inline constexpr int kNarrow = 64;
inline constexpr int kWide = 128;

// One block's part of the product.
struct Tile {
  int64_t group;
  int64_t first_output;  // Within the group.
  int outputs;
  int64_t left;  // Which part of the left side.
};

// The right side. See Slot.
struct Packed {
  const Chunk* chunks;
  int64_t groups;
  int64_t outputs;  // Of one group.
  int32_t steps;

  static Packed of(const DeviceFilter& layout, const void* chunks) {
    return {static_cast<const Chunk*>(chunks), layout.filter.groups, layout.filter.outputs,
            layout.steps};
  }

  // For each part of the left side.
  int64_t tiles(int tile_outputs) const { return groups * ceil_div(outputs, tile_outputs); }

  // Wide tiles must not be mostly padding, and float64 has no registers for them.
  bool suits_wide_tiles(DType dtype) const {
    return size_of(dtype) < 8 && 4 * round_up(outputs, kWide) <= 5 * round_up(outputs, kNarrow);
  }

  // Blocks that run together differ in their outputs, and so find each other's samples in cache.
  __device__ Tile tile(int64_t index, int tile_outputs) const {
    const int64_t in_group = ceil_div(outputs, tile_outputs);
    const int64_t first = index % in_group * tile_outputs;
    return {.group = index / in_group % groups,
            .first_output = first,
            .outputs =
                outputs - first < tile_outputs ? static_cast<int>(outputs - first) : tile_outputs,
            .left = index / in_group / groups};
  }
};

template <class Method>
union TileMemory {
  Stage<Method::kOutputs> stages[2];
  TileSums<RealOf<typename Method::Element>, Method::kOutputs> sums;
};

using StagedSamples = Chunk[kTilePixels][kRowChunks];

// The base of a sampler whose chunks lie along the depth: a thread keeps to one row of the tile.
struct AlongDepth {
  __device__ static int row() { return thread_in_block() / kStepChunks; }
  __device__ static int chunk() { return thread_in_block() % kStepChunks; }
  __device__ static void stage(Chunk made, StagedSamples& samples) {
    samples[row()][chunk()] = made;
  }
};

// The base of one whose chunks lie across it: a thread keeps to a chunk's worth of rows, and makes
// one element of the depth for each.
template <class T>
struct AcrossDepth {
  static constexpr int kChunks = kTilePixels / Lanes<T>::kCount;  // Across the tile.
  static constexpr int kStepDepth = kBlockThreads / kChunks;

  __device__ static int chunk() { return thread_in_block() % kChunks; }
  __device__ static int depth() { return thread_in_block() / kChunks; }

  // Neighbouring chunks take neighbouring rows, which spreads a warp's stores over the banks.
  __device__ static int row(int chunk, int lane) { return lane * kChunks + chunk; }

  __device__ static void stage(Chunk made, StagedSamples& samples) {
    const auto lanes = Lanes<T>::of(made);
#pragma unroll
    for (int k = 0; k < Lanes<T>::kCount; ++k) {
      reinterpret_cast<T*>(samples[row(chunk(), k)])[depth()] = lanes.values[k];
    }
  }
};

// Multiplies one or more `steps` of a tile, and leaves the result in shared.sums for all to read.
//
// The sampler's functions are called in turn for each step. fetch() starts the loads of the next
// chunk, and finish() turns them into that chunk. The product of the step before runs between the
// two, and hides the wait for memory.
template <class Method, class Sampler>
__device__ __forceinline__ void implicit_gemm(TileMemory<Method>& shared, Sampler& sampler,
                                              const Packed& right, const Tile& tile, Range steps) {
  constexpr int kOwnWeights = Method::kOutputs / kTilePixels;
  const int row = AlongDepth::row();
  const auto count = static_cast<int32_t>(steps.size());
  const Chunk* packed =
      right.chunks +
      ((tile.group * right.steps + steps.begin) * right.outputs + tile.first_output) * kStepChunks;
  typename Method::Cores cores;

  // One barrier a step is enough, as the two stages take turns.
  for (int32_t step = 0; step < count; ++step) {
    Chunk weights[kOwnWeights];
#pragma unroll
    for (int i = 0; i < kOwnWeights; ++i) {
      const bool real = i * kTilePixels + row < tile.outputs;
      weights[i] = real ? packed[i * kBlockThreads + thread_in_block()] : Chunk{};
    }
    packed += right.outputs * kStepChunks;
    sampler.fetch();

    if (step > 0) cores.multiply(shared.stages[(step - 1) & 1]);

    auto& stage = shared.stages[step & 1];
#pragma unroll
    for (int i = 0; i < kOwnWeights; ++i) {
      stage.weights[i * kTilePixels + row][AlongDepth::chunk()] = Method::operand(weights[i]);
    }
    Sampler::stage(Method::operand(sampler.finish()), stage.samples);
    __syncthreads();
  }
  cores.multiply(shared.stages[(count - 1) & 1]);
  __syncthreads();  // The sums take the stages' place.
  cores.store(shared.sums);
  __syncthreads();
}

// Calls visit(Product<...>()) for tiles of kNarrow or kWide outputs.
template <class Visit>
void with_product(DType dtype, bool allow_tf32, int tile_outputs, const Visit& visit) {
  const auto with_width = [&](auto type, auto fast) {
    using T = typename decltype(type)::type;
    constexpr bool kFast = decltype(fast)::value;
    if constexpr (sizeof(T) < 8) {
      if (tile_outputs == kWide) return visit(Product<T, kWide, kFast>());
    }
    visit(Product<T, kNarrow, kFast>());
  };
  if (dtype == DType::kFloat32 && allow_tf32) {
    return with_width(std::type_identity<float>(), std::true_type());
  }
  with_device_float_of(dtype, [&](auto type) {
    with_width(type, std::bool_constant<sizeof(typename decltype(type)::type) == 2>());
  });
}

// Launches kernel(first_tile, arguments...) until each tile has had a block. A loop over tiles
// within the kernel would cost it registers that it does not have.
template <class Kernel, class... Arguments>
void launch_tiles(cudaStream_t stream, int64_t tiles, Kernel kernel,
                  const Arguments&... arguments) {
  for (int64_t first = 0; first < tiles; first += kMaxBlocks) {
    launch_blocks(stream, tiles - first, kernel, first, arguments...);
  }
}

}  // namespace askew::cuda
