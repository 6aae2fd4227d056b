// Deformable convolution, in float64.
#pragma once

#include <cstdint>
#include <optional>

#include "reference/array.h"
#include "reference/window.h"

namespace askew::reference {

// The arguments of one call, shaped as askew/deform_conv.h describes.
struct DeformConv {
  Array input{};
  Array offset{};
  Array weight{};
  std::optional<Array> bias{};
  std::optional<Array> mask{};
  Window window{};

  [[nodiscard]] int64_t taps() const { return weight.size(2) * weight.size(3); }
  [[nodiscard]] int64_t groups() const { return input.size(1) / weight.size(1); }
  [[nodiscard]] int64_t offset_groups() const { return offset.size(1) / (2 * taps()); }
};

Array forward(const DeformConv& conv);

// Those of an absent bias or mask are what zeros or ones in its place would have.
struct DeformConvGradients {
  Array input{};
  Array offset{};
  Array weight{};
  Array bias{};
  Array mask{};
};

DeformConvGradients backward(const DeformConv& conv, const Array& grad_output);

}  // namespace askew::reference
