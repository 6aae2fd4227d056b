// The family's operators on host arrays, and shapes to give them.
#pragma once

#include <cstdint>
#include <vector>

#include "askew/askew.h"
#include "support/device.h"
#include "support/random.h"

namespace askew::test::geometry {

using Indices = std::vector<int64_t>;

struct Nms {
  double threshold = 0.5;
  askew_nms_method method = ASKEW_NMS_METHOD_IOU;
  Array labels{};  // Empty for none.
  int64_t max_kept = -1;
};

// Lists of rank 2 are boxes, and others quads. Each call throws if the library refuses it.
struct Calls {
  askew_dtype dtype = kFloat32;
  Layout inputs = Layout::kPlanar;
  Layout outputs = Layout::kPlanar;
  Context context = make_device_context();

  static Calls with_random_layouts(askew_dtype dtype, Random& random);

  [[nodiscard]] askew_dtype index_dtype() const {
    return dtype == kFloat32 ? ASKEW_DTYPE_INT32 : ASKEW_DTYPE_INT64;
  }
  [[nodiscard]] DeviceTensor input(const Array& values) const;

  [[nodiscard]] Array rrect_to_quads(const Array& rrects, double cell_size) const;
  [[nodiscard]] Array rrect_gradient(const Array& grad_quads, const Array& rrects) const;
  [[nodiscard]] Array boxes_to_quads(const Array& boxes) const;
  [[nodiscard]] Array min_area_rect(const Array& points, const Array& offsets = {}) const;
  [[nodiscard]] Array iou(const Array& a, const Array& b, bool aligned = false) const;

  // The count, then all `capacity` indices.
  [[nodiscard]] Indices nms_into(const Array& shapes, const Array& scores, const Nms& nms,
                                 int64_t capacity) const;
  [[nodiscard]] Indices nms(const Array& shapes, const Array& scores, const Nms& nms) const;
};

Array list(std::vector<double> numbers);
Array boxes(std::vector<double> numbers);
Array quads(std::vector<double> numbers);
Array points(std::vector<double> numbers);

struct Scatter {
  int64_t count;
  double field;  // The side of the square that holds the centres.
  double least_side = 10;
  double most_side = 90;  // Sizes are spread evenly over the logarithm.
  double origin = 0;
};

// Some repeat an earlier box, exactly or nearly, or with its sides exchanged. A few are dead.
Array random_boxes(const Scatter& scatter, Random& random);

// Such boxes' corners, of which some are moved or reordered.
Array random_quads(const Scatter& scatter, Random& random);

// The pairs' IoU by the reference.
Array expected_iou(const Array& a, const Array& b);
Indices expected_nms(const Array& shapes, const Array& scores, const Nms& nms);

}  // namespace askew::test::geometry
