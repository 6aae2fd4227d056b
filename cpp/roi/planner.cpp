#include "roi/planner.h"

#include <algorithm>
#include <cstddef>
#include <limits>

namespace askew::roi {
namespace {

int32_t saturated(int64_t samples) {
  return static_cast<int32_t>(std::min<int64_t>(samples, std::numeric_limits<int32_t>::max()));
}

}  // namespace

template <class Real>
Planner<Real>::Planner(const Problem& problem, Range classes, const Addressing& addressing,
                       std::span<const Sweep<Real>> sweeps)
    : problem_(problem), classes_(classes), addressing_(addressing), sweeps_(sweeps) {}

template <class Real>
void Planner<Real>::sweep(const Box& box, const Block& block) {
  if (plan_grid(box, block)) return flush();
  for (int64_t kind = 0; kind < classes_.size(); ++kind) {
    int64_t index = 0;
    for (int64_t i = block.rows.begin; i < block.rows.end; ++i) {
      for (int64_t j = block.columns.begin; j < block.columns.end; ++j, ++index) {
        const int64_t slot = index * addressing_.bin_slots + kind * addressing_.class_slots;
        if (problem_.rotated()) {
          plan_rotated(box, rotated_bin(problem_, box, i, j), slot);
        } else {
          const Bin bin = upright_bin(problem_, box, classes_.begin + kind, i, j);
          samples_[kind * kMaxBins + index] = saturated(bin.samples());
          plan_upright(bin, kind * addressing_.class_stride, slot);
        }
      }
    }
  }
  flush();
}

// Bins that have not moved share their taps with the rest of their row and column, if all fit.
template <class Real>
bool Planner<Real>::plan_grid(const Box& box, const Block& block) {
  const int64_t most =
      2 * (block.rows.size() * box.y.samples + block.columns.size() * box.x.samples);
  const bool sampled_upright = !problem_.rotated() && !problem_.whole_pixels();
  if (!sampled_upright || problem_.offset.given() || block.bins() == 1 || most > kMaxTaps) {
    return false;
  }
  FixedArray<Line, Block::kMaxSide> lines;
  FixedArray<Taps, Block::kMaxSide> columns;
  for (int64_t j = 0; j < block.columns.size(); ++j) {
    const Line& x = lines[j] = line_of(problem_, problem_.x, box.x, block.columns.begin + j, 0);
    columns[j] = add_taps(x, x.live, problem_.x.pixels, addressing_.column_stride, 0);
  }
  for (int64_t i = block.rows.begin; i < block.rows.end; ++i) {
    const Line y = line_of(problem_, problem_.y, box.y, i, 0);
    const Taps rows = add_taps(y, y.live, problem_.y.pixels, addressing_.row_stride, 0);
    for (int64_t j = 0; j < block.columns.size(); ++j) {
      const int64_t samples = y.live.size() * lines[j].live.size();
      samples_[stencil_count_] = saturated(samples);
      add({rows, columns[j], stencil_count_ * addressing_.bin_slots,
           samples > 0 ? scale_of<Real>(y, lines[j]) : 0, false});
    }
  }
  return true;
}

template <class Real>
void Planner<Real>::plan_upright(const Bin& bin, int64_t origin, int64_t slot) {
  const auto& [y, x] = bin;
  if (bin.samples() == 0) {
    make_room(0);
    return add({{}, {}, slot, 0, false});
  }
  const auto scale = scale_of<Real>(y, x);
  for (int64_t a = y.live.begin; a < y.live.end; a += kPiece) {
    for (int64_t b = x.live.begin; b < x.live.end; b += kPiece) {
      const Range down = {a, std::min(a + kPiece, y.live.end)};
      const Range across = {b, std::min(b + kPiece, x.live.end)};
      make_room(2 * (down.size() + across.size()));
      const Taps rows = add_taps(y, down, problem_.y.pixels, addressing_.row_stride, origin);
      const Taps columns = add_taps(x, across, problem_.x.pixels, addressing_.column_stride, 0);
      add({rows, columns, slot, scale, a > y.live.begin || b > x.live.begin});
    }
  }
}

template <class Real>
void Planner<Real>::plan_rotated(const Box& box, const Bin& bin, int64_t slot) {
  static constexpr Tap<Real> kOnlyRow = {0, {{1, 0}}};
  const Real scale = bin.samples() > 0 ? scale_of<Real>(bin.y, bin.x) : 0;
  const int64_t room = 4 * std::min(bin.samples(), kPiece);
  make_room(room);
  int64_t count = 0;
  bool adds = false;
  const auto close = [&] {
    add({{&kOnlyRow, 1}, {&taps_[tap_count_], static_cast<size_t>(count)}, slot, scale, adds});
    tap_count_ += count;
  };
  const auto add_corners = [&](const Point& point) {
    if (count == room) {
      close();
      make_room(room);
      count = 0;
      adds = true;
    }
    const auto y = Blend<Real>::at(point.y, problem_.y.pixels);
    const auto x = Blend<Real>::at(point.x, problem_.x.pixels);
    const int64_t corner = y.low * addressing_.row_stride + x.low * addressing_.column_stride;
    const int64_t down = y.has_next ? addressing_.row_stride : 0;
    const int64_t right = x.has_next ? addressing_.column_stride : 0;
    Tap<Real>* const taps = &taps_[tap_count_ + count];
    taps[0] = {corner, {{(1 - y.share) * (1 - x.share), 0}}};
    taps[1] = {corner + right, {{(1 - y.share) * x.share, 0}}};
    taps[2] = {corner + down, {{y.share * (1 - x.share), 0}}};
    taps[3] = {corner + down + right, {{y.share * x.share, 0}}};
    count += 4;
  };
  for (int64_t a = bin.y.live.begin; a < bin.y.live.end && room > 0; ++a) {
    for_each_sample(problem_, box, bin.x, bin.y(a), add_corners);
  }
  close();
}

// Needs room for two taps a sample.
template <class Real>
auto Planner<Real>::add_taps(const Line& line, Range samples, int64_t pixels, int64_t stride,
                             int64_t origin) -> Taps {
  Tap<Real>* const taps = &taps_[tap_count_];
  int64_t count = 0;
  if (problem_.whole_pixels()) {
    for (int64_t pixel = samples.begin; pixel < samples.end; ++pixel) {
      taps[count++] = {origin + pixel * stride, {{1, 0}}};
    }
  } else {
    // A sample's pair of taps is the last sample's, overlaps it, or follows it. Which of these is
    // anyone's guess, so nothing branches on it.
    taps[0].weights = taps[1].weights = {};
    int64_t pair = -2;
    int64_t last_low = -2;
    for (int64_t a = samples.begin; a < samples.end; ++a) {
      const auto blend = Blend<Real>::at(line(a), pixels);
      pair += std::min<int64_t>(blend.low - last_low, 2);
      last_low = blend.low;
      Tap<Real>& low = taps[pair];
      Tap<Real>& high = taps[pair + 1];
      low.offset = origin + blend.low * stride;
      high.offset = low.offset + stride;
      low.weights[kShare] += 1 - blend.share;
      high.weights[kShare] += blend.share;
      low.weights[kSlope] -= blend.slope;
      high.weights[kSlope] += blend.slope;
      taps[pair + 2].weights = taps[pair + 3].weights = {};
      count = pair + (blend.has_next ? 2 : 1);
    }
  }
  tap_count_ += count;
  return {taps, static_cast<size_t>(count)};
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
