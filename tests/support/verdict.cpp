#include "support/verdict.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ostream>
#include <sstream>
#include <stdexcept>

namespace askew::test {
namespace {

Verdict shapes_differ(const Array& got, const Array& want) {
  return {false, "got shape " + to_text(got.shape()) + ", want " + to_text(want.shape())};
}

Verdict elements_differ(const Array& got, const Array& want, int64_t flat_index) {
  Dims index(got.shape().size());
  int64_t rest = flat_index;
  for (size_t axis = index.size(); axis-- > 0;) {
    index[axis] = rest % got.size(axis);
    rest /= got.size(axis);
  }
  std::ostringstream text;
  text.precision(std::numeric_limits<double>::max_digits10);
  text << "at " << to_text(index) << " of " << to_text(got.shape()) << ": got " << got[flat_index]
       << ", want " << want[flat_index];
  return {false, text.str()};
}

std::string describe(askew_status status) {
  const std::string name = askew_status_name(status);
  return status == ASKEW_OK ? name : name + ": " + askew_last_error();
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Verdict& verdict) {
  return stream << verdict.detail;
}

Verdict is_close(const Array& got, const Array& want, double tolerance) {
  if (got.shape() != want.shape()) return shapes_differ(got, want);
  double scale = 1;
  double worst_error = 0;
  int64_t worst = 0;
  for (int64_t i = 0; i < want.count(); ++i) {
    if (std::isfinite(got[i]) != std::isfinite(want[i])) return elements_differ(got, want, i);
    if (!std::isfinite(want[i])) continue;
    scale = std::max(scale, std::abs(want[i]));
    if (const double error = std::abs(got[i] - want[i]); error > worst_error) {
      worst_error = error;
      worst = i;
    }
  }
  return worst_error <= tolerance * scale ? Verdict{} : elements_differ(got, want, worst);
}

double usual_tolerance(askew_dtype dtype, double of_float64) {
  if (dtype == ASKEW_DTYPE_FLOAT16) return 2e-3;
  if (dtype == ASKEW_DTYPE_BFLOAT16) return 1.6e-2;
  return dtype == ASKEW_DTYPE_FLOAT64 ? of_float64 : 1e-4;
}

Verdict is_identical(const Array& got, const Array& want) {
  if (got.shape() != want.shape()) return shapes_differ(got, want);
  for (int64_t i = 0; i < want.count(); ++i) {
    if (std::bit_cast<uint64_t>(got[i]) != std::bit_cast<uint64_t>(want[i])) {
      return elements_differ(got, want, i);
    }
  }
  return {};
}

Verdict succeeds(askew_status status) { return {status == ASKEW_OK, describe(status)}; }

Verdict fails(askew_status status, askew_status code,
              std::initializer_list<std::string_view> words) {
  const std::string_view message = askew_last_error();
  Verdict verdict{status == code && !message.empty() && message.find('\n') == std::string::npos,
                  describe(status)};
  for (const std::string_view word : words) {
    if (message.find(word) != std::string::npos) continue;
    verdict.passed = false;
    verdict.detail.append(" (lacks \"").append(word).append("\")");
  }
  return verdict;
}

void must(askew_status status) {
  if (status != ASKEW_OK) throw std::runtime_error(describe(status));
}

}  // namespace askew::test
