// How a window crosses the C interface, for the queries and the operators alike.
#pragma once

#include <cstdint>
#include <span>

#include "askew/window.h"
#include "window/sizes.h"

namespace askew::capi {

// Throws unless the entries of a list past the first `used` still have their default.
void require_unused(std::span<const int64_t> list, int64_t used, int64_t preset, const char* name);

// The window over `axes` axes, from 1 to 3.
window::Options read_window(const askew_window_options* options, int64_t axes);

// Axis 0 or 1 of the options of a 2-D convolution.
template <class Options>
WindowStep step_of(const Options& options, int axis, Padding mode = Padding::kExplicit) {
  return {.stride = options.stride[axis],
          .dilation = options.dilation[axis],
          .before = options.padding[axis],
          .after = options.padding[2 + axis],
          .mode = mode};
}

// The answer to the size query of a window that is not transposed.
askew_window_size size_of_window(const window::Geometry& geometry);

}  // namespace askew::capi
