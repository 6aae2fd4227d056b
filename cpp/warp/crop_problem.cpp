#include "warp/crop_problem.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cinttypes>
#include <cmath>

#include "base/checks.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "warp/normalisation.h"

namespace askew::warp {
namespace {

// Such as "images[3]".
class PhotoName {
 public:
  explicit PhotoName(int64_t index) { *std::to_chars(&text_[7], &text_[27], index).ptr = ']'; }

  const char* c_str() const { return text_.data(); }

 private:
  std::array<char, 32> text_{"images["};
};

void check_options(const CropOptions& options) {
  check_size(options.height, options.width);
  check_sampling(options.interpolation, options.border);
  if (options.border == Border::kTransparent) {
    reject("border: expected any other for a crop, got transparent");
  }
  if (!std::isfinite(options.turn_tall) || options.turn_tall < 0) {
    reject("turn_tall: expected a positive, finite ratio, or 0 for never, got %g",
           options.turn_tall);
  }
}

void check_shapes(CropsBy by, const View& shapes, const CropOptions& options) {
  require_real(&shapes);
  if (by == CropsBy::kQuads) {
    require_rows_of(shapes.shape, 4, 2, shapes.name, "[K,4,2]");
    if (options.direction == Direction::kUnset) return;
    reject("direction: expected none for quads, got %d", static_cast<int32_t>(options.direction));
  }
  require_rows_of(shapes.shape, 3, 3, shapes.name, "[K,3,3]");
  check_direction(options.direction);
  if (options.keep_aspect) reject("keep_aspect: expected 0 for matrices, got 1");
  if (options.turn_tall != 0) {
    reject("turn_tall: expected none for matrices, got %g", options.turn_tall);
  }
}

// Gives their channels, or `otherwise` if there is no photo.
int64_t check_photos(const Photos& photos, Views outputs, Device device, int64_t otherwise) {
  require_at_least(photos.count, 0, "image_count");
  if (photos.count > 0 && photos.list == nullptr) {
    reject("images: expected a list of length %" PRId64 ", got NULL", photos.count);
  }
  int64_t channels = otherwise;
  for (int64_t i = 0; i < photos.count; ++i) {
    const PhotoName name(i);
    const View photo = photos.look_up(photos.list, i, name.c_str());
    require_device({&photo}, device);
    require_dtype({&photo}, DType::kUint8);
    check_photo_shape(photo.shape, photo.name);
    if (i == 0) channels = photo.shape[2];
    if (photo.shape[2] != channels) {
      reject("%s: expected [H,W,%" PRId64 "], like the first image, got %s", photo.name, channels,
             ListText(photo.shape).c_str());
    }
    for (const View* output : outputs) {
      if (output != nullptr) require_apart(*output, {&photo});
    }
  }
  return channels;
}

}  // namespace

Crops CropTables::check(const CropOptions& options, Device device) const {
  check_options(options);
  require_device({&shapes, image_index, half_turn, widths, matrices}, device);
  check_shapes(by, shapes, options);
  const int64_t rows = shapes.shape[0];
  check_index(image_index, rows);
  check_optional(half_turn, DType::kBool, Shape::of(rows));
  check_optional(widths, DType::kInt32, Shape::of(rows));
  check_optional(matrices, DType::kFloat64, Shape::of(rows, 3, 3));
  require_all_apart({widths, matrices}, {&shapes, image_index, half_turn});
  return {.shapes = Table(&shapes),
          .index = Table(image_index),
          .half_turn = Table(half_turn),
          .widths = Table(widths),
          .matrices = Table(matrices),
          .rows = rows,
          .height = static_cast<int32_t>(options.height),
          .width = static_cast<int32_t>(options.width),
          .direction = options.direction,
          .keep_aspect = options.keep_aspect,
          .turn_tall = options.turn_tall};
}

Shape CropProblem::output_shape(const Shape& image, int64_t count, const CropOptions& options) {
  check_options(options);
  check_photo_shape(image, "image");
  require_at_least(count, 0, "count");
  return Shape::checked(Shape::of(count, image[2], options.height, options.width), "output");
}

CropProblem CropProblem::check(const Photos& photos, const CropTables& tables, const View& output,
                               const CropOptions& options, Device device) {
  const Crops crops = tables.check(options, device);
  require_device({&output}, device);
  const int64_t channels =
      check_photos(photos, {&output, tables.widths, tables.matrices}, device, output.shape[1]);
  if (crops.rows > 0) require_at_least(photos.count, 1, "image_count");
  if (photos.count > 1 && tables.image_index == nullptr) {
    reject("image_index: expected one, as there are %" PRId64 " images, got none", photos.count);
  }
  Normalisation{options.swap_rb, options.mean, options.std}.check(channels);
  check_optional(&output, DType::kFloat32,
                 Shape::of(crops.rows, channels, options.height, options.width));
  require_apart(output, {&tables.shapes, tables.image_index, tables.half_turn, tables.widths,
                         tables.matrices});
  return {.crops = crops,
          .photos = photos,
          .output = Images::of(&output, Layout::kNchw),
          .interpolation = options.interpolation,
          .border = options.border,
          .channels = channels,
          .swap_rb = options.swap_rb,
          .pad_value = options.pad_value,
          .mean = options.mean,
          .std = options.std};
}

ChannelBlock CropProblem::block(int64_t first) const {
  const DefaultFloatMode mode;
  ChannelBlock block{};
  block.first = first;
  block.count =
      static_cast<int32_t>(std::min<int64_t>(channels - first, ChannelBlock::kMaxChannels));
  block.swap_rb = swap_rb && first == 0;
  const Normalisation normalisation{swap_rb, mean, std};
  for (int c = 0; c < block.count; ++c) {
    block.shift[c] = normalisation.shift(first + c);
    block.gain[c] = normalisation.gain(first + c);
  }
  return block;
}

void CropProblem::check_rows_on_host() const {
  for (int64_t row = 0; row < crops.rows; ++row) {
    const int64_t image = crops.image_of(row);
    if (image < 0 || image >= photos.count) reject_index("image_index", row, image, photos.count);
  }
}

}  // namespace askew::warp
