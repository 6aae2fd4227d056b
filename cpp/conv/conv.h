// Ordinary convolutions: the entry points, which check their arguments and compose the steps.
#pragma once

#include <memory>

#include "base/context.h"
#include "base/view.h"
#include "conv/setup.h"

namespace askew::conv {

Shape output_shape(Kind kind, const Shape& input, const Shape& weight, const Shape* pointwise,
                   const Options& options);

void forward(Context& context, Kind kind, const View& input, const Parameters& parameters,
             const Options& options, const View& output);

// `parameters` have no bias. A gradient that is null is not wanted.
void backward(Context& context, Kind kind, const View& grad_output, const View& input,
              const Parameters& parameters, const Options& options, const View* grad_input,
              const Parameters& gradients);

// A convolution with its weights packed. It never changes once made.
class Layer {
 public:
  Layer(Context& context, Kind kind, const Parameters& parameters, const Options& options);

  Shape output_shape(const Shape& input) const;
  void forward(Context& context, const View& input, const View& output) const;

 private:
  Setup setup_;
  DType dtype_;
  Device device_;
  std::shared_ptr<void> packed_;
};

}  // namespace askew::conv
