// The part of a trial that compares an accepted call's results with the reference's.
#include <algorithm>
#include <cmath>
#include <sstream>
#include <vector>

#include "fuzz/trial.h"

namespace askew::test::fuzz {
namespace {

double largest_finite(const Array& values) {
  double most = 1;
  for (const double value : values)
    most = std::isfinite(value) ? std::max(most, std::abs(value)) : most;
  return most;
}

}  // namespace

// `reach` is what the reference gives with infinity in place of the hazard: finite where that plays
// no part, and NaN where it has a weight of 0, or weights of both signs.
struct Trial::Exact {
  Results want;
  Results reach;
};

Trial::Exact Trial::evaluate(const std::function<Results()>& reference, bool is_literal) {
  Exact exact{reference(), {}};
  if (hazardous_ == nullptr || is_literal) return exact;
  const Array kept = *hazardous_;
  for (double& value : *hazardous_)
    value = value == hazard_ || std::isnan(value) ? kInfinity : value;
  exact.reach = reference();
  *hazardous_ = kept;
  return exact;
}

bool Trial::is_right(double got, double want, double reach, double limit, double largest) const {
  if (!std::isfinite(reach)) {
    // Under a weight of 0, a value that is not finite may or may not show.
    if (!std::isfinite(hazard_)) return std::isnan(reach) || !std::isfinite(got);
    // A sum of terms that large may overflow on its way to a result that fits.
    if (std::abs(hazard_) > largest_of(dtype()) / 2 && !std::isfinite(got + want)) return true;
  }
  if (!std::isfinite(want) && !std::isfinite(got)) return true;
  return std::abs(std::clamp(got, -largest, largest) - std::clamp(want, -largest, largest)) <=
         limit;
}

void Trial::expect(const Expectation& expectation) {
  const Exact exact = evaluate(expectation.reference, expectation.is_literal);
  std::vector<Exact> nudged;  // Few results need these.
  // NOLINTNEXTLINE(modernize-use-structured-binding): Clang 14's lambdas cannot capture one.
  for (const auto& result : got_) {
    const std::string& name = result.first;
    const Array& got = result.second;
    const Array& want = exact.want.at(name);
    require({got.shape() == want.shape(), name + " should be " + to_text(want.shape())});
    const auto reach = [&](const Exact& of, int64_t i) {
      return of.reach.empty() ? 0 : of.reach.at(name)[i];
    };
    // Tolerances are for data of order one. So they grow with a huge value, but only in its reach.
    const double scale_within = std::max(largest_finite(want), largest_finite(Array({1}, hazard_)));
    const double scale = largest_finite(exact.reach.empty() ? want : exact.reach.at(name));
    const double largest = largest_of(askew_tensor_dtype((*this)[name]));
    const Names& spreading = expectation.may_spread;
    const bool may_spread = hazardous_ != nullptr && !(std::abs(hazard_) < largest / 2) &&
                            std::find(spreading.begin(), spreading.end(), name) != spreading.end();

    for (int64_t i = 0; i < got.count(); ++i) {
      if (got[i] == want[i] || (may_spread && !std::isfinite(got[i]))) continue;
      double limit =
          expectation.tolerance * (std::isfinite(reach(exact, i)) ? scale : scale_within);
      if (expectation.limit) limit = expectation.limit(name, i, limit);
      const auto agrees = [&](const Exact& with) {
        const double value = with.want.at(name)[i];
        if (expectation.is_literal && std::isnan(value) != std::isnan(got[i])) return false;
        return is_right(got[i], value, reach(with, i), limit, largest);
      };
      if (limit == kUnspecified || agrees(exact)) continue;

      for (auto way = static_cast<int>(nudged.size());
           expectation.nudged && way < expectation.nudges; ++way) {
        nudged.push_back(evaluate([&] { return expectation.nudged(way); }, expectation.is_literal));
      }
      double leeway = 0;
      for (const Exact& other : nudged) {
        leeway = std::fmax(leeway, std::abs(other.want.at(name)[i] - want[i]));
      }
      limit += leeway;
      if (agrees(exact) || std::any_of(nudged.begin(), nudged.end(), agrees)) continue;
      std::ostringstream text;
      text.precision(17);
      text << name << ", element " << i << " of " << to_text(got.shape()) << ": got " << got[i]
           << ", want " << want[i] << " within " << limit;
      require({false, text.str()});
    }
  }
}

}  // namespace askew::test::fuzz
