// Calls of the six operators, from a case that the reference can also compute.
#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>

#include "askew/askew.h"
#include "reference/roi.h"
#include "support/device.h"
#include "support/random.h"
#include "support/verdict.h"

namespace askew::test::roi {

using reference::roi::Operator;
using reference::roi::Pooling;
using reference::roi::Results;
using reference::roi::Size;

inline constexpr std::array kOperators = {Operator::kAlign,   Operator::kRotated,
                                          Operator::kPsAlign, Operator::kPsPool,
                                          Operator::kDeform,  Operator::kDeformPs};

struct Case {
  Pooling pooling;
  Array grad_output{};  // Ones, if it is left empty.
  askew_dtype dtype = ASKEW_DTYPE_FLOAT32;
  bool float32_rois = false;
  Layout input_layout = Layout::kPlanar;
  Layout grad_input_layout = Layout::kPlanar;
  Layout output_layout = Layout::kPlanar;
  Layout table_layout = Layout::kPlanar;

  [[nodiscard]] askew_dtype rois_dtype() const {
    return float32_rois ? ASKEW_DTYPE_FLOAT32 : dtype;
  }
};

std::ostream& operator<<(std::ostream& stream, const Case& problem);

struct Sizes {
  int64_t images = 2;
  int64_t outputs = 4;
  Size map = {9, 11};
  int64_t boxes = 3;
  Size bins = {2, 3};
  int64_t samples = 2;
  int64_t classes = 1;
};

// Float32 and planar, with boxes that are mostly on the map, and offsets if the operator takes
// them.
Case plain_case(Operator op, const Sizes& sizes, Random& random);

// Small, with every option, type and layout drawn, and some boxes of every awkward kind.
Case random_case(Operator op, Random& random);

// The handles and options of a call, any of which a test may replace.
struct Arguments {
  Pooling options;  // Its arrays are empty.
  int64_t output_channels = 0;
  askew_tensor* input = nullptr;
  askew_tensor* rois = nullptr;
  askew_tensor* offset = nullptr;
  askew_tensor* output = nullptr;
  askew_tensor* count = nullptr;
  askew_tensor* grad_output = nullptr;
  askew_tensor* grad_input = nullptr;
  askew_tensor* grad_offset = nullptr;

  [[nodiscard]] askew_status output_shape(askew_shape& shape) const;
  [[nodiscard]] askew_status forward(askew_context* context) const;
  [[nodiscard]] askew_status backward(askew_context* context) const;
  [[nodiscard]] askew_status forward(const Context& on) const { return forward(on.get()); }
  [[nodiscard]] askew_status backward(const Context& on) const { return backward(on.get()); }
};

// A case's tensors on the device.
struct Call {
  explicit Call(const Case& problem);

  [[nodiscard]] Results fetch(const Context& context) const;
  [[nodiscard]] bool is_untouched(const Context& context) const;

  DeviceTensor input, rois, offset, output, count, grad_output, grad_input, grad_offset;
  Arguments arguments;
};

// Both passes. Results that the operator lacks are empty.
Results run(const Case& problem, const Context& context = make_device_context());

// The documented accuracy, for is_close().
double tolerance(askew_dtype dtype);

// Against the reference, given the values that the tensors hold.
Verdict is_right(const Results& results, const Case& problem);
Verdict are_identical(const Results& got, const Results& want);

}  // namespace askew::test::roi
