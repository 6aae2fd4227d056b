// Pooling and its gradient, on vectors of channels.
#if defined(ASKEW_WINDOW_CHANNELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ASKEW_WINDOW_CHANNELS_INL_H
#undef ASKEW_WINDOW_CHANNELS_INL_H
#else
#define ASKEW_WINDOW_CHANNELS_INL_H
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "base/prefetch.h"
#include "window/fold-inl.h"
#include "window/formulas.h"
#include "window/pool_kernel.h"

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE::windows {

using window::divisor_of;
using window::Footprint;
using window::Pooling;
using window::Tile;

template <int64_t kCount>
using Vectors = FixedArray<Floats, kCount>;

// For a positive base. A result below e^-60 counts for nothing, and would be slow as a subnormal.
inline HWY_NOINLINE Floats any_power(Floats base, float exponent) {
  const FloatTag d;
  const Floats logarithm = hn::Log(d, hn::Max(base, hn::Set(d, std::numeric_limits<float>::min())));
  return hn::Exp(d, hn::Max(hn::Mul(logarithm, hn::Set(d, exponent)), hn::Set(d, -60.0F)));
}

HWY_INLINE Floats power(Floats base, float exponent) {
  if (exponent == 2) return hn::Mul(base, base);
  if (exponent == 1) return base;
  if (exponent == 0.5F) return hn::Sqrt(base);
  return exponent == 0 ? hn::Set(FloatTag(), 1.0F) : any_power(base, exponent);
}

// As window::Norm.
template <int64_t kCount>
struct Norms {
  Vectors<kCount> peaks;
  Vectors<kCount> sums;

  static HWY_INLINE Norms of(const Lattice& taps, float p) {
    Norms norms{};
    norms.peaks = fold<Kind::kMax>(taps, in_a_row<kCount>(),
                                   [](int64_t, Floats tap) HWY_ATTR { return hn::Abs(tap); });
    norms.sums = fold<Kind::kAvg>(taps, in_a_row<kCount>(), [&](int64_t i, Floats tap) HWY_ATTR {
      return power(norms.ratio(i, tap), p);
    });
    return norms;
  }

  // 1 where the peak is 0, infinite or NaN, so that the norm is the peak.
  HWY_INLINE Floats ratio(int64_t i, Floats tap) const {
    const Floats size = hn::Abs(tap);
    return hn::IfThenElse(hn::Lt(size, peaks[i]), hn::Div(size, peaks[i]),
                          hn::Set(FloatTag(), 1.0F));
  }

  HWY_INLINE Floats root(int64_t i, float p) const { return power(sums[i], 1 / p); }
};

template <Kind kKind, int64_t kCount>
HWY_INLINE void pool_vectors(const Lattice& taps, float divisor, float p, float* output) {
  const FloatTag d;
  Vectors<kCount> results{};
  if constexpr (kKind == Kind::kPnorm) {
    const auto norms = Norms<kCount>::of(taps, p);
    ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) {
      results[i] = hn::Mul(norms.peaks[i], norms.root(i, p));
    }
  } else {
    results = fold<kKind>(taps, in_a_row<kCount>());
  }
  ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) {
    if constexpr (kKind == Kind::kAvg) results[i] = hn::Div(results[i], hn::Set(d, divisor));
    hn::StoreU(results[i], d, output + i * kLanes);
  }
}

// Taps of a row that are taken through all channels before the next are.
inline constexpr int64_t kPiece = 7;

// For a window at least a piece wide. Going through all its taps for a few channels at a time would
// read memory out of order, and the processor would not prefetch it.
template <Kind kKind>
HWY_INLINE void pool_piecewise(const Lattice& taps, int64_t channels, float divisor,
                               float* output) {
  const FloatTag d;
  const int64_t vectors = ceil_div(channels, kLanes);
  const auto start_of = [&](int64_t vector) {
    return std::min(vector * kLanes, channels - kLanes);
  };
  // Even so, the processor follows only one stream in each page.
  const int64_t step = taps.steps[kWidth];
  const int64_t ahead = step > 0 && step < 512 ? 2 * kPiece * step * kSizeOf<float> : 0;
  FixedArray<Fold<kKind>, Tile::kMaxBlock / kLanes + 1> folds{};
  for (int64_t i = 0; i < vectors; ++i) folds[i] = Fold<kKind>::start();
  for (int64_t z = 0; z < taps.counts[kDepth]; ++z) {
    for (int64_t y = 0; y < taps.counts[kHeight]; ++y) {
      for (int64_t x = 0; x < taps.counts[kWidth]; x += kPiece) {
        const float* const first = taps.first + dot({{z, y, x}}, taps.steps);
        const int64_t count = std::min(kPiece, taps.counts[kWidth] - x);
        const bool ends_row = x + count == taps.counts[kWidth];
        for (int64_t i = 0; i < vectors; ++i) {
          const float* const from = first + start_of(i);
          Fold<kKind> running = folds[i];
          ASKEW_UNROLL for (int64_t tap = 0; tap < kPiece; ++tap) {
            if (tap >= count) break;
            const float* const at = from + tap * taps.steps[kWidth];
            if (ahead != 0) prefetch(reinterpret_cast<const std::byte*>(at), ahead);
            running.add(hn::LoadU(d, at));
          }
          if (ends_row) running.end_row();
          folds[i] = running;
        }
      }
    }
  }
  for (int64_t i = 0; i < vectors; ++i) {
    Floats result = folds[i].result();
    if constexpr (kKind == Kind::kAvg) result = hn::Div(result, hn::Set(d, divisor));
    hn::StoreU(result, d, output + start_of(i));
  }
}

// Where the gradients of a lattice's taps are summed.
struct Sums {
  float* first;
  Point steps;
};

// Adds share(i, tap) to vector i of each tap's sums. `tap` is the address of its first vector.
template <int64_t kCount, class Share>
HWY_INLINE void scatter(const Lattice& taps, const Sums& sums, const Share& share) {
  const FloatTag d;
  for (int64_t z = 0; z < taps.counts[kDepth]; ++z) {
    for (int64_t y = 0; y < taps.counts[kHeight]; ++y) {
      for (int64_t x = 0; x < taps.counts[kWidth]; ++x) {
        const float* const tap = taps.first + dot({{z, y, x}}, taps.steps);
        float* const sum = sums.first + dot({{z, y, x}}, sums.steps);
        ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) {
          float* const to = sum + i * kLanes;
          hn::StoreU(hn::Add(hn::LoadU(d, to), share(i, tap + i * kLanes)), d, to);
        }
      }
    }
  }
}

template <Kind kKind, int64_t kCount>
HWY_INLINE void scatter_vectors(const Lattice& taps, float divisor, const Pooling& pooling,
                                Vectors<kCount> gradients, const Sums& sums) {
  const FloatTag d;
  if constexpr (kKind == Kind::kMax) {
    const Vectors<kCount> best = fold<kKind>(taps, in_a_row<kCount>());
    // The first tap that wins takes the gradient, and leaves none for the others.
    scatter<kCount>(taps, sums, [&](int64_t i, const float* from) HWY_ATTR {
      const Floats tap = hn::LoadU(d, from);
      const auto wins = hn::Or(hn::Eq(tap, best[i]), hn::IsNaN(tap));
      const Floats taken = hn::IfThenElseZero(wins, gradients[i]);
      gradients[i] = hn::Xor(gradients[i], taken);
      return taken;
    });
  } else if constexpr (kKind == Kind::kAvg) {
    ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) {
      gradients[i] = hn::Div(gradients[i], hn::Set(d, divisor));
    }
    scatter<kCount>(taps, sums, [&](int64_t i, const float*) HWY_ATTR { return gradients[i]; });
  } else {
    const auto p = static_cast<float>(pooling.p);
    const auto p_less_one = static_cast<float>(pooling.p_less_one);
    const auto norms = Norms<kCount>::of(taps, p);
    ASKEW_UNROLL for (int64_t i = 0; i < kCount; ++i) {
      gradients[i] = hn::Mul(gradients[i], hn::Div(norms.root(i, p), norms.sums[i]));
    }
    scatter<kCount>(taps, sums, [&](int64_t i, const float* from) HWY_ATTR {
      const Floats tap = hn::LoadU(d, from);
      const Floats slope = hn::CopySignToAbs(power(norms.ratio(i, tap), p_less_one), tap);
      return hn::IfThenZeroElse(hn::Eq(tap, hn::Zero(d)), hn::Mul(gradients[i], slope));
    });
  }
}

// Calls visit(point, footprint) for each output of the box.
template <class Visit>
HWY_INLINE void for_each_window(const window::Geometry& geometry, const window::Box& box,
                                const Visit& visit) {
  Footprint footprint{};
  for (int64_t z = box[kDepth].begin; z < box[kDepth].end; ++z) {
    footprint.place(geometry, kDepth, z);
    for (int64_t y = box[kHeight].begin; y < box[kHeight].end; ++y) {
      footprint.place(geometry, kHeight, y);
      for (int64_t x = box[kWidth].begin; x < box[kWidth].end; ++x) {
        footprint.place(geometry, kWidth, x);
        visit(Point{{z, y, x}}, footprint);
      }
    }
  }
}

// A p-norm waits for its divisions, not for its loops, so one vector at a time will do.
template <Kind kKind>
inline constexpr bool kGoesAbreast = kKind != Kind::kPnorm;  // NOLINT(*-c-style-cast): no cast.

// The problem and the tile are copied, so that no store can be thought to change them.
template <Kind kKind>
HWY_FLATTEN void pool_tile(const PoolProblem& problem, const Tile& given) {
  const window::Geometry geometry = problem.geometry;
  const Pooling pooling = problem.pooling;
  const Tile tile = given;
  const Point steps = tap_steps(geometry, tile.input.strides);
  const auto p = static_cast<float>(pooling.p);
  // Windows that overlap find their taps in the cache.
  const WindowAxis& across = geometry.axes[kWidth];
  const bool is_apart = across.output == 1 || across.step.stride >= across.extent();
  for_each_window(geometry, tile.outputs, [&](const Point& point, const Footprint& real) HWY_ATTR {
    float* const output = tile.output.at(point);
    if (real.taps() == 0) {
      std::fill_n(output, tile.channels, 0.0F);
      return;
    }
    const float* const first = tile.input.at(real.first);
    const auto divisor = divisor_of<float>(pooling, real);
    int64_t c = 0;
    if constexpr (kGoesAbreast<kKind>) {
      if (real.counts[kWidth] >= kPiece && tile.channels > kAbreast * kLanes && is_apart) {
        return pool_piecewise<kKind>({first, real.counts, steps}, tile.channels, divisor, output);
      }
      for (; c + kAbreast * kLanes <= tile.channels; c += kAbreast * kLanes) {
        pool_vectors<kKind, kAbreast>({first + c, real.counts, steps}, divisor, p, output + c);
      }
      const int64_t left = (tile.channels - c) / kLanes;
      if (left == 3)
        pool_vectors<kKind, 3>({first + c, real.counts, steps}, divisor, p, output + c);
      if (left == 2)
        pool_vectors<kKind, 2>({first + c, real.counts, steps}, divisor, p, output + c);
      if (left > 1) c += left * kLanes;
    }
    for (; c < tile.channels; c += kLanes) {
      c = std::min(c, tile.channels - kLanes);  // The last vector steps back.
      pool_vectors<kKind, 1>({first + c, real.counts, steps}, divisor, p, output + c);
    }
  });
}

template <Kind kKind>
HWY_FLATTEN void scatter_tile(const PoolProblem& problem, const Tile& given) {
  const FloatTag d;
  const window::Geometry geometry = problem.geometry;
  const Pooling pooling = problem.pooling;
  const Tile tile = given;
  const Point steps = tap_steps(geometry, tile.input.strides);
  const Point sum_steps = tap_steps(geometry, tile.sums.strides);
  for_each_window(geometry, tile.outputs, [&](const Point& point, const Footprint& real) HWY_ATTR {
    if (real.taps() == 0) return;
    const float* const gradient = tile.output.at(point);
    const float* const first = tile.input.at(real.first);
    float* const sums = tile.sums.at(real.first);
    const auto divisor = divisor_of<float>(pooling, real);
    int64_t c = 0;
    if constexpr (kGoesAbreast<kKind>) {
      for (; c + kAbreast * kLanes <= tile.channels; c += kAbreast * kLanes) {
        Vectors<kAbreast> gradients{};
        ASKEW_UNROLL for (int64_t i = 0; i < kAbreast; ++i) {
          gradients[i] = hn::LoadU(d, gradient + c + i * kLanes);
        }
        scatter_vectors<kKind>({first + c, real.counts, steps}, divisor, pooling, gradients,
                               {sums + c, sum_steps});
      }
    }
    for (; c < tile.channels; c += kLanes) {
      // The last vector steps back, and has no gradient for the channels that are done.
      const int64_t start = std::min(c, tile.channels - kLanes);
      const auto done = hn::FirstN(d, static_cast<size_t>(c - start));
      const Vectors<1> gradients{{hn::IfThenZeroElse(done, hn::LoadU(d, gradient + start))}};
      scatter_vectors<kKind>({first + start, real.counts, steps}, divisor, pooling, gradients,
                             {sums + start, sum_steps});
    }
  });
}

}  // namespace askew::HWY_NAMESPACE::windows
HWY_AFTER_NAMESPACE();

#endif
