#include "roi/accumulate.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "base/prefetch.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "roi/accumulate.cpp"
#include <hwy/foreach_target.h>

#include "base/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using roi::Stencil;
using roi::Sweep;
using roi::Tap;

template <class Real>
using Stencils = std::span<const Stencil<Real>>;

// A tag of one lane steps through any layout, and wider ones through consecutive lanes.
template <class D>
constexpr auto kWidth = static_cast<int64_t>(hn::MaxLanes(D()));

// Spreads the misses of the output, or of its gradient, over the arithmetic.
template <int64_t kStep, class Real>
class Ahead {
 public:
  Ahead(const Sweep<Real>& sweep, Stencils<Real> stencils, int64_t lane)
      : base_(sweep.ahead), offset_(lane * std::ssize(stencils) * kSizeOf<Real>) {}

  HWY_INLINE void advance() {
    if constexpr (kStep > 4) {
      prefetch<kStep * kSizeOf<Real>>(base_, offset_);
      offset_ += kStep * kSizeOf<Real>;
    }
  }

 private:
  const std::byte* base_;
  int64_t offset_;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): arrays of vectors, which live in registers.

// Each row is summed apart. That keeps a large bin accurate, and the chains of additions short.
template <class T>
struct Gather {
  template <int64_t kCount, class D, class Real>
  static void run(D d, const Sweep<Real>& sweep, Stencils<Real> stencils, int64_t lane) {
    const int64_t step = kWidth<D> == 1 ? sweep.lane_stride : kWidth<D>;
    const T* const map = static_cast<const T*>(sweep.map) + lane * sweep.lane_stride;
    Real* const tile = sweep.tile + lane;
    const int64_t row_weight = sweep.row_weight;
    const int64_t column_weight = sweep.column_weight;
    Ahead<kCount * kWidth<D>, Real> ahead(sweep, stencils, lane);
    for (const Stencil<Real>& stencil : stencils) {
      ahead.advance();
      hn::Vec<D> total[size_t{kCount}];
      for (auto& each : total) each = hn::Zero(d);
      for (const Tap<Real>& row : stencil.rows()) {
        hn::Vec<D> sum[size_t{kCount}];
        for (auto& each : sum) each = hn::Zero(d);
        for (const Tap<Real>& column : stencil.columns()) {
          const T* const pixel = map + (row.offset + column.offset);
          const auto weight = hn::Set(d, column.weights[column_weight]);
          ASKEW_UNROLL
          for (int64_t v = 0; v < kCount; ++v) {
            sum[v] = hn::MulAdd(weight, load_reals(d, pixel + v * step), sum[v]);
          }
        }
        const auto weight = hn::Set(d, row.weights[row_weight]);
        ASKEW_UNROLL
        for (int64_t v = 0; v < kCount; ++v) total[v] = hn::MulAdd(weight, sum[v], total[v]);
      }
      const auto scale = hn::Set(d, stencil.scale);
      Real* const slot = tile + stencil.slot;
      const bool adds = stencil.adds;
      ASKEW_UNROLL
      for (int64_t v = 0; v < kCount; ++v) {
        const auto earlier = adds ? hn::LoadU(d, slot + v * kWidth<D>) : hn::Zero(d);
        hn::StoreU(hn::MulAdd(scale, total[v], earlier), d, slot + v * kWidth<D>);
      }
    }
  }
};

struct Scatter {
  template <int64_t kCount, class D, class Real>
  static void run(D d, const Sweep<Real>& sweep, Stencils<Real> stencils, int64_t lane) {
    const int64_t step = kWidth<D> == 1 ? sweep.lane_stride : kWidth<D>;
    Real* const map = static_cast<Real*>(sweep.map) + lane * sweep.lane_stride;
    const Real* const tile = sweep.tile + lane;
    Ahead<kCount * kWidth<D>, Real> ahead(sweep, stencils, lane);
    for (const Stencil<Real> stencil : stencils) {
      ahead.advance();
      hn::Vec<D> gradient[size_t{kCount}];
      ASKEW_UNROLL
      for (int64_t v = 0; v < kCount; ++v) {
        gradient[v] = hn::LoadU(d, tile + (stencil.slot + v * kWidth<D>));
      }
      for (const Tap<Real> row : stencil.rows()) {
        const auto weight = hn::Set(d, stencil.scale * row.weights[roi::kShare]);
        hn::Vec<D> part[size_t{kCount}];
        ASKEW_UNROLL
        for (int64_t v = 0; v < kCount; ++v) part[v] = hn::Mul(weight, gradient[v]);
        for (const Tap<Real>& column : stencil.columns()) {
          Real* const pixel = map + (row.offset + column.offset);
          const auto share = hn::Set(d, column.weights[roi::kShare]);
          ASKEW_UNROLL
          for (int64_t v = 0; v < kCount; ++v) {
            Real* const sum = pixel + v * step;
            hn::StoreU(hn::MulAdd(share, part[v], hn::LoadU(d, sum)), d, sum);
          }
        }
      }
    }
  }
};

// NOLINTEND(modernize-avoid-c-arrays)

// Takes the lanes from `lane` on that fill vectors of `d`, and returns the first that is left.
// Four vectors of sums and four of totals fit the 16 registers of AVX2.
template <class Kernel, class D, class Real>
int64_t run_whole_vectors(D d, const Sweep<Real>& sweep, Stencils<Real> stencils, int64_t lane) {
  for (; sweep.lanes - lane >= 4 * kWidth<D>; lane += 4 * kWidth<D>) {
    Kernel::template run<4>(d, sweep, stencils, lane);
  }
  const int64_t left = (sweep.lanes - lane) / kWidth<D>;
  if (left == 3) Kernel::template run<3>(d, sweep, stencils, lane);
  if (left == 2) Kernel::template run<2>(d, sweep, stencils, lane);
  if (left == 1) Kernel::template run<1>(d, sweep, stencils, lane);
  return lane + left * kWidth<D>;
}

template <class Kernel, class Real>
void run_lanes(const Sweep<Real>& sweep, Stencils<Real> stencils) {
  int64_t lane = 0;
  if (sweep.lane_stride == 1) {
    lane = run_whole_vectors<Kernel>(hn::ScalableTag<Real>(), sweep, stencils, lane);
  }
  if (lane < sweep.lanes)
    run_whole_vectors<Kernel>(hn::CappedTag<Real, 1>(), sweep, stencils, lane);
}

template <class Real>
roi::Loops<Real> loops_of(DType dtype) {
  roi::Loops<Real> loops{kWidth<hn::ScalableTag<Real>>, &run_lanes<Gather<Real>, Real>,
                         &run_lanes<Scatter, Real>};
  if constexpr (std::is_same_v<Real, float>) {
    if (dtype == DType::kFloat16) loops.gather = &run_lanes<Gather<Float16>, float>;
    if (dtype == DType::kBFloat16) loops.gather = &run_lanes<Gather<BFloat16>, float>;
  }
  return loops;
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::roi {

template <class Real>
Loops<Real> Loops<Real>::of(DType dtype) {
  return for_simd_target<Loops(DType)>(ASKEW_SIMD_VERSIONS(loops_of<Real>))(dtype);
}

template struct Loops<float>;
template struct Loops<double>;

}  // namespace askew::roi
#endif
