#include "gemm/multiply.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "base/fixed_array.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gemm/multiply.cpp"
#include <hwy/foreach_target.h>

#include "gemm/accumulate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using gemm::Lookahead;
using gemm::Product;

// Three quarters of the vector registers hold sums: 12 of 16, or 24 of 32. That is enough to hide
// the latency of two multiply-add units, and leaves room for a row of `right` and a factor.
constexpr int64_t kTileRows = HWY_TARGET == HWY_AVX3 ? 12 : 6;
constexpr int64_t kTileVectors = HWY_ARCH_ARM_A64 ? 4 : 2;

// The sums of one tile, in registers.
template <class Real, int64_t kRows, int64_t kVectors>
class Tile {
 public:
  // `pending` is how many of the lookahead's lines are still to be asked for.
  HWY_INLINE Tile(const Product<Real>& product, const Real* left, const Real* right,
                  const Lookahead* lookahead, size_t& pending) {
    // One line in about 24 cycles is as much as main memory gives a core.
    constexpr int64_t kStepsPerLine = 4;
    for_each([&](int64_t /*i*/, int64_t /*j*/, Vector& sum) HWY_ATTR { sum = hn::Zero(Tag()); });
    const Real* lower = kRows > kHalf ? left + kHalf * product.left.row_stride : left;
    FixedArray<int64_t, kHalf> offsets{};
    ASKEW_UNROLL
    for (int64_t i = 1; i < kHalf; ++i) offsets[i] = opaque(i * product.left.row_stride);
    const auto step = [&]() HWY_ATTR {
      add_products(left, lower, offsets, right);
      left = opaque(left + product.left.column_stride);
      if constexpr (kRows > kHalf) lower = opaque(lower + product.left.column_stride);
      right = opaque(right + product.right_stride);
    };
    for (int64_t steps = product.depth; steps >= kStepsPerLine; steps -= kStepsPerLine) {
      if (pending > 0) lookahead->prefetch(--pending);
      ASKEW_UNROLL
      for (int64_t i = 0; i < kStepsPerLine; ++i) step();
    }
    _Pragma("GCC unroll 1") for (int64_t steps = product.depth & (kStepsPerLine - 1); steps > 0;
                                 --steps) {
      step();
    }
  }

  HWY_INLINE void add(Matrix<const Real> start) {
    const Real* row = start.data;
    if (start.column_stride == 0) {
      for_each([&](int64_t i, int64_t j, Vector& sum) HWY_ATTR {
        if (i > 0 && j == 0) row = opaque(row + start.row_stride);
        sum = hn::Add(hn::Set(Tag(), *row), sum);
      });
    } else {
      for_each([&](int64_t i, int64_t j, Vector& sum) HWY_ATTR {
        if (i > 0 && j == 0) row = opaque(row + start.row_stride);
        sum = hn::Add(hn::LoadU(Tag(), row + j), sum);
      });
    }
  }

  HWY_INLINE void store(Real* row, int64_t stride) {
    for_each([&](int64_t i, int64_t j, Vector& sum) HWY_ATTR {
      if (i > 0 && j == 0) row = opaque(row + stride);
      hn::StoreU(sum, Tag(), row + j);
    });
  }

 private:
  using Tag = hn::ScalableTag<Real>;
  using Vector = hn::Vec<Tag>;

  // The upper and the lower rows have a pointer each, and share the registers for their offsets.
  static constexpr int64_t kHalf = kTileRows / 2;

  // Calls visit(row, first column, sum).
  template <class Visit>
  HWY_INLINE void for_each(const Visit& visit) {
    ASKEW_UNROLL
    for (int64_t i = 0; i < kRows; ++i) {
      ASKEW_UNROLL
      for (int64_t j = 0; j < kVectors; ++j) visit(i, j * kLanesOf<Real>, sums_[i][j]);
    }
  }

  // Those of one column of the left side and one row of the right.
  HWY_INLINE void add_products(const Real* upper, const Real* lower,
                               const FixedArray<int64_t, kHalf>& offsets, const Real* right) {
    Vector row[kVectors];  // NOLINT(*-avoid-c-arrays)
    ASKEW_UNROLL
    for (int64_t j = 0; j < kVectors; ++j) row[j] = hn::LoadU(Tag(), right + j * kLanesOf<Real>);
    ASKEW_UNROLL
    for (int64_t i = 0; i < kRows; ++i) {
      const Vector factor = hn::Set(Tag(), (i < kHalf ? upper : lower)[offsets[i % kHalf]]);
      ASKEW_UNROLL
      for (int64_t j = 0; j < kVectors; ++j) accumulate(factor, row[j], sums_[i][j]);
    }
  }

  Vector sums_[kRows][kVectors];  // NOLINT(*-avoid-c-arrays)
};

// Some rows by some strips, in tiles of one size.
template <class Real, int64_t kRows, int64_t kVectors>
HWY_NOINLINE HWY_FLATTEN void multiply_tiles(const Product<Real>& given, Range rows, Range strips,
                                             Lookahead* lookahead) {
  const Product<Real> product = given;  // Vector stores may alias anything that is not local.
  size_t pending = lookahead != nullptr ? lookahead->size() : 0;
  for (int64_t row = rows.begin; row < rows.end; row += kRows) {
    for (int64_t strip = strips.begin; strip < strips.end; ++strip) {
      const int64_t column = strip * kTileVectors * kLanesOf<Real>;
      Tile<Real, kRows, kVectors> tile(product, product.left.at(row, 0),
                                       product.right + strip * product.strip_stride, lookahead,
                                       pending);
      const Matrix<const Real>& start = product.start;
      if (start.data != nullptr) {
        tile.add({start.at(row, column), start.row_stride, start.column_stride});
      }
      tile.store(product.sums + row * product.sums_stride + column, product.sums_stride);
    }
  }
  if (lookahead != nullptr) lookahead->shrink_to(pending);
}

// Tiles of nearly equal height, as a low one cannot hide the latency of its multiply-adds.
template <class Real>
void multiply_strips(const Product<Real>& product, Range strips, int64_t vectors,
                     Lookahead* lookahead) {
  static constexpr auto kKernels =
      []<int64_t... kIndex>(std::integer_sequence<int64_t, kIndex...>) {
        return std::array{&multiply_tiles<Real, kIndex % kTileRows + 1, kIndex / kTileRows + 1>...};
      }(std::make_integer_sequence<int64_t, kTileRows * kTileVectors>());
  const auto run = [&](int64_t height, Range rows) {
    if (rows.size() == 0) return;
    kKernels[static_cast<size_t>((vectors - 1) * kTileRows + height - 1)](product, rows, strips,
                                                                          lookahead);
  };
  const int64_t tiles = ceil_div(product.rows, kTileRows);
  const int64_t height = ceil_div(product.rows, tiles);
  const int64_t split = (product.rows - tiles * (height - 1)) * height;
  run(height, {0, split});
  run(height - 1, {split, product.rows});
}

// A last strip that ends within a vector goes through a buffer.
template <class Real>
HWY_NOINLINE void multiply_ragged(const Product<Real>& product, int64_t strip,
                                  Lookahead* lookahead) {
  constexpr int64_t kColumns = kTileVectors * kLanesOf<Real>;
  constexpr int64_t kRows = 4 * kTileRows;
  const int64_t first = strip * kColumns;
  const int64_t columns = product.columns - first;
  alignas(kCacheLine) std::array<Real, kRows * kColumns> buffer;
  Product<Real> part = product;
  part.right += strip * product.strip_stride;
  part.start = {};
  part.sums = buffer.data();
  part.sums_stride = kColumns;
  for (int64_t row = 0; row < product.rows; row += kRows) {
    part.rows = std::min(kRows, product.rows - row);
    part.left.data = product.left.at(row, 0);
    multiply_strips(part, {0, 1}, ceil_div(columns, kLanesOf<Real>), lookahead);
    for (int64_t j = 0; j < columns; ++j) {
      for (int64_t i = 0; i < part.rows; ++i) {
        const Real sum = part.sums[i * kColumns + j];
        product.sums[(row + i) * product.sums_stride + first + j] =
            product.start.data != nullptr ? *product.start.at(row + i, first + j) + sum : sum;
      }
    }
  }
}

template <class Real>
void multiply_any(const Product<Real>& given, Lookahead* lookahead) {
  constexpr int64_t kColumns = kTileVectors * kLanesOf<Real>;
  if (given.rows == 0) return;
  Product<Real> product = given;
  if (product.strip_stride == 0) product.strip_stride = kColumns;
  const int64_t whole = product.columns / kColumns;
  const int64_t rest = product.columns % kColumns;
  if (whole > 0) multiply_strips(product, {0, whole}, kTileVectors, lookahead);
  if (rest % kLanesOf<Real> != 0) {
    multiply_ragged(product, whole, lookahead);
  } else if (rest > 0) {
    multiply_strips(product, {whole, whole + 1}, rest / kLanesOf<Real>, lookahead);
  }
}

gemm::RegisterTile describe_tile(DType dtype) {
  const int64_t lanes = dtype == DType::kFloat64 ? kLanesOf<double> : kLanesOf<float>;
  return {.rows = kTileRows, .columns = kTileVectors * lanes, .lanes = lanes};
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::gemm {

RegisterTile register_tile(DType dtype) {
  return for_simd_target<RegisterTile(DType)>(ASKEW_SIMD_VERSIONS(describe_tile))(dtype);
}

template <class Real>
void multiply(const Product<Real>& product, Lookahead* lookahead) {
  using Multiply = void(const Product<Real>&, Lookahead*);
  for_simd_target<Multiply>(ASKEW_SIMD_VERSIONS(multiply_any))(product, lookahead);
}

template void multiply(const Product<float>&, Lookahead*);
template void multiply(const Product<double>&, Lookahead*);

}  // namespace askew::gemm
#endif
