// The register-blocked matrix product that all convolutions share, in float32 and float64.
#pragma once

#include <cstdint>
#include <span>

#include "base/copy_matrix.h"
#include "base/types.h"
#include "gemm/lookahead.h"

namespace askew::gemm {

// The sums that the microkernel keeps in registers, on this process's SIMD target.
struct RegisterTile {
  int64_t rows;
  int64_t columns;
  int64_t lanes;  // Of a vector. They run along the columns.
  bool takes_windows;
};

// For arithmetic on tensors of a floating-point type.
RegisterTile register_tile(DType dtype);

// A left side that is windows onto an image, which spares unfolding it. Its row i is the pieces,
// one after another, each counted from left.data + origins[i]. The right side is then packed
// strips.
struct Windows {
  const int32_t* origins = nullptr;
  std::span<const Range> pieces;
};

// sums = start + left * right, where `left` is rows by depth and `right` is depth by columns.
//
// Each element takes its terms in order of depth, so its value depends neither on the tiling nor
// on which operand is on which side. They are summed on their own and added to `start` last, which
// keeps the rounding error of a deep product that is done in panels small.
template <class Real>
struct Product {
  int64_t rows;
  int64_t columns;
  int64_t depth;

  Matrix<const Real> left;  // Any strides: its elements are read one by one.
  Windows windows = {};     // If it has origins, they stand in for those strides.

  // Its rows are contiguous, and are read up to a whole vector: `columns` rounded up to the lanes.
  const Real* right;
  int64_t right_stride;
  // From each strip of a tile's columns to the next. With 0, they lie side by side.
  int64_t strip_stride = 0;

  // Biases or earlier sums, which may be `sums` itself. The column stride is 1, or 0 for one value
  // to a row. Without data it is zero.
  Matrix<const Real> start = {};

  Real* sums;  // Nothing beyond `columns` is touched, here or in `start`.
  int64_t sums_stride;
};

// A few rows at a time go through all the columns. So `right` should fit the first-level cache, or
// else the second. Meanwhile it prefetches from `lookahead`, which may be null.
template <class Real>
void multiply(const Product<Real>& product, Lookahead* lookahead);

}  // namespace askew::gemm
