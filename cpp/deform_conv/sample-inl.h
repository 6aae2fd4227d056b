// Sampling: from one tap's offsets to its columns of a panel.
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
#include <cstdlib>
#include <type_traits>

#include "base/copy_matrix.h"
#include "base/reals-inl.h"
#include "conv/map.h"
#include "deform_conv/formulas.h"
#include "deform_conv/sampling.h"
#include "gemm/accumulate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// Reads a tile's part of the offset or the mask, a channel at a time.
template <class Real>
class MapReader {
 public:
  MapReader(const conv::Map& map, const deform_conv::Tile& tile, Real* copy)
      : map_(map), tile_(tile), copy_(copy) {
    if (!map.given() || !map.is_real() || map.column_stride() != 1) return;
    const Stretches parts = map.stretches(tile.pixels);
    if (parts.whole())
      first_ = map.at<Real>(tile.image, 0, parts.first().row, parts.first().column);
  }

  // Consecutive values. Those of channels 2q and 2q + 1 are valid at the same time.
  const Real* read(int64_t channel) {
    if (first_ != nullptr) return first_ + channel * map_.channel_stride();
    constexpr int64_t kCount = deform_conv::SamplePlan<Real>::kCopiedChannels;
    const int64_t first = channel / kCount * kCount;
    if (first != copied_) {
      copied_ = first;
      map_.read<Real>(tile_.image, {first, std::min(first + kCount, map_.view().shape[1])},
                      tile_.pixels, {copy_, 1, deform_conv::kTilePixels});
    }
    return copy_ + (channel - first) * deform_conv::kTilePixels;
  }

 private:
  const conv::Map& map_;
  deform_conv::Tile tile_;
  const Real* first_ = nullptr;  // Of channel 0, if it can be read in place.
  Real* copy_;
  int64_t copied_ = -1;  // The first channel in the copy.
};

// The compiler vectorises this loop, which lets it share its formulas with the GPU.
template <class Real>
HWY_NOINLINE void place_tap(const deform_conv::TapOffsets<Real>& given,
                            deform_conv::Placed<Real>& HWY_RESTRICT placed) {
  const deform_conv::TapOffsets<Real> tap = given;
  for (size_t i = 0; i < tap.count; ++i) {
    const auto sample = deform_conv::sample_at(
        deform_conv::locate(tap.origin_y[i] + tap.reach_y, tap.down[i], tap.height),
        deform_conv::locate(tap.origin_x[i] + tap.reach_x, tap.right[i], tap.width), tap.mask[i]);
    placed.row[i] = sample.row;
    placed.column[i] = sample.column;
    placed.top_left[i] = sample.top_left;
    placed.top_right[i] = sample.top_right;
    placed.bottom_left[i] = sample.bottom_left;
    placed.bottom_right[i] = sample.bottom_right;
  }
}

// What a corner outside the image points to.
template <class T>
alignas(kCacheLine) inline constexpr std::array<T, gemm::Filter::kMaxRun> kOutside{};

// Where blended samples go: into a matrix of pixels by channels.
template <class Real>
struct Keep {
  Matrix<Real> out;

  Keep channel(int64_t c) const { return {{out.at(0, c), out.row_stride, out.column_stride}}; }

  template <class D>
  HWY_INLINE void take(D d, int64_t pixel, int64_t c, hn::Vec<D> samples) const {
    hn::StoreU(samples, d, out.data + (pixel * out.row_stride + c));
  }
};

// Or, times a weight for each channel, into rows of sums that are kRunStride apart.
template <class Real>
struct Weigh {
  const Real* weights;
  Real* sums;

  Weigh channel(int64_t c) const { return {weights + c, sums + c}; }

  template <class D>
  HWY_INLINE void take(D d, int64_t pixel, int64_t c, hn::Vec<D> samples) const {
    Real* const sum = sums + (pixel * deform_conv::kRunStride + c);
    hn::StoreU(hn::MulAdd(hn::LoadU(d, weights + c), samples, hn::LoadU(d, sum)), d, sum);
  }
};

// Blends some of the planned samples, a vector of channels at a time. The last vector is taken
// whole. With `kOneVector`, there is no other.
template <bool kOneVector, class D, class T, class Real, class Sink>
HWY_NOINLINE void blend_run(const deform_conv::SamplePlan<Real>& plan, Range pixels,
                            const deform_conv::RunImage<T> image, const Sink sink) {
  using deform_conv::within;
  const D d;
  constexpr auto kStep = static_cast<int64_t>(hn::MaxLanes(D()));
  for (int64_t pixel = pixels.begin; pixel < pixels.end; ++pixel) {
    const auto i = static_cast<size_t>(pixel);
    const int32_t y = plan.row[i];
    const int32_t x = plan.column[i];
    const auto blend = [&](const T* p00, const T* p01, const T* p10, const T* p11) HWY_ATTR {
      const auto w00 = hn::Set(d, plan.top_left[i]);
      const auto w01 = hn::Set(d, plan.top_right[i]);
      const auto w10 = hn::Set(d, plan.bottom_left[i]);
      const auto w11 = hn::Set(d, plan.bottom_right[i]);
      for (int64_t c = 0; c < (kOneVector ? 1 : image.channels); c += kStep) {
        auto sum = hn::Mul(w00, load_reals(d, p00 + c));
        sum = hn::MulAdd(w01, load_reals(d, p01 + c), sum);
        sum = hn::MulAdd(w10, load_reals(d, p10 + c), sum);
        sink.take(d, pixel, c, hn::MulAdd(w11, load_reals(d, p11 + c), sum));
      }
    };
    if (HWY_LIKELY(within(y, image.height - 1) && within(x, image.width - 1))) {
      const T* top = image.data + (y * image.row_stride + x * image.column_stride);
      const T* bottom = top + image.row_stride;
      blend(top, top + image.column_stride, bottom, bottom + image.column_stride);
    } else {
      const auto corner = [&](int32_t down, int32_t across) {
        return within(down, image.height) && within(across, image.width)
                   ? image.data + (down * image.row_stride + across * image.column_stride)
                   : kOutside<T>.data();
      };
      blend(corner(y, x), corner(y, x + 1), corner(y + 1, x), corner(y + 1, x + 1));
    }
  }
}

// The same sums for one channel, a vector of pixels at a time. Gives how many it did.
HWY_NOINLINE inline int64_t gather_channel(const deform_conv::SamplePlan<float>& plan,
                                           int64_t count, const deform_conv::RunImage<float> image,
                                           float* out) {
  // Every index, even that of a corner outside, must fit its lane.
  const Checked span = Checked(std::abs(image.row_stride)) * (image.height + 2) +
                       Checked(std::abs(image.column_stride)) * (image.width + 2);
  if (span.value() > INT32_MAX / kSizeOf<float>) return 0;
  const FloatTag d;
  const IntTag di;
  const Ints one = hn::Set(di, 1);
  const Ints down = hn::Set(di, static_cast<int32_t>(image.row_stride));
  const Ints across = hn::Set(di, static_cast<int32_t>(image.column_stride));
  const auto inside = [&](Ints position, int32_t size) HWY_ATTR {
    return hn::AndNot(hn::Lt(position, hn::Zero(di)), hn::Lt(position, hn::Set(di, size)));
  };
  const auto pixels = [&](hn::Mask<IntTag> real, Ints index) HWY_ATTR {
    return hn::IfThenElseZero(hn::RebindMask(d, real),
                              hn::GatherIndex(d, image.data, hn::IfThenElseZero(real, index)));
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Ints y = hn::LoadU(di, plan.row.data() + i);
    const Ints x = hn::LoadU(di, plan.column.data() + i);
    const auto top = inside(y, image.height);
    const auto bottom = inside(hn::Add(y, one), image.height);
    const auto left = inside(x, image.width);
    const auto right = inside(hn::Add(x, one), image.width);
    const Ints upper = hn::Add(hn::Mul(y, down), hn::Mul(x, across));
    const Ints lower = hn::Add(upper, down);
    Floats sum = hn::Mul(hn::LoadU(d, plan.top_left.data() + i), pixels(hn::And(top, left), upper));
    sum = hn::MulAdd(hn::LoadU(d, plan.top_right.data() + i),
                     pixels(hn::And(top, right), hn::Add(upper, across)), sum);
    sum = hn::MulAdd(hn::LoadU(d, plan.bottom_left.data() + i),
                     pixels(hn::And(bottom, left), lower), sum);
    sum = hn::MulAdd(hn::LoadU(d, plan.bottom_right.data() + i),
                     pixels(hn::And(bottom, right), hn::Add(lower, across)), sum);
    hn::StoreU(sum, d, out + i);
  }
  return i;
}

// Samples a tile, one tap of one run of channels at a time.
template <class Real>
class Sampler {
 public:
  Sampler(const deform_conv::Sampled& pass, const deform_conv::Tile& tile,
          deform_conv::SamplePlan<Real>& plan)
      : pass_(pass),
        problem_(pass.problem),
        plan_(plan),
        image_(tile.image),
        count_(static_cast<size_t>(tile.pixels.size())),
        offsets_(pass.offset, tile, plan.offsets.data()),
        masks_(pass.mask, tile, plan.masks.data()) {
    plan.origins.set(problem_, tile.pixels);
    if (!pass.mask.given()) std::fill_n(plan.masks.begin(), count_, Real{1});
  }

  // `sample` is offset group * taps + tap.
  void place(int64_t sample, int64_t tap) {
    if (sample == placed_) return;
    placed_ = sample;
    const Real* const mask = pass_.mask.given() ? masks_.read(sample) : plan_.masks.data();
    place_tap<Real>(plan_.origins.tap(problem_, count_, tap, offsets_.read(2 * sample),
                                      offsets_.read(2 * sample + 1), mask),
                    plan_);
  }

  // Whether the run is blended a channel at a time, so that a sink may have any strides.
  bool by_channels(Range run) const {
    return pass_.source == deform_conv::Source::kStrided || run.size() == 1;
  }

  // Otherwise the sink's channels are contiguous, and are written up to a whole vector: runs must
  // be blended from left to right. Every source gives the same bits.
  template <class Sink>
  void blend(Range run, Sink sink) const {
    pass_.with_run<Real>(image_, run, [&]<class T>(deform_conv::RunImage<T> image) HWY_ATTR {
      using Whole = hn::ScalableTag<Real>;
      const Range pixels{0, static_cast<int64_t>(count_)};
      if (by_channels(run)) {
        for (int64_t c = 0; c < run.size(); ++c) {
          auto channel = image;
          channel.data += c * image.channel_stride;
          blend_channel(channel, pixels, sink.channel(c));
        }
      } else if (run.size() <= kLanesOf<Real>) {
        blend_run<true, Whole>(plan_, pixels, image, sink);
      } else {
        blend_run<false, Whole>(plan_, pixels, image, sink);
      }
    });
  }

 private:
  template <class T, class Sink>
  void blend_channel(deform_conv::RunImage<T> image, Range pixels, Sink sink) const {
    if constexpr (std::is_same_v<T, float> && std::is_same_v<Sink, Keep<float>>) {
      if (sink.out.row_stride == 1)
        pixels.begin = gather_channel(plan_, pixels.end, image, sink.out.data);
    }
    blend_run<true, hn::CappedTag<Real, 1>>(plan_, pixels, image, sink);
  }

  const deform_conv::Sampled& pass_;
  const deform_conv::Problem& problem_;
  deform_conv::SamplePlan<Real>& plan_;
  int64_t image_;
  size_t count_;
  MapReader<Real> offsets_;
  MapReader<Real> masks_;
  int64_t placed_ = -1;
};

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
