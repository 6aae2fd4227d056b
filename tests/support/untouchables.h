#pragma once

#include <cstddef>
#include <vector>

#include "support/dtype.h"
#include "support/handles.h"
#include "support/pages.h"

namespace askew::test {

// Host tensors of any size whose memory faults when touched. They last as long as this object.
class Untouchables {
 public:
  Tensor tensor(const Dims& shape, askew_dtype dtype) {
    const auto bytes = static_cast<size_t>(element_count(shape) * codec(dtype).size);
    memory_.emplace_back(bytes).forbid_access();
    return borrow(memory_.back().bytes().data(), dtype, shape);
  }

 private:
  std::vector<GuardedPages> memory_;
};

}  // namespace askew::test
