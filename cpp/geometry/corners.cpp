// Corners on the CPU. A vector's worth of cells is split into a plane for each number, so that the
// compiler can vectorise the formulas that the GPU shares. The planes never leave the registers.
#include "geometry/corners.h"

#include <algorithm>
#include <cstddef>

#include "base/caches.h"
#include "base/prefetch.h"
#include "base/simd.h"
#include "geometry/back_ends.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geometry/corners.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "base/blocks-inl.h"
#include "base/simd-inl.h"

// For a loop over the lanes of one vector, which would not be vectorised once it was unrolled.
#define ASKEW_VECTOR_LOOP _Pragma("GCC unroll 1")

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using geometry::CornersProblem;
using geometry::Place;

#if HWY_TARGET != HWY_SCALAR

using geometry::Cells;
using geometry::kQuadNumbers;
using geometry::kRectNumbers;
using Job = CornersProblem::Job;
using Blocks = hn::Vec<BlockTag<float>>;

constexpr int kCells = kBlockLanes<float>;
constexpr int64_t kPrefetchCells = 96;

// So many quads seldom stay in cache, and fetching lines only to overwrite them is a waste.
int64_t least_streamed_cells() { return 2 * caches().share() / (8 * kSizeOf<float>); }

template <int kCount>
struct alignas(32) Planes {
  FixedArray<FixedArray<float, kCells>, kCount> planes;

  HWY_INLINE FixedArray<float, kCount> get(int cell) const {
    FixedArray<float, kCount> numbers;
    ASKEW_UNROLL
    for (int k = 0; k < kCount; ++k) numbers[k] = planes[k][cell];
    return numbers;
  }

  HWY_INLINE void set(int cell, const FixedArray<float, kCount>& numbers) {
    ASKEW_UNROLL
    for (int k = 0; k < kCount; ++k) planes[k][cell] = numbers[k];
  }
};

HWY_INLINE FixedArray<Blocks, 4> transposed(const FixedArray<Blocks, 4>& rows) {
  const BlockTag<float> d;
  const Blocks even_low = hn::InterleaveLower(d, rows[0], rows[2]);
  const Blocks even_high = hn::InterleaveUpper(d, rows[0], rows[2]);
  const Blocks odd_low = hn::InterleaveLower(d, rows[1], rows[3]);
  const Blocks odd_high = hn::InterleaveUpper(d, rows[1], rows[3]);
  return {{hn::InterleaveLower(d, even_low, odd_low), hn::InterleaveUpper(d, even_low, odd_low),
           hn::InterleaveLower(d, even_high, odd_high),
           hn::InterleaveUpper(d, even_high, odd_high)}};
}

// Cells of one row of a tensor, which is packed or else has a plane for each number. Packed ones
// move as their first four numbers and their last four, which may overlap.
template <int kCount>
class Row {
 public:
  Row(const Cells& cells, Place place)
      : cells_(cells), first_(cells.at<float>(place)), packed_(cells.packed) {}

  HWY_INLINE void load(int64_t column, Planes<kCount>& to) const {
    const BlockTag<float> d;
    FixedArray<Blocks, kCount> planes{};
    if (packed_) {
      const float* const cell = first_ + column * kCount;
      const auto columns_from = [&](int first) HWY_ATTR {
        const auto row = [&](int i) HWY_ATTR {
          return load_blocks(d, cell + i * kCount + first,
                             cell + (i + kCells - 4) * kCount + first);
        };
        return transposed({{row(0), row(1), row(2), row(3)}});
      };
      const auto head = columns_from(0);
      const auto tail = columns_from(kCount - 4);
      ASKEW_UNROLL
      for (int k = 0; k < kCount; ++k) planes[k] = k < 4 ? head[k] : tail[k - (kCount - 4)];
    } else {
      ASKEW_UNROLL
      for (int k = 0; k < kCount; ++k)
        planes[k] = hn::LoadU(d, first_ + cells_.offsets[k] + column);
    }
    ASKEW_UNROLL
    for (int k = 0; k < kCount; ++k) hn::Store(planes[k], d, to.planes[k].begin());
  }

  HWY_INLINE void store(int64_t column, const Planes<kCount>& from) const {
    const BlockTag<float> d;
    FixedArray<Blocks, kCount> planes{};
    ASKEW_UNROLL
    for (int k = 0; k < kCount; ++k) planes[k] = hn::Load(d, from.planes[k].begin());
    if (!packed_) {
      ASKEW_UNROLL
      for (int k = 0; k < kCount; ++k)
        hn::StoreU(planes[k], d, first_ + cells_.offsets[k] + column);
      return;
    }
    float* const cell = first_ + column * kCount;
    ASKEW_UNROLL
    for (int k = 0; k <= kCount - 4; k += kCount - 4) {
      const auto rows = transposed({{planes[k], planes[k + 1], planes[k + 2], planes[k + 3]}});
      ASKEW_UNROLL
      for (int i = 0; i < 4; ++i) {
        store_blocks(rows[i], d, cell + i * kCount + k, cell + (i + kCells - 4) * kCount + k);
      }
    }
  }

  // As store(), past the caches, for packed quads at a multiple of 16 bytes.
  HWY_INLINE void stream(int64_t column, const Planes<kCount>& from) const {
    static_assert(kCount == kQuadNumbers);
    const BlockTag<float> d;
    const auto rows_from = [&](int k) HWY_ATTR {
      const auto plane = [&](int i) HWY_ATTR { return hn::Load(d, from.planes[k + i].begin()); };
      return transposed({{plane(0), plane(1), plane(2), plane(3)}});
    };
    const FixedArray<FixedArray<Blocks, 4>, 2> halves{{rows_from(0), rows_from(4)}};
    float* const cell = first_ + column * kCount;
    ASKEW_UNROLL
    for (int i = 0; i < 2 * kCells; ++i)
      stream_block(halves[i % 2][i / 2 % 4], d, i / 8, cell + 4 * i);
  }

  HWY_INLINE void fetch_ahead(int64_t column) const {
    constexpr int64_t kBytes = kCount * kSizeOf<float>;
    if (!packed_) return;
    prefetch<kCells * kBytes>(reinterpret_cast<const std::byte*>(first_),
                              (column + kPrefetchCells) * kBytes);
  }

 private:
  const Cells& cells_;
  float* first_;
  bool packed_;
};

// Converts `count` cells of a row, and returns true, unless they are too few or an angle is large.
template <Job kJob>
HWY_FLATTEN bool convert_row(const CornersProblem& problem, Place place, int count) {
  if (count < kCells) return false;
  const BlockTag<float> d;
  const Row<kRectNumbers> rect_row(problem.rects, place);
  const Row<kQuadNumbers> quad_row(problem.quads, place);
  const Row<kRectNumbers> grad_row(problem.grad_rects, place);
  const auto cell_size = static_cast<float>(problem.cell_size);
  const float y = geometry::anchor_of(static_cast<float>(place.row), cell_size);
  const auto left = static_cast<float>(place.column);
  const bool streams = kJob != Job::kMapGradient && problem.cells >= least_streamed_cells() &&
                       problem.quads.dense &&
                       reinterpret_cast<uintptr_t>(problem.quads.data) % 16 == 0;
  auto large = hn::FirstN(d, 0);
  // The last vector may redo some cells.
  const auto column_of = [&](int cell) HWY_ATTR { return std::min(cell, count - kCells); };
  const auto axes_at = [&](int column) HWY_ATTR {
    Planes<kRectNumbers> rects;
    rect_row.load(column, rects);
    const Blocks angles = hn::Load(d, rects.planes[4].begin());
    large = hn::Or(large, hn::Gt(hn::Abs(angles), hn::Set(d, geometry::kMostSmallAngle)));
    Planes<2> axes;
    ASKEW_VECTOR_LOOP
    for (int i = 0; i < kCells; ++i) {
      const auto [cos, sin] = geometry::small_angle_axis(rects.planes[4][i]);
      axes.set(i, {{cos, sin}});
    }
    return FixedArray<Blocks, 2>{
        {hn::Load(d, axes.planes[0].begin()), hn::Load(d, axes.planes[1].begin())}};
  };
  // A sine is a long chain of steps, so each is begun one vector ahead.
  FixedArray<Blocks, 2> coming = axes_at(0);
  for (int cell = 0; cell < count; cell += kCells) {
    const int column = column_of(cell);
    Planes<2> axes;
    hn::Store(coming[0], d, axes.planes[0].begin());
    hn::Store(coming[1], d, axes.planes[1].begin());
    coming = axes_at(column_of(cell + kCells));
    rect_row.fetch_ahead(column);
    if (!streams) quad_row.fetch_ahead(column);
    Planes<kRectNumbers> rects;
    Planes<kQuadNumbers> quads;
    rect_row.load(column, rects);
    if constexpr (kJob == Job::kMapGradient) {
      grad_row.fetch_ahead(column);
      quad_row.load(column, quads);
    }
    ASKEW_VECTOR_LOOP
    for (int i = 0; i < kCells; ++i) {
      const auto rect = rects.get(i);
      const geometry::Axis<float> axis{axes.planes[0][i], axes.planes[1][i]};
      if constexpr (kJob == Job::kMapGradient) {
        rects.set(i, geometry::rect_gradient(quads.get(i), rect, axis));
      } else if constexpr (kJob == Job::kBoxesToQuads) {
        quads.set(i, geometry::box_corners(rect, axis));
      } else {
        const float x = geometry::anchor_of(left + static_cast<float>(column + i), cell_size);
        quads.set(i, geometry::rect_corners(x, y, rect, axis));
      }
    }
    if constexpr (kJob == Job::kMapGradient) {
      grad_row.store(column, rects);
    } else {
      streams ? quad_row.stream(column, quads) : quad_row.store(column, quads);
    }
  }
  return hn::AllFalse(d, large);
}

#endif

using ConvertRow = bool(const CornersProblem& problem, Place place, int count);

// Null if this call is not for vectors. Float64 spends its time on sines, and would gain little.
ConvertRow* row_kernel([[maybe_unused]] const CornersProblem& problem) {
#if HWY_TARGET != HWY_SCALAR
  const auto suits = [](const Cells& cells)
                         HWY_ATTR { return cells.packed || cells.column_stride == 1; };
  if (problem.dtype == DType::kFloat32 && suits(problem.rects) && suits(problem.quads)) {
    if (problem.job == Job::kMapToQuads) return &convert_row<Job::kMapToQuads>;
    if (problem.job == Job::kBoxesToQuads) return &convert_row<Job::kBoxesToQuads>;
    if (suits(problem.grad_rects)) return &convert_row<Job::kMapGradient>;
  }
#endif
  return nullptr;
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::geometry {
namespace {

template <class Real>
void convert_each(const CornersProblem& problem, Place place, int count) {
  for (int i = 0; i < count; ++i, ++place.column) {
    convert_cell<Real>(problem, place, [&](const Cells& cells, const auto& numbers) {
      cells.write(place, numbers);
    });
  }
}

}  // namespace

void corners_on_cpu(Context& context, const CornersProblem& problem) {
  using ConvertRow = bool(const CornersProblem&, Place, int);
  constexpr int64_t kTaskCells = 4096;
  ConvertRow* const by_vectors =
      for_simd_target<ConvertRow*(const CornersProblem&)>(ASKEW_SIMD_VERSIONS(row_kernel))(problem);
  const auto by_cells =
      problem.dtype == DType::kFloat32 ? convert_each<float> : convert_each<double>;
  context.run(0, [&](std::byte* /*scratch*/) {
    Executor& executor = context.executor();
    const int workers =
        executor.workers_for(Checked(problem.cells) * (by_vectors != nullptr ? 6 : 50));
    executor.parallel_for(ceil_div(problem.cells, kTaskCells), workers, [&](int64_t task, int) {
      const int64_t end = std::min((task + 1) * kTaskCells, problem.cells);
      for (int64_t cell = task * kTaskCells; cell < end;) {
        const Place place = problem.place_of(cell);
        const auto count = static_cast<int>(std::min(end - cell, problem.width - place.column));
        if (by_vectors == nullptr || !by_vectors(problem, place, count))
          by_cells(problem, place, count);
        cell += count;
      }
      hwy::FlushStream();
    });
  });
}

}  // namespace askew::geometry
#endif
