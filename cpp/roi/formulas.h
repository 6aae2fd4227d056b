// Where a bin's samples lie, and which pixels they blend. Both back ends compile this.
//
// Samples are evenly spaced, so the live ones of a line are consecutive, and bisection finds them
// with the very expression that places them. That is what bounds the time of an enormous box.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "roi/box.h"
#include "roi/problem.h"

namespace askew::roi {

// Both ends are included.
struct Interval {
  double low;
  double high;

  ASKEW_HOST_DEVICE bool holds(double value) const { return value >= low && value <= high; }
};

// Where a sample is live.
ASKEW_HOST_DEVICE inline Interval live_interval(const Problem& problem, const Axis& axis) {
  const double margin = problem.op == Operator::kDeformPsPool ? 0.5 : 1;
  return {-margin, static_cast<double>(axis.pixels - 1) + margin};
}

// The first index for which holds() is true, given that it then stays true.
template <class Holds>
ASKEW_HOST_DEVICE int64_t first_where(Range range, const Holds& holds) {
  while (range.size() > 0) {
    const int64_t middle = range.begin + range.size() / 2;
    range = holds(middle) ? Range{range.begin, middle} : Range{middle + 1, range.end};
  }
  return range.begin;
}

// The indices for which at(index), which either never falls or never rises, lies in an interval.
template <class At>
ASKEW_HOST_DEVICE Range range_within(Range all, Interval interval, const At& at) {
  if (all.size() <= 0) return {};
  const double first = at(all.begin);
  const double last = at(all.end - 1);
  if (interval.holds(first) && interval.holds(last)) return all;
  const double sign = last < first ? -1 : 1;
  if (last < first) interval = {-interval.high, -interval.low};
  all.begin = first_where(all, [&](int64_t i) { return sign * at(i) >= interval.low; });
  all.end = first_where(all, [&](int64_t i) { return sign * at(i) > interval.high; });
  return all;
}

// A bin's samples along one axis, from low to high.
struct Line {
  double start = 0;
  double first = 0;  // The first sample's place, counted in samples from the box's start.
  double length = 1;
  double total = 1;  // The samples in that length.
  Range live{};
  int64_t divisor = 0;  // This axis's factor of what the bin's sum is divided by.

  // Dividing last puts a sample exactly on a whole or half pixel when it should be there.
  ASKEW_HOST_DEVICE double along(int64_t index) const {
    return (first + static_cast<double>(index)) * length / total;
  }
  ASKEW_HOST_DEVICE double operator()(int64_t index) const { return start + along(index); }
};

// A line whose liveness is not yet known.
ASKEW_HOST_DEVICE inline Line whole_line(const Problem& problem, const Axis& axis, const Side& side,
                                         int64_t bin) {
  const double phase = problem.op == Operator::kDeformPsPool ? 0 : 0.5;
  const int64_t first = (side.extent < 0 ? -bin - 1 : bin) * side.samples;
  return {.start = side.start,
          .first = static_cast<double>(first) + phase,
          .length = std::fabs(side.extent),
          .total = static_cast<double>(axis.bins * side.samples),
          .live = {0, side.samples},
          .divisor = side.samples};
}

// The line of ps_roi_pool, whose sample `i` is pixel `i`. Models were trained with its rounding to
// float32, and with its never reading the last pixel.
ASKEW_HOST_DEVICE inline Line pixel_line(const Axis& axis, const Side& side, int64_t bin) {
  if (side.samples == 0) return {};
  const auto step = static_cast<float>(side.extent / static_cast<double>(axis.bins));
  const float low = static_cast<float>(bin) * step;
  const float high = static_cast<float>(bin + 1) * step;
  const auto clamped = [&](int64_t steps) {
    const int64_t pixel = static_cast<int64_t>(side.start) + steps;
    const int64_t below = pixel < axis.pixels ? pixel : axis.pixels - 1;
    return below > 0 ? below : 0;
  };
  const auto whole = static_cast<int64_t>(high);
  const Range pixels = {clamped(static_cast<int64_t>(low)),
                        clamped(static_cast<float>(whole) < high ? whole + 1 : whole)};
  return {.live = pixels, .divisor = pixels.size()};
}

// For a box that is not rotated.
ASKEW_HOST_DEVICE inline Line line_of(const Problem& problem, const Axis& axis, const Side& side,
                                      int64_t bin, double shift) {
  if (problem.whole_pixels()) return pixel_line(axis, side, bin);
  Line line = whole_line(problem, axis, side, bin);
  line.start += shift;
  line.live = range_within(line.live, live_interval(problem, axis), line);
  if (problem.op == Operator::kDeformPsPool) line.divisor = line.live.size();
  return line;
}

// What a bin's sum is multiplied by. The bin has a sample.
template <class Real>
ASKEW_HOST_DEVICE Real scale_of(int64_t y_divisor, int64_t x_divisor) {
  return 1 / static_cast<Real>(y_divisor * x_divisor);
}

struct Bin {
  Line y;
  Line x;

  // In a rotated bin, some of these may yet be dead.
  ASKEW_HOST_DEVICE int64_t samples() const { return y.live.size() * x.live.size(); }
};

// The pixels that an offset of 1 moves a bin by.
ASKEW_HOST_DEVICE inline double offset_unit(const Problem& problem, const Side& side) {
  return problem.offset_scale * side.extent;
}

// How far a bin moves for the class `kind`.
ASKEW_HOST_DEVICE inline Point shift_of(const Problem& problem, const Box& box, int64_t kind,
                                        int64_t i, int64_t j) {
  if (!problem.offset.given()) return {};
  const int64_t row = problem.y.part_of(i);
  const int64_t column = problem.x.part_of(j);
  return {
      offset_unit(problem, box.y) * problem.offset.any_real({box.row, 2 * kind + 1, row, column}),
      offset_unit(problem, box.x) * problem.offset.any_real({box.row, 2 * kind, row, column})};
}

// For a box that is not rotated.
ASKEW_HOST_DEVICE inline Bin upright_bin(const Problem& problem, const Box& box, int64_t i,
                                         int64_t j, const Point& shift) {
  return {line_of(problem, problem.y, box.y, i, shift.y),
          line_of(problem, problem.x, box.x, j, shift.x)};
}

// Up to so many samples in a line of a rotated bin, testing each is quicker than a search.
inline constexpr int64_t kFewSamples = 8;

// The lines are in the box's own frame, and cut to the map's shadow on each of its axes.
ASKEW_HOST_DEVICE inline Bin rotated_bin(const Problem& problem, const Box& box, int64_t i,
                                         int64_t j) {
  Bin bin{whole_line(problem, problem.y, box.y, i), whole_line(problem, problem.x, box.x, j)};
  if (box.y.samples <= kFewSamples && box.x.samples <= kFewSamples) return bin;
  const Point middle = {static_cast<double>(problem.y.pixels - 1) / 2,
                        static_cast<double>(problem.x.pixels - 1) / 2};
  const Point centre = box.frame.to_own(middle);
  const auto cut = [&](Line& line, double at, double along_y, double along_x) {
    // One pixel is the live margin, and another covers rounding.
    const double reach = (middle.y + 2) * std::fabs(along_y) + (middle.x + 2) * std::fabs(along_x);
    line.live = range_within(line.live, {at - reach, at + reach}, line);
  };
  cut(bin.y, centre.y, box.frame.cosine, box.frame.sine);
  cut(bin.x, centre.x, box.frame.sine, box.frame.cosine);
  return bin;
}

// Calls visit(point) for the live samples in the line of a bin that is at `y` in the box's frame.
template <class Visit>
ASKEW_HOST_DEVICE void for_each_sample(const Problem& problem, const Box& box, const Line& x,
                                       double y, const Visit& visit) {
  const Interval rows = live_interval(problem, problem.y);
  const Interval columns = live_interval(problem, problem.x);
  const auto turned = [&](int64_t b) { return box.frame.to_map({y, x(b)}); };
  Range range = x.live;
  if (problem.rotated() && range.size() > kFewSamples) {
    range = range_within(range, rows, [&](int64_t b) { return turned(b).y; });
    range = range_within(range, columns, [&](int64_t b) { return turned(b).x; });
  }
  for (int64_t b = range.begin; b < range.end; ++b) {
    Point point = {y, x(b)};
    if (problem.rotated()) {
      point = box.frame.to_map(point);
      if (!rows.holds(point.y) || !columns.holds(point.x)) continue;
    }
    visit(point);
  }
}

// How a live sample reads one axis: pixel `low`, and the next if there is one.
template <class Real>
struct Blend {
  int64_t low;
  bool has_next;
  Real share;  // That of the next pixel.
  Real slope;  // Of `share`, as the sample moves.

  ASKEW_HOST_DEVICE static Blend at(double position, int64_t pixels) {
    const auto last = static_cast<double>(pixels - 1);
    const double above = position > 0 ? position : 0;
    const double clamped = above < last ? above : last;
    const auto low = static_cast<int64_t>(clamped);
    const bool has_next = low < pixels - 1;
    return {low, has_next, static_cast<Real>(clamped - static_cast<double>(low)),
            static_cast<Real>(has_next && position >= 0)};
  }
};

// Four pixels that samples blend, and what each weighs.
template <class Real>
struct Cell {
  int64_t row;
  int64_t column;
  bool has_below;
  bool has_right;
  FixedArray<Real, 4> shares;  // Row by row.

  ASKEW_HOST_DEVICE static Cell of(const Problem& problem, const Point& sample) {
    const auto y = Blend<Real>::at(sample.y, problem.y.pixels);
    const auto x = Blend<Real>::at(sample.x, problem.x.pixels);
    return {y.low,
            x.low,
            y.has_next,
            x.has_next,
            {{(1 - y.share) * (1 - x.share), (1 - y.share) * x.share, y.share * (1 - x.share),
              y.share * x.share}}};
  }
};

// Calls visit(cell) once for each run of a bin's samples that blend the same pixels. Added to a
// float32 gradient one by one, the thousands that a tiny box can have would lose digits.
template <class Visit>
ASKEW_HOST_DEVICE void for_each_cell(const Problem& problem, const Box& box, const Bin& bin,
                                     const Visit& visit) {
  Cell<double> run{-1, -1, false, false, {}};
  for (int64_t a = bin.y.live.begin; a < bin.y.live.end; ++a) {
    for_each_sample(problem, box, bin.x, bin.y(a), [&](const Point& sample) {
      const auto cell = Cell<double>::of(problem, sample);
      if (cell.row == run.row && cell.column == run.column) {
        for (int i = 0; i < 4; ++i) run.shares[i] += cell.shares[i];
        return;
      }
      if (run.row >= 0) visit(run);
      run = cell;
    });
  }
  if (run.row >= 0) visit(run);
}

// The loss's slopes as each bin of each class moves by a pixel: [oH, oW, K, Q], which is the
// order in which the CPU finds them.
struct BinSlopes {
  Point* data;

  static Checked bytes(const Problem& problem) {
    return Checked(problem.boxes) * problem.classes * problem.bins() * kSizeOf<Point>;
  }

  ASKEW_HOST_DEVICE Point& at(const Problem& problem, int64_t row, int64_t kind, int64_t i,
                              int64_t j) const {
    return data[((i * problem.x.bins + j) * problem.boxes + row) * problem.classes + kind];
  }
};

// Sums the bins of one part.
ASKEW_HOST_DEVICE inline void write_offset_gradient(const Problem& problem, const Box& box,
                                                    int64_t kind, int64_t row, int64_t column,
                                                    BinSlopes slopes, const Table& gradient) {
  const Range rows = problem.y.bins_in_part(row);
  const Range columns = problem.x.bins_in_part(column);
  Point sum{};
  for (int64_t i = rows.begin; i < rows.end; ++i) {
    for (int64_t j = columns.begin; j < columns.end; ++j) {
      const Point& slope = slopes.at(problem, box.row, kind, i, j);
      sum = {sum.y + slope.y, sum.x + slope.x};
    }
  }
  // A unit that has overflowed leaves no live sample, and must not turn their 0 into NaN.
  const auto scaled = [&](const Side& side, double slope) {
    return slope == 0 ? 0 : offset_unit(problem, side) * slope;
  };
  gradient.set_any_real({box.row, 2 * kind, row, column}, scaled(box.x, sum.x));
  gradient.set_any_real({box.row, 2 * kind + 1, row, column}, scaled(box.y, sum.y));
}

}  // namespace askew::roi
