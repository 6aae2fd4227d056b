// The targets of the operators that slide a window.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string>

#include "conv/call.h"
#include "deform_conv/backward_call.h"
#include "deform_conv/call.h"
#include "fuzz/targets.h"
#include "fuzz/trial.h"
#include "support/dtype.h"
#include "window/calls.h"

namespace askew::test::fuzz {
namespace {

using conv::Pass;
using reference::Pooling;
using reference::Sliding;
using reference::Window;

Pass random_pass(Random& random) {
  return random.pick({Pass::kForward, Pass::kLayer, Pass::kBackward, Pass::kBackward});
}

std::string title_of(const char* name, Pass pass) {
  if (pass == Pass::kLayer) return name + std::string(" layer");
  return name + std::string(pass == Pass::kBackward ? " backward" : "");
}

void stretch(Trial& t, const std::array<int64_t, 2>& kernel, Window& window) {
  for (size_t axis = 0; axis < 2; ++axis) {
    t.spread(kernel.at(axis), window.stride.at(axis), window.padding.at(axis),
             window.padding.at(axis + 2), window.dilation.at(axis));
  }
  t.stretch(window.stride, window.padding, window.dilation);
}

// Now and then an empty batch or a long row, and mostly few enough channels for many runs a second.
template <class Sizes>
void vary(Sizes& sizes, int64_t offset_groups, Random& random) {
  if (random.one_in(30)) sizes.batch = 0;
  if (random.one_in(8)) *(sizes.image.begin() + random.integer(0, 1)) += random.integer(30, 280);
  const int64_t budget = random.one_in(10) ? 3'000'000 : 200'000;
  const auto work = [&] {
    const Dims output = sizes.output();
    return sizes.batch * std::max(sizes.image[0] * sizes.image[1], output[2] * output[3]) *
           (element_count(sizes.weight()) + 20 * (sizes.channels + sizes.outputs));
  };
  const int64_t unit = std::lcm(sizes.groups, offset_groups);
  if (work() > budget) sizes.batch = 1;
  for (bool on_inputs = random.one_in(2); work() > budget; on_inputs = !on_inputs) {
    if (sizes.channels == unit && sizes.outputs == sizes.groups) break;
    if (on_inputs) sizes.channels = (sizes.channels / unit + 1) / 2 * unit;
    if (!on_inputs) sizes.outputs = (sizes.outputs / sizes.groups + 1) / 2 * sizes.groups;
  }
}

// An offset as small as a rounding error may or may not move its sample off a whole coordinate.
deform_conv::DeformConv with_tiny_offsets_felt(deform_conv::DeformConv conv) {
  for (double& offset : conv.offset) {
    if (offset != 0 && std::abs(offset) < 0x1p-40) offset = std::copysign(0x1p-40, offset);
  }
  return conv;
}

bool deform_forward(Trial& t, deform_conv::DeformConv& conv, const deform_conv::Sizes& sizes,
                    const askew_deform_conv2d_options& options, Pass pass) {
  t.data("bias", conv.bias);
  t.output("output", sizes.output());
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    if (pass == Pass::kForward) {
      return askew_deform_conv2d(context, t["input"], t["offset"], t["weight"], t["bias"],
                                 t["mask"], &options, t["output"]);
    }
    deform_conv::Layer layer;
    const askew_status status =
        askew_deform_conv2d_layer_create(make_device_context().get(), t["weight"], t["bias"],
                                         sizes.groups, sizes.offset_groups, &options, Out(layer));
    if (status != ASKEW_OK) return status;
    return askew_deform_conv2d_layer_forward(context, layer.get(), t["input"], t["offset"],
                                             t["mask"], t["output"]);
  });
  if (!accepted) return false;
  const auto results_of = [](const auto& which) {
    return Results{{"output", reference::forward(which)}};
  };
  t.expect({.reference = [&] { return results_of(conv); },
            .tolerance = deform_conv::tolerance(conv, t.dtype()),
            .nudged = [&](int /*way*/) { return results_of(with_tiny_offsets_felt(conv)); },
            .nudges = 1});
  return true;
}

bool deform_backward(Trial& t, deform_conv::DeformConv& conv, const deform_conv::Sizes& sizes,
                     askew_deform_conv2d_options options, Random& random) {
  options.scale = random.pick({1.0, 1.0, -2.5, 0.0, 0.125});
  options.accumulate = random.integer(0, 1);
  t.stretch(options.scale);
  t.corrupt(options.accumulate);
  Array grad_output = random.reals(sizes.output(), -1, 1);
  t.data("grad_output", grad_output);
  t.output("grad_input", sizes.input(), optional());
  t.output("grad_offset", sizes.offset(), optional());
  if (conv.mask) t.output("grad_mask", sizes.mask(), optional());
  Results starts = {{"grad_weight", random.reals(sizes.weight(), -1, 1)},
                    {"grad_bias", random.reals({sizes.outputs}, -1, 1)}};
  for (auto& [name, start] : starts) {
    if (options.accumulate == 0) t.output(name, Dims(start.shape()), optional());
    if (options.accumulate != 0) t.output(name, start, optional());
  }
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    return askew_deform_conv2d_backward(
        context, t["grad_output"], t["input"], t["offset"], t["weight"], t["mask"], &options,
        t["grad_input"], t["grad_offset"], t["grad_weight"], t["grad_bias"], t["grad_mask"]);
  });
  if (!accepted) return false;
  const auto results_of = [&](const deform_conv::DeformConv& which) {
    Results want = deform_conv::expected_gradients({which, grad_output}, ASKEW_DTYPE_FLOAT64);
    for (const auto& [name, start] : starts) {
      if (t[name] == nullptr) continue;
      auto before = start.begin();
      for (double& sum : want[name])
        sum = options.scale * sum + (options.accumulate != 0 ? *before++ : 0);
    }
    return want;
  };
  const double tolerance = deform_conv::tolerance(conv, t.dtype());
  const auto limit = [&](std::string_view name, int64_t /*index*/, double usual) {
    return starts.contains(name) ? std::max(usual, tolerance * std::abs(options.scale)) : usual;
  };
  // In the weight's gradient a dead sample is a factor of 0, as padding is in a plain convolution.
  t.expect({.reference = [&] { return results_of(conv); },
            .tolerance = tolerance,
            .limit = limit,
            .nudged = [&](int /*way*/) { return results_of(with_tiny_offsets_felt(conv)); },
            .nudges = 1,
            .may_spread = {"grad_weight"}});
  return true;
}

// How the array of a plane's or volume's tensor is ordered.
Form window_form(size_t axes, bool channels_last) {
  if (!channels_last) return {};
  return {.order = axes == 2 ? Dims{0, 2, 3, 1} : Dims{0, 2, 3, 4, 1}};
}

Dims joined(Dims shape, const Dims& first, const Dims& second = {}) {
  shape.resize(2);
  shape.insert(shape.end(), first.begin(), first.end());
  shape.insert(shape.end(), second.begin(), second.end());
  return shape;
}

askew_layout layout_of(const Form& form) {
  if (form.order.empty()) return 0;
  return form.order.size() == 4 ? ASKEW_LAYOUT_NHWC : ASKEW_LAYOUT_NDHWC;
}

Sliding stretched(Trial& t, Sliding window, Random& random) {
  const auto axis = static_cast<size_t>(random.integer(0, std::ssize(window.kernel) - 1));
  if (window.kernel[axis] < 10) {
    t.spread(window.kernel[axis], window.stride[axis], window.before[axis], window.after[axis],
             window.dilation[axis]);
  }
  if (random.one_in(12) && window.dilation[axis] < 10) {
    const int64_t more = int64_t{1} << random.pick({5, 10, 11, 24, 31, 40, 56});
    window.kernel[axis] += more;
    (random.one_in(2) ? window.before : window.after)[axis] += more * window.dilation[axis];
    t.may_be_refused();
  }
  t.stretch(window.kernel, window.stride, window.before, window.after, window.dilation);
  return window;
}

bool fuzz_pool(Trial& t, window::Case drawn, const Form& form, bool is_backward, Random& random) {
  Pooling pooling = window::random_pooling(random);
  t.stretch(pooling.p);
  Sliding wild = stretched(t, drawn.window, random);
  askew_pool_options options = window::to_options(wild, pooling);
  options.layout = layout_of(form);
  t.corrupt(options.kind, options.layout, options.padding_mode, options.include_padding);
  const askew_shape size = form.of(drawn.shape);
  if (t.fits([&](askew_shape* shape) { return askew_pool_output_shape(&size, &options, shape); })) {
    for (size_t axis = 0; axis < wild.stride.size(); ++axis) {
      if (wild.stride[axis] == 0) wild.stride[axis] = wild.kernel[axis];
    }
    drawn.window = wild;
  }
  const Sliding& window = drawn.window;
  const Dims pooled = joined(drawn.shape, window.output_size(drawn.shape));
  Array input = random.reals(drawn.shape, -2, 2);
  if (random.one_in(2)) {
    for (double& value : input) value = std::round(value * 4) / 4;
  }
  Array grad_output = random.reals(pooled, -1, 1);
  if (is_backward) t.data("grad_output", grad_output, form);
  t.data("input", input, form);
  t.output(is_backward ? "grad_input" : "output", is_backward ? drawn.shape : pooled, form);
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    if (!is_backward) return askew_pool(context, t["input"], &options, t["output"]);
    return askew_pool_backward(context, t["grad_output"], t["input"], &options, t["grad_input"]);
  });
  if (!accepted) return false;
  const Array output = pool(input, window, pooling);
  const double tolerance = window::tolerance(t.dtype());
  if (!is_backward) {
    t.expect({.reference = [&] { return Results{{"output", output}}; },
              .tolerance = pooling.kind == Pooling::kMax ? 0 : tolerance,
              .is_literal = true});
    return true;
  }
  // Where a norm is not finite, its gradient is unspecified.
  Array marks = rounded(output, t.dtype());
  for (double& mark : marks)
    mark = pooling.kind != Pooling::kPnorm || std::isfinite(mark) ? 0 : kNan;
  const Array marked = pool_backward(marks, input, window, {Pooling::kAvg});
  t.expect({.reference =
                [&] {
                  return Results{
                      {"grad_input", pool_backward(grad_output, input, window, pooling)}};
                },
            .tolerance = tolerance,
            .limit = [&](auto /*name*/, int64_t i,
                         double usual) { return std::isnan(marked[i]) ? kUnspecified : usual; },
            .is_literal = pooling.kind != Pooling::kPnorm});
  return true;
}

bool fuzz_upsample(Trial& t, const Dims& small, const Form& form, bool is_backward,
                   Random& random) {
  Dims factors(small.size() - 2);
  for (int64_t& factor : factors) factor = random.pick({1, 2, 2, 3, 4});
  Dims wild = factors;
  t.stretch(wild);
  askew_upsample_options options = ASKEW_UPSAMPLE_OPTIONS_INIT;
  std::copy(wild.begin(), wild.end(), std::begin(options.factors));
  options.layout = layout_of(form);
  t.corrupt(options.layout);
  const askew_shape size = form.of(small);
  if (t.fits([&](askew_shape* shape) {
        return askew_upsample_output_shape(&size, &options, shape);
      })) {
    factors = wild;
  }
  Dims large = small;
  for (size_t axis = 0; axis < factors.size(); ++axis) large[axis + 2] *= factors[axis];
  const char* from = is_backward ? "grad_output" : "input";
  const char* to = is_backward ? "grad_input" : "output";
  Array values = random.reals(is_backward ? large : small, -1, 1);
  t.data(from, values, form);
  t.output(to, is_backward ? small : large, form);
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    return (is_backward ? askew_upsample_backward : askew_upsample)(context, t[from], &options,
                                                                    t[to]);
  });
  if (!accepted) return false;
  const auto reference = is_backward ? reference::upsample_backward : reference::upsample;
  t.expect({.reference = [&] { return Results{{to, reference(values, factors)}}; },
            .tolerance = is_backward ? window::tolerance(t.dtype()) : 0,
            .is_literal = true});
  return true;
}

bool fuzz_columns(Trial& t, window::Case drawn, bool is_backward, Random& random) {
  const bool flat = drawn.shape.size() == 4;
  const Sliding wild = stretched(t, drawn.window, random);
  askew_window_options options = window::to_options(wild);
  t.corrupt(options.padding_mode);
  const askew_shape size = to_shape(drawn.shape);
  const auto query = flat ? askew_im2col_output_shape : askew_vol2col_output_shape;
  if (t.fits([&](askew_shape* shape) { return query(&size, &options, shape); })) {
    drawn.window = wild;
  } else if (is_backward && std::count(wild.kernel.begin(), wild.kernel.end(), 0) > 0) {
    return false;  // Sums of columns need no kernel.
  }
  const Sliding& window = drawn.window;
  const Dims columns = joined(drawn.shape, window.kernel, window.output_size(drawn.shape));
  Array values = random.reals(is_backward ? columns : drawn.shape, -1, 1);
  const char* from = is_backward ? "grad_output" : "input";
  const char* to = is_backward ? "grad_input" : "output";
  t.data(from, values);
  t.output(to, is_backward ? drawn.shape : columns);
  const bool accepted = t.accepts(options, [&](askew_context* context) {
    if (is_backward)
      return (flat ? askew_col2im : askew_col2vol)(context, t[from], &options, t[to]);
    return (flat ? askew_im2col : askew_vol2col)(context, t[from], &options, t[to]);
  });
  if (!accepted) return false;
  const auto reference = [&] {
    return Results{{to, is_backward ? from_columns(values, shape_of(t[to]), window)
                                    : to_columns(values, window)}};
  };
  t.expect({.reference = reference,
            .tolerance = is_backward ? window::tolerance(t.dtype()) : 0,
            .is_literal = true});
  return true;
}

}  // namespace

bool fuzz_deform_conv(Random& random) {
  const Pass pass = random_pass(random);
  Trial t(title_of("deform_conv2d", pass), random_float(random), random);
  if (pass == Pass::kLayer) t.reads_in_dry_run();
  deform_conv::Sizes sizes =
      (random.one_in(3) ? deform_conv::random_many_group_sizes : deform_conv::random_sizes)(random);
  if (random.one_in(12)) sizes.channels *= 4;
  if (random.one_in(12)) sizes.offset_groups = sizes.channels;
  vary(sizes, sizes.offset_groups, random);
  Window wild = sizes.window;
  stretch(t, sizes.kernel, wild);
  askew_deform_conv2d_options options = deform_conv::to_options(wild);
  t.corrupt(options.allow_tf32);
  const std::array shapes = {to_shape(sizes.input()), to_shape(sizes.weight())};
  const auto query = [&](askew_shape* shape) {
    return askew_deform_conv2d_output_shape(shapes.data(), &shapes[1], &options, shape);
  };
  if (t.fits(query)) sizes.window = wild;

  deform_conv::DeformConv conv = random_case(sizes, random);
  if (random.one_in(3)) conv.mask.reset();
  if (random.one_in(3)) conv.bias.reset();
  // On such a lattice float32 places samples exactly, so none is on the wrong side of a kink.
  const double steps = random.pick({1, 2, 1024, 1024});
  const double reach = random.pick({0, 1, 1, 1, 8});
  for (double& offset : conv.offset) offset = std::round(offset * reach * steps) / steps;
  sprinkle(conv.offset, random);
  t.data("input", conv.input);
  t.table("offset", conv.offset);
  t.data("weight", conv.weight);
  t.data("mask", conv.mask);
  if (pass == Pass::kBackward) return deform_backward(t, conv, sizes, options, random);
  return deform_forward(t, conv, sizes, options, pass);
}

bool fuzz_conv(Random& random) {
  const Pass pass = random_pass(random);
  const conv::Kind kind = random.pick(conv::kKinds);
  constexpr std::array kNames = {"conv2d", "depthwise_conv2d", "separable_conv2d",
                                 "conv_transpose2d"};
  Trial t(title_of(kNames.at(static_cast<size_t>(kind)), pass), random_float(random), random);
  if (pass == Pass::kLayer) t.reads_in_dry_run();
  if (pass == Pass::kForward && kind == conv::Kind::kSeparable) t.plans_piecewise();
  conv::Sizes sizes =
      (random.one_in(3) ? conv::random_usual_sizes : conv::random_sizes)(kind, random);
  if (random.one_in(12)) sizes.channels *= 8;
  vary(sizes, 1, random);
  conv::Sizes wild = sizes;
  stretch(t, sizes.kernel, wild.window);
  if (kind == conv::Kind::kTransposed) t.stretch(wild.output_padding);
  const conv::Format format = conv::Format::random(random);
  askew_conv2d_options options = to_options(wild, format);
  t.corrupt(options.groups, options.padding_mode, options.layout, options.weight_layout,
            options.allow_tf32);
  const auto form = [&](const std::string& name) -> Form {
    if (name.ends_with("bias")) return {};
    return {.order = format.of(name, Dims{0, 1, 2, 3})};
  };
  const askew_shape input = to_shape(format.of("input", sizes.input()));
  const askew_shape weight = to_shape(format.of("weight", sizes.weight()));
  const askew_shape pointwise = to_shape(format.of("pointwise", sizes.pointwise()));
  const auto query = [&](askew_shape* shape) {
    return conv::query_shape(kind, &input, &weight, &pointwise, &options, shape);
  };
  if (t.fits(query)) sizes = wild;

  conv::Case which = random_case(sizes, random);
  if (random.one_in(3)) which.bias.reset();
  const std::string weight_name = sizes.weight_name();
  t.data("input", which.input, form("input"));
  t.data(weight_name, which.weight, form("weight"));
  t.data("pointwise", which.pointwise, form("pointwise"));
  if (pass == Pass::kBackward) {
    t.data("grad_output", which.grad_output, form("grad_output"));
    for (const std::string& name : gradients_of(which)) {
      t.output(name, gradient_shape(which, name), optional(form(name)));
    }
  } else {
    t.data("bias", which.bias);
    t.output("output", sizes.output(), form("output"));
  }
  const bool accepted = t.accepts(
      options, [&](askew_context* context) { return conv::run(t, kind, pass, &options, context); });
  if (!accepted) return false;
  // A mode's padding follows the input's and the kernel's sizes, which may have been changed.
  which.sizes.image = {which.input.size(2), which.input.size(3)};
  which.sizes.kernel = {which.weight.size(2), which.weight.size(3)};
  // A weight or gradient meets zeros in the padding, and a transposed convolution's input is one.
  const bool stays = t.has_hazard_in(which.input) && kind != conv::Kind::kTransposed;
  t.expect({.reference = [&] { return expected(which, pass, ASKEW_DTYPE_FLOAT64); },
            .tolerance = conv::tolerance(t.dtype()),
            .may_spread = stays ? Names{} : t.outputs()});
  return true;
}

bool fuzz_window(Random& random) {
  const int64_t kind = std::min<int64_t>(random.integer(0, 5), 2);
  const bool is_backward = random.one_in(2);
  constexpr std::array kNames = {"upsample", "columns", "pool"};
  Trial t(title_of(kNames.at(static_cast<size_t>(kind)),
                   is_backward ? Pass::kBackward : Pass::kForward),
          random_float(random), random);
  window::Case drawn = window::random_case(random, kind == 2 && random.one_in(4) ? 100'000 : 4'000);
  if (random.one_in(30)) drawn.shape[0] = 0;
  const Form form = window_form(drawn.shape.size() - 2, random.one_in(3));
  if (kind == 0) return fuzz_upsample(t, drawn.shape, form, is_backward, random);
  if (kind == 1) return fuzz_columns(t, drawn, is_backward, random);
  return fuzz_pool(t, drawn, form, is_backward, random);
}

}  // namespace askew::test::fuzz
