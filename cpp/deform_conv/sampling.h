// Where the CPU's forward and backward passes read their samples, and how they hold a tap's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <type_traits>

#include "base/sizes.h"
#include "conv/map.h"
#include "conv/repack.h"
#include "conv/tiling.h"
#include "deform_conv/problem.h"
#include "gemm/multiply.h"

namespace askew::deform_conv {

using conv::Tile;

// The most output pixels that are sampled and multiplied together. More of them spread the cost of
// fetching the weights, until the panel and the sums outgrow the second-level cache.
inline constexpr int64_t kTilePixels = 192;

// A tile is sampled in blocks of so many pixels, by up to so many taps. A pixel's taps land close
// together, so taking them in turn finds most of their corners in the first-level cache.
inline constexpr int64_t kBlockPixels = 64;
inline constexpr int64_t kBlockTaps = 12;

// How samples reach the input.
enum class Source {
  kRepacked,      // Through a copy that holds each run of channels as its own channels-last image.
  kChannelsLast,  // In place, by vectors.
  kStrided,       // In place, one channel at a time. It needs no memory, and is slow.
};

// How the runs of a filter would be read without a copy.
struct InPlace {
  InPlace(const conv::Map& input, const gemm::Filter& runs) {
    // In the caller's memory, a vector may not run past the end of a run.
    const int64_t shortest_run = std::gcd(runs.inputs, runs.section);
    const bool by_vectors =
        input.channel_stride() == 1 && shortest_run % gemm::register_tile(input.dtype()).lanes == 0;
    // Short runs that lie far apart use only a few of the cache's sets, and are better repacked.
    const bool scattered = shortest_run < gemm::Filter::kMaxRun / 2 &&
                           std::abs(input.column_stride()) > 2 * shortest_run;
    // Lone channels of planar input would be copied as they are.
    const bool as_it_is = runs.section == 1 && input.is_planar();
    gains_from_copy = !input.is_real() || (!as_it_is && (!by_vectors || scattered));
    source = by_vectors ? Source::kChannelsLast : Source::kStrided;
  }

  Source source;
  bool gains_from_copy;
};

template <class T>
using PerPixel = std::array<T, kTilePixels>;

// Where one tap's samples land, a field to an array so that vectors can write them.
template <class Real, size_t kPixels = kTilePixels>
struct alignas(kCacheLine) Placed {
  std::array<int32_t, kPixels> row, column;  // As in Sample.
  std::array<Real, kPixels> top_left, top_right, bottom_left, bottom_right;
};

// The same for a block, in one run of the input.
template <class Real>
struct PlacedBlock : Placed<Real, kBlockPixels> {
  // For a sample with a corner outside the image, or too far from its start for 32 bits.
  static constexpr int32_t kNoIndex = INT32_MIN;

  std::array<int32_t, kBlockPixels> index;  // Of the first corner, in elements.
};

// Where they are asked to be.
template <class Real>
struct TapOffsets {
  size_t count;
  const int32_t* origin_y;  // Of each pixel's window.
  const int32_t* origin_x;
  int32_t reach_y;  // Of the tap.
  int32_t reach_x;
  int32_t height;  // Of the input.
  int32_t width;
  const Real* down;
  const Real* right;
  const Real* mask;
};

// The windows of a tile's pixels.
struct Origins {
  PerPixel<int32_t> y, x;

  void set(const Problem& problem, Range pixels) {
    int64_t row = pixels.begin / problem.x.output;
    int64_t column = pixels.begin % problem.x.output;
    for (size_t i = 0; i < static_cast<size_t>(pixels.size()); ++i) {
      y[i] = problem.y.origin(row);
      x[i] = problem.x.origin(column);
      if (++column == problem.x.output) {
        column = 0;
        ++row;
      }
    }
  }

  template <class Real>
  TapOffsets<Real> tap(const Problem& problem, size_t count, int64_t index, const Real* down,
                       const Real* right, const Real* mask) const {
    return {.count = count,
            .origin_y = y.data(),
            .origin_x = x.data(),
            .reach_y = problem.y.reach(index / problem.filter.width),
            .reach_x = problem.x.reach(index % problem.filter.width),
            .height = static_cast<int32_t>(problem.y.input),
            .width = static_cast<int32_t>(problem.x.input),
            .down = down,
            .right = right,
            .mask = mask};
  }
};

// What a sampler keeps while it works on a tile.
template <class Real>
struct SamplePlan {
  std::array<PlacedBlock<Real>, kBlockTaps> taps;
  Origins origins;

  // Planar copies of some channels of the offset and mask, if those cannot be read in place.
  std::array<Real, 2 * kBlockTaps * kTilePixels> offsets;
  std::array<Real, kBlockTaps * kTilePixels> masks;
};

// The elements from one pixel to the next in a matrix that holds one run.
inline constexpr int64_t kRunStride = gemm::Filter::kMaxRun;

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

  RunImage from_channel(int64_t c) const {
    RunImage rest = *this;
    rest.data += c * channel_stride;
    rest.channels -= c;
    return rest;
  }

  // Whether 32 bits hold the bytes from its start to any pixel, or to one just outside.
  bool is_small() const {
    const Checked span = Checked(std::abs(row_stride)) * (height + 2) +
                         Checked(std::abs(column_stride)) * (width + 2);
    return span.value() <= INT32_MAX / kSizeOf<T>;
  }
};

// The tensors that samples come from.
struct Sampled {
  const Problem& problem;
  conv::Map input, offset, mask;
  Source source;
  const conv::Repacked* repacked;  // If that is the source.

  // Calls visit(RunImage), with the type that the source holds.
  template <class Real, class Visit>
  void with_run(int64_t image, Range run, const Visit& visit) const {
    const auto height = static_cast<int32_t>(problem.y.input);
    const auto width = static_cast<int32_t>(problem.x.input);
    if (source == Source::kRepacked) {
      return visit(RunImage<Real>{repacked->run<Real>(image, run), height, width, run.size(),
                                  repacked->pitch() * run.size(), run.size(), 1});
    }
    with_element_of<Real>(input.dtype(), [&]<class T>(T /*type*/) {
      visit(RunImage<T>{input.at<const T>(image, run.begin, 0, 0), height, width, run.size(),
                        input.row_stride(), input.column_stride(), input.channel_stride()});
    });
  }
};

}  // namespace askew::deform_conv
