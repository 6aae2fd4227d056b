// How channels are stored in cells, and how numbers are rounded to fit. Both back ends compile
// this.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/fixed_array.h"
#include "base/reals.h"
#include "base/sizes.h"

namespace askew::warp {

template <class Real>
ASKEW_HOST_DEVICE inline Real saturate(Real value, Real least, Real most) {
  const Real above = value > least ? value : least;
  return above < most ? above : most;
}

// The nearest code from kLeast to kMost, with ties to even.
template <int kLeast, int kMost, class Real>
ASKEW_HOST_DEVICE inline int to_code(Real value) {
  return static_cast<int>(std::rint(saturate<Real>(value, kLeast, kMost)));
}

// A cell that holds one channel.
template <class T>
struct Plain {
  using Stored = T;
  using Real = RealOf<T>;
  static constexpr int kChannels = 1;

  template <class Number>
  ASKEW_HOST_DEVICE static T narrow(Number value) {
    if constexpr (std::is_integral_v<T>) {
      constexpr int kLeast = std::is_signed_v<T> ? -128 : 0;
      return static_cast<T>(to_code<kLeast, kLeast + 255>(value));
    } else {
      return static_cast<T>(value);
    }
  }

  // What a channel would hold after being given `value`.
  ASKEW_HOST_DEVICE static Real round(double value) { return static_cast<Real>(narrow(value)); }

  ASKEW_HOST_DEVICE static Real load(const std::byte* cell, int /*part*/ = 0) {
    return static_cast<Real>(*reinterpret_cast<const T*>(cell));
  }

  ASKEW_HOST_DEVICE static void store(std::byte* cell, const FixedArray<Real, 1>& values) {
    *reinterpret_cast<T*>(cell) = narrow(values[0]);
  }
};

// A byte that holds two codes from kLeast to kLeast + 15. The first is in its low bits.
template <int kLeast>
struct Nibbles {
  using Stored = uint8_t;
  using Real = float;
  static constexpr int kChannels = 2;

  ASKEW_HOST_DEVICE static Real round(double value) {
    return static_cast<Real>(to_code<kLeast, kLeast + 15>(value));
  }

  ASKEW_HOST_DEVICE static Real load(const std::byte* cell, int part) {
    const int bits = static_cast<int>(*cell) >> 4 * part;
    return static_cast<Real>(((bits - kLeast) & 15) + kLeast);
  }

  ASKEW_HOST_DEVICE static void store(std::byte* cell, const FixedArray<Real, 2>& values) {
    const int low = to_code<kLeast, kLeast + 15>(values[0]) & 15;
    const int high = to_code<kLeast, kLeast + 15>(values[1]) & 15;
    *cell = static_cast<std::byte>(high << 4 | low);
  }
};

// What a warp reads and what it writes.
enum class Form : int32_t {
  kFloat32,
  kFloat64,
  kFloat16,
  kBFloat16,
  kUint8,
  kInt8,
  kUint4,
  kInt4,
  kUint8ToFloat32,
  kUint8ToInt8,
};

inline Form float_form(DType dtype) {
  if (dtype == DType::kFloat16) return Form::kFloat16;
  if (dtype == DType::kBFloat16) return Form::kBFloat16;
  return dtype == DType::kFloat64 ? Form::kFloat64 : Form::kFloat32;
}

inline bool reads_floats(Form form) { return form <= Form::kBFloat16; }

// A Form as types.
template <class Input, class Output = Input>
struct Format {
  using In = Input;
  using Out = Output;
  using Real = typename In::Real;
  static constexpr bool kConverts = !std::is_same_v<In, Out>;
  // No call asks for another interpolation, so none need be compiled.
  static constexpr bool kOnlyLinear =
      In::kChannels > 1 || (kConverts && std::is_same_v<Out, Plain<int8_t>>);
};

// Calls `body` with the Format of one of the four floating-point forms.
template <class Body>
auto with_float_format(Form form, const Body& body) {
  if (form == Form::kFloat32) return body(Format<Plain<float>>());
  if (form == Form::kFloat64) return body(Format<Plain<double>>());
  if (form == Form::kFloat16) return body(Format<Plain<Float16>>());
  return body(Format<Plain<BFloat16>>());
}

// Calls `body` with the Format of any form.
template <class Body>
auto with_format(Form form, const Body& body) {
  if (form == Form::kUint8) return body(Format<Plain<uint8_t>>());
  if (form == Form::kInt8) return body(Format<Plain<int8_t>>());
  if (form == Form::kUint4) return body(Format<Nibbles<0>>());
  if (form == Form::kInt4) return body(Format<Nibbles<-8>>());
  if (form == Form::kUint8ToFloat32) return body(Format<Plain<uint8_t>, Plain<float>>());
  if (form == Form::kUint8ToInt8) return body(Format<Plain<uint8_t>, Plain<int8_t>>());
  return with_float_format(form, body);
}

}  // namespace askew::warp
