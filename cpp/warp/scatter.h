// Adding one picture's share to an input's gradient on the CPU.
#pragma once

#include "base/sizes.h"
#include "warp/bands.h"
#include "warp/cells.h"
#include "warp/image.h"
#include "warp/sample.h"
#include "warp/strip.h"
#include "warp/tile.h"

namespace askew::warp {

class Scatter {
 public:
  Scatter(Form form, Interpolation interpolation);

  // The picture's output is the output's gradient. The order of each sum, and how its terms are
  // rounded, do not depend on the band.
  void add(const Picture& picture, Band& band) const;

 private:
  void add_region(const Picture& picture, Band& band, const Region& region) const;

  Form form_;
  int32_t taps_;
  StripKernels kernels_;
  bool has_patches_;
  void (*add_tile_)(const StripKernels&, const Picture&, const Band&, const Tile&) = nullptr;
};

}  // namespace askew::warp
