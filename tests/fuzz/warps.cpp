#include "fuzz/warps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "fuzz/targets.h"
#include "fuzz/trial.h"
#include "warp/accuracy.h"
#include "warp/call.h"
#include "warp/crop_call.h"

namespace askew::test::fuzz {
namespace {

using namespace warp;

// Passes a list of indices, of which one is now and then out of range.
void pass_indices(Trial& t, const std::string& name, std::optional<Array>& indices,
                  askew_dtype dtype, int64_t count, Random& random) {
  if (!indices) return;
  if (indices->count() > 0 && random.one_in(20)) {
    const double far = dtype == ASKEW_DTYPE_INT64 ? 0x1p32 : 0x1p31 - 1;
    (*indices)[random.integer(0, indices->count() - 1)] =
        random.pick({-1.0, static_cast<double>(count), far, -0x1p31});
  }
  t.table(name, indices, {dtype});
  if (!are_indices(*indices, 1, count)) t.must_be_refused();
}

void make_quads_wild(Array& quads, Random& random) {
  const int64_t way = random.integer(0, 3);
  const double size = random.pick({1e-9, 1e-3, 0.1, 1e2, 1e4, 3e5, 0x1p24 - 32});
  for (double& value : quads) {
    if (way == 0) value *= size;
    if (way == 1) value += size;
    if (way == 2) value = std::round(value / 8) * 8;
  }
  sprinkle(quads, random);
}

// How far from its true place a point may be read.
double point_error(askew_dtype dtype) { return dtype == kFloat64 ? 0x1p-20 : kPointError; }

Point nudge(int way, double error) {
  const double length = way < 8 ? error : error / 16;
  const int cell = way % 8 + (way % 8 >= 4 ? 1 : 0);  // Of a 3x3 square, but for its centre.
  const int row = cell / 3;
  return {(cell % 3 - 1) * length, (row - 1) * length};
}

// [M,1,H,W]: 1 for each output pixel whose point has no promised place. That is so near a horizon,
// where |w| is under a quarter of its largest, and where float64 itself cannot place it.
Array loose_points(const Array& regions, const Size& size, double error,
                   const std::function<Matrix(const Array& regions, int64_t row)>& to_input) {
  Array marks({regions.size(0), 1, size[0], size[1]});
  const auto clamped = [](double u) {
    return std::isfinite(u) ? std::clamp(u, -0x1p30, 0x1p30) : 0x1p40;
  };
  for (int64_t row = 0; row < marks.size(0); ++row) {
    const Matrix a = to_input(regions, row);
    double deepest = 0;
    for (const Point corner :
         box(0, 0, static_cast<double>(size[1] - 1), static_cast<double>(size[0] - 1))) {
      deepest = std::max(deepest, std::abs(depth(a, corner)));
    }
    for (int way = 0; way < 4; ++way) {
      const Array other = stack_matrices({to_input(jittered(regions, way), row)});
      const Matrix b = matrix_at(jittered(other, way + 4), 0);
      for (int64_t y = 0; y < size[0]; ++y) {
        for (int64_t x = 0; x < size[1]; ++x) {
          const Point pixel{static_cast<double>(x), static_cast<double>(y)};
          const Point p = project(a, pixel);
          const Point q = project(b, pixel);
          const double moved = std::hypot(clamped(p.x) - clamped(q.x), clamped(p.y) - clamped(q.y));
          if (std::abs(depth(a, pixel)) < deepest / 4 || moved > error / 4) marks(row, 0, y, x) = 1;
        }
      }
    }
  }
  return marks;
}

Case random_warp(Random& random) {
  Format format{random.pick(kImageDtypes), random.pick(kPlainLayouts)};
  if (random.one_in(3)) format.dtype = random.pick({kFloat32, kUint8});
  std::optional<Conversion> conversion;
  const int64_t form = random.integer(0, 15);
  const askew_packing packing = random.pick({ASKEW_PACKING_UINT4, ASKEW_PACKING_INT4});
  if (form == 0) format = {ASKEW_DTYPE_INT8, ASKEW_LAYOUT_NCHW4};
  if (form == 1) format = {kUint8, random.pick({ASKEW_LAYOUT_NHWC, ASKEW_LAYOUT_NCHW64}), packing};
  if (form == 2) conversion = Conversion{{kFloat32, ASKEW_LAYOUT_NCHW}, random.real(0.001, 2)};
  if (form == 3) conversion = Conversion{{ASKEW_DTYPE_INT8, ASKEW_LAYOUT_NCHW4}};
  if (conversion) {
    format.dtype = kUint8;
    conversion->zero_point = static_cast<int32_t>(random.integer(0, 255));
  }
  Sizes sizes = random.one_in(4) ? random_sizes(random) : small_sizes(random);
  if (format.channel_step() > 1) {
    sizes.channels = format.channel_step() * random.integer(1, 2);
    sizes.image[0] = std::min<int64_t>(sizes.image[0], 5);
    sizes.output[0] = std::min<int64_t>(sizes.output[0], 3);
  }
  return random_case(format, sizes, random, conversion);
}

Form form_of(const Format& format) {
  return {format.dtype, format.layout == ASKEW_LAYOUT_NHWC ? Dims{0, 2, 3, 1} : Dims{}};
}

// A warp whose input, matrices and index have been passed.
struct Warping {
  Trial& t;
  Case& problem;
  const askew_warp_perspective_options& options;
  Array loose;
  bool has_leeway;

  // Whether a point that is read lies so far out that it magnifies the rounding of its slopes.
  [[nodiscard]] bool reads_far() const {
    const Warp& warp = problem.warp;
    if (warp.border == ASKEW_BORDER_CONSTANT || warp.border == ASKEW_BORDER_TRANSPARENT)
      return false;
    for (int64_t i = 0; i < loose.count(); ++i) {
      const int64_t row = i / warp.size[1];
      const Matrix a = matrix_at(warp.matrices, row / warp.size[0]);
      const Point p = project(
          warp.direction == ASKEW_DIRECTION_INPUT_TO_OUTPUT ? inverse(a) : a,
          Point{static_cast<double>(i % warp.size[1]), static_cast<double>(row % warp.size[0])});
      if (loose[i] == 0 && std::hypot(p.x, p.y) > 1e4) return true;
    }
    return false;
  }

  [[nodiscard]] double largest_border() const {
    double most = 0;
    for (const double value : problem.as_stored().border_value)
      most = std::fmax(most, std::abs(value));
    return most;
  }

  bool forward(const Array& elements) {
    Warp& warp = problem.warp;
    const Format format = problem.output_format();
    const Dims shape = problem.output_shape();
    if (warp.border == ASKEW_BORDER_TRANSPARENT) {
      t.output("output", warp.background, form_of(format));
    } else {
      t.output("output", pack(Array(shape), format).shape(), form_of(format));
    }
    const bool accepted = t.accepts(options, [&](askew_context* context) {
      return askew_warp_perspective(context, t["input"], t["matrices"], t["matrix_index"], &options,
                                    t["output"]);
    });
    if (!accepted) return false;
    if (const int64_t step = problem.format.channel_step(); step > 1) {
      const Dims size = {elements.size(0), elements.size(1) * step, elements.size(2),
                         elements.size(3)};
      warp.input = unpack(elements, size, problem.format);
    }
    t.got()["output"] = unpack(t.got()["output"], shape, format);

    const bool is_exact = warp.interpolation == ASKEW_INTERPOLATION_NEAREST;
    const bool is_coded = problem.format.codes().has_value();
    const double border = is_exact || std::isinf(largest_border()) ? 0 : largest_border();
    const Array want = is_coded ? expected(problem) : Array();
    Expectation expectation{
        .reference = [&] { return Results{{"output", is_coded ? want : expected(problem)}}; },
        .tolerance = is_exact ? 0 : tolerance(format.dtype),
        .limit =
            [&](auto /*name*/, int64_t i, double usual) {
              if (is_marked(loose, shape[1], i)) return kUnspecified;
              if (!is_coded) return std::max(usual, border * tolerance(format.dtype));
              const double limit = error_limit(problem, want);
              return format.codes() ? limit : limit + rounding_of(want[i], kFloat32);
            }};
    const auto nudged = [&](int way) {
      return Results{{"output", expected(problem, nudge(way, point_error(problem.format.dtype)))}};
    };
    if (has_leeway || is_exact || t.has_hazard_in(warp.input)) expectation.nudged = nudged;
    t.expect(expectation);
    return true;
  }

  bool backward(Random& random) {
    Warp& warp = problem.warp;
    Form form = form_of(problem.format);
    Array grad_output = random_grad_output(problem, random);
    for (int64_t i = 0; i < grad_output.count(); ++i) {
      if (is_marked(loose, grad_output.size(1), i)) grad_output[i] = 0;
    }
    if (warp.border == ASKEW_BORDER_TRANSPARENT) t.table("background", warp.background, form);
    form.may_broadcast = false;
    t.data("grad_output", grad_output, form);
    t.output("grad_input", warp.input.shape(), optional(form));
    t.output("grad_matrices", warp.matrices.shape(), optional({problem.matrix_dtype}));
    const bool accepted = t.accepts(options, [&](askew_context* context) {
      return askew_warp_perspective_backward(context, t["grad_output"], t["input"], t["matrices"],
                                             t["matrix_index"], t["background"], &options,
                                             t["grad_input"], t["grad_matrices"]);
    });
    if (!accepted) return false;
    const auto shifted = [&](Point shift) {
      auto [input, matrices] = reference::warp::backward(problem.as_stored(), grad_output, shift);
      return Results{{"grad_input", input}, {"grad_matrices", matrices}};
    };
    const askew_dtype dtype = t.dtype();
    // Beside a kink the output's gradient is 0. What that makes of NaN depends on the side.
    const auto is_finite = [](double value) { return std::isfinite(value); };
    const bool meets_nan =
        !std::all_of(warp.border_value.begin(), warp.border_value.end(), is_finite) ||
        !std::all_of(warp.input.begin(), warp.input.end(), is_finite);
    const bool is_far = reads_far();
    Expectation expectation{
        .reference = [&] { return shifted({}); },
        .tolerance = tolerance(dtype),
        .limit =
            [&](std::string_view name, int64_t /*index*/, double usual) {
              if (name == "grad_input") return usual;
              const double share = matrix_tolerance(dtype, problem.matrix_dtype);
              if (meets_nan || is_far) return kUnspecified;
              return std::max(usual / tolerance(dtype), largest_border()) * share;
            }};
    const auto nudged = [&](int way) { return shifted(nudge(way, point_error(dtype))); };
    if (has_leeway) expectation.nudged = nudged;
    t.expect(expectation);
    return true;
  }
};

}  // namespace

bool fuzz_warp_perspective(Random& random) {
  Case problem = random_warp(random);
  Warp& warp = problem.warp;
  const bool is_backward = !problem.format.codes() && random.one_in(2);
  Trial t(is_backward ? "warp_perspective backward" : "warp_perspective", problem.format.dtype,
          random);
  const bool is_wild = random.one_in(2);
  if (is_wild) make_matrices_wild(warp.matrices, random);
  const bool has_odd_border = !warp.border_value.empty() && random.one_in(6);
  if (has_odd_border) {
    const double value = warp.border_value.back() =
        random.pick({kNan, -kInfinity, 1e4, -1e30, -0.0, 1e-40});
    if (problem.format.codes() && !std::isfinite(value)) t.must_be_refused();
  }
  askew_warp_perspective_options options = to_options(problem);
  if (!is_backward) t.stretch(options.size, options.scale);
  t.corrupt(options.direction, options.interpolation, options.border, options.layout,
            options.packed, options.output_layout, options.output_dtype,
            options.border_value_count);
  if (problem.conversion) problem.conversion->scale = options.scale;
  Array elements = pack(warp.input, problem.format);
  const askew_shape input = form_of(problem.format).of(elements.shape());
  const askew_shape matrices = to_shape(warp.matrices.shape());
  const auto query = [&](askew_shape* shape) {
    return askew_warp_perspective_output_shape(&input, &matrices, &options, shape);
  };
  if (t.fits(query)) warp.size = {options.size[0], options.size[1]};
  if (warp.border == ASKEW_BORDER_TRANSPARENT) {
    warp.background = random_pixels(warp.output_shape(), problem.format, random);
  }
  t.data("input", problem.format.channel_step() > 1 ? elements : warp.input,
         form_of(problem.format));
  t.table("matrices", warp.matrices, {problem.matrix_dtype});
  pass_indices(t, "matrix_index", warp.matrix_index, problem.index_dtype, warp.input.size(0),
               random);
  for (int64_t row = 0; row < warp.matrices.size(0); ++row) {
    const bool is_fit = reference::warp::is_invertible(matrix_at(warp.matrices, row));
    if (warp.direction == ASKEW_DIRECTION_INPUT_TO_OUTPUT && !is_fit) t.must_be_refused();
  }

  const auto to_input = [&](const Array& moved, int64_t row) {
    const Matrix a = matrix_at(moved, row);
    const Matrix b = warp.direction == ASKEW_DIRECTION_INPUT_TO_OUTPUT ? inverse(a) : a;
    return reference::warp::is_finite(b) ? b : Matrix{};
  };
  const bool is_large =
      std::max({warp.size[0], warp.size[1], warp.input.size(2), warp.input.size(3)}) > 64;
  Warping warping{t, problem, options,
                  loose_points(warp.matrices, warp.size, point_error(t.dtype()), to_input),
                  is_wild || has_odd_border || (is_large && t.dtype() != kFloat64)};
  return is_backward ? warping.backward(random) : warping.forward(elements);
}

bool fuzz_crops(Random& random) {
  CropCase problem = random_crops(
      random.pick({0, 0, ASKEW_DIRECTION_OUTPUT_TO_INPUT, ASKEW_DIRECTION_INPUT_TO_OUTPUT}),
      random);
  Crops& crops = problem.crops;
  const bool are_quads = crops.direction == 0;
  Trial t(are_quads ? "crop_quads" : "crop_matrices", kUint8, random);
  const bool is_wild = random.one_in(2);
  if (is_wild) (are_quads ? make_quads_wild : make_matrices_wild)(crops.regions, random);
  t.stretch(crops.mean, crops.std, crops.turn_tall);
  if (random.one_in(8)) crops.pad_value = random.pick({NAN, -INFINITY, 3e38F, 1e-40F});
  askew_crop_options options = to_options(crops);
  t.stretch(options.size);
  t.corrupt(options.interpolation, options.border, options.direction, options.swap_rb,
            options.keep_aspect, options.mean_count, options.std_count);
  const Form photo_form{.order = {1, 2, 0}};
  for (Array& photo : crops.photos) {
    photo = Array::of({photo.size(1), photo.size(2), photo.size(3)}, {photo.begin(), photo.end()});
  }
  const askew_shape first = photo_form.of(crops.photos[0].shape());
  const int64_t count = crops.regions.size(0);
  const auto query = [&](askew_shape* shape) {
    return askew_crop_output_shape(&first, count, &options, shape);
  };
  if (t.fits(query)) crops.size = {options.size[0], options.size[1]};

  // Measuring has no channels to check the lengths of the lists against.
  const bool has_sound_lists =
      options.mean_count == std::ssize(crops.mean) && options.std_count == std::ssize(crops.std);
  const bool only_measures = are_quads && !crops.image_index && random.one_in(3) && has_sound_lists;
  Names names;
  for (Array& photo : crops.photos) {
    names.push_back("image " + std::to_string(names.size()));
    if (!only_measures) t.table(names.back(), photo, photo_form);
  }
  t.table("regions", crops.regions, {problem.region_dtype});
  pass_indices(t, "image_index", crops.image_index, problem.index_dtype, std::ssize(names), random);
  t.table("half_turn", crops.half_turn, {ASKEW_DTYPE_BOOL});
  const Dims shape = {count, crops.photos[0].size(0), crops.size[0], crops.size[1]};
  if (!only_measures) t.output("output", shape, {kFloat32});
  t.output("widths", Dims{count}, optional({ASKEW_DTYPE_INT32}));
  t.output("crop_matrices", Dims{count, 3, 3}, optional({kFloat64}));
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    if (only_measures) {
      return askew_crop_quads_measure(context, t["regions"], t["half_turn"], &options, t["widths"],
                                      t["crop_matrices"]);
    }
    std::vector<const askew_tensor*> images(names.size());
    std::transform(names.begin(), names.end(), images.begin(),
                   [&](const auto& name) { return t[name]; });
    return (are_quads ? askew_crop_quads : askew_crop_matrices)(
        context, images.data(), std::ssize(images), t["regions"], t["image_index"], t["half_turn"],
        &options, t["output"], t["widths"], t["crop_matrices"]);
  });
  if (!accepted) return false;

  bool has_leeway = is_wild || crops.interpolation == ASKEW_INTERPOLATION_NEAREST ||
                    crops.size[1] > 64 || crops.size[0] > 64;
  for (Array& photo : crops.photos) {
    has_leeway = has_leeway || photo.size(2) > 64;
    photo =
        Array::of({1, photo.size(0), photo.size(1), photo.size(2)}, {photo.begin(), photo.end()});
  }
  Crops moved = crops;
  const auto to_photo = [&](const Array& regions, int64_t row) {
    moved.regions = regions;
    return frame_of(moved, row).crop_to_photo;
  };
  const Array loose = loose_points(crops.regions, crops.size, kPointError, to_photo);
  Array widths({count});
  for (int64_t row = 0; row < count; ++row) {
    const Frame frame = frame_of(crops, row);
    widths[row] = static_cast<double>(frame.width);
    // A matrix has no fixed scale. Where it is wild, the crop's pixels vouch for it.
    if (t["crop_matrices"] == nullptr || (is_wild && frame.width > 0)) continue;
    t.require({is_same_frame(matrix_at(t.got()["crop_matrices"], row), frame, crops.size[0]),
               "a wrong matrix in row " + std::to_string(row)});
  }
  t.got().erase("crop_matrices");
  const Array want = crop(crops);
  const Array limits = error_limits(crops, widths);
  Expectation expectation{
      .reference = [&] { return Results{{"output", want}, {"widths", widths}}; },
      .limit =
          [&](std::string_view name, int64_t i, double usual) {
            if (name == "widths" || limits[i] == 0) return usual;
            if (is_marked(loose, shape[1], i)) return kUnspecified;
            return limits[i] + rounding_of(want[i], kFloat32);
          }};
  const auto nudged = [&](int way) {
    return Results{{"output", crop(crops, nudge(way, kPointError))}, {"widths", widths}};
  };
  if (has_leeway) expectation.nudged = nudged;
  t.expect(expectation);
  return true;
}

bool fuzz_perspective_transform(Random& random) {
  Trial t("perspective_transform", random.pick({kFloat32, kFloat64}), random);
  const int64_t count = random.integer(0, 5);
  std::array<Array, 2> quads;
  for (Array& corners : quads) {
    corners = random.reals({count, 4, 2}, -40, 40);
    if (random.one_in(2)) make_quads_wild(corners, random);
  }
  t.table("from_quads", quads[0]);
  t.table("to_quads", quads[1]);
  t.output("matrices", Dims{count, 3, 3}, {kFloat64});
  t.output("valid", Dims{count}, optional({ASKEW_DTYPE_BOOL}));
  const bool accepted = t.accepts([&](askew_context* context) {
    return askew_perspective_transform(context, t["from_quads"], t["to_quads"], t["matrices"],
                                       t["valid"]);
  });
  for (int64_t row = 0; accepted && row < count; ++row) {
    const Quad from = reference::warp::quad_at(quads[0], row);
    const Quad to = reference::warp::quad_at(quads[1], row);
    const bool is_valid = reference::warp::is_sound(from) && reference::warp::is_sound(to);
    const Matrix a = matrix_at(t.got()["matrices"], row);
    const std::string where = " in row " + std::to_string(row);
    t.require({(t["valid"] == nullptr || t.got()["valid"][row] == (is_valid ? 1 : 0)) &&
                   is_valid == (a != Matrix{}),
               "the wrong validity" + where});
    for (size_t i = 0; is_valid && i < 4; ++i) {
      // No matrix of doubles can do better than the rounding of its own entries allows.
      const Point got = project(a, from.at(i));
      double limit = 1e-5;
      for (int way = 0; way < kNudges; ++way) {
        const Point other = project(matrix_at(jittered(stack_matrices({a}), way), 0), from.at(i));
        limit = std::max(limit, std::hypot(other.x - got.x, other.y - got.y));
      }
      const double miss = std::hypot(got.x - to.at(i).x, got.y - to.at(i).y);
      t.require({miss <= limit,
                 "a corner missed by " + std::to_string(miss / limit) + " limits" + where});
    }
  }
  return accepted;
}

bool fuzz_warp(Random& random) {
  return random.pick({fuzz_warp_perspective, fuzz_warp_perspective, fuzz_warp_perspective,
                      fuzz_warp_perspective, fuzz_crops, fuzz_crops, fuzz_grid_sample,
                      fuzz_grid_sample, fuzz_perspective_transform})(random);
}

}  // namespace askew::test::fuzz
