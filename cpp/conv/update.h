// How the gradient of a weight or a bias reaches the caller's buffer.
#pragma once

#include "base/reals.h"

namespace askew::conv {

struct Update {
  double scale = 1;
  bool accumulate = false;  // Otherwise the buffer is not read.

  template <class T>
  void apply(double gradient, T& buffer) const {
    const double scaled = scale * gradient;
    buffer = static_cast<T>(accumulate ? static_cast<RealOf<T>>(buffer) + scaled : scaled);
  }
};

}  // namespace askew::conv
