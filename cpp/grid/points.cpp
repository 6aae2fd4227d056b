#include "grid/points.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

#include "base/copy_matrix.h"
#include "base/prefetch.h"
#include "base/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/points.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using grid::Points;

// The compiler vectorises this loop, which lets it share its formula with the GPU.
template <bool kReflects, class Real>
HWY_NOINLINE void locate_all(const Real* HWY_RESTRICT given, const grid::Axis<Real> x_axis,
                             const grid::Axis<Real> y_axis, Points<Real>& HWY_RESTRICT points) {
  const int64_t count = points.count();
  for (int64_t i = 0; i < count; ++i) {
    const grid::Place<Real> x = x_axis.template locate<kReflects>(given[2 * i]);
    const grid::Place<Real> y = y_axis.template locate<kReflects>(given[2 * i + 1]);
    points.x.first[i] = x.first;
    points.x.fraction[i] = x.fraction;
    points.x.slope[i] = x.slope;
    points.y.first[i] = y.first;
    points.y.fraction[i] = y.fraction;
    points.y.slope[i] = y.slope;
  }
}

template <class Real>
void locate(const Real* given, const grid::Problem& problem, Points<Real>& points) {
  const grid::Options& options = problem.options;
  (options.reflects_points()
       ? &locate_all<true, Real>
       : &locate_all<false, Real>)(given, {problem.input.first.width, options},
                                   {problem.input.first.height, options}, points);
}

// Whether each index is from 0 up to, but without, `count`.
HWY_INLINE hn::Mask<IntTag> is_within(Ints index, int32_t count) {
  const hn::RebindToUnsigned<IntTag> d;
  return hn::RebindMask(IntTag(),
                        hn::Lt(hn::BitCast(d, index), hn::Set(d, static_cast<uint32_t>(count))));
}

HWY_INLINE void copy_fractions(const Points<float>& points, int32_t i, warp::Strip& strip) {
  hn::Store(hn::Load(FloatTag(), &points.x.fraction[i]), FloatTag(), &strip.across[i]);
  hn::Store(hn::Load(FloatTag(), &points.y.fraction[i]), FloatTag(), &strip.down[i]);
}

// Calls body(index, rows, columns, those with a tap in the image) for each vector of linear points.
template <class Body>
HWY_INLINE void for_each_live(const Points<float>& points, const warp::Image& input,
                              const Body& body) {
  const IntTag d;
  const Ints one = hn::Set(d, 1);
  const int32_t height = input.height;
  const int32_t width = input.width;
  for (int32_t i = 0, count = points.count(); i < count; i += int32_t{kLanes}) {
    const Ints row = hn::Load(d, &points.y.first[i]);
    const Ints column = hn::Load(d, &points.x.first[i]);
    body(i, row, column,
         hn::And(is_within(hn::Add(row, one), height + 1),
                 is_within(hn::Add(column, one), width + 1)));
  }
}

grid::Spread bound_points(const Points<float>& points, const warp::Image& input) {
  const IntTag d;
  Ints top = hn::Set(d, input.height);
  Ints left = hn::Set(d, input.width);
  Ints bottom = hn::Set(d, -2);
  Ints right = bottom;
  for_each_live(points, input, [&](int32_t, Ints row, Ints column, auto live) HWY_ATTR {
    top = hn::IfThenElse(live, hn::Min(top, row), top);
    left = hn::IfThenElse(live, hn::Min(left, column), left);
    bottom = hn::IfThenElse(live, hn::Max(bottom, row), bottom);
    right = hn::IfThenElse(live, hn::Max(right, column), right);
  });
  const auto range = [&](Ints least, Ints most) HWY_ATTR {
    return Range{hn::GetLane(hn::MinOfLanes(d, least)), hn::GetLane(hn::MaxOfLanes(d, most)) + 1};
  };
  const grid::Spread spread{range(top, bottom), range(left, right)};
  return spread.rows.size() > 0 ? spread : grid::Spread{};
}

void aim_at_patch(const Points<float>& points, const warp::Image& input,
                  const warp::PatchArea& area, warp::Strip& strip) {
  const IntTag d;
  const auto all = [&](int64_t value) HWY_ATTR { return hn::Set(d, static_cast<int32_t>(value)); };
  const Ints top = all(area.rows.begin);
  const Ints left = all(area.columns.begin);
  const Ints spare_row = all(area.rows.end);
  const Ints pitch = all(area.columns.size());
  for_each_live(points, input, [&](int32_t i, Ints row, Ints column, auto live) HWY_ATTR {
    const Ints down = hn::Sub(hn::IfThenElse(live, row, spare_row), top);
    const Ints across = hn::Sub(hn::IfThenElse(live, column, left), left);
    hn::Store(hn::Mul(hn::Add(hn::Mul(down, pitch), across), all(warp::kPatchPixelBytes)), d,
              &strip.offset[i]);
    copy_fractions(points, i, strip);
  });
}

// Only a target that has the warp's kernels calls this, so a vector has at most 8 lanes.
int32_t find_offsets(const Points<float>& points, const warp::Image& input, warp::Reach reach,
                     warp::Strip& strip, int32_t* others) {
  const IntTag d;
  const int32_t rows = input.height - reach.taps + 1;
  const int32_t columns = input.width - reach.columns + 1;
  const Ints row_stride = hn::Set(d, static_cast<int32_t>(input.row_stride));
  const Ints column_stride = hn::Set(d, static_cast<int32_t>(input.column_stride));
  const int32_t samples = points.count();
  int32_t count = 0;
  for (int32_t i = 0; i < samples; i += int32_t{kLanes}) {
    const Ints row = hn::Load(d, &points.y.first[i]);
    const Ints column = hn::Load(d, &points.x.first[i]);
    const auto inside = hn::And(is_within(row, rows), is_within(column, columns));
    hn::Store(hn::Add(hn::Mul(hn::IfThenElseZero(inside, row), row_stride),
                      hn::Mul(hn::IfThenElseZero(inside, column), column_stride)),
              d, &strip.offset[i]);
    copy_fractions(points, i, strip);
    if (hn::AllTrue(d, inside)) continue;
    FixedArray<uint8_t, 8> bits;
    hn::StoreMaskBits(d, hn::Not(inside), bits.begin());
    for (unsigned lanes = bits[0]; lanes != 0; lanes &= lanes - 1) {
      others[count++] = i + std::countr_zero(lanes);
    }
  }
  return count;
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::grid {
namespace {

constexpr int32_t kStripWidth = 128;

// One row of a strip, as x and y in turn.
template <class T, class Real>
void read_row(const warp::Image& grid, int32_t y, const warp::Region& strip, Real* to) {
  const std::byte* const first = grid.at(y, strip.left);
  const Matrix<const T> from{reinterpret_cast<const T*>(first), grid.column_stride / kSizeOf<T>,
                             grid.group_stride / kSizeOf<T>};
  if (from.row_stride != 2 || from.column_stride != 1) {
    return copy_matrix<T, Real>(from, {to, 2, 1}, strip.width, 2);
  }
  copy_matrix<T, Real>(from, {to, 0, 1}, 1, 2 * strip.width);
  if (y + strip.height >= grid.height) return;
  for (int64_t i = 0; i < strip.width * grid.column_stride; i += kCacheLine) {
    prefetch(first + strip.height * grid.row_stride, i);
  }
}

}  // namespace

template <class Real>
void Points<Real>::locate(const Problem& problem, int64_t image, const warp::Region& strip,
                          int32_t lanes) {
  region = strip;
  pitch = static_cast<int32_t>(round_up(strip.width, lanes));
  FixedArray<Real, 2 * warp::kStripSamples> given;
  const warp::Image grid = problem.grid[image];
  warp::with_float_format(
      problem.float32_grid ? warp::Form::kFloat32 : problem.form, [&]<class Format>(Format) {
        if constexpr (std::is_same_v<typename Format::Real, Real>) {
          for (int32_t i = 0; i < strip.height; ++i) {
            Real* const row = &given[2 * i * pitch];
            read_row<typename Format::In::Stored>(grid, strip.top + i, strip, row);
            std::fill(row + 2 * strip.width, row + 2 * pitch,
                      std::numeric_limits<Real>::quiet_NaN());
          }
        }
      });
  using Locate = void(const Real*, const Problem&, Points&);
  for_simd_target<Locate>(ASKEW_SIMD_VERSIONS(locate))(given.begin(), problem, *this);
}

template struct Points<float>;
template struct Points<double>;

int64_t plane_bytes(const warp::Image& image) {
  return (Checked(std::abs(image.row_stride)) * image.height +
          Checked(std::abs(image.column_stride)) * image.width)
      .value();
}

bool suits_strips(const warp::Image& input, warp::Reach reach) {
  return input.height >= reach.taps && input.width >= reach.columns &&
         plane_bytes(input) <= std::numeric_limits<int32_t>::max();
}

int32_t fill_strip(const Points<float>& points, const warp::Image& input, warp::Reach reach,
                   warp::Strip& strip, int32_t* others) {
  using Find = decltype(fill_strip);
  return for_word_target<Find>(ASKEW_SIMD_VERSIONS(find_offsets))(points, input, reach, strip,
                                                                  others);
}

Spread find_spread(const Points<float>& points, const warp::Image& input) {
  return for_word_target<decltype(find_spread)>(ASKEW_SIMD_VERSIONS(bound_points))(points, input);
}

void fill_patch_strip(const Points<float>& points, const warp::Image& input,
                      const warp::PatchArea& area, warp::Strip& strip) {
  using Fill = decltype(fill_patch_strip);
  for_word_target<Fill>(ASKEW_SIMD_VERSIONS(aim_at_patch))(points, input, area, strip);
}

warp::Tiling regions_of(const warp::Image& grid) {
  constexpr int32_t kPoints = 32 * warp::kStripSamples;
  const warp::Region whole{0, 0, grid.height, grid.width};
  return grid.height == 1 ? warp::Tiling(whole, 1, kPoints / 4)
                          : warp::Tiling(whole, kPoints / kStripWidth, kStripWidth);
}

warp::Tiling strips_of(const warp::Region& region) {
  constexpr int32_t kMostLanes = 8;
  if (region.height == 1) return {region, 1, warp::kStripSamples};
  return {region, static_cast<int32_t>(warp::kStripSamples / round_up(region.width, kMostLanes)),
          region.width};
}

warp::Tiling compact_strips_of(const warp::Image& grid) {
  constexpr int32_t kWidth = 32;
  const warp::Region whole{0, 0, grid.height, grid.width};
  return grid.height == 1 ? strips_of(whole)
                          : warp::Tiling(whole, warp::kStripSamples / kWidth, kWidth);
}

}  // namespace askew::grid
#endif
