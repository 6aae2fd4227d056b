// The scaffolding must notice the faults that other tests rely on it to notice.
#include <array>
#include <bit>
#include <cmath>

#include "support/catch.h"
#include "support/device.h"
#include "support/dtype.h"
#include "support/verdict.h"

namespace askew::test {
namespace {

uint16_t bits_of(double value, askew_dtype dtype) {
  std::array<std::byte, 2> element{};
  codec(dtype).store(value, element.data());
  return std::bit_cast<uint16_t>(element);
}

TEST_CASE("16-bit types have their standard bit patterns") {
  CHECK(bits_of(1, ASKEW_DTYPE_FLOAT16) == 0x3C00);
  CHECK(bits_of(-65504, ASKEW_DTYPE_FLOAT16) == 0xFBFF);
  CHECK(bits_of(65520, ASKEW_DTYPE_FLOAT16) == 0x7C00);
  CHECK(bits_of(0x1p-24, ASKEW_DTYPE_FLOAT16) == 0x0001);
  CHECK(bits_of(2049, ASKEW_DTYPE_FLOAT16) == 0x6800);
  CHECK(bits_of(2051, ASKEW_DTYPE_FLOAT16) == 0x6802);
  CHECK(bits_of(1, ASKEW_DTYPE_BFLOAT16) == 0x3F80);
  CHECK(bits_of(-kInfinity, ASKEW_DTYPE_BFLOAT16) == 0xFF80);
}

TEST_CASE("every 16-bit number survives a round trip") {
  const auto [dtype, nans] =
      GENERATE(table<askew_dtype, int>({{ASKEW_DTYPE_FLOAT16, 2046}, {ASKEW_DTYPE_BFLOAT16, 254}}));
  int survivors = 0;
  for (unsigned bits = 0; bits < 65536; ++bits) {
    const auto element = std::bit_cast<std::array<std::byte, 2>>(static_cast<uint16_t>(bits));
    const double value = codec(dtype).load(element.data());
    if (!std::isnan(value) && bits_of(value, dtype) == bits) ++survivors;
  }
  CHECK(survivors == 65536 - nans);
}

TEST_CASE("comparisons notice wrong values, NaN and wrong shapes") {
  const Array want = Array::of({3}, {0, 100, kNan});
  CHECK(is_close(Array::of({3}, {0.009, 100, kInfinity}), want, 1e-4));
  CHECK_FALSE(is_close(Array::of({3}, {0.011, 100, kNan}), want, 1e-4));
  CHECK_FALSE(is_close(Array::of({3}, {kNan, 100, kNan}), want, 1e-4));
  CHECK_FALSE(is_close(Array::of({3}, {0, 100, 0}), want, 1e-4));
  CHECK_FALSE(is_close(Array::of({1, 3}, {0, 100, kNan}), want, 1e-4));
  CHECK_FALSE(is_identical(Array({1}, -0.0), Array({1}, 0.0)));
}

TEST_CASE("layouts have the strides that their names promise") {
  const auto [layout, strides] = GENERATE(table<Layout, Dims>({
      {Layout::kPlanar, {60, 20, 5, 1}},
      {Layout::kChannelsLast, {60, 1, 15, 3}},
      {Layout::kPaddedRows, {96, 32, 8, 1}},
      {Layout::kChannelsLastPaddedRows, {72, 1, 18, 3}},
      {Layout::kChannelSlice, {120, 20, 5, 1}},
      {Layout::kChannelsLastSlice, {120, 1, 30, 6}},
      {Layout::kBottomUp, {60, 20, -5, 1}},
      {Layout::kReversed, {-60, -20, -5, -1}},
      {Layout::kColumnMajor, {1, 2, 6, 24}},
      {Layout::kEveryOther, {120, 40, 10, 2}},
      {Layout::kBroadcast, {0, 0, 0, 0}},
  }));
  CHECK(place(Array({2, 3, 4, 5}), layout).strides == strides);
}

TEST_CASE("an output starts as NaN, and a write to one of its gaps is noticed") {
  const Context context = make_device_context();
  const auto output = DeviceTensor::output({4}, ASKEW_DTYPE_FLOAT32, Layout::kEveryOther);
  CHECK(is_close(output.fetch(context), Array({4}, kNan), 0));
  CHECK(output.is_untouched(context));

  static_cast<float*>(askew_tensor_data(output.get()))[1] = 0;
  CHECK_FALSE(output.is_untouched(context));
  CHECK_THROWS(output.fetch(context));
}

}  // namespace
}  // namespace askew::test
