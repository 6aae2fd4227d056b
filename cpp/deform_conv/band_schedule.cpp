#include "deform_conv/band_schedule.h"

#include <algorithm>
#include <limits>

#include "base/caches.h"
#include "base/scratch.h"
#include "gemm/weights.h"

namespace askew::deform_conv {
namespace {

// A band's input and gradient are written and read again. So much stays in the last-level cache.
int64_t best_band_bytes() { return caches().share() / 2 * 3; }

// The samples between two bands are multiplied by both, and so are a few more that lie among them.
constexpr int64_t kRowsLostToCut = 2;

// With lower bands, more is lost to the cuts than another thread or a warmer cache gains.
constexpr int64_t kLeastRows = 4;
constexpr int64_t kLeastCachedRows = 24;

// Tiles that are surveyed before their bands start.
constexpr int64_t kSurveysPerRound = 4096;

Checked estimate_cycles(const BandPass& pass) {
  constexpr int64_t kCyclesToPlaceSample = 16;
  const Problem& problem = pass.problem;
  const Checked per_tap = Checked(pass.framed_depth) * (problem.filter.outputs / 16 + 1);
  const Checked per_set =
      (per_tap + kCyclesToPlaceSample) * problem.filter.taps() * problem.output_pixels() +
      Checked(pass.framed_depth) * problem.input_pixels();
  return per_set * problem.offset_groups * problem.images;
}

}  // namespace

BandSchedule::BandSchedule(const Executor& executor, const Problem& problem,
                           const Operands& operands, const Gradients& gradients, int64_t budget)
    : pass_(problem, operands, gradients),
      weight_(operands.weight),
      sets_(problem.images * problem.offset_groups) {
  const int64_t height = problem.y.input;
  const int64_t row_bytes = band_bytes(pass_, 1).value() - band_bytes(pass_, 0).value();
  const int64_t best_rows = std::min(
      height, std::max(best_band_bytes() / std::max<int64_t>(row_bytes, 1), kLeastCachedRows));
  for (int workers = executor.workers_for(estimate_cycles(pass_)); workers > 0;
       workers = workers_ - 1) {
    const int64_t least = workers == 1 ? 1 : std::min(kLeastRows, height);
    for (int64_t rows = best_rows; rows >= least; rows = rows * 3 / 4) {
      cut(workers, rows);
      if (bytes_ <= budget) return;
    }
  }
  // A low image may need less without the surveys.
  const int64_t in_rows = bytes_;
  cut(1, height);
  if (bytes_ > in_rows) cut(1, 1);
}

void BandSchedule::cut(int workers, int64_t most_rows) {
  const int64_t height = pass_.problem.y.input;
  const int64_t fewest = ceil_div(height, most_rows);
  // The number of bands with which the last worker finishes soonest.
  int64_t soonest = std::numeric_limits<int64_t>::max();
  for (int64_t bands = fewest; bands <= std::min(fewest + workers - 1, height); ++bands) {
    const Checked turns = ceil_div((Checked(sets_) * bands).value(), workers);
    const Checked time = turns * (ceil_div(height, bands) + (bands > 1 ? kRowsLostToCut : 0));
    if (bands > fewest && time.value() >= soonest) continue;
    soonest = time.value();
    bands_ = bands;
  }
  workers_ = static_cast<int>(std::min<int64_t>(workers, (Checked(sets_) * bands_).value()));
  sets_per_round_ =
      bands_ == 1 ? sets_
                  : std::min(sets_, round_up(ceil_div(kSurveysPerRound, pass_.tiles), workers_));

  ScratchLayout layout;
  layout.add(pass_.slicing.list_bytes());
  weights_at_ = layout.add(pass_.slicing.size() * real_bytes(pass_.dtype));
  surveys_at_ =
      layout.add(Checked(bands_ > 1 ? sets_per_round_ : 0) * pass_.tiles * kSizeOf<Range>);
  worker_bytes_ = band_bytes(pass_, ceil_div(height, bands_)).value();
  workers_at_ = layout.add(Checked(worker_bytes_) * workers_);
  bytes_ = layout.bytes();
}

void BandSchedule::run(Executor& executor, std::byte* scratch) const {
  BandPass pass = pass_;
  const Problem& problem = pass.problem;
  pass.slices = pass.slicing.list(scratch);
  pass.weights = scratch + weights_at_;
  conv::slice_weights(executor, pass.slicing, pass.slices,
                      gemm::split_groups(weight_, problem.filter.groups), scratch + weights_at_);

  auto* const surveys = reinterpret_cast<Range*>(scratch + surveys_at_);
  const auto own = [&](int worker) { return scratch + workers_at_ + worker * worker_bytes_; };
  const int64_t groups = problem.offset_groups;
  for (int64_t first = 0; first < sets_; first += sets_per_round_) {
    const int64_t sets = std::min(sets_per_round_, sets_ - first);
    if (bands_ > 1) {
      executor.parallel_for(sets * pass.tiles, workers_, [&](int64_t item, int worker) {
        const int64_t set = first + item / pass.tiles;
        surveys[item] =
            survey_tile(pass, set / groups, set % groups, item % pass.tiles, own(worker));
      });
    }
    executor.parallel_for(sets * bands_, workers_, [&](int64_t item, int worker) {
      const int64_t set = first + item / bands_;
      const Band band{set / groups, set % groups,
                      even_part(problem.y.input, bands_, item % bands_)};
      compute_band(pass, band, bands_ > 1 ? surveys + item / bands_ * pass.tiles : nullptr,
                   own(worker));
    });
  }
}

}  // namespace askew::deform_conv
