// How the rows of a resize pass through scratch memory.
#pragma once

#include <cstdint>

#include "resize/kernels.h"
#include "resize/problem.h"

namespace askew::resize {

// An image that gets taller has at most 4 taps, and lines are finished 4 at a time.
inline constexpr int32_t kFinishedLines = 8;

// The way from the input's layout to the output's. It changes no bit of the result.
struct Route {
  int64_t channels;  // Of a line: all of them, interleaved, or one.
  bool reversed;     // Lines have the channels backwards, as the input's memory does.
  bool reads_in_place;
  bool skips;   // Of dense rows only the taps are gathered, as they lie far apart.
  bool splits;  // Lines are taken apart into planes before they are written.
  bool writes_in_place;
  bool past_cache;  // The output is too large to stay there.

  static Route of(const Problem& problem);
};

// A worker's scratch memory, for tiles of up to `width` outputs. Each part is some lines.
struct Workspace {
  struct Part {
    int64_t offset;
    int64_t pitch;
  };

  Part gathered;  // A ring of the input's rows, made dense.
  int32_t gathered_rows;
  Part wide;            // Before they go across.
  Part mixed;           // After that, and before they are split.
  Part finished;        // A ring of those that are ready to write.
  Part scattered;       // A row of the output, dense. Its pitch is that of a plane.
  int64_t plane_pitch;  // Within a line that is split.
  int64_t bytes;

  static Workspace of(const Problem& problem, const Kernels& kernels, const Route& route,
                      int64_t width);
};

}  // namespace askew::resize
