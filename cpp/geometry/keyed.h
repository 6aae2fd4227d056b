// Sorting indices by 32-bit keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace askew::geometry {

struct Keyed {
  uint32_t key;
  int32_t index;
};

// The indices rise at first, and still do among equal keys at the end. `spare` has room for as
// many.
void sort_by_key(std::span<Keyed> items, Keyed* spare);

// Calls visit(run) for each run of more than `least` items with one key. It may change their keys.
template <class Visit>
// NOLINTNEXTLINE(misc-no-recursion): a visit may look for runs within its own.
void for_each_run(std::span<Keyed> items, size_t least, const Visit& visit) {
  for (size_t begin = 0, end = 0; begin < items.size(); begin = end) {
    while (end < items.size() && items[end].key == items[begin].key) ++end;
    if (end - begin > least) visit(items.subspan(begin, end - begin));
  }
}

}  // namespace askew::geometry
