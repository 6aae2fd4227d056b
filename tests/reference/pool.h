// Pooling, upsampling and columns, of images or volumes with channels first.
#pragma once

#include "reference/array.h"

namespace askew::reference {

// Each list has an entry for each axis.
struct Sliding {
  Dims kernel;
  Dims stride;
  Dims before;
  Dims after;
  Dims dilation;

  [[nodiscard]] Dims output_size(const Dims& input_shape) const;
};

struct Pooling {
  enum Kind : uint8_t { kMax, kAvg, kPnorm };

  Kind kind = kMax;
  bool include_padding = false;
  double p = 2;
};

Array pool(const Array& input, const Sliding& window, const Pooling& pooling);
Array pool_backward(const Array& grad_output, const Array& input, const Sliding& window,
                    const Pooling& pooling);

Array upsample(const Array& input, const Dims& factors);
Array upsample_backward(const Array& grad_output, const Dims& factors);

Array to_columns(const Array& input, const Sliding& window);
Array from_columns(const Array& columns, const Dims& input_shape, const Sliding& window);

}  // namespace askew::reference
