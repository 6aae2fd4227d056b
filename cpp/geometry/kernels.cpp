#include "geometry/kernels.h"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "base/prefetch.h"
#include "base/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geometry/kernels.cpp"
#include <hwy/foreach_target.h>

#include "base/blocks-inl.h"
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

// For each set of a bundle's lanes, their numbers.
constexpr auto kLanesOfSet = [] {
  FixedArray<FixedArray<uint8_t, Bundle::kLanes>, 1 << Bundle::kLanes> lists{};
  for (int set = 0; set < 1 << Bundle::kLanes; ++set) {
    int count = 0;
    for (int lane = 0; lane < Bundle::kLanes; ++lane) {
      if ((set >> lane & 1) != 0) lists[set][count++] = static_cast<uint8_t>(lane);
    }
  }
  return lists;
}();

// The lanes of a bundle that test(first lane of a vector) chooses, a bit for each.
template <class Test>
HWY_INLINE uint8_t set_of(const Test& test) {
  int set = 0;
  ASKEW_UNROLL
  for (int lane = 0; lane < Bundle::kLanes; lane += kStep) {
    FixedArray<uint8_t, 8> bits;
    hn::StoreMaskBits(LaneTag(), test(lane), bits.begin());
    set |= bits[0] << lane;
  }
  return static_cast<uint8_t>(set);
}

HWY_INLINE hn::Mask<LaneTag> meet_in_place(const Bundle& bundle, int lane, const Reach& reach) {
  const LaneTag d;
  const auto on = [&](Reach::Axis axis) HWY_ATTR {
    return hn::And(hn::Le(hn::Load(d, &bundle.low[axis][lane]), hn::Set(d, reach.high[axis])),
                   hn::Ge(hn::Load(d, &bundle.high[axis][lane]), hn::Set(d, reach.low[axis])));
  };
  return hn::And(on(Reach::kX), on(Reach::kY));
}

HWY_INLINE hn::Mask<RankTag> differ_in(Reach::Trait trait, const Bundle& bundle, int lane,
                                       const Reach& reach) {
  const RankTag d;
  const auto ends = hn::Load(d, &bundle.traits[trait][lane]);
  const auto low = hn::And(ends, hn::Set(d, UINT16_MAX));
  const auto high = hn::And(hn::ShiftRight<16>(ends), hn::Set(d, UINT16_MAX));
  return hn::Or(hn::Gt(low, hn::Set(d, reach.traits[trait].high)),
                hn::Lt(high, hn::Set(d, reach.traits[trait].low)));
}

void scan(const Bundle* bundles, int64_t count, const Reach& given, uint8_t* sets) {
  const Reach reach = given;
  for (int64_t i = 0; i < count; ++i) {
    sets[i] = set_of([&](int lane) HWY_ATTR { return meet_in_place(bundles[i], lane, reach); });
  }
}

void sift(const Bundle* level, const Reach* reaches, bool labelled, Visits& visits) {
  constexpr int32_t kLead = 12;  // Visits whose bundles are on their way from memory.
  const RankTag d;
  const int32_t count = visits.count;
  const auto fetch = [&](int32_t visit) HWY_ATTR {
    if (visit >= count) return;
    const auto* const bundle = reinterpret_cast<const std::byte*>(level + visits.places[visit]);
    prefetch<3 * kCacheLine>(bundle, 0);
    if (labelled) prefetch(bundle, 3 * kCacheLine);
  };
  for (int32_t i = 0; i < kLead; ++i) fetch(i);
  for (int32_t i = 0; i < count; ++i) {
    fetch(i + kLead);
    const Bundle& bundle = level[visits.places[i]];
    const Reach& reach = reaches[visits.ranks[i]];
    const auto rank = hn::Set(d, visits.ranks[i]);
    visits.sets[i] = set_of([&](int lane) HWY_ATTR {
      const auto later = hn::Gt(hn::Load(d, &bundle.last[lane]), rank);
      auto fit = hn::AndNot(differ_in(Reach::kSize, bundle, lane, reach), later);
      if (labelled) fit = hn::AndNot(differ_in(Reach::kLabel, bundle, lane, reach), fit);
      return hn::And(meet_in_place(bundle, lane, reach), hn::RebindMask(LaneTag(), fit));
    });
  }
}

// Apart from sift(), whose loads would otherwise wait to learn where these stores go.
int32_t follow(const Visits& visits, int32_t next, Visits& found) {
  const RankTag d;
  const int32_t count = visits.count;
  int32_t total = 0;
  for (; next < count && total <= Visits::kCapacity - Bundle::kLanes; ++next) {
    const uint8_t set = visits.sets[next];
    const auto rank = hn::Set(d, visits.ranks[next]);
    const auto first = hn::Set(d, visits.places[next] * Bundle::kLanes);
    ASKEW_UNROLL
    for (int i = 0; i < Bundle::kLanes; i += kStep) {
      const auto lanes = hn::LoadU(hn::Rebind<uint8_t, RankTag>(), &kLanesOfSet[set][i]);
      hn::StoreU(hn::Add(hn::PromoteTo(d, lanes), first), d, &found.places[total + i]);
      hn::StoreU(rank, d, &found.ranks[total + i]);
    }
    total += std::popcount(set);
  }
  found.count = total;
  return next;
}

// Splits the numbers of `count` shapes, which is a multiple of four, into a plane for each.
template <class Shape, class Planes>
HWY_INLINE void split(const Shape* const* shapes, int count, Planes& planes) {
  constexpr int kCount = sizeof(Shape) / sizeof(double);
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < count; ++i) {
    const auto numbers = std::bit_cast<geometry::NumbersOf<Shape>>(*shapes[i]);
    for (int k = 0; k < kCount; ++k) planes[k][i] = numbers[k];
  }
#else
  const BlockTag<double> d;
  constexpr int kShapes = kBlockLanes<double>;
  for (int i = 0; i < count; i += kShapes) {
    const auto numbers = [&](int j)
                             HWY_ATTR { return reinterpret_cast<const double*>(shapes[i + j]); };
    const FixedArray<const double*, 4> from{
        {numbers(0), numbers(1), numbers(kShapes - 2), numbers(kShapes - 1)}};
    ASKEW_UNROLL
    for (int k = 0; k < kCount; k += 2) {
      const int first = std::min(k, kCount - 2);
      const auto even = load_blocks(d, from[0] + first, from[2] + first);
      const auto odd = load_blocks(d, from[1] + first, from[3] + first);
      if (first == k) hn::Store(hn::InterleaveLower(d, even, odd), d, &planes[k][i]);
      hn::Store(hn::InterleaveUpper(d, even, odd), d, &planes[first + 1][i]);
    }
  }
#endif
}

// The compiler vectorises the last loop, which lets it share its formulas with the GPU.
template <class Measure>
HWY_FLATTEN void measure(geometry::Pairs<Measure>& pairs) {
  using Shape = typename Measure::Shape;
  using Numbers = geometry::NumbersOf<Shape>;
  constexpr int kCount = sizeof(Shape) / sizeof(double);
  constexpr int kCapacity = geometry::Pairs<Measure>::kCapacity;
  using Planes = FixedArray<FixedArray<double, kCapacity>, kCount>;

  const int count = pairs.count;
  for (int i = 0; i < count; ++i) {
    const FixedArray<const Shape*, 2> pair{{pairs.sides[0][i], pairs.sides[1][i]}};
    const int first =
        geometry::out_of_order(*pair[0], *pair[1]) ? 1 : 0;  // An index takes no branch.
    pairs.sides[0][i] = pair[first];
    pairs.sides[1][i] = pair[1 - first];
  }
  const int padded = (count + 7) & ~7;  // Whole vectors on every target.
  alignas(kCacheLine) FixedArray<Planes, 2> sides;
  for (int side = 0; side < 2; ++side) {
    for (int i = count; i < padded; ++i) pairs.sides[side][i] = pairs.sides[side][0];
    split(pairs.sides[side].begin(), padded, sides[side]);
  }
  for (int i = 0; i < padded; ++i) {
    Numbers first;
    Numbers second;
    ASKEW_UNROLL
    for (int k = 0; k < kCount; ++k) {
      first[k] = sides[0][k][i];
      second[k] = sides[1][k][i];
    }
    pairs.closeness[i] =
        Measure::closeness(std::bit_cast<Shape>(first), std::bit_cast<Shape>(second));
  }
}

geometry::Kernels list_kernels() {
  return {&scan,
          &sift,
          &follow,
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
