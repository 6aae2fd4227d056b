// Random numbers that are the same on every run, compiler and machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <span>
#include <vector>

#include "support/array.h"

namespace askew::test {

// Draw at most once among a function's arguments: the order in which they are evaluated varies.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}
  // Each byte of `script` shifts one choice of an integer, so a fuzzer can change one at a time.
  Random(uint64_t seed, std::span<const uint8_t> script)
      : state_(seed), choices_(~seed), script_(script) {}

  // Both ends are included.
  int64_t integer(int64_t low, int64_t high);
  double real(double low, double high);
  bool one_in(int64_t n) { return integer(1, n) == 1; }

  Array reals(const Dims& shape, double low, double high);

  template <class Range>
  auto pick(const Range& choices) {
    return *std::next(std::begin(choices), integer(0, std::ssize(choices) - 1));
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick<std::initializer_list<T>>(choices);
  }

 private:
  uint64_t state_;
  // Under a script, integers have their own stream, which the count of reals does not move.
  std::optional<uint64_t> choices_;
  std::span<const uint8_t> script_;
};

// 1 to `count`, or only the seed that the environment variable ASKEW_TEST_SEED names.
std::vector<uint64_t> seeds(size_t count);

}  // namespace askew::test
