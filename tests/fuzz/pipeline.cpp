// The target of the operators that lead from a photo to a model's tensor, and back.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numeric>
#include <string>
#include <vector>

#include "fuzz/targets.h"
#include "fuzz/trial.h"
#include "reference/resize.h"
#include "reference/shapes.h"
#include "support/dtype.h"
#include "warp/accuracy.h"
#include "warp/cases.h"

namespace askew::test::fuzz {
namespace {

using reference::Resize;

int64_t random_side(int64_t most, Random& random) {
  return random.integer(1, random.pick<int64_t>({3, 12, most}));
}

Resize random_resize(Random& random) {
  Resize resize{random_side(20, random), random_side(150, random),
                random.pick(warp::kInterpolations)};
  resize.antialias = resize.interpolation != ASKEW_INTERPOLATION_NEAREST && random.one_in(2);
  return resize;
}

bool is_hazard(double value) { return !(std::abs(value) < 1e3); }

// Whether an input that is huge or not finite lies among as many taps as an output has, to either
// side.
bool is_near_hazard(const Array& input, const Resize& resize, int64_t index) {
  const auto near = [&](int64_t at, int64_t from, int64_t to) {
    const int64_t taps = resize.antialias ? 4 * ((from + to - 1) / to) + 1 : 4;
    const int64_t centre = (2 * at + 1) * from / (2 * to);
    return std::array{std::max<int64_t>(centre - taps, 0), std::min(centre + taps + 1, from)};
  };
  const auto rows = near(index / resize.width % resize.height, input.size(2), resize.height);
  const auto columns = near(index % resize.width, input.size(3), resize.width);
  for (int64_t y = rows[0]; y < rows[1]; ++y) {
    for (int64_t x = columns[0]; x < columns[1]; ++x) {
      if (is_hazard(input(0, index / resize.width / resize.height, y, x))) return true;
    }
  }
  return false;
}

bool fuzz_resize(Random& random) {
  const warp::Format format{
      random.one_in(2) ? random.pick({kUint8, kFloat32}) : random.pick(warp::kImageDtypes),
      random.pick(warp::kPlainLayouts)};
  Trial t("resize", format.dtype, random);
  Resize resize = random_resize(random);
  const Dims shape = {random.pick({0, 1, 1, 1, 1, 1, 2}), random.pick({1, 1, 2, 3, 3, 4, 5, 17}),
                      random_side(40, random), random_side(300, random)};
  Array input = random_pixels(shape, format, random);
  askew_resize_options options = {sizeof options,
                                  {resize.height, resize.width},
                                  resize.interpolation,
                                  format.layout,
                                  resize.antialias ? 1 : 0};
  t.stretch(options.size);
  t.corrupt(options.interpolation, options.layout, options.antialias);
  const Form form{.order = format.layout == ASKEW_LAYOUT_NHWC ? Dims{0, 2, 3, 1} : Dims{}};
  const askew_shape size = form.of(shape);
  if (t.fits([&](askew_shape* answer) {
        return askew_resize_output_shape(&size, &options, answer);
      })) {
    resize.height = options.size[0];
    resize.width = options.size[1];
  }
  t.data("input", input, form);
  t.output("output", Dims{shape[0], shape[1], resize.height, resize.width}, form);
  const auto call = [&](askew_context* context) {
    return askew_resize(context, t["input"], &options, t["output"]);
  };
  if (!t.accepts(options, call)) return false;
  const std::optional<warp::CodeRange> codes = format.codes();
  const auto reference = [&] {
    Array want = resize.forward(input);
    for (double& value : want) value = codes ? std::clamp(value, codes->low, codes->high) : value;
    return Results{{"output", want}};
  };
  const Array& got = t.got()["output"];
  Array marks = input;
  for (double& mark : marks) mark = is_hazard(mark) ? 1 : 0;
  const Array shares = t.has_hazard_in(input) ? resize.forward(marks) : Array(got.shape());
  const auto limit = [&](auto /*name*/, int64_t i, double usual) {
    if (resize.interpolation == ASKEW_INTERPOLATION_NEAREST) return 0.0;
    if (codes) return warp::kUnderOneCode;
    // Rounding may or may not leave a trace of a weight that should be 0.
    const bool is_open = std::isnan(got[i]) || std::abs(shares[i]) < 1e-14;
    return is_open && t.has_hazard_in(input) && is_near_hazard(input, resize, i) ? kUnspecified
                                                                                 : usual;
  };
  t.expect({.reference = reference, .tolerance = warp::tolerance(t.dtype()), .limit = limit});
  return true;
}

bool fuzz_image_to_tensor(Random& random) {
  Trial t("image_to_tensor", random_float(random), random);
  const int64_t channels = random.pick({1, 2, 3, 3, 3, 4, 5});
  reference::ImageToTensor problem{random_resize(random),
                                   static_cast<askew_fit>(random.integer(1, 3)),
                                   channels >= 3 && random.one_in(2)};
  const auto list = [&](double low, double high) {
    const Array values = random.reals({random.pick<int64_t>({0, 1, channels})}, low, high);
    return std::vector(values.begin(), values.end());
  };
  std::vector<double> mean = list(-20, 200);
  std::vector<double> deviation = list(0.5, 130);
  std::vector<double> fill = list(0, 255);
  t.stretch(mean, deviation, fill);
  Resize& resize = problem.resize;
  askew_image_to_tensor_options options = {sizeof options,
                                           {resize.height, resize.width},
                                           problem.fit,
                                           resize.interpolation,
                                           resize.antialias ? 1 : 0,
                                           problem.swap_rb ? 1 : 0,
                                           std::ssize(mean),
                                           std::ssize(deviation),
                                           std::ssize(fill),
                                           mean.data(),
                                           deviation.data(),
                                           fill.data()};
  t.stretch(options.size);
  t.corrupt(options.fit, options.interpolation, options.antialias, options.swap_rb,
            options.mean_count, options.std_count, options.fill_count);
  const Form form{kUint8, {1, 2, 0}};
  Array image = warp::random_pixels({channels, random_side(40, random), random_side(300, random)},
                                    {kUint8}, random);
  const askew_shape size = form.of(image.shape());
  if (t.fits([&](askew_shape* answer) {
        return askew_image_to_tensor_output_shape(&size, &options, answer);
      })) {
    resize.height = options.size[0];
    resize.width = options.size[1];
  }
  t.table("image", image, form);
  t.output("output", Dims{channels, resize.height, resize.width});
  t.output("matrix", Dims{3, 3}, optional({kFloat64}));
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    return askew_image_to_tensor(context, t["image"], &options, t["output"], t["matrix"]);
  });
  if (!accepted) return false;
  for (int64_t c = 0; c < channels; ++c) {
    problem.mean.push_back(reference::warp::for_channel(mean, c, 0));
    problem.std.push_back(reference::warp::for_channel(deviation, c, 1));
    problem.fill.push_back(reference::warp::for_channel(fill, c, 0));
  }
  const Array want = problem.forward(
      Array::of({1, channels, image.size(1), image.size(2)}, {image.begin(), image.end()}));
  Array matrix({3, 3});
  const askew_shape given = form.of(image.shape());
  must(askew_image_to_tensor_matrix(&given, &options, &matrix[0]));
  const auto limit = [&](std::string_view name, int64_t i, double usual) {
    if (name == "matrix") return usual;
    const double scale = problem.std.at(static_cast<size_t>(i / resize.height / resize.width));
    return warp::kUnderOneCode / std::abs(scale) +
           rounding_of(want[i], t.dtype() == kFloat64 ? kFloat32 : t.dtype());
  };
  t.expect(
      {.reference = [&] { return Results{{"output", want}, {"matrix", matrix}}; }, .limit = limit});
  return true;
}

// Noise, with some bright bars at any angle.
Array random_heatmap(Random& random) {
  const Dims shape = {random.integer(0, 30), random.integer(0, random.pick({20, 70, 140}))};
  Array map = random.reals(shape, 0, random.pick({0.2, 0.31, 0.35, 0.5, 1.0}));
  for (int64_t bars = random.integer(0, 4); bars > 0 && map.count() > 0; --bars) {
    const std::complex centre(random.real(0, static_cast<double>(shape[1])),
                              random.real(0, static_cast<double>(shape[0])));
    const auto turn = std::polar(1.0, random.one_in(2) ? 0 : random.real(0, 3.2));
    const std::array half = {random.real(1, 30), random.real(0.5, 5)};
    for (int64_t i = 0; i < map.count(); ++i) {
      const int64_t row = i / shape[1];
      const auto at =
          (std::complex(static_cast<double>(i % shape[1]), static_cast<double>(row)) - centre) *
          turn;
      if (std::abs(at.real()) < half[0] && std::abs(at.imag()) < half[1])
        map[i] = random.real(0.6, 1);
    }
  }
  return map;
}

bool fuzz_heatmap(Random& random) {
  Trial t("heatmap_to_quads", random_float(random), random);
  askew_heatmap_options options = ASKEW_HEATMAP_OPTIONS_INIT;
  options.box_threshold = random.real(0, 0.7);
  options.unclip = random.pick({0.0, 1.6, 1.6});
  options.min_side = random.pick({0.0, 1.0, 3.0});
  options.min_unclipped_side = random.pick({-1.0, 0.0, 5.0});
  options.max_candidates = random.pick({-1, 0, 2, 1000, 1000});
  options.dilate = random.integer(0, 1);
  t.stretch(options.threshold, options.box_threshold, options.unclip, options.min_side,
            options.min_unclipped_side, options.line_gap, options.max_candidates);
  t.corrupt(options.dilate);
  Array map = random_heatmap(random);
  const int64_t capacity = random.pick({0, 1, 3, 600, 600});
  const Form form{random.pick({kFloat32, kFloat64})};
  t.data("heatmap", map);
  t.output("quads", Dims{capacity, 4, 2}, form);
  t.output("scores", Dims{capacity}, form);
  t.output("count", random.one_in(2) ? Dims{} : Dims{1}, {ASKEW_DTYPE_INT64});
  if (!on_cpu()) t.must_be_refused();
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    return askew_heatmap_to_quads(context, t["heatmap"], &options, t["quads"], t["scores"],
                                  t["count"]);
  });
  if (!accepted) return false;
  // A score's sum may overflow, and that changes which quads are kept.
  const auto is_huge = [](double value) { return std::isfinite(value) && std::abs(value) > 1e36; };
  if (std::any_of(map.begin(), map.end(), is_huge) && t.dtype() != kFloat64) return true;
  const Array table = reference::heatmap_to_quads(
      map, {rounded(Array({1}, options.threshold), t.dtype() == kFloat64 ? kFloat64 : kFloat32)[0],
            options.box_threshold, options.unclip, options.min_side,
            options.min_unclipped_side < 0 ? options.min_side + 2 : options.min_unclipped_side,
            options.dilate != 0});
  const int64_t total =
      options.max_candidates < 0 ? table.size(0) : std::min(table.size(0), options.max_candidates);
  t.require({t.got()["count"][0] == static_cast<double>(total),
             "the count should be " + std::to_string(total)});
  if (options.unclip > 1e6) return true;  // Rounding then decides where a tilted corner is clamped.

  // The reference does not sort. So each quad is paired with the nearest of those that it found.
  const Array& quads = t.got()["quads"];
  Results want = {{"quads", Array(quads.shape())}, {"scores", Array({capacity})}};
  std::vector<int64_t> left(static_cast<size_t>(table.size(0)));
  std::iota(left.begin(), left.end(), 0);
  double worst = kInfinity;
  for (int64_t row = 0; row < std::min(total, capacity); ++row) {
    const auto distance = [&](int64_t other) {
      double sum = std::fmin(std::abs(t.got()["scores"][row] - table[9 * other + 8]), 1e-3);
      for (int64_t i = 0; i < 8; ++i) sum += std::abs(quads[8 * row + i] - table[9 * other + i]);
      return sum;
    };
    const auto found = std::min_element(
        left.begin(), left.end(), [&](int64_t a, int64_t b) { return distance(a) < distance(b); });
    std::copy_n(table.begin() + 9 * *found, 8, want["quads"].begin() + 8 * row);
    worst = std::min(worst, want["scores"][row] = table[9 * *found + 8]);
    left.erase(found);
  }
  for (const int64_t row : left) {
    t.require({table[9 * row + 8] <= worst + 1e-5 * std::abs(worst), "a better quad was dropped"});
  }
  t.got().erase("count");
  t.expect({.reference = [&] { return want; }, .tolerance = 1e-5, .is_literal = true});
  return true;
}

bool fuzz_mapping(Random& random) {
  enum Kind : uint8_t { kPoints, kQuads, kBoxes };
  const Kind kind = random.pick({kPoints, kQuads, kBoxes});
  Trial t("mapping of kind " + std::to_string(kind), random.pick({kFloat32, kFloat64}), random);
  askew_map_options options = {sizeof options, random.pick({0, 1}), random.pick({0, 1})};
  t.corrupt(options.inverse, options.on_edges);
  const int64_t rows = random.integer(0, random.pick({3, 40}));
  Array shapes = random.reals(
      kind == kBoxes ? Dims{rows, 5} : Dims{rows, kind == kQuads ? 4 : random.integer(0, 9), 2}, 0,
      50);
  sprinkle(shapes, random);
  std::vector<warp::Matrix> list(static_cast<size_t>(random.one_in(2) ? 1 : rows));
  for (warp::Matrix& each : list) each = warp::random_matrix({50, 50}, {50, 50}, random);
  Array matrices = warp::stack_matrices(list);
  if (random.one_in(2)) make_matrices_wild(matrices, random);
  t.table("shapes", shapes);
  t.table("matrices", matrices, {random.pick({kFloat32, kFloat64})});
  t.output("output", shapes.shape());
  const auto function = std::array{askew_map_points, askew_map_quads, askew_map_boxes}.at(kind);
  const auto call = [&](askew_context* context) {
    return function(context, t["shapes"], t["matrices"], &options, t["output"]);
  };
  if (!t.accepts(options, call)) return false;

  // Of a box only the centre is compared. Its sides follow from a choice between two near equals.
  const int64_t step = kind == kBoxes ? 5 : 2;
  const auto results_of = [&](const Array& moved) {
    Array want(shapes.shape());
    for (int64_t i = 0; i < want.count(); i += step) {
      warp::Matrix a = warp::matrix_at(moved, i / (want.count() / moved.size(0)));
      if (options.inverse != 0)
        a = reference::warp::is_invertible(a) ? warp::inverse(a) : warp::Matrix{};
      const double half = kind != kPoints || options.on_edges != 0 ? 0.5 : 0;
      const warp::Point p = warp::project(reference::warp::is_finite(a) ? a : warp::Matrix{},
                                          warp::Point{shapes[i] - half, shapes[i + 1] - half});
      want[i] = p.x + half;
      want[i + 1] = p.y + half;
    }
    return Results{{"output", want}};
  };
  t.expect({.reference = [&] { return results_of(matrices); },
            .tolerance = t.dtype() == kFloat32 ? 1e-6 : 1e-12,
            .limit = [&](auto /*name*/, int64_t i,
                         double usual) { return i % step < 2 ? usual : kUnspecified; },
            .nudged = [&](int way) { return results_of(jittered(matrices, way)); }});
  return true;
}

bool fuzz_similarity(Random& random) {
  Trial t("similarity_transform", random.pick({kFloat32, kFloat64}), random);
  const int64_t rows = random.integer(0, 4);
  const int64_t count = random.integer(1, random.pick({2, 5, 70}));
  std::array<Array, 2> sets = {Array({rows, count, 2}),
                               Array(random.one_in(2) ? Dims{count, 2} : Dims{rows, count, 2})};
  for (Array& set : sets) {
    const double unit = random.pick({1.0, 1.0, 1.0, 1e-30, 1e30, 1e-140, 1e140});
    const double origin = random.pick({0.0, 0.0, 1e5});
    const double steps = random.pick({1.0, 1e6});
    for (double& value : set)
      value = (std::round(random.real(-2, 2) * steps) / steps + origin) * unit;
    if (set.count() > 0 && random.one_in(8))
      set[random.integer(0, set.count() - 1)] = random.pick({kNan, kInfinity});
  }
  t.table("from_points", sets[0]);
  t.table("to_points", sets[1]);
  t.output("matrices", Dims{rows, 3, 3}, {kFloat64});
  t.output("valid", Dims{rows}, optional({ASKEW_DTYPE_BOOL}));
  const bool accepted = t.accepts([&](askew_context* context) {
    return askew_similarity_transform(context, t["from_points"], t["to_points"], t["matrices"],
                                      t["valid"]);
  });
  if (!accepted) return false;

  // As complex numbers, the best map is to = factor * from + shift.
  using Complex = std::complex<long double>;
  Results want = {{"matrices", Array({rows, 3, 3})}, {"valid", Array({rows})}};
  Array limits({rows, 3, 3});
  for (int64_t row = 0; row < rows; ++row) {
    const auto point = [&](size_t set, int64_t i) {
      const int64_t at = 2 * (row * count + i) % sets.at(set).count();
      return Complex(sets.at(set)[at], sets.at(set)[at + 1]);
    };
    std::array<Complex, 2> means{};
    for (int64_t i = 0; i < 2 * count; ++i) {
      const auto set = static_cast<size_t>(i % 2);
      means.at(set) += (point(set, i / 2) - point(set, 0)) / static_cast<long double>(count);
    }
    Complex product;
    std::array<long double, 2> squares{};
    for (int64_t i = 0; i < count; ++i) {
      const Complex from = point(0, i) - point(0, 0) - means[0];
      const Complex to = point(1, i) - point(1, 0) - means[1];
      product += std::conj(from) * to;
      squares = {squares[0] + std::norm(from), squares[1] + std::norm(to)};
    }
    const Complex factor = product / squares[0];
    const long double ratio = std::sqrt(squares[1] / squares[0]);
    if (!(std::abs(factor) > 1e-9L * ratio)) continue;
    const Complex shift = means[1] + point(1, 0) - factor * (means[0] + point(0, 0));
    const std::array entries = {factor.real(), -factor.imag(), shift.real(),
                                factor.imag(), factor.real(),  shift.imag(),
                                0.0L,          0.0L,           1.0L};
    std::transform(entries.begin(), entries.end(), want["matrices"].begin() + 9 * row,
                   [](long double entry) { return static_cast<double>(entry); });
    want["valid"][row] = 1;
    const long double reach =
        ratio * (std::abs(point(0, 0)) + std::sqrt(squares[0])) + std::abs(point(1, 0));
    for (int64_t i = 0; i < 6; ++i)
      limits[9 * row + i] = 1e-9 * static_cast<double>(i % 3 == 2 ? reach : ratio);
  }
  t.expect({.reference = [&] { return want; },
            .limit = [&](std::string_view name, int64_t i,
                         double usual) { return name == "valid" ? usual : limits[i]; }});
  return true;
}

}  // namespace

bool fuzz_pipeline(Random& random) {
  return random.pick({fuzz_resize, fuzz_resize, fuzz_image_to_tensor, fuzz_heatmap, fuzz_mapping,
                      fuzz_similarity})(random);
}

}  // namespace askew::test::fuzz
