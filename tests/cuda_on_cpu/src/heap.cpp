#include "heap.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "cuda_on_cpu/threads.h"
#include "sanitizer.h"

namespace cuda_on_cpu {
namespace {

using State = Allocation::State;

constexpr size_t kAlignment = 256;
constexpr size_t kQuarantineLength = 256;
constexpr size_t kSmallBytes = size_t{64} << 10;  // In quarantine, these may keep their pages.

size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

bool holds(std::span<const std::byte> range, const void* address) {
  return address >= range.data() && address < range.data() + range.size();
}

void set_accessible(Allocation& allocation, bool accessible) {
  if (mprotect(allocation.pages.data(), allocation.pages.size(),
               accessible ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) {
    fault("the host cannot protect any more pages");
  }
  allocation.accessible = accessible;
}

// The bytes of an allocation's pages that are not its own. AddressSanitizer guards them if it is
// there. Otherwise a read gives poison, and a write is noticed when the memory is freed.
std::array<std::span<std::byte>, 2> margins(const Allocation& allocation) {
  return {std::span(allocation.pages.data(), allocation.bytes.data()),
          std::span(allocation.bytes.data() + allocation.bytes.size(),
                    allocation.pages.data() + allocation.pages.size())};
}

bool is_all_poison(std::span<const std::byte> bytes) {
  return bytes.empty() || (bytes[0] == kPoison &&
                           std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

void require_intact_margins(Allocation& allocation) {
  set_accessible(allocation, true);
  for (const auto margin : margins(allocation)) {
    if (!is_all_poison(margin)) {
      fault("out-of-bounds write next to an allocation of %zu bytes", allocation.bytes.size());
    }
  }
}

}  // namespace

Heap::Access::Access(Heap& heap, int device) {
  for (Allocation* allocation : heap.live_) {
    if (allocation->device == device) open(*allocation);
  }
}

Heap::Access::Access(Heap& heap, const void* start, size_t bytes) {
  Allocation* allocation = heap.find(start);
  if (allocation == nullptr) return;
  if (allocation->state != State::kLive) fault("%s, by a copy or fill", heap.diagnose(start));
  if (!holds(allocation->bytes, start) ||
      !holds(allocation->bytes, static_cast<const std::byte*>(start) + bytes - 1)) {
    fault("out-of-bounds access to device memory, by a copy or fill of %zu bytes", bytes);
  }
  open(*allocation);
}

Heap::Access::~Access() {
  for (Allocation* allocation : opened_) set_accessible(*allocation, false);
}

void Heap::Access::open(Allocation& allocation) {
  if (allocation.accessible) return;
  set_accessible(allocation, true);
  opened_.push_back(&allocation);
}

Allocation* Heap::promise(int device, size_t bytes, size_t capacity) {
  if (bytes > capacity || bytes_in_use_[device] > capacity - bytes) return nullptr;
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t size = round_up(bytes, page) + 2 * page;
  void* start = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  bytes_in_use_[device] += bytes;

  const std::span mapping(static_cast<std::byte*>(start), size);
  const std::span pages = mapping.subspan(page, size - 2 * page);
  Allocation& allocation = by_end_[mapping.data() + size];
  allocation = {.bytes = pages.last(round_up(bytes, kAlignment)).first(bytes),
                .pages = pages,
                .mapping = mapping,
                .device = device};
  return &allocation;
}

void Heap::bring_to_life(Allocation& allocation) {
  set_accessible(allocation, true);
  std::fill(allocation.pages.begin(), allocation.pages.end(), kPoison);
  set_accessible(allocation, false);
  if (has_address_sanitizer()) {
    for (const auto margin : margins(allocation)) {
      __asan_poison_memory_region(margin.data(), margin.size());
    }
  }
  allocation.state = State::kLive;
  live_.push_back(&allocation);
}

void Heap::free(Allocation& allocation) {
  if (allocation.state != State::kLive) fault("a free is not ordered after its allocation");
  if (has_address_sanitizer()) {
    for (const auto margin : margins(allocation)) {
      __asan_unpoison_memory_region(margin.data(), margin.size());
    }
  } else {
    require_intact_margins(allocation);
    set_accessible(allocation, false);
  }
  if (allocation.pages.size() > kSmallBytes) {
    madvise(allocation.pages.data(), allocation.pages.size(), MADV_DONTNEED);
  }
  allocation.state = State::kFreed;
  bytes_in_use_[allocation.device] -= allocation.bytes.size();
  std::erase(live_, &allocation);

  quarantine_.push_back(&allocation);
  if (quarantine_.size() > kQuarantineLength) {
    const std::span oldest = quarantine_.front()->mapping;
    quarantine_.pop_front();
    munmap(oldest.data(), oldest.size());
    by_end_.erase(oldest.data() + oldest.size());
  }
}

Allocation* Heap::find(const void* address) {
  const auto next = by_end_.upper_bound(static_cast<const std::byte*>(address));
  return next != by_end_.end() && holds(next->second.mapping, address) ? &next->second : nullptr;
}

const char* Heap::diagnose(const void* address) {
  const Allocation* allocation = find(address);
  if (allocation == nullptr) return nullptr;
  if (!holds(allocation->bytes, address)) return "out-of-bounds access to device memory";
  if (allocation->state == State::kPromised) return "device memory used before its allocation";
  if (allocation->state == State::kFreed) return "device memory used after its free";
  return "device memory touched by the host or by another device";
}

void explain_faults_in(Heap& heap) {
  static Heap* const watched = &heap;
  static struct sigaction original;
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = [](int /*signal*/, siginfo_t* info, void* /*context*/) {
    if (const char* reason = watched->diagnose(info->si_addr)) {
      std::fprintf(stderr, "cuda_on_cpu: %s\n", reason);
    }
    // The instruction faults again, for a sanitizer or a debugger to show where it is.
    sigaction(SIGSEGV, &original, nullptr);
  };
  static bool is_first = true;
  sigaction(SIGSEGV, &action, std::exchange(is_first, false) ? &original : nullptr);
}

}  // namespace cuda_on_cpu
