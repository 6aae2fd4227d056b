#include "warp/slopes.h"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "warp/slopes.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"
#if ASKEW_HAS_WORDS
#include "base/words-inl.h"
#endif

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

#if ASKEW_HAS_WORDS

using warp::Plane;
using warp::PointGradients;
using warp::Strip;

int32_t find_near_whole(const Strip& strip, int32_t samples, int32_t* found) {
  const FloatTag d;
  const Floats half = hn::Set(d, 0.5F);
  int32_t count = 0;
  for (int32_t i = 0; i < samples; i += int32_t{kLanes}) {
    const Floats from_middle = hn::Max(hn::AbsDiff(hn::Load(d, &strip.across[i]), half),
                                       hn::AbsDiff(hn::Load(d, &strip.down[i]), half));
    FixedArray<uint8_t, 8> bits;
    hn::StoreMaskBits(d, hn::Gt(from_middle, hn::Set(d, 0.5F - warp::kNearWhole)), bits.begin());
    for (unsigned lanes = bits[0]; lanes != 0; lanes &= lanes - 1) {
      found[count++] = i + std::countr_zero(lanes);
    }
  }
  return count;
}

// The float at each lane's offset, and the one `step` further on.
template <bool kAdjacent>
HWY_INLINE Vectors<Floats, 2> load_taps(const std::byte* base, int64_t step,
                                        const LaneOffsets& at) {
  const auto as_is = [](Ints loaded) HWY_ATTR { return loaded; };
  Vectors<Ints, 2> words;
  if constexpr (kAdjacent) {
    load_words<2>(base, at, words.begin(), as_is);
  } else {
    load_words<1>(base, at, &words[0], as_is);
    load_words<1>(opaque(base, step), at, &words[1], as_is);
  }
  Vectors<Floats, 2> floats;
  for (int i = 0; i < 2; ++i) floats[i] = hn::BitCast(FloatTag(), words[i]);
  return floats;
}

// One cell of the output's gradient, in dense rows of whole vectors.
struct Gradients {
  const std::byte* data;
  int64_t row_stride;
};

// They are the caller's own if those are such rows, or else a copy in `spare`.
Gradients gradients_of(const warp::SlopeTask& task, int64_t cell, int64_t pitch, Plane& spare) {
  const warp::Image& grad = task.grad_output;
  const warp::Region& region = task.region;
  const std::byte* const first = grad.at(region.top, region.left, grad.cell_offset(cell));
  if (grad.column_stride == kSizeOf<float> && region.width == pitch)
    return {first, grad.row_stride};
  for (int64_t y = 0; y < region.height; ++y) {
    float* const to = &spare[y * pitch];
    for (int64_t x = 0; x < region.width; ++x) {
      to[x] =
          *reinterpret_cast<const float*>(first + (y * grad.row_stride + x * grad.column_stride));
    }
    std::fill(to + region.width, to + pitch, 0.0F);
  }
  return {reinterpret_cast<const std::byte*>(spare.begin()), pitch * kSizeOf<float>};
}

// Adds one cell's share to the gradients of each sample's u and v.
template <bool kAdjacent>
HWY_NOINLINE HWY_FLATTEN void add_slopes(const warp::SlopeTask& task, const Strip& strip,
                                         int64_t cell, int64_t pitch, Gradients gradients,
                                         PointGradients& HWY_RESTRICT by_point) {
  const FloatTag d;
  const warp::Image& input = task.input;
  const std::byte* const upper = opaque(task.anchor, input.cell_offset(cell));
  const std::byte* const lower = opaque(upper, input.row_stride);
  const std::byte* const next = opaque(upper, task.ahead);
  const int64_t step = input.column_stride;
  const int64_t height = task.region.height;
  const int64_t next_gradients = height * gradients.row_stride;
  for (int64_t y = 0; y < height; ++y) {
    const std::byte* gradient = gradients.data + y * gradients.row_stride;
    for (int64_t i = y * pitch; i < (y + 1) * pitch; i += kLanes, gradient += sizeof(Floats)) {
      if (strip.zones[static_cast<uint64_t>(i) / kLanes] != warp::Zone::kInside) continue;
      const LaneOffsets at = lane_offsets(&strip.offset[i]);
      for (int lane = 0; lane < kLanes; lane += 4) prefetch(next, at[lane]);
      const auto top = load_taps<kAdjacent>(upper, step, at);
      const auto bottom = load_taps<kAdjacent>(lower, step, at);
      const Floats along_top = hn::Sub(top[1], top[0]);
      const Floats twist = hn::Sub(hn::Sub(bottom[1], bottom[0]), along_top);
      const Floats by_u = hn::MulAdd(hn::Load(d, &strip.down[i]), twist, along_top);
      const Floats by_v =
          hn::MulAdd(hn::Load(d, &strip.across[i]), twist, hn::Sub(bottom[0], top[0]));
      prefetch(gradient, next_gradients);
      const Floats g = hn::LoadU(d, reinterpret_cast<const float*>(gradient));
      hn::Store(hn::MulAdd(g, by_u, hn::Load(d, &by_point[0][i])), d, &by_point[0][i]);
      hn::Store(hn::MulAdd(g, by_v, hn::Load(d, &by_point[1][i])), d, &by_point[1][i]);
    }
  }
}

// add_point_gradient(), a sample to a lane. A row's padding is left out.
warp::Matrix sum_over_points(const warp::Tile& tile, Range rows, const PointGradients& by_point) {
  const FloatTag d;
  const int64_t pitch = round_up(tile.region.width, kLanes);
  const auto entry = [&](int index) HWY_ATTR { return hn::Set(d, tile.matrix[index]); };
  const Floats last_x = hn::Set(d, static_cast<float>(tile.region.right() - 1 - tile.middle_x()));
  Vectors<Floats, 9> sums;
  for (Floats& sum : sums) sum = hn::Zero(d);
  for (int64_t left = 0; left < pitch; left += kLanes) {
    const Floats lanes = hn::Iota(d, static_cast<float>(tile.region.left + left - tile.middle_x()));
    const auto real = hn::Le(lanes, last_x);
    const Floats x = hn::Min(lanes, last_x);
    Floats y = hn::Set(d, static_cast<float>(rows.begin - tile.middle_y()));
    for (int64_t i = left; i < rows.size() * pitch; i += pitch) {
      const auto row = [&](int k) HWY_ATTR {
        return hn::MulAdd(entry(3 * k + 1), y, hn::MulAdd(entry(3 * k), x, entry(3 * k + 2)));
      };
      const Floats scale = hn::Div(hn::Set(d, 1), row(2));
      Vectors<Floats, 3> column;
      column[0] = hn::Mul(hn::IfThenElseZero(real, hn::Load(d, &by_point[0][i])), scale);
      column[1] = hn::Mul(hn::IfThenElseZero(real, hn::Load(d, &by_point[1][i])), scale);
      column[2] = hn::Mul(hn::NegMulSub(column[0], row(0), hn::Mul(column[1], row(1))), scale);
      ASKEW_UNROLL
      for (int k = 0; k < 3; ++k) {
        sums[3 * k] = hn::MulAdd(column[k], x, sums[3 * k]);
        sums[3 * k + 1] = hn::MulAdd(column[k], y, sums[3 * k + 1]);
        sums[3 * k + 2] = hn::Add(column[k], sums[3 * k + 2]);
      }
      y = hn::Add(y, hn::Set(d, 1));
    }
  }
  warp::Matrix sum{};
  ASKEW_UNROLL
  for (int k = 0; k < 9; ++k) sum.entries[k] = hn::GetLane(hn::SumOfLanes(d, sums[k]));
  return sum;
}

void find_gradients(const warp::SlopeTask& task, const Strip& strip, PointGradients& by_point) {
  const int64_t pitch = round_up(task.region.width, kLanes);
  const int64_t samples = task.region.height * pitch;
  const auto add =
      task.input.column_stride == kSizeOf<float> ? &add_slopes<true> : &add_slopes<false>;
  for (Plane& plane : by_point) std::fill_n(plane.begin(), samples, 0.0F);
  Plane spare;
  for (int64_t cell = task.cells.begin; cell < task.cells.end; ++cell) {
    add(task, strip, cell, pitch, gradients_of(task, cell, pitch, spare), by_point);
  }
}

warp::SlopeKernels list_kernels() { return {&find_near_whole, &find_gradients, &sum_over_points}; }

#else

warp::SlopeKernels list_kernels() { return {}; }

#endif

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::warp {

SlopeKernels slope_kernels() {
  return for_word_target<SlopeKernels()>(ASKEW_SIMD_VERSIONS(list_kernels))();
}

}  // namespace askew::warp
#endif
