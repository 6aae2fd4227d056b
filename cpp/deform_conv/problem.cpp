#include "deform_conv/problem.h"

#include <cinttypes>

#include "base/checks.h"
#include "base/error.h"

namespace askew::deform_conv {
namespace {

void check_weight(const Shape& weight) {
  require_rank(weight, 4, "weight", "[O,C/G,kH,kW]");
  require_filled(weight, 0, "weight", "[O,C/G,kH,kW]");
}

int64_t infer_groups(const Shape& input, const Shape& weight) {
  if (input[1] % weight[1] != 0) {
    reject("weight: expected [O,C/G,kH,kW] where C/G divides the input's %" PRId64
           " channels, got %s",
           input[1], ListText(weight).c_str());
  }
  const int64_t groups = input[1] / weight[1];
  if (weight[0] % groups != 0) {
    reject("weight: expected [O,C/G,kH,kW] where O is a multiple of the %" PRId64
           " groups that the input's %" PRId64 " channels imply, got %s",
           groups, input[1], ListText(weight).c_str());
  }
  return groups;
}

int64_t infer_offset_groups(const Shape& input, const Shape& offset, const Shape& weight) {
  require_rank(offset, 4, "offset", "[N,2*D*kH*kW,oH,oW]");
  const int64_t taps = weight[2] * weight[3];
  const int64_t groups = offset[1] / 2 / taps;
  if (groups == 0 || offset[1] != 2 * groups * taps || input[1] % groups != 0) {
    reject("offset: expected [N,2*D*%" PRId64 ",oH,oW] where D divides the input's %" PRId64
           " channels, got %s",
           taps, input[1], ListText(offset).c_str());
  }
  return groups;
}

}  // namespace

Setup Setup::check(const Shape& weight, int64_t groups, int64_t offset_groups,
                   const Options& options) {
  check_weight(weight);
  require_at_least(groups, 1, "groups");
  require_at_least(offset_groups, 1, "offset_groups");
  if (weight[0] % groups != 0) {
    reject("groups: expected a divisor of the weight's %" PRId64 " output channels, got %" PRId64,
           weight[0], groups);
  }
  const int64_t channels = groups * weight[1];  // At most the weight's elements.
  if (channels % offset_groups != 0) {
    reject("offset_groups: expected a divisor of the %" PRId64 " input channels, got %" PRId64,
           channels, offset_groups);
  }
  options.y.check();
  options.x.check();
  return {.filter = {.groups = groups,
                     .outputs = weight[0] / groups,
                     .inputs = weight[1],
                     .height = weight[2],
                     .width = weight[3],
                     .section = channels / offset_groups},
          .offset_groups = offset_groups,
          .options = options};
}

Setup Setup::infer(const Shape& input, const Shape* offset, const Shape& weight,
                   const Options& options) {
  require_images(input, "input");
  check_weight(weight);
  const int64_t groups = infer_groups(input, weight);
  return check(weight, groups, offset != nullptr ? infer_offset_groups(input, *offset, weight) : 1,
               options);
}

void Setup::check_parameters(const View& weight, const View* bias, DType dtype, Device device) {
  require_device({&weight, bias}, device);
  require_float(weight);
  require_dtype({&weight, bias}, dtype);
  if (bias != nullptr) require_shape(*bias, Shape::of(weight.shape[0]));
}

Problem Problem::check(const Setup& setup, const Shape& input) {
  require_images(input, "input");
  const int64_t channels = setup.filter.groups * setup.filter.inputs;
  if (input[1] != channels) {
    reject("input: expected [N,%" PRId64 ",H,W], for the layer's weight and %" PRId64
           " groups, got %s",
           channels, setup.filter.groups, ListText(input).c_str());
  }
  const Problem problem{
      {.filter = setup.filter,
       .images = input[0],
       .y = WindowAxis::checked(input[2], setup.filter.height, setup.options.y, "height"),
       .x = WindowAxis::checked(input[3], setup.filter.width, setup.options.x, "width"),
       .allow_tf32 = setup.options.allow_tf32},
      setup.offset_groups};
  Shape::checked(problem.output_shape(), "output");
  return problem;
}

void Problem::check_tensors(const Tensors& tensors, DType dtype, Device device) const {
  const Views all = {&tensors.input, &tensors.offset, tensors.mask, &tensors.output};
  require_device(all, device);
  require_dtype(all, dtype);
  if (const Shape& given = tensors.offset.shape; given.rank == 4 && given[1] != 2 * samples()) {
    reject("offset: expected [%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64
           "], got %s, as offset_groups is %" PRId64,
           images, 2 * samples(), y.output, x.output, ListText(given).c_str(), offset_groups);
  }
  require_shape(tensors.offset, Shape::of(images, 2 * samples(), y.output, x.output));
  if (tensors.mask != nullptr) {
    require_shape(*tensors.mask, Shape::of(images, samples(), y.output, x.output));
  }
  require_shape(tensors.output, output_shape());
}

}  // namespace askew::deform_conv
