// Warps to test, as host arrays, and how the device is to store them.
#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <vector>

#include "askew/askew.h"
#include "reference/warp.h"
#include "support/backend.h"
#include "support/random.h"
#include "warp/images.h"

namespace askew::test::warp {

using reference::warp::Gradients;
using reference::warp::inverse;
using reference::warp::kIdentity;
using reference::warp::Matrix;
using reference::warp::matrix_at;
using reference::warp::multiple;
using reference::warp::Point;
using reference::warp::product;
using reference::warp::project;
using reference::warp::Quad;
using reference::warp::scaling;
using reference::warp::Size;
using reference::warp::stack_matrices;
using reference::warp::stack_quads;
using reference::warp::translation;
using reference::warp::Warp;

// One more than any side may be.
inline constexpr int64_t kTooLong = (1 << 24) + 1;

inline constexpr std::array kDirections = {ASKEW_DIRECTION_OUTPUT_TO_INPUT,
                                           ASKEW_DIRECTION_INPUT_TO_OUTPUT};
inline constexpr std::array kInterpolations = {
    ASKEW_INTERPOLATION_NEAREST, ASKEW_INTERPOLATION_LINEAR, ASKEW_INTERPOLATION_CUBIC};
inline constexpr std::array kOpaqueBorders = {ASKEW_BORDER_CONSTANT, ASKEW_BORDER_REPLICATE,
                                              ASKEW_BORDER_REFLECT, ASKEW_BORDER_REFLECT101,
                                              ASKEW_BORDER_WRAP};
inline constexpr std::array kBorders = {ASKEW_BORDER_CONSTANT, ASKEW_BORDER_REPLICATE,
                                        ASKEW_BORDER_REFLECT,  ASKEW_BORDER_REFLECT101,
                                        ASKEW_BORDER_WRAP,     ASKEW_BORDER_TRANSPARENT};

// Any other device may be emulated, so it gets fewer random trials, and smaller ones.
inline size_t trials(size_t count) { return on_cpu() ? count : (count + 3) / 4; }

struct Sizes {
  int64_t images = 1;
  int64_t channels = 1;
  Size image{1, 1};
  Size output{1, 1};
};

// No side is above 64, so the limits on errors hold with no leeway.
Sizes small_sizes(Random& random);
// Also rows and columns long enough for many vectors and several tiles.
Sizes random_sizes(Random& random);

// One of the two fused forms.
struct Conversion {
  Format format;
  double scale = 1;
  int32_t zero_point = 0;
};

struct Case {
  Warp warp{};
  Format format{};
  std::optional<Conversion> conversion{};
  askew_dtype matrix_dtype = kFloat64;
  askew_dtype index_dtype = ASKEW_DTYPE_INT64;
  Layout input_strides = format.dense();
  Layout output_strides = format.dense();
  Layout grad_input_strides = format.dense();
  // Of the matrices, their gradient and their index.
  Layout table_strides = Layout::kPlanar;

  [[nodiscard]] Format output_format() const { return conversion ? conversion->format : format; }
  // With any spare lanes.
  [[nodiscard]] Dims output_shape() const;
  // The values that the library sees.
  [[nodiscard]] Warp as_stored() const;

  // All of them read image 0.
  void set_matrices(const std::vector<Matrix>& matrices);
  // With a random value for each channel, and a background if needed. Set the matrices first.
  void set_border(askew_border border, Random& random);
};

std::ostream& operator<<(std::ostream& stream, const Case& problem);

// Any of the format's codes, or numbers from -1 to 1.
Array random_pixels(const Dims& shape, const Format& format, Random& random);

// Either dense, with a row pitch, or stranger.
Layout random_strides(const Format& format, Random& random);

// From output to input: mild, rotated, mirrored, shrinking, enlarging, with a negative w, or half
// outside. All have perspective, and w varies by less than a factor of 2.
Matrix random_matrix(const Size& image, const Size& output, Random& random);

// Random pixels and a random matrix for each image. All else is at its default.
Case plain_case(const Format& format, const Sizes& sizes, Random& random);

// Every option that the format allows is random too.
Case random_case(const Format& format, const Sizes& sizes, Random& random,
                 const std::optional<Conversion>& conversion = {});

// Random, but 0 where a point is so near a kink or a tie that rounding could decide its side.
Array random_grad_output(const Case& problem, Random& random);

}  // namespace askew::test::warp
