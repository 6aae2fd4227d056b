// How the codes of a photo become a model's input.
#pragma once

#include <cstdint>

#include "base/shape.h"
#include "warp/arguments.h"

namespace askew::warp {

// The shape is [H,W,C].
void check_photo_shape(const Shape& shape, const char* name);

// A value is (code - shift) * gain. Only the host may use this, as the lists are the caller's.
struct Normalisation {
  bool swap_rb;
  PerChannel mean;
  PerChannel std;

  void check(int64_t channels) const;

  // Of a channel of the output. Both are finite.
  float shift(int64_t channel) const;
  float gain(int64_t channel) const;
};

}  // namespace askew::warp
