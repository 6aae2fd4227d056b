// How an input's gradient is summed, on either back end.
#pragma once

#include <cstdint>

#include "base/sizes.h"
#include "warp/cells.h"
#include "warp/image.h"

namespace askew::warp {

struct InputSums {
  Images gradient;  // It may be absent.
  int64_t images;
  int64_t channels;
  Form form;
  // Besides float64 images, that is wherever thousands of samples may land on one pixel, as a
  // running float32 sum would drift.
  bool float64;

  // `piles_up` if a corner takes every sample that is beyond it. An image gets up to `samples`.
  static InputSums of(const Images& gradient, int64_t images, int64_t channels, Form form,
                      bool piles_up, Checked samples) {
    constexpr int64_t kMaxSamplesPerPixel = 256;
    const int64_t pixels = int64_t{gradient.first.height} * gradient.first.width;
    return {gradient, images, channels, form,
            form == Form::kFloat64 || piles_up || samples.value() > kMaxSamplesPerPixel * pixels};
  }

  // Whether the sums are wider than the gradient, and so need memory of their own.
  bool apart() const { return form != (float64 ? Form::kFloat64 : Form::kFloat32); }
  int64_t cell_bytes() const { return float64 ? kSizeOf<double> : kSizeOf<float>; }
};

}  // namespace askew::warp
