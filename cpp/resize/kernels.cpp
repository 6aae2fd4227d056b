#include "resize/kernels.h"

namespace askew::resize {

Kernels kernels_for(const Formats& formats) {
  const bool wide = formats.input == DType::kFloat64 || formats.most_taps > 1024;
  return plain_kernels(formats, wide ? Arithmetic::kDouble : Arithmetic::kFloat);
}

}  // namespace askew::resize
