#include "support/dtype.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace askew::test {
namespace {

template <class T>
struct Native {
  using Bits = T;
  static T encode(double value) { return static_cast<T>(value); }
  static double decode(T bits) { return static_cast<double>(bits); }
};

// Several times as fast as std::ldexp, which suites would spend much of their time in.
double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52U);
}

// An IEEE-style number of 16 bits.
template <int FractionBits>
struct Half {
  using Bits = uint16_t;
  static constexpr int kOne = 1 << FractionBits;
  static constexpr int kSign = 0x8000;
  static constexpr int kInfinityBits = kSign - kOne;
  static constexpr int kLeastExponent = 2 - (1 << (14 - FractionBits));

  static uint16_t encode(double value) {
    if (std::isnan(value)) return kInfinityBits + kOne / 2;
    int bits = kInfinityBits;
    if (std::isfinite(value)) {
      const int exponent = std::clamp(std::ilogb(value), kLeastExponent, 2 - kLeastExponent);
      const double steps = std::nearbyint(std::abs(value) * power_of_two(FractionBits - exponent));
      // The leading 1 of `steps`, and any carry from rounding, land in the exponent field.
      bits = static_cast<int>(
          std::min<double>((exponent - kLeastExponent) * kOne + steps, kInfinityBits));
    }
    return static_cast<uint16_t>(std::signbit(value) ? kSign + bits : bits);
  }

  static double decode(uint16_t bits) {
    const int magnitude = bits % kSign;
    if (magnitude > kInfinityBits) return kNan;
    const int binades = std::max(magnitude / kOne - 1, 0);
    const double value =
        magnitude == kInfinityBits
            ? kInfinity
            : (magnitude - binades * kOne) * power_of_two(kLeastExponent + binades - FractionBits);
    return bits >= kSign ? -value : value;
  }
};

template <class Format>
constexpr Codec make_codec(std::string_view name) {
  using Bits = typename Format::Bits;
  return {name, sizeof(Bits),
          [](double value, std::byte* element) {
            const Bits bits = Format::encode(value);
            std::memcpy(element, &bits, sizeof bits);
          },
          [](const std::byte* element) {
            Bits bits{};
            std::memcpy(&bits, element, sizeof bits);
            return Format::decode(bits);
          }};
}

// In the order of their codes.
constexpr std::array kCodecs = {
    make_codec<Native<float>>("float32"), make_codec<Native<double>>("float64"),
    make_codec<Half<10>>("float16"),      make_codec<Half<7>>("bfloat16"),
    make_codec<Native<uint8_t>>("uint8"), make_codec<Native<int8_t>>("int8"),
    make_codec<Native<int32_t>>("int32"), make_codec<Native<int64_t>>("int64"),
    make_codec<Native<uint8_t>>("bool")};

}  // namespace

const Codec& codec(askew_dtype dtype) {
  return kCodecs.at(static_cast<size_t>(dtype - ASKEW_DTYPE_FLOAT32));
}

Array rounded(Array array, askew_dtype dtype) {
  const Codec& type = codec(dtype);
  std::array<std::byte, sizeof(double)> element{};
  for (double& value : array) {
    type.store(value, element.data());
    value = type.load(element.data());
  }
  return array;
}

}  // namespace askew::test
