// Region pooling, in float64, sample by sample.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "reference/array.h"

namespace askew::reference::roi {

enum class Operator : uint8_t { kAlign, kRotated, kPsAlign, kPsPool, kDeform, kDeformPs };

using Size = std::array<int64_t, 2>;

// The arguments of one call, as askew/roi.h describes them. An operator ignores those that it
// lacks.
struct Pooling {
  Operator op = Operator::kAlign;
  Array input{};
  Array rois{};
  std::optional<Array> offset{};
  Size size = {1, 1};
  double spatial_scale = 1;
  int64_t samples = 0;  // sampling_ratio, or samples_per_part.
  bool aligned = true;
  bool clockwise = true;
  double offset_scale = 0.1;  // Or gamma.
  Size group_size = {1, 1};
  Size part_size = {0, 0};

  [[nodiscard]] bool is_deformable() const {
    return op == Operator::kDeform || op == Operator::kDeformPs;
  }
  [[nodiscard]] Size groups() const;
  [[nodiscard]] Dims output_shape() const {
    return {rois.size(0), input.size(1) / (groups()[0] * groups()[1]), size[0], size[1]};
  }
};

struct Results {
  Array output{};
  Array count{};
  Array grad_input{};
  Array grad_offset{};
};

// Both passes.
Results pool(const Pooling& pooling, const Array& grad_output);

}  // namespace askew::reference::roi
