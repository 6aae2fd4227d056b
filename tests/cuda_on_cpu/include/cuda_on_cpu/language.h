// CUDA's keywords and built-in variables.
#pragma once

#include <math.h>

// Blocks run one at a time, so a static variable is shared by exactly one block's threads. The
// tags put a mark in the symbol table, by which each kernel's shared memory is found and poisoned.
#define __global__ __attribute__((abi_tag("cuda_kernel")))
#define __shared__ __attribute__((used, abi_tag("cuda_shared"))) static

#define __host__
#define __device__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) noexcept
      : x(width), y(height), z(depth) {}

  unsigned x, y, z;
};

inline constexpr int warpSize = 32;

// The place of the lowest bit that is set, from 1. Kernels must not use std::countr_zero, which
// nvcc accepts and then drops, along with the code around it.
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }

// They describe whichever thread is running.
inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
