#include "roi/problem.h"

#include <cinttypes>

#include "base/checks.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "roi/box.h"

namespace askew::roi {
namespace {

// Products of two sizes, and of one with a count of samples, are then exact in a double.
constexpr int64_t kMaxSize = int64_t{1} << 24;
constexpr int64_t kMaxSamples = 256;

void check_options(const Options& options) {
  for (const int64_t size : options.output_size) require_within(size, 1, kMaxSize, "output_size");
  for (const int64_t size : options.group_size) require_within(size, 1, kMaxSize, "group_size");
  if (options.part_size != Options::Size{0, 0}) {
    for (const int64_t size : options.part_size) require_within(size, 1, kMaxSize, "part_size");
  }
  require_positive(options.spatial_scale, "spatial_scale");
  require_finite(options.offset_scale,
                 options.op == Operator::kDeformPool ? "gamma" : "offset_scale");
  if (options.op == Operator::kDeformPsPool) {
    require_at_least(options.output_channels, 1, "output_channels");
    require_within(options.samples, 1, kMaxSamples, "samples_per_part");
  } else if (options.samples > kMaxSamples) {
    reject("sampling_ratio: expected at most %" PRId64 ", got %" PRId64, kMaxSamples,
           options.samples);
  }
}

Axis axis_of(const Options& options, const Shape& input, size_t axis) {
  const int64_t bins = options.output_size[axis];
  const int64_t parts = options.part_size[axis];
  const bool group_per_bin = options.op == Operator::kPsAlign || options.op == Operator::kPsPool;
  return {.pixels = input.sizes.values[2 + axis],
          .bins = bins,
          .groups = group_per_bin ? bins : options.group_size[axis],
          .parts = parts == 0 ? bins : parts};
}

int64_t checked_outputs(const Options& options, const Axis& y, const Axis& x, const Shape& input,
                        const char* name) {
  const int64_t groups = y.groups * x.groups;
  const int64_t outputs = input[1] / groups;
  const bool divides = input[1] % groups == 0;
  if (options.op == Operator::kDeformPsPool && (!divides || outputs != options.output_channels)) {
    reject("%s: expected %" PRId64 " * %" PRId64 " * %" PRId64
           " channels (output_channels times group_size), got %s",
           name, options.output_channels, y.groups, x.groups, ListText(input).c_str());
  }
  if (!divides) {
    reject("%s: expected a multiple of %" PRId64 " * %" PRId64 " channels (output_size), got %s",
           name, y.groups, x.groups, ListText(input).c_str());
  }
  return outputs;
}

int64_t checked_classes(const Problem& problem, const View& offset) {
  int64_t classes = 1;
  if (problem.op == Operator::kDeformPsPool) {
    require_rank(offset.shape, 4, offset.name, "[K,2*Q,pH,pW]");
    classes = offset.shape[1] / 2;
    if (classes == 0 || offset.shape[1] % 2 != 0 || problem.outputs % classes != 0) {
      reject("%s: expected [K,2*Q,pH,pW], where Q divides output_channels, %" PRId64 ", got %s",
             offset.name, problem.outputs, ListText(offset.shape).c_str());
    }
  }
  require_shape(offset, Shape::of(problem.boxes, 2 * classes, problem.y.parts, problem.x.parts));
  return classes;
}

// What both passes share. `map` is the input or its gradient, and `pooled` the output or its.
Problem check_pass(const Options& options, const View& map, const View& rois, const View* offset,
                   const View& pooled) {
  Problem problem = Problem::check(options, map.shape, rois.shape, map.name);
  require_float(map);
  require_coordinates(rois, map.dtype);
  require_dtype({offset, &pooled}, map.dtype);
  if (offset != nullptr) problem.classes = checked_classes(problem, *offset);
  require_shape(pooled, problem.output_shape());
  problem.rois = Table(&rois);
  problem.offset = Table(offset);
  return problem;
}

}  // namespace

Problem Problem::check(const Options& options, const Shape& input, const Shape& rois,
                       const char* name) {
  const DefaultFloatMode mode;
  check_options(options);
  require_images(input, name);
  const int64_t columns = options.op == Operator::kAlignRotated ? 6 : 5;
  if (rois != Shape::of(rois[0], columns)) {
    reject("rois: expected [K,%" PRId64 "], got %s", columns, ListText(rois).c_str());
  }
  const Axis y = axis_of(options, input, 0);
  const Axis x = axis_of(options, input, 1);
  return {.op = options.op,
          .images = input[0],
          .boxes = rois[0],
          .outputs = checked_outputs(options, y, x, input, name),
          .classes = 1,
          .y = y,
          .x = x,
          .samples = options.samples > 0 ? options.samples : 0,
          .spatial_scale = options.spatial_scale,
          .offset_scale = options.offset_scale,
          .aligned = options.aligned,
          .clockwise = options.clockwise,
          .rois = {},
          .offset = {}};
}

Problem Problem::check(const Options& options, const Tensors& tensors, Device device) {
  const auto& [input, boxes, offsets, output, count] = tensors;
  const Problem problem = check_pass(options, input, boxes, offsets, output);
  check_optional(count, DType::kInt32, output.shape);
  require_device({&input, &boxes, offsets, &output, count}, device);
  require_all_apart({&output, count}, {&input, &boxes, offsets});
  return problem;
}

Problem Problem::check(const Options& options, const GradientTensors& tensors, Device device) {
  const auto& [grad_output, input, boxes, offsets, grad_input, grad_offset] = tensors;
  const View& map = input != nullptr ? *input : *grad_input;
  const Problem problem = check_pass(options, map, boxes, offsets, grad_output);
  check_optional(grad_input, map.dtype, map.shape);
  check_gradient(grad_offset, offsets, "offset");
  require_device({&grad_output, input, &boxes, offsets, grad_input, grad_offset}, device);
  require_all_apart({grad_input, grad_offset}, {&grad_output, input, &boxes, offsets});
  return problem;
}

void Problem::check_batch_indices() const {
  for (int64_t row = 0; row < boxes; ++row) {
    const double index = rois.any_real({row, 0});
    if (!names_an_image(index, images)) reject_batch_index(row, index, images);
  }
}

void reject_batch_index(int64_t row, double index, int64_t images) {
  reject("rois: expected a whole batch index of at least 0 and below %" PRId64
         ", the number of images, got %.17g in row %" PRId64,
         images, index, row);
}

}  // namespace askew::roi
