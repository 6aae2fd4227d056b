// The target of the operators that pool regions.
#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "fuzz/targets.h"
#include "fuzz/trial.h"
#include "roi/call.h"

namespace askew::test::fuzz {
namespace {

void vary_boxes(roi::Pooling& p, Random& random) {
  const int64_t columns = p.rois.size(1);
  const int64_t way = random.integer(0, 9);
  const double zoom = random.pick({1e-9, 1e-3, 30.0, 1e3, 1e6});
  for (int64_t i = 0; i < p.rois.count(); ++i) {
    if (i % columns == 0) continue;
    if (way == 0) p.rois[i] *= zoom;
    if (way == 1 && i % columns >= 3) p.rois[i] *= zoom;
    if (way == 2) p.rois[i] = std::round(2 * p.rois[i]) / 2;
  }
  const Array before = p.rois;
  sprinkle(p.rois, random);
  const bool keeps_indices = !random.one_in(4);
  for (int64_t i = 0; keeps_indices && i < p.rois.count(); i += columns) p.rois[i] = before[i];
  if (p.offset) sprinkle(*p.offset, random);
}

}  // namespace

bool fuzz_roi(Random& random) {
  const bool is_backward = random.one_in(2);
  roi::Case problem = roi::random_case(random.pick(roi::kOperators), random);
  roi::Pooling& p = problem.pooling;
  if (random.one_in(8)) {  // Many samples, boxes or channels, or a large map.
    roi::Sizes sizes{
        .images = 1, .outputs = 1, .boxes = 1, .bins = {1, random.integer(1, 2)}, .samples = 0};
    const int64_t way = random.integer(0, 3);
    if (way == 0) sizes.samples = random.pick({9, 33, 100, 256});
    if (way == 1) sizes.boxes = random.pick({0, 40, 300});
    if (way == 2) sizes.outputs = random.integer(30, 150);
    if (way == 3) sizes.map = {random.integer(1, 60), random.integer(20, 250)};
    p = roi::plain_case(p.op, sizes, random).pooling;
  }
  Trial t("region operator " + std::to_string(static_cast<int>(p.op)) +
              (is_backward ? " backward" : ""),
          problem.dtype, random);
  vary_boxes(p, random);
  roi::Arguments arguments{.options = p, .output_channels = p.output_shape()[1]};
  roi::Pooling& options = arguments.options;
  t.stretch(options.size, options.spatial_scale, options.offset_scale, options.samples,
            options.group_size, options.part_size, arguments.output_channels);
  const auto query = [&](askew_shape* shape) {
    const Tensor input = make_tensor(make_cpu_context(1), ASKEW_DTYPE_UINT8, p.input.shape());
    const Tensor rois = make_tensor(make_cpu_context(1), ASKEW_DTYPE_UINT8, p.rois.shape());
    arguments.input = input.get();
    arguments.rois = rois.get();
    return arguments.output_shape(*shape);
  };
  if (t.fits(query)) p = options;
  const Dims shape = p.output_shape();
  // The reference takes tens of nanoseconds for each sample.
  const double samples =
      p.op == roi::Operator::kPsPool ? 1 : static_cast<double>(std::max<int64_t>(p.samples, 1));
  if (samples * samples * static_cast<double>(element_count(shape)) > 3e5) t.give_up();

  Array grad_output = random.reals(shape, -1, 1);
  if (is_backward) t.data("grad_output", grad_output);
  if (!is_backward || p.is_deformable()) t.data("input", p.input);
  t.table("rois", p.rois, {problem.rois_dtype()});
  if (!are_indices(p.rois, p.rois.size(1), p.input.size(0))) t.must_be_refused();
  t.table("offset", p.offset);
  if (is_backward) {
    t.output("grad_input", p.input.shape(), {.is_optional = p.is_deformable()});
    if (p.offset) t.output("grad_offset", p.offset->shape(), optional());
  } else {
    t.output("output", shape);
    if (p.op == roi::Operator::kDeformPs) t.output("count", shape, optional({ASKEW_DTYPE_INT32}));
  }
  const std::array<double, 5> numbers = {
      options.spatial_scale, options.offset_scale, static_cast<double>(options.samples),
      options.aligned ? 1.0 : 0.0, options.clockwise ? 1.0 : 0.0};
  const bool accepted = t.accepts(numbers, [&](askew_context* context) {
    arguments = {options,         arguments.output_channels,
                 t["input"],      t["rois"],
                 t["offset"],     t["output"],
                 t["count"],      t["grad_output"],
                 t["grad_input"], t["grad_offset"]};
    return is_backward ? arguments.backward(context) : arguments.forward(context);
  });
  if (!accepted) return false;
  if (t["input"] == nullptr) p.input = Array(shape_of(t["grad_input"]));
  const auto results_of = [&](const roi::Pooling& which) {
    auto [output, count, grad_input, grad_offset] = pool(which, grad_output);
    return Results{{"output", output},
                   {"count", count},
                   {"grad_input", grad_input},
                   {"grad_offset", grad_offset}};
  };
  // Boxes are placed in float64, whose rounding decides the side of a step: a count of samples, the
  // live test, or a change of slope.
  const auto nudged = [&](int way) {
    roi::Pooling moved = p;
    moved.rois = jittered(p.rois, way);
    Random shifts(static_cast<uint64_t>(way));
    for (int64_t i = 0; i < p.rois.count(); ++i) {
      moved.rois[i] += shifts.real(-0x1p-46, 0x1p-46) / p.spatial_scale;
      if (i % p.rois.size(1) == 0) moved.rois[i] = p.rois[i];
    }
    if (p.offset) moved.offset = jittered(*p.offset, way + kNudges);
    return results_of(moved);
  };
  t.expect({.reference = [&] { return results_of(p); },
            .tolerance = roi::tolerance(t.dtype()),
            .limit = [](std::string_view name, int64_t /*index*/,
                        double usual) { return name == "count" ? 0 : usual; },
            .nudged = nudged});
  return true;
}

}  // namespace askew::test::fuzz
