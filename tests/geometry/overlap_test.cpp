// IoU and suppression, on any device.
#include <algorithm>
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
constexpr askew_nms_method kProbIou = ASKEW_NMS_METHOD_PROBIOU;

double tolerance_of(askew_dtype dtype) { return dtype == kFloat32 ? 1e-7 : 1e-10; }

Array transposed(const Array& matrix) {
  Array result({matrix.size(1), matrix.size(0)});
  for (int64_t i = 0; i < matrix.count(); ++i) {
    result[i % matrix.size(1) * matrix.size(0) + i / matrix.size(1)] = matrix[i];
  }
  return result;
}

Scatter random_scatter(int64_t count, Random& random) {
  const double unit = random.pick({1.0, 1.0, 1e-9, 1e-4, 1e7});
  const double spread = random.pick({9.0, 9.0, 3000.0});
  const double field = std::sqrt(static_cast<double>(count)) * random.pick({2.0, 20.0});
  return {count, field * unit, unit * (spread > 10 ? 0.1 : 10), unit * (spread > 10 ? 300 : 90),
          unit * random.pick({0.0, 0.0, 1e3})};
}

TEST_CASE("the IoU of hard pairs") {
  struct Pair {
    std::vector<double> a;
    std::vector<double> b;
    double iou;
    double within;
  };
  const std::vector<double> square = {0, 0, 4, 0, 4, 4, 0, 4};
  const std::vector<Pair> pairs = {
      {{0, 0, 8, 4, 0}, {2, 0, 8, 4, 0}, 0.6, 1e-7},
      {{0, 0, 6, 6, 0}, {0, 0, 6, 3, 0}, 0.5, 0},
      {{0, 0, 2, 2, 0}, {0, 0, 2, 2, kPi / 4}, std::sqrt(0.5), 1e-7},
      {{2563.7446, 1436.7902, 2174.7034, 214.09500, -2.0091941},
       {2563.7446, 1436.7903, 2174.7029, 214.09496, -2.0091944},
       0.9999985,
       1e-6},
      {{0, 0, 180.64223, 136.36337, 0.95596486}, {0, 0, 180.64223, 136.36337, 0.95596486}, 1, 0},
      {{0, 0, 2, 1, 0.4}, {0, 0, 1, 2, 0.4 + kPi / 2}, 1, 1e-6},
      {{0, 0, 1e-4, 1e-4, 0.3}, {0, 0, 1e-4, 1e-4, 0.3}, 1, 0},
      {{3e38, -3e38, 3e38, 3e38, 1e30}, {3e38, -3e38, 3e38, 3e38, 1e30}, 1, 0},
      {{1e30, 1e30, 1e-30, 4e-30, 1}, {1e30, 1e30, 1e-30, 1e-30, 1}, 0.25, 1e-7},
      {{0, 0, 4, 4, 0}, {4, 1, 4, 4, 0}, 0, 0},           // They touch.
      {{0, 0, 9, 1, 0.7}, {-0.7, 0.8, 9, 1, 0.7}, 0, 0},  // Only their bounds meet.
      {{0, 0, -4, -4, 0}, {0, 0, -4, -4, 0}, 0, 0},       // These are dead.
      {{0, 0, 4, 0, 0}, {0, 0, 4, 4, 0}, 0, 0},
      {{0, 0, 4, 4, kNan}, {0, 0, 4, 4, 0}, 0, 0},
      {{0, 0, kInfinity, 4, 0}, {0, 0, kInfinity, 4, 0}, 0, 0},
      {square, {0, 4, 4, 4, 4, 0, 0, 0}, 1, 0},    // The other winding.
      {square, {0, 0, 4, 4, 4, 0, 0, 4}, 1, 0},    // It crosses itself.
      {square, {0, 0, 4, 0, 1, 1, 0, 4}, 0.5, 0},  // Concave: a triangle.
      {square, {0, 0, 4, 0, 4, 0, 0, 4}, 0.5, 0},  // A corner twice.
      {square, {2, 0, 4, 2, 2, 4, 0, 2}, 0.5, 0},
      {square, {4, 0, 8, 0, 8, 4, 4, 4}, 0, 0},
      {square, {3.1, 5, 5, 3.3, 7, 5, 5, 7}, 0, 0},
      {square, {0, 0, 4, 0, 4, kNan, 0, 4}, 0, 0},
      // In line, though their differences are not exact.
      {{0x1p-60, 0x3p-60, 1, 3, 5, 15, 0x1p30, 0x3p30},
       {0x1p-60, 0x3p-60, 1, 3, 5, 15, 0x1p30, 0x3p30},
       0,
       0},
  };
  const Calls calls{GENERATE(kFloat32, kFloat64)};
  for (const auto& [a, b, iou, within] : pairs) {
    CAPTURE(calls.dtype, a, b);
    const auto rows = a.size() == 5 ? boxes : quads;
    const double limit = calls.dtype == kFloat64 && a[0] == 2563.7446 ? 2e-6 : within;
    CHECK(std::abs(calls.iou(rows(a), rows(b))[0] - iou) <= limit);
    CHECK(std::abs(calls.iou(rows(b), rows(a), true)[0] - iou) <= limit);
  }
}

TEST_CASE("float64 overlaps hold where areas overflow or vanish") {
  const Calls calls{kFloat64};
  const double unit = GENERATE(1e-300, 1e300);
  const Array two = boxes({0, 0, 8 * unit, 4 * unit, 0, 2 * unit, 0, 8 * unit, 4 * unit, 0});
  for (const Array& shapes : {two, reference::boxes_to_quads(two)}) {
    CHECK(is_close(calls.iou(shapes, shapes), Array::of({2, 2}, {1, 0.6, 0.6, 1}), 1e-14));
    CHECK(calls.nms(shapes, list({1, 2}), {.threshold = 0.59}) == Indices{1});
    CHECK(calls.nms(shapes, list({1, 2}), {.threshold = 0.61}) == Indices{1, 0});
  }
}

TEST_CASE("the IoU of random shapes is right, and symmetric to the last bit") {
  const askew_dtype dtype = GENERATE(kFloat32, kFloat64);
  const auto draw = GENERATE(&random_boxes, &random_quads);
  for_each_trial(12, [&](Random& random) {
    const Calls calls = Calls::with_random_layouts(dtype, random);
    const Scatter scatter = random_scatter(random.integer(0, 70), random);
    const Array all = rounded(draw(scatter, random), dtype);
    const Array got = calls.iou(all, all);
    const Array want = expected_iou(all, all);
    CHECK(is_close(got, want, tolerance_of(dtype)));
    CHECK(is_identical(got, transposed(got)));
    int64_t misfits = 0;
    for (int64_t i = 0; i < got.count(); ++i) {
      misfits += got[i] < 0 || got[i] > 1 || (want[i] == 0 && got[i] != 0) ? 1 : 0;
    }
    CHECK(misfits == 0);

    Array next = all;
    Array diagonal({scatter.count});
    for (int64_t i = 0; i < all.count(); ++i) {
      next[i] = all[(i + all.count() / scatter.count) % all.count()];
    }
    for (int64_t i = 0; i < scatter.count; ++i) {
      diagonal[i] = got[i * scatter.count + (i + 1) % scatter.count];
    }
    CHECK(is_identical(calls.iou(all, next, true), diagonal));
  });
}

TEST_CASE("IoU works in smaller pieces under a limit on scratch memory") {
  Random random(1);
  const Calls calls;
  const Array a = rounded(random_boxes({45, 300}, random), kFloat32);
  const Array b = rounded(random_boxes({1100, 300}, random), kFloat32);
  const Array whole = calls.iou(a, b);
  const Array aligned = calls.iou(b, b, true);
  CHECK(is_close(whole, expected_iou(a, b), 1e-7));
  must(askew_context_set_scratch_limit(calls.context.get(), 8000));
  CHECK(is_identical(calls.iou(a, b), whole));
  CHECK(is_identical(calls.iou(b, b, true), aligned));
}

TEST_CASE("suppression follows its rules") {
  const Calls calls{GENERATE(kFloat32, kFloat64)};
  const Array row = boxes({0, 0, 8, 4, 0, 2, 0, 8, 4, 0, 4, 0, 8, 4, 0});
  const Array falling = list({3, 2, 1});
  const auto keeps = [&](const Array& given, const Array& scores, const Nms& nms) {
    Indices kept = calls.nms(given, scores, nms);
    CHECK(calls.nms(reference::boxes_to_quads(given), scores, nms) == kept);
    return kept;
  };
  CHECK(keeps(row, falling, {}) == Indices{0, 2});
  CHECK(keeps(row, falling, {.threshold = 0.6}) == Indices{0, 1, 2});
  CHECK(keeps(row, falling, {.threshold = 0}) == Indices{0});
  CHECK(keeps(row, falling, {.labels = list({-5, 9, 9})}) == Indices{0, 1});
  CHECK(keeps(row, list({kNan, 2, 1}), {}) == Indices{1});
  CHECK(keeps(row, list({-0.0, 0.0, -kInfinity}), {.threshold = 1}) == Indices{0, 1, 2});
  CHECK(keeps(row, list({-2, kInfinity, -1}), {.threshold = 1}) == Indices{1, 2, 0});
  CHECK(keeps(row, falling, {.max_kept = 1}) == Indices{0});
  CHECK(keeps(row, falling, {.max_kept = 0}).empty());
  CHECK(keeps(boxes({}), list({}), {}).empty());
  CHECK(keeps(boxes({0, 0, 4, 4, 0, 0, 0, 4, 2, 0}), list({0.9, 0.8}), {}) == Indices{0, 1});
  CHECK(keeps(boxes({0, 0, 4, 0, 0, 0, 0, 4, 0, 0}), list({1, 2}), {}) == Indices{1, 0});

  Array copies({40, 5});
  for (int64_t i = 0; i < 40; ++i) copies[5 * i + 2] = copies[5 * i + 3] = 4;
  CHECK(keeps(copies, Array({40}, 1), {}) == Indices{0});

  // Neighbours overlap by 0.700852. A box that is struck still strikes the next.
  CHECK(calls.nms(row, falling, {0.5, kProbIou}) == Indices{0});
  CHECK(calls.nms(row, falling, {0.700851, kProbIou}) == Indices{0});
  CHECK(calls.nms(row, falling, {0.700853, kProbIou}) == Indices{0, 1, 2});
  CHECK(calls.nms(copies, Array({40}, 1), {1, kProbIou}).size() == 40);

  // The count comes first.
  CHECK(calls.nms_into(row, falling, {}, 4) == Indices{2, 0, 2, -1, -1});
  CHECK(calls.nms_into(row, falling, {}, 1) == Indices{2, 0});
  CHECK(calls.nms_into(row, falling, {}, 0) == Indices{2});
  CHECK(calls.nms_into(boxes({}), list({}), {}, 1) == Indices{0, -1});
}

TEST_CASE("suppression tells apart what only 64 bits can") {
  const Calls calls{kFloat64};
  const Array twins = boxes({0, 0, 4, 4, 0, 0, 0, 4, 4, 0});
  CHECK(calls.nms(twins, list({1, 1 + 1e-15}), {}) == Indices{1});
  CHECK(calls.nms(twins, list({1e-300, 1e-200}), {}) == Indices{1});
  // These labels share their place in the CPU's tree.
  CHECK(calls.nms(twins, list({2, 1}), {.labels = list({0x9E37, 0x1p16})}) == Indices{0, 1});
}

TEST_CASE("suppression of random shapes keeps what the reference does") {
  const askew_dtype dtype = GENERATE(kFloat32, kFloat64);
  const int kind = GENERATE(0, 1, 2);
  for_each_trial(16, [&](Random& random) {
    const Calls calls = Calls::with_random_layouts(dtype, random);
    const int64_t count = random.integer(1, kind == 1 ? 90 : 200);
    const Scatter scatter = random_scatter(count, random);
    const Array shapes = rounded((kind == 1 ? random_quads : random_boxes)(scatter, random), dtype);
    Array scores = random.reals({count}, -20, 20);
    for (double& score : scores) score = random.one_in(50) ? kNan : std::round(score);
    Nms nms{random.pick({0.0, 0.01, 0.1, 0.3, 0.5, 0.9}),
            kind == 2 ? kProbIou : ASKEW_NMS_METHOD_IOU};
    if (random.one_in(3)) nms.labels = rounded(random.reals({count}, -2, 2), ASKEW_DTYPE_INT32);
    if (random.one_in(4)) nms.max_kept = random.integer(0, count);
    CAPTURE(dtype, kind, nms.threshold);
    CHECK(calls.nms(shapes, scores, nms) == expected_nms(shapes, scores, nms));
  });
}

TEST_CASE("suppression of thousands of boxes, far from the origin and with outliers") {
  Random random(2);
  Array shapes = random_boxes({2200, 600, 4, 200, 1e12}, random);
  for (int64_t i = 0; i < 20; ++i)
    shapes[5 * i + i % 4] = std::pow(10.0, static_cast<double>(14 + i));
  const Array scores = random.reals({2200}, 0, 1);
  const Nms nms{0.3, GENERATE(ASKEW_NMS_METHOD_IOU, kProbIou)};
  CHECK(Calls{kFloat64}.nms(shapes, scores, nms) == expected_nms(shapes, scores, nms));
}

}  // namespace
}  // namespace askew::test::geometry
