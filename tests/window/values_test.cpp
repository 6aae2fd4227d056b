// The values of pooling, upsampling and columns, on any device.
#include <cmath>
#include <vector>

#include "support/catch.h"
#include "support/typed_trials.h"
#include "window/calls.h"

namespace askew::test::window {
namespace {

constexpr Pooling kMax{Pooling::kMax};
constexpr Pooling kAvg{Pooling::kAvg};
constexpr Pooling kAvgOfAll{Pooling::kAvg, true};

Pooling norm(double p) { return {Pooling::kPnorm, false, p}; }

Array row(const std::vector<double>& values) {
  return Array::of({1, 1, 1, std::ssize(values)}, values);
}

Sliding along_row(int64_t kernel, int64_t stride, int64_t padding = 0, int64_t dilation = 1) {
  return {{1, kernel}, {1, stride}, {0, padding}, {0, padding}, {1, dilation}};
}

void check_all(const Calls& calls) {
  for (const auto& call : calls) CHECK(call->matches_reference());
}

TEST_CASE("same padding of a 3x3 plane gives the values worked out by hand") {
  const Array input = Array::of({1, 1, 3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Sliding window{{2, 2}, {2, 2}, {0, 0}, {1, 1}, {1, 1}};
  for (const askew_dtype dtype : backend::float_dtypes()) {
    const auto gives = [&](const Pooling& pooling, const std::vector<double>& values) {
      const auto call = Call::pool(input, window, pooling, {dtype});
      askew_pool_options& options = call->pool_options;
      options.padding[2] = options.padding[3] = options.stride[0] = options.stride[1] = 0;
      options.padding_mode = ASKEW_PADDING_SAME;
      return call->gives(values);
    };
    CHECK(gives(kMax, {5, 6, 8, 9}));
    CHECK(gives(kAvg, {3, 4.5, 7.5, 9}));
    CHECK(gives(kAvgOfAll, {3, 2.25, 3.75, 2.25}));
    CHECK(gives(norm(2), {std::sqrt(46), std::sqrt(45), std::sqrt(113), 9}));
  }
}

TEST_CASE("random pooling and its gradient match the reference") {
  for_each_typed_trial(300, [](askew_dtype dtype, Random& random) {
    const Case drawn = random_case(random, 12'000);
    const Pooling pooling = random_pooling(random);
    const Form form = random_form(dtype, random);
    check_all(pooling_calls(drawn.shape, drawn.window, pooling, form, random));
  });
}

TEST_CASE("random upsampling and columns match the reference") {
  for_each_typed_trial(80, [](askew_dtype dtype, Random& random) {
    const Case drawn = random_case(random, 4000);
    const Form form = random_form(dtype, random);
    check_all(columns_calls(drawn.shape, drawn.window, form, random));
    Dims factors(drawn.shape.size() - 2);
    for (int64_t& factor : factors) factor = random.integer(1, 2);
    factors.back() = random.pick({1, 2, 2, 3, 4, 9});
    check_all(upsampling_calls(drawn.shape, factors, form, random));
  });
}

TEST_CASE("the reference's gradients are the slopes of its outputs") {
  Random random(1);
  const Sliding window{{2, 3}, {1, 2}, {1, 2}, {0, 1}, {2, 1}};
  const Array input = random.reals({1, 1, 4, 5}, -2, 2);
  for (const Pooling& pooling : {kMax, kAvg, kAvgOfAll, norm(1), norm(2.5)}) {
    const Array weights = random.reals(reference::pool(input, window, pooling).shape(), -1, 1);
    Array slopes(input.shape());
    for (int64_t i = 0; i < input.count(); ++i) {
      for (const double step : {-1e-6, 1e-6}) {
        Array moved = input;
        moved[i] += step;
        const Array output = reference::pool(moved, window, pooling);
        for (int64_t j = 0; j < output.count(); ++j) slopes[i] += weights[j] * output[j] / step / 2;
      }
    }
    CHECK(is_close(reference::pool_backward(weights, input, window, pooling), slopes, 1e-7));
  }
}

TEST_CASE("minus infinity, NaN and ties win as they should") {
  for (const askew_dtype dtype : backend::float_dtypes()) {
    const Array lowest({1, 1, 2, 2}, -kInfinity);
    CHECK(Call::pool(lowest, even_window(2, 2, 2), kMax, {dtype})->gives({-kInfinity}));
    CHECK(Call::pool_backward(row({1}), lowest, even_window(2, 2, 2), kMax, {dtype})
              ->gives({1, 0, 0, 0}));
    const Array input = row({kInfinity, kNan, kNan, -0.0, 0, -1, -kInfinity, 3, 3});
    CHECK(Call::pool(input, along_row(3, 3), kMax, {dtype})->gives({kNan, 0, 3}));
    CHECK(Call::pool_backward(row({1, 2, 4}), input, along_row(3, 3), kMax, {dtype})
              ->gives({0, 1, 0, 2, 0, 0, 0, 4, 0}));
  }
}

TEST_CASE("what is not finite reaches only the windows that hold it") {
  for_each_typed_trial(60, [](askew_dtype dtype, Random& random) {
    const Case drawn = random_case(random, 6000);
    const Pooling pooling = random_pooling(random);
    const Form form = random_form(dtype, random);
    Array input = random.reals(drawn.shape, -2, 2);
    for (double& value : input) {
      if (random.one_in(20)) value = random.pick({kNan, kInfinity, -kInfinity, -kInfinity});
    }
    CHECK(Call::pool(input, drawn.window, pooling, form)->matches_reference());
    if (pooling.kind == Pooling::kPnorm) return;
    Array gradient = random.reals(reference::pool(input, drawn.window, kMax).shape(), -1, 1);
    gradient[random.integer(0, gradient.count() - 1)] = kInfinity;
    CHECK(Call::pool_backward(gradient, input, drawn.window, pooling, form)->matches_reference());
  });
}

TEST_CASE("a window with no real tap gives 0 and passes no gradient") {
  // The middle window straddles the input.
  const Sliding window = along_row(2, 1, 2, 2);
  for (const Pooling& pooling : {kMax, kAvg, norm(3)}) {
    const double sign = pooling.kind == Pooling::kPnorm ? -1 : 1;
    CHECK(Call::pool(row({-5}), window, pooling)->gives({-5 * sign, 0, -5 * sign}));
    CHECK(Call::pool_backward(row({1, kNan, 2}), row({-5}), window, pooling)->gives({3 * sign}));
  }
}

TEST_CASE("a p-norm's powers neither overflow nor underflow") {
  for (const askew_dtype dtype : {kFloat32, ASKEW_DTYPE_FLOAT64}) {
    const int range = dtype == kFloat32 ? 120 : 1000;
    for (const int exponent : {range, -range, -range - 20}) {
      const double unit = std::ldexp(1, exponent);
      const Array input = row({3 * unit, 0, -4 * unit, 5 * unit});
      const auto call = Call::pool(input, along_row(4, 4), norm(3), {dtype});
      const double got = call->results(make_device_context()).at("output")[0];
      CHECK(std::abs(got / unit - 6) < 1e-5);
      CHECK(Call::pool_backward(row({36}), input, along_row(4, 4), norm(3), {dtype})
                ->gives({9, 0, -16, 25}));
    }
    // The limit of a large p is the greatest magnitude, whose ties share the gradient.
    const Array input = row({2, 1.999, -2});
    CHECK(Call::pool(input, along_row(3, 3), norm(1e300), {dtype})->gives({2}));
    CHECK(Call::pool_backward(row({1}), input, along_row(3, 3), norm(1e300), {dtype})
              ->gives({0.5, 0, -0.5}));
    // A ratio that underflows still counts at a p near 1.
    CHECK(Call::pool_backward(row({1}), row({0x1p100, 0x1p-100}), along_row(2, 2), norm(1.005),
                              {dtype})
              ->gives({1, 0.5}));
  }
}

TEST_CASE("a huge window takes only the time of its real taps") {
  const Array input = Array::of({1, 1, 2, 2}, {1, 2, 3, 6});
  for (const int64_t huge : {int64_t{1} << 28, int64_t{1} << 61}) {
    const Sliding wide = even_window(2, 2 * huge + 2, 1, huge);
    CHECK(Call::pool(input, wide, kMax)->gives({6}));
    CHECK(Call::pool(input, wide, kAvg)->gives({3}));
    CHECK(Call::pool(input, wide, kAvgOfAll)->gives({0}));
    CHECK(Call::pool_backward(row({4}), input, wide, kAvg)->gives({1, 1, 1, 1}));
    CHECK(Call::pool_backward(row({4}), input, wide, kMax)->gives({0, 0, 0, 4}));

    const Sliding sparse = along_row(2, huge, huge, huge + 1);
    CHECK(Call::pool(row({7, 8}), sparse, kMax)->gives({8, 7}));
    CHECK(Call::pool_backward(row({1, 2}), row({7, 8}), sparse, kAvg)->gives({2, 1}));
    CHECK(Call::to_columns(row({7, 8}), sparse)->gives({0, 7, 8, 0}));
    CHECK(Call::from_columns(Array::of({1, 1, 1, 2, 1, 2}, {1, 2, 3, 4}), {1, 1, 1, 2}, sparse)
              ->gives({2, 3}));
  }
}

TEST_CASE("a long sum keeps its digits") {
  // One running float32 sum of these is wrong in the fourth digit.
  const Array flat({1, 2, 240, 250}, 1.1);
  for (const Layout layout : {Layout::kPlanar, Layout::kChannelsLast}) {
    CHECK(Call::pool(flat, {{240, 250}, {1, 1}, {0, 0}, {0, 0}, {1, 1}}, kAvg, {kFloat32, layout})
              ->gives({1.1, 1.1}));
  }
  const Array line({1, 1, 1, 60'000}, 1.1);
  CHECK(Call::pool(line, along_row(59'999, 1), kAvg)->gives({1.1, 1.1}));
  CHECK(Call::pool_backward(line, row({1}), along_row(60'000, 1, 59'999), kMax)->gives({66'000}));
}

TEST_CASE("an average fits its type even if its sum does not") {
  for (const askew_dtype dtype : {kFloat32, ASKEW_DTYPE_BFLOAT16, ASKEW_DTYPE_FLOAT64}) {
    Array input({1, 9, 6, 20}, dtype == ASKEW_DTYPE_FLOAT64 ? 1.5e308 : 3e38);
    input[7] = -kInfinity;
    for (const Layout layout : {Layout::kPlanar, Layout::kChannelsLast}) {
      for (const Sliding& window :
           {even_window(2, 3, 1, 1), {{6, 20}, {1, 1}, {0, 0}, {0, 0}, {1, 1}}}) {
        CHECK(Call::pool(input, window, kAvg, {dtype, layout})->matches_reference());
      }
    }
  }
}

TEST_CASE("a long stride reads only its windows") {
  Array line({1, 1, 1, 2'002}, kNan);
  for (const int64_t x : {0, 1, 1'000, 1'001, 2'000, 2'001}) line[x] = static_cast<double>(x);
  CHECK(Call::pool(line, along_row(2, 1'000), kAvg)->gives({0.5, 1'000.5, 2'000.5}));
  CHECK(Call::pool(line, along_row(2, 1'000), kMax)->gives({1, 1'001, 2'001}));
}

TEST_CASE("an empty batch succeeds") {
  Random random(1);
  check_all(all_calls({0, 3, 4, 5}, even_window(2, 2, 1), {}, random));
  check_all(all_calls({0, 3, 2, 4, 5}, even_window(3, 2, 1), {}, random));
}

TEST_CASE("a limit on scratch memory changes no bit, and a dry run foretells the need") {
  Random random(1);
  for (const Layout layout : {Layout::kPlanar, Layout::kChannelsLast}) {
    for (const auto& call :
         all_calls({3, 9, 4, 17}, even_window(2, 3, 2, 1), {kFloat32, layout}, random)) {
      CHECK(honours_scratch_limits(*call, std::nullopt));
      CHECK(is_foretold_by_dry_run(*call));
    }
  }
}

}  // namespace
}  // namespace askew::test::window
