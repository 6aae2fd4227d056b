#include "base/copy_matrix.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/copy_matrix.cpp"
#include <hwy/foreach_target.h>

#include "base/reals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR

// A vector whose 128-bit blocks come from addresses `step` apart. Loads move data between blocks
// for free, which leaves only the cheap shuffles within blocks to a transposition.
template <class D, class From>
HWY_INLINE hn::Vec<D> load_spaced_blocks(D d, const From* from, int64_t step) {
  constexpr int64_t kBlocks = kLanesIn<D> / 4;
  if constexpr (kBlocks == 1) {
    return load_reals(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_spaced_blocks(half, from + kBlocks / 2 * step, step),
                       load_spaced_blocks(half, from, step));
  }
}

// Turns one line of 4 floats for each lane into 4 lines of one vector.
template <class D, class From, class To>
HWY_INLINE void transpose_block(D d, const From* from, int64_t from_step, To* to, int64_t to_step) {
  const auto a = load_spaced_blocks(d, from, 4 * from_step);
  const auto b = load_spaced_blocks(d, from + from_step, 4 * from_step);
  const auto c = load_spaced_blocks(d, from + 2 * from_step, 4 * from_step);
  const auto e = load_spaced_blocks(d, from + 3 * from_step, 4 * from_step);
  const auto ac_low = hn::InterleaveLower(d, a, c);
  const auto be_low = hn::InterleaveLower(d, b, e);
  const auto ac_high = hn::InterleaveUpper(d, a, c);
  const auto be_high = hn::InterleaveUpper(d, b, e);
  store_reals(hn::InterleaveLower(d, ac_low, be_low), d, to);
  store_reals(hn::InterleaveUpper(d, ac_low, be_low), d, to + to_step);
  store_reals(hn::InterleaveLower(d, ac_high, be_high), d, to + 2 * to_step);
  store_reals(hn::InterleaveUpper(d, ac_high, be_high), d, to + 3 * to_step);
}

// `from` is contiguous along columns and `to` along rows. A partial block steps back over elements
// that are done, so nothing outside the matrices is touched.
template <class D, class From, class To>
void transpose(D d, Matrix<const From> from, Matrix<To> to, int64_t rows, int64_t columns) {
  constexpr int64_t kRows = kLanesIn<D>;
  if constexpr (kRows > 4) {
    if (rows < kRows) return transpose(hn::Half<D>(), from, to, rows, columns);
  }
  const auto block = [&](int64_t i, int64_t j) HWY_ATTR {
    const int64_t row = std::min(i, rows - kRows);
    const int64_t column = std::min(j, columns - 4);
    transpose_block(d, from.data + (row * from.row_stride + column), from.row_stride,
                    to.data + (column * to.column_stride + row), to.column_stride);
  };
  // Run along the lines that are further apart. Many of them at once would share a few cache sets.
  if (std::abs(to.column_stride) > std::abs(from.row_stride)) {
    for (int64_t j = 0; j < columns; j += 4) {
      for (int64_t i = 0; i < rows; i += kRows) block(i, j);
    }
  } else {
    for (int64_t i = 0; i < rows; i += kRows) {
      for (int64_t j = 0; j < columns; j += 4) block(i, j);
    }
  }
}

#endif

// For at least a vector of elements.
template <class D, class From, class To>
HWY_INLINE void copy_line(D d, const From* from, To* to, int64_t count) {
  constexpr int64_t kStep = kLanesIn<D>;
  const int64_t last = count - kStep;
  for (int64_t i = 0; i < last; i += kStep) store_reals(load_reals(d, from + i), d, to + i);
  store_reals(load_reals(d, from + last), d, to + last);
}

template <class From, class To>
void copy_any_layout(Matrix<const From> from, Matrix<To> to, int64_t rows, int64_t columns) {
  using Real = RealOf<From>;
  const auto turn = [&] {
    from = from.transposed();
    to = to.transposed();
    std::swap(rows, columns);
  };
  if (from.row_stride == 1 && (from.column_stride != 1 || columns == 1)) turn();
  const hn::ScalableTag<Real> d;
  if (from.column_stride == 1 && to.column_stride == 1 && columns >= kLanesOf<Real>) {
    for (int64_t i = 0; i < rows; ++i) copy_line(d, from.at(i, 0), to.at(i, 0), columns);
    return;
  }
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_same_v<Real, float>) {
    if (kLanes > 4 && from.column_stride == 1 && to.column_stride == 1 && columns >= 4) {
      const hn::CappedTag<float, 4> four;
      for (int64_t i = 0; i < rows; ++i) copy_line(four, from.at(i, 0), to.at(i, 0), columns);
      return;
    }
    if (from.column_stride == 1 && to.row_stride == 1 && rows >= 4 && columns >= 4) {
      return transpose(d, from, to, rows, columns);
    }
  }
#endif
  if (rows > columns) turn();
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      *to.at(i, j) = static_cast<To>(static_cast<Real>(*from.at(i, j)));
    }
  }
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew {

template <class From, class To>
void copy_matrix(Matrix<const From> from, Matrix<To> to, int64_t rows, int64_t columns) {
  using Copy = void(Matrix<const From>, Matrix<To>, int64_t, int64_t);
  for_simd_target<Copy>(ASKEW_SIMD_VERSIONS(copy_any_layout))(from, to, rows, columns);
}

template void copy_matrix(Matrix<const float>, Matrix<float>, int64_t, int64_t);
template void copy_matrix(Matrix<const double>, Matrix<double>, int64_t, int64_t);
template void copy_matrix(Matrix<const Float16>, Matrix<float>, int64_t, int64_t);
template void copy_matrix(Matrix<const BFloat16>, Matrix<float>, int64_t, int64_t);
template void copy_matrix(Matrix<const float>, Matrix<Float16>, int64_t, int64_t);
template void copy_matrix(Matrix<const float>, Matrix<BFloat16>, int64_t, int64_t);

}  // namespace askew
#endif
