// Copies of a convolution's input in which each run of channels is its own channels-last image.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/executor.h"
#include "conv/map.h"
#include "conv/problem.h"

namespace askew::conv {

// Some consecutive images, in RealOf the input's type.
class Repacked {
 public:
  // Small images are repacked several at a time, up to this much for each worker.
  static constexpr int64_t kBytesPerWorker = int64_t{512} << 10;

  static Checked image_bytes(const Problem& problem, DType dtype) {
    return Checked(problem.channels()) * problem.input_pixels() * real_bytes(dtype);
  }

  // Vectors may read up to a cache line past the last run.
  static Checked bytes(const Problem& problem, DType dtype, int64_t images) {
    return image_bytes(problem, dtype) * images + kCacheLine;
  }

  Repacked(const Problem& problem, std::byte* memory) : problem_(&problem), memory_(memory) {}

  // The runs are those of `runs`, whose last may be cut short by the end of the channels.
  void fill(Executor& executor, const Map& input, const gemm::Filter& runs, Range images);

  template <class Real>
  Real* run(int64_t image, Range channels) const {
    return reinterpret_cast<Real*>(memory_) +
           ((image - first_image_) * problem_->channels() + channels.begin) *
               problem_->input_pixels();
  }

 private:
  const Problem* problem_;
  std::byte* memory_;
  int64_t first_image_ = 0;
};

}  // namespace askew::conv
