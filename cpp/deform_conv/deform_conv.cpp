#include "deform_conv/deform_conv.h"

#include <algorithm>

#include "base/checks.h"
#include "conv/sequence.h"
#include "conv/setup.h"
#include "deform_conv/backward.h"
#include "deform_conv/forward.h"

namespace askew::deform_conv {
namespace {

void run_forward(Context& context, const Problem& problem, const Tensors& tensors,
                 const Weights& weights) {
  if (problem.images == 0) return;
  (context.device().is_cuda() ? forward_on_gpu : forward_on_cpu)(context, problem, tensors,
                                                                 weights);
}

}  // namespace

Shape output_shape(const Shape& input, const Shape& weight, const Options& options) {
  return Problem::check(Setup::infer(input, nullptr, weight, options), input).output_shape();
}

void forward(Context& context, const Tensors& tensors, const View& weight, const View* bias,
             const Options& options) {
  const Shape& input = tensors.input.shape;
  const Setup setup = Setup::infer(input, &tensors.offset.shape, weight.shape, options);
  const Problem problem = Problem::check(setup, input);
  const DType dtype = conv::dtype_of_call(tensors.input, weight, tensors.output);
  Setup::check_parameters(weight, bias, dtype, context.device());
  problem.check_tensors(tensors, dtype, context.device());
  require_apart(tensors.output, {&tensors.input, &tensors.offset, tensors.mask, &weight, bias});
  run_forward(context, problem, tensors, {.weight = &weight, .bias = bias});
}

void backward(Context& context, const Operands& operands, const Gradients& gradients,
              const Options& options) {
  const auto& [grad_output, input, offset, weight, mask] = operands;
  const Setup setup = Setup::infer(input.shape, &offset.shape, weight.shape, options);
  const Problem problem = Problem::check(setup, input.shape);
  const DType dtype = conv::dtype_of_call(input, weight, grad_output);
  Setup::check_parameters(weight, gradients.bias, dtype, context.device());
  problem.check_tensors({input, offset, mask, grad_output}, dtype, context.device());
  const Views wanted = {gradients.input, gradients.offset, gradients.weight, gradients.bias,
                        gradients.mask};
  require_device(wanted, context.device());
  check_gradient(gradients.input, &input, "input");
  check_gradient(gradients.offset, &offset, "offset");
  check_gradient(gradients.weight, &weight, "weight");
  check_gradient(gradients.mask, mask, "mask");
  require_all_apart(wanted, {&grad_output, &input, &offset, &weight, mask});
  require_finite(gradients.scale, "scale");

  if (std::ranges::count(wanted, nullptr) == std::ssize(wanted)) return;
  if (problem.images > 0) {
    (context.device().is_cuda() ? backward_on_gpu : backward_on_cpu)(context, problem, operands,
                                                                     gradients);
  } else if (!gradients.accumulate) {
    conv::write_zeros(context, {gradients.weight, gradients.bias});
  }
}

Layer::Layer(Context& context, const View& weight, const View* bias, int64_t groups,
             int64_t offset_groups, const Options& options)
    : setup_(Setup::check(weight.shape, groups, offset_groups, options)),
      dtype_(weight.dtype),
      device_(context.device()) {
  Setup::check_parameters(weight, bias, dtype_, device_);
  const Weights weights{.weight = &weight, .bias = bias};
  packed_ = (device_.is_cuda() ? pack_on_gpu : pack_on_cpu)(context, setup_, weights);
}

Shape Layer::output_shape(const Shape& input) const {
  return Problem::check(setup_, input).output_shape();
}

void Layer::forward(Context& context, const Tensors& tensors) const {
  conv::require_layer_on(device_, context.device());
  const Problem problem = Problem::check(setup_, tensors.input.shape);
  problem.check_tensors(tensors, dtype_, device_);
  require_apart(tensors.output, {&tensors.input, &tensors.offset, tensors.mask});
  run_forward(context, problem, tensors, {.packed = packed_.get()});
}

}  // namespace askew::deform_conv
