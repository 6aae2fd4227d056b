// How the CPU's work is shared between threads. No item's result depends on the sharing.
#pragma once

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cstddef>
#include <cstdint>

#include "base/context.h"
#include "base/reals.h"
#include "base/scratch.h"
#include "base/sizes.h"
#include "window/volume.h"

namespace askew::window {

struct Work {
  int64_t items;
  Checked cycles_each;
  Checked scratch_bytes = 0;  // For each thread.
};

inline int64_t whole_lines(Checked bytes) {
  ScratchLayout layout;
  layout.add(bytes);
  return layout.bytes();
}

// Calls body(items, scratch) for ranges that together hold each item once. Under a cap on scratch
// memory it uses fewer threads. Returns false only if no arithmetic overflowed, which the
// processor keeps track of at no cost.
template <class Body>
bool share(Context& context, const Work& work, const Body& body) {
  constexpr int64_t kPartsPerWorker = 8;  // Lets the others make up for a slow thread.
  const int64_t bytes = whole_lines(work.scratch_bytes);
  int workers = context.executor().workers_for(work.cycles_each * work.items);
  workers = static_cast<int>(std::min<int64_t>(workers, work.items));
  while (workers > 1 && !context.allows((Checked(bytes) * workers).value())) --workers;
  const int64_t parts = workers == 1 ? 1 : std::min(work.items, workers * kPartsPerWorker);
  std::atomic<bool> overflowed = false;
  context.run((Checked(bytes) * workers).value(), [&](std::byte* scratch) {
    context.executor().parallel_for(parts, workers, [&](int64_t part, int worker) {
      body(even_part(work.items, parts, part), scratch + worker * bytes);
      if (std::fetestexcept(FE_OVERFLOW) != 0) overflowed = true;
    });
  });
  return overflowed;
}

// Fills each plane of `result` with what add(plane, sums) adds to a row-major plane of zeros.
template <class T, class Add>
void sum_planes(Context& context, const Volume& result, Checked cycles_each, const Add& add) {
  const int64_t area = product(result.size);
  const Work work{result.images * result.channels, cycles_each + Checked(area) * 2,
                  Checked(area) * kSizeOf<double>};
  share(context, work, [&](Range planes, std::byte* scratch) {
    auto* const sums = reinterpret_cast<double*>(scratch);
    for (int64_t index = planes.begin; index < planes.end; ++index) {
      Site site{index / result.channels, index % result.channels, {}};
      std::fill_n(sums, area, 0.0);
      add(site, sums);
      const int64_t width = result.size[kWidth];
      const int64_t step = result.strides[kWidth];
      for (int64_t row = 0; row < area / width; ++row) {
        site.point = {{row / result.size[kHeight], row % result.size[kHeight], 0}};
        T* const to = result.at<T>(site);
        for (int64_t x = 0; x < width; ++x) to[x * step] = static_cast<T>(sums[row * width + x]);
      }
    }
  });
}

}  // namespace askew::window
