#include "warp/call.h"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <string_view>

#include "warp/accuracy.h"

namespace askew::test::warp {
namespace {

Array convert(const Array& codes, const Dims& shape, const Conversion& conversion) {
  Array values(shape);
  const int64_t given = codes.size(1) * shape[2] * shape[3];
  const int64_t padded = shape[1] * shape[2] * shape[3];
  const double scale = conversion.format.codes() ? 1 : conversion.scale;
  for (int64_t i = 0; i < codes.count(); ++i) {
    values[i / given * padded + i % given] = (codes[i] - conversion.zero_point) * scale;
  }
  return values;
}

Verdict explained(Verdict verdict, const Case& problem, std::string_view result) {
  if (verdict) return verdict;
  std::ostringstream text;
  text << problem << "; " << result << ' ' << verdict;
  return {false, text.str()};
}

}  // namespace

askew_warp_perspective_options to_options(const Case& problem) {
  const Warp& warp = problem.warp;
  askew_warp_perspective_options options = ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT;
  options.size[0] = warp.size[0];
  options.size[1] = warp.size[1];
  options.direction = warp.direction;
  options.interpolation = warp.interpolation;
  options.border = warp.border;
  options.layout = problem.format.layout;
  options.packed = problem.format.packed;
  options.border_value_count = std::ssize(warp.border_value);
  options.border_value = warp.border_value.empty() ? nullptr : warp.border_value.data();
  if (problem.conversion) {
    options.output_layout = problem.conversion->format.layout;
    options.output_dtype = problem.conversion->format.dtype;
    options.scale = problem.conversion->scale;
    options.zero_point = problem.conversion->zero_point;
  }
  return options;
}

askew_status Arguments::forward(const Context& context) const {
  return askew_warp_perspective(context.get(), input, matrices, matrix_index, &options, output);
}

askew_status Arguments::backward(const Context& context) const {
  return askew_warp_perspective_backward(context.get(), grad_output, input, matrices, matrix_index,
                                         background, &options, grad_input, grad_matrices);
}

Call::Call(const Case& problem)
    : input(DeviceImages::input(problem.warp.input, problem.format, problem.input_strides)),
      output(problem.warp.border == ASKEW_BORDER_TRANSPARENT
                 ? DeviceImages::writable(problem.warp.background, problem.format,
                                          problem.output_strides)
                 : DeviceImages::output(problem.output_shape(), problem.output_format(),
                                        problem.output_strides)),
      matrices(
          DeviceTensor::input(problem.warp.matrices, problem.matrix_dtype, problem.table_strides)),
      border_value(problem.warp.border_value) {
  const Warp& warp = problem.warp;
  if (warp.matrix_index) {
    matrix_index =
        DeviceTensor::input(*warp.matrix_index, problem.index_dtype, problem.table_strides);
  }
  arguments.input = input.get();
  arguments.matrices = matrices.get();
  arguments.matrix_index = matrix_index.get();
  arguments.output = output.get();

  arguments.options = to_options(problem);
  arguments.options.border_value = border_value.data();
}

Call::Call(const Case& problem, const Array& gradient) : Call(problem) {
  const Warp& warp = problem.warp;
  grad_output = DeviceImages::input(gradient, problem.format, problem.output_strides);
  if (warp.border == ASKEW_BORDER_TRANSPARENT) {
    background = DeviceImages::input(warp.background, problem.format, problem.input_strides);
  }
  grad_input = DeviceImages::output(warp.input.shape(), problem.format, problem.grad_input_strides);
  grad_matrices =
      DeviceTensor::output(warp.matrices.shape(), problem.matrix_dtype, problem.table_strides);
  arguments.grad_output = grad_output.get();
  arguments.background = background.get();
  arguments.grad_input = grad_input.get();
  arguments.grad_matrices = grad_matrices.get();
}

Gradients Call::fetch_gradients(const Context& context) const {
  return {grad_input.fetch(context), grad_matrices.fetch(context)};
}

Array run_forward(const Case& problem, const Context& context) {
  const Call call(problem);
  must(call.arguments.forward(context));
  return call.output.fetch(context);
}

Gradients run_backward(const Case& problem, const Array& grad_output, const Context& context) {
  const Call call(problem, grad_output);
  must(call.arguments.backward(context));
  return call.fetch_gradients(context);
}

Array expected(const Case& problem, Point shift) {
  Array values = forward(problem.as_stored(), shift);
  if (problem.conversion) values = convert(values, problem.output_shape(), *problem.conversion);
  if (const std::optional<CodeRange> range = problem.output_format().codes()) {
    for (double& value : values) value = std::clamp(value, range->low, range->high);
  }
  return values;
}

double error_limit(const Case& problem, const Array& want) {
  if (problem.warp.interpolation == ASKEW_INTERPOLATION_NEAREST) return 0;
  if (problem.format.packed != ASKEW_PACKING_NONE) return 0.6;
  if (problem.output_format().codes()) return kUnderOneCode;
  if (problem.conversion) return kUnderOneCode * problem.conversion->scale;
  double scale = 1;
  for (const double value : want) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  return tolerance(problem.format.dtype) * scale;
}

Verdict is_right(const Array& output, const Case& problem) {
  const Warp& warp = problem.warp;
  const Array want = expected(problem);
  Leeway allowed = leeway(warp.interpolation,
                          {warp.input.size(2), warp.input.size(3), warp.size[0], warp.size[1]});
  // Float64 images have float64 coordinates.
  if (problem.format.dtype == kFloat64 && allowed == Leeway::kAnyBetween) allowed = Leeway::kNone;
  return explained(is_accurate(output, want, Array(want.shape(), error_limit(problem, want)),
                               allowed, [&](Point shift) { return expected(problem, shift); }),
                   problem, "output");
}

Verdict is_right(const Gradients& gradients, const Case& problem, const Array& grad_output) {
  const askew_dtype dtype = problem.format.dtype;
  const Gradients want = backward(problem.as_stored(), problem.format.stored(grad_output));
  const Verdict input = is_close(gradients.input, want.input, tolerance(dtype));
  if (!input) return explained(input, problem, "grad_input");
  return explained(
      is_close(gradients.matrices, want.matrices, matrix_tolerance(dtype, problem.matrix_dtype)),
      problem, "grad_matrices");
}

}  // namespace askew::test::warp
