// Sampling a tile: reading its offsets, then placing and blending a block of pixels at a time.
#if defined(ASKEW_DEFORM_CONV_SAMPLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_DEFORM_CONV_SAMPLE_INL_H
#undef ASKEW_DEFORM_CONV_SAMPLE_INL_H
#else
#define ASKEW_DEFORM_CONV_SAMPLE_INL_H
#endif

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "base/copy_matrix.h"
#include "conv/map.h"
#include "deform_conv/blend-inl.h"
#include "deform_conv/place-inl.h"
#include "deform_conv/sampling.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// Reads a tile's part of the offset or the mask, some channels at a time.
template <class Real>
class MapReader {
 public:
  MapReader(const conv::Map& map, const deform_conv::Tile& tile, std::span<Real> copy)
      : map_(map), tile_(tile), copy_(copy) {
    if (!map.given() || !map.is_real() || map.column_stride() != 1) return;
    const Stretches parts = map.stretches(tile.pixels);
    if (parts.whole())
      first_ = map.at<Real>(tile.image, 0, parts.first().row, parts.first().column);
  }

  // Channels by pixels, which are contiguous. The copy has room for them.
  Matrix<const Real> read(Range channels) {
    using deform_conv::kTilePixels;
    if (first_ != nullptr) {
      return {first_ + channels.begin * map_.channel_stride(), map_.channel_stride(), 1};
    }
    if (channels.begin < copied_.begin || channels.end > copied_.end) {
      // As many as fit, so that a channels-last tensor is gone through less often.
      const int64_t end = channels.begin + std::ssize(copy_) / kTilePixels;
      copied_ = {channels.begin, std::min(end, map_.view().shape[1])};
      map_.read<Real>(tile_.image, copied_, tile_.pixels, {copy_.data(), 1, kTilePixels});
    }
    return {copy_.data() + (channels.begin - copied_.begin) * kTilePixels, kTilePixels, 1};
  }

 private:
  const conv::Map& map_;
  deform_conv::Tile tile_;
  const Real* first_ = nullptr;  // Of channel 0, if it can be read in place.
  std::span<Real> copy_;
  Range copied_;
};

// Samples a tile, some taps of one run of channels at a time.
template <class Real>
class Sampler {
 public:
  Sampler(const deform_conv::Sampled& pass, const deform_conv::Tile& tile,
          deform_conv::SamplePlan<Real>& plan)
      : pass_(pass),
        problem_(pass.problem),
        plan_(plan),
        image_(tile.image),
        count_(tile.pixels.size()),
        offsets_(pass.offset, tile, plan.offsets),
        masks_(pass.mask, tile, plan.masks) {
    plan.origins.set(problem_, tile.pixels);
    if (!pass.mask.given()) std::fill_n(plan.masks.begin(), count_, Real{1});
  }

  // Whether the run is blended a channel at a time, so that a sink may have any strides.
  bool by_channels(Range run) const {
    return pass_.source == deform_conv::Source::kStrided || run.size() == 1;
  }

  // Otherwise the sink's channels are contiguous, and are written up to a whole vector: runs must
  // be sampled from left to right. Every source gives the same bits.
  template <class Sink>
  void sample(Range run, Range taps, Sink sink) {
    using deform_conv::kBlockPixels;
    // A lone channel is light on the cache, and its offsets are best read in long runs.
    const int64_t together = run.size() == 1 ? 1 : deform_conv::kBlockTaps;
    for (int64_t tap = taps.begin; tap < taps.end; tap += together) {
      const int64_t count = read_taps(run, {tap, std::min(tap + together, taps.end)});
      pass_.with_run<Real>(image_, run, [&]<class T>(deform_conv::RunImage<T> image) HWY_ATTR {
        const Indexing indexing = Indexing::of(image);
        for (int64_t first = 0; first < count_; first += kBlockPixels) {
          const Range pixels{first, std::min(first + kBlockPixels, count_)};
          for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
            place_block(asked_[i], pixels, indexing, plan_.taps[i]);
          }
          blend({plan_.taps.data(), static_cast<size_t>(count)}, pixels.size(), run, image,
                sink.from(first, tap - taps.begin, 0));
        }
      });
    }
  }

 private:
  // Gives their number.
  HWY_NOINLINE int64_t read_taps(Range run, Range taps) {
    const int64_t first = run.begin / problem_.filter.section * problem_.filter.taps() + taps.begin;
    const Matrix<const Real> offsets = offsets_.read({2 * first, 2 * (first + taps.size())});
    const Matrix<const Real> masks = pass_.mask.given()
                                         ? masks_.read({first, first + taps.size()})
                                         : Matrix<const Real>{plan_.masks.data(), 0, 1};
    for (int64_t i = 0; i < taps.size(); ++i) {
      asked_[static_cast<size_t>(i)] =
          plan_.origins.tap(problem_, static_cast<size_t>(count_), taps.begin + i,
                            offsets.at(2 * i, 0), offsets.at(2 * i + 1, 0), masks.at(i, 0));
    }
    return taps.size();
  }

  template <class T, class Sink>
  void blend(PlacedTaps<Real> taps, int64_t pixels, Range run, deform_conv::RunImage<T> image,
             Sink sink) const {
    if (!by_channels(run)) return blend_run(taps, {0, pixels}, image, sink);
    for (int64_t c = 0; c < run.size(); ++c) {
      blend_channel(taps, {0, pixels}, image.from_channel(c), sink.from(0, 0, c));
    }
  }

  template <class T, class Sink>
  static void blend_channel(PlacedTaps<Real> taps, Range pixels, deform_conv::RunImage<T> image,
                            Sink sink) {
    if constexpr (std::is_same_v<T, float> && std::is_same_v<Sink, Keep<float>>) {
      for (int64_t tap = 0; tap < std::ssize(taps) && sink.out.row_stride == 1; ++tap) {
        pixels.begin = gather_channel(taps[static_cast<size_t>(tap)], pixels.end, image,
                                      sink.from(0, tap, 0).out.data);
      }
    }
    if (pixels.size() > 0) blend_vectors<1, hn::CappedTag<Real, 1>>(taps, pixels, image, sink);
  }

  const deform_conv::Sampled& pass_;
  const deform_conv::Problem& problem_;
  deform_conv::SamplePlan<Real>& plan_;
  int64_t image_;
  int64_t count_;
  MapReader<Real> offsets_;
  MapReader<Real> masks_;
  std::array<deform_conv::TapOffsets<Real>, deform_conv::kBlockTaps> asked_{};
};

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
