// Cuts a call into tiles, and shares them and the scratch memory among threads.
#include "deform_conv/forward.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <numeric>

#include "base/memory.h"
#include "base/scratch.h"
#include "deform_conv/forward_kernel.h"
#include "gemm/multiply.h"
#include "gemm/pack.h"
#include "gemm/panel.h"
#include "gemm/weights.h"

namespace askew::deform_conv {
namespace {

// Wider layers are sampled once for each so many outputs, which bounds a worker's sums.
constexpr int64_t kMaxTileOutputs = 1024;

// Below this, a tile no longer pays for streaming its weights, and outputs are split instead.
constexpr int64_t kLeastTilePixels = 24;

// Small images are repacked several at a time, up to this much for each worker.
constexpr int64_t kRepackBytesPerWorker = int64_t{512} << 10;

// Input pixels that a worker repacks at a time: long runs to read, and a copy that stays in cache.
constexpr int64_t kRepackPixels = 1024;

// No choice made here changes the order of any sum, so none changes the result.
class Schedule {
 public:
  Schedule(const Problem& problem, const gemm::PackedLayout& layout, Source source, int workers,
           int64_t repack_bytes, bool packs)
      : source_(source),
        workers_(workers),
        groups_(problem.filter.groups),
        strips_(layout.strips),
        pixels_(problem.output_pixels()),
        row_unit_(gemm::register_tile(DType::kFloat32).rows),
        images_per_round_(problem.images) {
    const int64_t image_bytes = problem.channels() * problem.input_pixels() * kSizeOf<float>;
    if (source == Source::kRepacked) {
      images_per_round_ = std::clamp<int64_t>(repack_bytes / image_bytes, 1, problem.images);
    }
    cut_tiles(layout.columns);

    const int64_t rows = ceil_div(ceil_div(pixels_, row_unit_), pixel_parts_) * row_unit_;
    ScratchLayout worker;
    worker.add(kSizeOf<SamplePlan>);
    lookahead_at_ = worker.add(kSizeOf<gemm::Lookahead>);
    panel_at_ = worker.add(rows * gemm::kPanelStride * kSizeOf<float>);
    sums_at_ = worker.add(rows * ceil_div(strips_, strip_parts_) * layout.columns * kSizeOf<float>);
    worker_bytes_ = worker.bytes();

    ScratchLayout call;
    if (source == Source::kRepacked) call.add(images_per_round_ * image_bytes + kCacheLine);
    workers_at_ = call.add(workers_ * worker_bytes_);
    weights_at_ = call.add(packs ? layout.bytes : 0);
    bytes_ = call.bytes();
  }

  Source source() const { return source_; }
  int workers() const { return workers_; }
  int64_t images_per_round() const { return images_per_round_; }
  int64_t tiles_per_image() const { return groups_ * strip_parts_ * pixel_parts_; }
  int64_t scratch_bytes() const { return bytes_; }

  // Groups are innermost, as they may share offsets and cache lines of the output.
  Tile tile(int64_t index) const {
    const int64_t group = index % groups_;
    const int64_t pixel_part = index / groups_ % pixel_parts_;
    const int64_t strip_part = index / groups_ / pixel_parts_ % strip_parts_;
    const Range units = even_part(ceil_div(pixels_, row_unit_), pixel_parts_, pixel_part);
    return {.image = index / tiles_per_image(),
            .group = group,
            .strips = even_part(strips_, strip_parts_, strip_part),
            .pixels = {units.begin * row_unit_, std::min(units.end * row_unit_, pixels_)}};
  }

  static float* repacked(std::byte* scratch) { return reinterpret_cast<float*>(scratch); }
  float* weights(std::byte* scratch) const {
    return reinterpret_cast<float*>(scratch + weights_at_);
  }
  Workspace workspace(std::byte* scratch, int worker) const {
    std::byte* own = scratch + workers_at_ + worker * worker_bytes_;
    return {.plan = new (own) SamplePlan,
            .lookahead = new (own + lookahead_at_) gemm::Lookahead,
            .panel = reinterpret_cast<float*>(own + panel_at_),
            .sums = reinterpret_cast<float*>(own + sums_at_)};
  }

 private:
  // The fewest tiles that fit, then more until every worker has as many as the next.
  void cut_tiles(int64_t columns) {
    pixel_parts_ = ceil_div(pixels_, kTilePixels);
    strip_parts_ = ceil_div(strips_ * columns, kMaxTileOutputs);
    const int64_t sets = images_per_round_ * groups_ * strip_parts_;
    const int64_t even = ceil_div(round_up(sets * pixel_parts_, workers_), sets);
    pixel_parts_ = std::max(pixel_parts_, std::min(even, pixels_ / kLeastTilePixels));
    const int64_t pixel_tiles = images_per_round_ * groups_ * pixel_parts_;
    strip_parts_ = std::clamp(workers_ / pixel_tiles, strip_parts_, strips_);
    workers_ = static_cast<int>(std::min<int64_t>(workers_, pixel_tiles * strip_parts_));
  }

  Source source_;
  int workers_;
  int64_t groups_;
  int64_t strips_;
  int64_t pixels_;
  int64_t row_unit_;
  int64_t images_per_round_;
  int64_t pixel_parts_ = 0;
  int64_t strip_parts_ = 0;
  // In bytes.
  int64_t lookahead_at_ = 0;
  int64_t panel_at_ = 0;
  int64_t sums_at_ = 0;
  int64_t worker_bytes_ = 0;
  int64_t workers_at_ = 0;
  int64_t weights_at_ = 0;
  int64_t bytes_ = 0;
};

Checked estimate_cycles(const Problem& problem, const gemm::PackedLayout& layout) {
  constexpr int64_t kCyclesToPlaceSample = 8;
  const gemm::Filter& filter = problem.filter;
  const int64_t runs = ceil_div(filter.inputs, std::min(filter.section, gemm::Filter::kMaxRun));
  const Checked per_tap =
      Checked(filter.inputs) * (layout.strips + 1) + runs * kCyclesToPlaceSample;
  return per_tap * filter.taps() * filter.groups * problem.output_pixels() * problem.images;
}

// The fastest schedule that the context's limit allows, or else the smallest.
Schedule choose_schedule(const Context& context, const Problem& problem,
                         const gemm::PackedLayout& layout, const Nchw<const float>& input,
                         bool packs) {
  // In the caller's memory, a vector may not run past the end of a run.
  const int64_t shortest_run = std::gcd(problem.filter.inputs, problem.filter.section);
  const bool by_vectors =
      input.channel_stride == 1 && shortest_run % gemm::register_tile(DType::kFloat32).lanes == 0;
  // Short runs that lie far apart use only a few of the cache's sets, and are better repacked.
  const bool scattered =
      shortest_run < gemm::Filter::kMaxRun / 2 && std::abs(input.column_stride) > 2 * shortest_run;
  const int most = context.executor().workers_for(estimate_cycles(problem, layout));
  if ((!by_vectors || scattered) && !problem.is_sparse()) {
    const Schedule best(problem, layout, Source::kRepacked, most, most * kRepackBytesPerWorker,
                        packs);
    if (context.allows(best.scratch_bytes())) return best;
    // One image at a time. Down to a third of the workers, that still beats going without vectors.
    for (int workers = most; workers >= (by_vectors ? most : ceil_div(most, 3)); --workers) {
      const Schedule schedule(problem, layout, Source::kRepacked, workers, 0, packs);
      if (context.allows(schedule.scratch_bytes())) return schedule;
    }
  }
  for (int workers = most;; --workers) {
    const Schedule schedule(problem, layout, by_vectors ? Source::kChannelsLast : Source::kStrided,
                            workers, 0, packs);
    if (workers == 1 || context.allows(schedule.scratch_bytes())) return schedule;
  }
}

void repack(Executor& executor, const ForwardKernels& kernels, const Pass& pass, int64_t images) {
  const int64_t pixels = pass.problem.input_pixels();
  const int64_t floats = images * pass.problem.channels() * pixels;
  const int64_t pieces = ceil_div(pixels, kRepackPixels);
  executor.parallel_for(images * pieces, executor.workers_for(2 * floats), [&](int64_t item, int) {
    const int64_t first = item % pieces * kRepackPixels;
    kernels.repack(pass, pass.first_image + item / pieces,
                   {first, std::min(first + kRepackPixels, pixels)});
  });
  std::fill_n(pass.repacked + floats, kCacheLine / kSizeOf<float>, 0.0F);
}

}  // namespace

std::shared_ptr<void> pack_on_cpu(Context& context, const Setup& setup, const Weights& weights) {
  const auto buffer = std::make_shared<HostBuffer>(
      gemm::PackedLayout(setup.filter, DType::kFloat32).bytes, "weight");
  gemm::pack(context.executor(), setup.filter,
             gemm::split_groups(*weights.weight, setup.filter.groups), weights.bias,
             reinterpret_cast<float*>(buffer->data()));
  return {buffer, buffer->data()};
}

void forward_on_cpu(Context& context, const Problem& problem, const Tensors& tensors,
                    const Weights& weights) {
  const gemm::PackedLayout layout(problem.filter, DType::kFloat32);
  const Nchw<const float> input(&tensors.input);
  const bool packs = weights.packed == nullptr;
  const Schedule schedule = choose_schedule(context, problem, layout, input, packs);
  const ForwardKernels kernels = forward_kernels();
  Executor& executor = context.executor();

  context.run(schedule.scratch_bytes(), [&](std::byte* scratch) {
    if (packs) {
      gemm::pack(executor, problem.filter,
                 gemm::split_groups(*weights.weight, problem.filter.groups), weights.bias,
                 schedule.weights(scratch));
    }
    for (int64_t first = 0; first < problem.images; first += schedule.images_per_round()) {
      const int64_t images = std::min(schedule.images_per_round(), problem.images - first);
      const Pass pass{
          .problem = problem,
          .input = input,
          .offset = Nchw<const float>(&tensors.offset),
          .mask = Nchw<const float>(tensors.mask),
          .output = Nchw<float>(&tensors.output),
          .layout = layout,
          .weights = packs ? schedule.weights(scratch) : static_cast<const float*>(weights.packed),
          .source = schedule.source(),
          .repacked = Schedule::repacked(scratch),
          .first_image = first};
      if (pass.source == Source::kRepacked) repack(executor, kernels, pass, images);
      const int64_t first_tile = first * schedule.tiles_per_image();
      const int64_t tiles = images * schedule.tiles_per_image();
      executor.parallel_for(tiles, schedule.workers(), [&](int64_t item, int worker) {
        const Tile next = schedule.tile(first_tile + item + 1);
        kernels.compute(pass, schedule.tile(first_tile + item), item + 1 < tiles ? &next : nullptr,
                        schedule.workspace(scratch, worker));
      });
    }
  });
}

}  // namespace askew::deform_conv
