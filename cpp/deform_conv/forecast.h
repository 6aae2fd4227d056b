// Which memory sampling will touch next, so that the microkernel can fetch it meanwhile.
#pragma once

#include "deform_conv/sampling.h"
#include "gemm/filter.h"
#include "gemm/lookahead.h"

namespace askew::deform_conv {

// The part of a run of the input that a tile's samples probably point to.
template <class Real>
void expect_run(gemm::Lookahead& lookahead, const Sampled& pass, const Tile& tile, Range run);

// What sampling the panel that starts at `cursor` will read: its offsets and mask, and the part of
// the input that they probably point to.
template <class Real>
void expect_panel(gemm::Lookahead& lookahead, const Sampled& pass, const Tile& tile,
                  gemm::Cursor cursor);

}  // namespace askew::deform_conv
