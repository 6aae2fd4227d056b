// Deformable convolution: the entry points, which check their arguments and pick a back end.
#pragma once

#include <memory>

#include "base/context.h"
#include "base/view.h"
#include "deform_conv/problem.h"

namespace askew::deform_conv {

Shape output_shape(const Shape& input, const Shape& weight, const Options& options);

void forward(Context& context, const Tensors& tensors, const View& weight, const View* bias,
             const Options& options);

void backward(Context& context, const Operands& operands, const Gradients& gradients,
              const Options& options);

// A convolution with its weights packed. It never changes once made.
class Layer {
 public:
  Layer(Context& context, const View& weight, const View* bias, int64_t groups,
        int64_t offset_groups, const Options& options);

  Shape output_shape(const Shape& input) const;
  void forward(Context& context, const Tensors& tensors) const;

 private:
  Setup setup_;
  DType dtype_;
  Device device_;
  std::shared_ptr<void> packed_;
};

}  // namespace askew::deform_conv
