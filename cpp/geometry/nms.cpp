// Suppression on the CPU: ranks the entries, puts them in a tree, and lists those that are not
// struck.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <span>

#include "base/float_mode.h"
#include "base/prefetch.h"
#include "base/scratch.h"
#include "geometry/back_ends.h"
#include "geometry/districts.h"
#include "geometry/kernels.h"
#include "geometry/keyed.h"
#include "geometry/measures.h"
#include "geometry/striker.h"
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
    std::ranges::sort(tied, [&](Keyed a, Keyed b) {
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
    std::ranges::sort(values);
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
    if (entries.labels != nullptr && !entries.reaches[rank].empty()) {
      const int64_t label = entries.labels[rank] = problem.labels.integer(index);
      entries.reaches[rank].traits[Reach::kLabel] = {short_label(label), short_label(label)};
    }
    entries.fates[rank] = Fate::kStanding;
  }
}

template <class Measure, class Shape>
void write_kept(const NmsProblem& problem, const Entries<Shape>& entries,
                Striker<Measure>& striker) {
  int32_t settled = 0;
  int64_t kept = 0;
  for (int32_t rank = 0; rank < entries.count() && kept < problem.max_kept; ++rank) {
    if (rank == settled) settled = striker.advance(rank);
    // The next entry overwrites one that is struck, which saves a branch that is hard to foresee.
    if (kept < problem.capacity)
      problem.indices.at<int64_t>(kept) = entries.ranking[static_cast<size_t>(rank)].index;
    kept += entries.fates[rank] == Fate::kStruck ? 0 : 1;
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
  const int64_t fates = layout.add(count * kSizeOf<Fate>);
  const int64_t bundles = layout.add(Tree::bundles_for(problem.entries) * kSizeOf<Bundle>);

  context.run(layout.bytes(), [&](std::byte* scratch) {
    const auto keys_at = [&](int64_t offset) { return reinterpret_cast<Keyed*>(scratch + offset); };
    const Entries<Shape> entries{
        rank_entries(problem, keys_at(ranking), keys_at(spare)),
        reinterpret_cast<Shape*>(scratch + shapes), reinterpret_cast<Reach*>(scratch + reaches),
        problem.labels.given() ? reinterpret_cast<int64_t*>(scratch + labels) : nullptr,
        reinterpret_cast<Fate*>(scratch + fates)};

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
    Striker<Measure> striker(kernels, measure.bar, entries, tree);
    if (problem.max_kept > ranks / 8) {  // Otherwise the order of rank ends soon enough.
      striker.sweep(list_by_district({entries.reaches, entries.ranking.size()}, keys_at(items),
                                     keys_at(spare)));
    }
    write_kept(problem, entries, striker);
  });
}

}  // namespace

void nms_on_cpu(Context& context, const NmsProblem& problem) {
  const DefaultFloatMode mode;  // Much of the work is on this thread.
  with_measure_of(problem, [&](const auto& measure) { suppress(context, problem, measure); });
}

}  // namespace askew::geometry
