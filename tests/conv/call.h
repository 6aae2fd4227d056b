// An ordinary convolution placed on the device under test, ready to run through the C API.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "askew/askew.h"
#include "conv/cases.h"
#include "support/handles.h"
#include "support/operation.h"

namespace askew::test::conv {

using Layer = Handle<askew_conv2d_layer, askew_conv2d_layer_free>;

enum class Pass : uint8_t {
  kForward,
  kLayer,  // Makes a layer on another context, and runs it.
  kBackward,
};

struct Setting {
  askew_dtype dtype = ASKEW_DTYPE_FLOAT32;
  Format format{};
  Arrangement arrangement{};
  // The gradients of a backward pass. Default: all.
  std::optional<Names> wanted{};

  static Setting random(askew_dtype dtype, Random& random);
};

askew_conv2d_options to_options(const Sizes& sizes, const Format& format = {});

// The gradients that the case has.
Names gradients_of(const Case& which);
Dims gradient_shape(const Case& which, const std::string& name);

// The C functions of each kind. `t` has the tensors, under the names of the arguments.
askew_status run(const Operation& t, Kind kind, Pass pass, const askew_conv2d_options* options,
                 askew_context* context);
askew_status query_shape(Kind kind, const askew_shape* input, const askew_shape* weight,
                         const askew_shape* pointwise, const askew_conv2d_options* options,
                         askew_shape* output);

class Call final : public Operation {
 public:
  Call(const Case& which, Pass pass, const Setting& setting = {});

  [[nodiscard]] askew_status run(const Context& context) const override;

  // These three are for the forward passes.
  [[nodiscard]] askew_status create_layer(const Context& context, Layer& layer) const;
  [[nodiscard]] askew_status run(const Context& context, const Layer& layer) const;
  [[nodiscard]] askew_status query_shape(askew_shape* output) const;

  askew_conv2d_options options;
  bool passes_options = true;  // Otherwise NULL.

 private:
  [[nodiscard]] const askew_conv2d_options* given() const {
    return passes_options ? &options : nullptr;
  }

  Kind kind_;
  Pass pass_;
};

// The results of the pass, in the order NCHW and OIHW.
Results expected(const Case& which, Pass pass, askew_dtype dtype);
// The same in another order.
Results in_format(Results results, const Format& format);

// The call is within `tolerance` of `want`, whose order is NCHW and OIHW. After Pass::kForward, a
// layer gives the same bits.
Verdict gives(const Results& want, double tolerance, const Case& which, Pass pass,
              const Setting& setting);

inline Verdict matches_reference(const Case& which, Pass pass, const Setting& setting = {}) {
  return gives(expected(which, pass, setting.dtype), tolerance(setting.dtype), which, pass,
               setting);
}

}  // namespace askew::test::conv
