#include "warp/accuracy.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace askew::test::warp {
namespace {

bool is_near(double got, double want, double limit) {
  return std::isfinite(want) ? std::abs(got - want) <= limit : !std::isfinite(got);
}

std::vector<Array> at_every_shift(const Shifted& shifted) {
  std::vector<Array> results;
  for (const double y : {-kPointError, 0.0, kPointError}) {
    for (const double x : {-kPointError, 0.0, kPointError}) results.push_back(shifted({x, y}));
  }
  return results;
}

bool is_explained(double got, double limit, Leeway leeway, const std::vector<Array>& alternatives,
                  int64_t index) {
  bool above_one = false;
  bool below_one = false;
  for (const Array& alternative : alternatives) {
    if (is_near(got, alternative[index], limit)) return true;
    above_one = above_one || got > alternative[index];
    below_one = below_one || got < alternative[index];
  }
  return leeway == Leeway::kAnyBetween && above_one && below_one;
}

}  // namespace

double tolerance(askew_dtype dtype) { return usual_tolerance(dtype, 1e-9); }

double matrix_tolerance(askew_dtype image, askew_dtype matrices) {
  return image == ASKEW_DTYPE_FLOAT32 || matrices == ASKEW_DTYPE_FLOAT32 ? 1e-3 : tolerance(image);
}

Leeway leeway(askew_interpolation interpolation, std::initializer_list<int64_t> sides) {
  if (interpolation == ASKEW_INTERPOLATION_NEAREST) return Leeway::kEitherPixel;
  return std::max(sides) > 64 ? Leeway::kAnyBetween : Leeway::kNone;
}

Verdict is_accurate(const Array& got, const Array& want, const Array& limits, Leeway leeway,
                    const Shifted& shifted) {
  if (got.shape() != want.shape()) return is_exact(got, want);
  // Few results need these, and they cost nine times the reference.
  std::vector<Array> alternatives;
  // Only the elements that fail are left to differ from `got`.
  Array accepted = got;
  for (int64_t i = 0; i < want.count(); ++i) {
    if (is_near(got[i], want[i], limits[i])) continue;
    if (leeway != Leeway::kNone && alternatives.empty()) alternatives = at_every_shift(shifted);
    if (!is_explained(got[i], limits[i], leeway, alternatives, i)) accepted[i] = want[i];
  }
  return is_exact(got, accepted);
}

}  // namespace askew::test::warp
