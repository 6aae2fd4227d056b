// The weights as the CPU's gradients hold them: a row for each output of a group, and a column for
// each input channel and tap. The columns are cut into slices, which are worked on one at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/executor.h"
#include "base/sizes.h"
#include "base/view.h"
#include "conv/update.h"
#include "gemm/filter.h"

namespace askew::conv {

// Some taps of one run of channels. Its columns go by tap, then channel.
struct Slice {
  static constexpr int64_t kMaxColumns = 96;
  static constexpr int64_t kMaxTaps = 32;

  Range run;
  Range taps;
  // It is stored in strips of `strip` columns, one after another, each with all its rows.
  int64_t offset;
  int64_t strip;
  int64_t size;  // In elements, with the filling of the last strip.

  int64_t columns() const { return run.size() * taps.size(); }
};

// The slices of a filter, in order of run and then tap. They depend on nothing but its shape.
class Slicing {
 public:
  Slicing(const gemm::Filter& filter, DType dtype);

  const gemm::Filter& filter() const { return filter_; }

  // Narrow groups would leave a matrix product's vectors mostly empty. So their runs cross groups,
  // and each lane multiplies by the outputs of its own channel's group. A slice is then one strip.
  bool lanewise() const { return runs_.groups < filter_.groups; }

  // The filter whose runs the slices have.
  static gemm::Filter runs_of(const gemm::Filter& filter);
  const gemm::Filter& runs() const { return runs_; }

  int64_t lanes() const { return lanes_; }
  int64_t count() const { return count_; }
  Checked size() const { return size_; }  // Of all slices, in elements.

  Checked list_bytes() const { return Checked(count_) * kSizeOf<Slice>; }
  std::span<const Slice> list(std::byte* memory) const;

 private:
  template <class Visit>
  void for_each(const Visit& visit) const;

  gemm::Filter filter_;

  gemm::Filter runs_;
  int64_t lanes_;
  int64_t strip_;
  int64_t count_ = 0;
  Checked size_ = 0;
};

// Weights are [G,O,I,kH,kW] in any floating-point type, and the sliced ones are RealOf that.
void slice_weights(Executor& executor, const Slicing& slicing, std::span<const Slice> slices,
                   const View& weight, void* sliced);

void join_gradient(Executor& executor, const Slicing& slicing, std::span<const Slice> slices,
                   const void* sliced, const View& gradient, Update update);

}  // namespace askew::conv
