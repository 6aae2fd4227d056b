// Shapes through matrices, and the similarity between points, on any device.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "reference/geometry.h"
#include "reference/shapes.h"
#include "support/dtype.h"
#include "support/operation.h"
#include "support/refusals.h"
#include "support/trials.h"

namespace askew::test {
namespace {

using Complex = std::complex<double>;

constexpr double kPi = std::numbers::pi;

Array matrix(std::vector<double> entries) {
  if (entries.size() == 6) entries.insert(entries.end(), {0, 0, 1});
  return Array::of({3, 3}, entries);
}

class Map : public Operation {
 public:
  using Function = decltype(&askew_map_points);

  Map(Function function, const char* name, const Array& shapes, const Array& matrices,
      askew_dtype dtype = kFloat64, const Arrangement& arrangement = {})
      : Operation("map", dtype, arrangement), function_(function), name_(name) {
    add_input(name, shapes);
    add_input("matrices", matrices);
    add_output("output", shapes.shape());
  }

  [[nodiscard]] askew_status run(const Context& context) const override {
    return function_(context.get(), (*this)[name_], (*this)["matrices"], &options,
                     (*this)["output"]);
  }

  Array output() { return results(make_device_context()).at("output"); }

  askew_map_options options = ASKEW_MAP_OPTIONS_INIT;

 private:
  Function function_;
  const char* name_;
};

Array map_box(const std::vector<double>& box, const Array& by) {
  return Map(askew_map_boxes, "boxes", Array::of({1, 5}, box), by).output();
}

TEST_CASE("points lie on pixel centres, and quads and boxes on pixel edges") {
  // A tensor that is its photo at half the size: pixel 0 covers the photo's 0 and 1.
  const Array doubling = matrix({2, 0, 0.5, 0, 2, 0.5});
  const Array corners = Array::of({1, 4, 2}, {0, 0, 3, 0, 3, 1, 0, 1});
  const Array on_edges = Array::of({1, 4, 2}, {0, 0, 6, 0, 6, 2, 0, 2});
  CHECK(is_identical(Map(askew_map_quads, "quads", corners, doubling).output(), on_edges));
  CHECK(is_identical(map_box({1.5, 0.5, 3, 1, 9}, doubling), Array::of({1, 5}, {3, 1, 6, 2, 9})));

  Map points(askew_map_points, "points", corners, doubling);
  CHECK(is_identical(points.output(),
                     Array::of({1, 4, 2}, {0.5, 0.5, 6.5, 0.5, 6.5, 2.5, 0.5, 2.5})));
  points.options.on_edges = 1;
  CHECK(is_identical(points.output(), on_edges));
}

TEST_CASE("random points and quads go through random perspectives, and back") {
  const askew_dtype dtype = GENERATE(kFloat32, kFloat64);
  const double tolerance = dtype == kFloat32 ? 2e-6 : 1e-13;
  for_each_trial(20, [&](Random& random) {
    const int64_t rows = random.pick({0, 1, 3, 300});
    const bool quads = random.one_in(3);
    const Dims shape =
        quads ? Dims{rows, 4, 2} : random.pick<Dims>({{rows, 2}, {rows, 0, 2}, {rows, 5, 2}});
    const Array given = rounded(random.reals(shape, -50, 50), dtype);
    Array matrices = random.reals({random.pick({int64_t{1}, rows}), 3, 3}, -0.5, 0.5);
    for (int64_t i = 0; i < matrices.count(); ++i) {
      matrices[i] = matrices[i] * (i % 9 < 6 ? 1 : 0.005) + (i % 9 % 4 == 0 ? 2 : 0);
    }
    matrices = rounded(matrices, dtype);
    const Map::Function function = quads ? askew_map_quads : askew_map_points;
    Map there(function, "shapes", given, matrices, dtype, Arrangement::random(random));
    const Array want = reference::map_points(given, matrices, quads ? 0.5 : 0);
    CHECK(gives(there, {{"output", want}}, tolerance));
    Map back(function, "shapes", want, matrices, dtype, Arrangement::random(random));
    back.options.inverse = 1;
    CHECK(gives(back, {{"output", given}}, tolerance));
  });
}

TEST_CASE("boxes through matrices, by hand") {
  struct Case {
    std::vector<double> box, matrix, want;
  };
  const double root2 = std::numbers::sqrt2;
  const std::vector<Case> cases = {
      {{1.5, 0.5, 4, 2, 0.3}, {0, -2, 0, 2, 0, 0}, {0.5, 2.5, 8, 4, 0.3 + kPi / 2}},  // A turn.
      {{1.5, 0.5, 4, 2, 0.3}, {1, 0, 0, 0, -1, 9}, {1.5, 9.5, 4, 2, -0.3}},           // A mirror.
      {{0.5, 0.5, 4, 2, 0},
       {2, 0, 0, 0, 7, 0},
       {0.5, 0.5, 8, 14, 0}},  // A stretch along its sides.
      {{0.5, 0.5, 4, 2, 0}, {1, 0, 0, 1, 1, 0}, {0.5, 0.5, 4 * root2, root2, kPi / 4}},  // Shears.
      {{0.5, 0.5, 2, 4, 0}, {1, 0, 0, 1, 1, 0}, {0.5, 0.5, 2, 4, 0}},
      // x / (1 + x) has the slope 1/4 at 1, and y is halved there.
      {{1.5, 0.5, 8, 2, 0}, {1, 0, 0, 0, 1, 0, 1, 0, 1}, {1, 0.5, 2, 1, 0}},
      {{3, 4, 0, 0, 1}, {1, 0, 0, 0, 1, 0}, {3, 4, 0, 0, 1}},
      {{3, 4, 2, 1, 0}, {0, 0, 5, 0, 0, 6}, {5.5, 6.5, 0, 0, 0}},
  };
  for (const Case& each : cases) {
    CAPTURE(each.box, each.matrix);
    CHECK(is_close(map_box(each.box, matrix(each.matrix)), Array::of({1, 5}, each.want), 1e-14));
  }
}

TEST_CASE("a box keeps the centre, area and longer side of its parallelogram") {
  for_each_trial(4, [&](Random& random) {
    Array boxes = random.reals({40, 5}, 1, 30);
    Array matrices = random.reals({40, 3, 3}, -2, 2);
    for (int64_t i = 6; i < matrices.count(); i += 9) matrices[i] = matrices[i + 1] = 0;
    const Array want = reference::map_points(reference::boxes_to_quads(boxes), matrices, 0.5);
    boxes = Map(askew_map_boxes, "boxes", boxes, matrices, kFloat64, Arrangement::random(random))
                .output();
    const auto traits = [](const Array& quads, int64_t row) {
      const auto corner = [&](int64_t i) {
        return Complex(quads[8 * row + 2 * i], quads[8 * row + 2 * i + 1]);
      };
      const Complex centre = (corner(0) + corner(2)) / 2.0;
      const Complex top = corner(1) - corner(0);
      const Complex left = corner(3) - corner(0);
      const Complex side = std::abs(top) > std::abs(left) ? top : left;
      const double area = std::abs((std::conj(top) * left).imag());
      return Array::of(
          {5}, {centre.real(), centre.imag(), side.real(), side.imag(), area / std::abs(side)});
    };
    const Array got = reference::boxes_to_quads(boxes);
    for (int64_t row = 0; row < 40; ++row) {
      CHECK(is_close(traits(got, row), traits(want, row), 1e-12));
    }
  });
}

TEST_CASE("a matrix that cannot be used spoils only its own row") {
  const bool boxes = GENERATE(false, true);
  const Array given({4, boxes ? 5 : 2}, 1);
  Map map(boxes ? askew_map_boxes : askew_map_points, "shapes", given,
          Array::of({4, 3, 3}, {0, 0, 0, 0, 0, 0, 0, 0, 0,          //
                                1, 0, 0, 0, 1, 0, 0, 0, kInfinity,  //
                                1, 2, 0, 2, 4, 0, 0, 0, 1,          //
                                1, 0, 0, 0, 1, 0, 0, 0, 1}));
  map.options.inverse = GENERATE(0, 1);
  const Array got = map.output();
  for (int64_t i = 0; i < got.count(); ++i) {
    CHECK(std::isnan(got[i]) == (i / got.size(1) < 2 + map.options.inverse));
  }
}

TEST_CASE("bad arguments of a mapping are named, and nothing is written") {
  const Array identity = matrix({1, 0, 0, 0, 1, 0});
  Map map(askew_map_points, "points", Array({4, 2}), identity, kFloat32);
  CHECK(is_foretold_by_dry_run(map));
  map.reset();
  CHECK(refuses_other_shapes(map, "output"));
  const auto refused = [&](const char* name, const Dims& shape, askew_dtype dtype,
                           const char* words) {
    map.replace(name, shape, dtype);
    return refuses(map, {words});
  };
  CHECK(refused("points", {4, 3}, kFloat32, "points: expected [K,2] or [K,P,2], got [4,3]"));
  CHECK(refused("points", {4, 2}, ASKEW_DTYPE_INT32, "points: expected float32 or float64"));
  CHECK(refused("matrices", {2, 3, 3}, kFloat64, "[3,3], [1,3,3] or [4,3,3], got [2,3,3]"));
  CHECK(refused("matrices", {3, 3}, ASKEW_DTYPE_FLOAT16, "matrices: expected float32 or"));
  CHECK(refused("output", {4, 2}, kFloat64, "output: expected float32, got float64"));
  map.replace("points", make_view(map["output"], 0, {4, 2}));
  CHECK(refuses(map, {"output: expected no overlap with points"}));
  map.options.inverse = 2;
  CHECK(refuses(map, {"inverse"}));
  Map quads(askew_map_quads, "quads", Array({4, 2}), identity);
  CHECK(refuses(quads, {"quads: expected [K,4,2], got [4,2]"}));
  Map boxes(askew_map_boxes, "boxes", Array({5}), identity);
  CHECK(refuses(boxes, {"boxes: expected [K,5], got [5]"}));
}

// The matrices and the flags.
std::pair<Array, Array> fit(const Array& from, const Array& to, askew_dtype dtype = kFloat64,
                            Layout layout = Layout::kPlanar) {
  const Context context = make_device_context();
  const auto sources = DeviceTensor::input(from, dtype, layout);
  const auto targets = DeviceTensor::input(to, kFloat64, layout);
  const auto matrices = DeviceTensor::output({from.size(0), 3, 3}, kFloat64, layout);
  const auto valid = DeviceTensor::output({from.size(0)}, ASKEW_DTYPE_BOOL, layout);
  must(askew_similarity_transform(context.get(), sources.get(), targets.get(), matrices.get(),
                                  valid.get()));
  return {matrices.fetch(context), valid.fetch(context)};
}

TEST_CASE("similarities, by hand") {
  struct Case {
    std::vector<double> from, to, want;  // An invalid row wants nothing.
  };
  const std::vector<Case> cases = {
      {{0, 0, 1, 0}, {5, 6, 5, 8}, {0, -2, 5, 2, 0, 6}},
      {{0, 0, 1, 1, 2, 2}, {2, 2, 1, 1, 0, 0}, {-1, 0, 2, 0, -1, 2}},
      // The mirror would fit exactly. The best turn is none, at (8 - 2) / (8 + 2) of the size.
      {{2, 0, -2, 0, 0, 1, 0, -1}, {2, 0, -2, 0, 0, -1, 0, 1}, {0.6, 0, 0, 0, 0.6, 0}},
      {{1, 0, -1, 0, 0, 1, 0, -1}, {1, 0, -1, 0, 0, -1, 0, 1}, {}},  // Here it has no size.
      // Nor enough here, beside the whole set, whichever point comes last.
      {{1, 0, -1, 0, 0, 1, 0, -1, 0, 0}, {1 + 1e-12, 0, -1, 0, 0, -1, 0, 1, 0, 0}, {}},
      {{1e15, 0, 1e15 + 1, 0, 1e15, 1}, {0, 0, 1, 0, 0, 1}, {1, 0, -1e15, 0, 1, 0}},
      // The squares of these sizes, or of their ratio, do not fit.
      {{0, 0, 0x1p600, 0}, {0, 0, 0, 0x1p601}, {0, -2, 0, 2, 0, 0}},
      {{0, 0, 0x1p-600, 0}, {0, 0, 1, 0}, {0x1p600, 0, 0, 0, 0x1p600, 0}},
      {{0, 0, 0x1p600, 0}, {0, 0, 0x1p-600, 0}, {}},  // Nor does this scale itself.
      {{0.1, 0.7, 0.1, 0.7, 0.1, 0.7}, {0, 0, 1, 0, 0, 1}, {}},
      {{0, 0, 1, 0, 0, 1}, {0.1, 0.7, 0.1, 0.7, 0.1, 0.7}, {}},
      {{0, 0, 1, kNan}, {0, 0, 1, 1}, {}},
      {{0, 0, 1, 1}, {0, 0, kInfinity, 1}, {}},
      {{3, 4}, {5, 6}, {}},
      {{}, {}, {}},
  };
  for (const Case& each : cases) {
    CAPTURE(each.from, each.to);
    const Dims shape{1, std::ssize(each.from) / 2, 2};
    const auto [got, valid] = fit(Array::of(shape, each.from), Array::of(shape, each.to));
    const Array want = each.want.empty() ? Array({3, 3}) : matrix(each.want);
    CHECK(valid[0] == (each.want.empty() ? 0 : 1));
    for (int64_t i = 0; i < 9; ++i) {
      CHECK(std::abs(got[i] - want[i]) <= 1e-15 * std::max(1.0, std::abs(want[i])));
    }
  }
}

TEST_CASE("no shift, turn or scale improves a fitted similarity") {
  const askew_dtype dtype = GENERATE(kFloat32, kFloat64);
  for_each_trial(8, [&](Random& random) {
    const int64_t rows = random.pick({0, 2, 70});
    const int64_t points = random.pick({2, 5, 68});
    const Array from = rounded(random.reals({rows, points, 2}, 0, 9), dtype);
    const Array to = random.reals(random.one_in(2) ? from.shape() : Dims{points, 2}, 0, 9);
    const auto [matrices, valid] = fit(from, to, dtype, random.pick(kOutputLayouts));
    CHECK(is_identical(valid, Array({rows}, 1)));
    const Array mapped = reference::map_points(from, matrices, 0);
    for (int64_t row = 0; row < rows; ++row) {
      // The slopes of the squared error, by the shift and by the turn and scale.
      Complex by_shift;
      Complex by_factor;
      for (int64_t i = 2 * row * points; i < 2 * (row + 1) * points; i += 2) {
        const Complex error(mapped[i] - to[i % to.count()], mapped[i + 1] - to[i % to.count() + 1]);
        by_shift += error;
        by_factor += error * Complex(from[i], -from[i + 1]);
      }
      CHECK(std::abs(by_shift) + std::abs(by_factor) < 1e-10);
      CHECK(Complex(matrices[9 * row], matrices[9 * row + 3]) ==
            Complex(matrices[9 * row + 4], -matrices[9 * row + 1]));
    }
  });
}

TEST_CASE("bad arguments of a similarity are named, and nothing is written") {
  const Context context = make_device_context();
  Substitutes t;
  askew_tensor* const points = t.tensor({2, 5, 2}, kFloat32);
  askew_tensor* const matrices = t.tensor({2, 3, 3}, kFloat64);
  const auto call = [&](askew_tensor* from, askew_tensor* to, askew_tensor* output,
                        askew_tensor* valid = nullptr) {
    return askew_similarity_transform(context.get(), from, to, output, valid);
  };
  CHECK(is_refused(call(t.reshaped(points, {5, 2}), points, matrices),
                   "from_points: expected [M,P,2], got [5,2]"));
  CHECK(is_refused(call(points, t.reshaped(points, {2, 4, 2}), matrices),
                   "to_points: expected [2,5,2], got [2,4,2]"));
  CHECK(
      is_refused(call(points, t.reshaped(points, {4, 2}), matrices), "to_points: expected [5,2]"));
  CHECK(is_refused(call(points, t.retyped(points, ASKEW_DTYPE_INT32), matrices), "to_points"));
  CHECK(is_refused(call(points, t.on_another_device(points), matrices), "to_points"));
  CHECK(is_refused(call(points, points, t.retyped(matrices, kFloat32)), "matrices: expected"));
  CHECK(is_refused(call(points, points, t.overlapping(matrices, points)), "no overlap"));
  CHECK(is_refused(call(points, points, matrices, t.tensor({3}, ASKEW_DTYPE_BOOL)), "valid"));
  CHECK(t.are_untouched(context));
}

TEST_CASE("a heatmap needs a context on the CPU") {
  const Context context = make_device_context();
  Substitutes t;
  const askew_status status = askew_heatmap_to_quads(
      context.get(), t.tensor({4, 4}, kFloat32), nullptr, t.tensor({1, 4, 2}, kFloat32),
      t.tensor({1}, kFloat32), t.tensor({}, ASKEW_DTYPE_INT64));
  if (on_cpu()) {
    CHECK(succeeds(status));
  } else {
    CHECK(fails(status, ASKEW_ERROR_UNSUPPORTED, {"context: expected one on the CPU", "cuda:0"}));
    CHECK(t.are_untouched(context));
  }
}

}  // namespace
}  // namespace askew::test
