// Dividing a long list of entries among districts that each fit in cache.
#pragma once

#include <cstdint>
#include <span>

#include "geometry/keyed.h"
#include "geometry/measures.h"

namespace askew::geometry {

// The key of an entry whose reach crosses a border. Two with other keys meet only if those are
// equal.
inline constexpr uint32_t kOnBorder = 0;

// Lists the ranks by district, with those on a border first, and in order of rank within each. The
// list is empty if there are too few to divide. `list` and `spare` have room for all.
std::span<Keyed> list_by_district(std::span<const Reach> reaches, Keyed* list, Keyed* spare);

}  // namespace askew::geometry
