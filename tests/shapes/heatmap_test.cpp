// Heatmaps to quads, which only the CPU does.
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "reference/shapes.h"
#include "support/dtype.h"
#include "support/operation.h"
#include "support/small_stack.h"
#include "support/trials.h"

namespace askew::test {
namespace {

using Rows = std::vector<std::vector<double>>;  // Of eight coordinates and a score.

class Call : public Operation {
 public:
  explicit Call(const Array& map, int64_t capacity = 8, askew_dtype dtype = kFloat32,
                Layout layout = Layout::kPlanar)
      : Operation("heatmap_to_quads", dtype == kFloat64 ? kFloat64 : kFloat32, layout),
        heatmap_(DeviceTensor::input(map, dtype, layout)),
        count_(DeviceTensor::output({}, ASKEW_DTYPE_INT64)) {
    add_output("quads", Dims{capacity, 4, 2});
    add_output("scores", Dims{capacity});
  }

  [[nodiscard]] askew_status run(const Context& context) const override {
    return askew_heatmap_to_quads(context.get(), heatmap != nullptr ? heatmap : heatmap_.get(),
                                  &options, (*this)["quads"], (*this)["scores"],
                                  count != nullptr ? count : count_.get());
  }

  // Runs the call, and checks its padding.
  Rows found() {
    const Context context = make_cpu_context(1);
    const Results all = results(context);
    counted = static_cast<int64_t>(count_.fetch(context)[0]);
    Rows rows;
    for (int64_t i = 0; i < all.at("scores").count(); ++i) {
      std::vector row(all.at("quads").begin() + 8 * i, all.at("quads").begin() + 8 * i + 8);
      row.push_back(all.at("scores")[i]);
      if (i < counted) rows.push_back(row);
      if (i >= counted && row != std::vector(9, 0.0)) FAIL("row " << i << " is not zeros");
    }
    return rows;
  }

  askew_heatmap_options options = ASKEW_HEATMAP_OPTIONS_INIT;
  askew_tensor* heatmap = nullptr;  // These two replace the call's own.
  askew_tensor* count = nullptr;
  int64_t counted = 0;

 private:
  DeviceTensor heatmap_;
  DeviceTensor count_;
};

void paint(Array& map, int64_t left, int64_t top, int64_t right, int64_t bottom, double value) {
  for (int64_t y = top; y < bottom; ++y) {
    std::fill_n(&map[y * map.size(1) + left], right - left, value);
  }
}

std::vector<double> upright(double left, double top, double right, double bottom, double score) {
  return {left, top, right, top, right, bottom, left, bottom, score};
}

// With no dilation, unclipping or limit.
void make_plain(askew_heatmap_options& options) {
  options = {sizeof(options), 0.3, -kInfinity, 0, 0, 0, 10, -1, 0};
}

Verdict are_near(const Rows& got, const Rows& want, double tolerance = 1e-6) {
  if (got.size() != want.size()) {
    return {false, std::to_string(got.size()) + " quads, not " + std::to_string(want.size())};
  }
  for (size_t i = 0; i < got.size(); ++i) {
    const auto corners = [](const auto& row) {
      return Array::of({8}, {row.begin(), row.end() - 1});
    };
    Verdict verdict = is_close(corners(got[i]), corners(want[i]), tolerance);
    if (verdict) verdict = is_close(Array({}, got[i][8]), Array({}, want[i][8]), tolerance);
    if (!verdict) return {false, "quad " + std::to_string(i) + ": " + verdict.detail};
  }
  return {};
}

TEST_CASE("one bar, by hand") {
  Array map({30, 90});
  paint(map, 50, 10, 80, 20, 1);
  Call call(map);
  // The sides move by 1.6 * 300 / 80. The score takes in the row and column that dilation adds.
  CHECK(are_near(call.found(), {upright(44, 4, 86, 26, 300.0 / (31 * 11))}));
  call.options.unclip = 4;
  CHECK(are_near(call.found(), {upright(35, 0, 90, 30, 300.0 / (31 * 11))}));
  call.options.unclip = std::numeric_limits<double>::max();
  CHECK(are_near(call.found(), {upright(0, 0, 90, 30, 300.0 / (31 * 11))}));
  make_plain(call.options);
  CHECK(are_near(call.found(), {upright(50.5, 10.5, 79.5, 19.5, 1)}));
}

TEST_CASE("each limit admits what equals it, but the threshold does not") {
  Array map({20, 20});
  paint(map, 4, 4, 13, 9, 0.75);
  Call call(map);
  const auto passes = [&](double askew_heatmap_options::* field, double value) {
    make_plain(call.options);
    call.options.unclip = 0.75;  // The rectangle of 8 by 4 grows by 2.
    call.options.*field = value;
    return call.found().size() == 1;
  };
  using Options = askew_heatmap_options;
  CHECK((passes(&Options::threshold, 0.749) && !passes(&Options::threshold, 0.75)));
  CHECK((passes(&Options::box_threshold, 0.75) && !passes(&Options::box_threshold, 0.751)));
  CHECK((passes(&Options::min_side, 4) && !passes(&Options::min_side, 4.001)));
  CHECK((passes(&Options::min_unclipped_side, 6) && !passes(&Options::min_unclipped_side, 6.001)));
  call.options.min_unclipped_side = -1;
  call.options.min_side = 4;
  CHECK(call.found().size() == 1);
  call.options.unclip = 0.7;
  CHECK(call.found().empty());

  // As a float32, 0.3 is a little more.
  Call level(Array({9, 9}, 0.3));
  make_plain(level.options);
  CHECK(level.found().empty());
}

TEST_CASE("corners connect, holes are ignored, and islands are regions of their own") {
  Array map({9, 140});
  paint(map, 0, 0, 9, 9, 1);
  paint(map, 1, 1, 8, 8, 0);
  paint(map, 4, 4, 5, 5, 1);
  for (int64_t i = 0; i < 3; ++i) paint(map, 63 + i, i, 64 + i, i + 1, 1);
  Call call(map);
  make_plain(call.options);
  CHECK(are_near(call.found(), {upright(0.5, 0.5, 8.5, 8.5, 33.0 / 81),
                                upright(4.5, 4.5, 4.5, 4.5, 1),
                                {63.5, 0.5, 65.5, 2.5, 65.5, 2.5, 63.5, 0.5, 1}}));
}

TEST_CASE("NaN is background, and a huge pixel changes no other region's score") {
  Array map({5, 400}, kNan);
  paint(map, 0, 0, 5, 5, GENERATE(1e30, kInfinity));
  paint(map, 10, 0, 390, 5, 1);
  paint(map, 100, 1, 195, 3, kNan);
  Call call(map);
  make_plain(call.options);
  const Rows found = call.found();
  REQUIRE(found.size() == 2);
  CHECK(found[0][8] > 9e29);
  CHECK(are_near({found[1]}, {upright(10.5, 0.5, 389.5, 4.5, 0.9)}));
}

TEST_CASE("quads come in reading order, and the worst are dropped") {
  Array map({40, 40});
  // The first three are one line, as each is less than 10 below the last.
  const Rows all = {upright(0.5, 18.5, 2.5, 20.5, 0.625), upright(10.5, 0.5, 12.5, 2.5, 0.5),
                    upright(20.5, 9.5, 22.5, 11.5, 0.625), upright(5.5, 28.5, 7.5, 30.5, 1)};
  for (const auto& row : all) {
    const auto x = static_cast<int64_t>(row[0]);
    const auto y = static_cast<int64_t>(row[1]);
    paint(map, x, y, x + 3, y + 3, row[8]);
  }
  Call call(map);
  make_plain(call.options);
  CHECK(call.found() == all);
  call.options.line_gap = 9;
  CHECK(call.found() == Rows{all[1], all[2], all[0], all[3]});
  call.options.max_candidates = 2;
  CHECK(call.found() == Rows{all[2], all[3]});
  CHECK(call.counted == 2);
  for (const int64_t capacity : {0, 1}) {
    Call small(map, capacity);
    make_plain(small.options);
    CHECK(small.found() == Rows(all.end() - capacity, all.end()));
    CHECK(small.counted == 4);
  }
}

// Bars at any angle, some of which cross or leave the map, in noise that may light specks.
Array random_map(const Dims& shape, Random& random) {
  Array map = random.reals(shape, 0, random.pick({0.3, 0.31, 0.33, 0.5}));
  for (int64_t bars = random.integer(0, 6); bars > 0; --bars) {
    const double x = random.real(0, static_cast<double>(shape[1]));
    const double y = random.real(0, static_cast<double>(shape[0]));
    const double angle = random.one_in(3) ? 0 : random.real(-2, 2);
    const double reach = random.pick({4.0, 15.0, 120.0});
    const double thickness = random.real(0.5, 5);
    for (int64_t i = 0; i < map.count(); ++i) {
      const int64_t row = i / shape[1];
      const double dx = static_cast<double>(i % shape[1]) - x;
      const double dy = static_cast<double>(row) - y;
      const bool inside = std::abs(dx * std::cos(angle) + dy * std::sin(angle)) < reach &&
                          std::abs(dy * std::cos(angle) - dx * std::sin(angle)) < thickness;
      if (inside) map[i] = random.one_in(50) ? kNan : random.real(0.6, 1);
    }
  }
  return map;
}

// Any order that rounding cannot change.
Rows sorted(Rows rows) {
  std::ranges::sort(rows, {}, [](const std::vector<double>& row) {
    double key = 0;
    for (size_t i = 0; i < 9; ++i) key += row[i] * std::sqrt(static_cast<double>(i) + 1.5);
    return key;
  });
  return rows;
}

TEST_CASE("random maps of every type and layout") {
  for_each_trial(80, [&](Random& random) {
    const auto dtype = random.pick<askew_dtype>(
        {kFloat32, kFloat32, kFloat64, ASKEW_DTYPE_FLOAT16, ASKEW_DTYPE_BFLOAT16});
    const Dims shape{random.pick({1, 7, 24, 45}), random.pick({1, 13, 63, 64, 65, 128, 331})};
    const Array map = rounded(random_map(shape, random), dtype);
    const reference::HeatmapSettings settings{.threshold = 0.296875,
                                              .box_threshold = random.real(0, 0.5),
                                              .unclip = random.pick({0.0, 1.6}),
                                              .min_side = random.pick({0.0, 1.0, 3.0}),
                                              .min_unclipped_side = random.pick({0.0, 5.0}),
                                              .dilate = random.one_in(2)};
    const Array table = reference::heatmap_to_quads(map, settings);
    Rows want;
    for (auto row = table.begin(); row != table.end(); row += 9) want.emplace_back(row, row + 9);

    Call call(map, table.size(0) + 1, dtype,
              random.one_in(2) ? Layout::kPlanar : random.pick(kOutputLayouts));
    call.options = {sizeof(call.options),
                    settings.threshold,
                    settings.box_threshold,
                    settings.unclip,
                    settings.min_side,
                    settings.min_unclipped_side,
                    10,
                    -1,
                    settings.dilate ? 1 : 0};
    CHECK(call.explain(are_near(sorted(call.found()), sorted(want))));
  });
}

TEST_CASE("the shape query has room for the most crowded map, and the best of a crowd are kept") {
  const int64_t dilate = GENERATE(0, 1);
  const int64_t pitch = 2 + dilate;
  Array map({50 * pitch + 1, 64 * pitch + 1});
  Random random(1);
  for (int64_t y = 0; y < map.size(0); y += pitch) {
    for (int64_t x = 0; x < map.size(1); x += pitch) {
      paint(map, x, y, x + 1, y + 1, random.real(0.5, 1));
    }
  }
  constexpr int64_t kCrowd = int64_t{51} * 65;
  Call call(map, kCrowd);
  make_plain(call.options);
  call.options.dilate = dilate;
  const askew_shape shape = to_shape(map.shape());
  askew_shape room{};
  must(askew_heatmap_to_quads_output_shape(&shape, &call.options, &room));
  CHECK(to_dims(room) == Dims{kCrowd, 4, 2});
  Rows all = call.found();
  REQUIRE(std::ssize(all) == kCrowd);

  must(askew_heatmap_to_quads_output_shape(&shape, nullptr, &room));
  CHECK(to_dims(room) == Dims{1000, 4, 2});
  call.options.max_candidates = 20;
  std::ranges::sort(all, {}, [](const auto& row) { return -row[8]; });
  all.resize(20);
  CHECK(sorted(call.found()) == sorted(all));
}

TEST_CASE("empty and full maps") {
  for (const Dims& shape : {Dims{0, 0}, Dims{0, 9}, Dims{9, 0}, Dims{9, 9}}) {
    CHECK(Call(Array(shape)).found().empty());
  }
  Call call(Array({1, 1}, 1));
  const auto one = DeviceTensor::input(Array({1}, 1), kFloat32);
  const Tensor endless = make_view(one.get(), 0, {int64_t{1} << 60, 0}, {0, 0});
  call.heatmap = endless.get();
  CHECK(call.found().empty());
  const Tensor full = make_view(one.get(), 0, {3, 40'000}, {0, 0});
  call.heatmap = full.get();
  make_plain(call.options);
  CHECK(call.found() == Rows{upright(0.5, 0.5, 39'999.5, 2.5, 1)});
  CHECK(Call(Array({70, 128}, 1)).found() == Rows{upright(0, 0, 128, 70, 1)});
}

TEST_CASE("nested rings each get the mean of all that they enclose") {
  constexpr int64_t kSide = 601;
  Array map({kSide, kSide});
  for (int64_t i = 0; i < map.count(); ++i) {
    const int64_t ring = std::max(std::abs(i / kSide - kSide / 2), std::abs(i % kSide - kSide / 2));
    map[i] = ring % 2 == 0 ? 1 : 0;
  }
  Call call(map, 200);
  make_plain(call.options);
  Rows want;
  for (int ring = 300; ring >= 0; ring -= 2) {
    // The lit rings have 1, 16, 32, ... pixels.
    const double r = ring;
    want.push_back(upright(300.5 - r, 300.5 - r, 300.5 + r, 300.5 + r,
                           (1 + 2 * r * (r + 2)) / std::pow(2 * r + 1, 2)));
  }
  CHECK(are_near(call.found(), want));
}

TEST_CASE("a heatmap's quads depend on neither threads nor scratch limits") {
  Random random(2);
  Call call(random.reals({700, 700}, 0, 0.32), 300);
  call.options.box_threshold = 0;
  REQUIRE(call.found().size() == 300);
  CHECK(is_the_same_on(call, {2, 3}));
  CHECK(is_the_same_on_host_loops(call));
  CHECK(honours_scratch_limits(call, std::nullopt));
  CHECK(is_foretold_by_dry_run(call));
  askew_status status = ASKEW_ERROR_INTERNAL;
  run_on_small_stack([&] { status = call.run(make_cpu_context(1)); });
  CHECK(status == ASKEW_OK);
}

TEST_CASE("bad arguments for a heatmap are named, and nothing is written") {
  using Options = askew_heatmap_options;
  Call call(Array({6, 6}, 1), 3);
  const std::vector<std::pair<double Options::*, std::string>> fields = {
      {&Options::threshold, "threshold"},
      {&Options::box_threshold, "box_threshold"},
      {&Options::unclip, "unclip"},
      {&Options::min_side, "min_side"},
      {&Options::min_unclipped_side, "min_unclipped_side"},
      {&Options::line_gap, "line_gap"}};
  for (const auto& [field, name] : fields) {
    for (const double value : {kNan, -2.0, kInfinity}) {
      if (name.ends_with("threshold") && !std::isnan(value)) continue;
      call.options.*field = value;
      CHECK(refuses(call, {name + ": expected a"}));
      call.options = ASKEW_HEATMAP_OPTIONS_INIT;
    }
  }
  call.options.max_candidates = -2;
  CHECK(refuses(call, {"max_candidates: expected at least -1, got -2"}));
  call.options.dilate = 2;
  CHECK(refuses(call, {"dilate"}));
  call.options = ASKEW_HEATMAP_OPTIONS_INIT;

  CHECK(refuses_unfit_tensors(call));
  CHECK(refuses_other_shapes(call, "scores"));
  call.replace("quads", {3, 8});
  CHECK(refuses(call, {"quads: expected [capacity,4,2], got [3,8]"}));
  const auto refused = [&](askew_tensor*& argument, const Tensor& tensor, const char* words) {
    argument = tensor.get();
    Verdict verdict = refuses(call, {words});
    argument = nullptr;
    return verdict;
  };
  const Context context = make_cpu_context(1);
  const Tensor cube = make_tensor(context, kFloat32, {1, 6, 6});
  CHECK(refused(call.heatmap, cube, "heatmap: expected [H,W], got [1,6,6]"));
  CHECK(refused(call.heatmap, make_view(cube.get(), 0, {1 << 16, 1 << 16}, {0, 0}), "at most"));
  CHECK(refused(call.heatmap, make_tensor(context, ASKEW_DTYPE_UINT8, {6, 6}), "got uint8"));
  CHECK(refused(call.heatmap, make_view(call["quads"], 0, {3, 8}), "no overlap with heatmap"));
  CHECK(refused(call.count, make_tensor(context, ASKEW_DTYPE_INT64, {2}), "count: expected []"));
  CHECK(refused(call.count, make_tensor(context, kFloat32, {}), "count: expected int64"));
}

}  // namespace
}  // namespace askew::test
