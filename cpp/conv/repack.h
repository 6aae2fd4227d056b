// Copies of a convolution's input in which each run of channels is its own channels-last image.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/caches.h"
#include "base/executor.h"
#include "conv/map.h"
#include "conv/problem.h"

namespace askew::conv {

// Some consecutive images, in RealOf the input's type.
class Repacked {
 public:
  // Small images are repacked several at a time, up to this much for each worker.
  // The cap leaves room for a tile within the 2 MB that a thread may take.
  static int64_t bytes_per_worker() { return std::min<int64_t>(caches().second, 1 << 20); }

  // Samples that scatter over a dozen rows need those rows in different sets of the cache.
  enum class Rows { kDense, kStaggered };

  // The runs are those of `runs`, whose last may be cut short by the end of the channels. Both
  // outlive this.
  Repacked(const Problem& problem, const gemm::Filter& runs, DType dtype, Rows rows);

  // The pixels from one row to the next.
  int64_t pitch() const { return pitch_; }

  Checked image_bytes() const {
    return Checked(problem_->channels()) * problem_->y.input * pitch_ * real_bytes(dtype_);
  }

  // Vectors may read up to a cache line past the last run.
  Checked bytes(int64_t images) const { return image_bytes() * images + kCacheLine; }

  void fill(Executor& executor, const Map& input, Range images, std::byte* memory);

  template <class Real>
  Real* run(int64_t image, Range channels) const {
    return reinterpret_cast<Real*>(memory_) +
           ((image - first_image_) * problem_->channels() + channels.begin) * problem_->y.input *
               pitch_;
  }

 private:
  const Problem* problem_;
  const gemm::Filter* runs_;
  DType dtype_;
  int64_t pitch_;
  std::byte* memory_ = nullptr;
  int64_t first_image_ = 0;
};

}  // namespace askew::conv
