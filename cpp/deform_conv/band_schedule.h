// Cuts the input into bands, and shares them and the scratch memory among threads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/executor.h"
#include "deform_conv/band.h"

namespace askew::deform_conv {

class BandSchedule {
 public:
  // The fastest that needs at most `budget` bytes, or else the smallest.
  BandSchedule(const Executor& executor, const Problem& problem, const Operands& operands,
               const Gradients& gradients, int64_t budget);

  int64_t bytes() const { return bytes_; }
  void run(Executor& executor, std::byte* scratch) const;

 private:
  void cut(int workers, int64_t most_rows);

  BandPass pass_;
  const View& weight_;
  int64_t sets_;  // A set is one offset group of one image.
  int workers_ = 1;
  int64_t bands_ = 1;  // Of one set.
  int64_t sets_per_round_ = 1;
  // In bytes.
  int64_t weights_at_ = 0;
  int64_t surveys_at_ = 0;
  int64_t workers_at_ = 0;
  int64_t worker_bytes_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace askew::deform_conv
