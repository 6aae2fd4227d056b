#include "support/random.h"

#include <cstdlib>
#include <numeric>
#include <string>

#include "support/share.h"

namespace askew::test {
namespace {

// SplitMix64. The standard's distributions are not used because they differ between libraries.
uint64_t next(uint64_t& state) {
  state += 0x9E3779B97F4A7C15U;
  uint64_t bits = state;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

}  // namespace

int64_t Random::integer(int64_t low, int64_t high) {
  uint64_t bits = next(choices_ ? *choices_ : state_);
  if (!script_.empty()) {
    bits += script_.front();
    script_ = script_.subspan(1);
  }
  return low + static_cast<int64_t>(bits % static_cast<uint64_t>(high - low + 1));
}

double Random::real(double low, double high) {
  return low + (high - low) * (static_cast<double>(next(state_) >> 11U) * 0x1p-53);
}

Array Random::reals(const Dims& shape, double low, double high) {
  Array array(shape);
  for (double& value : array) value = real(low, high);
  return array;
}

std::vector<uint64_t> seeds(size_t count) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment.
  if (const char* seed = std::getenv("ASKEW_TEST_SEED")) return {std::stoull(seed)};
  std::vector<uint64_t> all(count);
  std::iota(all.begin(), all.end(), 1);
  std::erase_if(all, [](uint64_t /*seed*/) { return !takes_turn(); });
  return all;
}

}  // namespace askew::test
