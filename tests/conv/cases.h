// Ordinary convolutions to test, as host arrays in the order NCHW and OIHW.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "askew/askew.h"
#include "reference/window.h"
#include "support/array.h"
#include "support/operation.h"
#include "support/random.h"

namespace askew::test::conv {

using reference::Window;
using Pair = std::array<int64_t, 2>;

enum class Kind : uint8_t { kConv, kDepthwise, kSeparable, kTransposed };

inline constexpr std::array kKinds = {Kind::kConv, Kind::kDepthwise, Kind::kSeparable,
                                      Kind::kTransposed};

// The same along both axes.
constexpr Window square(int64_t stride, int64_t padding, int64_t dilation = 1) {
  return {{stride, stride}, {padding, padding, padding, padding}, {dilation, dilation}};
}

// Each kind reads only the fields that it has a use for.
struct Sizes {
  Kind kind = Kind::kConv;
  int64_t batch = 1;
  int64_t channels = 1;
  int64_t outputs = 1;  // Not of a depthwise convolution, which has channels * multiplier.
  Pair image{1, 1};
  Pair kernel{3, 3};
  int64_t groups = 1;
  int64_t multiplier = 1;
  Window window = square(1, 1);
  askew_padding mode = ASKEW_PADDING_EXPLICIT;  // Any other overrides the padding.
  Pair output_padding{0, 0};

  [[nodiscard]] bool is_per_channel() const {
    return kind == Kind::kDepthwise || kind == Kind::kSeparable;
  }
  [[nodiscard]] Dims input() const { return {batch, channels, image[0], image[1]}; }
  [[nodiscard]] Dims weight() const;
  [[nodiscard]] Dims pointwise() const { return {outputs, channels * multiplier, 1, 1}; }
  [[nodiscard]] Dims output() const;
  // With the mode turned into numbers.
  [[nodiscard]] Sizes resolved() const;

  // What the kind calls its weight.
  [[nodiscard]] const char* weight_name() const {
    return kind == Kind::kSeparable ? "depthwise" : "weight";
  }
};

// Small, with every option in play.
Sizes random_sizes(Kind kind, Random& random);
// A layer such as networks have, and kernels are specialised for: square, undilated, and with
// enough channels and pixels for whole vectors.
Sizes random_usual_sizes(Kind kind, Random& random);

struct Case {
  Sizes sizes;
  Array input{};
  Array weight{};
  std::optional<Array> pointwise{};
  std::optional<Array> bias{};
  Array grad_output{};
};

// With a bias. Outputs are of order one.
Case random_case(const Sizes& sizes, Random& random);

// The order of the axes, as the library is told it.
struct Format {
  askew_layout layout = ASKEW_LAYOUT_NCHW;
  askew_weight_layout weight_layout = ASKEW_WEIGHT_LAYOUT_OIHW;

  static Format random(Random& random);

  // The argument `name`, or its shape, with the axes in this order.
  [[nodiscard]] Array of(const std::string& name, const Array& array) const;
  [[nodiscard]] Dims of(const std::string& name, const Dims& shape) const;
};

inline constexpr Format kChannelsLast{ASKEW_LAYOUT_NHWC, ASKEW_WEIGHT_LAYOUT_HWIO};

// What the reference makes of the case's values once they are stored as `dtype`.
Results expected_output(const Case& which, askew_dtype dtype);
Results expected_gradients(const Case& which, askew_dtype dtype);

// The documented accuracy, for is_close().
double tolerance(askew_dtype dtype);

}  // namespace askew::test::conv
