#include "warp/tile.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace askew::warp {
namespace {

// More than float32 moves any sample of a tile.
constexpr double kSlack = 1.0 / 64;

struct Interval {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void include(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  double radius() const { return std::max(-least, most); }

  // The first taps of these coordinates, if they are measured from `origin`.
  Range first_taps(int32_t origin, int32_t taps) const {
    const auto first = [&](double coordinate) {
      const double bounded = std::clamp(coordinate, -2 * kMaxCoordinate, 2 * kMaxCoordinate);
      const double whole = std::floor(taps == 1 ? bounded + 0.5 : bounded);
      return origin + static_cast<int64_t>(whole) - taps_before(taps);
    };
    return {first(least - kSlack), first(most + kSlack) + 1};
  }
};

// Whether so many pixels from each of the first taps are in the image.
bool all_within(Range first_taps, int32_t pixels, int32_t size) {
  return first_taps.begin >= 0 && first_taps.end - 1 + pixels <= size;
}

}  // namespace

// Long rows are cheapest, until they cross so many rows of the input, each on a page of its own,
// that the processor no longer keeps the pages' addresses from one row of the tile to the next.
Tiling tiles_of(const Picture& picture, const Region& region, int64_t planes, int32_t widest) {
  constexpr double kMostPages = 48;
  constexpr int32_t kLeastWidth = 32;
  const double x = region.left + region.width / 2.0;
  const double y = region.top + region.height / 2.0;
  const double slope =
      std::abs(project(picture.matrix, x + 1, y).v - project(picture.matrix, x, y).v);
  int32_t width = widest;
  while (width > kLeastWidth && slope * static_cast<double>(width * planes) > kMostPages)
    width /= 2;
  return {region, region.height, width};
}

Tile Tile::of(const Picture& picture, const Region& region, Reach reach) {
  Tile tile{};
  tile.region = region;
  tile.zone = Zone::kWild;
  const Image& input = picture.input;
  const Recentred recentred = recentre(picture.matrix, tile.middle_x(), tile.middle_y());
  if (!recentred.exists) return tile;
  tile.row = recentred.row;
  tile.column = recentred.column;
  Matrix local = recentred.matrix;
  // Along a side of 1 there is no step, and nothing would bound its size.
  for (int i = 0; i < 3; ++i) {
    if (region.width == 1) local(i, 0) = 0;
    if (region.height == 1) local(i, 1) = 0;
  }

  // Where w keeps its sign, the corners bound all the rest.
  Interval u;
  Interval v;
  Interval w;
  for (const int32_t y : {region.top, region.bottom() - 1}) {
    for (const int32_t x : {region.left, region.right() - 1}) {
      const Point corner = project(local, x - tile.middle_x(), y - tile.middle_y());
      if (corner.lost() || corner.w < 0x1p-20) return tile;
      u.include(corner.u);
      v.include(corner.v);
      w.include(corner.w);
    }
  }
  tile.rows = v.first_taps(tile.row, reach.taps);
  tile.columns = u.first_taps(tile.column, reach.taps);
  const auto misses = [&](Range first, int32_t size) {
    return first.end <= 1 - reach.taps || first.begin >= size;
  };
  if (is_open(picture.border) &&
      (misses(tile.rows, input.height) || misses(tile.columns, input.width))) {
    tile.zone = Zone::kBeyond;
    return tile;
  }

  // The error of a coordinate is a few units in the last place of the radius. Small images are held
  // to a tighter bound than large ones.
  const int32_t radius = std::clamp(std::max(input.height, input.width), 64, kMaxRadius);
  if (w.least < 0.5 || w.most > 2 || u.radius() > radius || v.radius() > radius) return tile;
  for (int i = 0; i < 9; ++i) tile.matrix[i] = static_cast<float>(local.entries[i]);
  const bool inside = all_within(tile.rows, reach.taps, input.height) &&
                      all_within(tile.columns, reach.columns, input.width);
  tile.zone = inside ? Zone::kInside : Zone::kEdge;
  return tile;
}

Cut Tile::cut(const Image& input, Reach reach) const {
  constexpr int64_t kLeastEdgePixels = 512;
  const int32_t width = region.width;
  const int32_t height = region.height;
  if (zone == Zone::kWild && std::max(width, height) > Region::kLeastSide) {
    return width > height ? Cut::kWidth : Cut::kHeight;
  }
  if (zone != Zone::kEdge || int64_t{width} * height <= kLeastEdgePixels) return Cut::kNone;
  // How much each side moves the samples across the image's edges.
  float across = 0;
  float down = 0;
  const auto add_edge = [&](int entry) {
    across += std::abs(matrix[entry]) * static_cast<float>(width);
    down += std::abs(matrix[entry + 1]) * static_cast<float>(height);
  };
  const auto crosses = [](Range first_taps, int32_t pixels, int32_t size) {
    return !all_within(first_taps, pixels, size) && first_taps.end > 0 && first_taps.begin < size;
  };
  if (crosses(columns, reach.columns, input.width)) add_edge(0);
  if (crosses(rows, reach.taps, input.height)) add_edge(3);
  constexpr int32_t kLeastWidth = 32;
  if (across > down && width > kLeastWidth) return Cut::kWidth;
  return 4 * down > across && height > 2 ? Cut::kHeight : Cut::kNone;
}

bool Tile::offsets_fit(const Image& input) const {
  const Checked span = Checked(std::abs(input.row_stride)) * (rows.size() + 4) +
                       Checked(std::abs(input.column_stride)) * (columns.size() + 4);
  return span.value() <= std::numeric_limits<int32_t>::max();
}

}  // namespace askew::warp
