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

// NOLINTBEGIN(modernize-avoid-c-arrays): arrays of vectors, which live in registers.

// Each kernel applies one stencil to kCount vectors, which are `step` apart in the map.

// Each row is summed apart. That keeps a large bin accurate, and the chains of additions short.
template <class T>
struct Gather {
  using Element = const T;

  template <int64_t kCount, class D, class Real>
  static HWY_INLINE void run(D d, const Sweep<Real>& sweep, const Stencil<Real>& stencil,
                             const T* map, int64_t step, Real* slot) {
    hn::Vec<D> total[size_t{kCount}];
    for (auto& each : total) each = hn::Zero(d);
    for (const Tap<Real>& row : stencil.rows()) {
      hn::Vec<D> sum[size_t{kCount}];
      for (auto& each : sum) each = hn::Zero(d);
      for (const Tap<Real>& column : stencil.columns()) {
        const T* const pixel = map + (row.offset + column.offset);
        const auto weight = hn::Set(d, column.weights[sweep.column_weight]);
        ASKEW_UNROLL
        for (int64_t v = 0; v < kCount; ++v) {
          sum[v] = hn::MulAdd(weight, load_reals(d, pixel + v * step), sum[v]);
        }
      }
      const auto weight = hn::Set(d, row.weights[sweep.row_weight]);
      ASKEW_UNROLL
      for (int64_t v = 0; v < kCount; ++v) total[v] = hn::MulAdd(weight, sum[v], total[v]);
    }
    const auto scale = hn::Set(d, stencil.scale);
    ASKEW_UNROLL
    for (int64_t v = 0; v < kCount; ++v) {
      const auto earlier = stencil.adds ? hn::LoadU(d, slot + v * kLanesIn<D>) : hn::Zero(d);
      hn::StoreU(hn::MulAdd(scale, total[v], earlier), d, slot + v * kLanesIn<D>);
    }
  }
};

template <class Real>
struct Scatter {
  using Element = Real;

  template <int64_t kCount, class D>
  static HWY_INLINE void run(D d, const Sweep<Real>& /*sweep*/, const Stencil<Real>& stencil,
                             Real* map, int64_t step, const Real* slot) {
    hn::Vec<D> gradient[size_t{kCount}];
    ASKEW_UNROLL
    for (int64_t v = 0; v < kCount; ++v) gradient[v] = hn::LoadU(d, slot + v * kLanesIn<D>);
    for (const Tap<Real>& row : stencil.rows()) {
      const int64_t row_offset = row.offset;
      const auto weight = hn::Set(d, stencil.scale * row.weights[roi::kShare]);
      hn::Vec<D> part[size_t{kCount}];
      ASKEW_UNROLL
      for (int64_t v = 0; v < kCount; ++v) part[v] = hn::Mul(weight, gradient[v]);
      for (const Tap<Real>& column : stencil.columns()) {
        Real* const pixel = map + (row_offset + column.offset);
        const auto share = hn::Set(d, column.weights[roi::kShare]);
        ASKEW_UNROLL
        for (int64_t v = 0; v < kCount; ++v) {
          Real* const sum = pixel + v * step;
          hn::StoreU(hn::MulAdd(share, part[v], hn::LoadU(d, sum)), d, sum);
        }
      }
    }
  }
};

// NOLINTEND(modernize-avoid-c-arrays)

// Takes `lanes` kCount vectors at a time. A tag of one lane steps through any layout, and wider
// ones through consecutive lanes. The arguments are copies, which no store can alias.
template <class Kernel, int64_t kCount, class D, class Real>
void run_stencils(D d, const Sweep<Real> sweep, Stencils<Real> stencils, Range lanes) {
  constexpr int64_t kStep = kCount * kLanesIn<D>;
  const int64_t step = kLanesIn<D> == 1 ? sweep.lane_stride : kLanesIn<D>;
  const int64_t lane_stride = kLanesIn<D> == 1 ? sweep.lane_stride : 1;
  auto* const map = static_cast<typename Kernel::Element*>(sweep.map);
  int64_t ahead = lanes.begin * std::ssize(stencils) * kSizeOf<Real>;
  for (const Stencil<Real> stencil : stencils) {
    for (int64_t lane = lanes.begin; lane < lanes.end; lane += kStep) {
      if constexpr (kLanesIn<D> > 1) {
        prefetch<kStep * kSizeOf<Real>>(sweep.ahead, ahead);
        ahead += kStep * kSizeOf<Real>;
      }
      Kernel::template run<kCount>(d, sweep, stencil, map + lane * lane_stride, step,
                                   sweep.tile + (stencil.slot + lane));
    }
  }
}

// Takes the lanes from `lane` on that fill vectors of `d`, and returns the first that is left.
// Four vectors of sums and four of totals fit the 16 registers of AVX2.
template <class Kernel, class D, class Real>
int64_t run_whole_vectors(D d, const Sweep<Real>& sweep, Stencils<Real> stencils, int64_t lane) {
  // Consecutive lanes are best finished pixel by pixel, and scattered ones plane by plane.
  constexpr int64_t kFour = 4 * kLanesIn<D>;
  const int64_t fours = (sweep.lanes - lane) / kFour * kFour;
  const int64_t at_once = sweep.lane_stride == 1 ? fours : kFour;
  for (const int64_t end = lane + fours; lane < end; lane += at_once) {
    run_stencils<Kernel, 4>(d, sweep, stencils, {lane, lane + at_once});
  }
  const int64_t left = (sweep.lanes - lane) / kLanesIn<D>;
  const Range rest = {lane, lane + left * kLanesIn<D>};
  if (left == 3) run_stencils<Kernel, 3>(d, sweep, stencils, rest);
  if (left == 2) run_stencils<Kernel, 2>(d, sweep, stencils, rest);
  if (left == 1) run_stencils<Kernel, 1>(d, sweep, stencils, rest);
  return rest.end;
}

template <class Kernel, class Real>
void run_lanes(const Sweep<Real>& sweep, Stencils<Real> stencils) {
  int64_t lane = 0;
  if (sweep.lane_stride == 1) {
    lane = run_whole_vectors<Kernel>(hn::ScalableTag<Real>(), sweep, stencils, lane);
  }
  run_whole_vectors<Kernel>(hn::CappedTag<Real, 1>(), sweep, stencils, lane);
}

template <class Real>
roi::Loops<Real> loops_of(DType dtype) {
  roi::Loops<Real> loops{kLanesOf<Real>, &run_lanes<Gather<Real>, Real>,
                         &run_lanes<Scatter<Real>, Real>};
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
