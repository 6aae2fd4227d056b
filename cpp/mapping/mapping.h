// Shapes through matrices: the entry point, which checks its arguments and picks a back end.
#pragma once

#include "base/context.h"
#include "base/view.h"

namespace askew::mapping {

enum class Kind { kPoints, kQuads, kBoxes };

struct Options {
  bool inverse;
  bool on_edges;
};

void map(Context& context, Kind kind, const View& shapes, const View& matrices,
         const Options& options, const View& output);

struct Mapping;

// For at least one item.
void map_on_gpu(Context& context, const Mapping& mapping);

}  // namespace askew::mapping
