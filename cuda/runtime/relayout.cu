#include "runtime/relayout.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/copy_plan.h"
#include "runtime/floats.cuh"
#include "runtime/launch.cuh"

namespace askew::cuda {
namespace {

// With no source it writes zeros.
template <class Word>
__global__ void __launch_bounds__(kBlockThreads)
    relayout_kernel(const __grid_constant__ CopyPlan plan, int64_t count,
                    const Word* __restrict__ source, Word* __restrict__ destination) {
  for (int64_t i = first_thread(); i < count; i += all_threads()) {
    int64_t from = 0;
    int64_t to = 0;
    int64_t rest = i;
    for (int64_t axis = plan.shape.rank - 1; axis > 0; --axis) {
      const int64_t index = rest % plan.shape[axis];
      rest /= plan.shape[axis];
      from += index * plan.source[axis];
      to += index * plan.destination[axis];
    }
    destination[to + rest * plan.destination[0]] =
        source != nullptr ? source[from + rest * plan.source[0]] : Word{0};
  }
}

// Pixels by channels that a block transposes through shared memory.
constexpr int kSide = 64;

// Pixels are counted through all images.
struct Images {
  int64_t channels;
  int64_t height;
  int64_t width;
  int64_t pixels;
  int64_t channel_tiles;
  int64_t tiles;
};

// Calls visit(channel, pixel) for a thread's part of a tile, with neighbouring threads on
// neighbouring addresses of `map`.
template <class T, class Visit>
__device__ inline void walk_tile(const Nchw<T>& map, const Visit& visit) {
  const int along = thread_in_block() % kSide;
  const bool channels_last = map.channel_stride == 1;
#pragma unroll
  for (int k = 0; k < kSide; k += kBlockThreads / kSide) {
    const int line = k + thread_in_block() / kSide;
    visit(channels_last ? along : line, channels_last ? line : along);
  }
}

template <class From, class To>
__global__ void __launch_bounds__(kBlockThreads)
    images_kernel(const Images images, const Nchw<const From> source, const Nchw<To> destination) {
  constexpr int kPad = sizeof(From) < 4 ? 4 / sizeof(From) : 1;  // Spreads a column over the banks.
  __shared__ From tile[kSide][kSide + kPad];
  __shared__ int64_t from[kSide];  // Where each pixel is.
  __shared__ int64_t to[kSide];

  for (int64_t i = first_block(); i < images.tiles; i += all_blocks()) {
    const int64_t channel = i % images.channel_tiles * kSide;
    const int64_t pixel = i / images.channel_tiles * kSide;
    const auto exists = [&](int c, int p) {
      return channel + c < images.channels && pixel + p < images.pixels;
    };
    if (const int p = thread_in_block(); p < kSide && exists(0, p)) {
      const int64_t row = (pixel + p) / images.width;
      const int64_t column = (pixel + p) % images.width;
      const auto place = [&](const auto& map) {
        return map.at(row / images.height, channel, row % images.height, column) - map.data;
      };
      from[p] = place(source);
      to[p] = place(destination);
    }
    __syncthreads();
    walk_tile(source, [&](int c, int p) {
      if (exists(c, p)) tile[c][p] = source.data[from[p] + c * source.channel_stride];
    });
    __syncthreads();
    walk_tile(destination, [&](int c, int p) {
      if (!exists(c, p)) return;
      To& element = destination.data[to[p] + c * destination.channel_stride];
      if constexpr (std::is_same_v<From, To>) {
        element = tile[c][p];
      } else {
        element = narrow<To>(tile[c][p]);
      }
    });
    __syncthreads();
  }
}

template <class From, class To>
void launch_images(cudaStream_t stream, const View& source, const View& destination) {
  const Shape& shape = source.shape;
  const int64_t pixels = shape[0] * shape[2] * shape[3];
  const int64_t channel_tiles = ceil_div(shape[1], kSide);
  const Images images{.channels = shape[1],
                      .height = shape[2],
                      .width = shape[3],
                      .pixels = pixels,
                      .channel_tiles = channel_tiles,
                      .tiles = ceil_div(pixels, kSide) * channel_tiles};
  launch_blocks(stream, images.tiles, images_kernel<From, To>, images, Nchw<const From>(&source),
                Nchw<To>(&destination));
}

}  // namespace

void relayout(cudaStream_t stream, const View& source, const View& destination) {
  const CopyPlan plan = CopyPlan::between(source, destination);
  const int64_t count = plan.shape.elements().value();
  with_word_of(source.dtype, [&](auto word) {
    using Word = decltype(word);
    launch_threads(stream, count, relayout_kernel<Word>, plan, count, source.as<const Word>(),
                   destination.as<Word>());
  });
}

void clear(cudaStream_t stream, const View& view) {
  if (const CopyPlan plan = CopyPlan::between(view, view); plan.is_one_block()) {
    const auto bytes = static_cast<size_t>(plan.shape[0] * size_of(view.dtype));
    return check(cudaMemsetAsync(view.data, 0, bytes, stream), "clearing a tensor");
  }
  View nothing = view;
  nothing.data = nullptr;
  relayout(stream, nothing, view);
}

void copy_images(cudaStream_t stream, const View& source, const View& destination) {
  if (source.dtype == destination.dtype) {
    return with_word_of(source.dtype, [&](auto word) {
      launch_images<decltype(word), decltype(word)>(stream, source, destination);
    });
  }
  const bool half = destination.dtype == DType::kFloat16;
  (half ? launch_images<float, __half> : launch_images<float, __nv_bfloat16>)(stream, source,
                                                                              destination);
}

View channels_last_at(void* data, View view) {
  view.data = data;
  view.strides = channels_last_strides(view.shape);
  return view;
}

View to_channels_last(cudaStream_t stream, const View& source, void* destination) {
  const View copy = channels_last_at(destination, source);
  copy_images(stream, source, copy);
  return copy;
}

}  // namespace askew::cuda
