// Crops to test, and their calls on the device under test.
#pragma once

#include <iosfwd>
#include <vector>

#include "askew/askew.h"
#include "reference/crop.h"
#include "support/device.h"
#include "support/random.h"
#include "support/verdict.h"
#include "warp/cases.h"

namespace askew::test::warp {

using reference::warp::Crops;
using reference::warp::Frame;

// The quad of the slice [y0:y1, x0:x1].
inline Quad box(double x0, double y0, double x1, double y1) {
  return {{{x0, y0}, {x1, y0}, {x1, y1}, {x0, y1}}};
}

struct CropCase {
  Crops crops{};
  askew_dtype region_dtype = kFloat64;
  askew_dtype index_dtype = ASKEW_DTYPE_INT64;
  Layout photo_strides = Layout::kChannelsLast;
  Layout output_strides = Layout::kPlanar;
  // Of all the other tensors.
  Layout table_strides = Layout::kPlanar;
};

std::ostream& operator<<(std::ostream& stream, const CropCase& problem);

Array random_photo(int64_t channels, const Size& size, Random& random);

// Every option is random. With a direction the regions are matrices, or else quads.
CropCase random_crops(askew_direction direction, Random& random);

// They point to the lists of `crops`.
askew_crop_options to_options(const Crops& crops);

// The arguments of the C functions, which a test may replace one by one.
struct CropArguments {
  std::vector<const askew_tensor*> images{};
  const askew_tensor* regions = nullptr;
  const askew_tensor* image_index = nullptr;
  const askew_tensor* half_turn = nullptr;
  askew_tensor* output = nullptr;
  askew_tensor* widths = nullptr;
  askew_tensor* crop_matrices = nullptr;
  askew_crop_options options = ASKEW_CROP_OPTIONS_INIT;
  decltype(&askew_crop_quads) function = askew_crop_quads;

  [[nodiscard]] askew_status crop(const Context& context) const;
  [[nodiscard]] askew_status measure(const Context& context) const;
};

struct CropResults {
  Array output;
  Array widths;
  Array matrices;
};

// Owns all that `arguments` names.
struct CropCall {
  explicit CropCall(const CropCase& problem);

  [[nodiscard]] CropResults fetch(const Context& context) const;
  [[nodiscard]] bool is_untouched(const Context& context) const;

  std::vector<DeviceTensor> photos;
  std::vector<Tensor> images;
  DeviceTensor regions, image_index, half_turn, output, widths, crop_matrices;
  std::vector<double> mean, deviation;
  CropArguments arguments;
};

// Places the case afresh, runs it and fetches the results. Throws if the library refuses.
CropResults run_crops(const CropCase& problem, const Context& context = make_device_context());

// A matrix has no fixed scale, so it is judged by where it takes the corners of the crop.
bool is_same_frame(const Matrix& got, const Frame& want, int64_t height);
// Less than a code inside each crop, and nothing in its padding.
Array error_limits(const Crops& crops, const Array& widths);

// Widths and padding are the reference's, and values and matrices as close as is documented.
Verdict is_right(const CropResults& results, const CropCase& problem);

}  // namespace askew::test::warp
