// Perspective warps and their gradients, in float64. Images are [N,C,H,W].
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "askew/warp.h"
#include "reference/array.h"
#include "reference/homography.h"

namespace askew::reference::warp {

// Height, width.
using Size = std::array<int64_t, 2>;

// The arguments of one call, as askew/warp.h describes them.
struct Warp {
  Array input{};
  Array matrices{};
  std::optional<Array> matrix_index{};
  Size size{};
  askew_direction direction = ASKEW_DIRECTION_OUTPUT_TO_INPUT;
  askew_interpolation interpolation = ASKEW_INTERPOLATION_LINEAR;
  askew_border border = ASKEW_BORDER_CONSTANT;
  std::vector<double> border_value{};
  // What the output held before. Only the transparent border reads it.
  Array background{};

  [[nodiscard]] Dims output_shape() const {
    return {matrices.size(0), input.size(1), size[0], size[1]};
  }

  // A row's matrix from output to input. There is none if all of its samples are lost, which
  // includes the rows that are late errors.
  [[nodiscard]] std::optional<Matrix> output_to_input(int64_t row) const;
};

// A list of one number for all channels, one for each, or none.
double for_channel(const std::vector<double>& list, int64_t channel, double if_empty);

// Neither rounded nor saturated. Each point is first moved by `shift`.
Array forward(const Warp& warp, Point shift = {});

struct Gradients {
  Array input;
  Array matrices;
};

Gradients backward(const Warp& warp, const Array& grad_output, Point shift = {});

}  // namespace askew::reference::warp
