// Depthwise convolution on the CPU. Channels-last tensors are swept in place. Any others pass
// through a channels-last stage, a piece that fits the cache at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/executor.h"
#include "conv/depthwise_filter.h"
#include "conv/map.h"
#include "conv/primitives.h"
#include "conv/staged_axis.h"
#include "conv/sweep.h"

namespace askew::conv {

class DepthwisePass {
 public:
  // Whether this beats the matrix product, which needs many outputs for each input.
  static bool suits(const gemm::Filter& filter);

  // About how long one thread takes.
  static Checked cycles(const Problem& problem);

  // `step` outlives this. It may use fewer workers.
  DepthwisePass(const Forward& step, int workers);

  // It has only one way.
  static DepthwisePass fitting(const Forward& step, int workers, int64_t /*budget*/) {
    return {step, workers};
  }

  int64_t scratch_bytes() const { return (Checked(workers_) * worker_bytes_).value(); }

  // `weights` come from pack_depthwise.
  void run(Executor& executor, const void* weights, std::byte* scratch) const;

 private:
  // A rectangle of one image's output, for some of the input's channels.
  struct Piece {
    int64_t image;
    Range rows;
    Range columns;
    Range channels;
  };

  void cut_for_sweeping();
  void cut_for_staging();
  int64_t pieces() const { return problem_.images * row_parts_ * column_parts_ * channel_parts_; }
  Piece piece(int64_t index) const;

  template <class Real>
  Block<const Real> load(const Piece& piece, const StagedAxis& y, const StagedAxis& x,
                         Real* stage) const;
  template <class Real>
  void compute(const Piece& piece, const Real* weights, std::byte* scratch) const;

  const Problem& problem_;
  Map input_;
  Map output_;
  DepthwiseLayout layout_;
  int64_t lanes_;
  bool stages_input_;
  bool stages_output_;
  int workers_;
  int64_t row_parts_ = 1;
  int64_t column_parts_ = 1;
  int64_t column_unit_ = kSweptColumns;  // Parts start at its multiples.
  int64_t channel_parts_ = 1;
  // In bytes.
  int64_t output_at_ = 0;
  int64_t worker_bytes_ = 0;
};

}  // namespace askew::conv
