// Sixteen bytes: the most that a thread loads or stores in one instruction.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>

#include "gemm/device_filter.h"

namespace askew::cuda {

// Plain words, whatever they hold, so that a copy is always one instruction.
struct alignas(kChunkBytes) Chunk {
  uint32_t words[kChunkBytes / sizeof(uint32_t)];
};

// A chunk's elements.
template <class T>
struct Lanes {
  static constexpr int kCount = kChunkBytes / sizeof(T);

  T values[kCount];

  __device__ static Lanes of(Chunk chunk) {
    Lanes lanes;
    memcpy(static_cast<void*>(&lanes), &chunk, kChunkBytes);
    return lanes;
  }

  __device__ Chunk chunk() const {
    Chunk result;
    memcpy(&result, static_cast<const void*>(this), kChunkBytes);
    return result;
  }
};

// Where a chunk's elements are in a tensor.
struct Spread {
  bool whole;  // Side by side and aligned, so one instruction moves them. Otherwise:
  int64_t stride;
  int count;  // Any further lanes are zeros.
};

template <class T>
__device__ __forceinline__ Chunk load_chunk(const T* first, Spread spread) {
  if (spread.whole) return *reinterpret_cast<const Chunk*>(first);
  auto lanes = Lanes<T>::of(Chunk{});
#pragma unroll
  for (int k = 0; k < Lanes<T>::kCount; ++k) {
    if (k < spread.count) lanes.values[k] = first[k * spread.stride];
  }
  return lanes.chunk();
}

template <class T>
__device__ __forceinline__ void store_chunk(const Lanes<T>& lanes, T* first, Spread spread) {
  if (spread.whole) {
    *reinterpret_cast<Chunk*>(first) = lanes.chunk();
    return;
  }
#pragma unroll
  for (int k = 0; k < Lanes<T>::kCount; ++k) {
    if (k < spread.count) first[k * spread.stride] = lanes.values[k];
  }
}

// Calls visit(Word()) for the unsigned type as wide as a floating-point `dtype`.
template <class Visit>
void with_float_word_of(DType dtype, const Visit& visit) {
  with_word_of(dtype, [&](auto word) {
    if constexpr (sizeof(word) > 1) visit(word);
  });
}

}  // namespace askew::cuda
