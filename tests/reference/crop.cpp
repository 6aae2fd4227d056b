#include "reference/crop.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

namespace askew::reference::warp {
namespace {

// Positive or negative, as the outline bends one way or the other at a corner.
double turn_at(const Quad& quad, size_t i) {
  const Point before = quad[(i + 3) % 4];
  const Point after = quad[(i + 1) % 4];
  return (quad[i].x - before.x) * (after.y - quad[i].y) -
         (quad[i].y - before.y) * (after.x - quad[i].x);
}

bool is_convex(const Quad& quad) {
  int winding = 0;
  for (size_t i = 0; i < 4; ++i) winding += turn_at(quad, i) > 0 ? 1 : -1;
  return std::abs(winding) == 4;
}

double distance(Point a, Point b) { return std::hypot(a.x - b.x, a.y - b.y); }

int64_t whole_pixels(double side, double opposite) {
  return static_cast<int64_t>(std::max(side, opposite) + 1e-4);
}

Frame frame_of_quad(const Crops& crops, Quad p) {
  if (!is_sound(p) || !is_convex(p)) return {};
  int64_t across = whole_pixels(distance(p[1], p[0]), distance(p[2], p[3]));
  int64_t down = whole_pixels(distance(p[3], p[0]), distance(p[2], p[1]));
  if (across == 0 || down == 0) return {};
  if (crops.turn_tall != 0 &&
      static_cast<double>(down) / static_cast<double>(across) >= crops.turn_tall) {
    p = {p[1], p[2], p[3], p[0]};
    std::swap(across, down);
  }
  auto [height, width] = crops.size;
  if (crops.keep_aspect) width = std::min(width, (height * across + down - 1) / down);
  const Matrix crop_to_square =
      product(scaling(1 / static_cast<double>(width), 1 / static_cast<double>(height)),
              translation(0.5, 0.5));
  return {width, product(translation(-0.5, -0.5), product(square_to_quad(p), crop_to_square))};
}

Frame frame_of_matrix(const Crops& crops, const Matrix& matrix) {
  if (!is_invertible(matrix)) return {};
  return {crops.size[1],
          crops.direction == ASKEW_DIRECTION_INPUT_TO_OUTPUT ? inverse(matrix) : matrix};
}

int64_t photo_of(const Crops& crops, int64_t row) {
  return crops.image_index ? static_cast<int64_t>((*crops.image_index)[row]) : 0;
}

}  // namespace

bool is_sound(const Quad& quad) {
  double extent = 0;
  for (const Point& a : quad) {
    const bool in_range = std::abs(a.x) <= 0x1p24 && std::abs(a.y) <= 0x1p24;
    if (!in_range) return false;
    for (const Point& b : quad) extent = std::max({extent, a.x - b.x, a.y - b.y});
  }
  for (size_t i = 0; i < 4; ++i) {
    if (std::abs(turn_at(quad, i)) <= 1e-9 * extent * extent) return false;
  }
  return true;
}

Frame frame_of(const Crops& crops, int64_t row) {
  if (photo_of(crops, row) < 0 || photo_of(crops, row) >= std::ssize(crops.photos)) return {};
  Frame frame = crops.direction == 0 ? frame_of_quad(crops, quad_at(crops.regions, row))
                                     : frame_of_matrix(crops, matrix_at(crops.regions, row));
  if (frame.width > 0 && crops.half_turn && (*crops.half_turn)[row] != 0) {
    const Matrix to_last_pixel =
        translation(static_cast<double>(frame.width - 1), static_cast<double>(crops.size[0] - 1));
    frame.crop_to_photo = product(frame.crop_to_photo, product(to_last_pixel, scaling(-1, -1)));
  }
  return is_finite(frame.crop_to_photo) ? frame : Frame{};
}

Array crop(const Crops& crops, Point shift) {
  Array output(crops.output_shape(), crops.pad_value);
  for (int64_t row = 0; row < output.size(0); ++row) {
    const Frame frame = frame_of(crops, row);
    if (frame.width == 0) continue;
    const Array codes =
        forward({.input = crops.photos.at(static_cast<size_t>(photo_of(crops, row))),
                 .matrices = stack_matrices({frame.crop_to_photo}),
                 .size = {crops.size[0], frame.width},
                 .interpolation = crops.interpolation,
                 .border = crops.border},
                shift);
    for (int64_t c = 0; c < output.size(1); ++c) {
      const int64_t source = crops.swap_rb && c < 3 ? 2 - c : c;
      const double mean = for_channel(crops.mean, c, 0);
      const double deviation = for_channel(crops.std, c, 1);
      for (int64_t y = 0; y < crops.size[0]; ++y) {
        for (int64_t x = 0; x < frame.width; ++x) {
          output(row, c, y, x) =
              (std::clamp(codes(0, source, y, x), 0.0, 255.0) - mean) / deviation;
        }
      }
    }
  }
  return output;
}

}  // namespace askew::reference::warp
