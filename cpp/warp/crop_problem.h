// The checks of a batch of crops, and the plain description that passes them. Kernels trust it.
#pragma once

#include <cstdint>

#include "base/shape.h"
#include "base/types.h"
#include "base/view.h"
#include "warp/arguments.h"
#include "warp/crop.h"
#include "warp/image.h"
#include "warp/sample.h"
#include "warp/taps.h"

namespace askew::warp {

// As the caller gave them, so enumerations may be out of range.
struct CropOptions {
  int64_t height;
  int64_t width;
  Interpolation interpolation;
  Border border;
  Direction direction;
  bool swap_rb;
  bool keep_aspect;
  float pad_value;
  double turn_tall;
  PerChannel mean;
  PerChannel std;
};

// The caller's photos. They are looked up when needed, as copying the list would allocate.
struct Photos {
  const void* list;
  int64_t count;
  View (*look_up)(const void* list, int64_t index, const char* name);  // Throws if it is absent.

  // After the checks.
  Image operator[](int64_t index) const { return Image::of(look_up(list, index, "")); }
};

enum class CropsBy { kQuads, kMatrices };

// The tensors with a row for each crop. All but the first may be absent.
struct CropTables {
  CropsBy by;
  const View& shapes;
  const View* image_index;
  const View* half_turn;
  const View* widths;
  const View* matrices;

  Crops check(const CropOptions& options, Device device) const;
};

// A kernel may take this by value, but only the host may use `photos` or call block(). Its form is
// Form::kUint8ToFloat32.
struct CropProblem {
  Crops crops;
  Photos photos;
  Images output;
  Interpolation interpolation;
  Border border;
  int64_t channels;
  bool swap_rb;
  float pad_value;
  PerChannel mean;
  PerChannel std;

  static Shape output_shape(const Shape& image, int64_t count, const CropOptions& options);
  static CropProblem check(const Photos& photos, const CropTables& tables, const View& output,
                           const CropOptions& options, Device device);

  // The channels from `first`, which is a multiple of ChannelBlock::kMaxChannels.
  ChannelBlock block(int64_t first) const;

  // Throws for the first row whose index is out of range. The tensors are in host memory.
  void check_rows_on_host() const;
};

}  // namespace askew::warp
