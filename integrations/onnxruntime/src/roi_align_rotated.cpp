// mmcv's MMCVRoIAlignRotated.
#include "askew/roi.h"
#include "operator.h"

namespace askew::ort {
namespace {

class RoiAlignRotated final : public Kernel {
 public:
  explicit RoiAlignRotated(const Node& node) {
    options_.output_size[0] = node.integer("output_height");
    options_.output_size[1] = node.integer("output_width");
    options_.spatial_scale = node.real("spatial_scale", 1.0F);
    options_.sampling_ratio = node.integer("sampling_ratio", 0);
    options_.aligned = node.integer("aligned", 1);
    options_.clockwise = node.integer("clockwise", 0);
    output_shape({4, {1, 1, 1, 1}}, {2, {0, 6}});  // Checks the options while the model loads.
  }

  void run(const Call& call) const override {
    const Tensor input = call.input(0, "input");
    const Tensor rois = call.input(1, "rois");
    const Tensor output = call.output(output_shape(input.shape(), rois.shape()));
    check(askew_roi_align_rotated(call.context(), input.handle(), rois.handle(), &options_,
                                  output.handle()));
  }

 private:
  askew_shape output_shape(const askew_shape& input, const askew_shape& rois) const {
    askew_shape shape{};
    check(askew_roi_align_rotated_output_shape(&input, &rois, &options_, &shape));
    return shape;
  }

  askew_roi_align_rotated_options options_ = ASKEW_ROI_ALIGN_ROTATED_OPTIONS_INIT;
};

Axes output_axes(const Inference& node) {
  return {node.input(1, 2)[0], node.input(0, 4)[1], Axis{node.integer("output_height")},
          Axis{node.integer("output_width")}};
}

}  // namespace

const Operator kMmcvRoiAlignRotated = {.name = "MMCVRoIAlignRotated",
                                       .required_inputs = 2,
                                       .optional_inputs = 0,
                                       .types = Types::kAnyFloat,
                                       .create = create<RoiAlignRotated>,
                                       .output_axes = output_axes};

}  // namespace askew::ort
