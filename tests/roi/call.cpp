#include "roi/call.h"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <utility>

#include "support/dtype.h"

namespace askew::test::roi {
namespace {

constexpr std::array kResults = {
    std::pair("output", &Results::output), std::pair("count", &Results::count),
    std::pair("grad_input", &Results::grad_input), std::pair("grad_offset", &Results::grad_offset)};

template <class Options>
Options with_common(Options options, const Pooling& given) {
  std::copy_n(given.size.begin(), 2, options.output_size);
  options.spatial_scale = given.spatial_scale;
  if constexpr (requires { options.sampling_ratio; }) options.sampling_ratio = given.samples;
  if constexpr (requires { options.aligned; }) options.aligned = given.aligned;
  if constexpr (requires { options.clockwise; }) options.clockwise = given.clockwise;
  if constexpr (requires { options.gamma; }) options.gamma = given.offset_scale;
  return options;
}

// Calls visit(options, shape query, forward, backward) for the operator.
template <class Visit>
askew_status with_operator(const Arguments& arguments, const Visit& visit) {
  const Pooling& given = arguments.options;
#define ASKEW_VISIT(name, init)                                                        \
  visit(with_common<askew_##name##_options>(init, given), askew_##name##_output_shape, \
        askew_##name, askew_##name##_backward)
  switch (given.op) {
    case Operator::kAlign:
      return ASKEW_VISIT(roi_align, ASKEW_ROI_ALIGN_OPTIONS_INIT);
    case Operator::kRotated:
      return ASKEW_VISIT(roi_align_rotated, ASKEW_ROI_ALIGN_ROTATED_OPTIONS_INIT);
    case Operator::kPsAlign:
      return ASKEW_VISIT(ps_roi_align, ASKEW_PS_ROI_ALIGN_OPTIONS_INIT);
    case Operator::kPsPool:
      return ASKEW_VISIT(ps_roi_pool, ASKEW_PS_ROI_POOL_OPTIONS_INIT);
    case Operator::kDeform:
      return ASKEW_VISIT(deform_roi_pool, ASKEW_DEFORM_ROI_POOL_OPTIONS_INIT);
    case Operator::kDeformPs:
      break;
  }
#undef ASKEW_VISIT
  auto options =
      with_common<askew_deform_psroi_pool_options>(ASKEW_DEFORM_PSROI_POOL_OPTIONS_INIT, given);
  options.output_channels = arguments.output_channels;
  std::copy_n(given.group_size.begin(), 2, options.group_size);
  std::copy_n(given.part_size.begin(), 2, options.part_size);
  options.samples_per_part = given.samples;
  options.offset_scale = given.offset_scale;
  return visit(options, askew_deform_psroi_pool_output_shape, askew_deform_psroi_pool,
               askew_deform_psroi_pool_backward);
}

Array upstream(const Case& problem) {
  return problem.grad_output.count() > 0 ? problem.grad_output
                                         : Array(problem.pooling.output_shape(), 1);
}

// Draws every array of a case whose options are set.
void draw_arrays(Case& problem, const Sizes& sizes, Random& random) {
  Pooling& p = problem.pooling;
  const int64_t channels = sizes.outputs * p.groups()[0] * p.groups()[1];
  p.input = random.reals({sizes.images, channels, sizes.map[0], sizes.map[1]}, -1, 1);
  const int64_t columns = p.op == Operator::kRotated ? 6 : 5;
  p.rois = random.reals({sizes.boxes, columns}, -4, 4);
  for (int64_t row = 0; row < sizes.boxes; ++row) {
    p.rois[row * columns] = static_cast<double>(random.integer(0, sizes.images - 1));
    for (const int64_t axis : {0, 1}) {
      const double side = static_cast<double>(p.input.size(axis == 0 ? 3 : 2)) / p.spatial_scale;
      const double first = random.real(-0.2, 0.8) * side;
      const double extent = random.real(0.05, 0.9) * side;
      p.rois[row * columns + 1 + axis] = first;
      p.rois[row * columns + 3 + axis] = p.op == Operator::kRotated ? extent : first + extent;
    }
  }
  if (p.is_deformable()) {
    const Size parts = p.part_size[0] > 0 ? p.part_size : p.size;
    const int64_t classes = p.op == Operator::kDeformPs ? sizes.classes : 1;
    p.offset = random.reals({sizes.boxes, 2 * classes, parts[0], parts[1]}, -2, 2);
  }
  problem.grad_output = random.reals(p.output_shape(), -1, 1);
}

void spoil_some_boxes(Pooling& p, Random& random) {
  const int64_t columns = p.rois.size(1);
  for (int64_t row = 0; row < p.rois.size(0); ++row) {
    double* const box = &p.rois[row * columns];
    const int64_t axis = random.integer(1, 2);
    const int64_t kind = random.integer(0, 9);
    if (kind == 0) std::swap(box[axis], box[axis + 2]);
    if (kind == 1) box[axis + 2] = p.op == Operator::kRotated ? 0 : box[axis];
    if (kind == 2) box[axis + 2] = box[axis + 2] * 4 - 3;
    if (kind == 3)
      std::transform(box + 1, box + 5, box + 1, [](double v) { return std::round(v); });
    if (kind == 4) {
      const double bad = random.pick({std::nan(""), kInfinity, -kInfinity});
      box[random.integer(1, columns - 1)] = bad;
    }
  }
  if (!p.offset) return;
  const bool still = random.one_in(4);
  for (double& move : *p.offset) {
    if (still) move = 0;
    if (random.one_in(30)) move = random.pick({std::nan(""), kInfinity, 1e4});
  }
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Case& problem) {
  const Pooling& p = problem.pooling;
  return stream << "operator " << static_cast<int>(p.op) << ", " << codec(problem.dtype).name << ' '
                << to_text(p.input.shape()) << ' ' << problem.input_layout << " to "
                << to_text(p.output_shape()) << ' ' << problem.output_layout << ", " << p.samples
                << " samples, offset " << (p.offset ? to_text(p.offset->shape()) : "absent");
}

double tolerance(askew_dtype dtype) { return usual_tolerance(dtype, 1e-10); }

Case plain_case(Operator op, const Sizes& sizes, Random& random) {
  const bool grouped = op == Operator::kDeformPs;
  Case problem{.pooling = {.op = op,
                           .size = sizes.bins,
                           .samples = grouped && sizes.samples == 0 ? 3 : sizes.samples,
                           .group_size = grouped ? sizes.bins : Size{1, 1}}};
  draw_arrays(problem, sizes, random);
  return problem;
}

Case random_case(Operator op, Random& random) {
  const auto pair = [&](int64_t most) {
    return Size{random.integer(1, most), random.integer(1, most)};
  };
  const auto layout = [&] {
    return random.one_in(2) ? random.pick({Layout::kPlanar, Layout::kChannelsLast})
                            : random.pick(kOutputLayouts);
  };
  Sizes sizes{.images = random.integer(1, 3), .map = pair(12), .boxes = random.integer(1, 7)};
  sizes.classes = op == Operator::kDeformPs ? random.integer(1, 3) : 1;
  sizes.outputs = sizes.classes * random.pick<int64_t>({1, 2, 3, 5, 8, 19});
  Case problem{.pooling = {.op = op,
                           .size = pair(4),
                           .spatial_scale = random.pick({1.0, 0.25, 0.3}),
                           .samples = random.integer(op == Operator::kDeformPs ? 1 : -1, 4),
                           .aligned = random.one_in(2),
                           .clockwise = random.one_in(2),
                           .offset_scale = random.pick({0.1, 0.5, -0.25})},
               .dtype = random.pick(kFloatDtypes),
               .input_layout = layout(),
               .grad_input_layout = layout(),
               .output_layout = layout(),
               .table_layout = layout()};
  problem.float32_rois = codec(problem.dtype).size == 2 && random.one_in(2);
  Pooling& p = problem.pooling;
  if (op == Operator::kDeformPs) {
    p.group_size = pair(4);
    if (random.one_in(2)) p.part_size = pair(5);
  }
  draw_arrays(problem, sizes, random);
  if (random.one_in(5)) p.offset.reset();
  spoil_some_boxes(p, random);
  return problem;
}

askew_status Arguments::output_shape(askew_shape& shape) const {
  return with_operator(*this, [&](const auto& given, auto query, auto /*pass*/, auto /*back*/) {
    return query(askew_tensor_shape(input), askew_tensor_shape(rois), &given, &shape);
  });
}

askew_status Arguments::forward(askew_context* context) const {
  return with_operator(*this, [&](const auto& given, auto /*query*/, auto pass, auto /*back*/) {
    if constexpr (requires { given.part_size; }) {
      return pass(context, input, rois, offset, &given, output, count);
    } else if constexpr (requires { given.gamma; }) {
      return pass(context, input, rois, offset, &given, output);
    } else {
      return pass(context, input, rois, &given, output);
    }
  });
}

askew_status Arguments::backward(askew_context* context) const {
  return with_operator(*this, [&](const auto& given, auto /*query*/, auto /*pass*/, auto back) {
    if constexpr (requires { given.part_size; } || requires { given.gamma; }) {
      return back(context, grad_output, input, rois, offset, &given, grad_input, grad_offset);
    } else {
      return back(context, grad_output, rois, &given, grad_input);
    }
  });
}

Call::Call(const Case& problem) {
  const Pooling& p = problem.pooling;
  const askew_dtype dtype = problem.dtype;
  const Dims shape = p.output_shape();
  input = DeviceTensor::input(p.input, dtype, problem.input_layout);
  rois = DeviceTensor::input(p.rois, problem.rois_dtype(), problem.table_layout);
  output = DeviceTensor::output(shape, dtype, problem.output_layout);
  grad_output = DeviceTensor::input(upstream(problem), dtype, problem.output_layout);
  grad_input = DeviceTensor::output(p.input.shape(), dtype, problem.grad_input_layout);
  if (p.op == Operator::kDeformPs) {
    count = DeviceTensor::output(shape, ASKEW_DTYPE_INT32, problem.table_layout);
  }
  if (p.offset) {
    offset = DeviceTensor::input(*p.offset, dtype, problem.table_layout);
    grad_offset = DeviceTensor::output(p.offset->shape(), dtype, problem.table_layout);
  }
  arguments = {p,
               shape[1],
               input.get(),
               rois.get(),
               offset.get(),
               output.get(),
               count.get(),
               grad_output.get(),
               grad_input.get(),
               grad_offset.get()};
  arguments.options.input = arguments.options.rois = {};
  arguments.options.offset.reset();
}

Results Call::fetch(const Context& context) const {
  const auto values = [&](const DeviceTensor& tensor) {
    return tensor.get() != nullptr ? tensor.fetch(context) : Array();
  };
  return {values(output), values(count), values(grad_input), values(grad_offset)};
}

bool Call::is_untouched(const Context& context) const {
  const std::array results = {&output, &count, &grad_input, &grad_offset};
  return std::all_of(results.begin(), results.end(), [&](const DeviceTensor* tensor) {
    return tensor->get() == nullptr || tensor->is_untouched(context);
  });
}

Results run(const Case& problem, const Context& context) {
  const Call call(problem);
  must(call.arguments.forward(context));
  must(call.arguments.backward(context));
  return call.fetch(context);
}

Verdict is_right(const Results& results, const Case& problem) {
  Pooling stored = problem.pooling;
  stored.input = rounded(stored.input, problem.dtype);
  stored.rois = rounded(stored.rois, problem.rois_dtype());
  if (stored.offset) stored.offset = rounded(*stored.offset, problem.dtype);
  Results want = pool(stored, rounded(upstream(problem), problem.dtype));
  if (stored.op != Operator::kDeformPs) want.count = {};
  for (const auto& [name, member] : kResults) {
    const double limit = member == &Results::count ? 0 : tolerance(problem.dtype);
    const Verdict verdict = is_close(results.*member, want.*member, limit);
    if (verdict) continue;
    std::ostringstream text;
    text << problem << "; " << name << ' ' << verdict;
    return {false, text.str()};
  }
  return {};
}

Verdict are_identical(const Results& got, const Results& want) {
  for (const auto& [name, member] : kResults) {
    const Verdict verdict = is_identical(got.*member, want.*member);
    if (!verdict) return {false, name + (' ' + verdict.detail)};
  }
  return {};
}

}  // namespace askew::test::roi
