#include "base/caches.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <cstdlib>

#if defined(__APPLE__)
#include <sys/sysctl.h>
#elif defined(__linux__)
#include <fcntl.h>
#include <unistd.h>
#endif

namespace askew {
namespace {

// From sizes that are 0 where they are not known.
[[maybe_unused]] Caches settle(const Caches& told) {
  const Caches usual;
  const auto within = [](int64_t bytes, int64_t otherwise, int64_t least, int64_t most) {
    return bytes > 0 ? std::clamp(bytes, least << 10, most << 10) : otherwise;
  };
  // A second level that is larger still is shared by several cores.
  return {within(told.first, usual.first, 16, 128), within(told.second, usual.second, 256, 2048),
          within(told.last, usual.last, 4096, 65536)};
}

// sysconf() knows nothing on Arm or with musl, and on AMD adds up caches that no core shares.
Caches ask_system() {
#if defined(__linux__)
  return caches_in("/sys/devices/system/cpu/cpu0/cache");
#elif defined(__APPLE__)
  const auto ask = [](const char* name) {
    int64_t value = 0;
    size_t size = sizeof(value);
    return sysctlbyname(name, &value, &size, nullptr, 0) == 0 ? value : 0;
  };
  return settle({ask("hw.l1dcachesize"), ask("hw.l2cachesize"), ask("hw.l3cachesize")});
#else
  return {};
#endif
}

}  // namespace

const Caches& caches() noexcept {
  static const Caches sizes = ask_system();
  return sizes;
}

#if defined(__linux__)

Caches caches_in(const char* folder) noexcept {
  // The start of a file, or nothing. It allocates no memory, so it cannot fail for want of any.
  const auto entry = [&](int index, const char* name) {
    std::array<char, 1024> path{};
    std::snprintf(path.data(), path.size(), "%s/index%d/%s", folder, index, name);
    std::array<char, 12> text{};
    const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return text;
    if (read(file, text.data(), text.size() - 1) < 0) text = {};
    close(file);
    return text;
  };
  constexpr int kMostCaches = 4;
  Caches told{0, 0, 0};
  for (int index = 0; index < kMostCaches; ++index) {
    if (entry(index, "type")[0] == 'I') continue;  // For instructions.
    const char level = entry(index, "level")[0];
    const int64_t bytes =
        1024 * std::strtoll(entry(index, "size").data(), nullptr, 10);  // As "32K".
    if (level == '1') told.first = bytes;
    if (level == '2') told.second = bytes;
    if (level == '3') told.last = bytes;
  }
  return settle(told);
}

#endif

}  // namespace askew
