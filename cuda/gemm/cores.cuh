// One step of a block's product, from shared memory into registers: on tensor cores or plain ones.
#pragma once

#include <cuda_runtime.h>
#include <mma.h>

#include <type_traits>

#include "gemm/chunk.cuh"
#include "runtime/floats.cuh"
#include "runtime/launch.cuh"

namespace askew::cuda {

// The pixels of a block's tile: in each step, every thread makes one chunk of one of them.
inline constexpr int kTilePixels = kBlockThreads / kStepChunks;

// The spare chunk puts any eight consecutive rows in different banks. The CUDA programming guide
// asks of wmma a pitch that is a multiple of 16 bytes. The PTX manual suggests 32, at which every
// load of a fragment would have a bank conflict.
inline constexpr int kRowChunks = kStepChunks + 1;

// The operands of one step. Tensor cores want them aligned to 32 bytes.
template <int kOutputs>
struct alignas(32) Stage {
  Chunk samples[kTilePixels][kRowChunks];
  Chunk weights[kOutputs][kRowChunks];
};

// A finished tile, on its way from the registers' order to the output's.
template <class Real, int kOutputs>
struct alignas(32) TileSums {
  static constexpr int kPitch = kTilePixels + 4;

  Real values[kOutputs][kPitch];
};

// Each thread sums 4 pixels by a sixteenth of the outputs, with exact multiply-adds.
template <class T, int kOutputs>
class PlainCores {
 public:
  using Real = RealOf<T>;

  __device__ void multiply(const Stage<kOutputs>& stage) {
    // Unrolled, the loads of all chunks would be hoisted, and not fit the registers.
#pragma unroll 1
    for (int k = 0; k < kStepChunks; ++k) {
      Real samples[Lanes<T>::kCount][kOwnPixels];  // In this order, the emulated build vectorises.
#pragma unroll
      for (int p = 0; p < kOwnPixels; ++p) {
        const auto lanes = Lanes<T>::of(stage.samples[pixel(p)][k]);
#pragma unroll
        for (int lane = 0; lane < Lanes<T>::kCount; ++lane) {
          samples[lane][p] = widen(lanes.values[lane]);
        }
      }
#pragma unroll
      for (int o = 0; o < kOwnOutputs; ++o) {
        const auto weights = Lanes<T>::of(stage.weights[output(o)][k]);
#pragma unroll
        for (int lane = 0; lane < Lanes<T>::kCount; ++lane) {
#pragma unroll
          for (int p = 0; p < kOwnPixels; ++p) {
            sums_[o][p] = multiply_add(widen(weights.values[lane]), samples[lane][p], sums_[o][p]);
          }
        }
      }
    }
  }

  __device__ void store(TileSums<Real, kOutputs>& tile) const {
#pragma unroll
    for (int o = 0; o < kOwnOutputs; ++o) {
#pragma unroll
      for (int p = 0; p < kOwnPixels; ++p) tile.values[output(o)][pixel(p)] = sums_[o][p];
    }
  }

 private:
  static constexpr int kSide = 16;  // The threads form a square.
  static constexpr int kOwnPixels = kTilePixels / kSide;
  static constexpr int kOwnOutputs = kOutputs / kSide;
  static_assert(kSide * kSide == kBlockThreads);

  __device__ static int pixel(int index) { return index * kSide + thread_in_block() % kSide; }
  __device__ static int output(int index) { return index * kSide + thread_in_block() / kSide; }

  Real sums_[kOwnOutputs][kOwnPixels] = {};
};

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
template <class T>
inline constexpr bool kHasTensorCores = !std::is_same_v<T, double>;
using Tf32 = nvcuda::wmma::precision::tf32;
#else
template <class T>
inline constexpr bool kHasTensorCores = std::is_same_v<T, __half>;
using Tf32 = void;
#endif

// Each warp sums half of the pixels by a quarter of the outputs, in float32. With T = float the
// operands must have been rounded to TF32.
template <class T, int kOutputs>
class TensorCores {
 public:
  __device__ TensorCores() {
#pragma unroll
    for (int o = 0; o < kOwnOutputs; ++o) {
#pragma unroll
      for (int p = 0; p < kOwnPixels; ++p) nvcuda::wmma::fill_fragment(sums_[o][p], 0.0F);
    }
  }

  __device__ void multiply(const Stage<kOutputs>& stage) {
    namespace wmma = nvcuda::wmma;
    constexpr unsigned kPitch = kRowChunks * Lanes<T>::kCount;
#pragma unroll
    for (int k = 0; k < kStepChunks; k += kDepthChunks) {
      wmma::fragment<wmma::matrix_b, kSide, kSide, kDepth, Operand, wmma::col_major>
          samples[kOwnPixels];
#pragma unroll
      for (int p = 0; p < kOwnPixels; ++p) {
        wmma::load_matrix_sync(samples[p], elements(stage.samples[pixel(p)][k]), kPitch);
      }
#pragma unroll
      for (int o = 0; o < kOwnOutputs; ++o) {
        wmma::fragment<wmma::matrix_a, kSide, kSide, kDepth, Operand, wmma::row_major> weights;
        wmma::load_matrix_sync(weights, elements(stage.weights[output(o)][k]), kPitch);
#pragma unroll
        for (int p = 0; p < kOwnPixels; ++p) {
          wmma::mma_sync(sums_[o][p], weights, samples[p], sums_[o][p]);
        }
      }
    }
  }

  __device__ void store(TileSums<float, kOutputs>& tile) const {
#pragma unroll
    for (int o = 0; o < kOwnOutputs; ++o) {
#pragma unroll
      for (int p = 0; p < kOwnPixels; ++p) {
        nvcuda::wmma::store_matrix_sync(&tile.values[output(o)][pixel(p)], sums_[o][p],
                                        TileSums<float, kOutputs>::kPitch,
                                        nvcuda::wmma::mem_row_major);
      }
    }
  }

 private:
  using Operand = std::conditional_t<std::is_same_v<T, float>, Tf32, T>;

  static constexpr int kSide = 16;  // Of a fragment of sums.
  static constexpr int kDepthChunks = 2;
  static constexpr int kDepth = kDepthChunks * Lanes<T>::kCount;
  static constexpr int kPixelWarps = 2;
  static constexpr int kOutputWarps = kBlockThreads / kWarpThreads / kPixelWarps;
  static constexpr int kOwnPixels = kTilePixels / kPixelWarps / kSide;
  static constexpr int kOwnOutputs = kOutputs / kOutputWarps / kSide;

  __device__ static int warp() { return thread_in_block() / kWarpThreads; }
  __device__ static int pixel(int index) {
    return (warp() % kPixelWarps * kOwnPixels + index) * kSide;
  }
  __device__ static int output(int index) {
    return (warp() / kPixelWarps * kOwnOutputs + index) * kSide;
  }
  __device__ static const T* elements(const Chunk& chunk) {
    return reinterpret_cast<const T*>(&chunk);
  }

  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, kSide, kSide, kDepth, float> sums_[kOwnOutputs]
                                                                                      [kOwnPixels];
};

// How a kernel multiplies. `kFast` asks for tensor cores, and gets them where the device has them
// for T. For float that means TF32, so only the caller may ask.
template <class T, int kTileOutputs, bool kFast>
struct Product {
  using Element = T;

  static constexpr int kOutputs = kTileOutputs;
  static constexpr bool kTensor = kFast && kHasTensorCores<T>;

  // Two blocks on a multiprocessor cover each other's barriers. That leaves a thread 128 registers,
  // which is too few for float64, and for 16-bit types where they must do without tensor cores.
  static constexpr int kResidentBlocks = sizeof(T) == 4 || kTensor ? 2 : 1;

  using Cores = std::conditional_t<kTensor, TensorCores<T, kOutputs>, PlainCores<T, kOutputs>>;

  // What to put in a Stage for a chunk of samples or weights.
  __device__ static Chunk operand(Chunk chunk) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
    if constexpr (kTensor && std::is_same_v<T, float>) {
      auto lanes = Lanes<float>::of(chunk);
#pragma unroll
      for (float& value : lanes.values) value = nvcuda::wmma::__float_to_tf32(value);
      return lanes.chunk();
    }
#endif
    return chunk;
  }
};

}  // namespace askew::cuda
