#include "geometry/tree.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>

#include "base/prefetch.h"

namespace askew::geometry {
namespace {

constexpr int kCurveBits = 11;  // For each axis. A key is then two digits of the sort.

// The position of a cell along Hilbert's curve, whose stretches are all compact.
uint32_t hilbert_key(uint32_t x, uint32_t y) {
  uint32_t key = 0;
  for (int bit = kCurveBits - 1; bit >= 0; --bit) {
    const uint32_t right = x >> bit & 1;
    const uint32_t down = y >> bit & 1;
    key = key << 2 | right << 1 | (right ^ down);
    // The curve is transposed in its first quadrant, and also turned round in its last.
    const uint32_t transposed = down - 1;
    const uint32_t change = ((x ^ y) ^ (0 - right)) & transposed;
    x ^= change;
    y ^= change;
  }
  return key;
}

// Finite even for a reach that is not.
Point centre_of(const Reach& reach) {
  const auto middle = [&](int axis) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    return clamped(0.5F * reach.low[axis] + 0.5F * reach.high[axis], -kLargest, kLargest);
  };
  return {middle(Reach::kX), middle(Reach::kY)};
}

// A crowd that outliers have squeezed into one cell is ordered again on a grid of its own. Each
// time that is kCurveBits finer, so float32's range bounds the depth.
// NOLINTNEXTLINE(misc-no-recursion)
void order_by_place(std::span<Keyed> items, const Reach* reaches, Keyed* spare) {
  Point least{kInfinity, kInfinity};
  Point most{-kInfinity, -kInfinity};
  for (const Keyed item : items) {
    const Point centre = centre_of(reaches[item.index]);
    least = {lesser(centre.x, least.x), lesser(centre.y, least.y)};
    most = {greater(centre.x, most.x), greater(centre.y, most.y)};
  }
  if (least == most) return;
  const double scale = ((1 << kCurveBits) - 1) / (most - least).extent();
  for (Keyed& item : items) {
    const Point cell = (centre_of(reaches[item.index]) - least) * scale;
    item.key = static_cast<uint32_t>(cell.x) << 16 | static_cast<uint32_t>(cell.y);
  }
  // A loop of its own, so that it is vectorised.
  for (Keyed& item : items) item.key = hilbert_key(item.key >> 16, item.key & 0xFFFF);
  sort_by_key(items, spare);
  // NOLINTNEXTLINE(misc-no-recursion)
  for_each_run(items, Bundle::kLanes, [&](auto run) { order_by_place(run, reaches, spare); });
}

// A float's bits are near enough its logarithm. This is that of the longer side, in 256ths.
int32_t log_extent(const Reach& reach) {
  const double extent = greater(reach.high[Reach::kX] - reach.low[Reach::kX],
                                greater(reach.high[Reach::kY] - reach.low[Reach::kY], 0));
  return std::bit_cast<int32_t>(static_cast<float>(extent)) >> 15;
}

// Lists the entries in the order of their slots.
std::span<Keyed> arrange(std::span<const Reach> reaches, Keyed* list, Keyed* spare) {
  size_t count = 0;
  int64_t total_log = 0;
  for (size_t rank = 0; rank < reaches.size(); ++rank) {
    if (reaches[rank].empty()) continue;
    const int32_t log = log_extent(reaches[rank]);
    list[count++] = {static_cast<uint32_t>(log), static_cast<int32_t>(rank)};
    total_log += log;
  }
  const std::span<Keyed> items(list, count);
  if (count <= Bundle::kLanes) return items;

  // A class of size spans a factor of 16. The usual size is in the middle of one, so that ordinary
  // entries all share it.
  constexpr uint32_t kClassWidth = 4 * 256;
  const auto usual = static_cast<uint32_t>(total_log / static_cast<int64_t>(count));
  const uint32_t shift = kClassWidth * 3 / 2 - usual % kClassWidth;
  for (Keyed& item : items) {
    const uint32_t label = reaches[static_cast<size_t>(item.index)].traits[Reach::kLabel].low;
    item.key = label << 8 | (item.key + shift) / kClassWidth;
  }
  sort_by_key(items, spare);
  for_each_run(items, Bundle::kLanes,
               [&](auto run) { order_by_place(run, reaches.data(), spare); });
  return items;
}

int32_t last_of(const Bundle& bundle) {
  int32_t last = -1;
  for (const int32_t rank : bundle.last) last = std::max(last, rank);
  return last;
}

int64_t bundles_over(int64_t lanes) {
  return std::max<int64_t>(ceil_div(lanes, Bundle::kLanes), 1);
}

}  // namespace

int64_t Tree::bundles_for(int64_t entries) {
  int64_t total = 1;
  for (int64_t count = bundles_over(entries); count > 1; count = bundles_over(count))
    total += count;
  return total;
}

Tree::Tree(std::span<const Reach> reaches, Bundle* bundles, Keyed* items, Keyed* spare) {
  int64_t lanes = std::ssize(arrange(reaches, items, spare));
  for (;; ++top_) {
    levels_[top_] = bundles;
    const int64_t count = bundles_over(lanes);
    for (int64_t i = 0; i < count * Bundle::kLanes; ++i) {
      Bundle& bundle = bundles[i / Bundle::kLanes];
      const int64_t lane = i % Bundle::kLanes;
      if (i >= lanes) {
        bundle.set(lane, Reach::none(), -1);
      } else if (top_ > 0) {
        bundle.set(lane, levels_[top_ - 1][i].bounds(), last_of(levels_[top_ - 1][i]));
      } else {
        const Reach* const coming = reaches.data() + items[std::min(i + 16, lanes - 1)].index;
        prefetch(reinterpret_cast<const std::byte*>(coming), 0);
        bundle.set(lane, reaches[static_cast<size_t>(items[i].index)], items[i].index);
      }
    }
    if (count == 1) return;
    bundles += count;
    lanes = count;
  }
}

void Tree::empty(int32_t slot) {
  const int32_t rank = last(0, slot);
  last(0, slot) = -1;
  int32_t place = slot / Bundle::kLanes;
  for (int level = 1; level <= top_ && last(level, place) == rank; ++level) {
    last(level, place) = last_of(levels_[level - 1][place]);
    place /= Bundle::kLanes;
  }
}

}  // namespace askew::geometry
