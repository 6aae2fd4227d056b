// One thread's share of the left side of a product. See cuda::implicit_gemm.
//
// With `by_chunks` the input is channels-last and aligned, so a corner is one load. Otherwise it
// has any strides, and a corner is a load for each channel.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "conv/sampling.cuh"
#include "gemm/implicit_gemm.cuh"

namespace askew::conv::gpu {

// Stays at one pixel, and goes through a group's taps and channels.
template <class T>
class PixelSampler : public cuda::AlongDepth {
 public:
  // An idle one is past the last pixel, and makes zeros.
  __device__ PixelSampler(const SampledTensors<T>& tensors, bool by_chunks,
                          const cuda::DeviceFilter& layout, int64_t group, const Pixel& pixel,
                          bool idle)
      : tensors_(tensors),
        layout_(layout),
        by_chunks_(by_chunks),
        piece_(tensors.input.at(pixel.image, layout.filter.channels_of(group).begin)),
        offset_(pixel.in(tensors.offset)),
        mask_(pixel.in(tensors.mask)),
        origin_y_(tensors.y.origin(pixel.row)),
        origin_x_(tensors.x.origin(pixel.column)),
        group_left_(idle ? 0 : static_cast<int32_t>(layout.filter.inputs)) {
    const auto channel = static_cast<int32_t>(layout.filter.channels_of(group).begin);
    const auto section = static_cast<int32_t>(layout.filter.section);
    section_left_ = section - channel % section;
    index_ = channel / section * taps();
    advance(chunk());
  }

  __device__ __forceinline__ void fetch() {
    if (moved_) {
      moved_ = false;
      sample_ = tensors_.sample(origin_y_ + tensors_.y.reach(tap_row_),
                                origin_x_ + tensors_.x.reach(tap_column_), move_);
      if (group_left_ == 0) sample_ = deform_conv::dead_sample<RealOf<T>>();
    }
    const int32_t channel = chunk_ * cuda::Lanes<T>::kCount;
    const int64_t stride = by_chunks_ ? 1 : tensors_.input.channel_stride;
    corners_.fetch(tensors_, piece_ + channel * stride, sample_,
                   {by_chunks_, stride, layout_.piece - channel});
    advance(cuda::kStepChunks);
  }

  __device__ cuda::Chunk finish() const { return corners_.blend(tensors_, sample_).chunk(); }

 private:
  __device__ int32_t taps() const { return static_cast<int32_t>(layout_.filter.taps()); }

  // Moves along the depth by counting, as dividing would cost more than the blend. On reaching a
  // new tap it loads that tap's offsets, a whole step before their use.
  __device__ void advance(int chunks) {
    for (chunk_ += chunks; chunk_ >= layout_.chunks_per_tap; chunk_ -= layout_.chunks_per_tap) {
      moved_ = true;
      if (group_left_ > 0) next_tap();
    }
    if (moved_ && group_left_ > 0) move_ = tensors_.move(offset_, mask_, index_);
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
  bool by_chunks_;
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
  Move<T> move_;

  // The chunk between fetch() and finish().
  Sample<RealOf<T>> sample_{};
  Corners<T> corners_;
};

// Stays at one tap and one chunk of channels, and goes through a `range` of pixels.
template <class T>
class TapSampler : public cuda::AcrossDepth<T> {
 public:
  __device__ TapSampler(const SampledTensors<T>& tensors, bool by_chunks, const Pixels& pixels,
                        const gemm::Filter& filter, int64_t group,
                        const cuda::DeviceFilter::Place& place, Range range)
      : tensors_(tensors),
        pixels_(pixels),
        by_chunks_(by_chunks),
        count_(place.count),
        reach_y_(tensors.y.reach(place.tap / static_cast<int32_t>(filter.width))),
        reach_x_(tensors.x.reach(place.tap % static_cast<int32_t>(filter.width))),
        pixel_(pixels[range.begin + Base::depth()]),
        left_(place.count > 0 ? static_cast<int32_t>(range.size()) - Base::depth() : 0) {
    const auto channel = static_cast<int32_t>(filter.channels_of(group).begin) + place.input;
    channels_ = tensors.input.at(0, channel);
    index_ = channel / static_cast<int32_t>(filter.section) * static_cast<int32_t>(filter.taps()) +
             place.tap;
    if (left_ > 0) move_ = tensors_.move(pixel_, index_);
  }

  __device__ __forceinline__ void fetch() {
    sample_ = deform_conv::dead_sample<RealOf<T>>();
    if (left_ > 0) {
      sample_ = tensors_.sample(tensors_.y.origin(pixel_.row) + reach_y_,
                                tensors_.x.origin(pixel_.column) + reach_x_, move_);
    }
    corners_.fetch(tensors_, channels_ + pixel_.image * tensors_.input.image_stride, sample_,
                   {by_chunks_, tensors_.input.channel_stride, count_});
    left_ -= Base::kStepDepth;
    if (left_ <= 0) return;
    pixels_.advance(pixel_, Base::kStepDepth);
    move_ = tensors_.move(pixel_, index_);  // A whole step before its use.
  }

  __device__ cuda::Chunk finish() const { return corners_.blend(tensors_, sample_).chunk(); }

 private:
  using Base = cuda::AcrossDepth<T>;

  const SampledTensors<T>& tensors_;
  const Pixels& pixels_;
  bool by_chunks_;
  int32_t count_;
  int32_t reach_y_;
  int32_t reach_x_;
  const T* channels_ = nullptr;  // The first of them, in image 0.
  int32_t index_ = 0;            // Offset group * taps + tap.

  // Where the next chunk is.
  Pixel pixel_;
  int32_t left_;  // Pixels, from that one on.
  Move<T> move_;

  // The chunk between fetch() and finish().
  Sample<RealOf<T>> sample_{};
  Corners<T> corners_;
};

}  // namespace askew::conv::gpu
