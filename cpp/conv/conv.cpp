#include "conv/conv.h"

#include "base/checks.h"
#include "conv/separable.h"
#include "conv/sequence.h"
#include "conv/transpose.h"

namespace askew::conv {
namespace {

Setup check_setup(Kind kind, const Shape* input, const Parameters& parameters,
                  const Options& options, DType dtype, Device device) {
  const Shape* pointwise = parameters.pointwise != nullptr ? &parameters.pointwise->shape : nullptr;
  const Setup setup = Setup::check(kind, input, parameters.weight->shape, pointwise, options);
  setup.check_parameters(parameters, dtype, device);
  return setup;
}

// `output` may be the output's gradient.
Problem check_activations(const Setup& setup, const View& input, const View& output, DType dtype,
                          Device device) {
  const Problem problem = setup.problem(input.shape);
  require_device({&input, &output}, device);
  require_dtype({&input, &output}, dtype);
  require_shape(output, setup.output_shape(problem));
  return problem;
}

// A convolution's steps, for one type on one device. Its views are the caller's.
class Composer {
 public:
  Composer(Context& context, const Setup& setup, DType dtype)
      : context_(context), setup_(setup), dtype_(dtype) {}

  std::shared_ptr<void> pack(const Parameters& parameters) const {
    if (setup_.pointwise) {
      const Separable halves = separable(*setup_.pointwise);
      return Sequence::prepare(context_, halves.packed_bytes(), [&](Sequence& sequence) {
        halves.pack(sequence, filters_of(parameters), sequence.kept());
      });
    }
    const View filter = setup_.filter_of(*parameters.weight);
    const Weights weights{.weight = &filter, .bias = parameters.bias};
    if (setup_.transposed()) {
      const Transpose phases = transpose();
      return Sequence::prepare(context_, phases.packed_bytes(), [&](Sequence& sequence) {
        phases.pack(sequence, weights, sequence.kept());
      });
    }
    return Sequence::prepare(
        context_, packed_bytes(context_.device(), packing()),
        [&](Sequence& sequence) { sequence.pack(packing(), weights, sequence.kept()); });
  }

  // The weights are `packed`, or if that is null, `parameters`.
  void forward(const Problem& problem, const void* packed, const Parameters& parameters,
               const View& input, const View& output) const {
    if (problem.images == 0) return;
    const View x = setup_.activation(input);
    const View y = setup_.activation(output);
    if (setup_.pointwise) {
      const Separable halves = separable(*setup_.pointwise);
      if (packed != nullptr) return halves.forward(context_, problem, packed, nullptr, x, y);
      const Separable::Tensors filters = filters_of(parameters);
      return halves.forward(context_, problem, nullptr, &filters, x, y);
    }
    const View filter = packed == nullptr ? setup_.filter_of(*parameters.weight) : View();
    const Weights weights{packed, packed == nullptr ? &filter : nullptr, parameters.bias};
    Sequence::perform(context_, 0, [&](Sequence& sequence) {
      if (setup_.transposed()) return transpose().apply(sequence, problem, weights, x, y);
      sequence.add(Forward{problem, packing(), weights, x, y});
    });
  }

  void backward(const Problem& problem, const View& grad_output, const View& input,
                const Parameters& parameters, const View* grad_input,
                const Parameters& gradients) const {
    const View x = setup_.activation(input);
    const View dy = setup_.activation(grad_output);
    const View filter = setup_.filter_of(*parameters.weight);
    const bool wants_first = grad_input != nullptr || gradients.weight != nullptr;
    const bool uses_between = setup_.pointwise && (wants_first || gradients.pointwise != nullptr);

    // The weights' gradients sum over the batch, so a separable intermediate is kept whole.
    const int64_t kept_bytes = uses_between ? intermediate_bytes(problem, x) : 0;
    Sequence::perform(context_, kept_bytes, [&](Sequence& sequence) {
      if (gradients.bias != nullptr) sequence.add(BiasGradient{dy, *gradients.bias});
      if (!setup_.pointwise) {
        return add_gradients(sequence, problem, dy, x, filter, grad_input, gradients.weight);
      }
      if (!uses_between) return;
      // This holds the depthwise output, and then its gradient.
      const View between = intermediate(problem, x, sequence.kept());
      const Problem second = pointwise_problem(problem, *setup_.pointwise);
      if (gradients.pointwise != nullptr) {
        sequence.add(Forward{problem, packing(), {.weight = &filter}, x, between});
        sequence.add(
            WeightGradient{second, between, dy, setup_.pointwise_of(*gradients.pointwise)});
      }
      if (!wants_first) return;
      const View pointwise = setup_.pointwise_of(*parameters.pointwise);
      Transpose({second.filter, dtype_}, {}, {}, context_.device())
          .apply(sequence, second, {.weight = &pointwise}, dy, between);
      add_gradients(sequence, problem, between, x, filter, grad_input, gradients.weight);
    });
  }

 private:
  // Those of one filter's pass from x to y. Only the two gradients are still the caller's views.
  void add_gradients(Sequence& sequence, const Problem& problem, const View& dy, const View& x,
                     const View& filter, const View* grad_input, const View* grad_weight) const {
    if (grad_weight != nullptr) {
      const View dw = setup_.filter_of(*grad_weight);
      sequence.add(setup_.transposed() ? WeightGradient{problem, dy, x, dw}
                                       : WeightGradient{problem, x, dy, dw});
    }
    if (grad_input == nullptr) return;
    const View dx = setup_.activation(*grad_input);
    const Weights weights{.weight = &filter};
    if (setup_.transposed()) return sequence.add(Forward{problem, packing(), weights, dy, dx});
    transpose().apply(sequence, problem, weights, dy, dx);
  }

  Packing packing() const { return {setup_.filter, dtype_}; }

  Transpose transpose() const {
    return {packing(), setup_.options.y, setup_.options.x, context_.device()};
  }

  Separable separable(const gemm::Filter& pointwise) const {
    return {packing(), {pointwise, dtype_}, context_.device()};
  }

  Separable::Tensors filters_of(const Parameters& parameters) const {
    return {setup_.filter_of(*parameters.weight), setup_.pointwise_of(*parameters.pointwise),
            parameters.bias};
  }

  Context& context_;
  const Setup& setup_;
  DType dtype_;
};

}  // namespace

Shape output_shape(Kind kind, const Shape& input, const Shape& weight, const Shape* pointwise,
                   const Options& options) {
  const Setup setup = Setup::check(kind, &input, weight, pointwise, options);
  return setup.output_shape(setup.problem(input));
}

void forward(Context& context, Kind kind, const View& input, const Parameters& parameters,
             const Options& options, const View& output) {
  const DType dtype = dtype_of_call(input, *parameters.weight, output);
  const Setup setup = check_setup(kind, &input.shape, parameters, options, dtype, context.device());
  const Problem problem = check_activations(setup, input, output, dtype, context.device());
  require_apart(output, {&input, parameters.weight, parameters.pointwise, parameters.bias});
  Composer(context, setup, dtype).forward(problem, nullptr, parameters, input, output);
}

void backward(Context& context, Kind kind, const View& grad_output, const View& input,
              const Parameters& parameters, const Options& options, const View* grad_input,
              const Parameters& gradients) {
  const DType dtype = dtype_of_call(input, *parameters.weight, grad_output);
  const Setup setup = check_setup(kind, &input.shape, parameters, options, dtype, context.device());
  const Problem problem = check_activations(setup, input, grad_output, dtype, context.device());
  const Views wanted = {grad_input, gradients.weight, gradients.pointwise, gradients.bias};
  require_device(wanted, context.device());
  check_gradient(grad_input, &input, "input");
  check_gradient(gradients.weight, parameters.weight, "weight");
  check_gradient(gradients.pointwise, parameters.pointwise, "pointwise");
  check_optional(gradients.bias, dtype, Shape::of(setup.output_channels()));
  require_all_apart(wanted, {&grad_output, &input, parameters.weight, parameters.pointwise});

  if (problem.images == 0) {
    return write_zeros(context, {gradients.weight, gradients.pointwise, gradients.bias});
  }
  Composer(context, setup, dtype)
      .backward(problem, grad_output, input, parameters, grad_input, gradients);
}

Layer::Layer(Context& context, Kind kind, const Parameters& parameters, const Options& options)
    : setup_(check_setup(kind, nullptr, parameters, options, parameters.weight->dtype,
                         context.device())),
      dtype_(parameters.weight->dtype),
      device_(context.device()),
      packed_(Composer(context, setup_, dtype_).pack(parameters)) {}

Shape Layer::output_shape(const Shape& input) const {
  return setup_.output_shape(setup_.problem(input));
}

void Layer::forward(Context& context, const View& input, const View& output) const {
  require_layer_on(device_, context.device());
  const Problem problem = check_activations(setup_, input, output, dtype_, device_);
  require_apart(output, {&input});
  Composer(context, setup_, dtype_).forward(problem, packed_.get(), {}, input, output);
}

}  // namespace askew::conv
