#include "askew/grid_sample.h"

#include "grid/grid.h"
#include "handles.h"
#include "options.h"

using namespace askew;

namespace {

static_assert(grid::Padding{ASKEW_GRID_PADDING_ZEROS} == grid::Padding::kZeros &&
              grid::Padding{ASKEW_GRID_PADDING_BORDER} == grid::Padding::kBorder &&
              grid::Padding{ASKEW_GRID_PADDING_REFLECTION} == grid::Padding::kReflection);

grid::Options read(const askew_grid_sample_options* options) {
  const auto given = capi::read_options(options, ASKEW_GRID_SAMPLE_OPTIONS_INIT);
  return {.mode = warp::Interpolation{given.mode},
          .padding = grid::Padding{given.padding_mode},
          .align_corners = capi::flag(given.align_corners, "align_corners")};
}

}  // namespace

askew_status askew_grid_sample_options_init(askew_grid_sample_options* options,
                                            int64_t struct_size) {
  return capi::guard(
      [&] { capi::init_options(options, struct_size, ASKEW_GRID_SAMPLE_OPTIONS_INIT); });
}

askew_status askew_grid_sample_output_shape(const askew_shape* input, const askew_shape* grid,
                                            askew_shape* output) {
  return capi::guard([&] {
    capi::write_shape(grid::output_shape(capi::shape(input, "input"), capi::shape(grid, "grid")),
                      output, "output");
  });
}

askew_status askew_grid_sample(askew_context* context, const askew_tensor* input,
                               const askew_tensor* grid, const askew_grid_sample_options* options,
                               askew_tensor* output) {
  return capi::guard([&] {
    grid::forward(capi::context(context), capi::view(input, "input"), capi::view(grid, "grid"),
                  read(options), capi::mutable_view(output, "output"));
  });
}

askew_status askew_grid_sample_backward(askew_context* context, const askew_tensor* grad_output,
                                        const askew_tensor* input, const askew_tensor* grid,
                                        const askew_grid_sample_options* options,
                                        askew_tensor* grad_input, askew_tensor* grad_grid) {
  return capi::guard([&] {
    grid::backward(capi::context(context), capi::view(grad_output, "grad_output"),
                   capi::view(input, "input"), capi::view(grid, "grid"), read(options),
                   capi::optional_output(grad_input, "grad_input"),
                   capi::optional_output(grad_grid, "grad_grid"));
  });
}
