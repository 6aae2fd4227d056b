// Normalised crops of photos, in float64.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "askew/warp.h"
#include "reference/array.h"
#include "reference/homography.h"
#include "reference/warp.h"

namespace askew::reference::warp {

// The arguments of one call, as askew/warp.h describes them.
struct Crops {
  std::vector<Array> photos{};  // Each is [1,C,H,W].
  Array regions{};              // Matrices if there is a direction, or else quads.
  std::optional<Array> image_index{};
  std::optional<Array> half_turn{};
  Size size{};
  askew_interpolation interpolation = ASKEW_INTERPOLATION_LINEAR;
  askew_border border = ASKEW_BORDER_REPLICATE;
  askew_direction direction = 0;
  bool swap_rb = false;
  bool keep_aspect = false;
  double turn_tall = 0;
  float pad_value = 0;
  std::vector<double> mean{};
  std::vector<double> std{};

  [[nodiscard]] Dims output_shape() const {
    return {regions.size(0), photos.at(0).size(1), size[0], size[1]};
  }
};

// Within range, and with no three corners in line.
bool is_sound(const Quad& quad);

// Where a crop lies. All zeros if it is degenerate, or names a missing photo.
struct Frame {
  int64_t width = 0;
  Matrix crop_to_photo{};
};

Frame frame_of(const Crops& crops, int64_t row);

// Each point is first moved by `shift`.
Array crop(const Crops& crops, Point shift = {});

}  // namespace askew::reference::warp
