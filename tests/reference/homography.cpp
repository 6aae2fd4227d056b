#include "reference/homography.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace askew::reference::warp {
namespace {

// Indices wrap round, which gives cofactors and determinants their signs.
double at(const Matrix& a, size_t row, size_t column) { return a[row % 3 * 3 + column % 3]; }

// It has the range for a product of any three doubles.
using Wide = long double;

Wide minor_term(const Matrix& a, size_t row, size_t first, size_t second) {
  return Wide{at(a, row + 1, first)} * at(a, row + 2, second);
}

Wide cofactor(const Matrix& a, size_t row, size_t column) {
  return minor_term(a, row, column + 1, column + 2) - minor_term(a, row, column + 2, column + 1);
}

Wide determinant(const Matrix& a) {
  return a[0] * cofactor(a, 0, 0) + a[1] * cofactor(a, 0, 1) + a[2] * cofactor(a, 0, 2);
}

// Takes the three axes to the first three corners, and (1, 1, 1) to the last.
Matrix basis_to_quad(const Quad& q) {
  const Matrix corners = {q[0].x, q[1].x, q[2].x, q[0].y, q[1].y, q[2].y, 1, 1, 1};
  const Matrix solver = inverse(corners);
  Matrix weights{};
  for (size_t i = 0; i < 3; ++i) {
    weights[4 * i] = at(solver, i, 0) * q[3].x + at(solver, i, 1) * q[3].y + at(solver, i, 2);
  }
  return product(corners, weights);
}

}  // namespace

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix result{};
  for (size_t i = 0; i < 9; ++i) {
    for (size_t k = 0; k < 3; ++k) result[i] += at(a, i / 3, k) * at(b, k, i % 3);
  }
  return result;
}

Matrix multiple(double factor, Matrix a) {
  for (double& entry : a) entry *= factor;
  return a;
}

Matrix transposed(const Matrix& a) {
  return {a[0], a[3], a[6], a[1], a[4], a[7], a[2], a[5], a[8]};
}

Matrix inverse(const Matrix& a) {
  Matrix result{};
  for (size_t i = 0; i < 9; ++i)
    result[i] = static_cast<double>(cofactor(a, i % 3, i / 3) / determinant(a));
  return result;
}

bool is_finite(const Matrix& a) {
  return std::all_of(a.begin(), a.end(), [](double entry) { return std::isfinite(entry); });
}

bool is_invertible(const Matrix& a) {
  Wide magnitudes = 0;
  for (size_t i = 0; i < 3; ++i) {
    magnitudes += std::abs(a[i] * minor_term(a, 0, i + 1, i + 2)) +
                  std::abs(a[i] * minor_term(a, 0, i + 2, i + 1));
  }
  return is_finite(a) && std::abs(determinant(a)) > 1e-12 * magnitudes;
}

double depth(const Matrix& a, Point p) { return a[6] * p.x + a[7] * p.y + a[8]; }

Point project(const Matrix& a, Point p) {
  const double w = depth(a, p);
  return {(a[0] * p.x + a[1] * p.y + a[2]) / w, (a[3] * p.x + a[4] * p.y + a[5]) / w};
}

Matrix square_to_quad(const Quad& quad) {
  // Working from the first corner keeps the digits of a small quad far from the origin.
  Quad near = quad;
  for (Point& corner : near) corner = {corner.x - quad[0].x, corner.y - quad[0].y};
  const Matrix square_to_basis = inverse(basis_to_quad({{{0, 0}, {1, 0}, {1, 1}, {0, 1}}}));
  return product(translation(quad[0].x, quad[0].y), product(basis_to_quad(near), square_to_basis));
}

Matrix matrix_at(const Array& matrices, int64_t row) {
  Matrix matrix{};
  std::copy_n(matrices.begin() + 9 * row, 9, matrix.begin());
  return matrix;
}

Quad quad_at(const Array& quads, int64_t row) {
  Quad quad;
  int64_t next = 8 * row;
  for (Point& corner : quad) {
    corner = {quads[next], quads[next + 1]};
    next += 2;
  }
  return quad;
}

Array stack_matrices(const std::vector<Matrix>& matrices) {
  Array array({std::ssize(matrices), 3, 3});
  auto next = array.begin();
  for (const Matrix& matrix : matrices) next = std::copy(matrix.begin(), matrix.end(), next);
  return array;
}

Array stack_quads(const std::vector<Quad>& quads) {
  Array array({std::ssize(quads), 4, 2});
  auto next = array.begin();
  for (const Quad& quad : quads) {
    for (const Point& corner : quad) {
      *next++ = corner.x;
      *next++ = corner.y;
    }
  }
  return array;
}

}  // namespace askew::reference::warp
