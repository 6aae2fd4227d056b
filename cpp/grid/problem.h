// The checks of a grid's sampling, and the plain description that passes them. Kernels trust it.
#pragma once

#include <cstdint>

#include "base/shape.h"
#include "base/view.h"
#include "grid/formulas.h"
#include "warp/cells.h"
#include "warp/image.h"
#include "warp/sums.h"

namespace askew::grid {

Shape output_shape(const Shape& input, const Shape& grid);

struct Tensors {
  const View& input;
  const View& grid;
  const View& output;  // In a backward, its gradient.
  const View* grad_input = nullptr;
  const View* grad_grid = nullptr;
};

// A grid is an image with two cells. Short rows that follow one another in memory are described as
// one long row, in the grid, the output and their gradients alike.
struct Problem {
  warp::Form form;
  bool float32_grid;  // Otherwise it has the input's type.
  Options options;
  int64_t images;
  int64_t channels;
  warp::Images input;
  warp::Images grid;
  warp::Images output;
  warp::Images grad_input;  // Either may be absent.
  warp::Images grad_grid;

  static Problem check(const Tensors& tensors, const Options& options, Device device);

  // Of one image.
  ASKEW_HOST_DEVICE int64_t points() const {
    return int64_t{output.first.height} * output.first.width;
  }

  warp::InputSums input_sums() const {
    const bool piles_up = options.padding == Padding::kBorder;
    return warp::InputSums::of(grad_input, images, channels, form, piles_up, points());
  }
};

}  // namespace askew::grid
