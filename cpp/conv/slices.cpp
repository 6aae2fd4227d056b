#include "conv/slices.h"

#include <algorithm>
#include <new>
#include <numeric>
#include <type_traits>

#include "base/fixed_array.h"
#include "base/prefetch.h"
#include "gemm/multiply.h"
#include "gemm/weights.h"

namespace askew::conv {
namespace {

// From so many inputs or outputs on, a group is worth a matrix product of its own.
constexpr int64_t kWideGroup = 16;

// The rows of one run that a worker copies at a time.
constexpr int64_t kCopiedRows = 32;

// A row visits too many strips for the processor to see that each is taken in order.
constexpr int64_t kRowsAhead = 2;

// Calls visit(weight, its sliced form) for some rows of the run that `slices` starts with. If the
// sliced form is being written, the rest of its strips is cleared.
template <class T, class Real, class Visit>
void walk_run(const gemm::Filter& filter, std::span<const Slice> slices, Range rows,
              const gemm::FilterView<T>& weights, Real* sliced, const Visit& visit) {
  const Nchw<T>& first = weights.first;
  const Range run = slices.front().run;
  FixedArray<int64_t, gemm::Filter::kMaxRun> channels;
  for (int64_t c = run.begin; c < run.end; ++c) {
    channels[c - run.begin] =
        c / filter.inputs * weights.group_stride + c % filter.inputs * first.channel_stride;
  }
  // A row at a time, so that its part of the tensor stays in cache from tap to tap.
  for (int64_t output = rows.begin; output < rows.end; ++output) {
    int64_t tap_y = 0;
    int64_t tap_x = 0;
    for (const Slice& slice : slices) {
      if (slice.run.begin != run.begin) break;
      const int64_t start = slice.offset + output * slice.strip;
      Range left{start, start + slice.strip};  // Of the row in the current strip.
      for (int64_t tap = slice.taps.begin; tap < slice.taps.end; ++tap) {
        T* const weight = first.at(output, 0, tap_y, tap_x);
        for (int64_t c = 0; c < run.size();) {
          if (left.size() == 0) {
            left.end += filter.outputs * slice.strip;
            left.begin = left.end - slice.strip;
          }
          const int64_t count = std::min(left.size(), run.size() - c);
          Real* const line = sliced + left.begin;
          prefetch(reinterpret_cast<const std::byte*>(line),
                   kRowsAhead * slice.strip * kSizeOf<Real>);
          for (int64_t j = 0; j < count; ++j) visit(weight[channels[c + j]], line + j);
          left.begin += count;
          c += count;
        }
        if (++tap_x == filter.width) {
          tap_x = 0;
          ++tap_y;
        }
      }
      if constexpr (!std::is_const_v<Real>) std::fill_n(sliced + left.begin, left.size(), Real{0});
    }
  }
}

template <class T, class Real, class Visit>
void walk(Executor& executor, const Slicing& slicing, std::span<const Slice> slices,
          const View& weight, Real* sliced, int64_t cycles_each, const Visit& visit) {
  const gemm::Filter& filter = slicing.filter();
  const gemm::FilterView<T> weights(weight);
  const int64_t items = ceil_div(filter.outputs, kCopiedRows) * slicing.count();
  const int workers = executor.workers_for(slicing.size() * cycles_each);
  executor.parallel_for(items, workers, [&](int64_t item, int /*worker*/) {
    const auto rest = slices.subspan(static_cast<size_t>(item % slicing.count()));
    if (rest.front().taps.begin != 0) return;
    const int64_t row = item / slicing.count() * kCopiedRows;
    walk_run(filter, rest, {row, std::min(row + kCopiedRows, filter.outputs)}, weights, sliced,
             visit);
  });
}

// The slices that a run of channels is cut into.
int64_t parts_of(int64_t channels, int64_t taps) {
  return ceil_div(taps, std::min(Slice::kMaxColumns / channels, Slice::kMaxTaps));
}

Slice slice_of(const Slicing& slicing, int64_t strip, Range run, Range taps) {
  Slice slice{run, taps, 0, strip, 0};
  // The last vector of a tap starts at its own column, and may run over.
  if (slicing.lanewise()) {
    slice.strip = slice.columns() + round_up(run.size(), slicing.lanes()) - run.size();
  }
  slice.size = (Checked(round_up(slice.columns(), slice.strip)) * slicing.filter().outputs).value();
  return slice;
}

}  // namespace

template <class Visit>
void Slicing::for_each(const Visit& visit) const {
  const int64_t taps = filter_.taps();
  for (int64_t channel = 0; channel < filter_.groups * filter_.inputs;) {
    const Range run = runs_.run_from(channel);
    const int64_t parts = parts_of(run.size(), taps);
    for (int64_t part = 0; part < parts; ++part) {
      visit(slice_of(*this, strip_, run, even_part(taps, parts, part)));
    }
    channel = run.end;
  }
}

gemm::Filter Slicing::runs_of(const gemm::Filter& filter) {
  gemm::Filter runs = filter;
  if (filter.inputs < std::min(kWideGroup, filter.section) && filter.outputs < kWideGroup) {
    runs.inputs *= runs.groups;
    runs.groups = 1;
  }
  return runs;
}

Slicing::Slicing(const gemm::Filter& filter, DType dtype)
    : filter_(filter),
      runs_(runs_of(filter)),
      lanes_(gemm::register_tile(dtype).lanes),
      strip_(gemm::register_tile(dtype).columns) {
  // Slices that are alike are counted together, so a filter that no memory could hold fails at
  // once.
  const int64_t taps = filter.taps();
  const auto add_runs = [&](int64_t channels, int64_t runs) {
    if (channels == 0 || runs == 0) return;
    const int64_t parts = parts_of(channels, taps);
    const auto size = [&](int64_t own) {
      return Checked(slice_of(*this, strip_, {0, channels}, {0, own}).size);
    };
    count_ += parts * runs;
    size_ = size_ + (size(taps / parts) * (parts - taps % parts) +
                     size(ceil_div(taps, parts)) * (taps % parts)) *
                        runs;
  };
  // Runs end at the multiples of these two. In each period, the larger cuts one block of the
  // smaller at each multiple of `unit`, which leaves two pieces of each such length.
  constexpr int64_t kRun = gemm::Filter::kMaxRun;
  const auto [small, large] = std::minmax(runs_.inputs, runs_.section);
  const int64_t unit = std::gcd(small, large);
  const int64_t cuts = small / unit - 1;
  const int64_t periods = filter.groups * filter.inputs / std::lcm(small, large);
  const int64_t uncut = (large / unit - cuts) * periods;
  add_runs(kRun, small / kRun * uncut);
  add_runs(small % kRun, uncut);
  // Pieces that are kRun units apart end in the same short run.
  for (int64_t first = 1; first <= std::min(cuts, kRun); ++first) {
    const int64_t alike = (cuts - first) / kRun + 1;
    const int64_t full = alike * (first * unit / kRun) + alike * (alike - 1) / 2 * unit;
    add_runs(kRun, 2 * periods * full);
    add_runs(first * unit % kRun, 2 * periods * alike);
  }
}

std::span<const Slice> Slicing::list(std::byte* memory) const {
  auto* const slices = reinterpret_cast<Slice*>(memory);
  Slice* next = slices;
  int64_t offset = 0;
  for_each([&](Slice slice) {
    slice.offset = offset;
    offset += slice.size;
    new (next++) Slice(slice);
  });
  return {slices, next};
}

void slice_weights(Executor& executor, const Slicing& slicing, std::span<const Slice> slices,
                   const View& weight, void* sliced) {
  with_float_of(weight.dtype, [&]<class T>(T /*type*/) {
    using Real = RealOf<T>;
    walk<const T>(executor, slicing, slices, weight, static_cast<Real*>(sliced), 2,
                  [](T value, Real* to) { *to = static_cast<Real>(value); });
  });
}

void join_gradient(Executor& executor, const Slicing& slicing, std::span<const Slice> slices,
                   const void* sliced, const View& gradient, Update update) {
  with_float_of(gradient.dtype, [&]<class T>(T /*type*/) {
    using Real = RealOf<T>;
    const auto* const sums = static_cast<const Real*>(sliced);
    if (update.scale == 1 && !update.accumulate) {
      return walk<T>(executor, slicing, slices, gradient, sums, 2,
                     [](T& buffer, const Real* sum) { buffer = static_cast<T>(*sum); });
    }
    walk<T>(executor, slicing, slices, gradient, sums, 4,
            [update](T& buffer, const Real* sum) { update.apply(*sum, buffer); });
  });
}

}  // namespace askew::conv
