// Calls of pooling, upsampling and columns, each with the result that the reference expects.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "askew/askew.h"
#include "reference/pool.h"
#include "support/operation.h"

namespace askew::test::window {

using reference::Pooling;
using reference::Sliding;

// The same window on each of `axes` axes.
Sliding even_window(size_t axes, int64_t kernel, int64_t stride, int64_t padding = 0,
                    int64_t dilation = 1);
askew_window_options to_options(const Sliding& window);
askew_pool_options to_options(const Sliding& window, const Pooling& pooling);

// The documented accuracy, for is_close().
double tolerance(askew_dtype dtype);

// How a call's tensors are stored. Arrays are always given and expected with channels first.
struct Form {
  askew_dtype dtype = kFloat32;
  Arrangement arrangement{};
  bool channels_last = false;  // The order of the axes, whatever the strides are.
};

// A test may change the options between runs.
class Call final : public Operation {
 public:
  static std::unique_ptr<Call> pool(const Array& input, const Sliding& window,
                                    const Pooling& pooling, const Form& form = {});
  static std::unique_ptr<Call> pool_backward(const Array& grad_output, const Array& input,
                                             const Sliding& window, const Pooling& pooling,
                                             const Form& form = {});
  static std::unique_ptr<Call> upsample(const Array& input, const Dims& factors,
                                        const Form& form = {});
  static std::unique_ptr<Call> upsample_backward(const Array& grad_output, const Dims& factors,
                                                 const Form& form = {});
  static std::unique_ptr<Call> to_columns(const Array& input, const Sliding& window,
                                          const Form& form = {});
  static std::unique_ptr<Call> from_columns(const Array& columns, const Dims& shape,
                                            const Sliding& window, const Form& form = {});

  Call(const std::string& title, const Form& form);

  [[nodiscard]] askew_status run(const Context& context) const override {
    return run_(context.get());
  }

  // The result is `values`, in the same order, within the type's tolerance. NaN and each infinity
  // match only themselves.
  Verdict gives(const std::vector<double>& values);
  Verdict matches_reference();

  askew_pool_options pool_options = ASKEW_POOL_OPTIONS_INIT;
  askew_upsample_options upsample_options = ASKEW_UPSAMPLE_OPTIONS_INIT;
  askew_window_options window_options = ASKEW_WINDOW_OPTIONS_INIT;

 private:
  // Gives the values that were placed, which are rounded to the type.
  Array place_input(const char* name, const Array& values);
  void place_output(const char* name, const Dims& shape);
  void set_pooling(const Sliding& window, const Pooling& pooling);
  void set_factors(const Dims& factors);
  Verdict compare(const Array& want);

  bool channels_last_;
  bool is_exact_ = false;
  Dims output_shape_;
  std::function<askew_status(askew_context*)> run_;
  std::function<Array()> expect_;
};

using Calls = std::vector<std::unique_ptr<Call>>;

// The forward call and the backward one, on random values with many ties.
Calls pooling_calls(const Dims& shape, const Sliding& window, const Pooling& pooling,
                    const Form& form, Random& random);
Calls upsampling_calls(const Dims& shape, const Dims& factors, const Form& form, Random& random);
Calls columns_calls(const Dims& shape, const Sliding& window, const Form& form, Random& random);

// Every operator, and every kind of pooling. `factors` are 2.
Calls all_calls(const Dims& shape, const Sliding& window, const Form& form, Random& random);

// A shape of images or volumes, and a window that fits it.
struct Case {
  Dims shape;
  Sliding window;
};

Case random_case(Random& random, int64_t most_taps);
Pooling random_pooling(Random& random);
Form random_form(askew_dtype dtype, Random& random);

}  // namespace askew::test::window
