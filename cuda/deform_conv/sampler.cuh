// One thread's share of the deformed samples of a tile.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "base/view.h"
#include "base/window.h"
#include "deform_conv/formulas.h"
#include "gemm/implicit_gemm.cuh"
#include "runtime/floats.cuh"

namespace askew::deform_conv {

template <class T>
struct SampledTensors {
  Nchw<const T> input, offset, mask;
  WindowAxis y, x;
};

// See cuda::implicit_gemm. With `kByChunks` the input is channels-last and aligned, so a corner is
// one load. Otherwise it has any strides, and a corner is a load for each channel.
template <class T, bool kByChunks>
class Sampler {
 public:
  __device__ Sampler(const SampledTensors<T>& tensors, const cuda::DeviceFilter& layout,
                     const cuda::Duty& duty)
      : tensors_(tensors),
        layout_(layout),
        piece_(tensors.input.at(duty.image, layout.filter.channels_of(duty.group).begin)),
        offset_(tensors.offset.at(duty.image, 0, duty.row, duty.column)),
        mask_(tensors.mask.at(duty.image, 0, duty.row, duty.column)),
        origin_y_(tensors.y.origin(duty.row)),
        origin_x_(tensors.x.origin(duty.column)),
        group_left_(duty.idle ? 0 : static_cast<int32_t>(layout.filter.inputs)) {
    const auto channel = static_cast<int32_t>(layout.filter.channels_of(duty.group).begin);
    const auto section = static_cast<int32_t>(layout.filter.section);
    section_left_ = section - channel % section;
    index_ = channel / section * taps();
    advance(duty.chunk);
  }

  __device__ void fetch() {
    if (moved_) {
      moved_ = false;
      sample_ = sample_at(locate(origin_y_ + tensors_.y.reach(tap_row_), widen(down_), height()),
                          locate(origin_x_ + tensors_.x.reach(tap_column_), widen(right_), width()),
                          widen(scale_));
      if (group_left_ == 0) sample_ = dead_sample<Real>();
    }
    const Nchw<const T>& input = tensors_.input;
    const int64_t first = chunk_ * Lanes::kCount * (kByChunks ? 1 : input.channel_stride) +
                          sample_.row * input.row_stride + sample_.column * input.column_stride;
#pragma unroll
    for (int corner = 0; corner < 4; ++corner) {
      const int down = corner / 2;
      const int right = corner % 2;
      const bool inside =
          within(sample_.row + down, height()) && within(sample_.column + right, width());
      corners_[corner] =
          inside ? load(piece_ + (first + down * input.row_stride + right * input.column_stride))
                 : cuda::Chunk{};
    }
    advance(cuda::kStepChunks);
  }

  __device__ cuda::Chunk finish() const {
    const auto top_left = Lanes::of(corners_[0]);
    const auto top_right = Lanes::of(corners_[1]);
    const auto bottom_left = Lanes::of(corners_[2]);
    const auto bottom_right = Lanes::of(corners_[3]);
    Lanes blended;
#pragma unroll
    for (int k = 0; k < Lanes::kCount; ++k) {
      Real sum = sample_.top_left * widen(top_left.values[k]);
      sum = cuda::multiply_add(sample_.top_right, widen(top_right.values[k]), sum);
      sum = cuda::multiply_add(sample_.bottom_left, widen(bottom_left.values[k]), sum);
      sum = cuda::multiply_add(sample_.bottom_right, widen(bottom_right.values[k]), sum);
      blended.values[k] = cuda::narrow<T>(sum);
    }
    return blended.chunk();
  }

 private:
  using Real = RealOf<T>;
  using Lanes = cuda::Lanes<T>;

  __device__ static Real widen(T value) { return cuda::widen(value); }
  __device__ int32_t taps() const { return static_cast<int32_t>(layout_.filter.taps()); }
  __device__ int32_t height() const { return static_cast<int32_t>(tensors_.y.input); }
  __device__ int32_t width() const { return static_cast<int32_t>(tensors_.x.input); }

  __device__ cuda::Chunk load(const T* pixel) const {
    if constexpr (kByChunks) {
      return *reinterpret_cast<const cuda::Chunk*>(pixel);
    } else {
      auto lanes = Lanes::of(cuda::Chunk{});
#pragma unroll
      for (int k = 0; k < Lanes::kCount; ++k) {
        if (chunk_ * Lanes::kCount + k >= layout_.piece) continue;
        lanes.values[k] = pixel[k * tensors_.input.channel_stride];
      }
      return lanes.chunk();
    }
  }

  // Moves along the depth by counting, as dividing would cost more than the blend. On reaching a
  // new tap it loads that tap's offsets, a whole step before their use.
  __device__ void advance(int chunks) {
    for (chunk_ += chunks; chunk_ >= layout_.chunks_per_tap; chunk_ -= layout_.chunks_per_tap) {
      moved_ = true;
      if (group_left_ > 0) next_tap();
    }
    if (!moved_ || group_left_ == 0) return;
    const T* down = offset_ + 2 * index_ * tensors_.offset.channel_stride;
    down_ = down[0];
    right_ = down[tensors_.offset.channel_stride];
    if (tensors_.mask.data != nullptr) scale_ = mask_[index_ * tensors_.mask.channel_stride];
  }

  __device__ void next_tap() {
    const gemm::Filter& filter = layout_.filter;
    ++index_;
    if (++tap_column_ < static_cast<int32_t>(filter.width)) return;
    tap_column_ = 0;
    if (++tap_row_ < static_cast<int32_t>(filter.height)) return;
    tap_row_ = 0;
    group_left_ -= layout_.piece;
    if (group_left_ == 0) return;
    piece_ += layout_.piece * tensors_.input.channel_stride;
    section_left_ -= layout_.piece;
    if (section_left_ > 0) {
      index_ -= taps();  // The next piece has the same offsets.
    } else {
      section_left_ = static_cast<int32_t>(filter.section);
    }
  }

  const SampledTensors<T>& tensors_;
  const cuda::DeviceFilter& layout_;
  const T* piece_;   // The piece's first channel, in this pixel's image.
  const T* offset_;  // This pixel, in channel 0.
  const T* mask_;
  int32_t origin_y_;
  int32_t origin_x_;

  // Where the next chunk is.
  int32_t group_left_;  // Channels, from the start of the piece on.
  int32_t section_left_ = 0;
  int32_t tap_row_ = 0;
  int32_t tap_column_ = 0;
  int32_t chunk_ = 0;  // Within the tap.
  int32_t index_ = 0;  // Offset group * taps + tap.
  bool moved_ = true;  // To a tap that sample_ does not describe yet.
  T down_ = cuda::narrow<T>(0);
  T right_ = cuda::narrow<T>(0);
  T scale_ = cuda::narrow<T>(1);

  // The chunk between fetch() and finish().
  Sample<Real> sample_{};
  cuda::Chunk corners_[4] = {};
};

}  // namespace askew::deform_conv
