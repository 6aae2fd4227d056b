// The loops that all six operators spend their time in. They know only stencils, not boxes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/fixed_array.h"
#include "base/types.h"

namespace askew::roi {

// Which of a tap's weights to use.
enum Weight { kShare, kSlope };

template <class Real>
struct Tap {
  int64_t offset;  // In elements.
  FixedArray<Real, 2> weights;
};

// A weighted sum of pixels: one for each pair of a row tap and a column tap, at the sum of their
// offsets and with the product of their weights. Either list may be empty.
template <class Real>
struct Stencil {
  const Tap<Real>* first_row;
  const Tap<Real>* first_column;
  int32_t row_count;
  int32_t column_count;
  int64_t slot;  // Where in the tile its first lane is.
  Real scale;
  bool adds;  // To an earlier stencil of the same bin.

  std::span<const Tap<Real>> rows() const { return {first_row, first_row + row_count}; }
  std::span<const Tap<Real>> columns() const { return {first_column, first_column + column_count}; }
};

// Applies stencils to some channels, the lanes. Those of a tile are consecutive.
template <class Real>
struct Sweep {
  using Loop = void(const Sweep& sweep, std::span<const Stencil<Real>> stencils);

  Loop* loop;
  void* map;
  int64_t lanes;
  int64_t lane_stride;  // In the map.
  Real* tile;
  // Prefetched at the rate at which the tile is used, to spread its misses over the arithmetic.
  const std::byte* ahead;
  Weight row_weight = kShare;
  Weight column_weight = kShare;
};

// Both loops use vectors where a map's lanes are consecutive. A lane's result is the same either
// way.
template <class Real>
struct Loops {
  int64_t vector_lanes;
  typename Sweep<Real>::Loop* gather;   // Sets the tile from the map.
  typename Sweep<Real>::Loop* scatter;  // Its adjoint: adds to a map of Real.

  // For a map of `dtype`, whose RealOf is Real.
  static Loops of(DType dtype);
};

}  // namespace askew::roi
