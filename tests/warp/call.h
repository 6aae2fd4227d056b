// A warp placed on the device under test, ready to run through the C API.
#pragma once

#include <vector>

#include "askew/askew.h"
#include "support/device.h"
#include "support/handles.h"
#include "support/verdict.h"
#include "warp/cases.h"
#include "warp/images.h"

namespace askew::test::warp {

// They point to the case's border value.
askew_warp_perspective_options to_options(const Case& problem);

// The arguments of the C functions, which a test may replace one by one.
struct Arguments {
  const askew_tensor* input = nullptr;
  const askew_tensor* matrices = nullptr;
  const askew_tensor* matrix_index = nullptr;
  const askew_tensor* grad_output = nullptr;
  const askew_tensor* background = nullptr;
  askew_tensor* output = nullptr;
  askew_tensor* grad_input = nullptr;
  askew_tensor* grad_matrices = nullptr;
  askew_warp_perspective_options options = ASKEW_WARP_PERSPECTIVE_OPTIONS_INIT;

  [[nodiscard]] askew_status forward(const Context& context) const;
  [[nodiscard]] askew_status backward(const Context& context) const;
};

// Owns all that `arguments` names.
struct Call {
  // Ready to run forward.
  explicit Call(const Case& problem);
  // Ready to run backward too.
  Call(const Case& problem, const Array& gradient);

  [[nodiscard]] Gradients fetch_gradients(const Context& context) const;

  DeviceImages input, output, grad_output, background, grad_input;
  DeviceTensor matrices, matrix_index, grad_matrices;
  std::vector<double> border_value;
  Arguments arguments;
};

// Each places the case afresh, runs it and fetches the results. They throw if the library refuses.
Array run_forward(const Case& problem, const Context& context = make_device_context());
Gradients run_backward(const Case& problem, const Array& grad_output,
                       const Context& context = make_device_context());

// What the reference makes of the case as stored: converted and saturated, but not rounded.
Array expected(const Case& problem, Point shift = {});

// The documented limit on each error in the output.
double error_limit(const Case& problem, const Array& want);

// The results are as close to the reference's as is documented.
Verdict is_right(const Array& output, const Case& problem);
Verdict is_right(const Gradients& gradients, const Case& problem, const Array& grad_output);

inline Verdict matches_reference(const Case& problem) {
  return is_right(run_forward(problem), problem);
}
inline Verdict matches_reference(const Case& problem, const Array& grad_output) {
  return is_right(run_backward(problem, grad_output), problem, grad_output);
}

}  // namespace askew::test::warp
