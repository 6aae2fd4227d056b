// From an output pixel and a tap to a chunk of sampled channels.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "base/view.h"
#include "base/window.h"
#include "conv/device_steps.h"
#include "deform_conv/formulas.h"
#include "gemm/chunk.cuh"
#include "runtime/floats.cuh"

namespace askew::conv::gpu {

using deform_conv::Sample;

// For a pixel inside the map. Multiplying by an unsigned number takes half the instructions.
template <class T>
__device__ inline int64_t offset_in_image(const Nchw<T>& map, int32_t row, int32_t column) {
  return static_cast<uint32_t>(row) * map.row_stride +
         static_cast<uint32_t>(column) * map.column_stride;
}

struct Pixel {
  int64_t image;
  int32_t row;
  int32_t column;

  template <class T>
  __device__ T* in(const Nchw<T>& map, int64_t channel = 0) const {
    return map.data + (offset_in(map) + channel * map.channel_stride);
  }

  template <class T>
  __device__ int64_t offset_in(const Nchw<T>& map) const {
    return image * map.image_stride + offset_in_image(map, row, column);
  }
};

// The pixels of a tensor, counted through all of its images, so that small maps fill tiles.
struct Pixels {
  int32_t height;
  int32_t width;
  int64_t count;

  static Pixels of(const View& view) {
    return {static_cast<int32_t>(view.shape[2]), static_cast<int32_t>(view.shape[3]),
            view.shape[0] * view.shape[2] * view.shape[3]};
  }

  // Past the end it gives the last, whose addresses are still valid.
  __device__ Pixel operator[](int64_t index) const {
    if (index >= count) index = count - 1;
    const int64_t row = index / width;
    return {row / height, static_cast<int32_t>(row % height), static_cast<int32_t>(index % width)};
  }

  // For a short way, counting costs less than dividing.
  __device__ void advance(Pixel& pixel, int by) const {
    for (pixel.column += by; pixel.column >= width; pixel.column -= width) {
      if (++pixel.row < height) continue;
      pixel.row = 0;
      ++pixel.image;
    }
  }
};

// One sample's offset and mask, as stored: loading them does not wait for them.
template <class T>
struct Move {
  T down = cuda::narrow<T>(0);
  T right = cuda::narrow<T>(0);
  T scale = cuda::narrow<T>(1);
};

// Corners are numbered by row, then column.
inline constexpr int kCorners = 4;

template <class T, class Real>
__device__ inline int64_t corner_offset(const Nchw<T>& map, const Sample<Real>& sample,
                                        int corner) {
  return offset_in_image(map, sample.row + corner / 2, sample.column + corner % 2);
}

// A kernel that is small enough to compile twice can rule out offsets, and their registers.
template <class T, bool kMayDeform = true>
struct SampledTensors {
  using Real = RealOf<T>;

  Nchw<const T> input, offset, mask;
  WindowAxis y, x;

  static SampledTensors of(const Problem& problem, const Source& source) {
    return {Nchw<const T>(&source.input), Nchw<const T>(&source.offset),
            Nchw<const T>(&source.mask), problem.y, problem.x};
  }

  __device__ bool deforms() const { return kMayDeform && offset.data != nullptr; }
  __device__ int32_t height() const { return static_cast<int32_t>(y.input); }
  __device__ int32_t width() const { return static_cast<int32_t>(x.input); }

  // The pointers are a pixel's, in channel 0. `index` is offset group * taps + tap.
  __device__ Move<T> move(const T* offsets, const T* masks, int32_t index) const {
    Move<T> move;
    if (!deforms()) return move;
    const T* down = offsets + static_cast<uint32_t>(2 * index) * offset.channel_stride;
    move.down = down[0];
    move.right = down[offset.channel_stride];
    if (mask.data != nullptr)
      move.scale = masks[static_cast<uint32_t>(index) * mask.channel_stride];
    return move;
  }

  __device__ Move<T> move(const Pixel& pixel, int32_t index) const {
    return deforms() ? move(pixel.in(offset), pixel.in(mask), index) : Move<T>();
  }

  // Of the tap that would read (row, column) if it did not move.
  __device__ Sample<Real> sample(int32_t row, int32_t column, const Move<T>& move) const {
    if (!deforms()) return {row, column, 1, 0, 0, 0};
    return deform_conv::sample_at(deform_conv::locate(row, cuda::widen(move.down), height()),
                                  deform_conv::locate(column, cuda::widen(move.right), width()),
                                  cuda::widen(move.scale));
  }

  __device__ bool has(const Sample<Real>& sample, int corner) const {
    return deform_conv::within(sample.row + corner / 2, height()) &&
           deform_conv::within(sample.column + corner % 2, width());
  }
};

// The channels of one sample, between their loads and their blend.
template <class T, bool kMayDeform = true>
class Corners {
 public:
  using Tensors = SampledTensors<T, kMayDeform>;
  using Real = RealOf<T>;
  using Lanes = cuda::Lanes<T>;

  // `channels` is the first of them, at the top left of the image.
  __device__ __forceinline__ void fetch(const Tensors& tensors, const T* channels,
                                        const Sample<Real>& sample, cuda::Spread spread) {
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      if (corner > 0 && !tensors.deforms()) break;
      chunks_[corner] =
          tensors.has(sample, corner)
              ? cuda::load_chunk(channels + corner_offset(tensors.input, sample, corner), spread)
              : cuda::Chunk{};
    }
  }

  // Rounded to T.
  __device__ __forceinline__ Lanes blend(const Tensors& tensors, const Sample<Real>& sample) const {
    const auto top_left = Lanes::of(chunks_[0]);
    if (!tensors.deforms()) return top_left;
    const auto top_right = Lanes::of(chunks_[1]);
    const auto bottom_left = Lanes::of(chunks_[2]);
    const auto bottom_right = Lanes::of(chunks_[3]);
    Lanes blended;
#pragma unroll
    for (int k = 0; k < Lanes::kCount; ++k) {
      Real sum = sample.top_left * cuda::widen(top_left.values[k]);
      sum = cuda::multiply_add(sample.top_right, cuda::widen(top_right.values[k]), sum);
      sum = cuda::multiply_add(sample.bottom_left, cuda::widen(bottom_left.values[k]), sum);
      sum = cuda::multiply_add(sample.bottom_right, cuda::widen(bottom_right.values[k]), sum);
      blended.values[k] = cuda::narrow<T>(sum);
    }
    return blended;
  }

 private:
  cuda::Chunk chunks_[kCorners] = {};
};

}  // namespace askew::conv::gpu
