// Hiding the cost of memory behind arithmetic.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "base/prefetch.h"
#include "base/sizes.h"

namespace askew::gemm {

// Cache lines that will soon be needed. Sampling and storing wait for memory while the multiply-add
// units idle, and multiplying does the opposite. So the microkernel prefetches these lines, one
// every few steps. It takes the latest first, which lets urgent ones be added on top.
class Lookahead {
 public:
  // Asks for `count` pieces of `elements` each, `stride` apart. What does not fit is dropped.
  template <class T>
  void add(const T* data, int64_t elements, int64_t count = 1, int64_t stride = 0) {
    if (stride == elements) {
      elements *= count;
      count = 1;
    }
    const auto first = reinterpret_cast<uintptr_t>(data);
    const auto step = static_cast<uintptr_t>(stride) * sizeof(T);
    const uintptr_t bytes = static_cast<uintptr_t>(elements) * sizeof(T);
    // A piece whose place in its line differs from the first's may touch one more.
    const size_t lines =
        ((step % kLine == 0 ? first % kLine : kLine - 1) + bytes + kLine - 1) / kLine;
    const size_t pieces = std::min(static_cast<size_t>(count), (kCapacity - size_) / lines);
    uintptr_t* out = lines_.data() + size_;
    size_ += pieces * lines;
    // Writing whole groups, and stepping back over the surplus, spares short pieces a loop.
    for (size_t piece = pieces; piece-- > 0; out += lines) {
      uintptr_t line = first + piece * step + (lines - 1) * kLine;
      for (size_t i = 0; i < lines; i += kGroup, line -= kGroup * kLine) {
        for (size_t j = 0; j < kGroup; ++j) out[i + j] = line - j * kLine;
      }
    }
  }

  void clear() { size_ = 0; }
  size_t size() const { return size_; }
  void shrink_to(size_t size) { size_ = size; }

  [[gnu::always_inline]] void prefetch(size_t index) const { prefetch_line(lines_[index]); }

 private:
  static constexpr uintptr_t kLine = kCacheLine;

  // 256 KB of lines. With more, the first would leave the second-level cache before their use.
  static constexpr size_t kCapacity = 4096;
  static constexpr size_t kGroup = 4;

  std::array<uintptr_t, kCapacity + kGroup> lines_;
  size_t size_ = 0;
};

}  // namespace askew::gemm
