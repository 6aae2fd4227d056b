// mmdeploy's grid_sampler, which is PyTorch's grid_sample with its modes as numbers.
#include <array>

#include "askew/grid_sample.h"
#include "operator.h"

namespace askew::ort {
namespace {

int32_t read_mode(const Node& node, const char* name, const std::array<int32_t, 3>& modes) {
  const int64_t number = node.integer(name, 0);
  if (number < 0 || number > 2) reject(name, "0, 1 or 2", std::to_string(number));
  return modes[static_cast<size_t>(number)];
}

class GridSampler final : public Kernel {
 public:
  explicit GridSampler(const Node& node) {
    options_.mode = read_mode(
        node, "interpolation_mode",
        {ASKEW_INTERPOLATION_LINEAR, ASKEW_INTERPOLATION_NEAREST, ASKEW_INTERPOLATION_CUBIC});
    options_.padding_mode = read_mode(
        node, "padding_mode",
        {ASKEW_GRID_PADDING_ZEROS, ASKEW_GRID_PADDING_BORDER, ASKEW_GRID_PADDING_REFLECTION});
    options_.align_corners = node.integer("align_corners", 0) != 0 ? 1 : 0;
  }

  void run(const Call& call) const override {
    const Tensor input = call.input(0, "input");
    const Tensor grid = call.input(1, "grid");
    askew_shape shape{};
    check(askew_grid_sample_output_shape(&input.shape(), &grid.shape(), &shape));
    check(askew_grid_sample(call.context(), input.handle(), grid.handle(), &options_,
                            call.output(shape).handle()));
  }

 private:
  askew_grid_sample_options options_ = ASKEW_GRID_SAMPLE_OPTIONS_INIT;
};

Axes output_axes(const Inference& node) {
  const Axes input = node.input(0, 4);
  const Axes grid = node.input(1, 4);
  return {input[0], input[1], grid[1], grid[2]};
}

}  // namespace

const Operator kGridSampler = {.name = "grid_sampler",
                               .required_inputs = 2,
                               .optional_inputs = 0,
                               .types = Types::kAnyFloat,
                               .create = create<GridSampler>,
                               .output_axes = output_axes};

}  // namespace askew::ort
