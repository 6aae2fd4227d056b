#include "reference/roi.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace askew::reference::roi {
namespace {

// Index 0 is y and 1 is x.
using Pair = std::array<double, 2>;

double real(int64_t value) { return static_cast<double>(value); }

struct Bin {
  std::vector<Pair> samples{};  // The live ones.
  double divisor = 0;
  Pair extent{};
};

class Roi {
 public:
  Roi(const Pooling& pooling, int64_t row) : p_(pooling), row_(row) {}

  [[nodiscard]] double column(int64_t index) const {
    return p_.rois[row_ * p_.rois.size(1) + index];
  }

  [[nodiscard]] bool is_void() const {
    for (int64_t i = 1; i < p_.rois.size(1); ++i) {
      if (!std::isfinite(column(i))) return true;
      if (i < 5 && std::abs(column(i) * p_.spatial_scale) > 16777216) return true;
    }
    return false;
  }

  [[nodiscard]] Bin bin(Size index, Pair offset) const {
    Bin bin;
    std::array<std::vector<double>, 2> places;
    Pair counts{};
    for (size_t axis = 0; axis < 2; ++axis) {
      places[axis] = p_.op == Operator::kPsPool
                         ? pixels(axis, index[axis])
                         : samples(axis, index[axis], offset[axis], bin.extent[axis], counts[axis]);
      if (p_.op == Operator::kPsPool) counts[axis] = real(std::ssize(places[axis]));
    }
    for (const double y : places[0]) {
      for (const double x : places[1]) {
        const Pair point = p_.op == Operator::kRotated ? turned(y, x) : Pair{y, x};
        if (is_live(point, 0) && is_live(point, 1)) bin.samples.push_back(point);
      }
    }
    bin.divisor =
        p_.op == Operator::kDeformPs ? real(std::ssize(bin.samples)) : counts[0] * counts[1];
    return bin;
  }

 private:
  [[nodiscard]] double first(size_t axis) const { return column(axis == 0 ? 2 : 1); }
  [[nodiscard]] double second(size_t axis) const { return column(axis == 0 ? 4 : 3); }
  [[nodiscard]] double last(size_t axis) const { return real(p_.input.size(2 + axis) - 1); }

  [[nodiscard]] bool is_live(Pair point, size_t axis) const {
    const double margin = p_.op == Operator::kDeformPs ? 0.5 : 1;
    return point[axis] >= -margin && point[axis] <= last(axis) + margin;
  }

  [[nodiscard]] std::vector<double> pixels(size_t axis, int64_t index) const {
    const double start = std::round(first(axis) * p_.spatial_scale);
    const double extent = std::max(std::round(second(axis) * p_.spatial_scale) - start, 1.0);
    const auto step = static_cast<float>(extent / real(p_.size[axis]));
    const auto edge = [&](float steps) {
      return static_cast<int64_t>(std::clamp(start + steps, 0.0, last(axis)));
    };
    std::vector<double> places;
    const int64_t stop = edge(std::ceil(static_cast<float>(index + 1) * step));
    for (int64_t i = edge(std::floor(static_cast<float>(index) * step)); i < stop; ++i) {
      places.push_back(real(i));
    }
    return places;
  }

  // Of a great many, it leaves out those that are far from the map. `n` counts them all.
  std::vector<double> samples(size_t axis, int64_t index, double offset, double& extent,
                              double& n) const {
    const double s = p_.spatial_scale;
    const bool aligned = p_.aligned || (p_.op != Operator::kAlign && p_.op != Operator::kRotated);
    double start = first(axis) * s - (aligned ? 0.5 : 0);
    extent = (second(axis) - (p_.op == Operator::kRotated ? 0 : first(axis))) * s;
    if (!aligned) extent = std::max(extent, 1.0);
    if (p_.op == Operator::kRotated) start = -extent / 2;
    if (p_.op == Operator::kDeformPs) {
      start = std::round(first(axis)) * s - 0.5;
      extent = std::max((std::round(second(axis)) + 1 - std::round(first(axis))) * s, 0.1);
    }
    if (p_.offset) start += p_.offset_scale * extent * offset;
    const double bins = real(p_.size[axis]);
    n = p_.samples > 0 ? real(p_.samples) : std::ceil(extent / bins);
    const double phase = p_.op == Operator::kDeformPs ? 0 : 0.5;
    std::vector<double> places;
    if (!std::isfinite(start + extent)) return places;
    const double radius = last(0) + last(1) + 4;
    const auto sample_at = [&](double place) {
      return static_cast<int64_t>(
          std::clamp((place - start) / extent * bins * n - real(index) * n, 0.0, n));
    };
    const double origin = p_.op == Operator::kRotated ? unturned_origin()[axis] : 0;
    const double stop = n > 256 ? real(sample_at(origin + radius)) : n;
    for (int64_t a = n > 256 ? sample_at(origin - radius) : 0; real(a) < stop; ++a) {
      places.push_back(start + (real(index) * n + real(a) + phase) * extent / (bins * n));
    }
    return places;
  }

  [[nodiscard]] Pair turned(double v, double u) const {
    const double t = p_.clockwise ? -column(5) : column(5);
    const double half = p_.aligned ? 0.5 : 0;
    return {column(2) * p_.spatial_scale - half - u * std::sin(t) + v * std::cos(t),
            column(1) * p_.spatial_scale - half + u * std::cos(t) + v * std::sin(t)};
  }

  // The point that turned() takes to the map's first pixel.
  [[nodiscard]] Pair unturned_origin() const {
    const double t = p_.clockwise ? -column(5) : column(5);
    const Pair centre = turned(0, 0);
    return {-centre[0] * std::cos(t) - centre[1] * std::sin(t),
            centre[0] * std::sin(t) - centre[1] * std::cos(t)};
  }

  const Pooling& p_;
  int64_t row_;
};

// A pixel along one axis, its share of a sample, and that share's slope.
struct Reading {
  int64_t pixel;
  double share;
  double slope;
};

std::vector<Reading> readings(const Pooling& p, double place, int64_t size) {
  const double clamped = std::clamp(place, 0.0, real(size - 1));
  const auto low = static_cast<int64_t>(std::floor(clamped));
  if (p.op == Operator::kPsPool) return {{low, 1, 0}};
  const double slope = place < 0 || place >= real(size - 1) ? 0 : 1;
  const double fraction = clamped - real(low);
  return {{low, 1 - fraction, -slope}, {std::min(low + 1, size - 1), fraction, slope}};
}

void pool_bin(const Pooling& p, const Array& grad_output, int64_t k, int64_t o, int64_t i,
              int64_t j, Results& results) {
  const Roi roi(p, k);
  if (roi.is_void()) return;
  Pair offset{};
  int64_t pair = 0;
  Size part{};
  if (p.offset) {
    pair = 2 * (o / (grad_output.size(1) / (p.offset->size(1) / 2)));
    part = {i * p.offset->size(2) / p.size[0], j * p.offset->size(3) / p.size[1]};
    offset = {(*p.offset)(k, pair + 1, part[0], part[1]), (*p.offset)(k, pair, part[0], part[1])};
  }
  const Bin bin = roi.bin({i, j}, offset);
  const auto n = static_cast<int64_t>(roi.column(0));
  const Size groups = p.groups();
  const int64_t c =
      (o * groups[0] + i * groups[0] / p.size[0]) * groups[1] + j * groups[1] / p.size[1];
  results.count(k, o, i, j) = real(std::ssize(bin.samples));
  for (const Pair& sample : bin.samples) {
    const double e = grad_output(k, o, i, j) / bin.divisor;
    for (const Reading& y : readings(p, sample[0], p.input.size(2))) {
      for (const Reading& x : readings(p, sample[1], p.input.size(3))) {
        const double pixel = p.input(n, c, y.pixel, x.pixel);
        results.output(k, o, i, j) += y.share * x.share * pixel / bin.divisor;
        results.grad_input(n, c, y.pixel, x.pixel) += y.share * x.share * e;
        if (!p.offset) continue;
        results.grad_offset(k, pair + 1, part[0], part[1]) +=
            p.offset_scale * bin.extent[0] * e * y.slope * x.share * pixel;
        results.grad_offset(k, pair, part[0], part[1]) +=
            p.offset_scale * bin.extent[1] * e * y.share * x.slope * pixel;
      }
    }
  }
}

}  // namespace

Size Pooling::groups() const {
  if (op == Operator::kPsAlign || op == Operator::kPsPool) return size;
  return op == Operator::kDeformPs ? group_size : Size{1, 1};
}

Results pool(const Pooling& pooling, const Array& grad_output) {
  const Dims shape = pooling.output_shape();
  Results results{Array(shape), Array(shape), Array(pooling.input.shape()),
                  pooling.offset ? Array(pooling.offset->shape()) : Array()};
  for (int64_t k = 0; k < shape[0]; ++k) {
    for (int64_t o = 0; o < shape[1]; ++o) {
      for (int64_t i = 0; i < shape[2]; ++i) {
        for (int64_t j = 0; j < shape[3]; ++j) pool_bin(pooling, grad_output, k, o, i, j, results);
      }
    }
  }
  return results;
}

}  // namespace askew::reference::roi
