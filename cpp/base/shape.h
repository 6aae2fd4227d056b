// Shapes and strides.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/sizes.h"

namespace askew {

inline constexpr int kMaxRank = 8;

// One number for each axis.
struct Axes {
  std::array<int64_t, kMaxRank> values{};

  constexpr int64_t operator[](int64_t axis) const { return values[static_cast<size_t>(axis)]; }
  constexpr int64_t& operator[](int64_t axis) { return values[static_cast<size_t>(axis)]; }

  friend constexpr bool operator==(const Axes&, const Axes&) = default;
};

// Sizes past the rank are zero, so that equal shapes compare equal.
struct Shape {
  int64_t rank = 0;
  Axes sizes;

  template <class... Sizes>
  static constexpr Shape of(Sizes... sizes) {
    return {sizeof...(Sizes), {{sizes...}}};
  }

  // A caller's shape. Throws unless the rank and every size are in range.
  static Shape checked(int64_t rank, const int64_t* sizes, const char* name);
  // Likewise for one that an operator has put together.
  static Shape checked(const Shape& shape, const char* name);

  constexpr int64_t operator[](int64_t axis) const { return sizes[axis]; }

  Checked elements() const;
  bool empty() const { return elements().value() == 0; }

  friend constexpr bool operator==(const Shape&, const Shape&) = default;
};

Axes row_major_strides(const Shape& shape);

// Those of [N,C,H,W] in dense memory with the channels last.
Axes channels_last_strides(const Shape& shape);

// A list of numbers as text for a message, such as "[1,3,32,32]".
class ListText {
 public:
  ListText(const Axes& axes, int64_t rank);
  explicit ListText(const Shape& shape) : ListText(shape.sizes, shape.rank) {}

  const char* c_str() const { return text_.data(); }

 private:
  std::array<char, kMaxRank * 21 + 3> text_{};  // An int64_t has at most 20 characters.
};

}  // namespace askew
