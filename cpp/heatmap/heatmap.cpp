#include "heatmap/heatmap.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <tuple>

#include "base/float_mode.h"
#include "base/scratch.h"
#include "heatmap/judge.h"
#include "heatmap/regions.h"
#include "heatmap/survey.h"

namespace askew::heatmap {
namespace {

// How a call shares out its work and its scratch memory.
struct Plan {
  int workers;
  int64_t room;   // The most candidates that are written.
  int64_t batch;  // The most regions that are judged before the worst are thrown out.
  int64_t survey;
  int64_t regions;
  int64_t judges;
  int64_t candidates;
  int64_t bytes;

  static Plan of(const Problem& problem, int workers) {
    constexpr int64_t kLeastBatch = 1024;
    const Map& map = problem.map;
    Plan plan{};
    plan.workers = workers;
    plan.room = std::min(problem.capacity, problem.options.max_candidates);
    plan.batch = std::max(plan.room, kLeastBatch);
    ScratchLayout layout;
    plan.survey = layout.add(Survey::bytes_for(map));
    plan.regions = layout.add(Regions::bytes_for(map, problem.options.dilate));
    plan.judges = layout.add(workers * Judge::bytes_for(map));
    plan.candidates = layout.add((plan.room + plan.batch) * kSizeOf<Candidate>);
    plan.bytes = layout.bytes();
    return plan;
  }
};

// Calls body(index, worker) for each index below `count`, in a few parts for each worker.
template <class Body>
void share(Executor& executor, int workers, int64_t count, const Body& body) {
  const int64_t parts = std::min<int64_t>(count, 8 * workers);
  executor.parallel_for(parts, workers, [&](int64_t part, int worker) {
    const Range indices = even_part(count, parts, part);
    for (int64_t index = indices.begin; index < indices.end; ++index) body(index, worker);
  });
}

struct Found {
  std::span<Candidate> best;  // In no order.
  int64_t passed;
};

Found find(Executor& executor, const Problem& problem, const Plan& plan, Kernels kernels,
           std::byte* scratch) {
  const Map& map = problem.map;
  const Survey survey(map, kernels, scratch + plan.survey);
  share(executor, plan.workers, map.height,
        [&](int64_t row, int /*worker*/) { survey.scan(row, problem.options.threshold); });
  Regions regions(map, survey, problem.options.dilate, scratch + plan.regions);

  auto* const best = reinterpret_cast<Candidate*>(scratch + plan.candidates);
  int64_t kept = 0;
  int64_t passed = 0;
  for (int64_t taken = plan.batch; taken == plan.batch;) {
    Candidate* const batch = best + kept;
    for (taken = 0; taken < plan.batch; ++taken) {
      const std::optional<int32_t> region = regions.take();
      if (!region) break;
      batch[taken].region = *region;
    }
    share(executor, plan.workers, taken, [&](int64_t index, int worker) {
      const Judge judge(problem, survey, regions,
                        scratch + plan.judges + worker * Judge::bytes_for(map));
      batch[index] = judge(batch[index].region);
    });
    // NOLINTBEGIN(modernize-use-ranges): a subrange does not compile with Clang 14.
    Candidate* const end =
        std::remove_if(batch, batch + taken, [](const Candidate& each) { return !each.passed; });
    passed += end - batch;
    kept = std::min(end - best, plan.room);
    std::nth_element(best, best + kept, end, [](const Candidate& a, const Candidate& b) {
      return a.score != b.score ? a.score > b.score : a.region < b.region;
    });
    // NOLINTEND(modernize-use-ranges)
  }
  return {{best, best + kept}, passed};
}

void sort_for_reading(std::span<Candidate> quads, double line_gap) {
  std::ranges::sort(quads, {}, [](const Candidate& quad) { return quad.corners[0].y; });
  for (size_t begin = 0, end = 1; begin < quads.size(); begin = end++) {
    for (; end < quads.size(); ++end) {
      const double step = quads[end].corners[0].y - quads[end - 1].corners[0].y;
      if (step > 0 && step >= line_gap) break;
    }
    std::ranges::sort(quads.subspan(begin, end - begin), {}, [](const Candidate& quad) {
      return std::tuple(quad.corners[0].x, quad.corners[0].y, quad.region);
    });
  }
}

void write(const Problem& problem, const Found& found) {
  const Candidate blank{};
  for (int64_t row = 0; row < problem.capacity; ++row) {
    const Candidate& quad =
        row < std::ssize(found.best) ? found.best[static_cast<size_t>(row)] : blank;
    for (int i = 0; i < 4; ++i) {
      problem.quads.set_real(row, i, 0, quad.corners[i].x);
      problem.quads.set_real(row, i, 1, quad.corners[i].y);
    }
    problem.scores.set_real(row, 0, 0, quad.score);
  }
  problem.count.at<int64_t>(0) = std::min(found.passed, problem.options.max_candidates);
}

}  // namespace

void to_quads(Context& context, const Tensors& tensors, const Options& options) {
  const DefaultFloatMode mode;
  const Problem problem = Problem::check(tensors, options, context.device());
  const Kernels kernels = simd_kernels(problem.map.dtype);
  Executor& executor = context.executor();
  Plan plan = Plan::of(problem, executor.workers_for(problem.map.height * problem.map.width));
  if (!context.allows(plan.bytes)) plan = Plan::of(problem, 1);
  context.run(plan.bytes, [&](std::byte* scratch) {
    const Found found = find(executor, problem, plan, kernels, scratch);
    sort_for_reading(found.best, problem.options.line_gap);
    write(problem, found);
  });
}

}  // namespace askew::heatmap
