#include "deform_conv/backward_call.h"

#include <string>
#include <utility>

#include "deform_conv/call.h"
#include "reference/conv.h"
#include "support/dtype.h"
#include "support/sweeps.h"

namespace askew::test::deform_conv {
namespace {

Dims gradient_shape(const DeformConv& conv, const std::string& name) {
  if (name == "grad_input") return conv.input.shape();
  if (name == "grad_weight") return conv.weight.shape();
  if (name == "grad_bias") return {conv.weight.size(0)};
  Dims shape = conv.offset.shape();
  if (name == "grad_mask") shape[1] /= 2;
  return shape;
}

}  // namespace

BackwardCase random_backward_case(const Sizes& sizes, Random& random) {
  return {random_case(sizes, random), random.reals(sizes.output(), -1, 1)};
}

BackwardCase summed(const DeformConv& conv) {
  return {
      conv,
      Array(reference::conv_output_shape(conv.input.shape(), conv.weight.shape(), conv.window), 1)};
}

Results expected_gradients(const BackwardCase& which, askew_dtype dtype) {
  reference::DeformConvGradients grads =
      reference::backward(stored(which.conv, dtype), rounded(which.grad_output, dtype));
  return {{"grad_input", std::move(grads.input)},
          {"grad_offset", std::move(grads.offset)},
          {"grad_weight", std::move(grads.weight)},
          {"grad_bias", std::move(grads.bias)},
          {"grad_mask", std::move(grads.mask)}};
}

Names all_gradients() {
  return {"grad_input", "grad_offset", "grad_weight", "grad_bias", "grad_mask"};
}

Backward::Backward(const BackwardCase& which, askew_dtype dtype, const Arrangement& arrangement,
                   const Request& request)
    : Operation("deform_conv2d_backward, " + describe(which.conv.window), dtype, arrangement),
      options(to_options(which.conv.window)) {
  const DeformConv& conv = which.conv;
  add_input("grad_output", which.grad_output);
  add_input("input", conv.input);
  add_input("offset", conv.offset);
  add_input("weight", conv.weight);
  if (conv.mask) add_input("mask", *conv.mask);
  for (const std::string& name : request.wanted.value_or(all_gradients())) {
    if (const auto start = request.start.find(name); start != request.start.end()) {
      add_output(name, start->second);
    } else if (name != "grad_mask" || conv.mask || request.wanted) {
      add_output(name, gradient_shape(conv, name));
    }
  }
}

askew_status Backward::run(const Context& context) const {
  const Operation& t = *this;
  return askew_deform_conv2d_backward(
      context.get(), t["grad_output"], t["input"], t["offset"], t["weight"], t["mask"], &options,
      t["grad_input"], t["grad_offset"], t["grad_weight"], t["grad_bias"], t["grad_mask"]);
}

Verdict matches_reference(const BackwardCase& which, askew_dtype dtype,
                          const Arrangement& arrangement, const Request& request) {
  Backward backward(which, dtype, arrangement, request);
  return gives(backward, expected_gradients(which, dtype), tolerance(which.conv, dtype));
}

}  // namespace askew::test::deform_conv
