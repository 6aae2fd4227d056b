// What the forward pass's schedule asks of its vector code.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/sizes.h"
#include "conv/map.h"
#include "conv/multiplier.h"
#include "conv/tiling.h"
#include "deform_conv/problem.h"
#include "deform_conv/sampling.h"
#include "gemm/lookahead.h"

namespace askew::deform_conv {

// How samples meet their weights.
enum class Method {
  // A group at a time, in a product whose lanes are outputs.
  kProduct,
  // Narrow groups are sampled together, so that they share the placing and fill the vectors. Each
  // is then a product whose lanes are pixels, and whose rows go by channel and then tap.
  kNarrow,
  // Likewise for one input and one output to a group, but each lane keeps its channel, and has a
  // weight of its own.
  kDepthwise,
};

// It depends on the filter alone, as a layer's packed weights do.
struct Recipe {
  Method method;
  int64_t bundle = 1;    // The groups that are sampled together.
  gemm::Filter sampled;  // Its groups are the bundles. The last may be cut short.
  gemm::Filter packed;
  int64_t channels;

  explicit Recipe(const gemm::Filter& filter);

  Range run_from(int64_t first) const {
    return {first, std::min(sampled.run_from(first).end, channels)};
  }
};

// One worker's scratch memory.
template <class Real>
struct Workspace {
  SamplePlan<Real>* plan;
  gemm::Lookahead* lookahead;
  Real* panel;
  int64_t panel_stride;
  Real* run;  // A row of kRunStride for each pixel, unless the method is kProduct.
  Real* sums;
};

// What the tiles of a call have in common.
struct Pass : Sampled {
  const Recipe& recipe;
  conv::Map output;
  const void* weights;
  conv::Multiplier multiplier;
};

// `next` is the tile that this worker will probably get next, or null.
template <class Real>
void compute(const Pass& pass, const Tile& tile, const Tile* next,
             const Workspace<Real>& workspace);

}  // namespace askew::deform_conv
