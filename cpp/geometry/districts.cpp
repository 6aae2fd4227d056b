#include "geometry/districts.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "base/fixed_array.h"

namespace askew::geometry {
namespace {

constexpr size_t kDistrictEntries = 4096;

// Equal parts of an axis, of which the outer two have no end.
struct Division {
  double start;
  double length;
  double parts = 1;

  // Spans most of a sample of the entries, so that outliers do not stretch it.
  static Division along(Reach::Axis axis, std::span<const Reach> reaches) {
    constexpr int64_t kSamples = 64;
    FixedArray<float, kSamples> sample;
    int64_t count = 0;
    for (int64_t i = 0; i < kSamples; ++i) {
      const float low = reaches[static_cast<size_t>(i) * reaches.size() / kSamples].low[axis];
      if (std::isfinite(low)) sample[count++] = low;
    }
    if (count == 0) return {0, 0};
    std::sort(sample.begin(), sample.begin() + count);
    const double start = sample[count / 32];
    return {start, sample[count - 1 - count / 32] - start};
  }

  // It never falls as the coordinate rises.
  uint32_t part_of(double coordinate) const {
    return static_cast<uint32_t>(clamped((coordinate - start) * (parts / length), 0, parts - 1));
  }
};

}  // namespace

std::span<Keyed> list_by_district(std::span<const Reach> reaches, Keyed* list, Keyed* spare) {
  const size_t wanted = reaches.size() / kDistrictEntries;
  if (wanted < 4) return {};
  const auto districts = static_cast<double>(wanted);
  Division x = Division::along(Reach::kX, reaches);
  Division y = Division::along(Reach::kY, reaches);
  x.parts = std::round(clamped(std::sqrt(districts * x.length / y.length), 1, districts));
  y.parts = std::round(districts / x.parts);
  const auto columns = static_cast<uint32_t>(x.parts);
  const auto district_of = [&](const FixedArray<float, 2>& corner) {
    return kOnBorder + 1 + y.part_of(corner[Reach::kY]) * columns + x.part_of(corner[Reach::kX]);
  };

  const std::span<Keyed> items(list, reaches.size());
  for (size_t rank = 0; rank < reaches.size(); ++rank) {
    const uint32_t district = district_of(reaches[rank].low);
    items[rank] = {district == district_of(reaches[rank].high) ? district : kOnBorder,
                   static_cast<int32_t>(rank)};
  }
  sort_by_key(items, spare);
  return items;
}

}  // namespace askew::geometry
