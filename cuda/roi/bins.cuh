// What the kernels share: a thread takes several channels of one bin through all its samples.
#pragma once

#include <cstdint>

#include "base/fixed_array.h"
#include "base/reals.h"
#include "base/view.h"
#include "roi/formulas.h"
#include "runtime/floats.cuh"
#include "runtime/launch.cuh"

namespace askew::roi {

// Samples are placed in float64, which most GPUs are slow at, so a thread spreads that over as many
// channels as its registers allow.
template <class T>
inline constexpr int kLanes = sizeof(T) == 8 ? 4 : 16;

template <class T>
using Lanes = FixedArray<RealOf<T>, kLanes<T>>;

struct Duty {
  int64_t row;
  int64_t kind;
  int64_t i;
  int64_t j;
  int64_t first;  // Output channel.
  int lanes;
};

// Deals the bins out among threads. A thread's channels are `teams` apart. Neighbouring threads get
// neighbouring channels if the map is channels-last, and else neighbouring bins.
struct Duties {
  int64_t teams;
  int64_t count;
  bool channels_first;

  template <class T>
  static Duties of(const Problem& problem, const View& map) {
    const int64_t teams = ceil_div(problem.class_size(), kLanes<T>);
    return {teams, problem.boxes * problem.classes * teams * problem.bins(),
            map.strides[1] != 1 || problem.groups() > 1};
  }

  __device__ Duty at(const Problem& problem, int64_t index) const {
    const int64_t bins = problem.bins();
    const int64_t whole = index / (teams * bins);
    const int64_t rest = index - whole * teams * bins;
    const int64_t fast_size = channels_first ? bins : teams;
    const int64_t slow = rest / fast_size;
    const int64_t fast = rest - slow * fast_size;
    const int64_t bin = channels_first ? fast : slow;
    const int64_t team = channels_first ? slow : fast;
    const int64_t kind = whole % problem.classes;
    const int64_t size = problem.class_size();
    return {whole / problem.classes, kind,
            bin / problem.x.bins,    bin % problem.x.bins,
            kind * size + team,      static_cast<int>(ceil_div(size - team, teams))};
  }
};

// A duty's channels in the input or its gradient.
template <class T>
struct Planes {
  T* data;
  int64_t lane_stride;
  int64_t row_stride;
  int64_t column_stride;

  __device__ Planes(const Problem& problem, const Nchw<T>& map, const Box& box, const Duty& duty,
                    int64_t teams)
      : data(map.at(box.image, duty.first * problem.groups() +
                                   problem.y.group_of(duty.i) * problem.x.groups +
                                   problem.x.group_of(duty.j))),
        lane_stride(teams * problem.groups() * map.channel_stride),
        row_stride(map.row_stride),
        column_stride(map.column_stride) {}
};

// What a gather adds up.
enum class Quantity { kValue, kSlopeY, kSlopeX };

// The four pixels of a sample, and their weights in a gather.
template <class T>
struct Corners {
  using Real = RealOf<std::remove_const_t<T>>;

  T* first;
  int64_t down;
  int64_t right;
  Real top, bottom, near, far;

  __device__ Corners(const Problem& problem, const Planes<T>& planes, const Point& point,
                     Quantity quantity) {
    const auto y = Blend<Real>::at(point.y, problem.y.pixels);
    const auto x = Blend<Real>::at(point.x, problem.x.pixels);
    first = planes.data + (y.low * planes.row_stride + x.low * planes.column_stride);
    down = y.has_next ? planes.row_stride : 0;
    right = x.has_next ? planes.column_stride : 0;
    bottom = quantity == Quantity::kSlopeY ? y.slope : y.share;
    top = quantity == Quantity::kSlopeY ? -y.slope : 1 - y.share;
    far = quantity == Quantity::kSlopeX ? x.slope : x.share;
    near = quantity == Quantity::kSlopeX ? -x.slope : 1 - x.share;
  }
};

__device__ inline Bin bin_of(const Problem& problem, const Box& box, const Duty& duty) {
  return problem.rotated() ? rotated_bin(problem, box, duty.i, duty.j)
                           : upright_bin(problem, box, duty.i, duty.j,
                                         shift_of(problem, box, duty.kind, duty.i, duty.j));
}

// The mean of a quantity over a bin that has samples. Each line is summed apart, which keeps a
// large bin accurate.
template <class T>
__device__ __forceinline__ Lanes<T> gather(const Problem& problem, const Box& box, const Bin& bin,
                                           const Planes<const T>& planes, int lanes,
                                           Quantity quantity) {
  using Real = RealOf<T>;
  using cuda::multiply_add;
  const auto scale = scale_of<Real>(bin.y.divisor, bin.x.divisor);
  Lanes<T> total{};
  for (int64_t a = bin.y.live.begin; a < bin.y.live.end; ++a) {
    Lanes<T> sum{};
    for_each_sample(problem, box, bin.x, bin.y(a), [&](const Point& point) {
      const Corners<const T> at(problem, planes, point, quantity);
      const T* pixel = at.first;
#pragma unroll
      for (int lane = 0; lane < kLanes<T>; ++lane) {
        if (lane >= lanes) break;
        if (lane > 0) pixel += planes.lane_stride;
        const auto load = [&](int64_t offset) { return static_cast<Real>(pixel[offset]); };
        if (problem.whole_pixels()) {
          sum[lane] += load(0);
          continue;
        }
        const Real upper = multiply_add(at.near, load(0), at.far * load(at.right));
        const Real lower = multiply_add(at.near, load(at.down), at.far * load(at.down + at.right));
        sum[lane] += multiply_add(at.top, upper, at.bottom * lower);
      }
    });
#pragma unroll
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      total[lane] = multiply_add(scale, sum[lane], total[lane]);
    }
  }
  return total;
}

}  // namespace askew::roi
