// Tiles: regions of the output so small and so mildly warped that float32 places their samples.
#pragma once

#include <cstdint>
#include <type_traits>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "warp/matrix.h"
#include "warp/region.h"
#include "warp/sample.h"

namespace askew::warp {

// Where the taps of some samples are.
enum class Zone : uint8_t {
  kInside,  // All are in the image.
  kEdge,    // They may be anywhere.
  kBeyond,  // None is in the image, and the border is open.
  kWild,    // The region is no tile: it reads too much, or comes too near the horizon.
};

// The pixels that a kernel reads for one sample: `taps` rows, and `columns` from the first tap's.
struct Reach {
  int32_t taps;
  int32_t columns;
};

// Which side of a region to halve.
enum class Cut : uint8_t { kNone, kWidth, kHeight };

// A move in the input.
struct Step {
  int64_t rows;
  int64_t columns;

  // It is only for prefetching, so a product that overflows may wrap.
  int64_t bytes(const Image& input) const {
    return static_cast<int64_t>(
        static_cast<uint64_t>(rows) * static_cast<uint64_t>(input.row_stride) +
        static_cast<uint64_t>(columns) * static_cast<uint64_t>(input.column_stride));
  }
};

// A picture's matrix, worked out afresh in float64 around the middle of a region and the pixel that
// this reads. All that is left to float32 is small, however large the images are.
struct Tile {
  Region region;
  Zone zone;
  // The rest is for a tile that is inside or on the edge. Its origin in the input is even, so that
  // rounding a coordinate from there breaks ties the same way.
  int32_t row;
  int32_t column;
  FixedArray<float, 9> matrix;  // From the region's middle to the origin.
  // The first taps of its samples are among these.
  Range rows;
  Range columns;

  // No sample is further than this from the origin.
  static constexpr int32_t kMaxRadius = 512;

  static Tile of(const Picture& picture, const Region& region, Reach reach);

  // A wild region is halved until it is tiny, and an edge so that few pixels pay for its tests.
  Cut cut(const Image& input, Reach reach) const;

  // Whether 32 bits hold the bytes between any two of its taps.
  bool offsets_fit(const Image& input) const;

  // Roughly from a sample's first tap to the leading tap of the sample `down` rows below it.
  Step step_down(int32_t down, int32_t taps) const {
    const auto rows_on = static_cast<int64_t>(matrix[4] * static_cast<float>(down));
    return {matrix[4] < 0 ? rows_on : rows_on + taps,
            static_cast<int64_t>(matrix[1] * static_cast<float>(down))};
  }

  int32_t middle_y() const { return region.top + region.height / 2; }
  int32_t middle_x() const { return region.left + region.width / 2; }
};

inline constexpr int32_t kMaxTileWidth = 256;

// Cuts a region into columns, of at most `widest`, for kernels that read so many planes at once.
Tiling tiles_of(const Picture& picture, const Region& region, int64_t planes, int32_t widest);

// Calls body(tile) for the pieces of a region, which it halves as Tile::cut() says. A body
// may turn a tile down by returning a Cut.
template <class Body>
void for_each_tile(const Picture& picture, const Region& region, Reach reach, const Body& body) {
  FixedArray<Region, 2 * 24> pending;  // A side is halved fewer than 24 times.
  pending[0] = region;
  for (int count = 1; count > 0;) {
    const Region next = pending[--count];
    const Tile tile = Tile::of(picture, next, reach);
    Cut cut = tile.cut(picture.input, reach);
    if constexpr (std::is_void_v<decltype(body(tile))>) {
      if (cut == Cut::kNone) body(tile);
    } else {
      if (cut == Cut::kNone) cut = body(tile);
    }
    if (cut == Cut::kNone) continue;
    const auto [first, second] = cut == Cut::kWidth ? next.left_and_right() : next.top_and_bottom();
    pending[count++] = second;
    pending[count++] = first;
  }
}

}  // namespace askew::warp
