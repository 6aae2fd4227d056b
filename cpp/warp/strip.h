// The vector kernels, and the strip of samples that they hand to one another.
//
// A strip is some rows of a tile, few enough to stay in the first-level cache. `place` finds its
// samples, `blend` interpolates up to four channels of them into planes of floats, and `store`
// rounds and interleaves those. Any input can thus be paired with any output. For the pairs that
// are used most, `draw` does the last two steps in one, where no border is near.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "warp/tile.h"

namespace askew::warp {

inline constexpr int32_t kStripSamples = 512;
inline constexpr int32_t kMaxPlanes = 4;

// One value for each sample. The extra line keeps a sample's values in different cache sets.
template <class T>
struct alignas(kCacheLine) PerSample : FixedArray<T, kStripSamples + kCacheLine / kSizeOf<T>> {};

using Plane = PerSample<float>;

// Row by row. Each row is padded to whole vectors with copies of its last sample.
struct Strip {
  PerSample<int32_t> offset;  // Of the first tap, in bytes.
  // How far the point is past a pixel. Not for nearest.
  Plane across;
  Plane down;
  // Only for cubic.
  FixedArray<Plane, 4> across_weight;
  FixedArray<Plane, 4> down_weight;
  // Only on an edge: the first tap before the border rule, and the zone of each vector.
  PerSample<int32_t> row;
  PerSample<int32_t> column;
  FixedArray<Zone, kStripSamples> zones;
};

struct PlaceTask {
  const Tile& tile;
  const Image& input;
  Reach reach;
  bool open;  // Whether the border is.
  // The pixel that offsets count from. Those that would not fit 32 bits are wrong.
  int32_t anchor_row;
  int32_t anchor_column;
  Range rows;  // Of the output.

  // All but the rows.
  static PlaceTask of(const Picture& picture, const Tile& tile, Reach reach) {
    return {.tile = tile,
            .input = picture.input,
            .reach = reach,
            .open = is_open(picture.border),
            .anchor_row = std::clamp(tile.row, 0, picture.input.height - 1),
            .anchor_column = std::clamp(tile.column, 0, picture.input.width - 1),
            .rows = {}};
  }

  const std::byte* anchor() const { return input.at(anchor_row, anchor_column); }
};

struct BlendTask {
  const std::byte* base;
  const int32_t* offsets;  // Of the first taps of `samples`, from `base`.
  int64_t row_stride;
  int64_t column_stride;
  int64_t ahead;   // From a tap to one that the next strip will read.
  bool is_signed;  // For bytes.
  Range samples;   // Whole vectors.
  Plane* planes;
  int64_t plane_step;  // 1, or -1 if the channels lie in memory from the last to the first.
};

// Rows of dense pixels, of at least a vector each.
struct StoreTask {
  FixedArray<const float*, kMaxPlanes> planes;
  int64_t pitch;  // From one row of a plane to the next.
  std::byte* output;
  int64_t row_stride;
  int64_t ahead;  // From a pixel to one that the next strip will write.
  int32_t height;
  int32_t width;
  bool is_signed;  // For bytes.
  // Bytes get value - shift. The kernel that normalises also multiplies by the gain.
  float shift;
  float gain;
};

// Dense pixels in and out, in rows of whole vectors.
struct DrawTask {
  const std::byte* base;  // What the strip's offsets count from.
  int64_t input_stride;
  int64_t input_ahead;  // As in BlendTask.
  FixedArray<std::byte*, kMaxPlanes>
      outputs;  // One, or if it normalises, a plane for each channel.
  int64_t output_stride;
  int32_t height;
  int32_t width;
  FixedArray<float, kMaxPlanes> shift;
  FixedArray<float, kMaxPlanes> gain;
};

struct TapOffsets;

// At least a vector of floating-point channels, which are adjacent in the input and the output.
struct ChannelsTask {
  const std::byte* base;  // What the offsets count from.
  int64_t row_stride;
  int64_t column_stride;
  const TapOffsets* edge;  // If not null, its offsets are used in place of the strip's.
  std::byte* output;
  int64_t output_row_stride;
  int64_t output_column_stride;
  int32_t height;
  int32_t width;
  int32_t pitch;
  int32_t channels;
};

using PlaceKernel = void (*)(const PlaceTask&, Strip&);
using BlendKernel = void (*)(const BlendTask&, const Strip&);
using StoreKernel = void (*)(const StoreTask&);
using DrawKernel = void (*)(const DrawTask&, const Strip&);
using ChannelsKernel = void (*)(const ChannelsTask&, const Strip&);

// How many 32-bit words a kernel reads to get at the bytes of a row of taps.
constexpr int words_for(int bytes) {
  const int words = (bytes + 3) / 4;
  return words % 4 == 3 ? words + 1 : words;
}

// For one type of input, one of output and one number of taps.
struct StripKernels {
  int32_t lanes = 0;  // 0 if the target has no kernels for them.
  PlaceKernel place = nullptr;
  // Sets the cubic weights from the fractions. `place` has already done it.
  void (*weigh_cubic)(Strip&, int64_t samples) = nullptr;
  // For dense pixels of 1 to 4 channels. They read up to words_for() a row of taps.
  FixedArray<BlendKernel, kMaxPlanes> blend{};
  // For 4 adjacent channels of pixels that are any distance apart.
  BlendKernel blend_spread = nullptr;
  FixedArray<StoreKernel, kMaxPlanes> store{};
  // Any may be null. For three channels, they may read one pixel more than `blend` does.
  FixedArray<DrawKernel, kMaxPlanes> draw{};
  ChannelsKernel draw_channels = nullptr;  // It may be null.
};

StripKernels strip_kernels(Form form, Interpolation interpolation);

}  // namespace askew::warp
