#include "base/caches.h"

#include <array>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string>

#include "support/catch.h"

#if defined(__linux__)

namespace askew {
namespace {

namespace fs = std::filesystem;

using Kibibytes = std::array<int64_t, 3>;

// From each cache's level, type and size, as Linux writes them.
Kibibytes sizes_of(std::initializer_list<std::array<const char*, 3>> listed) {
  const fs::path root = fs::current_path() / "made_up_caches";
  fs::remove_all(root);
  for (int index = 0; const auto& [level, type, size] : listed) {
    const fs::path folder = root / ("index" + std::to_string(index++));
    fs::create_directories(folder);
    std::ofstream(folder / "level") << level << '\n';
    std::ofstream(folder / "type") << type << '\n';
    std::ofstream(folder / "size") << size << '\n';
  }
  const Caches found = caches_in(root.c_str());
  fs::remove_all(root);
  return {found.first / 1024, found.second / 1024, found.last / 1024};
}

TEST_CASE("The sizes are those of the caches for data") {
  CHECK(sizes_of({{"1", "Data", "48K"},
                  {"1", "Instruction", "32K"},
                  {"2", "Unified", "1280K"},
                  {"3", "Unified", "24576K"}}) == Kibibytes{48, 1280, 24576});
}

TEST_CASE("A size that is missing is a usual one, and an outlandish one is brought into range") {
  CHECK(sizes_of({}) == Kibibytes{32, 512, 32768});
  CHECK(
      sizes_of({{"1", "Data", "1K"}, {"2", "Unified", "99999999999999K"}, {"3", "Unified", ""}}) ==
      Kibibytes{16, 2048, 32768});
}

}  // namespace
}  // namespace askew

#endif
