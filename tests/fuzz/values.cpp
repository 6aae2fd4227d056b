#include "fuzz/values.h"

#include <cmath>
#include <limits>
#include <vector>

#include "reference/homography.h"

namespace askew::test::fuzz {
namespace {

using namespace reference::warp;

// Makes a matrix anything but mild.
Matrix wild_matrix(Matrix a, Random& random) {
  const double size = std::pow(10.0, random.pick({1, 2, 3, 5, 7, 9, 12, 30, 110, 160, 300}));
  const double factor = random.one_in(2) ? size : 1 / size;
  switch (random.integer(0, 6)) {
    case 0:
      return multiple(factor, a);
    case 1:
      return product(a, scaling(factor, random.pick({factor, 1.0})));
    case 2:
      return product(translation(random.pick({size, -size}), random.pick({size, 0.0})), a);
    case 3:  // Whole pixels, ties, horizons and singular matrices.
      for (double& entry : a) entry = random.pick({0.0, 0.0, 0.0, 1.0, -1.0, 0.5, 2.0, -8.0});
      return a;
    case 4:
      return translation(random.pick({0.0, 1.0, -3.0, 0.5}), random.pick({0.0, -1.0, 2.5}));
    case 5:
      a.at(static_cast<size_t>(random.integer(6, 7))) = random.real(-0.3, 0.3);
      return a;
    default:
      a.at(static_cast<size_t>(random.integer(0, 8))) = extreme_real(random);
      return a;
  }
}

}  // namespace

askew_dtype random_float(Random& random) {
  return random.pick({ASKEW_DTYPE_FLOAT32, ASKEW_DTYPE_FLOAT32, ASKEW_DTYPE_FLOAT32,
                      ASKEW_DTYPE_FLOAT64, ASKEW_DTYPE_FLOAT16, ASKEW_DTYPE_BFLOAT16});
}

int64_t extreme_integer(Random& random) {
  if (random.one_in(3)) return random.pick<int64_t>({0, -1, -2, INT32_MIN, INT64_MIN, INT64_MAX});
  const int power = random.pick({4, 8, 10, 15, 16, 24, 29, 30, 31, 32, 40, 59, 62});
  return (int64_t{1} << power) + random.integer(-1, 1);
}

double extreme_real(Random& random) {
  const double size = random.pick({kNan, kInfinity, 1.7e308, 1e300, 1e110, 3e38, 1e30, 1e10, 0x1p31,
                                   0x1p24, 0x1p24 + 2, 1e4, 0.0, 1e-40, 1e-110, 5e-324});
  return random.one_in(2) ? -size : size;
}

void scatter(Array& values, double value, bool spares_zeros, Random& random) {
  if (values.count() == 0) return;
  const auto count = random.pick<int64_t>({1, 1, 2, 4, values.count() / 8 + 1, values.count()});
  Random places(static_cast<uint64_t>(random.integer(0, 255)));
  for (int64_t i = 0; i < count; ++i) {
    double& element = values[count == values.count() ? i : places.integer(0, values.count() - 1)];
    if (!spares_zeros || element != 0) element = value;
  }
}

void sprinkle(Array& values, Random& random) {
  if (!random.one_in(4)) return;
  for (int64_t i = random.integer(1, 3); i > 0; --i) {
    scatter(values, extreme_real(random), false, random);
  }
}

void make_matrices_wild(Array& matrices, Random& random) {
  std::vector<Matrix> all;
  all.reserve(static_cast<size_t>(matrices.size(0)));
  for (int64_t row = 0; row < matrices.size(0); ++row) {
    all.push_back(wild_matrix(matrix_at(matrices, row), random));
  }
  matrices = stack_matrices(all);
}

Array jittered(Array values, int way) {
  Random random(static_cast<uint64_t>(way));
  for (double& value : values) value *= 1 + random.real(-0x1p-48, 0x1p-48);
  return values;
}

bool are_indices(const Array& values, int64_t step, int64_t count) {
  for (int64_t i = 0; i < values.count(); i += step) {
    const double index = values[i];
    const bool is_inside = index >= 0 && index < static_cast<double>(count);
    if (!is_inside || index != std::floor(index)) return false;
  }
  return true;
}

double largest_of(askew_dtype dtype) {
  if (dtype == ASKEW_DTYPE_FLOAT16) return 65504;
  if (dtype == ASKEW_DTYPE_BFLOAT16) return 0x1.FEp127;
  if (dtype == ASKEW_DTYPE_FLOAT32) return std::numeric_limits<float>::max();
  return std::numeric_limits<double>::max();
}

double rounding_of(double value, askew_dtype dtype) {
  if (dtype == ASKEW_DTYPE_FLOAT16) return std::abs(value) * 0x1p-10 + 0x1p-24;
  if (dtype == ASKEW_DTYPE_BFLOAT16) return std::abs(value) * 0x1p-7 + 0x1p-133;
  return dtype == ASKEW_DTYPE_FLOAT32 ? std::abs(value) * 0x1p-22 + 0x1p-148
                                      : std::abs(value) * 0x1p-51;
}

}  // namespace askew::test::fuzz
