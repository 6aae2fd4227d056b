// The gradients of the input, the offset and the mask: one more step like those that all
// convolutions share. Its sums are atomic, so their last bits may differ from run to run.
#pragma once

#include <cstdint>

#include "base/context.h"
#include "base/view.h"
#include "conv/device_steps.h"

namespace askew::conv::gpu {

struct Scatter {
  Problem problem;
  Source source;
  View grad_output;
  View weight;       // [G,O,I,kH,kW]
  Source gradients;  // Those that are wanted.
};

int64_t plan(Context& context, const Scatter& step, int64_t budget);
void run(Context& context, const Scatter& step, Memory scratch);

}  // namespace askew::conv::gpu
