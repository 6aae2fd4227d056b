// Resizing, and turning a photo into a tensor.
#include "reference/resize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "support/catch.h"
#include "support/dtype.h"
#include "support/operation.h"
#include "support/refusals.h"
#include "support/small_stack.h"
#include "support/trials.h"

namespace askew::test {
namespace {

using reference::ImageToTensor;
using reference::Resize;

constexpr std::array kPixels = {
    kUint8, kFloat32, kFloat64, ASKEW_DTYPE_INT8, ASKEW_DTYPE_FLOAT16, ASKEW_DTYPE_BFLOAT16};
constexpr askew_interpolation kNearest = ASKEW_INTERPOLATION_NEAREST;
constexpr askew_interpolation kLinear = ASKEW_INTERPOLATION_LINEAR;
constexpr askew_interpolation kCubic = ASKEW_INTERPOLATION_CUBIC;

bool holds_codes(askew_dtype dtype) { return codec(dtype).size == 1; }
double least_code(askew_dtype dtype) { return dtype == kUint8 ? 0 : -128; }

// As a share of the largest value.
double tolerance(askew_dtype dtype) {
  if (dtype == ASKEW_DTYPE_FLOAT16) return 6e-4;
  if (dtype == ASKEW_DTYPE_BFLOAT16) return 4e-3;
  return dtype == kFloat32 ? 3e-6 : 1e-11;
}

double largest(const Array& array) {
  return std::accumulate(array.begin(), array.end(), 1.0,
                         [](double most, double value) { return std::max(most, std::abs(value)); });
}

std::string describe(const Dims& input, const Resize& resize) {
  return to_text(input) + " to " + to_text({resize.height, resize.width}) + ", interpolation " +
         std::to_string(resize.interpolation) + (resize.antialias ? ", antialias" : "");
}

// Its shapes are NCHW, whatever the memory's order.
class ResizeCall : public Operation {
 public:
  ResizeCall(const Array& input, const Resize& resize, askew_dtype dtype,
             const Arrangement& arrangement = {})
      : Operation(describe(input.shape(), resize), dtype, arrangement) {
    options.size[0] = resize.height;
    options.size[1] = resize.width;
    options.interpolation = resize.interpolation;
    options.antialias = resize.antialias ? 1 : 0;
    options.layout = ASKEW_LAYOUT_NCHW;
    add_input("input", input);
    add_output("output", Array({input.size(0), input.size(1), resize.height, resize.width},
                               holds_codes(dtype) ? 99 : kNan));
  }

  [[nodiscard]] askew_status run(const Context& context) const override {
    return askew_resize(context.get(), (*this)["input"], &options, (*this)["output"]);
  }

  Array output() { return results(make_device_context()).at("output"); }

  askew_resize_options options = ASKEW_RESIZE_OPTIONS_INIT;
};

// A view of [1,C,H,W] with the axes that are listed.
Tensor with_axes(const askew_tensor* tensor, const std::array<size_t, 3>& axes) {
  Dims shape;
  Dims strides;
  for (const size_t axis : axes) {
    shape.push_back(shape_of(tensor)[axis]);
    strides.push_back(strides_of(tensor)[axis]);
  }
  return make_view(tensor, 0, shape, strides);
}

// The photo is placed as [1,C,H,W] and so is the output, which gives both every layout.
class TensorCall : public Operation {
 public:
  TensorCall(const Array& photo, ImageToTensor given, askew_dtype dtype = kFloat32,
             Layout photo_layout = Layout::kChannelsLast, Layout layout = Layout::kPlanar)
      : Operation(describe(photo.shape(), given.resize) + ", fit " + std::to_string(given.fit),
                  dtype, layout),
        problem(std::move(given)),
        placed_(DeviceTensor::input(photo, kUint8, photo_layout)),
        view_(with_axes(placed_.get(), {2, 3, 1})) {
    image = view_.get();
    options.size[0] = problem.resize.height;
    options.size[1] = problem.resize.width;
    options.fit = problem.fit;
    options.interpolation = problem.resize.interpolation;
    options.antialias = problem.resize.antialias ? 1 : 0;
    options.swap_rb = problem.swap_rb ? 1 : 0;
    options.mean_count = options.std_count = options.fill_count = std::ssize(problem.mean);
    options.mean = problem.mean.data();
    options.std = problem.std.data();
    options.fill = problem.fill.data();
    add_output("output", {1, photo.size(1), problem.resize.height, problem.resize.width});
  }

  [[nodiscard]] askew_status run(const Context& context) const override {
    askew_tensor* const given = (*this)["output"];
    const Tensor slot = shape_of(given).size() == 4 ? with_axes(given, {1, 2, 3}) : nullptr;
    return askew_image_to_tensor(context.get(), image, &options, slot ? slot.get() : given, matrix);
  }

  Array output() {
    const Array batch = results(make_device_context()).at("output");
    return Array::of({batch.size(1), batch.size(2), batch.size(3)}, {batch.begin(), batch.end()});
  }

  ImageToTensor problem;
  askew_image_to_tensor_options options = ASKEW_IMAGE_TO_TENSOR_OPTIONS_INIT;
  const askew_tensor* image;
  askew_tensor* matrix = nullptr;

 private:
  DeviceTensor placed_;
  Tensor view_;
};

// Half of the integer images are black and white, which overshoots the most.
Array random_image(const Dims& shape, askew_dtype dtype, Random& random) {
  if (!holds_codes(dtype)) return rounded(random.reals(shape, -1, 1), dtype);
  Array image(shape);
  const int64_t step = random.pick({1, 255});
  for (double& value : image)
    value = least_code(dtype) + static_cast<double>(random.integer(0, 255 / step) * step);
  return image;
}

Resize random_sampling(int64_t height, int64_t width, Random& random) {
  const askew_interpolation interpolation =
      random.pick({kNearest, kLinear, kLinear, kCubic, kCubic});
  return {height, width, interpolation, interpolation != kNearest && random.one_in(2)};
}

// Often narrower than a vector, and sometimes unchanged.
std::array<int64_t, 2> random_sides(int64_t most, Random& random) {
  const int64_t before = random.integer(1, random.pick({int64_t{5}, most, most}));
  if (random.one_in(10)) return {before, before};
  return {before, random.integer(1, random.pick({int64_t{5}, most, most}))};
}

ImageToTensor random_framing(const Resize& resize, int64_t channels, Random& random) {
  ImageToTensor problem{resize, static_cast<askew_fit>(random.integer(1, 3)),
                        channels >= 3 && random.one_in(2)};
  for (int64_t c = 0; c < channels; ++c) {
    problem.mean.push_back(random.real(0, 255));
    problem.std.push_back(random.pick({-1, 1}) * random.real(50, 60));
    problem.fill.push_back(random.real(0, 255));
  }
  return problem;
}

void check_resize(const Array& input, const Resize& resize, askew_dtype dtype,
                  const Arrangement& arrangement) {
  Array want = resize.forward(input);
  double allowed = resize.interpolation == kNearest ? 0 : tolerance(dtype);
  if (holds_codes(dtype) && resize.interpolation != kNearest) {
    for (double& value : want)
      value = std::clamp(value, least_code(dtype), least_code(dtype) + 255);
    allowed = (resize.antialias ? 0.75 : 0.6) / largest(want);
  }
  ResizeCall call(input, resize, dtype, arrangement);
  REQUIRE(gives(call, {{"output", want}}, allowed));
}

void check_tensor(const Array& photo, TensorCall& call) {
  const Array want = call.problem.forward(photo);
  const double codes = call.problem.resize.antialias ? 0.25 : 0.1;
  REQUIRE(call.explain(
      is_close(call.output(), want, codes / 50 / largest(want) + tolerance(call.dtype()))));
}

TEST_CASE("rows and columns are resized as worked by hand") {
  const auto [interpolation, antialias, want] =
      GENERATE(table<askew_interpolation, bool, std::vector<double>>({
          {kNearest, false, {0, 0, 32, 32, 64, 64, 224, 224}},
          {kNearest, false, {32, 224}},
          {kLinear, false, {0, 8, 24, 40, 56, 104, 184, 224}},
          {kLinear, false, {16, 144}},
          // The weights are (3, 3, 1) / 7 and (1, 3, 3) / 7.
          {kLinear, true, {160.0 / 7, 128}},
          // (-3, 19, 19, -3) / 32, with the edges repeated.
          {kCubic, false, {13, 147}},
          // (111, 111, 29, -9) / 242 and its mirror image.
          {kCubic, true, {3392.0 / 242, 32896.0 / 242}},
      }));
  const bool across = GENERATE(true, false);
  const auto shape = [&](int64_t size) {
    return across ? Dims{1, 1, 1, size} : Dims{1, 1, size, 1};
  };
  const Dims output = shape(std::ssize(want));
  const askew_dtype dtype = GENERATE(kUint8, kFloat32, kFloat64);
  ResizeCall call(Array::of(shape(4), {0, 32, 64, 224}),
                  {output[2], output[3], interpolation, antialias}, dtype);
  Array expected = Array::of(output, want);
  if (dtype == kUint8)
    std::ranges::transform(expected, expected.begin(),
                           [](double value) { return std::round(value); });
  CHECK(gives(call, {{"output", expected}}, dtype == kUint8 ? 0 : tolerance(dtype)));
}

TEST_CASE("random images match the reference") {
  for_each_trial(on_cpu() ? 700 : 120, [](Random& random) {
    const auto heights = random_sides(14, random);
    const auto widths = random_sides(random.pick({40, 90}), random);
    const Dims shape = {random.pick({1, 1, 2}), random.pick({1, 1, 2, 3, 3, 4, 5, 9}), heights[0],
                        widths[0]};
    const askew_dtype dtype =
        random.one_in(4) ? random.pick(kPixels) : random.pick({kUint8, kFloat32});
    const Resize resize = random_sampling(heights[1], widths[1], random);
    const Array input = random_image(shape, dtype, random);
    check_resize(input, resize, dtype, Arrangement::usual_or_random(random));
  });
}

TEST_CASE("long axes and extreme ratios match the reference") {
  // Filters at the limit of each kind of arithmetic and beyond, several tiles, and many ties.
  const auto [before, after, channels] =
      GENERATE(table<int64_t, int64_t, int64_t>({{192, 8, 3},
                                                 {192, 4, 1},
                                                 {800, 5, 3},
                                                 {5000, 2, 1},
                                                 {2, 3000, 1},
                                                 {1920, 224, 1},
                                                 {40000, 30000, 1},
                                                 {700, 900, 20}}));
  Random random(static_cast<uint64_t>(before));
  for (const askew_interpolation interpolation : {kNearest, kLinear, kCubic}) {
    if (!on_cpu() && after * channels > 10000 && interpolation != kNearest) continue;
    const askew_dtype dtype =
        interpolation == kNearest ? kFloat32 : random.pick({kUint8, kFloat32});
    const bool antialias = interpolation != kNearest;
    check_resize(random_image({1, channels, 2, before}, dtype, random),
                 {1, after, interpolation, antialias}, dtype, Layout::kChannelsLast);
    const int64_t width = before + after < 2000 ? 36 / channels : 1;
    check_resize(random_image({1, channels, before, width}, dtype, random),
                 {after, width, interpolation, antialias}, dtype, Layout::kChannelsLast);
  }
}

TEST_CASE("taps that lie far apart match the reference") {
  for_each_trial(on_cpu() ? 60 : 6, [](Random& random) {
    const int64_t width = random.integer(1, 20);
    const Dims shape = {1, random.pick({1, 3, 4, 9}), 3,
                        width * random.integer(6, 24) + random.integer(0, 5)};
    const askew_dtype dtype = random.pick(kPixels);
    const Resize resize{random.integer(1, 5), width, random.pick({kLinear, kCubic})};
    check_resize(random_image(shape, dtype, random), resize, dtype, Layout::kChannelsLast);
  });
}

TEST_CASE("the layout changes no bit") {
  for_each_trial(on_cpu() ? 40 : 8, [](Random& random) {
    const askew_dtype dtype = random.pick({kUint8, kFloat32});
    const auto widths = random_sides(90, random);
    const Resize resize = random_sampling(random.integer(1, 18), widths[1], random);
    const Array input = random_image({1, random.pick({2, 3, 4, 6}), 9, widths[0]}, dtype, random);
    const Array want = ResizeCall(input, resize, dtype).output();
    for (const Arrangement& other :
         {Arrangement(Layout::kChannelsLast), Arrangement::random(random)}) {
      ResizeCall call(input, resize, dtype, other);
      REQUIRE(call.explain(is_identical(call.output(), want)));
    }
  });
}

TEST_CASE("halving gives the bits that any other layout gives") {
  const askew_dtype dtype = GENERATE(as<askew_dtype>(), ASKEW_DTYPE_UINT8, ASKEW_DTYPE_FLOAT32);
  const int64_t channels = GENERATE(1, 3, 4);
  const int64_t width = GENERATE(32, 45);
  Random random(1);
  const Array input = random_image({1, channels, 4, 2 * width}, dtype, random);
  check_resize(input, {2, width}, dtype, Layout::kChannelsLast);
  CHECK(is_identical(ResizeCall(input, {2, width}, dtype, Layout::kChannelsLast).output(),
                     ResizeCall(input, {2, width}, dtype, Layout::kEveryOther).output()));
}

TEST_CASE("pixels whose channels run backwards are read and written") {
  for_each_trial(20, [](Random& random) {
    const askew_dtype dtype = random.pick({kUint8, kFloat32});
    const Resize resize = random_sampling(random.integer(1, 9), 50, random);
    const Array input = random_image({1, 3, 5, 41}, dtype, random);
    ResizeCall call(input, resize, dtype, Layout::kChannelsLast);
    Array want = call.output();
    const int64_t plane = want.count() / 3;
    std::swap_ranges(want.begin(), want.begin() + plane, want.end() - plane);
    std::array<Tensor, 2> views;
    for (const size_t i : {0U, 1U}) {
      const askew_tensor* const whole = call[i == 0 ? "input" : "output"];
      Dims strides = strides_of(whole);
      strides[1] = -1;
      views[i] = make_view(whole, 2, shape_of(whole), strides);
    }
    const Context context = make_device_context();
    const bool reads = random.one_in(2);
    must(askew_resize(context.get(), reads ? views[0].get() : call["input"], &call.options,
                      reads ? call["output"] : views[1].get()));
    REQUIRE(is_identical(call.fetch(context).at("output"), want));
  });
}

TEST_CASE("a flat image stays flat") {
  for_each_trial(30, [](Random& random) {
    const double code = random.pick({0, 1, 127, 254, 255});
    const auto widths = random_sides(90, random);
    const Resize resize = random_sampling(random.integer(1, 30), widths[1], random);
    ResizeCall call(Array({1, 3, 19, widths[0]}, code), resize, kUint8, Layout::kChannelsLast);
    REQUIRE(gives(call, {{"output", Array({1, 3, resize.height, resize.width}, code)}}, 0));
  });
}

TEST_CASE("a NaN spoils only the outputs near it, and copies keep every value") {
  const Layout layout = GENERATE(Layout::kPlanar, Layout::kChannelsLast);
  Array input({1, 3, 4, 40}, -0.0);
  input(0, 1, 0, 20) = kNan;
  input(0, 2, 3, 0) = kInfinity;
  const Resize doubling{8, 80};
  ResizeCall call(input, doubling, kFloat32, layout);
  CHECK(gives(call, {{"output", doubling.forward(input)}}, 0));
  CHECK(is_identical(ResizeCall(input, {4, 40, kCubic, true}, kFloat32, layout).output(), input));
}

TEST_CASE("a letterbox and its matrix, worked by hand") {
  const auto [fit, want, shift] = GENERATE(table<askew_fit, std::vector<double>, double>({
      {ASKEW_FIT_LETTERBOX, {52, 52, 5, 25, 52, 52, 52, 52}, -1.5},
      {ASKEW_FIT_LETTERBOX_TOP_LEFT, {5, 25, 52, 52, 52, 52, 52, 52}, 0.5},
  }));
  const Array photo = Array::of({1, 1, 2, 4}, {10, 30, 50, 70, 10, 30, 50, 70});
  TensorCall call(photo, {{4, 2}, fit, false, {10}, {2}, {114}},
                  GENERATE(from_range(kFloatDtypes)));
  const auto matrix = DeviceTensor::output({3, 3}, kFloat64, Layout::kColumnMajor);
  call.matrix = matrix.get();
  CHECK(is_identical(call.output(), Array::of({1, 4, 2}, want)));
  const Array expected = Array::of({3, 3}, {2, 0, 0.5, 0, 2, shift, 0, 0, 1});
  CHECK(is_identical(matrix.fetch(make_device_context()), expected));
  Array foretold({3, 3});
  const askew_shape shape = to_shape({2, 4, 1});
  must(askew_image_to_tensor_matrix(&shape, &call.options, &foretold[0]));
  CHECK(is_identical(foretold, expected));
}

TEST_CASE("a photo that would shrink to nothing keeps one pixel") {
  TensorCall call(Array({1, 1, 1, 500}, 9), {{3, 2}, ASKEW_FIT_LETTERBOX, false, {0}, {1}, {0}});
  CHECK(is_close(call.output(), Array::of({1, 3, 2}, {0, 0, 9, 9, 0, 0}), 0));
}

TEST_CASE("random tensors match the reference") {
  for_each_trial(on_cpu() ? 300 : 60, [](Random& random) {
    auto heights = random_sides(24, random);
    const auto widths = random_sides(80, random);
    if (random.one_in(20)) heights = {300, 2};
    const int64_t channels = random.pick({1, 2, 3, 3, 3, 4, 6});
    const Array photo = random_image({1, channels, heights[0], widths[0]}, kUint8, random);
    const Resize resize = random_sampling(heights[1], widths[1], random);
    const ImageToTensor problem = random_framing(resize, channels, random);
    const askew_dtype dtype = random.one_in(2) ? kFloat32 : random.pick(kFloatDtypes);
    const Layout photo_layout =
        random.one_in(2) ? Layout::kChannelsLast : random.pick(kOutputLayouts);
    TensorCall call(photo, problem, dtype, photo_layout,
                    random.one_in(2) ? Layout::kPlanar : random.pick(kOutputLayouts));
    check_tensor(photo, call);
  });
}

TEST_CASE("an empty batch succeeds") {
  CHECK(ResizeCall(Array({0, 3, 4, 5}), {2, 2}, kUint8).output().shape() == Dims{0, 3, 2, 2});
}

TEST_CASE("threads, scratch limits and a small stack change nothing") {
  const Resize resize =
      GENERATE(Resize{150, 330, kNearest}, Resize{170, 410, kCubic}, Resize{70, 130, kCubic, true});
  const int64_t divisor = on_cpu() ? 1 : 8;
  const Resize scaled{resize.height / divisor, resize.width / divisor, resize.interpolation,
                      resize.antialias};
  Random random(1);
  const Array photo = random_image({1, 3, 160 / divisor, 400 / divisor}, kUint8, random);
  ResizeCall resizing(photo, scaled, kFloat32, Layout::kChannelsLast);
  TensorCall framing(photo, random_framing(scaled, 3, random));
  // A GPU that has no room for two passes makes one.
  const auto spread = spread_of_sums(tolerance(kFloat32));
  for (Operation* call : std::array<Operation*, 2>{&resizing, &framing}) {
    CHECK(is_foretold_by_dry_run(*call));
    CHECK(honours_scratch_limits(*call, spread));
    if (!on_cpu()) continue;
    CHECK(is_the_same_on(*call, {2, 7}));
    askew_status status = ASKEW_OK;
    run_on_small_stack([&] { status = call->run(make_cpu_context(1)); });
    CHECK(succeeds(status));
  }
}

TEST_CASE("bad arguments of a resize are refused by name") {
  ResizeCall call(Array({2, 3, 4, 5}), {6, 7, kNearest}, kFloat32);
  CHECK(refuses_unfit_tensors(call));
  CHECK(refuses_other_shapes(call, "output"));
  for (const Dims& shape : {Dims{3, 4, 5}, Dims{2, 0, 4, 5}, Dims{2, 3, 4, 0}}) {
    call.replace("input", shape);
    CHECK(refuses(call, {"input", "[N,C,H,W]", to_text(shape)}));
  }
  call.replace("input", make_view(call["input"], 0, {2, 3, 4, (1 << 24) + 1}, Dims(4)));
  CHECK(refuses(call, {"input", "from 1 to 16777216"}));
  call.options.layout = ASKEW_LAYOUT_NCHW4;
  CHECK(refuses(call, {"layout", "got 3"}));
  call.options.antialias = 1;
  CHECK(refuses(call, {"antialias", "nearest"}));
  call.options.interpolation = 4;
  CHECK(refuses(call, {"interpolation", "got 4"}));
  call.options.size[0] = 0;
  CHECK(refuses(call, {"size", "[0,7]"}));
  call.options.antialias = 2;
  CHECK(refuses(call, {"antialias", "got 2"}));
}

TEST_CASE("bad arguments of a tensor are refused by name") {
  Random random(1);
  TensorCall call(Array({1, 2, 4, 5}), random_framing({6, 7}, 2, random));
  Substitutes other;
  CHECK(refuses_with(call, call.image, nullptr, {"image", "NULL"}));
  CHECK(refuses_with(call, call.image, other.retyped(call.image, kFloat32),
                     {"image", "uint8", "float32"}));
  CHECK(refuses_with(call, call.image, other.reshaped(call.image, {4, 5}),
                     {"image", "[H,W,C]", "[4,5]"}));
  CHECK(
      refuses_with(call, call.image, other.reshaped(call.image, {0, 5, 2}), {"image", "[0,5,2]"}));
  CHECK(refuses_with(call, call.image, other.on_another_device(call.image), {"image", "device"}));
  CHECK(refuses_with(call, call.image, other.overlapping(call.image, call["output"]),
                     {"output", "overlap", "image"}));
  CHECK(refuses_with(call, call.matrix, other.tensor({3, 3}, kFloat32), {"matrix", "float64"}));
  CHECK(refuses_with(call, call.matrix, other.tensor({1, 3, 3}, kFloat64), {"matrix", "[3,3]"}));
  CHECK(refuses_with(call, call.matrix, other.broadcast({3, 3}, kFloat64), {"matrix", "itself"}));
  CHECK(refuses_with(call, call.options.fit, 0, {"fit", "got 0"}));
  CHECK(refuses_with(call, call.options.swap_rb, 1, {"swap_rb", "3 channels"}));
  CHECK(refuses_with(call, call.options.fill_count, 3, {"fill", "2 channels", "got 3"}));
  CHECK(refuses_with(call, call.options.mean, nullptr, {"mean", "NULL"}));
  CHECK(refuses_with(call, call.problem.mean[1], kNan, {"mean", "finite"}));
  CHECK(refuses_with(call, call.problem.std[1], 0, {"std", "index 1"}));
  // Float32 cannot hold these, or their results.
  CHECK(refuses_with(call, call.problem.mean[1], -1e110, {"mean", "1e+18", "-1e+110"}));
  CHECK(refuses_with(call, call.problem.std[1], 1e-40, {"std", "1e-18", "1e-40"}));
  for (const double code : {-1.0, 256.0, kNan})
    CHECK(refuses_with(call, call.problem.fill[0], code, {"fill", "0 to 255"}));
  call.replace("output", {2, 6, 7}, kUint8);
  CHECK(refuses(call, {"output", "float32", "uint8"}));
  call.replace("output", {6, 7, 2});
  CHECK(refuses(call, {"output", "[2,6,7]", "[6,7,2]"}));
  CHECK(other.are_untouched(make_device_context()));
  const askew_shape shape = to_shape({4, 5, 2});
  CHECK(is_refused(askew_image_to_tensor_matrix(&shape, &call.options, nullptr), "matrix"));
}

}  // namespace
}  // namespace askew::test
