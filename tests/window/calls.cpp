#include "window/calls.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "support/dtype.h"

namespace askew::test::window {
namespace {

std::string describe(const Dims& shape, const Sliding& window) {
  return " of " + to_text(shape) + ", kernel " + to_text(window.kernel) + ", stride " +
         to_text(window.stride) + ", padding " + to_text(window.before) + to_text(window.after) +
         ", dilation " + to_text(window.dilation);
}

std::string describe(const Pooling& pooling) {
  if (pooling.kind == Pooling::kMax) return "max";
  if (pooling.kind == Pooling::kPnorm) return std::to_string(pooling.p) + "-norm";
  return pooling.include_padding ? "avg with padding" : "avg";
}

Dims with_channels_last(Dims shape) {
  std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  return shape;
}

Array with_channels_last(const Array& array) {
  Array moved(with_channels_last(array.shape()));
  const Dims positions = place(array, Layout::kChannelsLast).positions();
  for (int64_t i = 0; i < array.count(); ++i) moved[positions[static_cast<size_t>(i)]] = array[i];
  return moved;
}

askew_layout channels_last_layout(size_t axes) {
  return axes == 2 ? ASKEW_LAYOUT_NHWC : ASKEW_LAYOUT_NDHWC;
}

Dims resized(const Dims& shape, const Dims& size, const Dims& more = {}) {
  Dims result = {shape[0], shape[1]};
  result.insert(result.end(), size.begin(), size.end());
  result.insert(result.end(), more.begin(), more.end());
  return result;
}

// Eighths from -2 to 2 tie often, and include 0.
Array coarse_values(const Dims& shape, Random& random) {
  Array values = random.reals(shape, -2, 2);
  for (double& value : values) value = std::round(value * 8) / 8;
  return values;
}

Calls both(std::unique_ptr<Call> forward, std::unique_ptr<Call> backward) {
  Calls calls;
  calls.push_back(std::move(forward));
  calls.push_back(std::move(backward));
  return calls;
}

}  // namespace

double tolerance(askew_dtype dtype) { return usual_tolerance(dtype, 1e-11); }

Sliding even_window(size_t axes, int64_t kernel, int64_t stride, int64_t padding,
                    int64_t dilation) {
  return {Dims(axes, kernel), Dims(axes, stride), Dims(axes, padding), Dims(axes, padding),
          Dims(axes, dilation)};
}

askew_window_options to_options(const Sliding& window) {
  askew_window_options options = ASKEW_WINDOW_OPTIONS_INIT;
  std::ranges::copy(window.kernel, std::begin(options.kernel));
  std::ranges::copy(window.stride, std::begin(options.stride));
  std::ranges::copy(window.after,
                    std::ranges::copy(window.before, std::begin(options.padding)).out);
  std::ranges::copy(window.dilation, std::begin(options.dilation));
  return options;
}

Call::Call(const std::string& title, const Form& form)
    : Operation(title + (form.channels_last ? ", channels last" : ""), form.dtype,
                form.arrangement),
      channels_last_(form.channels_last) {}

Array Call::place_input(const char* name, const Array& values) {
  add_input(name, channels_last_ ? with_channels_last(values) : values);
  return rounded(values, dtype());
}

void Call::place_output(const char* name, const Dims& shape) {
  output_shape_ = shape;
  add_output(name, channels_last_ ? with_channels_last(shape) : shape);
}

askew_pool_options to_options(const Sliding& window, const Pooling& pooling) {
  const askew_window_options sliding = to_options(window);
  askew_pool_options options = ASKEW_POOL_OPTIONS_INIT;
  std::ranges::copy(sliding.kernel, std::begin(options.kernel));
  std::ranges::copy(window.stride, std::begin(options.stride));
  std::ranges::copy(sliding.padding, std::begin(options.padding));
  std::ranges::copy(sliding.dilation, std::begin(options.dilation));
  options.kind = ASKEW_POOL_MAX + pooling.kind;
  options.include_padding = pooling.include_padding ? 1 : 0;
  options.p = pooling.p;
  return options;
}

void Call::set_pooling(const Sliding& window, const Pooling& pooling) {
  pool_options = to_options(window, pooling);
  if (channels_last_) pool_options.layout = channels_last_layout(window.kernel.size());
}

void Call::set_factors(const Dims& factors) {
  std::ranges::copy(factors, std::begin(upsample_options.factors));
  if (channels_last_) upsample_options.layout = channels_last_layout(factors.size());
}

std::unique_ptr<Call> Call::pool(const Array& input, const Sliding& window, const Pooling& pooling,
                                 const Form& form) {
  auto call = std::make_unique<Call>(describe(pooling) + describe(input.shape(), window), form);
  call->set_pooling(window, pooling);
  call->is_exact_ = pooling.kind == Pooling::kMax;
  call->expect_ =
      std::bind_front(reference::pool, call->place_input("input", input), window, pooling);
  call->place_output("output", resized(input.shape(), window.output_size(input.shape())));
  call->run_ = [&self = *call](askew_context* context) {
    return askew_pool(context, self["input"], &self.pool_options, self["output"]);
  };
  return call;
}

std::unique_ptr<Call> Call::pool_backward(const Array& grad_output, const Array& input,
                                          const Sliding& window, const Pooling& pooling,
                                          const Form& form) {
  auto call = std::make_unique<Call>(
      "gradient of " + describe(pooling) + describe(input.shape(), window), form);
  call->set_pooling(window, pooling);
  const Array gradient = call->place_input("grad_output", grad_output);
  call->expect_ = std::bind_front(reference::pool_backward, gradient,
                                  call->place_input("input", input), window, pooling);
  call->place_output("grad_input", input.shape());
  call->run_ = [&self = *call](askew_context* context) {
    return askew_pool_backward(context, self["grad_output"], self["input"], &self.pool_options,
                               self["grad_input"]);
  };
  return call;
}

std::unique_ptr<Call> Call::upsample(const Array& input, const Dims& factors, const Form& form) {
  auto call = std::make_unique<Call>(
      "upsampling of " + to_text(input.shape()) + " by " + to_text(factors), form);
  call->set_factors(factors);
  call->is_exact_ = true;
  call->expect_ = std::bind_front(reference::upsample, call->place_input("input", input), factors);
  Dims shape = input.shape();
  for (size_t axis = 0; axis < factors.size(); ++axis) shape[2 + axis] *= factors[axis];
  call->place_output("output", shape);
  call->run_ = [&self = *call](askew_context* context) {
    return askew_upsample(context, self["input"], &self.upsample_options, self["output"]);
  };
  return call;
}

std::unique_ptr<Call> Call::upsample_backward(const Array& grad_output, const Dims& factors,
                                              const Form& form) {
  auto call = std::make_unique<Call>(
      "block sums of " + to_text(grad_output.shape()) + " by " + to_text(factors), form);
  call->set_factors(factors);
  call->expect_ = std::bind_front(reference::upsample_backward,
                                  call->place_input("grad_output", grad_output), factors);
  Dims shape = grad_output.shape();
  for (size_t axis = 0; axis < factors.size(); ++axis) shape[2 + axis] /= factors[axis];
  call->place_output("grad_input", shape);
  call->run_ = [&self = *call](askew_context* context) {
    return askew_upsample_backward(context, self["grad_output"], &self.upsample_options,
                                   self["grad_input"]);
  };
  return call;
}

std::unique_ptr<Call> Call::to_columns(const Array& input, const Sliding& window,
                                       const Form& form) {
  const bool flat = window.kernel.size() == 2;
  const char* const name = flat ? "image" : "volume";
  auto call = std::make_unique<Call>("columns" + describe(input.shape(), window),
                                     Form{form.dtype, form.arrangement});
  call->window_options = to_options(window);
  call->is_exact_ = true;
  call->expect_ = std::bind_front(reference::to_columns, call->place_input(name, input), window);
  call->place_output("columns",
                     resized(input.shape(), window.kernel, window.output_size(input.shape())));
  call->run_ = [&self = *call, flat, name](askew_context* context) {
    return (flat ? askew_im2col : askew_vol2col)(context, self[name], &self.window_options,
                                                 self["columns"]);
  };
  return call;
}

std::unique_ptr<Call> Call::from_columns(const Array& columns, const Dims& shape,
                                         const Sliding& window, const Form& form) {
  const bool flat = window.kernel.size() == 2;
  const char* const name = flat ? "image" : "volume";
  auto call = std::make_unique<Call>("sums of columns" + describe(shape, window),
                                     Form{form.dtype, form.arrangement});
  call->window_options = to_options(window);
  call->expect_ = std::bind_front(reference::from_columns, call->place_input("columns", columns),
                                  shape, window);
  call->place_output(name, shape);
  call->run_ = [&self = *call, flat, name](askew_context* context) {
    return (flat ? askew_col2im : askew_col2vol)(context, self["columns"], &self.window_options,
                                                 self[name]);
  };
  return call;
}

Verdict Call::compare(const Array& want) {
  const Array got = results(make_device_context()).begin()->second;
  for (int64_t i = 0; i < want.count(); ++i) {
    if (std::isfinite(want[i]) || got[i] == want[i] ||
        (std::isnan(got[i]) && std::isnan(want[i]))) {
      continue;
    }
    return explain({false, "element " + std::to_string(i) + " is " + std::to_string(got[i]) +
                               ", not " + std::to_string(want[i])});
  }
  return explain(is_close(got, want, is_exact_ ? 0 : tolerance(dtype())));
}

Verdict Call::gives(const std::vector<double>& values) {
  const Array want = Array::of(output_shape_, values);
  return compare(channels_last_ ? with_channels_last(want) : want);
}

Verdict Call::matches_reference() {
  return compare(channels_last_ ? with_channels_last(expect_()) : expect_());
}

Calls pooling_calls(const Dims& shape, const Sliding& window, const Pooling& pooling,
                    const Form& form, Random& random) {
  const Array input = coarse_values(shape, random);
  const Array gradient = random.reals(resized(shape, window.output_size(shape)), -1, 1);
  return both(Call::pool(input, window, pooling, form),
              Call::pool_backward(gradient, input, window, pooling, form));
}

Calls upsampling_calls(const Dims& shape, const Dims& factors, const Form& form, Random& random) {
  Dims large = shape;
  for (size_t axis = 0; axis < factors.size(); ++axis) large[2 + axis] *= factors[axis];
  const Array input = random.reals(shape, -2, 2);
  return both(Call::upsample(input, factors, form),
              Call::upsample_backward(random.reals(large, -1, 1), factors, form));
}

Calls columns_calls(const Dims& shape, const Sliding& window, const Form& form, Random& random) {
  const Array input = random.reals(shape, -2, 2);
  const Array columns =
      random.reals(resized(shape, window.kernel, window.output_size(shape)), -1, 1);
  return both(Call::to_columns(input, window, form),
              Call::from_columns(columns, shape, window, form));
}

Calls all_calls(const Dims& shape, const Sliding& window, const Form& form, Random& random) {
  Calls calls = upsampling_calls(shape, Dims(shape.size() - 2, 2), form, random);
  std::ranges::move(columns_calls(shape, window, form, random), std::back_inserter(calls));
  for (const Pooling::Kind kind : {Pooling::kMax, Pooling::kAvg, Pooling::kPnorm}) {
    std::ranges::move(pooling_calls(shape, window, {kind}, form, random),
                      std::back_inserter(calls));
  }
  return calls;
}

Case random_case(Random& random, int64_t most_taps) {
  for (;;) {
    const size_t axes = random.one_in(3) ? 3 : 2;
    Case drawn{{random.integer(1, 2), random.pick({1, 2, 3, 4, 7, 8, 9, 16, 19, 33, 70})}, {}};
    const bool global = random.one_in(8);
    for (size_t axis = 0; axis < axes; ++axis) {
      const bool wide = axis == axes - 1 && random.one_in(2);
      const int64_t kernel = random.pick({1, 2, 2, 3, 3, 4, 7, 9});
      const int64_t dilation = random.one_in(4) ? random.integer(2, 6) : 1;
      const int64_t extent = (kernel - 1) * dilation + 1;
      const int64_t most_padding = random.one_in(5) ? extent + 2 : extent / 2;
      const int64_t before = random.integer(0, most_padding);
      const int64_t after = random.integer(0, most_padding);
      const int64_t size = std::max(random.integer(1, wide ? 75 : 7), extent - before - after);
      drawn.shape.push_back(size);
      drawn.window.kernel.push_back(global ? size : kernel);
      drawn.window.stride.push_back(random.pick({1, 1, 2, 2, 3, 4, 6}));
      drawn.window.before.push_back(global ? 0 : before);
      drawn.window.after.push_back(global ? 0 : after);
      drawn.window.dilation.push_back(global ? 1 : dilation);
    }
    const Dims columns =
        resized(drawn.shape, drawn.window.kernel, drawn.window.output_size(drawn.shape));
    if (std::max(element_count(columns), element_count(drawn.shape)) <= most_taps) return drawn;
  }
}

Pooling random_pooling(Random& random) {
  return {random.pick({Pooling::kMax, Pooling::kAvg, Pooling::kPnorm}), random.one_in(2),
          random.pick({1.0, 1.1, 1.5, 2.0, 2.0, 3.0, 7.3, 100.0})};
}

Form random_form(askew_dtype dtype, Random& random) {
  return {dtype, Arrangement::usual_or_random(random), random.one_in(4)};
}

}  // namespace askew::test::window
