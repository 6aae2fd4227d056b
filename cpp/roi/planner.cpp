#include "roi/planner.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <type_traits>

#include "base/prefetch.h"

namespace askew::roi {
namespace {

int32_t saturated(int64_t samples) {
  return static_cast<int32_t>(std::min<int64_t>(samples, std::numeric_limits<int32_t>::max()));
}

}  // namespace

template <class Real>
Planner<Real>::Planner(const Problem& problem, Range classes, const Addressing& addressing,
                       std::span<const Sweep<Real>> sweeps, WindowLoop* windows)
    : problem_(problem),
      classes_(classes),
      addressing_(addressing),
      sweeps_(sweeps),
      windows_(windows) {}

template <class Real>
void Planner<Real>::sweep(const Batch& batch, const Lookahead& ahead) {
  if (problem_.rotated()) {
    plan_rotated(batch);
  } else if (fits_grid(batch)) {
    for (const Box& box : batch.boxes) plan_grid(box, batch.block);
  } else if (sweeps_.front().row_weight == kSlope) {
    plan_upright<true>(batch, ahead);
  } else {
    plan_upright<false>(batch, ahead);
  }
  flush();
}

// Bins that have not moved can share their taps with the rest of their row and column.
template <class Real>
bool Planner<Real>::fits_grid(const Batch& batch) const {
  const Block& block = batch.block;
  if (problem_.offset.given() || problem_.whole_pixels() || block.bins() == 1) return false;
  int64_t samples = 0;
  for (const Box& box : batch.boxes) {
    samples += block.rows.size() * box.y.samples + block.columns.size() * box.x.samples;
  }
  return 2 * samples <= kMaxTaps;
}

// Here and below, flattening keeps lines in registers. Copying them through memory stalls.
template <class Real>
[[gnu::flatten]] void Planner<Real>::plan_grid(const Box& box, const Block& block) {
  struct Column {
    const Tap<Real>* taps;
    size_t count;
    int64_t samples;
    int64_t divisor;
  };
  FixedArray<Column, Block::kMaxSide> columns;
  const int64_t width = block.columns.size();
  for (int64_t j = 0; j < width; ++j) {
    const Line x = line_of(problem_, problem_.x, box.x, block.columns.begin + j, 0);
    const Taps taps = add_taps<false>(x, x.live, problem_.x.pixels, addressing_.column_stride, 0);
    columns[j] = {taps.data(), taps.size(), x.live.size(), x.divisor};
  }
  const int64_t bin_slots = addressing_.bin_slots;
  int64_t bin = stencil_count_;
  for (int64_t i = block.rows.begin; i < block.rows.end; ++i) {
    const Line y = line_of(problem_, problem_.y, box.y, i, 0);
    const Taps rows = add_taps<false>(y, y.live, problem_.y.pixels, addressing_.row_stride, 0);
    for (int64_t j = 0; j < width; ++j, ++bin) {
      const Column& x = columns[j];
      const int64_t samples = y.live.size() * x.samples;
      samples_[bin] = static_cast<int32_t>(samples);
      stencils_[bin] = {rows.data(),
                        x.taps,
                        static_cast<int32_t>(rows.size()),
                        static_cast<int32_t>(x.count),
                        bin * bin_slots,
                        samples > 0 ? scale_of<Real>(y.divisor, x.divisor) : 0,
                        false};
    }
  }
  stencil_count_ = bin;
}

template <class Real>
template <bool kSlopes>
[[gnu::flatten]] void Planner<Real>::plan_upright(const Batch& batch, const Lookahead& ahead) {
  // Offsets are far apart in memory. Fetching them all first lets the misses overlap.
  const int64_t kinds = classes_.size();
  batch.for_each_bin([&](const Box& box, int64_t i, int64_t j, int64_t number) {
    for (int64_t kind = 0; kind < kinds; ++kind) {
      shifts_[number * kinds + kind] = shift_of(problem_, box, classes_.begin + kind, i, j);
    }
  });
  batch.for_each_bin([&](const Box& box, int64_t i, int64_t j, int64_t number) {
    for (int64_t lane = 0; lane < ahead.lanes; ++lane) {
      prefetch(ahead.data, ahead.first + box.row * ahead.box_stride + lane * ahead.lane_stride);
    }
    if (windows_ != nullptr && fits_window(problem_, box)) return run_window(box, i, j, number);
    for (int64_t kind = 0; kind < kinds; ++kind) {
      const Bin bin = upright_bin(problem_, box, i, j, shifts_[number * kinds + kind]);
      const int64_t slot = number * addressing_.bin_slots + kind * addressing_.class_slots;
      samples_[number * kinds + kind] = saturated(bin.samples());
      if (bin.samples() == 0) {
        make_room(0);
        add({}, {}, slot, 0, false);
        continue;
      }
      const Range down = bin.y.live;
      const Range across = bin.x.live;
      const auto scale = scale_of<Real>(bin.y.divisor, bin.x.divisor);
      for (int64_t a = down.begin; a < down.end; a += kPiece) {
        for (int64_t b = across.begin; b < across.end; b += kPiece) {
          const Range high = {a, std::min(a + kPiece, down.end)};
          const Range wide = {b, std::min(b + kPiece, across.end)};
          make_room(2 * (high.size() + wide.size()));
          const Taps rows =
              add_taps<kSlopes>(bin.y, high, problem_.y.pixels, addressing_.row_stride,
                                kind * addressing_.class_stride);
          const Taps columns =
              add_taps<kSlopes>(bin.x, wide, problem_.x.pixels, addressing_.column_stride, 0);
          add(rows, columns, slot, scale, a > down.begin || b > across.begin);
        }
      }
    }
  });
}

template <class Real>
[[gnu::noinline]] void Planner<Real>::run_window(const Box& box, int64_t i, int64_t j,
                                                 int64_t number) {
  if constexpr (std::is_same_v<Real, float>) {
    if (stencil_count_ > 0) flush();  // A gradient's sums take their bins in order.
    const Sweep<Real>& sweep = sweeps_.front();
    const int64_t first = number * classes_.size();
    const int64_t slot = number * addressing_.bin_slots;
    windows_({.problem = problem_,
              .box = box,
              .i = i,
              .j = j,
              .shifts = {&shifts_[first], static_cast<size_t>(classes_.size())},
              .lanes = sweep.lanes,
              .map = static_cast<float*>(sweep.map),
              .row_stride = addressing_.row_stride,
              .column_stride = addressing_.column_stride,
              .lane_stride = sweep.lane_stride,
              .tile = sweep.tile + slot,
              .second_tile = sweeps_.back().tile + slot,
              .samples = &samples_[first]});
  }
}

template <class Real>
[[gnu::flatten]] void Planner<Real>::plan_rotated(const Batch& batch) {
  batch.for_each_bin([&](const Box& box, int64_t i, int64_t j, int64_t number) {
    plan_rotated_bin(box, rotated_bin(problem_, box, i, j), number * addressing_.bin_slots);
  });
}

template <class Real>
void Planner<Real>::plan_rotated_bin(const Box& box, const Bin& bin, int64_t slot) {
  static constexpr Tap<Real> kOnlyRow = {0, {{1, 0}}};
  const Real scale = bin.samples() > 0 ? scale_of<Real>(bin.y.divisor, bin.x.divisor) : 0;
  const int64_t room = 4 * std::min(bin.samples(), kPiece);
  make_room(room);
  int64_t count = 0;
  bool adds = false;
  const auto close = [&] {
    add({&kOnlyRow, 1}, {taps_.begin() + tap_count_, static_cast<size_t>(count)}, slot, scale,
        adds);
    tap_count_ += count;
  };
  const auto add_cell = [&](const auto& cell) {
    if (count == room) {
      close();
      make_room(room);
      count = 0;
      adds = true;
    }
    const int64_t corner =
        cell.row * addressing_.row_stride + cell.column * addressing_.column_stride;
    const int64_t down = cell.has_below ? addressing_.row_stride : 0;
    const int64_t right = cell.has_right ? addressing_.column_stride : 0;
    Tap<Real>* const taps = &taps_[tap_count_ + count];
    taps[0] = {corner, {{static_cast<Real>(cell.shares[0]), 0}}};
    taps[1] = {corner + right, {{static_cast<Real>(cell.shares[1]), 0}}};
    taps[2] = {corner + down, {{static_cast<Real>(cell.shares[2]), 0}}};
    taps[3] = {corner + down + right, {{static_cast<Real>(cell.shares[3]), 0}}};
    count += 4;
  };
  if (bin.samples() > kFewSamples * kFewSamples) {
    for_each_cell(problem_, box, bin, add_cell);
  } else {
    for (int64_t a = bin.y.live.begin; a < bin.y.live.end && room > 0; ++a) {
      for_each_sample(problem_, box, bin.x, bin.y(a),
                      [&](const Point& sample) { add_cell(Cell<Real>::of(problem_, sample)); });
    }
  }
  close();
}

// Needs room for two taps a sample.
template <class Real>
template <bool kSlopes>
auto Planner<Real>::add_taps(const Line& line, Range samples, int64_t pixels, int64_t stride,
                             int64_t origin) -> Taps {
  Tap<Real>* const taps = taps_.begin() + tap_count_;
  int64_t count = 0;
  if (problem_.whole_pixels()) {
    for (int64_t pixel = samples.begin; pixel < samples.end; ++pixel) {
      taps[count++] = {origin + pixel * stride, {{1, 0}}};
    }
  } else {
    // A sample's pair of taps is the last sample's, overlaps it, or follows it. Which of these is
    // anyone's guess, so the weights that carry over are picked by multiplying, not by branching.
    static constexpr FixedArray<Real, 3> kSame = {{1, 0, 0}};
    static constexpr FixedArray<Real, 3> kOverlaps = {{0, 1, 0}};
    FixedArray<Real, 2> low{};
    FixedArray<Real, 2> high{};
    int64_t pair = -2;
    int64_t last_low = -2;
    for (int64_t a = samples.begin; a < samples.end; ++a) {
      const auto blend = Blend<Real>::at(line(a), pixels);
      const int64_t step = std::min<int64_t>(blend.low - last_low, 2);
      const auto carry = [&](Weight which, Real own_low, Real own_high) {
        low[which] = low[which] * kSame[step] + (high[which] * kOverlaps[step] + own_low);
        high[which] = high[which] * kSame[step] + own_high;
        taps[pair].weights[which] = low[which];
        taps[pair + 1].weights[which] = high[which];
      };
      pair += step;
      last_low = blend.low;
      carry(kShare, 1 - blend.share, blend.share);
      if constexpr (kSlopes) carry(kSlope, -blend.slope, blend.slope);
      taps[pair].offset = origin + blend.low * stride;
      taps[pair + 1].offset = origin + (blend.low + 1) * stride;
    }
    count = pair + (last_low + 1 < pixels || pair < 0 ? 2 : 1);
  }
  tap_count_ += count;
  return {taps, static_cast<size_t>(count)};
}

template <class Real>
void Planner<Real>::add(Taps rows, Taps columns, int64_t slot, Real scale, bool adds) {
  stencils_[stencil_count_++] = {rows.data(),
                                 columns.data(),
                                 static_cast<int32_t>(rows.size()),
                                 static_cast<int32_t>(columns.size()),
                                 slot,
                                 scale,
                                 adds};
}

// For one more stencil.
template <class Real>
void Planner<Real>::make_room(int64_t taps) {
  if (tap_count_ + taps > kMaxTaps || stencil_count_ == kMaxBins) flush();
}

template <class Real>
void Planner<Real>::flush() {
  for (const Sweep<Real>& sweep : sweeps_) {
    sweep.loop(sweep, {stencils_.begin(), static_cast<size_t>(stencil_count_)});
  }
  tap_count_ = stencil_count_ = 0;
}

template class Planner<float>;
template class Planner<double>;

}  // namespace askew::roi
