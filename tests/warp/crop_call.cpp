#include "warp/crop_call.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ostream>
#include <sstream>
#include <string_view>

#include "support/dtype.h"
#include "warp/accuracy.h"

namespace askew::test::warp {
namespace {

// A box at any angle and of either winding, with its corners moved. Some overhang the photo.
Quad random_quad(const Size& photo, Random& random) {
  const auto height = static_cast<double>(photo[0]);
  const auto width = static_cast<double>(photo[1]);
  const Point half{random.real(1, width / 2 + 2), random.real(1, height / 2 + 2)};
  const double angle = random.real(-1, 1) * (random.one_in(2) ? 0.1 : std::numbers::pi);
  const Point centre{random.real(0.2, 0.8) * width, random.real(0.2, 0.8) * height};
  const double cos = std::cos(angle);
  const double sin = std::sin(angle);
  const Matrix place = product({cos, -sin, centre.x, sin, cos, centre.y, 0, 0, 1},
                               scaling(random.one_in(5) ? -half.x : half.x, half.y));
  Quad quad = box(-1, -1, 1, 1);
  for (Point& p : quad) {
    p = project(place, {p.x + random.real(-0.2, 0.2), p.y + random.real(-0.2, 0.2)});
  }
  return quad;
}

std::vector<double> random_list(int64_t channels, double low, double high, Random& random) {
  const Array values = random.reals({random.pick<int64_t>({0, 1, channels})}, low, high);
  return {values.begin(), values.end()};
}

Array random_integers(int64_t count, int64_t high, Random& random) {
  Array values({count});
  for (double& value : values) value = static_cast<double>(random.integer(0, high));
  return values;
}

Verdict compare(const CropResults& results, const Crops& crops) {
  for (int64_t row = 0; row < crops.regions.size(0); ++row) {
    const Frame frame = frame_of(crops, row);
    if (results.widths[row] != static_cast<double>(frame.width)) {
      return {false, "row " + std::to_string(row) + ": got width " +
                         std::to_string(std::llrint(results.widths[row])) + ", want " +
                         std::to_string(frame.width)};
    }
    if (!is_same_frame(matrix_at(results.matrices, row), frame, crops.size[0])) {
      return {false, "row " + std::to_string(row) + ": wrong matrix"};
    }
  }
  int64_t longest = 0;
  for (const Array& photo : crops.photos) {
    longest = std::max({longest, photo.size(2), photo.size(3)});
  }
  return is_accurate(results.output, crop(crops), error_limits(crops, results.widths),
                     leeway(crops.interpolation, {longest, crops.size[0], crops.size[1]}),
                     [&](Point shift) { return crop(crops, shift); });
}

}  // namespace

bool is_same_frame(const Matrix& got, const Frame& want, int64_t height) {
  if (want.width == 0) return got == Matrix{};
  const Quad corners =
      box(-0.5, -0.5, static_cast<double>(want.width) - 0.5, static_cast<double>(height) - 0.5);
  return std::all_of(corners.begin(), corners.end(), [&](Point corner) {
    const Point a = project(got, corner);
    const Point b = project(want.crop_to_photo, corner);
    return std::hypot(a.x - b.x, a.y - b.y) <= 1e-5;
  });
}

Array error_limits(const Crops& crops, const Array& widths) {
  Array limits(crops.output_shape());
  const auto [height, width] = crops.size;
  for (int64_t line = 0; line < limits.count() / width; ++line) {
    const int64_t plane = line / height;
    const double deviation = reference::warp::for_channel(crops.std, plane % limits.size(1), 1);
    std::fill_n(limits.begin() + line * width, static_cast<int64_t>(widths[plane / limits.size(1)]),
                kUnderOneCode / std::abs(deviation));
  }
  return limits;
}

std::ostream& operator<<(std::ostream& stream, const CropCase& problem) {
  const Crops& crops = problem.crops;
  return stream << crops.photos.size() << " photos (" << problem.photo_strides << ") to "
                << to_text(crops.output_shape()) << " (" << problem.output_strides
                << "); direction " << crops.direction << ", interpolation " << crops.interpolation
                << ", border " << crops.border;
}

Array random_photo(int64_t channels, const Size& size, Random& random) {
  return random_pixels({1, channels, size[0], size[1]}, {.dtype = kUint8}, random);
}

CropCase random_crops(askew_direction direction, Random& random) {
  CropCase problem{.region_dtype = random.pick({kFloat32, kFloat64}),
                   .index_dtype = random.pick({ASKEW_DTYPE_INT32, ASKEW_DTYPE_INT64}),
                   .photo_strides = random_strides({.layout = ASKEW_LAYOUT_NHWC}, random),
                   .output_strides = random_strides({.layout = ASKEW_LAYOUT_NCHW}, random),
                   .table_strides = random.pick(kOutputLayouts)};
  Crops& crops = problem.crops;
  const int64_t channels = random.pick({1, 1, 2, 3, 3, 3, 4, 4, 5});
  const int64_t count = random.integer(1, 4);
  const int64_t photos = random.integer(1, 3);
  for (int64_t i = 0; i < photos; ++i) {
    const Size size{random.integer(1, 32), random.integer(1, 64)};
    crops.photos.push_back(random_photo(channels, size, random));
  }
  const Array index = random_integers(count, photos - 1, random);
  if (photos > 1 || random.one_in(2)) crops.image_index = index;
  if (random.one_in(2)) crops.half_turn = random_integers(count, 1, random);
  const int64_t widest = on_cpu() && random.one_in(4) ? 330 : 64;
  crops.size = {random.integer(1, on_cpu() ? 12 : 5), random.integer(1, widest)};
  crops.interpolation = random.pick(kInterpolations);
  crops.border = random.pick(kOpaqueBorders);
  crops.direction = direction;
  crops.swap_rb = channels >= 3 && random.one_in(2);
  crops.pad_value = random.pick({0.0F, -1.0F, 300.25F});
  crops.mean = random_list(channels, -20, 200, random);
  crops.std = random_list(channels, 0.5, 130, random);
  if (!crops.std.empty() && random.one_in(5)) crops.std.back() *= -1;

  std::vector<Quad> quads;
  std::vector<Matrix> matrices;
  for (const double image : index) {
    const Array& photo = crops.photos[static_cast<size_t>(image)];
    const Size size{photo.size(2), photo.size(3)};
    const bool degenerate = random.one_in(8);
    quads.push_back(degenerate ? box(3, 1, 3, 9) : random_quad(size, random));
    const Matrix a = random_matrix(size, crops.size, random);
    matrices.push_back(direction == ASKEW_DIRECTION_INPUT_TO_OUTPUT ? inverse(a) : a);
    if (degenerate) matrices.back() = scaling(1, 0);
  }
  crops.regions = direction == 0 ? stack_quads(quads) : stack_matrices(matrices);
  if (direction == 0) {
    crops.keep_aspect = random.one_in(2);
    crops.turn_tall = random.pick({0.0, 0.5, 1.5});
  }
  return problem;
}

askew_crop_options to_options(const Crops& crops) {
  askew_crop_options options = ASKEW_CROP_OPTIONS_INIT;
  options.size[0] = crops.size[0];
  options.size[1] = crops.size[1];
  options.interpolation = crops.interpolation;
  options.border = crops.border;
  options.direction = crops.direction;
  options.swap_rb = crops.swap_rb ? 1 : 0;
  options.keep_aspect = crops.keep_aspect ? 1 : 0;
  options.pad_value = crops.pad_value;
  options.turn_tall = crops.turn_tall;
  options.mean_count = std::ssize(crops.mean);
  options.std_count = std::ssize(crops.std);
  options.mean = crops.mean.data();
  options.std = crops.std.data();
  return options;
}

askew_status CropArguments::crop(const Context& context) const {
  return function(context.get(), images.data(), std::ssize(images), regions, image_index, half_turn,
                  &options, output, widths, crop_matrices);
}

askew_status CropArguments::measure(const Context& context) const {
  return askew_crop_quads_measure(context.get(), regions, half_turn, &options, widths,
                                  crop_matrices);
}

CropCall::CropCall(const CropCase& problem)
    : mean(problem.crops.mean), deviation(problem.crops.std) {
  const Crops& crops = problem.crops;
  for (const Array& photo : crops.photos) {
    const askew_tensor* base =
        photos.emplace_back(DeviceTensor::input(photo, kUint8, problem.photo_strides)).get();
    const Dims strides = strides_of(base);
    images.push_back(make_view(base, 0, {photo.size(2), photo.size(3), photo.size(1)},
                               {strides[2], strides[3], strides[1]}));
    arguments.images.push_back(images.back().get());
  }
  const Layout table = problem.table_strides;
  const int64_t count = crops.regions.size(0);
  regions = DeviceTensor::input(crops.regions, problem.region_dtype, table);
  if (crops.image_index) {
    image_index = DeviceTensor::input(*crops.image_index, problem.index_dtype, table);
  }
  if (crops.half_turn) half_turn = DeviceTensor::input(*crops.half_turn, ASKEW_DTYPE_BOOL, table);
  output = DeviceTensor::output(crops.output_shape(), kFloat32, problem.output_strides);
  widths = DeviceTensor::output({count}, ASKEW_DTYPE_INT32, table);
  crop_matrices = DeviceTensor::output({count, 3, 3}, kFloat64, table);

  arguments.regions = regions.get();
  arguments.image_index = image_index.get();
  arguments.half_turn = half_turn.get();
  arguments.output = output.get();
  arguments.widths = widths.get();
  arguments.crop_matrices = crop_matrices.get();
  if (crops.direction != 0) arguments.function = askew_crop_matrices;

  arguments.options = to_options(crops);
  arguments.options.mean = mean.data();
  arguments.options.std = deviation.data();
}

CropResults CropCall::fetch(const Context& context) const {
  return {output.fetch(context), widths.fetch(context), crop_matrices.fetch(context)};
}

bool CropCall::is_untouched(const Context& context) const {
  return output.is_untouched(context) && widths.is_untouched(context) &&
         crop_matrices.is_untouched(context);
}

CropResults run_crops(const CropCase& problem, const Context& context) {
  const CropCall call(problem);
  must(call.arguments.crop(context));
  return call.fetch(context);
}

Verdict is_right(const CropResults& results, const CropCase& problem) {
  Crops stored = problem.crops;
  stored.regions = rounded(stored.regions, problem.region_dtype);
  const Verdict verdict = compare(results, stored);
  std::ostringstream text;
  text << problem << "; " << verdict;
  return {verdict.passed, text.str()};
}

}  // namespace askew::test::warp
