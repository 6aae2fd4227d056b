// The target of rotated boxes and quads.
#include "reference/geometry.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "fuzz/targets.h"
#include "fuzz/trial.h"
#include "geometry/calls.h"
#include "support/dtype.h"

namespace askew::test::fuzz {
namespace {

askew_dtype random_real(Random& random) { return random.pick({kFloat32, kFloat64}); }
askew_dtype random_index(Random& random) {
  return random.pick({ASKEW_DTYPE_INT32, ASKEW_DTYPE_INT64});
}

// Boxes or quads of any size, anywhere. On a lattice, many sides coincide.
Array random_shapes(bool are_boxes, int64_t count, Random& random) {
  const double unit =
      random.pick({1.0, 1.0, 1.0, 1.0, 1e-8, 1e-3, 1e3, 1e6, 1e-30, 1e30, 1e-200, 1e200});
  const geometry::Scatter scatter{.count = count,
                                  .field = unit * random.pick({1, 60, 400}),
                                  .least_side = unit * random.pick({0.3, 10.0}),
                                  .most_side = unit * 90,
                                  .origin = unit * random.pick({0.0, 0.0, 1e3, 1e6})};
  Random bulk(static_cast<uint64_t>(random.integer(0, 255)));
  Array shapes = (are_boxes ? geometry::random_boxes : geometry::random_quads)(scatter, bulk);
  if (random.one_in(5)) {
    for (int64_t i = 0; i < shapes.count(); ++i) {
      shapes[i] = are_boxes && i % 5 == 4 ? 0 : std::round(shapes[i] / unit / 16) * 16 * unit;
    }
  }
  sprinkle(shapes, random);
  return shapes;
}

// What the bound on an overlap's error is multiplied by for this shape. It grows in proportion
// once a shape is 100 times as long as wide, and holds only for sides from `least` to `most`.
double growth_of(const Array& shapes, int64_t row, double least, double most) {
  const int64_t length = shapes.count() / shapes.size(0);
  const auto at = [&](int64_t i) { return shapes[row * length + i % length]; };
  for (int64_t i = 0; i < length; ++i) {
    if (!std::isfinite(at(i))) return 0;
  }
  double longer = std::max(at(2), at(3));
  double shorter = std::min(at(2), at(3));
  if (length == 5 && shorter <= 0) return 0;
  if (length == 8) {
    double area = 0;
    longer = 0;
    for (int64_t i = 0; i < 8; i += 2) {
      const auto x = [&](int64_t corner) { return at(i + 2 * corner) - at(i); };
      const auto y = [&](int64_t corner) { return at(i + 2 * corner + 1) - at(i + 1); };
      area = std::max(area, std::abs(x(1) * y(2) - x(2) * y(1)));
      longer = std::max({longer, std::hypot(x(1), y(1)), std::hypot(x(2), y(2))});
    }
    if (longer == 0) return 0;
    shorter = area / longer;
  }
  return shorter >= least && longer <= most ? std::max(1.0, longer / shorter / 100) : kUnspecified;
}

// The documented bound on the error of a pair's overlap. It is 0 if either shape is plainly dead.
double overlap_limit(askew_dtype dtype, askew_nms_method method, const Array& a, int64_t i,
                     const Array& b, int64_t j) {
  const bool is_iou = method == ASKEW_NMS_METHOD_IOU;
  const double first = growth_of(a, i, is_iou ? 1e-9 : 0.1, is_iou ? 1e9 : 1e6);
  const double second = growth_of(b, j, is_iou ? 1e-9 : 0.1, is_iou ? 1e9 : 1e6);
  return first == 0 || second == 0 ? 0
                                   : std::max(first, second) * (dtype == kFloat32 ? 1e-4 : 1e-10);
}

bool fuzz_corners(Random& random) {
  enum Call : uint8_t { kMap, kGradient, kBoxes };
  const auto call = random.pick({kMap, kGradient, kBoxes});
  Trial t("corners, call " + std::to_string(call), random_real(random), random);
  Dims shape = {random.integer(0, 3), random.integer(0, 4), random.pick({1, 3, 8, 21, 32, 77}), 5};
  if (call == kBoxes) shape = {element_count(shape) / 5, 5};
  Array rrects = random.reals(shape, -50, 50);
  const double turns = random.pick({0.1, 0.1, 100.0, 1e7, 1e30});
  for (int64_t i = 4; i < rrects.count(); i += 5) rrects[i] *= turns;
  double cell_size = random.pick({0.1, 4.0});
  if (call == kMap) t.stretch(cell_size);
  shape.back() = 4;
  shape.push_back(2);
  Array grad_quads = random.reals(shape, -1, 1);
  t.data("rrects", rrects);
  if (call == kGradient) t.data("grad_quads", grad_quads);
  t.output("output", call == kGradient ? rrects.shape() : shape);
  const bool accepted = t.accepts(cell_size, [&](askew_context* context) {
    if (call == kMap) return askew_rrect_to_quads(context, t["rrects"], cell_size, t["output"]);
    if (call == kBoxes) return askew_boxes_to_quads(context, t["rrects"], t["output"]);
    return askew_rrect_to_quads_backward(context, t["grad_quads"], t["rrects"], t["output"]);
  });
  if (!accepted) return false;
  const auto exact = [&] {
    if (call == kMap) return reference::rrect_to_quads(rrects, cell_size);
    return call == kBoxes ? reference::boxes_to_quads(rrects)
                          : reference::rrect_to_quads_backward(grad_quads, rrects);
  };
  t.expect({.reference = [&] { return Results{{"output", exact()}}; },
            .tolerance = t.dtype() == kFloat32 ? 1e-5 : 1e-12});
  return true;
}

bool fuzz_overlaps(Random& random) {
  const bool are_boxes = random.one_in(2);
  Trial t(are_boxes ? "box_iou_rotated" : "quad_iou", random_real(random), random);
  askew_iou_options options = ASKEW_IOU_OPTIONS_INIT;
  const bool is_aligned = random.one_in(4);
  options.aligned = is_aligned ? 1 : 0;
  t.corrupt(options.aligned);
  const int64_t rows = is_aligned ? random.integer(0, 150) : random.integer(0, 12);
  const int64_t columns = is_aligned ? rows : random.integer(0, random.pick({12, 90}));
  const Array all = random_shapes(are_boxes, rows + columns, random);
  const auto part = [&](int64_t first, int64_t count) {
    const auto start = all.begin() + first * (are_boxes ? 5 : 8);
    return (are_boxes ? geometry::boxes
                      : geometry::quads)({start, start + count * (are_boxes ? 5 : 8)});
  };
  Array a = part(0, rows);
  Array b = part(random.one_in(3) ? 0 : rows, columns);
  t.table("a", a);
  t.table("b", b);
  t.output("output", is_aligned ? Dims{rows} : Dims{rows, columns});
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    return (are_boxes ? askew_box_iou_rotated : askew_quad_iou)(context, t["a"], t["b"], &options,
                                                                t["output"]);
  });
  if (!accepted) return false;
  const Array& got = t.got()["output"];
  t.require({std::all_of(got.begin(), got.end(), [](double iou) { return iou >= 0 && iou <= 1; }),
             "an overlap is not from 0 to 1"});
  Array want(got.shape());
  Array limits(got.shape());
  for (int64_t pair = 0; pair < want.count(); ++pair) {
    const int64_t i = is_aligned ? pair : pair / columns;
    want[pair] = reference::iou(a, i, b, pair % columns);
    limits[pair] = overlap_limit(t.dtype(), ASKEW_NMS_METHOD_IOU, a, i, b, pair % columns);
    if (limits[pair] == 0) want[pair] = 0;
  }
  t.expect({.reference = [&] { return Results{{"output", want}}; },
            .limit = [&](auto /*name*/, int64_t pair, double /*usual*/) { return limits[pair]; }});
  return true;
}

bool fuzz_suppression(Random& random) {
  const bool are_boxes = !random.one_in(3);
  Trial t(are_boxes ? "nms_rotated" : "nms_quads", random_real(random), random);
  const int64_t count = random.integer(0, random.pick({10, 40, 40, 150}));
  askew_nms_options options = ASKEW_NMS_OPTIONS_INIT;
  options.iou_threshold = random.pick({0.0, 1e-3, 0.1, 0.3, 0.5, 0.5, 0.7, 0.98, 1.0});
  if (are_boxes && random.one_in(2)) options.method = ASKEW_NMS_METHOD_PROBIOU;
  if (random.one_in(4)) options.max_kept = random.integer(0, count);
  t.stretch(options.iou_threshold, options.max_kept);
  t.corrupt(options.method, options.reserved);
  Array shapes = random_shapes(are_boxes, count, random);
  Array scores = random.reals({count}, -1, 1);
  const double ranks = random.pick({2.0, 1e9});
  for (double& score : scores) score = std::round(score * ranks) / ranks;
  sprinkle(scores, random);
  std::optional<Array> labels;
  const askew_dtype label_type = random_index(random);
  if (random.one_in(2)) {
    labels = random.reals({count}, -2, 2);
    const double step =
        random.pick({1.0, label_type == ASKEW_DTYPE_INT32 ? 0x1p30 : 0x1p62, 0x1p20});
    for (double& label : *labels) label = std::floor(label) * step;
  }
  t.table("shapes", shapes);
  t.table("scores", scores);
  t.table("labels", labels, {label_type});
  t.output("indices", Dims{random.one_in(4) ? random.integer(0, count + 3) : count},
           {ASKEW_DTYPE_INT64});
  t.output("count", random.one_in(2) ? Dims{} : Dims{1}, {ASKEW_DTYPE_INT64});
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    return (are_boxes ? askew_nms_rotated : askew_nms_quads)(
        context, t["shapes"], t["scores"], t["labels"], &options, t["indices"], t["count"]);
  });
  if (!accepted) return false;

  // An overlap within its bound of the threshold may count either way. It is taken to be whatever
  // the result implies, so that all the other pairs are still checked.
  const Array& got = t.got()["indices"];
  bool is_close_call = false;
  const bool is_greedy = options.method == ASKEW_NMS_METHOD_IOU;
  const auto covers = [&](int64_t i, int64_t j) {
    const double limit = overlap_limit(t.dtype(), options.method, shapes, i, shapes, j);
    if (limit == 0) return false;
    const double overlap = (is_greedy ? reference::iou : reference::probiou)(shapes, i, shapes, j);
    if (std::abs(overlap - options.iou_threshold) > limit) return overlap > options.iou_threshold;
    is_close_call = true;
    return options.iou_threshold < 1 && std::find(got.begin(), got.end(), j) == got.end();
  };
  const auto kept = reference::nms(scores, labels.value_or(Array()), is_greedy, covers);
  const int64_t total =
      options.max_kept < 0 ? std::ssize(kept) : std::min(options.max_kept, std::ssize(kept));
  Array want(got.shape(), -1);
  std::copy_n(kept.begin(), std::min(total, want.count()), want.begin());
  const Array& counted = t.got()["count"];
  const bool hides_some = is_close_call && counted[0] > static_cast<double>(got.count());
  t.expect({.reference =
                [&] {
                  return Results{{"indices", want},
                                 {"count", Array(counted.shape(), static_cast<double>(total))}};
                },
            .limit =
                [&](std::string_view name, int64_t /*index*/, double usual) {
                  return name == "count" && hides_some ? kUnspecified : usual;
                }});
  return true;
}

// The box of the points from `first` up to `stop`. They are on a lattice, so turns are exact.
Array least_box(const Array& points, int64_t first, int64_t stop, double unit) {
  Array set = geometry::points({points.begin() + 2 * first, points.begin() + 2 * stop});
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (first == stop || !std::all_of(set.begin(), set.end(), is_finite)) return Array({5}, kNan);
  if (std::equal(set.begin() + 2, set.end(), set.begin()))
    return Array::of({5}, {set[0], set[1], 0, 0, 0});
  for (double& value : set) value /= unit;
  Array box = reference::min_area_rect(set);
  for (int64_t i = 0; i < 4; ++i) box[i] *= unit;
  return box;
}

bool fuzz_least_rectangles(Random& random) {
  Trial t("min_area_rect", random_real(random), random);
  const int most_power = t.dtype() == kFloat32 ? 100 : 1000;
  const double unit =
      std::ldexp(1.0, random.one_in(2) ? -8 : random.pick({-4, -2, -1, 1, 2, 4}) * most_power / 4);
  const double reach = random.pick({1, 3, 20, 50'000});
  const double origin = random.pick({0, 0, 3'000'000});
  const int64_t way = random.integer(0, 4);
  Array points = random.reals({random.integer(1, random.pick({6, 30, 120})), 2}, -reach, reach);
  for (int64_t i = 0; i < points.count(); i += 2) {
    const double length = way == 0 ? std::hypot(points[i], points[i + 1]) / reach : 1;  // A circle.
    const double x = std::round(points[i] / length);
    const double y = way == 1 ? 2 * x : std::round(way == 2 ? x * 0.37 : points[i + 1] / length);
    points[i] = (x + origin) * unit;
    points[i + 1] = (y - origin) * unit;
  }
  if (random.one_in(8))
    points[random.integer(0, points.count() - 1)] = random.pick({kNan, -kInfinity});
  std::optional<Array> offsets;
  const auto last = static_cast<double>(points.size(0));
  if (random.one_in(2)) {
    offsets = random.reals({random.integer(1, 6)}, 0, last + 1);
    for (double& offset : *offsets) offset = std::floor(offset);
    if (!random.one_in(12)) std::sort(offsets->begin(), offsets->end());
    if (random.one_in(12))
      (*offsets)[offsets->count() - 1] = random.pick({-1.0, last + 1, 0x1p31 - 1});
  }
  t.table("points", points);
  t.table("offsets", offsets, {random_index(random)});
  const bool is_bad = offsets && (!std::is_sorted(offsets->begin(), offsets->end()) ||
                                  (*offsets)[0] < 0 || (*offsets)[offsets->count() - 1] > last);
  if (is_bad) offsets->count() > 1 ? t.must_be_refused() : t.may_be_refused();
  t.output("boxes", offsets ? Dims{offsets->count() - 1, 5} : Dims{5});
  const bool accepted = t.accepts([&](askew_context* context) {
    return askew_min_area_rect(context, t["points"], t["offsets"], t["boxes"]);
  });
  if (!accepted) return false;
  const Array bounds = offsets.value_or(geometry::list({0, static_cast<double>(points.size(0))}));
  Array want(t.got()["boxes"].shape());
  for (int64_t set = 0; set + 1 < bounds.count(); ++set) {
    const Array box = least_box(points, static_cast<int64_t>(bounds[set]),
                                static_cast<int64_t>(bounds[set + 1]), unit);
    std::copy(box.begin(), box.end(), want.begin() + 5 * set);
  }
  double largest = 0;
  for (const double value : points)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  const double tolerance = t.dtype() == kFloat32 ? 1e-6 : 1e-12;
  t.expect({.reference = [&] { return Results{{"boxes", want}}; },
            .limit = [&](auto /*name*/, int64_t i,
                         double /*usual*/) { return tolerance * (i % 5 == 4 ? 1 : largest); },
            .is_literal = true});
  return true;
}

}  // namespace

bool fuzz_geometry(Random& random) {
  return random.pick({fuzz_corners, fuzz_overlaps, fuzz_suppression, fuzz_least_rectangles})(
      random);
}

}  // namespace askew::test::fuzz
