// The backward pass of a deformable convolution, placed on the device under test.
#pragma once

#include <optional>

#include "askew/askew.h"
#include "deform_conv/cases.h"
#include "support/operation.h"

namespace askew::test::deform_conv {

// A forward call and the gradient of its output.
struct BackwardCase {
  DeformConv conv;
  Array grad_output;
};

BackwardCase random_backward_case(const Sizes& sizes, Random& random);
// The output's gradient is all ones.
BackwardCase summed(const DeformConv& conv);

// All five, from the case's values once they are stored as `dtype`.
Results expected_gradients(const BackwardCase& which, askew_dtype dtype);

Names all_gradients();

struct Request {
  // Default: all that the case has.
  std::optional<Names> wanted{};
  // What these gradients' tensors hold before the call. The others hold NaN.
  Results start{};
};

class Backward final : public Operation {
 public:
  Backward(const BackwardCase& which, askew_dtype dtype, const Arrangement& arrangement = {},
           const Request& request = {});

  [[nodiscard]] askew_status run(const Context& context) const override;

  askew_deform_conv2d_options options;
};

// The gradients that are asked for are within tolerance of the reference's.
Verdict matches_reference(const BackwardCase& which, askew_dtype dtype,
                          const Arrangement& arrangement = {}, const Request& request = {});

}  // namespace askew::test::deform_conv
