#include "grid/problem.h"

#include <algorithm>
#include <cinttypes>
#include <initializer_list>

#include "base/checks.h"
#include "base/error.h"
#include "warp/arguments.h"

namespace askew::grid {
namespace {

// A point's place in the grid means nothing, so rows can be joined where their strides allow.
void join_short_rows(std::initializer_list<warp::Images*> all) {
  constexpr int32_t kShortRow = 64;
  const int32_t height = (*all.begin())->first.height;
  const int32_t width = (*all.begin())->first.width;
  const auto can_join = [&](const warp::Images* images) {
    const warp::Image& image = images->first;
    return width == 1 ||
           (image.row_stride % width == 0 && image.row_stride / width == image.column_stride);
  };
  if (height <= 1 || width == 0 || width >= kShortRow || int64_t{height} * width > warp::kMaxSide ||
      !std::ranges::all_of(all, can_join)) {
    return;
  }
  for (warp::Images* images : all) {
    warp::Image& image = images->first;
    image.column_stride = image.row_stride / width;
    image.row_stride = 0;
    image.height = 1;
    image.width = height * width;
  }
}

}  // namespace

Shape output_shape(const Shape& input, const Shape& grid) {
  require_images(input, "input");
  warp::check_sides(input, 2, "input");
  if (grid != Shape::of(input[0], grid[1], grid[2], 2)) {
    reject("grid: expected [%" PRId64 ",oH,oW,2], got %s", input[0], ListText(grid).c_str());
  }
  if (std::max(grid[1], grid[2]) > warp::kMaxSide) {
    reject("grid: expected a height and a width of at most %" PRId64 ", got shape %s",
           warp::kMaxSide, ListText(grid).c_str());
  }
  return Shape::checked(Shape::of(input[0], input[1], grid[1], grid[2]), "output");
}

Problem Problem::check(const Tensors& tensors, const Options& options, Device device) {
  using warp::Images;
  using warp::Layout;
  const auto& [input, grid, output, grad_input, grad_grid] = tensors;
  require_constant(static_cast<int32_t>(options.mode), 1, 3, "mode", "ASKEW_INTERPOLATION");
  require_constant(static_cast<int32_t>(options.padding), 1, 3, "padding_mode",
                   "ASKEW_GRID_PADDING");
  const Shape shape = output_shape(input.shape, grid.shape);
  require_device({&input, &grid, &output, grad_input, grad_grid}, device);
  require_float(input);
  require_coordinates(grid, input.dtype);
  check_optional(&output, input.dtype, shape);
  check_optional(grad_input, input.dtype, input.shape);
  check_optional(grad_grid, grid.dtype, grid.shape);

  Problem problem{.form = warp::float_form(input.dtype),
                  .float32_grid = grid.dtype == DType::kFloat32,
                  .options = options,
                  .images = shape[0],
                  .channels = shape[1],
                  .input = Images::of(&input, Layout::kNchw),
                  .grid = Images::of(&grid, Layout::kNhwc),
                  .output = Images::of(&output, Layout::kNchw),
                  .grad_input = Images::of(grad_input, Layout::kNchw),
                  .grad_grid = Images::of(grad_grid, Layout::kNhwc)};
  join_short_rows({&problem.output, &problem.grid, &problem.grad_grid});
  return problem;
}

}  // namespace askew::grid
