// Deformable convolution, as ONNX spells it and in mmcv's two forms.
#include "askew/deform_conv.h"

#include <algorithm>
#include <limits>

#include "operator.h"

namespace askew::ort {
namespace {

struct Settings {
  askew_deform_conv2d_options options = ASKEW_DEFORM_CONV2D_OPTIONS_INIT;
  int64_t groups = 1;
  int64_t offset_groups = 1;
  std::vector<int64_t> kernel_shape{};  // Optional, and only a check on the weight.
};

int64_t read_count(const Attributes& node, const char* name) {
  const int64_t count = node.integer(name, 1);
  if (count < 1) reject(name, "at least 1", std::to_string(count));
  return count;
}

std::vector<int64_t> read_list(const Attributes& node, const char* name, int64_t least) {
  std::vector<int64_t> values = node.integers(name);
  if (std::ranges::any_of(values, [&](int64_t value) { return value < least; })) {
    reject(name, "values of at least " + std::to_string(least), text_of(values));
  }
  return values;
}

Settings read_onnx(const Attributes& node) {
  const auto list = [&](const char* name, size_t length, int64_t least) {
    std::vector<int64_t> values = read_list(node, name, least);
    if (!values.empty() && values.size() != length) {
      reject(name, std::to_string(length) + " values, for two dimensions", text_of(values));
    }
    return values;
  };
  Settings settings{.groups = read_count(node, "group"),
                    .offset_groups = read_count(node, "offset_group"),
                    .kernel_shape = list("kernel_shape", 2, 1)};
  std::ranges::copy(list("strides", 2, 1), settings.options.stride);
  std::ranges::copy(list("pads", 4, 0), settings.options.padding);
  std::ranges::copy(list("dilations", 2, 1), settings.options.dilation);
  return settings;
}

// mmcv writes one value for both axes, or the height's and the width's.
void read_mmcv_pair(const char* name, std::span<const int64_t> values, int64_t* pair) {
  if (values.size() > 2) reject(name, "1 or 2 values", text_of(values));
  if (values.empty()) return;
  pair[0] = values.front();
  pair[1] = values.back();
}

Settings read_mmcv(const Attributes& node) {
  Settings settings{.groups = read_count(node, "groups"),
                    .offset_groups = read_count(node, "deform_groups")};
  askew_deform_conv2d_options& options = settings.options;
  read_mmcv_pair("stride", read_list(node, "stride", 1), options.stride);
  read_mmcv_pair("dilation", read_list(node, "dilation", 1), options.dilation);
  std::vector<int64_t> padding = read_list(node, "padding", 0);
  // mmdeploy writes each of the two twice.
  if (padding.size() == 4) {
    if (padding[0] != padding[1] || padding[2] != padding[3]) {
      reject("padding", "[h,w] or [h,h,w,w]", text_of(padding));
    }
    padding = {padding[0], padding[2]};
  }
  read_mmcv_pair("padding", padding, options.padding);
  std::copy_n(options.padding, 2, options.padding + 2);
  return settings;
}

// Where an operator takes each tensor after the input, and how it spells its settings.
struct Form {
  static constexpr size_t kNever = std::numeric_limits<size_t>::max();

  size_t weight;
  size_t offset;
  size_t bias = kNever;
  size_t mask = kNever;
  Settings (*read)(const Attributes& node);
};

constexpr Form kOnnx = {.weight = 1, .offset = 2, .bias = 3, .mask = 4, .read = read_onnx};
constexpr Form kMmcv = {.weight = 2, .offset = 1, .read = read_mmcv};
constexpr Form kMmcvModulated = {.weight = 3, .offset = 1, .bias = 4, .mask = 2, .read = read_mmcv};

class DeformConv final : public Kernel {
 public:
  DeformConv(const Node& node, const Form& form) : form_(form), settings_(form.read(node)) {
    const Tensor weight = node.constant(form.weight, "weight");
    const Tensor bias = node.constant(form.bias, "bias");
    if (weight.handle() == nullptr || (bias.handle() == nullptr && node.has_input(form.bias))) {
      return;
    }
    check_kernel_shape(weight.shape());
    check(askew_deform_conv2d_layer_create(node.context(), weight.handle(), bias.handle(),
                                           settings_.groups, settings_.offset_groups,
                                           &settings_.options, &layer_));
  }

  ~DeformConv() override { askew_deform_conv2d_layer_free(layer_); }

  const char* remark() const override {
    return layer_ != nullptr ? ", with its weights packed once"
                             : ", and packs its weights in each run, as they are not constant";
  }

  void run(const Call& call) const override {
    const Tensor input = call.input(0, "input");
    const Tensor offset = call.input(form_.offset, "offset");
    const Tensor mask = call.input(form_.mask, "mask");
    askew_shape shape{};
    if (layer_ != nullptr) {
      check(askew_deform_conv2d_layer_output_shape(layer_, &input.shape(), &shape));
      check(askew_deform_conv2d_layer_forward(call.context(), layer_, input.handle(),
                                              offset.handle(), mask.handle(),
                                              call.output(shape).handle()));
      return;
    }
    const Tensor weight = call.input(form_.weight, "weight");
    const Tensor bias = call.input(form_.bias, "bias");
    const askew_deform_conv2d_options* options = &settings_.options;
    check(askew_deform_conv2d_output_shape(&input.shape(), &weight.shape(), options, &shape));
    check_kernel_shape(weight.shape());
    check_groups(input.shape(), weight.shape(), offset.shape());
    check(askew_deform_conv2d(call.context(), input.handle(), offset.handle(), weight.handle(),
                              bias.handle(), mask.handle(), options, call.output(shape).handle()));
  }

 private:
  void check_kernel_shape(const askew_shape& weight) const {
    const std::vector<int64_t>& given = settings_.kernel_shape;
    if (given.empty() || weight.rank != 4) return;
    const std::span<const int64_t> sides(weight.sizes + 2, 2);
    if (!std::ranges::equal(given, sides)) {
      reject("kernel_shape", "the weight's " + text_of(sides), text_of(given));
    }
  }

  // With no layer, askew takes the groups from the shapes. The attributes must still agree.
  void check_groups(const askew_shape& input, const askew_shape& weight,
                    const askew_shape& offset) const {
    if (input.sizes[1] / weight.sizes[1] != settings_.groups) {
      reject("weight",
             "[O,C/G,kH,kW] for " + std::to_string(input.sizes[1]) + " channels in " +
                 std::to_string(settings_.groups) + " groups",
             text_of(weight));
    }
    const int64_t taps = weight.sizes[2] * weight.sizes[3];
    if (offset.rank == 4 && offset.sizes[1] / 2 / taps != settings_.offset_groups) {
      reject("offset",
             "[N,2*" + std::to_string(settings_.offset_groups) + '*' + std::to_string(taps) +
                 ",oH,oW], for the node's offset groups",
             text_of(offset));
    }
  }

  const Form& form_;
  Settings settings_;
  askew_deform_conv2d_layer* layer_ = nullptr;  // Null unless the weight and bias are constant.
};

template <const Form* kForm>
std::unique_ptr<Kernel> create_in_form(const Node& node) {
  return std::make_unique<DeformConv>(node, *kForm);
}

// The output's height (axis 2) or width (axis 3).
Axis output_side(const Settings& settings, const Axes& input, const Axes& weight, size_t axis) {
  const bool declared = !weight[axis].known() && !settings.kernel_shape.empty();
  const Axis kernel = declared ? Axis{settings.kernel_shape[axis - 2]} : weight[axis];
  if (!input[axis].known() || !kernel.known()) return {};
  // The axes are independent, so a side of 1 stands in for the other.
  askew_shape image = {4, {1, 1, 1, 1}};
  askew_shape filter = image;
  image.sizes[axis] = input[axis].size;
  filter.sizes[axis] = kernel.size;
  askew_shape output{};
  check(askew_deform_conv2d_output_shape(&image, &filter, &settings.options, &output));
  return {output.sizes[axis]};
}

template <const Form* kForm>
Axes output_axes(const Inference& node) {
  const Settings settings = kForm->read(node);
  const Axes input = node.input(0, 4);
  const Axes weight = node.input(kForm->weight, 4);
  return {input[0], weight[0], output_side(settings, input, weight, 2),
          output_side(settings, input, weight, 3)};
}

}  // namespace

const Operator kDeformConv = {.name = "DeformConv",
                              .required_inputs = 3,
                              .optional_inputs = 2,
                              .types = Types::kAnyFloat,
                              .create = create_in_form<&kOnnx>,
                              .output_axes = output_axes<&kOnnx>};

const Operator kMmcvDeformConv = {.name = "MMCVDeformConv2d",
                                  .required_inputs = 3,
                                  .optional_inputs = 0,
                                  .types = Types::kAnyFloat,
                                  .create = create_in_form<&kMmcv>,
                                  .output_axes = output_axes<&kMmcv>};

const Operator kMmcvModulatedDeformConv = {.name = "MMCVModulatedDeformConv2d",
                                           .required_inputs = 4,
                                           .optional_inputs = 1,
                                           .types = Types::kAnyFloat,
                                           .create = create_in_form<&kMmcvModulated>,
                                           .output_axes = output_axes<&kMmcvModulated>};

}  // namespace askew::ort
