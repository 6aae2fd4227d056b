// The weights' gradient on the CPU, for ordinary and deformable convolution: the product of the
// output's gradient and the samples, which are made a slice of a tile at a time.
//
// Threads share the weights by slice and by output. Where that gives too few items, the tiles are
// also dealt to several partial sums. The shape alone decides how, and each sum takes its tiles in
// order. So neither the threads nor the budget change a bit of the result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/executor.h"
#include "conv/map.h"
#include "conv/problem.h"
#include "conv/repack.h"
#include "conv/slices.h"
#include "conv/unfold.h"
#include "conv/update.h"
#include "gemm/lookahead.h"

namespace askew::conv {

// What the two kinds of convolution do differently. A patch is a slice of a tile. It is read from
// `copy`, or if that is null, from the caller's input.
class PatchSampler {
 public:
  static constexpr int64_t kMaxPixels = 192;
  static constexpr int64_t kPanelStride = Slice::kMaxColumns + 16;

  PatchSampler() = default;
  PatchSampler(const PatchSampler&) = delete;
  PatchSampler& operator=(const PatchSampler&) = delete;

  virtual bool gains_from_copy() const = 0;
  virtual Repacked::Rows rows() const = 0;

  // A worker's scratch memory is kept from one patch to the next.
  virtual int64_t worker_bytes() const = 0;

  // Writes a row of the panel for each pixel, in RealOf the input's type, and may run over its end
  // by a vector. `resumes` says that the worker's last patch was of the same tile.
  virtual void sample(const Patch& patch, const Repacked* copy, bool resumes, void* panel,
                      std::byte* scratch) const = 0;

  // Has what that will read prefetched.
  virtual void expect(gemm::Lookahead& lookahead, const Patch& patch,
                      const Repacked* copy) const = 0;

 protected:
  ~PatchSampler() = default;
};

class WeightSchedule {
 public:
  // The fastest that needs at most `budget` bytes, or else the smallest. The arguments outlive it.
  WeightSchedule(const Executor& executor, const Problem& problem, const PatchSampler& sampler,
                 const View& input, const View& grad_output, int64_t budget);

  int64_t bytes() const { return bytes_; }

  // `grad_weight` is [G,O,I,kH,kW].
  void run(Executor& executor, std::byte* scratch, const View& grad_weight, Update update) const;

 private:
  template <class Real>
  class Worker;

  Repacked repacked() const { return {problem_, slicing_.runs(), input_.dtype(), sampler_.rows()}; }
  void share(int workers, int64_t copied_images);

  // Those that so many consecutive images add to.
  int64_t busy_partials(int64_t images) const { return std::min(images * shares_, partials_); }

  // Leaves the whole sum in the first partial one.
  template <class Real>
  void sum(Executor& executor, std::span<const Slice> slices, std::byte* scratch) const;

  const Problem& problem_;
  const PatchSampler& sampler_;
  Map input_;
  Map grad_output_;
  Slicing slicing_;

  // Each image is cut into shares, and each share into tiles. The shares of all images are dealt to
  // the partial sums in turn.
  int64_t shares_ = 1;
  int64_t partials_ = 1;
  int64_t tiles_ = 1;
  int64_t capacity_ = 0;  // The pixels of the largest tile.

  int workers_ = 1;
  bool copies_ = false;
  int64_t images_per_round_ = 1;
  int64_t slice_parts_ = 1;
  int64_t output_parts_ = 1;
  // In bytes.
  int64_t sums_at_ = 0;
  int64_t copy_at_ = 0;
  int64_t workers_at_ = 0;
  int64_t bytes_ = 0;
  // In each worker's.
  int64_t panel_at_ = 0;
  int64_t tile_at_ = 0;
  int64_t sampler_at_ = 0;
  int64_t worker_bytes_ = 0;
};

}  // namespace askew::conv
