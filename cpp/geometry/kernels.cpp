#include "geometry/kernels.h"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/prefetch.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geometry/kernels.cpp"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace askew::HWY_NAMESPACE {
namespace {

using geometry::Bundle;
using geometry::Reach;
using geometry::Visits;

using LaneTag = hn::CappedTag<float, Bundle::kLanes>;
using RankTag = hn::RebindToSigned<LaneTag>;
constexpr auto kStep = static_cast<int>(hn::MaxLanes(LaneTag()));

// For each set of lanes, their numbers. Highway 1.0 would copy a table of its own on every call.
constexpr auto kLanesOfSet = [] {
  FixedArray<FixedArray<uint8_t, kStep>, 1 << kStep> lists{};
  for (int set = 0; set < 1 << kStep; ++set) {
    int count = 0;
    for (int lane = 0; lane < kStep; ++lane) {
      if ((set >> lane & 1) != 0) lists[set][count++] = static_cast<uint8_t>(lane);
    }
  }
  return lists;
}();

// Writes `first` plus the number of each chosen lane, and returns how many. It may write a vector.
HWY_INLINE int32_t list_lanes(hn::Mask<LaneTag> chosen, int32_t first, int32_t* list) {
  const RankTag d;
  FixedArray<uint8_t, 8> set;
  hn::StoreMaskBits(LaneTag(), chosen, set.begin());
  const auto lanes = hn::LoadU(hn::Rebind<uint8_t, RankTag>(), kLanesOfSet[set[0]].begin());
  hn::StoreU(hn::Add(hn::PromoteTo(d, lanes), hn::Set(d, first)), d, list);
  return static_cast<int32_t>(hn::CountTrue(LaneTag(), chosen));
}

HWY_INLINE hn::Mask<LaneTag> meet(const Bundle& bundle, int lane, const Reach& reach, int axis) {
  const LaneTag d;
  return hn::And(hn::Le(hn::Load(d, &bundle.axes[axis].low[lane]), hn::Set(d, reach.high[axis])),
                 hn::Ge(hn::Load(d, &bundle.axes[axis].high[lane]), hn::Set(d, reach.low[axis])));
}

int32_t scan(const Bundle* bundles, int32_t count, const Reach& given, int32_t* found) {
  const Reach reach = given;
  int32_t total = 0;
  for (int32_t i = 0; i < count; ++i) {
    ASKEW_UNROLL
    for (int lane = 0; lane < Bundle::kLanes; lane += kStep) {
      const auto chosen = hn::And(meet(bundles[i], lane, reach, Reach::kX),
                                  meet(bundles[i], lane, reach, Reach::kY));
      total += list_lanes(chosen, i * Bundle::kLanes + lane, found + total);
    }
  }
  return total;
}

int32_t sift(const Bundle* level, const Reach* reaches, bool labelled, const Visits& visits,
             int32_t next, Visits& found) {
  constexpr int32_t kLead = 12;  // Visits whose bundles are on their way from memory.
  const RankTag d;
  const int32_t count = visits.count;
  int32_t total = found.count;
  for (; next < count && total <= Visits::kCapacity - Bundle::kLanes; ++next) {
    const Bundle* const coming = level + visits.places[std::min(next + kLead, count - 1)];
    prefetch<kSizeOf<Bundle>>(reinterpret_cast<const std::byte*>(coming), 0);
    const int32_t place = visits.places[next];
    const Bundle& bundle = level[place];
    const Reach& reach = reaches[visits.ranks[next]];
    const auto rank = hn::Set(d, visits.ranks[next]);
    ASKEW_UNROLL
    for (int lane = 0; lane < Bundle::kLanes; lane += kStep) {
      const auto later = hn::RebindMask(LaneTag(), hn::Gt(hn::Load(d, &bundle.last[lane]), rank));
      auto chosen = hn::And(
          hn::And(meet(bundle, lane, reach, Reach::kX), meet(bundle, lane, reach, Reach::kY)),
          hn::And(meet(bundle, lane, reach, Reach::kSize), later));
      if (labelled) chosen = hn::And(chosen, meet(bundle, lane, reach, Reach::kLabel));
      hn::StoreU(rank, d, &found.ranks[total]);
      total += list_lanes(chosen, place * Bundle::kLanes + lane, &found.places[total]);
    }
  }
  found.count = total;
  return next;
}

// The compiler vectorises the second loop, which lets it share its formulas with the GPU.
template <class Measure>
HWY_FLATTEN void measure(geometry::Pairs<Measure>& pairs) {
  using Shape = typename Measure::Shape;
  using Numbers = geometry::NumbersOf<Shape>;
  constexpr int kCount = sizeof(Shape) / sizeof(double);
  constexpr int kCapacity = geometry::Pairs<Measure>::kCapacity;
  using Planes = FixedArray<FixedArray<double, kCapacity>, kCount>;

  alignas(kCacheLine) FixedArray<Planes, 2> sides;
  const int padded = (pairs.count + 7) & ~7;  // Whole vectors on every target.
  for (int i = 0; i < padded; ++i) {
    const Shape& a = *pairs.first[std::min(i, pairs.count - 1)];
    const Shape& b = *pairs.second[std::min(i, pairs.count - 1)];
    const int side_of_a = geometry::out_of_order(a, b) ? 1 : 0;
    const auto first = std::bit_cast<Numbers>(a);
    const auto second = std::bit_cast<Numbers>(b);
    ASKEW_UNROLL
    for (int k = 0; k < kCount; ++k) {
      sides[side_of_a][k][i] = first[k];
      sides[1 - side_of_a][k][i] = second[k];
    }
  }
  for (int i = 0; i < padded; ++i) {
    Numbers first;
    Numbers second;
    ASKEW_UNROLL
    for (int k = 0; k < kCount; ++k) {
      first[k] = sides[0][k][i];
      second[k] = sides[1][k][i];
    }
    pairs.closeness[i] = Measure::closeness(std::bit_cast<Shape>(first), std::bit_cast<Shape>(second));
  }
}

geometry::Kernels list_kernels() {
  return {&scan,
          &sift,
          {&measure<geometry::BoxIou>, &measure<geometry::QuadIou>, &measure<geometry::ProbIou>}};
}

}  // namespace
}  // namespace askew::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace askew::geometry {

Kernels simd_kernels() { return for_simd_target<Kernels()>(ASKEW_SIMD_VERSIONS(list_kernels))(); }

}  // namespace askew::geometry
#endif
