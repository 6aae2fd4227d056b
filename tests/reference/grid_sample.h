// Sampling at a grid's points, one output element at a time.
#pragma once

#include "askew/grid_sample.h"
#include "reference/array.h"

namespace askew::reference {

struct GridSample {
  Array input{};
  Array grid{};
  askew_grid_sample_options options = ASKEW_GRID_SAMPLE_OPTIONS_INIT;

  struct Gradients {
    Array input;
    Array grid;
  };

  [[nodiscard]] Dims output_shape() const {
    return {input.size(0), input.size(1), grid.size(1), grid.size(2)};
  }
  [[nodiscard]] Array forward() const;
  [[nodiscard]] Gradients backward(const Array& grad_output) const;
};

}  // namespace askew::reference
