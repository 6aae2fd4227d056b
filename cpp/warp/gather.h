// Summing one picture's share of its matrix's gradient on the CPU.
#pragma once

#include "warp/cells.h"
#include "warp/image.h"
#include "warp/region.h"
#include "warp/sample.h"
#include "warp/strip.h"
#include "warp/tile.h"

namespace askew::warp {

class Gather {
 public:
  Gather(Form form, Interpolation interpolation);

  // The share of a region and a block. The picture's output is the output's gradient.
  Matrix sum(const Picture& picture, const Image& background, const ChannelBlock& block,
             const Region& region) const;

 private:
  struct Job;

  void add_pixels(Job& job, const Region& region) const;
  void add_by_vectors(Job& job, const Tile& tile) const;

  int32_t taps_;
  StripKernels kernels_;  // Without lanes, unless there are slope kernels for the form.
  void (*add_pixel_)(Matrix&, const Picture&, const Image&, const ChannelBlock&, int32_t,
                     int32_t) = nullptr;
};

}  // namespace askew::warp
