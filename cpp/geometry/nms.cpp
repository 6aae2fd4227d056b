// Suppression on the CPU. In order of rank, each entry that may suppress looks up its later
// neighbours in a tree, and strikes those that it covers.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <span>

#include "base/float_mode.h"
#include "base/prefetch.h"
#include "base/scratch.h"
#include "geometry/back_ends.h"
#include "geometry/kernels.h"
#include "geometry/keyed.h"
#include "geometry/measures.h"
#include "geometry/tree.h"

namespace askew::geometry {
namespace {

// A key that rises as the score falls.
uint32_t key_of(float score) {
  const auto bits = std::bit_cast<uint32_t>(score + 0.0F);  // -0 becomes 0.
  return bits >> 31 != 0 ? bits : bits ^ 0x7FFF'FFFF;
}

// Lists the entries that have a score, best first.
std::span<Keyed> rank_entries(const NmsProblem& problem, Keyed* list, Keyed* spare) {
  const auto score_of = [&](int32_t index) { return problem.scores.real(index, 0, 0); };
  size_t count = 0;
  for (int32_t index = 0; index < problem.entries; ++index) {
    const double score = score_of(index);
    if (!std::isnan(score)) list[count++] = {key_of(static_cast<float>(score)), index};
  }
  const std::span<Keyed> ranking(list, count);
  sort_by_key(ranking, spare);
  if (problem.dtype == DType::kFloat32) return ranking;
  for_each_run(ranking, 1, [&](std::span<Keyed> tied) {
    std::sort(tied.begin(), tied.end(), [&](Keyed a, Keyed b) {
      const double first = score_of(a.index);
      const double second = score_of(b.index);
      return first != second ? first > second : a.index < b.index;
    });
  });
  return ranking;
}

// A point among the shapes, whatever outliers there are. Measured from there, float32 tells them
// apart even if they are far from the origin.
Point typical_point(const NmsProblem& problem) {
  constexpr int64_t kSamples = 9;
  const auto median = [&](int axis) {
    FixedArray<double, kSamples> values;
    for (int64_t i = 0; i < kSamples; ++i) {
      const int64_t row = i * problem.entries / kSamples;
      const double value = problem.kind == Kind::kBoxes ? problem.shapes.real(row, axis, 0)
                                                        : problem.shapes.real(row, 0, axis);
      values[i] = std::isfinite(value) ? value : 0;
    }
    std::sort(values.begin(), values.end());
    return values[kSamples / 2];
  };
  return problem.entries > 0 ? Point{median(0), median(1)} : Point{};
}

// Small labels are their own, and others seldom share one.
uint16_t short_label(int64_t label) {
  const auto bits = static_cast<uint64_t>(label);
  return static_cast<uint16_t>(bits ^ (bits >> 16) * 0x9E37'79B9'7F4A'7C15 >> 48);
}

const std::byte* address_of(const NmsProblem& problem, int32_t index) {
  return problem.dtype == DType::kFloat32
             ? reinterpret_cast<const std::byte*>(&problem.shapes.at<float>(index))
             : reinterpret_cast<const std::byte*>(&problem.shapes.at<double>(index));
}

// The arrays of a call, each in order of rank.
template <class Shape>
struct Entries {
  std::span<const Keyed> ranking;
  Shape* shapes;
  Reach* reaches;
  int64_t* labels;  // Null if there are none.
  bool* struck;

  int32_t count() const { return static_cast<int32_t>(ranking.size()); }
};

template <class Measure, class Shape>
void prepare(const NmsProblem& problem, const Measure& measure, Point origin,
             const Entries<Shape>& entries, Range ranks) {
  constexpr int64_t kLead = 8;
  const Keyed* const ranking = entries.ranking.data();
  for (int64_t rank = ranks.begin; rank < ranks.end; ++rank) {
    const int32_t coming = ranking[std::min(rank + kLead, ranks.end - 1)].index;
    prefetch(address_of(problem, coming), 0);
    const int32_t index = ranking[rank].index;
    const Shape shape = Shape::read(problem.shapes, index);
    entries.shapes[rank] = shape;
    entries.reaches[rank] = reach_of(measure, shape, origin);
    if (entries.labels != nullptr && !shape.dead()) {
      const int64_t label = entries.labels[rank] = problem.labels.integer(index);
      entries.reaches[rank].traits[Reach::kLabel] = {short_label(label), short_label(label)};
    }
    entries.struck[rank] = false;
  }
}

// Many entries go down the tree together, a level at a time. That takes no branch that depends on
// the data, lets memory be fetched ahead, and ends in batches of pairs for the vector units. The
// pairs stay in the order of their first entry, so the result is that of taking one at a time.
template <class Measure>
class Striker {
 public:
  using Shape = typename Measure::Shape;

  Striker(const Kernels& kernels, double bar, const Entries<Shape>& entries, Tree& tree)
      : kernels_(kernels), bar_(bar), entries_(entries), tree_(tree) {}

  // Strikes what the next few entries from `begin` cover. Returns the rank after them, before which
  // all is settled.
  int32_t advance(int32_t begin) {
    constexpr int32_t kSearchers = 64;
    Visits visits;
    int32_t end = begin;
    for (; end < entries_.count() && visits.count < kSearchers; ++end) {
      visits.ranks[visits.count] = end;
      visits.places[visits.count] = 0;
      visits.count +=
          static_cast<int>(may_strike(end)) & static_cast<int>(!entries_.reaches[end].empty());
    }
    descend(tree_.top(), visits);
    strike();
    return end;
  }

 private:
  bool may_strike(int32_t rank) const { return !Measure::kGreedy || !entries_.struck[rank]; }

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
      if (entries_.labels != nullptr && entries_.labels[rank] != entries_.labels[other]) continue;
      const auto* const shape = reinterpret_cast<const std::byte*>(entries_.shapes + other);
      prefetch(shape, 0);
      prefetch(shape, kSizeOf<Shape> - 1);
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
      entries_.struck[other] = true;
      tree_.empty(slots_[i]);
    }
    pairs_.count = 0;
  }

  const Kernels& kernels_;
  double bar_;
  Entries<Shape> entries_;
  Tree& tree_;
  Pairs<Measure> pairs_;
  FixedArray<int32_t, Pairs<Measure>::kCapacity> ranks_;  // Of each pair's first entry.
  FixedArray<int32_t, Pairs<Measure>::kCapacity> slots_;  // Of its second.
};

template <class Measure, class Shape>
void write_kept(const NmsProblem& problem, const Entries<Shape>& entries,
                Striker<Measure> striker) {
  int32_t settled = 0;
  int64_t kept = 0;
  for (int32_t rank = 0; rank < entries.count() && kept < problem.max_kept; ++rank) {
    if (rank == settled) settled = striker.advance(rank);
    // The next entry overwrites one that is struck, which saves a branch that is hard to foresee.
    if (kept < problem.capacity)
      problem.indices.at<int64_t>(kept) = entries.ranking.data()[rank].index;
    kept += entries.struck[rank] ? 0 : 1;
  }
  for (int64_t i = kept; i < problem.capacity; ++i) problem.indices.at<int64_t>(i) = -1;
  problem.count.at<int64_t>(0) = kept;
}

template <class Measure>
void suppress(Context& context, const NmsProblem& problem, const Measure& measure) {
  using Shape = typename Measure::Shape;
  const Kernels kernels = simd_kernels();
  const Checked count = problem.entries;
  ScratchLayout layout;
  const int64_t ranking = layout.add(count * kSizeOf<Keyed>);
  const int64_t items = layout.add(count * kSizeOf<Keyed>);
  const int64_t spare = layout.add(count * kSizeOf<Keyed>);
  const int64_t shapes = layout.add(count * kSizeOf<Shape>);
  const int64_t reaches = layout.add(count * kSizeOf<Reach>);
  const int64_t labels = layout.add(count * (problem.labels.given() ? kSizeOf<int64_t> : 0));
  const int64_t struck = layout.add(count * kSizeOf<bool>);
  const int64_t bundles = layout.add(Tree::bundles_for(problem.entries) * kSizeOf<Bundle>);

  context.run(layout.bytes(), [&](std::byte* scratch) {
    const auto keys_at = [&](int64_t offset) { return reinterpret_cast<Keyed*>(scratch + offset); };
    const Entries<Shape> entries{
        rank_entries(problem, keys_at(ranking), keys_at(spare)),
        reinterpret_cast<Shape*>(scratch + shapes), reinterpret_cast<Reach*>(scratch + reaches),
        problem.labels.given() ? reinterpret_cast<int64_t*>(scratch + labels) : nullptr,
        reinterpret_cast<bool*>(scratch + struck)};

    constexpr int64_t kTaskRanks = 256;
    const int64_t ranks = entries.count();
    const Point origin = typical_point(problem);
    Executor& executor = context.executor();
    executor.parallel_for(
        ceil_div(ranks, kTaskRanks), executor.workers_for(ranks * 100), [&](int64_t task, int) {
          const int64_t first = task * kTaskRanks;
          prepare(problem, measure, origin, entries, {first, std::min(first + kTaskRanks, ranks)});
        });

    Tree tree({entries.reaches, entries.ranking.size()},
              reinterpret_cast<Bundle*>(scratch + bundles), keys_at(items), keys_at(spare));
    write_kept(problem, entries, Striker<Measure>(kernels, measure.bar, entries, tree));
  });
}

}  // namespace

void nms_on_cpu(Context& context, const NmsProblem& problem) {
  const DefaultFloatMode mode;  // Much of the work is on this thread.
  with_measure_of(problem, [&](const auto& measure) { suppress(context, problem, measure); });
}

}  // namespace askew::geometry
