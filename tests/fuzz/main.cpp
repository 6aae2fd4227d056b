// The targets' entry points: libFuzzer's, and a plain main() that runs seeded inputs or files.
//
// An input is a seed of four bytes, and then a script that steers the choices made from it.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <fstream>
#include <iostream>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/targets.h"
#include "support/backend.h"

namespace askew::test::fuzz {
namespace {

struct Target {
  std::string_view name;
  bool (*run)(Random&);
  size_t seeded_runs;
};

constexpr auto kTargets = std::to_array<Target>({{"deform_conv", fuzz_deform_conv, 100},
                                                 {"conv", fuzz_conv, 100},
                                                 {"window", fuzz_window, 200},
                                                 {"roi", fuzz_roi, 200},
                                                 {"warp", fuzz_warp, 200},
                                                 {"geometry", fuzz_geometry, 200},
                                                 {"pipeline", fuzz_pipeline, 200},
                                                 {"tensor", fuzz_tensor, 500}});

struct Campaign {
  const Target* target = nullptr;
  int64_t runs = 0;
  int64_t accepted = 0;

  // False after a finding, which it prints.
  bool run(std::span<const uint8_t> input) {
    uint32_t seed = 0;
    const size_t length = std::min(input.size(), sizeof seed);
    std::copy_n(input.begin(), length, reinterpret_cast<uint8_t*>(&seed));
    Random random(seed, input.subspan(length));
    try {
      ++runs;
      accepted += target->run(random) ? 1 : 0;
      return true;
    } catch (const std::exception& error) {
      std::cerr << target->name << ", seed " << seed << ": " << error.what() << "\n\n";
      return false;
    }
  }

  void report() const {
    std::cerr << target->name << ": " << accepted << " accepted of " << runs << " runs\n";
  }
};

// What follows `flag` in an argument, or nothing. libFuzzer ignores flags with two dashes.
std::string value_of(std::string_view flag, std::span<char*> arguments) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(flag)) return std::string(argument.substr(flag.size()));
  }
  return {};
}

}  // namespace
}  // namespace askew::test::fuzz

using namespace askew::test;
using namespace askew::test::fuzz;

#ifdef ASKEW_LIBFUZZER

static Campaign campaign;

// Without --target=NAME, this lists the names.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::string name = value_of("--target=", {*argv, static_cast<size_t>(*argc)});
  for (const Target& target : kTargets) {
    if (name.empty()) std::cout << target.name << '\n';
    if (name == target.name) campaign.target = &target;
  }
  if (campaign.target == nullptr) std::exit(name.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
  return std::atexit([] { campaign.report(); });
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (!campaign.run({data, size})) std::abort();
  return 0;
}

#else

// Takes --target=NAME, --runs=COUNT, and --input=FILE to repeat a finding of libFuzzer's.
int main(int argc, char** argv) try {
  if (const auto reason = backend::reason_to_skip()) {
    std::cout << "skipped: " << *reason << '\n';
    return ASKEW_SKIP_RETURN_CODE;
  }
  const std::span arguments(argv, static_cast<size_t>(argc));
  const std::string name = value_of("--target=", arguments);
  const std::string runs = value_of("--runs=", arguments);
  std::ifstream file(value_of("--input=", arguments), std::ios::binary);
  int64_t findings = 0;
  int64_t accepted = 0;
  for (const Target& target : kTargets) {
    if (!name.empty() && name != target.name) continue;
    Campaign campaign{&target};
    if (file.is_open()) {
      findings += campaign.run(std::vector<uint8_t>(std::istreambuf_iterator(file), {})) ? 0 : 1;
    } else {
      for (const uint64_t seed : seeds(runs.empty() ? target.seeded_runs : std::stoull(runs))) {
        std::array<uint8_t, sizeof(uint32_t)> input{};
        std::memcpy(input.data(), &seed, input.size());
        findings += campaign.run(input) ? 0 : 1;
      }
    }
    campaign.report();
    accepted += campaign.accepted;
  }
  if (findings > 0) std::cerr << "To repeat one, set ASKEW_TEST_SEED and pass --target=NAME.\n";
  return findings == 0 && accepted > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}

#endif
