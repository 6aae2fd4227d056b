// The heart of suppression on the CPU: each entry that may suppress looks up its later neighbours
// in a tree, and strikes those that it covers.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/fixed_array.h"
#include "base/prefetch.h"
#include "geometry/districts.h"
#include "geometry/kernels.h"
#include "geometry/keyed.h"
#include "geometry/measures.h"
#include "geometry/tree.h"

namespace askew::geometry {

// An entry is doubted if its fate may hang on that of one in another district.
enum class Fate : uint8_t { kStanding, kDoubted, kStruck };

// The arrays of a call, each in order of rank.
template <class Shape>
struct Entries {
  std::span<const Keyed> ranking;
  Shape* shapes;
  Reach* reaches;
  int64_t* labels;  // Null if there are none.
  Fate* fates;

  int32_t count() const { return static_cast<int32_t>(ranking.size()); }
};

// Many entries go down the tree together, a level at a time. That takes few branches that depend on
// the data, lets memory be fetched ahead, and ends in batches of pairs for the vector units. The
// pairs stay in the order of their first entry, so the result is that of taking one at a time.
template <class Measure>
class Striker {
 public:
  using Shape = typename Measure::Shape;

  Striker(const Kernels& kernels, double bar, const Entries<Shape>& entries, Tree& tree)
      : kernels_(kernels), bar_(bar), entries_(entries), tree_(tree) {}

  // Does most of advance()'s work beforehand, a district at a time, so that it stays in cache.
  //
  // Under the greedy rule, entries on a border start as doubted, and a doubted one passes doubt on
  // to what it covers. So one that is standing at its turn is surely kept, and only the doubted are
  // left. Doubt removes nothing from the tree, though, so a pile on a border ends the sweep.
  void sweep(std::span<const Keyed> by_district) {
    if (by_district.empty()) return;
    for (const Keyed entry : by_district) {
      if (!Measure::kGreedy || entry.key != kOnBorder) break;
      entries_.fates[entry.index] = Fate::kDoubted;
    }
    stage_ = Stage::kSweeping;
    for (size_t next = 0; next < by_district.size() && !stalled();) {
      Visits visits;
      for (; next < by_district.size() && visits.count < kSearchers; ++next) {
        fetch(by_district[std::min(next + kSearchers, by_district.size() - 1)].index);
        enlist(visits, by_district[next].index, may_strike(by_district[next].index));
      }
      search(visits);
    }
    stage_ = stalled() ? Stage::kUnswept : Stage::kSwept;
  }

  // Strikes what the next few entries from `begin` cover. Returns the rank after them, before which
  // all is settled.
  int32_t advance(int32_t begin) {
    if (!Measure::kGreedy && stage_ == Stage::kUnswept && stalled()) sweep_backwards(begin);
    Visits visits;
    int32_t end = begin;
    for (; end < entries_.count() && visits.count < kSearchers; ++end) {
      enlist(visits, end,
             stage_ == Stage::kSwept ? entries_.fates[end] == Fate::kDoubted : may_strike(end));
    }
    search(visits);
    return end;
  }

 private:
  enum class Stage { kUnswept, kSweeping, kSwept };

  static constexpr int32_t kSearchers = 64;

  bool stalled() const {
    return idle_pairs_ > int64_t{Measure::kGreedy ? 8 : 64} * entries_.count();
  }

  // Under the one-pass rule any order gives the same result. In that of rank, each of a pile is
  // compared with all of a later pile beside it. Backwards, the later has shrunk to one by then.
  void sweep_backwards(int32_t begin) {
    for (int32_t end = entries_.count(); end > begin;) {
      Visits visits;
      while (end > begin && visits.count < kSearchers) enlist(visits, --end, true);
      search(visits);
    }
    stage_ = Stage::kSwept;
  }

  bool may_strike(int32_t rank) const {
    return !Measure::kGreedy || entries_.fates[rank] != Fate::kStruck;
  }

  bool only_doubts(int32_t rank) const {
    return Measure::kGreedy && stage_ == Stage::kSweeping && entries_.fates[rank] == Fate::kDoubted;
  }

  static void enlist(Visits& visits, int32_t rank, bool wanted) {
    visits.ranks[visits.count] = rank;
    visits.places[visits.count] = 0;
    visits.count += wanted ? 1 : 0;
  }

  void fetch_shape(int32_t rank) const {
    prefetch<kSizeOf<Shape>>(reinterpret_cast<const std::byte*>(entries_.shapes + rank), 0);
  }

  void fetch(int32_t rank) const {
    fetch_shape(rank);
    const auto* const reach = reinterpret_cast<const std::byte*>(entries_.reaches + rank);
    prefetch(reach, 0);
    prefetch(reach, kSizeOf<Reach> - 1);
  }

  void search(Visits& visits) {
    descend(tree_.top(), visits);
    strike();
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the tree.
  void descend(int level, Visits& visits) {
    kernels_.sift(tree_.level(level), entries_.reaches, entries_.labels != nullptr, visits);
    for (int32_t next = 0; next < visits.count;) {
      Visits found;
      next = kernels_.follow(visits, next, found);
      level > 0 ? descend(level - 1, found) : pair_up(found);
    }
  }

  void pair_up(const Visits& found) {
    for (int32_t i = 0; i < found.count; ++i) {
      const int32_t rank = found.ranks[i];
      const int32_t other = tree_.rank_at(found.places[i]);
      if (other < 0 || !may_strike(rank)) continue;
      if (only_doubts(rank)) {
        ++idle_pairs_;
        if (entries_.fates[other] == Fate::kDoubted) continue;
      }
      if (!Measure::kGreedy) idle_pairs_ += entries_.fates[rank] == Fate::kStruck ? 1 : 0;
      if (entries_.labels != nullptr && entries_.labels[rank] != entries_.labels[other]) continue;
      fetch_shape(other);
      ranks_[pairs_.count] = rank;
      slots_[pairs_.count] = found.places[i];
      pairs_.add(entries_.shapes[rank], entries_.shapes[other]);
      if (pairs_.full()) strike();
    }
  }

  void strike() {
    kernels_.measure(pairs_);
    static_assert(Pairs<Measure>::kCapacity <= 64);
    uint64_t covering = 0;
    for (int i = 0; i < pairs_.count; ++i) {
      covering |= static_cast<uint64_t>(pairs_.closeness[i] > bar_) << i;
    }
    for (; covering != 0; covering &= covering - 1) {
      const int i = std::countr_zero(covering);
      const int32_t other = tree_.rank_at(slots_[i]);
      if (other < 0 || !may_strike(ranks_[i])) continue;
      entries_.fates[other] = only_doubts(ranks_[i]) ? Fate::kDoubted : Fate::kStruck;
      if (entries_.fates[other] == Fate::kStruck) tree_.empty(slots_[i]);
    }
    pairs_.count = 0;
  }

  const Kernels& kernels_;
  double bar_;
  Entries<Shape> entries_;
  Tree& tree_;
  Stage stage_ = Stage::kUnswept;
  int64_t idle_pairs_ = 0;  // Those that doubted or struck entries have found.
  Pairs<Measure> pairs_;
  FixedArray<int32_t, Pairs<Measure>::kCapacity> ranks_;  // Of each pair's first entry.
  FixedArray<int32_t, Pairs<Measure>::kCapacity> slots_;  // Of its second.
};

}  // namespace askew::geometry
