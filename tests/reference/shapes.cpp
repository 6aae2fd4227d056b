#include "reference/shapes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "reference/geometry.h"

namespace askew::reference {
namespace {

using Pixel = std::pair<int64_t, int64_t>;  // Row, column.

constexpr double kTie = 1e-7;

std::set<Pixel> lit_pixels(const Array& heatmap, const HeatmapSettings& settings) {
  const int64_t width = heatmap.size(1);
  std::set<Pixel> lit;
  for (int64_t i = 0; i < heatmap.count(); ++i) {
    for (int k = 0; heatmap[i] > settings.threshold && k < (settings.dilate ? 4 : 1); ++k) {
      const Pixel pixel{i / width + k / 2, i % width + k % 2};
      if (pixel.first < heatmap.size(0) && pixel.second < width) lit.insert(pixel);
    }
  }
  return lit;
}

// Floods the first region out of `lit`, and returns its least rectangle.
Array take_region(std::set<Pixel>& lit) {
  std::vector<Pixel> region{lit.extract(lit.begin()).value()};
  for (size_t i = 0; i < region.size(); ++i) {
    for (int k = 0; k < 9; ++k) {
      const Pixel next{region[i].first + k / 3 - 1, region[i].second + k % 3 - 1};
      if (lit.erase(next) != 0) region.push_back(next);
    }
  }
  // A pixel between two others of its row is no corner of the hull.
  std::ranges::sort(region);
  std::vector<double> points;
  for (size_t i = 0; i < region.size(); ++i) {
    if (i > 0 && i + 1 < region.size() && region[i - 1].first == region[i + 1].first) continue;
    points.push_back(static_cast<double>(region[i].second));
    points.push_back(static_cast<double>(region[i].first));
  }
  if (region.size() == 1) return Array::of({1, 5}, {points[0], points[1], 0, 0, 0});
  const Array box = min_area_rect(Array::of({std::ssize(points) / 2, 2}, points));
  return Array::of({1, 5}, {box.begin(), box.end()});
}

double mean_over(const Array& heatmap, Array quad) {
  for (double& value : quad) value = std::trunc(value + std::copysign(kTie, value));
  std::map<int64_t, std::set<int64_t>> outline;
  for (int64_t i = 0; i < 8; i += 2) {
    const std::pair one{quad[i], quad[i + 1]};
    const std::pair other{quad[(i + 2) % 8], quad[(i + 3) % 8]};
    const auto [x, y] = std::min(one, other);
    const double dx = std::max(one, other).first - x;
    const double dy = std::max(one, other).second - y;
    const double steps = std::max({dx, std::abs(dy), 1.0});
    for (int step = 0; step <= steps; ++step) {
      const double row = y + std::copysign(std::ceil(step * std::abs(dy) / steps - 0.5), dy);
      outline[std::lround(row)].insert(std::lround(x + std::ceil(step * dx / steps - 0.5)));
    }
  }
  double sum = 0;
  double count = 0;
  for (const auto& [row, columns] : outline) {
    for (int64_t column = *columns.begin(); column <= *columns.rbegin(); ++column) {
      if (row < 0 || row >= heatmap.size(0) || column < 0 || column >= heatmap.size(1)) continue;
      const double value = heatmap[row * heatmap.size(1) + column];
      sum += std::isnan(value) ? 0 : value;
      count += 1;
    }
  }
  return sum / count;
}

// The corner that follows the side whose middle is leftmost. In a tie, the box's own first.
int64_t first_corner(const Array& quad) {
  const auto middle = [&](int64_t i) { return quad[2 * i] + quad[(2 * i + 6) % 8]; };
  int64_t first = 0;
  for (int64_t i = 1; i < 4; ++i) first = middle(i) < middle(first) - kTie ? i : first;
  return first;
}

}  // namespace

Array heatmap_to_quads(const Array& heatmap, const HeatmapSettings& settings) {
  std::vector<double> found;
  for (std::set<Pixel> lit = lit_pixels(heatmap, settings); !lit.empty();) {
    Array box = take_region(lit);
    if (std::min(box[2], box[3]) < settings.min_side - kTie) continue;
    const double score = mean_over(heatmap, boxes_to_quads(box));
    const double perimeter = std::max(2 * (box[2] + box[3]), 1.0);
    const double distance = settings.unclip * (box[2] * box[3] / perimeter);
    for (const int i : {0, 1}) {
      box[i] += settings.dilate ? 0 : 0.5;
      box[i + 2] += 2 * distance;
    }
    const bool wide_enough = std::min(box[2], box[3]) >= settings.min_unclipped_side - kTie;
    const bool sure = score >= settings.box_threshold;
    if (!wide_enough || !sure) continue;
    const Array quad = boxes_to_quads(box);
    for (int64_t i = 0; i < 8; ++i) {
      const auto size = static_cast<double>(heatmap.size(i % 2 == 0 ? 1 : 0));
      found.push_back(std::clamp(quad[(2 * first_corner(quad) + i) % 8], 0.0, size));
    }
    found.push_back(score);
  }
  return Array::of({std::ssize(found) / 9, 9}, found);
}

Array map_points(const Array& points, const Array& matrices, double centre) {
  Array mapped(points.shape());
  for (int64_t i = 0; i < points.count(); i += 2) {
    const int64_t first = i / (points.count() / matrices.size(0)) * 9;
    const auto row = [&](int64_t j) {
      return matrices[first + 3 * j] * (points[i] - centre) +
             matrices[first + 3 * j + 1] * (points[i + 1] - centre) + matrices[first + 3 * j + 2];
    };
    mapped[i] = row(0) / row(2) + centre;
    mapped[i + 1] = row(1) / row(2) + centre;
  }
  return mapped;
}

}  // namespace askew::reference
