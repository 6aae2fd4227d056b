// The taps of every output along one axis, in the form that the CPU's kernels read.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/scratch.h"
#include "resize/formulas.h"
#include "resize/kernels.h"

namespace askew::resize {

class TapTable {
 public:
  // Takes its place in `layout`. The weights are [outputs / group, words, group], where `group` is
  // 1 down the rows and kGroup across them. Outputs that fill up the last group weigh 0.
  // Lines that are `packed` have only the taps, one output's after another's.
  TapTable(const Axis& axis, Arithmetic arithmetic, int32_t group, bool packed,
           ScratchLayout& layout);

  void fill(std::byte* scratch);

  // The first tap of each output from this one on.
  const int32_t* firsts(int64_t output) const { return first_ + output; }

  // The pixels that some outputs read.
  Range reach(Range outputs) const {
    return {first_[outputs.begin], first_[outputs.end - 1] + axis_.taps};
  }

  // Down the rows. It leaves out taps at either end that weigh 0.
  RowTaps row_taps(int64_t output) const;

  // Across them, from the start of a group. The lines are left for the caller to set.
  AcrossTask across_task(Range outputs) const;

 private:
  template <class Weight>
  void fill_as();
  template <class Weight>
  RowTaps row_taps_as(int64_t output) const;

  int64_t output_bytes() const { return words_ * word_bytes_; }

  Axis axis_;
  Arithmetic arithmetic_;
  int32_t group_;
  bool packed_;
  int32_t words_;
  int64_t word_bytes_;
  int32_t weight_bits_;
  int32_t spread_ = 0;
  int64_t first_offset_;
  int64_t weights_offset_;
  int32_t* first_ = nullptr;
  int32_t* first_in_line_ = nullptr;
  std::byte* weights_ = nullptr;
};

}  // namespace askew::resize
