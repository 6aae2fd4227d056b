// Preparing each shape once, for the kernels that go through pairs.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "base/table.h"
#include "geometry/measures.h"

namespace askew::geometry {

// A list in scratch memory.
template <class Shape>
struct Prepared {
  Shape* shapes;
  Reach* reaches;

  // A whole number of cache lines.
  static int64_t bytes(int64_t count) {
    return round_up(count * (kSizeOf<Reach> + kSizeOf<Shape>), kCacheLine);
  }

  static Prepared at(std::byte* memory, int64_t count) {
    return {reinterpret_cast<Shape*>(memory + count * kSizeOf<Reach>),
            reinterpret_cast<Reach*>(memory)};
  }
};

// Prepares these rows of `table`, or if `order` is not null, the rows that it lists there.
template <class Measure>
void prepare_shapes(cudaStream_t stream, const Measure& measure, const Table& table, Range rows,
                    const int32_t* order, Prepared<typename Measure::Shape> prepared);

}  // namespace askew::geometry
