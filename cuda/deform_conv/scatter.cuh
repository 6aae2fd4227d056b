// From the gradients of a tile of samples, in shared memory, to those of their pixels, offsets and
// masks.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "conv/sampling.cuh"
#include "deform_conv/formulas.h"
#include "deform_conv/gradient.h"
#include "gemm/implicit_gemm.cuh"

namespace askew::conv::gpu {

template <class T>
struct ScatterArguments {
  using Real = RealOf<T>;

  // A tile's rows are a group's taps and then its channels.
  gemm::Filter filter;
  SampledTensors<T> tensors;
  Nchw<const T> grad_output;
  Pixels pixels;
  Nchw<Real> input_sums, offset_sums, mask_sums;  // Null if they are not wanted.

  // Threads that share a sample, and take its channels in turn: with the channels last, their loads
  // and atomics fall into whole sectors. A power of two, from 4 to a warp.
  int team;
};

// Lives in shared memory. Placing the pixels there once spares each sample that arithmetic.
template <class T>
class TileScatter {
 public:
  using Real = RealOf<T>;

  // Each thread of a block calls this, some barrier before scatter(). It gives the pixel of the
  // thread's row, as in cuda::AlongDepth.
  __device__ Pixel place(const ScatterArguments<T>& arguments, const cuda::Tile& tile) {
    const int row = cuda::AlongDepth::row();
    const int64_t first = tile.left * cuda::kTilePixels;
    const Pixel pixel = arguments.pixels[first + row];
    const SampledTensors<T>& tensors = arguments.tensors;
    if (cuda::AlongDepth::chunk() != 0) return pixel;
    pixels_[row] = {.input = tensors.input.at(pixel.image, 0),
                    .offset = pixel.in(tensors.offset),
                    .mask = pixel.in(tensors.mask),
                    .input_sums = arguments.input_sums.at(pixel.image, 0),
                    .offset_sums = pixel.in(arguments.offset_sums),
                    .mask_sums = pixel.in(arguments.mask_sums),
                    .top = tensors.y.origin(pixel.row),
                    .left = tensors.x.origin(pixel.column)};
    if (row != 0) return pixel;
    const int64_t left = arguments.pixels.count - first;
    pixel_count_ = left < cuda::kTilePixels ? static_cast<int>(left) : cuda::kTilePixels;
    first_channel_ = static_cast<int32_t>(arguments.filter.channels_of(tile.group).begin);
    first_row_ = static_cast<int32_t>(tile.first_output);
    rows_ = tile.outputs;
    return pixel;
  }

  template <int kRows>
  __device__ __forceinline__ void scatter(const ScatterArguments<T>& arguments,
                                          const cuda::TileSums<Real, kRows>& gradients) const {
    const gemm::Filter& filter = arguments.filter;
    const auto inputs = static_cast<int32_t>(filter.inputs);
    const auto section = static_cast<int32_t>(filter.section);
    const auto width = static_cast<int32_t>(filter.width);
    const auto least = [](int32_t a, int32_t b) { return a < b ? a : b; };
    for (int row = 0; row < rows_;) {
      const int32_t tap = (first_row_ + row) / inputs;
      const int32_t input = (first_row_ + row) % inputs;
      const int32_t channel = first_channel_ + input;
      const Run run{.channel = channel,
                    .count = least(least(rows_ - row, inputs - input), section - channel % section),
                    .index = channel / section * static_cast<int32_t>(filter.taps()) + tap,
                    .reach_y = arguments.tensors.y.reach(tap / width),
                    .reach_x = arguments.tensors.x.reach(tap % width),
                    .gradients = gradients.values + row};
      // All of a warp's lanes go round alike, as they must to shuffle.
      const int teams = cuda::kBlockThreads / arguments.team;
      for (int p = cuda::thread_in_block() / arguments.team; p < cuda::kTilePixels; p += teams) {
        scatter_sample(arguments, run, p);
      }
      row += run.count;
    }
  }

 private:
  // All in channel 0.
  struct Placed {
    const T* input;  // The top left of the pixel's image.
    const T* offset;
    const T* mask;
    Real* input_sums;
    Real* offset_sums;
    Real* mask_sums;
    int32_t top;
    int32_t left;
  };

  // Rows of one tap and one offset group.
  struct Run {
    int32_t channel;
    int32_t count;
    int32_t index;  // Offset group * taps + tap.
    int32_t reach_y;
    int32_t reach_x;
    const Real (*gradients)[cuda::TileSums<Real, cuda::kNarrow>::kPitch];
  };

  __device__ __forceinline__ void scatter_sample(const ScatterArguments<T>& arguments,
                                                 const Run& run, int p) const {
    const SampledTensors<T>& tensors = arguments.tensors;
    const Placed& pixel = pixels_[p];
    const Move<T> move = tensors.move(pixel.offset, pixel.mask, run.index);
    const auto y =
        deform_conv::locate(pixel.top + run.reach_y, cuda::widen(move.down), tensors.height());
    const auto x =
        deform_conv::locate(pixel.left + run.reach_x, cuda::widen(move.right), tensors.width());
    const Real mask = cuda::widen(move.scale);
    const Sample<Real> sample = deform_conv::sample_at(y, x, mask);
    const bool live = y.live && x.live && p < pixel_count_;
    const int lane = cuda::thread_in_block() & (arguments.team - 1);
    const int32_t count = live ? run.count : 0;

    // The loads and the atomics have a loop each, as no load could be moved ahead of an atomic.
    const Nchw<Real>& offset_sums = arguments.offset_sums;
    const Nchw<Real>& mask_sums = arguments.mask_sums;
    if (offset_sums.data != nullptr || mask_sums.data != nullptr) {
      Real sums[kCorners] = {};
#pragma unroll 4
      for (int32_t c = lane; c < count; c += arguments.team) {
        const T* channel = pixel.input + (run.channel + c) * tensors.input.channel_stride;
#pragma unroll
        for (int corner = 0; corner < kCorners; ++corner) {
          const T value = tensors.has(sample, corner)
                              ? channel[corner_offset(tensors.input, sample, corner)]
                              : cuda::narrow<T>(0);
          sums[corner] = cuda::multiply_add(cuda::widen(value), run.gradients[c][p], sums[corner]);
        }
      }
      auto total = deform_conv::sample_gradient(y, x, mask, {sums[0], sums[1], sums[2], sums[3]});
      for (int distance = 1; distance < arguments.team; distance *= 2) {
        total.y += __shfl_xor_sync(0xFFFFFFFFU, total.y, distance);
        total.x += __shfl_xor_sync(0xFFFFFFFFU, total.x, distance);
        total.mask += __shfl_xor_sync(0xFFFFFFFFU, total.mask, distance);
      }
      if (live && lane < 2 && offset_sums.data != nullptr) {
        atomicAdd(pixel.offset_sums + (2 * int64_t{run.index} + lane) * offset_sums.channel_stride,
                  lane == 0 ? total.y : total.x);
      }
      if (live && lane == 0 && mask_sums.data != nullptr) {
        atomicAdd(pixel.mask_sums + run.index * mask_sums.channel_stride, total.mask);
      }
    }

    const Nchw<Real>& input_sums = arguments.input_sums;
    if (input_sums.data == nullptr) return;
    const Real shares[kCorners] = {sample.top_left, sample.top_right, sample.bottom_left,
                                   sample.bottom_right};
#pragma unroll 1
    for (int32_t c = lane; c < count; c += arguments.team) {
      Real* channel = pixel.input_sums + (run.channel + c) * input_sums.channel_stride;
      const Real gradient = run.gradients[c][p];
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        if (!tensors.has(sample, corner)) continue;
        atomicAdd(channel + corner_offset(input_sums, sample, corner), shares[corner] * gradient);
      }
    }
  }

  Placed pixels_[cuda::kTilePixels];
  int pixel_count_;
  int32_t first_channel_;  // Of the group.
  int32_t first_row_;
  int rows_;
};

}  // namespace askew::conv::gpu
