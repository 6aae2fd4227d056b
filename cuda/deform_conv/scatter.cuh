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
    pixels_[row] = {.input = pixel.image * tensors.input.image_stride,
                    .offset = pixel.offset_in(tensors.offset),
                    .mask = pixel.offset_in(tensors.mask),
                    .input_sums = pixel.image * arguments.input_sums.image_stride,
                    .offset_sums = pixel.offset_in(arguments.offset_sums),
                    .mask_sums = pixel.offset_in(arguments.mask_sums),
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
      scatter_run(arguments, run);
      row += run.count;
    }
  }

 private:
  // Where a pixel is in channel 0 of each tensor. These are not pointers, as the compiler could not
  // tell which memory those are in, and an atomic would then have to find out and wait for a reply.
  struct Placed {
    int64_t input;  // The top left of the pixel's image.
    int64_t offset;
    int64_t mask;
    int64_t input_sums;
    int64_t offset_sums;
    int64_t mask_sums;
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

  // One thread's channels of one sample: every team-th of the run, from `first` up to `end`.
  struct Share {
    int pixel;
    int32_t first;
    int32_t end;
    Sample<Real> sample;
  };

  // All of a warp's lanes go round alike, as they must to shuffle.
  __device__ __forceinline__ void scatter_run(const ScatterArguments<T>& arguments,
                                              const Run& run) const {
    const SampledTensors<T>& tensors = arguments.tensors;
    const auto move_of = [&](int p) {
      return tensors.move(tensors.offset.data + pixels_[p].offset,
                          tensors.mask.data + pixels_[p].mask, run.index);
    };
    const int teams = cuda::kBlockThreads / arguments.team;
    const int lane = cuda::thread_in_block() % arguments.team;
    int p = cuda::thread_in_block() / arguments.team;
    for (Move<T> move = move_of(p); p < cuda::kTilePixels; p += teams) {
      const auto y = deform_conv::locate(pixels_[p].top + run.reach_y, cuda::widen(move.down),
                                         tensors.height());
      const auto x = deform_conv::locate(pixels_[p].left + run.reach_x, cuda::widen(move.right),
                                         tensors.width());
      const Real mask = cuda::widen(move.scale);
      if (p + teams < cuda::kTilePixels) move = move_of(p + teams);  // A turn before its use.
      const bool live = y.live && x.live && p < pixel_count_;
      const Share share{p, lane, live ? run.count : 0, deform_conv::sample_at(y, x, mask)};

      // The loads and the atomics have a loop each, as no load could be moved ahead of an atomic.
      if (arguments.offset_sums.data != nullptr || arguments.mask_sums.data != nullptr) {
        add_to_move(arguments, run, share,
                    deform_conv::sample_gradient(y, x, mask, gather(arguments, run, share)));
      }
      if (arguments.input_sums.data != nullptr) add_to_corners(arguments, run, share);
    }
  }

  // A corner outside the image reads the image's first pixel and drops the sum, which costs less
  // than a test for each load.
  __device__ __forceinline__ deform_conv::CornerSums<Real> gather(
      const ScatterArguments<T>& arguments, const Run& run, const Share& share) const {
    const SampledTensors<T>& tensors = arguments.tensors;
    const Nchw<const T>& input = tensors.input;
    int64_t corners[kCorners];
#pragma unroll
    for (int k = 0; k < kCorners; ++k) {
      corners[k] = tensors.has(share.sample, k) ? corner_offset(input, share.sample, k) : 0;
    }
    const T* channels =
        input.data + (pixels_[share.pixel].input + run.channel * input.channel_stride);
    Real sums[kCorners] = {};
    // Two channels a turn, so that eight loads are under way at once.
#pragma unroll 1
    for (int32_t c = share.first; c < share.end; c += 2 * arguments.team) {
      const bool pair = c + arguments.team < share.end;
      const int32_t second = pair ? c + arguments.team : c;
      T values[2][kCorners];
#pragma unroll
      for (int k = 0; k < kCorners; ++k) {
        values[0][k] = (channels + c * input.channel_stride)[corners[k]];
        values[1][k] = (channels + second * input.channel_stride)[corners[k]];
      }
#pragma unroll
      for (int k = 0; k < kCorners; ++k) {
        const Real one =
            cuda::multiply_add(cuda::widen(values[0][k]), run.gradients[c][share.pixel], sums[k]);
        const Real both =
            cuda::multiply_add(cuda::widen(values[1][k]), run.gradients[second][share.pixel], one);
        sums[k] = pair ? both : one;
      }
    }
    const auto sum = [&](int k) { return tensors.has(share.sample, k) ? sums[k] : Real{0}; };
    return {sum(0), sum(1), sum(2), sum(3)};
  }

  __device__ __forceinline__ void add_to_move(const ScatterArguments<T>& arguments, const Run& run,
                                              const Share& share,
                                              deform_conv::SampleGradient<Real> gradient) const {
    for (int distance = 1; distance < arguments.team; distance *= 2) {
      gradient.y += __shfl_xor_sync(0xFFFFFFFFU, gradient.y, distance);
      gradient.x += __shfl_xor_sync(0xFFFFFFFFU, gradient.x, distance);
      gradient.mask += __shfl_xor_sync(0xFFFFFFFFU, gradient.mask, distance);
    }
    if (share.end == 0) return;
    const Placed& pixel = pixels_[share.pixel];
    const Nchw<Real>& offsets = arguments.offset_sums;
    const Nchw<Real>& masks = arguments.mask_sums;
    if (share.first < 2 && offsets.data != nullptr) {
      const int64_t channel = 2 * int64_t{run.index} + share.first;
      atomicAdd(offsets.data + (pixel.offset_sums + channel * offsets.channel_stride),
                share.first == 0 ? gradient.y : gradient.x);
    }
    if (share.first == 0 && masks.data != nullptr) {
      atomicAdd(masks.data + (pixel.mask_sums + run.index * masks.channel_stride), gradient.mask);
    }
  }

  __device__ __forceinline__ void add_to_corners(const ScatterArguments<T>& arguments,
                                                 const Run& run, const Share& share) const {
    const Nchw<Real>& sums = arguments.input_sums;
    const Sample<Real>& sample = share.sample;
    const Real weights[kCorners] = {sample.top_left, sample.top_right, sample.bottom_left,
                                    sample.bottom_right};
    const int64_t image = pixels_[share.pixel].input_sums;
#pragma unroll 1
    for (int32_t c = share.first; c < share.end; c += arguments.team) {
      const int64_t channel = image + (run.channel + c) * sums.channel_stride;
      const Real gradient = run.gradients[c][share.pixel];
#pragma unroll
      for (int k = 0; k < kCorners; ++k) {
        if (!arguments.tensors.has(sample, k)) continue;
        atomicAdd(sums.data + (channel + corner_offset(sums, sample, k)), weights[k] * gradient);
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
