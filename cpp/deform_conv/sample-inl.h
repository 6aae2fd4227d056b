// Sampling: from some taps' offsets to their columns of a panel.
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
#include "base/opaque.h"
#include "base/reals-inl.h"
#include "conv/map.h"
#include "deform_conv/formulas.h"
#include "deform_conv/sampling.h"
#include "gemm/accumulate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

template <class D>
inline constexpr auto kWidthOf = static_cast<int64_t>(hn::MaxLanes(D()));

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

// The compiler vectorises this loop, which lets it share its formulas with the GPU. It also calls
// note(pixel, sample).
template <class Real, size_t kPixels, class Note>
HWY_INLINE void place_each(const deform_conv::TapOffsets<Real>& tap, size_t first, size_t count,
                           deform_conv::Placed<Real, kPixels>& placed, const Note& note) {
  for (size_t i = 0; i < count; ++i) {
    const size_t at = first + i;
    const auto sample = deform_conv::sample_at(
        deform_conv::locate(tap.origin_y[at] + tap.reach_y, tap.down[at], tap.height),
        deform_conv::locate(tap.origin_x[at] + tap.reach_x, tap.right[at], tap.width),
        tap.mask[at]);
    placed.row[i] = sample.row;
    placed.column[i] = sample.column;
    placed.top_left[i] = sample.top_left;
    placed.top_right[i] = sample.top_right;
    placed.bottom_left[i] = sample.bottom_left;
    placed.bottom_right[i] = sample.bottom_right;
    note(i, sample);
  }
}

template <class Real>
HWY_NOINLINE void place_tap(const deform_conv::TapOffsets<Real>& tap,
                            deform_conv::Placed<Real>& HWY_RESTRICT placed) {
  place_each(tap, 0, tap.count, placed, [](size_t, const deform_conv::Sample<Real>&) {});
}

// The first corners that get an index, and the strides that give it.
struct Indexing {
  int32_t rows = 0;
  int32_t columns = 0;
  uint32_t row_stride = 0;  // They wrap, so that negative ones work too.
  uint32_t column_stride = 0;

  template <class T>
  static Indexing of(const deform_conv::RunImage<T>& image) {
    if (!image.is_small()) return {};
    return {image.height - 1, image.width - 1, static_cast<uint32_t>(image.row_stride),
            static_cast<uint32_t>(image.column_stride)};
  }
};

template <class Real>
HWY_NOINLINE void place_block(const deform_conv::TapOffsets<Real>& tap, Range pixels,
                              const Indexing indexing,
                              deform_conv::PlacedBlock<Real>& HWY_RESTRICT placed) {
  using deform_conv::within;
  place_each(tap, static_cast<size_t>(pixels.begin), static_cast<size_t>(pixels.size()), placed,
             [&](size_t i, const deform_conv::Sample<Real>& sample) {
               const uint32_t index = static_cast<uint32_t>(sample.row) * indexing.row_stride +
                                      static_cast<uint32_t>(sample.column) * indexing.column_stride;
               const int32_t in_row = within(sample.row, indexing.rows)
                                          ? static_cast<int32_t>(index)
                                          : placed.kNoIndex;
               placed.index[i] = within(sample.column, indexing.columns) ? in_row : placed.kNoIndex;
             });
}

// What a corner outside the image points to.
template <class T>
alignas(kCacheLine) inline constexpr std::array<T, gemm::Filter::kMaxRun> kOutside{};

// Where blended samples go: into a matrix of pixels by channels for each tap.
template <class Real>
struct Keep {
  Matrix<Real> out;
  int64_t tap_stride = 0;

  Keep from(int64_t pixel, int64_t tap, int64_t c) const {
    return {{out.at(pixel, c) + tap * tap_stride, out.row_stride, out.column_stride}, tap_stride};
  }

  // Takes some vectors of one pixel's channels, tap after tap.
  template <class D, int64_t kVectors>
  struct Pixel {
    Keep to;

    HWY_INLINE void take(int64_t tap, int64_t vector, hn::Vec<D> samples) const {
      hn::StoreU(samples, D(), to.out.data + (tap * to.tap_stride + vector * kWidthOf<D>));
    }
    HWY_INLINE void finish() const {}
  };
};

// Or, times a weight for each tap and channel, into rows of sums that are kRunStride apart.
template <class Real>
struct Weigh {
  const Real* weights;
  int64_t tap_stride;
  Real* sums;

  Weigh from(int64_t pixel, int64_t tap, int64_t c) const {
    return {weights + (tap * tap_stride + c), tap_stride,
            sums + (pixel * deform_conv::kRunStride + c)};
  }

  template <class D, int64_t kVectors>
  class Pixel {
   public:
    HWY_INLINE explicit Pixel(const Weigh& to) : to_(to) {
      ASKEW_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) sums_[v] = hn::LoadU(D(), to.sums + v * kWidthOf<D>);
    }
    HWY_INLINE void take(int64_t tap, int64_t vector, hn::Vec<D> samples) {
      const Real* const weights = to_.weights + (tap * to_.tap_stride + vector * kWidthOf<D>);
      sums_[vector] = hn::MulAdd(hn::LoadU(D(), weights), samples, sums_[vector]);
    }
    HWY_INLINE void finish() const {
      ASKEW_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) hn::StoreU(sums_[v], D(), to_.sums + v * kWidthOf<D>);
    }

   private:
    Weigh to_;
    FixedArray<hn::Vec<D>, kVectors> sums_{};
  };
};

template <class Real>
using PlacedTaps = std::span<const deform_conv::PlacedBlock<Real>>;

// Blends the first vectors of the image's channels, for some pixels of a block.
template <int64_t kVectors, class D, class T, class Real, class Sink>
HWY_NOINLINE void blend_vectors(PlacedTaps<Real> taps, Range pixels,
                                const deform_conv::RunImage<T> image, const Sink sink) {
  using deform_conv::within;
  const D d;
  // With a base for each corner, one index serves all four.
  const auto base = [&](int64_t elements) {
    return reinterpret_cast<const T*>(
        opaque(reinterpret_cast<const std::byte*>(image.data), elements * kSizeOf<T>));
  };
  const T* const top_right = base(image.column_stride);
  const T* const bottom_left = base(image.row_stride);
  const T* const bottom_right = base(image.row_stride + image.column_stride);
  for (int64_t pixel = pixels.begin; pixel < pixels.end; ++pixel) {
    const auto i = static_cast<size_t>(pixel);
    typename Sink::template Pixel<D, kVectors> to{sink.from(pixel, 0, 0)};
    for (int64_t tap = 0; const deform_conv::PlacedBlock<Real>& placed : taps) {
      const auto blend = [&](const T* p00, const T* p01, const T* p10, const T* p11) HWY_ATTR {
        const auto w00 = hn::Set(d, placed.top_left[i]);
        const auto w01 = hn::Set(d, placed.top_right[i]);
        const auto w10 = hn::Set(d, placed.bottom_left[i]);
        const auto w11 = hn::Set(d, placed.bottom_right[i]);
        ASKEW_UNROLL
        for (int64_t v = 0; v < kVectors; ++v) {
          const int64_t c = v * kWidthOf<D>;
          auto sum = hn::Mul(w00, load_reals(d, p00 + c));
          sum = hn::MulAdd(w01, load_reals(d, p01 + c), sum);
          sum = hn::MulAdd(w10, load_reals(d, p10 + c), sum);
          to.take(tap, v, hn::MulAdd(w11, load_reals(d, p11 + c), sum));
        }
      };
      if (const int32_t index = placed.index[i]; HWY_LIKELY(index != placed.kNoIndex)) {
        blend(image.data + index, top_right + index, bottom_left + index, bottom_right + index);
      } else {
        const auto corner = [&](int32_t y, int32_t x) {
          return within(y, image.height) && within(x, image.width)
                     ? image.data + (y * image.row_stride + x * image.column_stride)
                     : kOutside<T>.data();
        };
        const int32_t y = placed.row[i];
        const int32_t x = placed.column[i];
        blend(corner(y, x), corner(y, x + 1), corner(y + 1, x), corner(y + 1, x + 1));
      }
      ++tap;
    }
    to.finish();
  }
}

// Blends all the channels. The last vector is taken whole, and so may run into the next tap's
// first: it goes before that does.
template <class T, class Real, class Sink>
void blend_run(PlacedTaps<Real> taps, Range pixels, const deform_conv::RunImage<T>& image,
               const Sink& sink) {
  using D = hn::ScalableTag<Real>;
  for (int64_t left = ceil_div(image.channels, kWidthOf<D>); left > 0;) {
    const auto take = [&](auto vectors) HWY_ATTR {
      left -= vectors();
      const int64_t c = left * kWidthOf<D>;
      blend_vectors<vectors(), D>(taps, pixels, image.from_channel(c), sink.from(0, 0, c));
    };
    // Only the type that does most of the work is worth the code.
    if constexpr (std::is_same_v<T, float>) {
      while (left >= 8) take(std::integral_constant<int64_t, 8>());
      if (left >= 4) take(std::integral_constant<int64_t, 4>());
      if (left == 3) take(std::integral_constant<int64_t, 3>());
      if (left == 2) take(std::integral_constant<int64_t, 2>());
    }
    if (left > 0) take(std::integral_constant<int64_t, 1>());
  }
}

// The same sums for one channel, a vector of pixels at a time. Gives how many it did.
HWY_NOINLINE inline int64_t gather_channel(const deform_conv::PlacedBlock<float>& plan,
                                           int64_t count, const deform_conv::RunImage<float> image,
                                           float* out) {
  if (!image.is_small()) return 0;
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
