// The geometry of a sliding window, which every convolution and pooling shares.
#pragma once

#include <cstdint>
#include <limits>

#include "base/sizes.h"

namespace askew {

// Where the padding comes from. The numbers are those of askew_padding.
enum class Padding : int32_t { kExplicit = 0, kValid = 1, kSame = 2, kCausal = 3 };

// The mode with this number. Throws if there is none.
Padding padding_from_number(int64_t number);

// How a window moves along one axis. Tap t of output u reads position
// u * stride + t * dilation - before.
struct WindowStep {
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  // Padding. Both are 0 unless it is explicit.
  int64_t after = 0;
  Padding mode = Padding::kExplicit;

  // Throws unless each number is in range.
  void check() const;
};

// One axis of a window over an input of known size.
struct WindowAxis {
  // Positions fit an int32_t, with room to add an offset that crosses the whole padded input.
  static constexpr int64_t kMaxPaddedSize = int64_t{1} << 30;
  // The limit for code that keeps positions in an int64_t, and so calls neither origin nor reach.
  static constexpr int64_t kAnySize = std::numeric_limits<int64_t>::max() - 1;

  int64_t input;
  int64_t kernel;
  int64_t output;
  WindowStep step;  // Its padding is explicit.

  // Turns the step's mode into numbers. Throws if the window does not fit, or if the padded input
  // is longer than `limit`. `axis` is "depth", "height" or "width".
  static WindowAxis checked(int64_t input, int64_t kernel, const WindowStep& step, const char* axis,
                            int64_t limit = kMaxPaddedSize);

  // Likewise for a transposed convolution whose input has `size`. The result describes the
  // convolution that it transposes: `output` is `size`, and `input` is the transposed output.
  static WindowAxis transposed(int64_t size, int64_t kernel, const WindowStep& step,
                               int64_t output_padding, const char* axis,
                               int64_t limit = kMaxPaddedSize);

  // From the first tap to the last, both included.
  ASKEW_HOST_DEVICE int64_t extent() const { return (kernel - 1) * step.dilation + 1; }

  // What is left of the padded input after the last window.
  int64_t output_padding() const {
    return input + step.before + step.after - (output - 1) * step.stride - extent();
  }

  // Where the first tap of output `index` is, and how far tap `tap` is from it.
  ASKEW_HOST_DEVICE int32_t origin(int64_t index) const {
    return static_cast<int32_t>(index * step.stride - step.before);
  }
  ASKEW_HOST_DEVICE int32_t reach(int64_t tap) const {
    return static_cast<int32_t>(tap * step.dilation);
  }
};

}  // namespace askew
