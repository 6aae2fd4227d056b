// Resizing, as a matrix of weights for each axis.
#pragma once

#include <cstdint>
#include <vector>

#include "askew/resize.h"
#include "reference/array.h"

namespace askew::reference {

struct Resize {
  int64_t height = 0;
  int64_t width = 0;
  askew_interpolation interpolation = ASKEW_INTERPOLATION_LINEAR;
  bool antialias = false;

  // Of [N,C,H,W]. Nothing is rounded or clamped.
  [[nodiscard]] Array forward(const Array& input) const;
};

struct ImageToTensor {
  Resize resize{};
  askew_fit fit = ASKEW_FIT_STRETCH;
  bool swap_rb = false;
  // One for each channel.
  std::vector<double> mean{};
  std::vector<double> std{};
  std::vector<double> fill{};

  // From [1,C,H,W] to [C,height,width].
  [[nodiscard]] Array forward(const Array& image) const;
};

}  // namespace askew::reference
