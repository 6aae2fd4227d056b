// A linear point near the edge of its image, taken through many channels on the CPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/fixed_array.h"
#include "warp/image.h"
#include "warp/taps.h"

namespace askew::grid {

// The four taps of a live point, row by row. One that is outside stays on a cell of zeros, so that
// no channel needs a test.
template <class Cell>
class Corners {
 public:
  using Real = typename Cell::Real;

  Corners(const warp::Footprint<Real, 2>& taps, const warp::Image& input, int64_t channel) {
    static constexpr typename Cell::Stored kZero{};
    for (int k = 0; k < 4; ++k) {
      const bool inside = taps.inside(k / 2, k % 2);
      cells_[k] =
          inside ? input.at(taps.y.index[k / 2], taps.x.index[k % 2], channel * input.group_stride)
                 : reinterpret_cast<const std::byte*>(&kZero);
      steps_[k] = inside ? input.group_stride : 0;
    }
  }

  // Gives read(row, column), for among_corners(), of the channel that is `index` after the first.
  auto operator[](int64_t index) const {
    FixedArray<Real, 4> values;
    for (int k = 0; k < 4; ++k) values[k] = Cell::load(cells_[k] + index * steps_[k]);
    return [values](int32_t row, int32_t column) { return values[2 * row + column]; };
  }

 private:
  FixedArray<const std::byte*, 4> cells_;
  FixedArray<int64_t, 4> steps_;
};

// The same point, in an image that is just those four taps.
template <class Real>
warp::Footprint<Real, 2> among_corners(warp::Footprint<Real, 2> taps) {
  taps.x.index = taps.y.index = {{0, 1}};
  return taps;
}

}  // namespace askew::grid
