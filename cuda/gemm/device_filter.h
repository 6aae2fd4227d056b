// A filter as the GPU's product reads it.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "base/sizes.h"
#include "base/view.h"
#include "gemm/filter.h"

namespace askew::cuda {

inline constexpr int kChunkBytes = 16;

// The chunks of depth that a block multiplies between two barriers.
inline constexpr int kStepChunks = 4;

// The right side of a product is stored as [group][step][output][kStepChunks].
struct Slot {
  int64_t group;
  int64_t output;
  int32_t depth;  // In chunks.

  ASKEW_HOST_DEVICE static Slot at(int64_t index, int64_t outputs, int32_t steps) {
    const int64_t row = index / kStepChunks;
    return {row / outputs / steps, row % outputs,
            static_cast<int32_t>(row / outputs % steps * kStepChunks + index % kStepChunks)};
  }
};

// A group's depth runs by piece, then tap, then channel. A piece is a run of channels within one
// group and one section, filled up with zeros to whole chunks, so a chunk is always one sample.
// Memory holds the chunks, and then the biases.
struct DeviceFilter {
  gemm::Filter filter;
  int32_t lanes;           // Elements in a chunk.
  int32_t piece;           // Channels.
  int32_t chunks_per_tap;  // Of one piece.
  int32_t steps;
  int64_t chunks;  // Of all groups.
  int64_t bytes;   // The largest int64_t if they overflow.

  // Throws if the filter has too many channels or taps.
  static DeviceFilter of(const gemm::Filter& filter, DType dtype);

  // What chunk `index` of the depth holds: `count` of a group's channels, from `input` on.
  struct Place {
    int32_t tap;
    int32_t input;
    int32_t count;  // 0 past the end.
  };

  ASKEW_HOST_DEVICE Place place_of(int32_t index) const {
    const auto taps = static_cast<int32_t>(filter.taps());
    const int32_t in_piece = index % chunks_per_tap * lanes;
    const int32_t input = index / chunks_per_tap / taps * piece + in_piece;
    if (input >= filter.inputs) return {};
    return {index / chunks_per_tap % taps, input,
            piece - in_piece < lanes ? piece - in_piece : lanes};
  }
};

// `weight` is [G,O,I,kH,kW], and `bias` is [G*O] or null. `packed` is aligned to a chunk.
void pack(cudaStream_t stream, const DeviceFilter& layout, const View& weight, const View* bias,
          void* packed);

// The 1x1 filter that takes the gradient of a group's outputs to that of its samples, which are
// counted by tap and then channel.
gemm::Filter transposed(const gemm::Filter& filter);

// `layout` is that of transposed(), and `weight` is as above. It has no biases.
void pack_transposed(cudaStream_t stream, const DeviceFilter& layout, const View& weight,
                     void* packed);

}  // namespace askew::cuda
