// What the forward pass's schedule asks of its vector code.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/sizes.h"
#include "conv/map.h"
#include "conv/multiplier.h"
#include "conv/tiling.h"
#include "deform_conv/problem.h"
#include "gemm/lookahead.h"

namespace askew::deform_conv {

using conv::Tile;

// The most output pixels that are sampled and multiplied together. More of them spread the cost of
// fetching the weights, until the panel and the sums outgrow the second-level cache.
inline constexpr int64_t kTilePixels = 192;

// How samples meet their weights.
enum class Method {
  // A group at a time, in a product whose lanes are outputs.
  kProduct,
  // Narrow groups are sampled together, so that they share the placing and fill the vectors. Each
  // is then a product whose lanes are pixels, and whose rows go by channel and then tap.
  kNarrow,
  // Likewise for one input and one output to a group, but each lane keeps its channel, and has a
  // weight of its own.
  kDepthwise,
};

// It depends on the filter alone, as a layer's packed weights do.
struct Recipe {
  Method method;
  int64_t bundle = 1;    // The groups that are sampled together.
  gemm::Filter sampled;  // Its groups are the bundles. The last may be cut short.
  gemm::Filter packed;
  int64_t channels;

  explicit Recipe(const gemm::Filter& filter);

  Range run_from(int64_t first) const {
    return {first, std::min(sampled.run_from(first).end, channels)};
  }
};

// How samples reach the input.
enum class Source {
  kRepacked,      // Through a copy that holds each run of channels as its own channels-last image.
  kChannelsLast,  // In place, by vectors.
  kStrided,       // In place, one channel at a time. It needs no memory, and is slow.
};

// One tap's samples over a tile, a field to an array so that vectors can write them.
template <class Real>
struct SamplePlan {
  template <class T>
  using Field = std::array<T, kTilePixels>;

  Field<int32_t> origin_y, origin_x;  // Of each pixel's window.
  Field<int32_t> row, column;         // As in Sample.
  Field<Real> top_left, top_right, bottom_left, bottom_right;

  // Planar copies of a few channels of the offset and mask, if those cannot be read in place.
  // A cache line's worth of channels, so that a channels-last tensor is read only once.
  static constexpr int64_t kCopiedChannels = kCacheLine / kSizeOf<Real>;
  std::array<Real, kCopiedChannels * kTilePixels> offsets, masks;
};

// The elements from one pixel to the next in a matrix that holds one run.
inline constexpr int64_t kRunStride = gemm::Filter::kMaxRun;

// One worker's scratch memory.
template <class Real>
struct Workspace {
  SamplePlan<Real>* plan;
  gemm::Lookahead* lookahead;
  Real* panel;
  int64_t panel_stride;
  Real* run;  // A row of kRunStride for each pixel, unless the method is kProduct.
  Real* sums;
};

// One run of channels of one image.
template <class T>
struct RunImage {
  const T* data;
  int32_t height;
  int32_t width;
  int64_t channels;
  int64_t row_stride;
  int64_t column_stride;
  int64_t channel_stride;
};

// What the tiles of a call have in common.
struct Pass {
  const Problem& problem;
  const Recipe& recipe;
  conv::Map input, offset, mask, output;
  const void* weights;
  conv::Multiplier multiplier;
  Source source;
  std::byte* repacked;  // The images from `first_image` on, in RealOf the input's type.
  int64_t first_image;

  // Where a run's own image starts. Vectors may read up to a cache line past the last.
  template <class Real>
  Real* repacked_run(int64_t image, Range run) const {
    return reinterpret_cast<Real*>(repacked) +
           ((image - first_image) * problem.channels() + run.begin) * problem.input_pixels();
  }

  // Calls visit(RunImage), with the type that the source holds.
  template <class Real, class Visit>
  void with_run(int64_t image, Range run, const Visit& visit) const {
    const auto height = static_cast<int32_t>(problem.y.input);
    const auto width = static_cast<int32_t>(problem.x.input);
    if (source == Source::kRepacked) {
      return visit(RunImage<Real>{repacked_run<Real>(image, run), height, width, run.size(),
                                  width * run.size(), run.size(), 1});
    }
    with_float_of(input.dtype(), [&]<class T>(T /*type*/) {
      if constexpr (std::is_same_v<RealOf<T>, Real>) {
        visit(RunImage<T>{input.at<const T>(image, run.begin, 0, 0), height, width, run.size(),
                          input.row_stride(), input.column_stride(), input.channel_stride()});
      }
    });
  }
};

// `next` is the tile that this worker will probably get next, or null.
template <class Real>
void compute(const Pass& pass, const Tile& tile, const Tile* next,
             const Workspace<Real>& workspace);

}  // namespace askew::deform_conv
