// The bias's gradient on the CPU: the sum of each channel of the output's.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/executor.h"
#include "base/view.h"
#include "conv/update.h"

namespace askew::conv {

// The pixels are cut into parts that depend on the shape alone, and their sums are added in order.
class BiasSums {
 public:
  explicit BiasSums(const View& grad_output);

  int64_t bytes() const;
  void run(Executor& executor, std::byte* scratch, const View& grad_bias, Update update) const;

 private:
  template <class Real>
  void sum_part(Range channels, int64_t part, double* sums) const;

  const View& grad_output_;
  int64_t channels_;
  int64_t pixels_;  // Of one image.
  int64_t parts_;
};

}  // namespace askew::conv
