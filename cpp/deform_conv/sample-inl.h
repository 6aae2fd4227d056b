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

#include "base/copy_matrix.h"
#include "base/simd-inl.h"
#include "base/stretches.h"
#include "deform_conv/formulas.h"
#include "deform_conv/forward_kernel.h"
#include "gemm/panel.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// Reads a tile's part of the offset or the mask, a channel at a time.
class MapReader {
 public:
  MapReader(const Nchw<const float>& map, int64_t channels, int64_t width,
            const deform_conv::Tile& tile, float* copy)
      : map_(map),
        channels_(channels),
        image_(tile.image),
        stretches_(map, width, tile.pixels),
        copy_(copy) {}

  // Consecutive floats. Those of channels 2q and 2q + 1 are valid at the same time.
  const float* read(int64_t channel) {
    if (stretches_.whole() && map_.column_stride == 1) {
      return map_.at(image_, channel, stretches_.first().row, stretches_.first().column);
    }
    constexpr int64_t kCount = deform_conv::SamplePlan::kCopiedChannels;
    const int64_t first = channel / kCount * kCount;
    if (first != copied_) {
      copied_ = first;
      for (Stretch part = stretches_.first(); part.count > 0; part = stretches_.after(part)) {
        copy_matrix<float, float>(pixels_by_channels(map_, image_, first, part),
                                  {copy_ + part.index, 1, deform_conv::kTilePixels}, part.count,
                                  std::min(kCount, channels_ - first));
      }
    }
    return copy_ + (channel - first) * deform_conv::kTilePixels;
  }

 private:
  const Nchw<const float>& map_;
  int64_t channels_;
  int64_t image_;
  Stretches stretches_;
  float* copy_;
  int64_t copied_ = -1;  // The first channel in the copy.
};

// Places the samples of a tile, one tap of one offset group at a time.
class Planner {
 public:
  Planner(const deform_conv::Pass& pass, const deform_conv::Tile& tile,
          deform_conv::SamplePlan& plan)
      : problem_(pass.problem),
        plan_(plan),
        count_(static_cast<size_t>(tile.pixels.size())),
        masked_(pass.mask.data != nullptr),
        offsets_(pass.offset, 2 * problem_.samples(), problem_.x.output, tile, plan.offsets.data()),
        masks_(pass.mask, problem_.samples(), problem_.x.output, tile, plan.masks.data()) {
    int64_t row = tile.pixels.begin / problem_.x.output;
    int64_t column = tile.pixels.begin % problem_.x.output;
    for (size_t i = 0; i < count_; ++i) {
      plan.origin_y[i] = problem_.y.origin(row);
      plan.origin_x[i] = problem_.x.origin(column);
      if (++column == problem_.x.output) {
        column = 0;
        ++row;
      }
    }
    if (!masked_) std::fill_n(plan.masks.begin(), count_, 1.0F);
  }

  void place(const gemm::Cursor& cursor) {
    const int64_t sample = cursor.sample();
    if (sample == placed_) return;
    placed_ = sample;
    place_all(offsets_.read(2 * sample), offsets_.read(2 * sample + 1),
              masked_ ? masks_.read(sample) : plan_.masks.data(),
              problem_.y.reach(cursor.tap() / problem_.filter.width),
              problem_.x.reach(cursor.tap() % problem_.filter.width));
  }

 private:
  // The compiler vectorises this loop, which lets it share its formulas with the GPU.
  HWY_NOINLINE void place_all(const float* HWY_RESTRICT down, const float* HWY_RESTRICT right,
                              const float* HWY_RESTRICT mask, int32_t reach_y, int32_t reach_x) {
    const auto height = static_cast<int32_t>(problem_.y.input);
    const auto width = static_cast<int32_t>(problem_.x.input);
    deform_conv::SamplePlan& plan = plan_;
    const size_t count = count_;
    for (size_t i = 0; i < count; ++i) {
      const auto sample = deform_conv::sample_at(
          deform_conv::locate(plan.origin_y[i] + reach_y, down[i], height),
          deform_conv::locate(plan.origin_x[i] + reach_x, right[i], width), mask[i]);
      plan.row[i] = sample.row;
      plan.column[i] = sample.column;
      plan.top_left[i] = sample.top_left;
      plan.top_right[i] = sample.top_right;
      plan.bottom_left[i] = sample.bottom_left;
      plan.bottom_right[i] = sample.bottom_right;
    }
  }

  const deform_conv::Problem& problem_;
  deform_conv::SamplePlan& plan_;
  size_t count_;
  bool masked_;
  MapReader offsets_;
  MapReader masks_;
  int64_t placed_ = -1;
};

// What a corner outside the image points to.
alignas(kCacheLine) inline constexpr std::array<float, gemm::Filter::kMaxRun> kOutside{};

// Blends the planned samples into a panel, a vector of channels at a time. The last vector is
// written whole, so runs must be blended from left to right. With `kOneVector`, there is no other.
template <bool kOneVector>
HWY_NOINLINE void blend_vectors(const deform_conv::SamplePlan& plan, size_t count,
                                const deform_conv::RunImage image, float* HWY_RESTRICT panel) {
  using deform_conv::within;
  const FloatTag d;
  for (size_t i = 0; i < count; ++i, panel += gemm::kPanelStride) {
    const int32_t y = plan.row[i];
    const int32_t x = plan.column[i];
    const auto blend = [&](const float* p00, const float* p01, const float* p10,
                           const float* p11) HWY_ATTR {
      const Floats w00 = hn::Set(d, plan.top_left[i]);
      const Floats w01 = hn::Set(d, plan.top_right[i]);
      const Floats w10 = hn::Set(d, plan.bottom_left[i]);
      const Floats w11 = hn::Set(d, plan.bottom_right[i]);
      for (int64_t c = 0; c < (kOneVector ? 1 : image.channels); c += kLanes) {
        Floats sum = hn::Mul(w00, hn::LoadU(d, p00 + c));
        sum = hn::MulAdd(w01, hn::LoadU(d, p01 + c), sum);
        sum = hn::MulAdd(w10, hn::LoadU(d, p10 + c), sum);
        hn::StoreU(hn::MulAdd(w11, hn::LoadU(d, p11 + c), sum), d, panel + c);
      }
    };
    if (HWY_LIKELY(within(y, image.height - 1) && within(x, image.width - 1))) {
      const float* top = image.data + (y * image.row_stride + x * image.column_stride);
      const float* bottom = top + image.row_stride;
      blend(top, top + image.column_stride, bottom, bottom + image.column_stride);
    } else {
      const auto corner = [&](int32_t row, int32_t column) {
        return within(row, image.height) && within(column, image.width)
                   ? image.data + (row * image.row_stride + column * image.column_stride)
                   : kOutside.data();
      };
      blend(corner(y, x), corner(y, x + 1), corner(y + 1, x), corner(y + 1, x + 1));
    }
  }
}

// The same sums for any strides, rounded the same way.
inline void blend_strided(const deform_conv::SamplePlan& plan, size_t count,
                          const deform_conv::RunImage image, float* HWY_RESTRICT panel) {
  using deform_conv::within;
  const hn::CappedTag<float, 1> d;
  for (int64_t c = 0; c < image.channels; ++c) {
    const float* channel = image.data + c * image.channel_stride;
    const auto pixel = [&](int32_t row, int32_t column) HWY_ATTR {
      return hn::Set(d, within(row, image.height) && within(column, image.width)
                            ? channel[row * image.row_stride + column * image.column_stride]
                            : 0.0F);
    };
    float* out = panel + c;
    for (size_t i = 0; i < count; ++i, out += gemm::kPanelStride) {
      const int32_t y = plan.row[i];
      const int32_t x = plan.column[i];
      auto sum = hn::Mul(hn::Set(d, plan.top_left[i]), pixel(y, x));
      sum = hn::MulAdd(hn::Set(d, plan.top_right[i]), pixel(y, x + 1), sum);
      sum = hn::MulAdd(hn::Set(d, plan.bottom_left[i]), pixel(y + 1, x), sum);
      *out = hn::GetLane(hn::MulAdd(hn::Set(d, plan.bottom_right[i]), pixel(y + 1, x + 1), sum));
    }
  }
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
