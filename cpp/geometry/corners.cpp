// Corners on the CPU. A chunk of cells is split into a plane for each number, so that the compiler
// can vectorise the formulas that the GPU shares, and the results are interleaved again.
#include "geometry/corners.h"

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "base/prefetch.h"
#include "base/simd.h"
#include "geometry/back_ends.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geometry/corners.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using geometry::Cells;
using geometry::CornersProblem;
using geometry::kQuadNumbers;
using geometry::kRectNumbers;
using Job = CornersProblem::Job;

// Few enough that the processor overlaps one chunk's loads and stores with another's arithmetic.
constexpr int kChunk = 32;

template <class Real, int kCount>
struct alignas(kCacheLine) Planes {
  FixedArray<FixedArray<Real, kChunk>, kCount> planes{};

  FixedArray<Real, kChunk>& operator[](int number) { return planes[number]; }

  HWY_INLINE FixedArray<Real, kCount> get(int cell) const {
    FixedArray<Real, kCount> numbers;
    ASKEW_UNROLL
    for (int k = 0; k < kCount; ++k) numbers[k] = planes[k][cell];
    return numbers;
  }

  HWY_INLINE void set(int cell, const FixedArray<Real, kCount>& numbers) {
    ASKEW_UNROLL
    for (int k = 0; k < kCount; ++k) planes[k][cell] = numbers[k];
  }
};

struct Place {
  int64_t image;
  int64_t row;
  int64_t column;
};

// Consecutive cells, counted row by row.
struct Chunk {
  const CornersProblem& problem;
  int64_t first;
  int count;
  Place place;  // Of the first.

  // Calls visit(place, index in the chunk, count) for its part of each row. Returns the next place.
  template <class Visit>
  HWY_INLINE Place for_each_row(const Visit& visit) const {
    Place at = place;
    for (int index = 0; index < count;) {
      const auto cells =
          static_cast<int>(std::min<int64_t>(count - index, problem.width - at.column));
      visit(at, index, cells);
      index += cells;
      at.column += cells;
      if (at.column < problem.width) break;
      at = at.row + 1 < problem.height ? Place{at.image, at.row + 1, 0} : Place{at.image + 1, 0, 0};
    }
    return at;
  }
};

#if HWY_TARGET != HWY_SCALAR

// One or two blocks of four lanes. The second is for the cells four further on.
using BlockTag = hn::CappedTag<float, 8>;
using Blocks = hn::Vec<BlockTag>;
constexpr auto kBlockLanes = static_cast<int>(hn::MaxLanes(BlockTag()));

template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const float* from, int step) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, hn::LoadU(half, from + step), hn::LoadU(half, from));
  }
}

template <class D>
HWY_INLINE void store_blocks(hn::Vec<D> blocks, D d, float* to, int step) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    hn::StoreU(blocks, d, to);
  } else {
    const hn::Half<D> half;
    hn::StoreU(hn::LowerHalf(half, blocks), half, to);
    hn::StoreU(hn::UpperHalf(half, blocks), half, to + step);
  }
}

HWY_INLINE void transpose_blocks(Blocks& a, Blocks& b, Blocks& c, Blocks& e) {
  const BlockTag d;
  const Blocks ac_low = hn::InterleaveLower(d, a, c);
  const Blocks ac_high = hn::InterleaveUpper(d, a, c);
  const Blocks be_low = hn::InterleaveLower(d, b, e);
  const Blocks be_high = hn::InterleaveUpper(d, b, e);
  a = hn::InterleaveLower(d, ac_low, be_low);
  b = hn::InterleaveUpper(d, ac_low, be_low);
  c = hn::InterleaveLower(d, ac_high, be_high);
  e = hn::InterleaveUpper(d, ac_high, be_high);
}

// These move the first four numbers of each cell, then the last four, which may overlap them.
template <int kCount>
HWY_INLINE void split(const float* cells, Planes<float, kCount>& planes) {
  const BlockTag d;
  for (int i = 0; i < kChunk; i += kBlockLanes) {
    ASKEW_UNROLL
    for (int first = 0; first <= kCount - 4; first += kCount - 4) {
      FixedArray<Blocks, 4> v;
      ASKEW_UNROLL
      for (int k = 0; k < 4; ++k) v[k] = load_blocks(d, cells + (i + k) * kCount + first, 4 * kCount);
      transpose_blocks(v[0], v[1], v[2], v[3]);
      ASKEW_UNROLL
      for (int k = 0; k < 4; ++k) {
        if (first == 0 || first + k >= 4) hn::Store(v[k], d, &planes[first + k][i]);
      }
    }
  }
}

template <int kCount>
HWY_INLINE void interleave(Planes<float, kCount>& planes, float* cells) {
  const BlockTag d;
  for (int i = 0; i < kChunk; i += kBlockLanes) {
    ASKEW_UNROLL
    for (int first = 0; first <= kCount - 4; first += kCount - 4) {
      FixedArray<Blocks, 4> v;
      ASKEW_UNROLL
      for (int k = 0; k < 4; ++k) v[k] = hn::Load(d, &planes[first + k][i]);
      transpose_blocks(v[0], v[1], v[2], v[3]);
      ASKEW_UNROLL
      for (int k = 0; k < 4; ++k) store_blocks(v[k], d, cells + (i + k) * kCount + first, 4 * kCount);
    }
  }
}

#endif

// Moves a chunk from a tensor to planes, or with kStore the other way.
template <bool kStore, class Real, int kCount>
HWY_INLINE void move(const Chunk& chunk, const Cells& cells, Planes<Real, kCount>& planes) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_same_v<Real, float>) {
    if (cells.dense && chunk.count == kChunk) {
      constexpr int64_t kBytes = kChunk * kCount * kSizeOf<float>;
      float* const first = static_cast<float*>(cells.data) + chunk.first * kCount;
      prefetch<kBytes>(reinterpret_cast<const std::byte*>(first), 4 * kBytes);
      return kStore ? interleave(planes, first) : split(first, planes);
    }
  }
#endif
  chunk.for_each_row([&](Place place, int index, int count) HWY_ATTR {
    Real* const first = cells.at<Real>(place.image, place.row, place.column);
    const int64_t step = cells.column_stride;
    for (int k = 0; k < kCount; ++k) {
      Real* HWY_RESTRICT const numbers = first + cells.offsets[k];
      Real* HWY_RESTRICT const plane = &planes[k][index];
      if (step == 1 && count == kChunk) {  // A planar map.
        for (int i = 0; i < kChunk; ++i) kStore ? numbers[i] = plane[i] : plane[i] = numbers[i];
      } else {
        for (int i = 0; i < count; ++i) {
          kStore ? numbers[i * step] = plane[i] : plane[i] = numbers[i * step];
        }
      }
    }
  });
}

template <class Real>
HWY_INLINE void find_axes(const FixedArray<Real, kChunk>& angles, Planes<Real, 2>& axes) {
  if constexpr (std::is_same_v<Real, float>) {
    int large = 0;
    for (int i = 0; i < kChunk; ++i) {
      const auto [cos, sin] = geometry::small_angle_axis(angles[i]);
      axes.set(i, {{cos, sin}});
      large |= geometry::is_small_angle(angles[i]) ? 0 : 1;
    }
    if (large == 0) return;
  }
  for (int i = 0; i < kChunk; ++i) {
    const auto [cos, sin] = geometry::axis_of(angles[i]);
    axes.set(i, {{cos, sin}});
  }
}

// The formulas always run on a whole chunk. What lies past its count is stale, and is not stored.
template <class Real>
HWY_FLATTEN void convert(const CornersProblem& problem, Range cells) {
  Planes<Real, kRectNumbers> rects;
  Planes<Real, kQuadNumbers> quads;
  Planes<Real, 2> axes;
  Planes<Real, 2> anchors;
  const auto axis = [&](int i) HWY_ATTR { return geometry::Axis<Real>{axes[0][i], axes[1][i]}; };
  const auto cell_size = static_cast<Real>(problem.cell_size);
  const int64_t row = cells.begin / problem.width;
  Place next{row / problem.height, row % problem.height, cells.begin % problem.width};
  for (int64_t first = cells.begin; first < cells.end; first += kChunk) {
    const Chunk chunk{problem, first, static_cast<int>(std::min<int64_t>(kChunk, cells.end - first)),
                      next};
    next = chunk.for_each_row([&](Place place, int index, int count) HWY_ATTR {
      if (problem.job != Job::kMapToQuads) return;
      const auto column = static_cast<Real>(place.column);
      const Real y = geometry::anchor_of(static_cast<Real>(place.row), cell_size);
      for (int i = 0; i < count; ++i) {
        anchors[0][index + i] = geometry::anchor_of(column + static_cast<Real>(i), cell_size);
        anchors[1][index + i] = y;
      }
    });
    move<false>(chunk, problem.rects, rects);
    find_axes(rects[4], axes);
    if (problem.job == Job::kMapGradient) {
      move<false>(chunk, problem.quads, quads);
      for (int i = 0; i < kChunk; ++i) {
        rects.set(i, geometry::rect_gradient<Real>(quads.get(i), rects.get(i), axis(i)));
      }
      move<true>(chunk, problem.grad_rects, rects);
      continue;
    }
    if (problem.job == Job::kMapToQuads) {
      for (int i = 0; i < kChunk; ++i) {
        quads.set(i,
                  geometry::rect_corners<Real>(anchors[0][i], anchors[1][i], rects.get(i), axis(i)));
      }
    } else {
      for (int i = 0; i < kChunk; ++i) {
        quads.set(i, geometry::box_corners<Real>(rects.get(i), axis(i)));
      }
    }
    move<true>(chunk, problem.quads, quads);
  }
}

void convert_floats(const CornersProblem& problem, Range cells) { convert<float>(problem, cells); }

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::geometry {

void corners_on_cpu(Context& context, const CornersProblem& problem) {
  using Convert = void(const CornersProblem&, Range);
  constexpr int64_t kTaskCells = 4096;
  const bool floats = problem.dtype == DType::kFloat32;
  // Float64 spends its time on sines, so vectors would gain it little.
  Convert* const convert = floats ? for_simd_target<Convert>(ASKEW_SIMD_VERSIONS(convert_floats))
                                  : &HWY_STATIC_DISPATCH(convert<double>);
  context.run(0, [&](std::byte* /*scratch*/) {
    Executor& executor = context.executor();
    const int workers = executor.workers_for(Checked(problem.cells) * (floats ? 8 : 80));
    executor.parallel_for(ceil_div(problem.cells, kTaskCells), workers, [&](int64_t task, int) {
      const int64_t first = task * kTaskCells;
      convert(problem, {first, std::min(first + kTaskCells, problem.cells)});
    });
  });
}

}  // namespace askew::geometry
#endif
