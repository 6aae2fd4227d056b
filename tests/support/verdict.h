// Checks that explain themselves: `CHECK(is_close(got, want, 1e-4))` prints the worst element.
#pragma once

#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>

#include "askew/askew.h"
#include "support/array.h"

namespace askew::test {

struct [[nodiscard]] Verdict {
  bool passed = true;
  std::string detail{};

  explicit operator bool() const { return passed; }
};

std::ostream& operator<<(std::ostream& stream, const Verdict& verdict);

// max|got - want| <= tolerance * max(1, max|want|), over the elements that should be finite.
// The others must not be.
Verdict is_close(const Array& got, const Array& want, double tolerance);

// The accuracy that most operators document, for is_close(). They differ only in that of float64.
double usual_tolerance(askew_dtype dtype, double of_float64);

// Equal bit for bit, so that -0 differs from 0.
Verdict is_identical(const Array& got, const Array& want);

Verdict succeeds(askew_status status);

// The call returned `code`, and left a message of one line that contains all of `words`.
Verdict fails(askew_status status, askew_status code,
              std::initializer_list<std::string_view> words);

// The call returned ASKEW_ERROR_INVALID_ARGUMENT, and its message contains `words`.
inline Verdict is_refused(askew_status status, std::string_view words) {
  return fails(status, ASKEW_ERROR_INVALID_ARGUMENT, {words});
}

// Throws unless a step that only sets a test up has succeeded.
void must(askew_status status);

}  // namespace askew::test
