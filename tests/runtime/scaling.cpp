// Not a test: prints how much longer each operator takes when one of its sizes is ten times as big.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>

#include "support/catalogue.h"

namespace askew::test {
namespace {

// The least of a few warm calls on one thread.
double seconds_of(const Listing& listing) {
  using Clock = std::chrono::steady_clock;
  const PlacedCall call(listing);
  const Context context = make_cpu_context(1);
  auto least = Clock::duration::max();
  for (int round = 0; round < 4; ++round) {
    const auto start = Clock::now();
    must(call.run(context));
    least = std::min(least, Clock::now() - start);
  }
  return std::chrono::duration<double>(least).count();
}

bool has_same_shapes(const Listing& a, const Listing& b) {
  return std::equal(a.operands.begin(), a.operands.end(), b.operands.begin(),
                    [](const Operand& x, const Operand& y) { return x.shape == y.shape; });
}

void print_table() {
  const Sizes usual = {.batch = 1, .channels = 32, .height = 64, .width = 64, .count = 200};
  const std::vector<Listing> listings = catalogue(usual);
  std::puts("operator                          ms    batch channels   height    width    count");
  for (size_t i = 0; i < listings.size(); ++i) {
    const double seconds = seconds_of(listings[i]);
    std::printf("%-28s %7.3f", listings[i].name.c_str(), 1e3 * seconds);
    for (const auto size : kEachSize) {
      Sizes tenfold = usual;
      tenfold.*size *= 10;
      const Listing larger = catalogue(tenfold)[i];
      if (has_same_shapes(larger, listings[i])) {
        std::printf("%9s", "-");
      } else {
        std::printf("%9.1f", seconds_of(larger) / seconds);
      }
    }
    std::puts("");
  }
}

}  // namespace
}  // namespace askew::test

int main() try { askew::test::print_table(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
