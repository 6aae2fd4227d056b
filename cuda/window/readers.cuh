// The taps that read one position of the input. With them a gradient is gathered, so it needs no
// atomics and is the same on every run.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <numeric>

#include "window/volume.h"

namespace askew::window {

// Solves output * stride + tap * dilation = position + before, along one axis. Of output and tap,
// the one with the longer step is called coarse, and the other fine.
class AxisReaders {
 public:
  // The solutions are evenly spaced.
  struct Run {
    int64_t coarse;
    int64_t fine;
    int64_t count;
  };

  explicit AxisReaders(const WindowAxis& axis)
      : before_(axis.step.before), coarse_is_output_(axis.step.stride >= axis.step.dilation) {
    coarse_step_ = coarse_is_output_ ? axis.step.stride : axis.step.dilation;
    fine_step_ = coarse_is_output_ ? axis.step.dilation : axis.step.stride;
    last_coarse_ = (coarse_is_output_ ? axis.output : axis.kernel) - 1;
    fine_reach_ = ((coarse_is_output_ ? axis.kernel : axis.output) - 1) * fine_step_;
    const int64_t common = std::gcd(coarse_step_, fine_step_);
    coarse_period_ = fine_step_ / common;
    fine_period_ = coarse_step_ / common;
  }

  __device__ Run of(int64_t position) const {
    const int64_t target = position + before_;
    const int64_t first = target > fine_reach_ ? ceil_div(target - fine_reach_, coarse_step_) : 0;
    const int64_t fits = target / coarse_step_;
    const int64_t last = fits < last_coarse_ ? fits : last_coarse_;
    if (first > last) return {0, 0, 0};
    if (fine_step_ == 1) return {first, target - first * coarse_step_, last - first + 1};
#pragma unroll 1
    for (int64_t coarse = first; coarse <= last && coarse - first < coarse_period_; ++coarse) {
      const int64_t rest = target - coarse * coarse_step_;
      if (rest % fine_step_ != 0) continue;
      return {coarse, rest / fine_step_, (last - coarse) / coarse_period_ + 1};
    }
    return {0, 0, 0};
  }

  __device__ int64_t output(const Run& run, int64_t index) const {
    return coarse_is_output_ ? coarse(run, index) : fine(run, index);
  }
  __device__ int64_t tap(const Run& run, int64_t index) const {
    return coarse_is_output_ ? fine(run, index) : coarse(run, index);
  }

 private:
  __device__ int64_t coarse(const Run& run, int64_t index) const {
    return run.coarse + index * coarse_period_;
  }
  __device__ int64_t fine(const Run& run, int64_t index) const {
    return run.fine - index * fine_period_;
  }

  int64_t before_ = 0;
  bool coarse_is_output_ = true;
  int64_t coarse_step_ = 1;
  int64_t fine_step_ = 1;
  int64_t last_coarse_ = 0;
  int64_t fine_reach_ = 0;
  int64_t coarse_period_ = 1;
  int64_t fine_period_ = 1;
};

class Readers {
 public:
  explicit Readers(const Geometry& geometry)
      : depth_(geometry.axes[kDepth]),
        height_(geometry.axes[kHeight]),
        width_(geometry.axes[kWidth]) {}

  // Calls visit(output, tap) for each tap that reads `point`.
  template <class Visit>
  __device__ void for_each(const Point& point, const Visit& visit) const {
    const AxisReaders::Run planes = depth_.of(point[kDepth]);
    const AxisReaders::Run rows = height_.of(point[kHeight]);
    const AxisReaders::Run columns = width_.of(point[kWidth]);
    if (rows.count == 0 || columns.count == 0) return;
#pragma unroll 1
    for (int64_t z = 0; z < planes.count; ++z) {
#pragma unroll 1
      for (int64_t y = 0; y < rows.count; ++y) {
#pragma unroll 1
        for (int64_t x = 0; x < columns.count; ++x) {
          visit(
              Point{{depth_.output(planes, z), height_.output(rows, y), width_.output(columns, x)}},
              Point{{depth_.tap(planes, z), height_.tap(rows, y), width_.tap(columns, x)}});
        }
      }
    }
  }

 private:
  AxisReaders depth_;
  AxisReaders height_;
  AxisReaders width_;
};

}  // namespace askew::window
