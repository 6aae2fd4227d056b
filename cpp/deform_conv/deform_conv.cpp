#include "deform_conv/deform_conv.h"

#include "base/checks.h"
#include "base/error.h"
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
  if (tensors.input.dtype == weight.dtype) require_supported(weight, context.device());
  setup.check_parameters(weight, bias, context.device());
  problem.check_tensors(tensors, weight.dtype, context.device());
  require_apart(tensors.output, {&weight, bias});
  run_forward(context, problem, tensors, {.weight = &weight, .bias = bias});
}

Layer::Layer(Context& context, const View& weight, const View* bias, int64_t groups,
             int64_t offset_groups, const Options& options)
    : setup_(Setup::check(weight.shape, groups, offset_groups, options)),
      dtype_(weight.dtype),
      device_(context.device()) {
  require_supported(weight, device_);
  setup_.check_parameters(weight, bias, device_);
  const Weights weights{.weight = &weight, .bias = bias};
  packed_ = (device_.is_cuda() ? pack_on_gpu : pack_on_cpu)(context, setup_, weights);
}

Shape Layer::output_shape(const Shape& input) const {
  return Problem::check(setup_, input).output_shape();
}

void Layer::forward(Context& context, const Tensors& tensors) const {
  if (context.device() != device_) {
    reject("layer: expected one on the context's device, %s, got one on %s",
           context.device().name().data(), device_.name().data());
  }
  const Problem problem = Problem::check(setup_, tensors.input.shape);
  problem.check_tensors(tensors, dtype_, device_);
  run_forward(context, problem, tensors, {.packed = packed_.get()});
}

}  // namespace askew::deform_conv
