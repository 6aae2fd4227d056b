// The least-squares turn, scale and shift between sets of points, in float64. Both back ends
// compile this.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/sizes.h"
#include "base/table.h"
#include "geometry/plane.h"
#include "warp/matrix.h"

namespace askew::warp {

// One row's points. They are measured from the first, which keeps the digits of a small set that is
// far from the origin, and gives exact zeros for points that coincide.
class PointSet {
 public:
  // For at least one point.
  ASKEW_HOST_DEVICE PointSet(const Table& table, int64_t row, int64_t count)
      : table_(&table), row_(row), first_(point(0)) {
    double extent = 0;
    for (int64_t i = 1; i < count; ++i) {
      const geometry::Point offset = point(i) - first_;
      mean_ = mean_ + offset;
      extent = geometry::greater(offset.extent(), extent);
    }
    unit_ = geometry::unit_scale(extent);
    mean_ = {mean_.x / static_cast<double>(count), mean_.y / static_cast<double>(count)};
  }

  ASKEW_HOST_DEVICE geometry::Point centroid() const { return first_ + mean_; }

  // What brings the set's size near 1, so that no square overflows or vanishes.
  ASKEW_HOST_DEVICE double unit() const { return unit_; }

  // Times unit().
  ASKEW_HOST_DEVICE geometry::Point centred(int64_t i) const {
    return (point(i) - first_ - mean_) * unit_;
  }

 private:
  ASKEW_HOST_DEVICE geometry::Point point(int64_t i) const {
    return {table_->real(row_, i, 0), table_->real(row_, i, 1)};
  }

  const Table* table_;
  int64_t row_;
  geometry::Point first_;
  geometry::Point mean_{0, 0};
  double unit_ = 1;
};

// The tensors of a similarity_transform call.
struct Similarities {
  Table from_points;
  Table to_points;
  Table matrices;
  Table valid;  // May be absent.
  int64_t rows;
  int64_t points;

  // As complex numbers, centred points go from p to c p, and the best c is sum(conj(p) q) over
  // sum(|p|^2). No such product is a mirror. The matrix is zeros if there is no fit.
  ASKEW_HOST_DEVICE Matrix fit(int64_t row) const {
    constexpr double kLeastCorrelation = 1e-9;
    if (points == 0) return {};
    const PointSet from(from_points, row, points);
    const PointSet to(to_points, row, points);
    double from_spread = 0;
    double to_spread = 0;
    double dots = 0;
    double crosses = 0;
    for (int64_t i = 0; i < points; ++i) {
      const geometry::Point p = from.centred(i);
      const geometry::Point q = to.centred(i);
      from_spread += p.dot(p);
      to_spread += q.dot(q);
      dots += p.dot(q);
      crosses += p.cross(q);
    }
    const double units = from.unit() / to.unit();
    const double a = dots / from_spread * units;
    const double b = crosses / from_spread * units;
    const geometry::Point p = from.centroid();
    const geometry::Point q = to.centroid();
    const Matrix matrix{
        {{a, 0 - b, q.x - (a * p.x - b * p.y), b, a, q.y - (b * p.x + a * p.y), 0, 0, 1}}};
    const bool related = dots * dots + crosses * crosses >
                         kLeastCorrelation * kLeastCorrelation * to_spread * from_spread;
    return related && (a != 0 || b != 0) && matrix.finite() ? matrix : Matrix{};
  }

  ASKEW_HOST_DEVICE void solve(int64_t row) const {
    const Matrix matrix = fit(row);
    matrix.write(matrices, row);
    if (valid.given()) valid.at<uint8_t>(row) = matrix(2, 2) != 0 ? 1 : 0;
  }
};

}  // namespace askew::warp
