// Blending: from placed samples to their values, with vectors along the channels.
#if defined(ASKEW_DEFORM_CONV_BLEND_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_DEFORM_CONV_BLEND_INL_H
#undef ASKEW_DEFORM_CONV_BLEND_INL_H
#else
#define ASKEW_DEFORM_CONV_BLEND_INL_H
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "base/copy_matrix.h"
#include "base/fixed_array.h"
#include "base/opaque.h"
#include "base/reals-inl.h"
#include "deform_conv/formulas.h"
#include "deform_conv/sampling.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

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
      hn::StoreU(samples, D(), to.out.data + (tap * to.tap_stride + vector * kLanesIn<D>));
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
      for (int64_t v = 0; v < kVectors; ++v) sums_[v] = hn::LoadU(D(), to.sums + v * kLanesIn<D>);
    }
    HWY_INLINE void take(int64_t tap, int64_t vector, hn::Vec<D> samples) {
      const Real* const own = to_.weights + (tap * to_.tap_stride + vector * kLanesIn<D>);
      sums_[vector] = hn::MulAdd(hn::LoadU(D(), own), samples, sums_[vector]);
    }
    HWY_INLINE void finish() const {
      ASKEW_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) hn::StoreU(sums_[v], D(), to_.sums + v * kLanesIn<D>);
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
          const int64_t c = v * kLanesIn<D>;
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
  for (int64_t left = ceil_div(image.channels, kLanesIn<D>); left > 0;) {
    const auto take = [&](auto vectors) HWY_ATTR {
      const int64_t c = (left - vectors()) * kLanesIn<D>;
      blend_vectors<vectors(), D>(taps, pixels, image.from_channel(c), sink.from(0, 0, c));
      return vectors();
    };
    // Only the type that does most of the work is worth the code.
    if constexpr (std::is_same_v<T, float>) {
      while (left >= 8) left -= take(std::integral_constant<int64_t, 8>());
      if (left >= 4) left -= take(std::integral_constant<int64_t, 4>());
      if (left == 3) left -= take(std::integral_constant<int64_t, 3>());
      if (left == 2) left -= take(std::integral_constant<int64_t, 2>());
    }
    if (left > 0) left -= take(std::integral_constant<int64_t, 1>());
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

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
