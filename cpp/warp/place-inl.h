// Placing a strip's samples: from a tile's matrix to offsets and fractions.
#if defined(ASKEW_WARP_PLACE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_WARP_PLACE_INL_H
#undef ASKEW_WARP_PLACE_INL_H
#else
#define ASKEW_WARP_PLACE_INL_H
#endif

#include <cstdint>

#include "base/words-inl.h"
#include "warp/strip.h"
#include "warp/taps.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {

// Whether each index is from `least` to `most`.
HWY_INLINE hn::Mask<IntTag> between(Ints index, int32_t least, int32_t most) {
  return hn::And(hn::Gt(index, hn::Set(IntTag(), least - 1)),
                 hn::Lt(index, hn::Set(IntTag(), most + 1)));
}

// The whole part of a coordinate. It leaves the rest in `fraction`.
template <bool kNearest>
HWY_INLINE Ints split(Floats coordinate, float* fraction) {
  if constexpr (kNearest) return nearest_ints(coordinate);
  const Floats whole = hn::Floor(coordinate);
  hn::Store(hn::Sub(coordinate, whole), FloatTag(), fraction);
  return nearest_ints(whole);
}

template <bool kNearest, bool kEdge>
HWY_NOINLINE void place_samples(const warp::PlaceTask& task, warp::Strip& HWY_RESTRICT strip) {
  using warp::Zone;
  const FloatTag d;
  const IntTag di;
  const warp::Tile tile = task.tile;
  const warp::Reach reach = task.reach;
  const int32_t height = task.input.height;
  const int32_t width = task.input.width;
  const Zone missed = task.open ? Zone::kBeyond : Zone::kEdge;
  const Ints first_row = hn::Set(di, tile.row - warp::taps_before(reach.taps));
  const Ints first_column = hn::Set(di, tile.column - warp::taps_before(reach.taps));
  const Ints row_stride = hn::Set(di, static_cast<int32_t>(task.input.row_stride));
  const Ints column_stride = hn::Set(di, static_cast<int32_t>(task.input.column_stride));
  const Ints origin =
      hn::Add(hn::Mul(hn::Sub(first_row, hn::Set(di, task.anchor_row)), row_stride),
              hn::Mul(hn::Sub(first_column, hn::Set(di, task.anchor_column)), column_stride));
  const auto entry = [&](int index) HWY_ATTR { return hn::Set(d, tile.matrix[index]); };
  const Floats first_x = hn::Iota(d, static_cast<float>(tile.region.left - tile.middle_x()));
  const Floats last_x = hn::Set(d, static_cast<float>(tile.region.right() - 1 - tile.middle_x()));
  const int64_t pitch = round_up(tile.region.width, kLanes);

  int64_t i = 0;
  Floats y = hn::Set(d, static_cast<float>(task.rows.begin - tile.middle_y()));
  for (int64_t rows = task.rows.size(); rows > 0; --rows, y = hn::Add(y, hn::Set(d, 1))) {
    const Floats row_u = hn::MulAdd(entry(1), y, entry(2));
    const Floats row_v = hn::MulAdd(entry(4), y, entry(5));
    const Floats row_w = hn::MulAdd(entry(7), y, entry(8));
    Floats next_x = first_x;
    for (const int64_t end = i + pitch; i < end; i += kLanes) {
      const Floats x = hn::Min(next_x, last_x);
      next_x = hn::Add(next_x, hn::Set(d, kLanes));
      const Floats scale = hn::Div(hn::Set(d, 1), hn::MulAdd(entry(6), x, row_w));
      const Floats u = hn::Mul(hn::MulAdd(entry(0), x, row_u), scale);
      const Floats v = hn::Mul(hn::MulAdd(entry(3), x, row_v), scale);
      const Ints right = split<kNearest>(u, &strip.across[i]);
      const Ints down = split<kNearest>(v, &strip.down[i]);
      const Ints offset = hn::Add(hn::Mul(down, row_stride), hn::Mul(right, column_stride));
      hn::Store(hn::Add(origin, offset), di, &strip.offset[i]);
      if constexpr (kEdge) {
        const Ints row = hn::Add(first_row, down);
        const Ints column = hn::Add(first_column, right);
        hn::Store(row, di, &strip.row[i]);
        hn::Store(column, di, &strip.column[i]);
        Zone zone = Zone::kInside;
        if (!hn::AllTrue(di, hn::And(between(row, 0, height - reach.taps),
                                     between(column, 0, width - reach.columns)))) {
          const auto live = hn::And(between(row, 1 - reach.taps, height - 1),
                                    between(column, 1 - reach.taps, width - 1));
          zone = hn::AllFalse(di, live) ? missed : Zone::kEdge;
        }
        strip.zones[i / kLanes] = zone;
      }
    }
  }
}

// The compiler vectorises this loop, which lets it share its formula with the GPU.
HWY_NOINLINE inline void weigh_cubic(const warp::Plane& HWY_RESTRICT fractions, int64_t count,
                                     FixedArray<warp::Plane, 4>& HWY_RESTRICT weights) {
  for (int64_t i = 0; i < count; ++i) {
    const FixedArray<float, 4> weight = warp::tap_weights<4>(fractions[i]);
    for (int tap = 0; tap < 4; ++tap) weights[tap][i] = weight[tap];
  }
}

inline void weigh_cubic_strip(warp::Strip& strip, int64_t samples) {
  weigh_cubic(strip.across, samples, strip.across_weight);
  weigh_cubic(strip.down, samples, strip.down_weight);
}

template <int kTaps>
void place(const warp::PlaceTask& task, warp::Strip& strip) {
  if (task.tile.zone == warp::Zone::kInside) {
    place_samples<kTaps == 1, false>(task, strip);
  } else {
    place_samples<kTaps == 1, true>(task, strip);
  }
  if constexpr (kTaps == 4) {
    weigh_cubic_strip(strip, task.rows.size() * round_up(task.tile.region.width, kLanes));
  }
}

}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
