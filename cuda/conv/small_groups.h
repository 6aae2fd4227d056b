// Depthwise layers, and others whose groups would leave a tile of the product nearly empty. Here
// the lanes of a chunk are neighbouring groups, and nothing goes through shared memory.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

#include "base/sizes.h"
#include "conv/device_steps.h"
#include "gemm/device_filter.h"

namespace askew::conv::gpu {

// Each output samples its inputs anew, and a few groups do not fill the lanes.
inline bool has_small_groups(const gemm::Filter& filter) {
  return filter.inputs * filter.outputs <= 4 * std::min<int64_t>(filter.groups, 4);
}

// A bundle is a chunk's worth of groups that are all sampled alike.
struct Bundles {
  gemm::Filter filter;
  int32_t lanes;
  int32_t span;  // Groups that share their offsets.
  int32_t per_span;
  int32_t count;

  static Bundles of(const gemm::Filter& filter, DType dtype);

  ASKEW_HOST_DEVICE Range groups_of(int32_t bundle) const {
    const int32_t in_span = bundle % per_span * lanes;
    const int32_t first = bundle / per_span * span + in_span;
    return {first, first + (span - in_span < lanes ? span - in_span : lanes)};
  }

  // Packed weights are chunks, as [output][the bias, then input and tap][bundle].
  ASKEW_HOST_DEVICE int64_t rows() const { return 1 + filter.depth(); }
  int64_t packed_chunks() const { return filter.outputs * rows() * count; }
  int64_t packed_bytes() const { return packed_chunks() * cuda::kChunkBytes; }
};

void pack_small_groups(cudaStream_t stream, const gemm::Filter& filter, const Weights& weights,
                       void* packed);

void convolve_small_groups(cudaStream_t stream, const SampledForward& step, const void* packed);

// Into how many slices the pixels of a weight's gradient are best cut.
int64_t slices_for_small_groups(const SampledGradient& step, int multiprocessors);

// Writes each slice's part of the gradient, as [slice][G][O][tap][I], in the type of its sums.
void sum_small_groups(cudaStream_t stream, const SampledGradient& step, int64_t slices, void* sums);

}  // namespace askew::conv::gpu
