// Arithmetic on sizes. Whatever a caller chose goes through Checked before it is trusted.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

// Marks a formula that both back ends compile.
#if defined(__CUDACC__)
#define ASKEW_HOST_DEVICE __host__ __device__
#else
#define ASKEW_HOST_DEVICE
#endif

namespace askew {

inline constexpr int64_t kCacheLine = 64;

template <class T>
inline constexpr int64_t kSizeOf = static_cast<int64_t>(sizeof(T));

// For a >= 0 and b > 0.
ASKEW_HOST_DEVICE constexpr int64_t ceil_div(int64_t a, int64_t b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

ASKEW_HOST_DEVICE constexpr int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

// The indices from `begin` up to, but without, `end`.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  ASKEW_HOST_DEVICE constexpr int64_t size() const { return end - begin; }
};

// The part of `a` that is in `b`. If there is none, it is empty, at the nearer end of `b`.
constexpr Range clipped(Range a, Range b) {
  const int64_t begin = std::clamp(a.begin, b.begin, b.end);
  return {begin, std::clamp(a.end, begin, b.end)};
}

// Part `index` of `count` items split into `parts` ranges whose sizes differ by at most one.
constexpr Range even_part(int64_t count, int64_t parts, int64_t index) {
  const int64_t size = count / parts;
  const int64_t longer = count % parts;
  const int64_t begin = index * size + (index < longer ? index : longer);
  return {begin, begin + size + (index < longer ? 1 : 0)};
}

// A non-negative size that sticks at the largest int64_t instead of overflowing, so that a whole
// expression can be written out and tested once.
class Checked {
 public:
  constexpr Checked(int64_t value) : value_(value) {}  // NOLINT(*-explicit-constructor)

  constexpr bool overflowed() const { return value_ == kOverflow; }
  constexpr int64_t value() const { return value_; }

  friend constexpr Checked operator+(Checked a, Checked b) {
    return a.value_ > kOverflow - b.value_ ? kOverflow : a.value_ + b.value_;
  }

  friend constexpr Checked operator*(Checked a, Checked b) {
    const bool small = (a.value_ | b.value_) >> 31 == 0;  // Spares the usual case a division.
    const bool fits = small || b.value_ == 0 || a.value_ <= kOverflow / b.value_;
    return fits ? a.value_ * b.value_ : kOverflow;
  }

 private:
  static constexpr int64_t kOverflow = std::numeric_limits<int64_t>::max();

  int64_t value_;
};

}  // namespace askew
