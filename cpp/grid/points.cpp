#include "grid/points.h"

#include <algorithm>
#include <bit>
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

// Only a target that has the warp's kernels calls this, so a vector has at most 8 lanes.
int32_t find_offsets(const Points<float>& points, const warp::Image& input, warp::Reach reach,
                     warp::Strip& strip, int32_t* others) {
  const hn::RebindToUnsigned<IntTag> unsigned_tag;
  const IntTag d;
  const auto is_within = [&](Ints index, int32_t count) HWY_ATTR {
    return hn::RebindMask(d, hn::Lt(hn::BitCast(unsigned_tag, index),
                                    hn::Set(unsigned_tag, static_cast<uint32_t>(count))));
  };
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
    hn::Store(hn::Load(FloatTag(), &points.x.fraction[i]), FloatTag(), &strip.across[i]);
    hn::Store(hn::Load(FloatTag(), &points.y.fraction[i]), FloatTag(), &strip.down[i]);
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

int32_t fill_strip(const Points<float>& points, const warp::Image& input, warp::Reach reach,
                   warp::Strip& strip, int32_t* others) {
  using Find = decltype(fill_strip);
  return for_word_target<Find>(ASKEW_SIMD_VERSIONS(find_offsets))(points, input, reach, strip,
                                                                  others);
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

}  // namespace askew::grid
#endif
