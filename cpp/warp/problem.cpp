#include "warp/problem.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <limits>

#include "base/checks.h"
#include "base/error.h"
#include "base/float_mode.h"

namespace askew::warp {
namespace {

bool is_plain(Layout layout) { return layout == Layout::kNchw || layout == Layout::kNhwc; }

Layout output_layout(const Options& options) {
  return options.output_layout == Layout::kUnset ? options.layout : options.output_layout;
}

void check_options(const Options& options) {
  check_direction(options.direction);
  check_sampling(options.interpolation, options.border);
  check_size(options.height, options.width);
  require_constant(static_cast<int32_t>(options.layout), 1, 4, "layout", "ASKEW_LAYOUT");
  require_constant(static_cast<int32_t>(output_layout(options)), 1, 4, "output_layout",
                   "ASKEW_LAYOUT");
  require_constant(static_cast<int32_t>(options.packed), 0, 2, "packed", "ASKEW_PACKING");
  if (options.output_dtype != 0) {
    require_constant(options.output_dtype, 1, static_cast<int32_t>(DType::kBool), "output_dtype",
                     "ASKEW_DTYPE");
  }
  const bool packed = options.packed != Packing::kNone;
  if (packed && options.layout != Layout::kNhwc && options.layout != Layout::kNchw64) {
    reject("layout: expected NHWC or NCHW64 for a packed input, got %s",
           LayoutAxes::of(options.layout).name);
  }
  if (!packed && options.layout == Layout::kNchw64) {
    reject("packed: expected uint4 or int4 for the layout NCHW64, got none");
  }
}

bool converts(const Options& options) {
  return options.output_dtype != 0 || options.output_layout != Layout::kUnset;
}

void check_conversion(const Options& options) {
  if (!converts(options)) {
    if (std::isnan(options.scale) || options.scale != 1) {
      reject("scale: expected 1 without an output_dtype to convert to, got %g", options.scale);
    }
    if (options.zero_point != 0) {
      reject("zero_point: expected 0 without an output_dtype to convert to, got %d",
             options.zero_point);
    }
    return;
  }
  const auto dtype = static_cast<DType>(options.output_dtype);
  const Layout layout = options.output_layout;
  if ((dtype != DType::kFloat32 || layout != Layout::kNchw) &&
      (dtype != DType::kInt8 || layout != Layout::kNchw4)) {
    reject(
        "output_dtype, output_layout: expected float32 with NCHW or int8 with NCHW4, got %s "
        "with %s",
        options.output_dtype == 0 ? "none" : name_of(dtype),
        layout == Layout::kUnset ? "none" : LayoutAxes::of(layout).name);
  }
  if (!is_plain(options.layout)) {
    reject("layout: expected NHWC or NCHW with an output_dtype, got %s",
           LayoutAxes::of(options.layout).name);
  }
  if (options.packed != Packing::kNone) {
    reject("packed: expected none with an output_dtype, got 4 bits");
  }
  const bool fits = options.scale > 0 && options.scale <= std::numeric_limits<float>::max();
  if (!fits) {
    reject("scale: expected a positive number that is finite in float32, got %g", options.scale);
  }
  require_within(options.zero_point, 0, 255, "zero_point");
}

// Whether it is a packed or quantised form.
bool is_special(const Options& options) {
  return converts(options) || options.packed != Packing::kNone || !is_plain(options.layout);
}

void check_special_sampling(const Options& options) {
  if (!is_special(options)) return;
  if (options.interpolation != Interpolation::kLinear) {
    reject("interpolation: expected linear for a packed or quantised form, got %s",
           options.interpolation == Interpolation::kNearest ? "nearest" : "cubic");
  }
  if (options.border == Border::kTransparent) {
    reject("border: expected any other for a packed or quantised form, got transparent");
  }
}

// The cells of each pixel.
int64_t check_input(const Shape& input, Layout layout) {
  const LayoutAxes axes = LayoutAxes::of(layout);
  require_rank(input, axes.rank(), "input", axes.pattern);
  if (axes.lane_bits > 0 && input[4] != axes.lanes()) {
    reject("input: expected %s, got %s", axes.pattern, ListText(input).c_str());
  }
  require_filled(input, 1, "input", axes.pattern);
  check_sides(input, axes.rows, "input");
  return input[axes.groups] * axes.lanes();
}

Form check_form(const View& input, const Options& options) {
  if (options.packed != Packing::kNone) {
    require_dtype({&input}, DType::kUint8);
    return options.packed == Packing::kUint4 ? Form::kUint4 : Form::kInt4;
  }
  if (converts(options)) {
    require_dtype({&input}, DType::kUint8);
    return options.output_layout == Layout::kNchw ? Form::kUint8ToFloat32 : Form::kUint8ToInt8;
  }
  if (options.layout == Layout::kNchw4) require_dtype({&input}, DType::kInt8);
  if (is_float(input.dtype)) return float_form(input.dtype);
  if (input.dtype == DType::kUint8) return Form::kUint8;
  if (input.dtype == DType::kInt8) return Form::kInt8;
  reject("input: expected float32, float64, float16, bfloat16, uint8 or int8, got %s",
         name_of(input.dtype));
}

// All but what depends on whether `output` is written or read.
Problem check_call(const Inputs& inputs, const View& output, const Options& options,
                   Device device) {
  const View& input = inputs.input;
  const Shape shape = Problem::output_shape(input.shape, inputs.matrices.shape, options);
  require_device({&input, &inputs.matrices, inputs.matrix_index, &output}, device);
  const Form form = check_form(input, options);
  require_real(&inputs.matrices);
  check_index(inputs.matrix_index, shape[0]);
  if (inputs.matrix_index == nullptr && shape[0] != input.shape[0]) {
    reject("matrices: expected [%" PRId64
           ",3,3], one for each image, as there is no matrix_index, got %s",
           input.shape[0], ListText(inputs.matrices.shape).c_str());
  }
  check_optional(&output, converts(options) ? DType{options.output_dtype} : input.dtype, shape);

  const int64_t channels =
      check_input(input.shape, options.layout) * (options.packed == Packing::kNone ? 1 : 2);
  options.border_value.check(channels, "border_value");
  if (!is_float(input.dtype)) options.border_value.require_finite("border_value");

  const DefaultFloatMode mode;
  return {.form = form,
          .interpolation = options.interpolation,
          .border = options.border,
          .channels = channels,
          .placements = {.matrices = Table(&inputs.matrices),
                         .index = Table(inputs.matrix_index),
                         .rows = shape[0],
                         .images = input.shape[0],
                         .direction = options.direction},
          .input = Images::of(&input, options.layout),
          .output = Images::of(&output, output_layout(options)),
          .border_value = options.border_value,
          .zero_point = static_cast<float>(options.zero_point),
          .scale = form == Form::kUint8ToFloat32 ? static_cast<float>(options.scale) : 1.0F};
}

}  // namespace

Shape Problem::output_shape(const Shape& input, const Shape& matrices, const Options& options) {
  check_options(options);
  check_conversion(options);
  check_special_sampling(options);
  const int64_t cells = check_input(input, options.layout);
  require_rows_of(matrices, 3, 3, "matrices", "[M,3,3]");
  const LayoutAxes axes = LayoutAxes::of(output_layout(options));
  return Shape::checked(axes.shape(matrices[0], cells, options.height, options.width), "output");
}

Problem Problem::check(const Inputs& inputs, const View& output, const Options& options,
                       Device device) {
  const Problem problem = check_call(inputs, output, options, device);
  require_apart(output, {&inputs.input, &inputs.matrices, inputs.matrix_index});
  return problem;
}

ChannelBlock Problem::block(int64_t first) const {
  const DefaultFloatMode mode;
  ChannelBlock block{};
  block.first = first;
  block.count =
      static_cast<int32_t>(std::min<int64_t>(channels - first, ChannelBlock::kMaxChannels));
  block.spare = form == Form::kUint8ToInt8 ? -block.count & 3 : 0;
  for (int c = 0; c < block.count; ++c) {
    block.border[c] = with_format(form, [&]<class Format>(Format) -> double {
      return Format::In::round(border_value.get(first + c, 0));
    });
    block.shift[c] = zero_point;
    block.gain[c] = scale;
  }
  return block;
}

void Problem::check_rows_on_host() const {
  const DefaultFloatMode mode;
  for (int64_t row = 0; row < placements.rows; ++row) {
    const Placement::Fault fault = placements[row].fault;
    if (fault == Placement::Fault::kSingular) reject_singular(row);
    if (fault == Placement::Fault::kIndex) {
      reject_index("matrix_index", row, placements.image_of(row), placements.images);
    }
  }
}

InputSums BackwardProblem::input_sums() const {
  const Checked samples = Checked(placements.index.given() ? placements.rows : 1) *
                          output.first.height * output.first.width;
  return InputSums::of(grad_input, placements.images, channels, form, border == Border::kReplicate,
                       samples);
}

BackwardProblem BackwardProblem::check(const Inputs& inputs, const View* background,
                                       const Gradients& gradients, Options options, Device device) {
  const View& input = inputs.input;
  if (!is_float(input.dtype)) {
    reject("input: expected float32, float64, float16 or bfloat16 for a backward, got %s",
           name_of(input.dtype));
  }
  if (options.layout == Layout::kNchw4 || options.layout == Layout::kNchw64) {
    reject("layout: expected NHWC or NCHW for a backward, got %s",
           LayoutAxes::of(options.layout).name);
  }
  require_constant(static_cast<int32_t>(options.layout), 1, 2, "layout", "ASKEW_LAYOUT");
  const LayoutAxes axes = LayoutAxes::of(options.layout);
  const Shape& shape = gradients.output.shape;
  require_rank(shape, axes.rank(), gradients.output.name, axes.pattern);
  check_sides(shape, axes.rows, gradients.output.name);
  if (options.height == 0 && options.width == 0) {
    options.height = shape[axes.rows];
    options.width = shape[axes.rows + 1];
  }
  const Problem problem = check_call(inputs, gradients.output, options, device);

  if (options.border == Border::kTransparent && background == nullptr) {
    reject("background: expected what the output held, for the transparent border, got none");
  }
  require_device({background, gradients.input, gradients.matrices}, device);
  check_optional(background, input.dtype, shape);
  check_optional(gradients.input, input.dtype, input.shape);
  check_optional(gradients.matrices, inputs.matrices.dtype, inputs.matrices.shape);
  require_all_apart({gradients.input, gradients.matrices},
                    {&gradients.output, &input, &inputs.matrices, inputs.matrix_index, background});
  return {problem, Images::of(background, options.layout),
          Images::of(gradients.input, options.layout), Table(gradients.matrices)};
}

}  // namespace askew::warp
