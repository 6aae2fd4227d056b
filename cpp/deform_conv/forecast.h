// Which memory the forward kernel will touch next, so that the microkernel can fetch it meanwhile.
#pragma once

#include "deform_conv/forward_kernel.h"
#include "gemm/filter.h"
#include "gemm/lookahead.h"

namespace askew::deform_conv {

// What sampling the panel that starts at `cursor` will read: its offsets and mask, and the part of
// the input that they probably point to.
template <class Real>
void expect_panel(gemm::Lookahead& lookahead, const Pass& pass, const Tile& tile,
                  gemm::Cursor cursor);

}  // namespace askew::deform_conv
