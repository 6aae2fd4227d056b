// Pooling, upsampling and columns, on either device. `axes` is 2 for images and 3 for volumes.
#pragma once

#include <cstdint>

#include "base/context.h"
#include "base/view.h"
#include "window/problem.h"

namespace askew::window {

void pool(Context& context, const View& input, const PoolOptions& options, const View& output);
void pool_backward(Context& context, const View& grad_output, const View& input,
                   const PoolOptions& options, const View& grad_input);

void upsample(Context& context, const View& input, const UpsampleOptions& options,
              const View& output);
void upsample_backward(Context& context, const View& grad_output, const UpsampleOptions& options,
                       const View& grad_input);

void to_columns(Context& context, const View& volume, int64_t axes, const Options& options,
                const View& columns);
void from_columns(Context& context, const View& columns, int64_t axes, const Options& options,
                  const View& volume);

}  // namespace askew::window
