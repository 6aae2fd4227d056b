// The deformed samples that the weights' gradient multiplies.
#pragma once

#include <cstddef>
#include <cstdint>

#include "conv/weight_schedule.h"
#include "deform_conv/problem.h"
#include "deform_conv/sampling.h"

namespace askew::deform_conv {

// It makes them with the forward pass's own code.
class PatchSampler final : public conv::PatchSampler {
 public:
  // The arguments outlive this.
  PatchSampler(const Problem& problem, const Operands& operands);

  bool gains_from_copy() const override { return in_place_.gains_from_copy; }
  conv::Repacked::Rows rows() const override { return conv::Repacked::Rows::kStaggered; }
  int64_t worker_bytes() const override;
  void sample(const conv::Patch& patch, const conv::Repacked* copy, bool resumes, void* panel,
              std::byte* scratch) const override;
  void expect(gemm::Lookahead& lookahead, const conv::Patch& patch,
              const conv::Repacked* copy) const override;

 private:
  Sampled sources(const conv::Repacked* copy) const;

  const Problem& problem_;
  conv::Map input_, offset_, mask_;
  InPlace in_place_;
};

}  // namespace askew::deform_conv
