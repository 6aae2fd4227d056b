#include "support/pages.h"

#if defined(_WIN32)
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <cerrno>
#include <cstdint>
#include <system_error>

namespace askew::test {
namespace {

enum class Access : uint8_t { kNone, kRead, kReadWrite };

#if defined(_WIN32)
size_t page_size() { return 4096; }

std::byte* reserve(size_t size) {
  return static_cast<std::byte*>(VirtualAlloc(nullptr, size, MEM_RESERVE, PAGE_NOACCESS));
}

bool allow(std::span<std::byte> bytes, Access access) {
  constexpr DWORD kFlags[] = {PAGE_NOACCESS, PAGE_READONLY, PAGE_READWRITE};
  return VirtualAlloc(bytes.data(), bytes.size(), MEM_COMMIT, kFlags[static_cast<int>(access)]);
}

void release(std::byte* start, size_t /*size*/) { VirtualFree(start, 0, MEM_RELEASE); }
#else
size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

std::byte* reserve(size_t size) {
  void* start = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<std::byte*>(start);
}

bool allow(std::span<std::byte> bytes, Access access) {
  const int reading = access == Access::kNone ? PROT_NONE : PROT_READ;
  const int writing = access == Access::kReadWrite ? PROT_WRITE : PROT_NONE;
  return mprotect(bytes.data(), bytes.size(), reading | writing) == 0;
}

void release(std::byte* start, size_t size) { munmap(start, size); }
#endif

void protect(std::span<std::byte> bytes, Access access) {
  // Only Linux itself accepts an empty range.
  if (!bytes.empty() && !allow(bytes, access)) {
    throw std::system_error(errno, std::generic_category(), "protecting pages");
  }
}

}  // namespace

GuardedPages::GuardedPages(size_t size) {
  const size_t page = page_size();
  const size_t usable = (size + page - 1) / page * page;
  const size_t total = usable + 2 * page;
  mapping_ = {reserve(total), Unmap{total}};
  if (!mapping_) throw std::system_error(errno, std::generic_category(), "reserving pages");
  bytes_ = {mapping_.get() + page, usable};
  protect(bytes_, Access::kReadWrite);
}

void GuardedPages::forbid_writing() { protect(bytes_, Access::kRead); }

void GuardedPages::forbid_access() { protect(bytes_, Access::kNone); }

void GuardedPages::forbid_access(size_t offset, size_t size) {
  protect(bytes_.subspan(offset, size), Access::kNone);
}

void GuardedPages::Unmap::operator()(std::byte* start) const { release(start, size); }

}  // namespace askew::test
