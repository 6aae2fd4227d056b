// Corners, the least rectangle, and the family's errors, on any device.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "geometry/calls.h"
#include "reference/geometry.h"
#include "support/dtype.h"
#include "support/trials.h"
#include "support/verdict.h"

namespace askew::test::geometry {
namespace {

constexpr double kPi = std::numbers::pi;

double tolerance_of(askew_dtype dtype) { return dtype == kFloat32 ? 1e-6 : 1e-12; }

TEST_CASE("the corners and gradient of one cell, by hand") {
  const Calls calls{GENERATE(kFloat32, kFloat64)};
  Array rrects({1, 2, 3, 5});
  std::ranges::copy(list({1, 2, 3, 4, kPi / 2}), &rrects[25]);
  const Array corners = calls.rrect_to_quads(rrects, 4);
  CHECK(is_close(list({corners.end() - 8, corners.end()}), list({11, 2, 11, 8, 7, 8, 7, 2}), 1e-6));

  Array grad(corners.shape());
  grad[40] = 1;
  grad[41] = 2;
  const Array got = calls.rrect_gradient(grad, rrects);
  CHECK(is_close(list({got.end() - 5, got.end()}), list({1, 0, 0, -2, 6}), 1e-6));
  CHECK(
      is_identical(calls.boxes_to_quads(boxes({5, 3, 4, 2, 0})), quads({3, 2, 7, 2, 7, 4, 3, 4})));
}

TEST_CASE("the corners of random maps and boxes, at angles of any size") {
  const askew_dtype dtype = GENERATE(kFloat32, kFloat64);
  for_each_trial(24, [&](Random& random) {
    const Calls calls = Calls::with_random_layouts(dtype, random);
    const Dims shape{random.integer(0, 3), random.integer(1, 4), random.pick({1, 5, 32, 77}), 5};
    Array rrects = random.reals(shape, -50, 50);
    const double most_angle = random.pick({4.0, 4000.0, 5000.0, 1e30});
    for (int64_t i = 4; i < rrects.count(); i += 5)
      rrects[i] = random.real(-most_angle, most_angle);
    for (double& value : rrects)
      value = random.one_in(200) ? random.pick({kNan, kInfinity}) : value;
    rrects = rounded(rrects, dtype);
    const double cell_size = random.pick({0.1, 4.0});
    CHECK(is_close(calls.rrect_to_quads(rrects, cell_size),
                   reference::rrect_to_quads(rrects, cell_size), tolerance_of(dtype)));
    const Array rows = boxes({rrects.begin(), rrects.end()});
    CHECK(
        is_close(calls.boxes_to_quads(rows), reference::boxes_to_quads(rows), tolerance_of(dtype)));
  });
}

TEST_CASE("the gradient of a map is the slope of its corners") {
  const askew_dtype dtype = GENERATE(kFloat32, kFloat64);
  for_each_trial(10, [&](Random& random) {
    const Calls calls = Calls::with_random_layouts(dtype, random);
    const int64_t width = random.pick({0, 3, 32, 50});
    const Array rrects = rounded(random.reals({2, 3, width, 5}, -7, 7), dtype);
    const Array grad = rounded(random.reals({2, 3, width, 4, 2}, -1, 1), dtype);
    Array want(rrects.shape());
    for (int64_t channel = 0; channel < 5; ++channel) {
      // A central difference is exact for a line, and for a sine but for this known factor.
      const double run = 2 * (channel < 4 ? 1 : std::sin(1.0));
      for (const double step : {-1.0, 1.0}) {
        Array moved = rrects;
        for (int64_t i = channel; i < moved.count(); i += 5) moved[i] += step;
        const Array corners = reference::rrect_to_quads(moved, 1);
        for (int64_t i = 0; i < grad.count(); ++i) {
          want[i / 8 * 5 + channel] += grad[i] * corners[i] * step / run;
        }
      }
    }
    CHECK(is_close(calls.rrect_gradient(grad, rrects), want, tolerance_of(dtype)));
  });
}

TEST_CASE("least rectangles, by hand") {
  const double root2 = std::numbers::sqrt2;
  const std::vector<std::pair<std::vector<double>, std::vector<double>>> cases = {
      {{0, 0, 4, 3, 1, 7, -3, 4}, {0.5, 3.5, 5, 5, std::atan2(3, 4)}},
      {{1, 2, 1, 9, 3, 9, 3, 2, 2, 5, 1, 2}, {2, 5.5, 2, 7, 0}},
      {{0, 0, 6, 0, 2, 5}, {3, 2.5, 6, 5, 0}},  // An acute triangle, whose three boxes are tied.
      {{0, -4, 3, 0, 0, 4, -3, 0}, {0, 0, 4.8, 6.4, -std::atan2(3, 4)}},  // A rhombus has two.
      {{0, 0, 1, 1, 3, 3, 2, 2}, {1.5, 1.5, 0, 3 * root2, -kPi / 4}},
      {{0, 0, 3, -3}, {1.5, -1.5, 3 * root2, 0, -kPi / 4}},
      {{5, 1, 5, 7, 5, 2}, {5, 4, 0, 6, 0}},
      {{3, 4}, {3, 4, 0, 0, 0}},
      {{3, 4, 3, 4, 3, 4}, {3, 4, 0, 0, 0}},
      {{0, 0, 1, kInfinity, 2, 2}, {kNan, kNan, kNan, kNan, kNan}},
      {{kNan, 0}, {kNan, kNan, kNan, kNan, kNan}},
  };
  const Calls calls{GENERATE(kFloat32, kFloat64)};
  for (const auto& [given, want] : cases) {
    CAPTURE(calls.dtype, given);
    CHECK(is_close(calls.min_area_rect(points(given)), list(want), tolerance_of(calls.dtype)));
  }
}

TEST_CASE("the least rectangle of points that are in line, or almost") {
  const Array box = Calls().min_area_rect(points(
      {188.8991, 12.400669, 80.64467, -49.644814, 469.59897, 173.28242, 690.4597, 299.86768}));
  CHECK(is_close(list({box[0], box[1], box[2]}), list({385.552, 125.111, 702.875}), 2e-6));
  CHECK(box[3] < 0.001);
  CHECK(std::abs(box[4] - 0.52044) < 1e-5);

  // Their differences round, so only an exact test finds them in line.
  Array line({40, 2});
  for (int i = 0; i < 40; ++i) {
    line[2 * i + 1] = std::ldexp(2 * i + 1, 3 * i - 100);
    line[2 * i] = 3 * line[2 * i + 1];
  }
  CHECK(Calls{kFloat64}.min_area_rect(line)[3] == 0);
  for (const double unit : {0x1p-1000, 0x1p1000}) {
    const Array got =
        Calls{kFloat64}.min_area_rect(points({0, 0, 6 * unit, 0, 2 * unit, 5 * unit}));
    CHECK(is_identical(got, list({3 * unit, 2.5 * unit, 6 * unit, 5 * unit, 0})));
  }
}

TEST_CASE("the least rectangles of many random sets") {
  const askew_dtype dtype = GENERATE(kFloat32, kFloat64);
  for_each_trial(6, [&](Random& random) {
    std::vector<double> all = {kNan, kNan};  // No set holds the first point.
    std::vector<double> offsets = {1, 1};
    std::vector<double> want(5, kNan);
    for (const int64_t count : {3, 4, 7, 17, 40, 40, 300}) {
      // Whole numbers repeat and fall in line. A ring has every point on its hull.
      const int kind = count < 7 ? 2 : random.pick({0, 1, 2});
      Array set = random.reals({count, 2}, -6, 6);
      for (int64_t i = 0; i < 2 * count; i += 2) {
        const double x = set[i];
        const double y = set[i + 1];
        const std::array xs{std::round(x + y), 100 + 9 * std::cos(x), 100 + x + y};
        const std::array ys{std::round(y), 5 * std::sin(x + 1), y};
        set[i] = xs.at(static_cast<size_t>(kind));
        set[i + 1] = ys.at(static_cast<size_t>(kind));
      }
      set = rounded(set, dtype);
      all.insert(all.end(), set.begin(), set.end());
      offsets.push_back(offsets.back() + static_cast<double>(count));
      for (const double value : reference::min_area_rect(set)) want.push_back(value);
    }
    const Calls calls = Calls::with_random_layouts(dtype, random);
    CHECK(is_close(calls.min_area_rect(points(all), list(offsets)), boxes(want),
                   tolerance_of(dtype) / 10));
  });
  CHECK(Calls{dtype}.min_area_rect(points({}), list({0})).shape() == Dims{0, 5});
}

TEST_CASE("a bad offset is an error that names its row") {
  const Calls calls;
  const double bad = GENERATE(-1.0, 0.0, 4.0);
  const DeviceTensor given = calls.input(Array({3, 2}));
  const auto offsets = DeviceTensor::input(list({0, 1, bad, 9}), ASKEW_DTYPE_INT64);
  const auto output = DeviceTensor::output({3, 5}, kFloat32);
  askew_status status =
      askew_min_area_rect(calls.context.get(), given.get(), offsets.get(), output.get());
  const bool late = status == ASKEW_OK;
  if (late) status = backend::finish(calls.context.get());
  CHECK(fails(status, ASKEW_ERROR_INVALID_ARGUMENT, {"offsets: ", "from 0 to 3", "in row 2"}));
  CHECK((late ? is_identical(output.fetch(calls.context), Array({3, 5})).passed
              : output.is_untouched(calls.context)));
}

// Makes the tensors of calls that are going to be refused.
struct Refusals {
  Context owner = make_device_context();
  askew_context* context = owner.get();
  std::vector<DeviceTensor> tensors{};

  askew_tensor* operator()(const Dims& shape, askew_dtype dtype = kFloat32) {
    return tensors.emplace_back(DeviceTensor::output(shape, dtype)).get();
  }

  [[nodiscard]] bool wrote_nothing() const {
    return std::ranges::all_of(tensors, [&](const auto& t) { return t.is_untouched(owner); });
  }
};

TEST_CASE("bad arguments for corners, rectangles and IoU are named, and nothing is written") {
  Refusals t;
  askew_context* const context = t.context;
  askew_tensor* const map = t({1, 2, 3, 5});
  askew_tensor* const corners = t({1, 2, 3, 4, 2});
  for (const double size : {0.0, -1.0, kInfinity, kNan}) {
    CHECK(is_refused(askew_rrect_to_quads(context, map, size, corners), "cell_size: expected"));
  }
  CHECK(is_refused(askew_rrect_to_quads(nullptr, map, 1, corners), "context"));
  CHECK(is_refused(askew_rrect_to_quads(context, nullptr, 1, corners), "rrects"));
  CHECK(is_refused(askew_rrect_to_quads(context, t({1, 2, 3, 4}), 1, corners),
                   "rrects: expected [B,H,W,5], got [1,2,3,4]"));
  CHECK(is_refused(askew_rrect_to_quads(context, map, 1, t({1, 2, 3, 8})),
                   "quads: expected [1,2,3,4,2], got [1,2,3,8]"));
  CHECK(is_refused(askew_rrect_to_quads(context, t({1, 2, 3, 5}, ASKEW_DTYPE_FLOAT16), 1, corners),
                   "rrects: expected float32 or float64, got float16"));
  CHECK(is_refused(askew_rrect_to_quads_backward(context, t({1, 3, 2, 4, 2}), map, t({1, 2, 3, 5})),
                   "grad_quads: expected [1,2,3,4,2]"));
  CHECK(is_refused(askew_rrect_to_quads_backward(context, corners, map, t({6, 5})),
                   "grad_rrects: expected [1,2,3,5]"));
  CHECK(is_refused(askew_rrect_to_quads_backward(context, corners, map, map),
                   "grad_rrects: expected no overlap with rrects"));
  CHECK(is_refused(askew_boxes_to_quads(context, t({5}), t({1, 4, 2})), "boxes: expected [K,5]"));
  CHECK(is_refused(askew_boxes_to_quads(context, t({1, 5}), t({1, 4, 2}, kFloat64)),
                   "quads: expected float32, got float64"));

  const auto rect = [&](askew_tensor* given, askew_tensor* offsets, const Dims& output) {
    return askew_min_area_rect(context, given, offsets, t(output));
  };
  CHECK(is_refused(rect(t({0, 2}), nullptr, {5}), "points: expected [P,2] with at least 1"));
  CHECK(is_refused(rect(t({4, 3}), nullptr, {5}), "points: expected [P,2], got [4,3]"));
  CHECK(is_refused(rect(t({4, 2}), nullptr, {1, 5}), "boxes: expected [5]"));
  CHECK(is_refused(rect(t({4, 2}), t({0}, ASKEW_DTYPE_INT32), {0, 5}), "offsets: expected [S+1]"));
  CHECK(is_refused(rect(t({4, 2}), t({2}), {1, 5}), "offsets: expected int32 or int64"));

  askew_iou_options options = ASKEW_IOU_OPTIONS_INIT;
  askew_tensor* const five = t({5, 5});
  CHECK(is_refused(askew_box_iou_rotated(context, five, t({2, 4, 2}), nullptr, t({5, 2})),
                   "b: expected [B,5], got [2,4,2]"));
  CHECK(is_refused(askew_quad_iou(context, t({2, 8}), t({2, 4, 2}), nullptr, t({2, 2})),
                   "a: expected [A,4,2], got [2,8]"));
  CHECK(
      is_refused(askew_box_iou_rotated(context, five, five, nullptr, five), "output: expected no"));
  options.aligned = 1;
  CHECK(is_refused(askew_box_iou_rotated(context, five, t({2, 5}), &options, t({5})),
                   "b: expected [5,5], as it is aligned"));
  options.aligned = 2;
  CHECK(is_refused(askew_box_iou_rotated(context, five, five, &options, t({5})), "aligned"));
  CHECK(t.wrote_nothing());
}

TEST_CASE("bad arguments for suppression are named, and nothing is written") {
  constexpr askew_dtype kInt64 = ASKEW_DTYPE_INT64;
  Refusals t;
  struct Call {
    askew_tensor* shapes;
    askew_tensor* scores;
    askew_tensor* indices;
    askew_tensor* count;
    askew_tensor* labels = nullptr;
    askew_nms_options options{sizeof(askew_nms_options), 0.5, -1, ASKEW_NMS_METHOD_IOU, 0};
    decltype(&askew_nms_rotated) function = askew_nms_rotated;
  };
  const Call good{t({3, 5}), t({3}), t({3}, kInt64), t({1}, kInt64)};
  const auto with = [&](const auto& change) {
    Call c = good;
    change(c);
    return c.function(t.context, c.shapes, c.scores, c.labels, &c.options, c.indices, c.count);
  };
  for (const double threshold : {-1.0, 1.001, kNan}) {
    CHECK(is_refused(with([&](Call& c) { c.options.iou_threshold = threshold; }), "iou_threshold"));
  }
  CHECK(is_refused(with([](Call& c) { c.options.max_kept = -2; }), "max_kept"));
  CHECK(is_refused(with([](Call& c) { c.options.method = 3; }), "method"));
  CHECK(
      fails(with([](Call& c) { c.options.reserved = 1; }), ASKEW_ERROR_UNSUPPORTED, {"reserved"}));
  CHECK(is_refused(with([](Call& c) { c.function = askew_nms_quads; }), "quads: expected [K,4,2]"));
  CHECK(is_refused(with([&](Call& c) {
                     c.function = askew_nms_quads;
                     c.shapes = t({3, 4, 2});
                     c.options.method = ASKEW_NMS_METHOD_PROBIOU;
                   }),
                   "method: expected ASKEW_NMS_METHOD_IOU for quads"));
  CHECK(is_refused(with([&](Call& c) { c.scores = t({4}); }), "scores: expected [3], got [4]"));
  CHECK(
      is_refused(with([&](Call& c) { c.scores = t({3}, kFloat64); }), "scores: expected float32"));
  CHECK(is_refused(with([&](Call& c) { c.labels = t({3}); }), "labels: expected int32 or int64"));
  CHECK(is_refused(with([&](Call& c) { c.labels = t({2}, kInt64); }), "labels: expected [3]"));
  CHECK(is_refused(with([](Call& c) { c.labels = c.indices; }), "indices: expected no overlap"));
  CHECK(is_refused(with([&](Call& c) { c.indices = t({3}); }), "indices: expected int64"));
  CHECK(
      is_refused(with([&](Call& c) { c.indices = t({3, 1}, kInt64); }), "indices: expected [cap"));
  CHECK(is_refused(with([&](Call& c) { c.count = t({0}, kInt64); }), "count: expected [] or [1]"));
  CHECK(is_refused(with([](Call& c) { c.count = nullptr; }), "count"));
  const Tensor huge = make_view(good.shapes, 0, {int64_t{1} << 31, 5}, {0, 1});
  CHECK(is_refused(with([&](Call& c) { c.shapes = huge.get(); }), "boxes: expected at most"));
  must(askew_context_set_scratch_limit(t.context, 64));
  CHECK(fails(with([](Call&) {}), ASKEW_ERROR_SCRATCH_LIMIT, {"bytes"}));
  CHECK(t.wrote_nothing());
}

}  // namespace
}  // namespace askew::test::geometry
