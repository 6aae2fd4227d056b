#include "geometry/keyed.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "base/fixed_array.h"

namespace askew::geometry {

// A radix sort, from the lowest digit up, over just the bits in which keys differ.
void sort_by_key(std::span<Keyed> items, Keyed* spare) {
  constexpr size_t kFewItems = 48;
  if (items.size() <= kFewItems) {
    std::ranges::sort(
        items, [](Keyed a, Keyed b) { return a.key != b.key ? a.key < b.key : a.index < b.index; });
    return;
  }
  uint32_t differing = 0;
  for (const Keyed item : items) differing |= item.key ^ items[0].key;

  constexpr int kMostBits = 11;  // The counts stay in the first cache.
  const int bits = items.size() >> kMostBits != 0 ? kMostBits : 8;
  const uint32_t digits = 1U << bits;
  std::span<Keyed> from = items;
  std::span<Keyed> to(spare, items.size());
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    const auto digit_of = [&](Keyed item) { return item.key >> shift & (digits - 1); };
    FixedArray<uint32_t, 1 << kMostBits> starts;
    std::fill_n(starts.begin(), digits, 0);
    for (const Keyed item : from) ++starts[digit_of(item)];
    std::exclusive_scan(starts.begin(), starts.begin() + digits, starts.begin(), 0U);
    for (const Keyed item : from) to[starts[digit_of(item)]++] = item;
    std::swap(from, to);
    differing &= ~((digits - 1) << shift);
  }
  if (from.data() != items.data()) std::ranges::copy(from, items.begin());
}

}  // namespace askew::geometry
