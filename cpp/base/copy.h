// Copying the elements of one tensor to another.
#pragma once

#include "base/context.h"
#include "base/view.h"

namespace askew {

void copy(Context& context, const View& source, const View& destination);

// These are for views on the CPU that have passed its checks, and have elements.
void copy_on_host(Executor& executor, const View& source, const View& destination);
void clear_on_host(Executor& executor, const View& view);

}  // namespace askew
