// Perspective matrices and the points that they map, all in float64. Both back ends compile this.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "base/table.h"

namespace askew::warp {

enum class Direction : int32_t { kUnset = 0, kOutputToInput = 1, kInputToOutput = 2 };

// The matrix of zeros stands for any that cannot be used: it loses every sample.
struct Matrix {
  FixedArray<double, 9> entries;  // Row by row.

  ASKEW_HOST_DEVICE double operator()(int i, int j) const { return entries[3 * i + j]; }
  ASKEW_HOST_DEVICE double& operator()(int i, int j) { return entries[3 * i + j]; }

  ASKEW_HOST_DEVICE static Matrix read(const Table& table, int64_t row) {
    Matrix matrix{};
    for (int i = 0; i < 9; ++i) matrix.entries[i] = table.real(row, i / 3, i % 3);
    return matrix;
  }

  ASKEW_HOST_DEVICE void write(const Table& table, int64_t row) const {
    for (int i = 0; i < 9; ++i) table.set_real(row, i / 3, i % 3, entries[i]);
  }

  ASKEW_HOST_DEVICE static Matrix translation(double x, double y) {
    return {{{1, 0, x, 0, 1, y, 0, 0, 1}}};
  }

  ASKEW_HOST_DEVICE bool finite() const {
    bool all = true;
    for (const double entry : entries) all = all && std::isfinite(entry);
    return all;
  }

  // The largest magnitude of an entry.
  ASKEW_HOST_DEVICE double norm() const {
    double most = 0;
    for (const double entry : entries) most = std::fabs(entry) > most ? std::fabs(entry) : most;
    return most;
  }

  ASKEW_HOST_DEVICE Matrix transposed() const {
    Matrix result{};
    for (int i = 0; i < 9; ++i) result.entries[i] = (*this)(i % 3, i / 3);
    return result;
  }
};

ASKEW_HOST_DEVICE inline Matrix operator+(Matrix a, const Matrix& b) {
  for (int i = 0; i < 9; ++i) a.entries[i] += b.entries[i];
  return a;
}

ASKEW_HOST_DEVICE inline Matrix operator*(Matrix a, double factor) {
  for (double& entry : a.entries) entry *= factor;
  return a;
}

ASKEW_HOST_DEVICE inline Matrix operator/(Matrix a, double divisor) {
  for (double& entry : a.entries) entry /= divisor;
  return a;
}

ASKEW_HOST_DEVICE inline Matrix operator*(const Matrix& a, const Matrix& b) {
  Matrix product{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      product(i, j) = a(i, 0) * b(0, j) + a(i, 1) * b(1, j) + a(i, 2) * b(2, j);
    }
  }
  return product;
}

struct Inverse {
  Matrix matrix;
  bool exists;  // False if the original is singular or not finite.
};

namespace detail {

// No product of three entries may overflow, nor those that make up the determinant underflow.
ASKEW_HOST_DEVICE inline Inverse invert_moderate(const Matrix& a) {
  constexpr double kLeastDeterminant = 1e-12;  // As a share of its six products' magnitudes.
  Matrix adjugate{};
  double determinant = 0;
  double magnitudes = 0;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const double plus = a((i + 1) % 3, (j + 1) % 3) * a((i + 2) % 3, (j + 2) % 3);
      const double minus = a((i + 1) % 3, (j + 2) % 3) * a((i + 2) % 3, (j + 1) % 3);
      adjugate(j, i) = plus - minus;
      if (i > 0) continue;
      determinant += a(0, j) * (plus - minus);
      magnitudes += std::fabs(a(0, j)) * (std::fabs(plus) + std::fabs(minus));
    }
  }
  if (std::fabs(determinant) <= kLeastDeterminant * magnitudes) return {};
  return {adjugate / determinant, true};
}

// Scaling a row or a column by a power of two changes no digit, and scales all six products alike.
// So each is first scaled until its largest entry is about 1.
ASKEW_HOST_DEVICE inline Inverse invert_extreme(Matrix a) {
  constexpr int kOfZero = -5000;
  const auto exponent = [&](int i, int j) { return a(i, j) == 0 ? kOfZero : std::ilogb(a(i, j)); };
  const auto most = [](int x, int y, int z) {
    const int other = y > z ? y : z;
    return x > other ? x : other;
  };
  FixedArray<int, 3> rows{};
  FixedArray<int, 3> columns{};
  for (int i = 0; i < 3; ++i) rows[i] = most(exponent(i, 0), exponent(i, 1), exponent(i, 2));
  for (int j = 0; j < 3; ++j) {
    columns[j] = most(exponent(0, j) - rows[0], exponent(1, j) - rows[1], exponent(2, j) - rows[2]);
  }
  for (int i = 0; i < 9; ++i)
    a.entries[i] = std::ldexp(a.entries[i], -rows[i / 3] - columns[i % 3]);
  Inverse inverse = invert_moderate(a);
  for (int i = 0; i < 9; ++i) {
    inverse.matrix.entries[i] =
        std::ldexp(inverse.matrix.entries[i], -columns[i / 3] - rows[i % 3]);
  }
  return inverse;
}

}  // namespace detail

ASKEW_HOST_DEVICE inline Inverse invert(const Matrix& a) {
  bool is_moderate = true;
  for (const double entry : a.entries) {
    const double size = std::fabs(entry);
    is_moderate = is_moderate && size < 0x1p300 && (size > 0x1p-300 || size == 0);
  }
  if (is_moderate) return detail::invert_moderate(a);
  return a.finite() ? detail::invert_extreme(a) : Inverse{};
}

// The largest magnitude of a coordinate. The index of every tap then fits 32 bits.
inline constexpr double kMaxCoordinate = 0x1p30;

// Where an output pixel reads, before any clamping.
struct Point {
  double u;
  double v;
  double w;

  ASKEW_HOST_DEVICE bool lost() const { return !std::isfinite(u) || !std::isfinite(v); }
};

ASKEW_HOST_DEVICE inline Point project(const Matrix& a, double x, double y) {
  const double w = a(2, 0) * x + a(2, 1) * y + a(2, 2);
  return {(a(0, 0) * x + a(0, 1) * y + a(0, 2)) / w, (a(1, 0) * x + a(1, 1) * y + a(1, 2)) / w, w};
}

// The same map, measured in the output from pixel (x, y), and in the input from an even pixel near
// where that reads. Around there all numbers are small enough for float32, however large the
// images, and a coordinate's ties round as they did.
struct Recentred {
  bool exists;  // False if the pixel reads very far away, or nowhere.
  int32_t row;
  int32_t column;
  Matrix matrix;  // Its w is 1 at (x, y).
};

ASKEW_HOST_DEVICE inline Recentred recentre(const Matrix& a, int32_t x, int32_t y) {
  // With larger entries, a sample could be lost to an overflow that the new matrix would not have.
  if (a.norm() > 0x1p900) return {};
  const Point middle = project(a, x, y);
  const bool near =
      std::fabs(middle.u) < kMaxCoordinate / 2 && std::fabs(middle.v) < kMaxCoordinate / 2;
  if (!near) return {};
  const int32_t row = static_cast<int32_t>(middle.v) & ~1;
  const int32_t column = static_cast<int32_t>(middle.u) & ~1;
  Matrix local = {{{0, 0, middle.u - column, 0, 0, middle.v - row, 0, 0, 1}}};
  for (int j = 0; j < 2; ++j) {
    local(0, j) = (a(0, j) - column * a(2, j)) / middle.w;
    local(1, j) = (a(1, j) - row * a(2, j)) / middle.w;
    local(2, j) = a(2, j) / middle.w;
  }
  return {true, row, column, local};
}

// What a row of a batch does: it reads `image` through `matrix`, which maps output to input.
struct Placement {
  enum class Fault : int32_t { kNone, kIndex, kSingular };

  Matrix matrix;
  int64_t image;  // Not valid after a fault.
  Fault fault;
};

// The matrices of a call, and the images that they read.
struct Placements {
  Table matrices;
  Table index;  // If it is not given, each row reads its own image.
  int64_t rows;
  int64_t images;
  Direction direction;

  ASKEW_HOST_DEVICE int64_t image_of(int64_t row) const {
    return index.given() ? index.integer(row) : row;
  }

  // A row with a fault, or with entries that are not finite, gets the matrix of zeros.
  ASKEW_HOST_DEVICE Placement operator[](int64_t row) const {
    const int64_t image = image_of(row);
    if (image < 0 || image >= images) return {{}, 0, Placement::Fault::kIndex};
    Matrix matrix = Matrix::read(matrices, row);
    if (direction == Direction::kInputToOutput) {
      const Inverse inverse = invert(matrix);
      if (!inverse.exists) return {{}, 0, Placement::Fault::kSingular};
      matrix = inverse.matrix;
    }
    return {matrix.finite() ? matrix : Matrix{}, image, Placement::Fault::kNone};
  }
};

}  // namespace askew::warp
