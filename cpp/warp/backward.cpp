// Shares the gradients among threads so that no sum's order depends on how many there are.
//
// An input's gradient is summed in bands. A matrix's is summed over regions of a fixed size, and
// those sums are added up in order.
#include "warp/backward.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "base/float_mode.h"
#include "base/scratch.h"
#include "warp/bands.h"
#include "warp/gather.h"
#include "warp/gradient.h"
#include "warp/region.h"
#include "warp/scatter.h"

namespace askew::warp {
namespace {

constexpr int64_t kNoRow = -1;

Checked cycles_of(const BackwardProblem& problem) {
  const Image& output = problem.output.first;
  const int taps = taps_of(problem.interpolation);
  return Checked(problem.channels) * (taps * taps) * output.height * output.width *
         problem.placements.rows;
}

class InputGradient {
 public:
  // It takes scratch memory after whatever `layout` already has.
  InputGradient(const BackwardProblem& problem, int workers, const Context& context,
                ScratchLayout& layout)
      : problem_(problem),
        chains_at_(layout.add(problem.placements.index.given() && problem.grad_input.given()
                                  ? (Checked(problem.placements.images) + problem.placements.rows) *
                                        kSizeOf<int64_t>
                                  : 0)),
        bands_(problem.input_sums(), workers, context, layout) {}

  void run(Executor& executor, std::byte* scratch) const {
    if (bands_.empty()) return;
    const Scatter scatter(problem_.form, problem_.interpolation);
    const Placements& placements = problem_.placements;
    // The first row that reads each image, and after each row the next that reads the same.
    int64_t* first = nullptr;
    int64_t* next = nullptr;
    if (placements.index.given()) {
      first = reinterpret_cast<int64_t*>(scratch + chains_at_);
      next = first + placements.images;
      std::fill_n(first, placements.images, kNoRow);
      for (int64_t row = placements.rows - 1; row >= 0; --row) {
        next[row] = std::exchange(first[placements.image_of(row)], row);
      }
    }
    bands_.sum(executor, scratch, [&](int64_t image, Band& band) {
      const int64_t own = image < placements.rows ? image : kNoRow;
      for (int64_t row = first != nullptr ? first[image] : own; row != kNoRow;
           row = next != nullptr ? next[row] : kNoRow) {
        scatter.add(problem_.picture(row, placements[row]), band);
      }
    });
  }

 private:
  const BackwardProblem& problem_;
  int64_t chains_at_;
  Bands bands_;
};

class MatrixGradient {
 public:
  MatrixGradient(const BackwardProblem& problem, int workers, ScratchLayout& layout)
      : problem_(problem),
        regions_(regions_of(problem.output.first, problem.channels)),
        workers_(workers),
        items_(problem.grad_matrices.given() ? problem.placements.rows * regions_.count() : 0),
        sums_at_(layout.add(Checked(items_) * kSizeOf<Matrix>)) {}

  void run(Executor& executor, std::byte* scratch) const {
    if (items_ == 0) return;
    const Gather gather(problem_.form, problem_.interpolation);
    const Placements& placements = problem_.placements;
    auto* const sums = reinterpret_cast<Matrix*>(scratch + sums_at_);
    std::fill_n(sums, items_, Matrix{});
    const int64_t channels =
        problem_.interpolation == Interpolation::kNearest ? 0 : problem_.channels;
    for (int64_t first = 0; first < channels; first += ChannelBlock::kMaxChannels) {
      const ChannelBlock block = problem_.block(first);
      executor.parallel_for(items_, workers_, [&](int64_t item, int /*worker*/) {
        const int64_t row = item / regions_.count();
        sums[item] = sums[item] + gather.sum(problem_.picture(row, placements[row]),
                                             problem_.background[row], block,
                                             regions_[item % regions_.count()]);
      });
    }
    const DefaultFloatMode mode;
    for (int64_t row = 0; row < placements.rows; ++row) {
      Matrix sum{};
      for (int64_t i = 0; i < regions_.count(); ++i) sum = sum + sums[row * regions_.count() + i];
      given_matrix_gradient(sum, placements[row].matrix, placements.direction)
          .write(problem_.grad_matrices, row);
    }
  }

 private:
  const BackwardProblem& problem_;
  Tiling regions_;
  int workers_;
  int64_t items_;
  int64_t sums_at_;
};

}  // namespace

void backward_on_cpu(Context& context, const BackwardProblem& problem) {
  Executor& executor = context.executor();

  const int workers = executor.workers_for(cycles_of(problem));
  ScratchLayout layout;
  const MatrixGradient matrices(problem, workers, layout);
  const InputGradient input(problem, workers, context, layout);
  context.run(layout.bytes(), [&](std::byte* scratch) {
    problem.check_rows_on_host();
    matrices.run(executor, scratch);
    input.run(executor, scratch);
  });
}

}  // namespace askew::warp
