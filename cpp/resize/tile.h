// Filtering one rectangle of the output.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/sizes.h"
#include "resize/kernels.h"
#include "resize/problem.h"
#include "resize/route.h"
#include "resize/tap_table.h"

namespace askew::resize {

struct Plan {
  const Problem& problem;
  const Kernels& kernels;
  const Route& route;
  const TapTable& y;
  const TapTable& x;
  const Workspace& workspace;
};

struct Tile {
  int64_t image;
  int64_t channel;  // The output's first.
  Range rows;
  Range columns;  // From the start of a group.
};

void filter_tile(const Plan& plan, const Tile& tile, std::byte* scratch);

}  // namespace askew::resize
