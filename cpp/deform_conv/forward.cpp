// Cuts a call into tiles, and shares them and the scratch memory among threads.
#include "deform_conv/forward.h"

#include <algorithm>
#include <cstddef>
#include <new>
#include <numeric>

#include "base/caches.h"
#include "base/memory.h"
#include "base/scratch.h"
#include "conv/depthwise_filter.h"
#include "deform_conv/forward_kernel.h"
#include "gemm/multiply.h"
#include "gemm/pack.h"
#include "gemm/panel.h"
#include "gemm/weights.h"

namespace askew::deform_conv {
namespace {

// The most rows in the panel of a bundle of narrow groups.
constexpr int64_t kNarrowRows = 576;

Method choose_method(const gemm::Filter& filter) {
  if (filter.inputs == 1 && filter.outputs == 1 && filter.section >= 4) return Method::kDepthwise;
  // Wider groups fill the vectors by themselves, and spread the cost of placing thinly enough.
  const bool shares_offsets = filter.inputs <= 16 && filter.section > filter.inputs;
  const bool narrow = shares_offsets || filter.section == 1;
  return narrow && filter.depth() <= kNarrowRows ? Method::kNarrow : Method::kProduct;
}

int64_t packed_bytes(const Recipe& recipe, DType dtype) {
  return recipe.method == Method::kDepthwise ? conv::DepthwiseLayout(recipe.packed, dtype).bytes
                                             : gemm::PackedLayout(recipe.packed, dtype).bytes;
}

void pack(Executor& executor, const Recipe& recipe, const Weights& weights, std::byte* packed) {
  const View weight = gemm::split_groups(*weights.weight, recipe.packed.groups);
  if (recipe.method == Method::kDepthwise) {
    conv::pack_depthwise(recipe.packed, weight, weights.bias, packed);
  } else {
    gemm::pack(executor, recipe.packed, weight, weights.bias, packed);
  }
}

// What every schedule of a call starts from.
struct Call {
  const Problem& problem;
  Recipe recipe;
  DType dtype;
  int64_t weight_bytes;  // To pack in the scratch memory.

  conv::Repacked repacked() const {
    return {problem, recipe.sampled, dtype, conv::Repacked::Rows::kStaggered};
  }

  conv::Tiling cut_tiles(int64_t images, int workers) const {
    const gemm::RegisterTile registers = gemm::register_tile(dtype);
    const bool product = recipe.method == Method::kProduct;
    // A bundle's samples are read again at once, and should still be near.
    const bool bundled = recipe.method == Method::kNarrow && problem.filter.section > 1;
    // A panel takes at most a third of the second-level cache.
    const int64_t unit = std::lcm(registers.rows, registers.columns);
    const int64_t fitting = caches().second / 3 / (gemm::kPanelStride * real_bytes(dtype));
    const int64_t pixels = std::clamp(fitting / unit * unit, unit, kTilePixels);
    return {problem,
            ceil_div(problem.filter.outputs, registers.columns),
            {.most_pixels = bundled ? kTilePixels / 4 : pixels,
             .least_pixels = 24,
             .pixel_unit = product ? registers.rows : registers.columns,
             .most_strips = conv::Multiplier::kMaxTileOutputs / registers.columns,
             .groups = recipe.bundle},
            images,
            workers};
  }
};

// No choice made here changes the order of any sum, so none changes the result.
class Schedule {
 public:
  Schedule(const Call& call, Source source, int workers, int64_t repack_bytes)
      : source_(source),
        images_per_round_(
            source == Source::kRepacked
                ? std::clamp<int64_t>(repack_bytes / call.repacked().image_bytes().value(), 1,
                                      call.problem.images)
                : call.problem.images),
        tiling_(call.cut_tiles(images_per_round_, workers)) {
    const Method method = call.recipe.method;
    const int64_t bytes = real_bytes(call.dtype);
    const int64_t pixels = tiling_.most_pixels();
    const bool narrow = method == Method::kNarrow;
    panel_stride_ = narrow ? conv::spread_stride(pixels, call.dtype) : gemm::kPanelStride;
    const bool one_panel = narrow || call.problem.filter.depth() <= gemm::kPanelDepth;
    const int64_t panel_lines = narrow ? call.recipe.sampled.depth() : pixels;

    ScratchLayout worker;
    worker.add(bytes == kSizeOf<float> ? kSizeOf<SamplePlan<float>> : kSizeOf<SamplePlan<double>>);
    lookahead_at_ = worker.add(kSizeOf<gemm::Lookahead>);
    panel_at_ = worker.add(method == Method::kDepthwise ? 0 : panel_lines * panel_stride_ * bytes);
    run_at_ = worker.add(method == Method::kProduct ? 0 : pixels * kRunStride * bytes);
    sums_at_ = worker.add(method == Method::kDepthwise
                              ? 0
                              : conv::Multiplier::sums_bytes(tiling_, call.dtype, one_panel));
    worker_bytes_ = worker.bytes();

    ScratchLayout all;
    if (source == Source::kRepacked) {
      all.add(call.repacked().bytes(images_per_round_));
    }
    workers_at_ = all.add(tiling_.workers() * worker_bytes_);
    weights_at_ = all.add(call.weight_bytes);
    bytes_ = all.bytes();
  }

  Source source() const { return source_; }
  int64_t images_per_round() const { return images_per_round_; }
  const conv::Tiling& tiling() const { return tiling_; }
  int64_t scratch_bytes() const { return bytes_; }

  static std::byte* repacked(std::byte* scratch) { return scratch; }
  std::byte* weights(std::byte* scratch) const { return scratch + weights_at_; }

  template <class Real>
  Workspace<Real> workspace(std::byte* scratch, int worker) const {
    std::byte* own = scratch + workers_at_ + worker * worker_bytes_;
    return {.plan = new (own) SamplePlan<Real>,
            .lookahead = new (own + lookahead_at_) gemm::Lookahead,
            .panel = reinterpret_cast<Real*>(own + panel_at_),
            .panel_stride = panel_stride_,
            .run = reinterpret_cast<Real*>(own + run_at_),
            .sums = reinterpret_cast<Real*>(own + sums_at_)};
  }

 private:
  Source source_;
  int64_t images_per_round_;
  conv::Tiling tiling_;
  int64_t panel_stride_ = 0;
  // In bytes.
  int64_t lookahead_at_ = 0;
  int64_t panel_at_ = 0;
  int64_t run_at_ = 0;
  int64_t sums_at_ = 0;
  int64_t worker_bytes_ = 0;
  int64_t workers_at_ = 0;
  int64_t weights_at_ = 0;
  int64_t bytes_ = 0;
};

Checked estimate_cycles(const Call& call) {
  constexpr int64_t kCyclesToPlaceSample = 8;
  constexpr int64_t kProductsPerCycle = 16;
  const Problem& problem = call.problem;
  const gemm::Filter& sampled = call.recipe.sampled;
  const int64_t runs = ceil_div(problem.channels(),
                                std::min({sampled.inputs, sampled.section, gemm::Filter::kMaxRun}));
  const Checked per_tap =
      Checked(problem.channels()) * (problem.filter.outputs / kProductsPerCycle + 1) +
      Checked(runs) * kCyclesToPlaceSample;
  return per_tap * sampled.taps() * problem.output_pixels() * problem.images;
}

// The fastest schedule that the context's limit allows, or else the smallest.
Schedule choose_schedule(const Context& context, const Call& call, const conv::Map& input) {
  const InPlace in_place(input, call.recipe.sampled);
  const bool by_vectors = in_place.source == Source::kChannelsLast;
  const int most = context.executor().workers_for(estimate_cycles(call));
  if (in_place.gains_from_copy && !call.problem.is_sparse()) {
    const Schedule best(call, Source::kRepacked, most, most * conv::Repacked::bytes_per_worker());
    if (context.allows(best.scratch_bytes())) return best;
    // One image at a time. Down to a third of the workers, that still beats going without vectors.
    for (int workers = most; workers >= (by_vectors ? most : ceil_div(most, 3)); --workers) {
      const Schedule schedule(call, Source::kRepacked, workers, 0);
      if (context.allows(schedule.scratch_bytes())) return schedule;
    }
  }
  for (int workers = most;; --workers) {
    const Schedule schedule(call, in_place.source, workers, 0);
    if (workers == 1 || context.allows(schedule.scratch_bytes())) return schedule;
  }
}

template <class Real>
void run_rounds(Executor& executor, const Schedule& schedule, conv::Repacked repacked, Pass pass,
                std::byte* scratch) {
  const conv::Tiling& tiling = schedule.tiling();
  pass.repacked = &repacked;
  for (int64_t image = 0; image < pass.problem.images; image += schedule.images_per_round()) {
    const int64_t images = std::min(schedule.images_per_round(), pass.problem.images - image);
    if (pass.source == Source::kRepacked) {
      repacked.fill(executor, pass.input, {image, image + images}, Schedule::repacked(scratch));
    }
    const int64_t first = image * tiling.tiles_per_image();
    const int64_t tiles = images * tiling.tiles_per_image();
    executor.parallel_for(tiles, tiling.workers(), [&](int64_t item, int worker) {
      const Tile next = tiling.tile(first + item + 1);
      compute(pass, tiling.tile(first + item), item + 1 < tiles ? &next : nullptr,
              schedule.workspace<Real>(scratch, worker));
    });
  }
}

}  // namespace

Recipe::Recipe(const gemm::Filter& filter)
    : method(choose_method(filter)),
      sampled(filter),
      packed(filter),
      channels(filter.groups * filter.inputs) {
  if (method == Method::kProduct) return;
  int64_t most = gemm::Filter::kMaxRun / filter.inputs;
  if (method == Method::kNarrow) {
    most = std::min(most, kNarrowRows / filter.depth());
    packed.section = 1;
  }
  bundle = std::clamp<int64_t>(most, 1, filter.groups);
  sampled.groups = ceil_div(filter.groups, bundle);
  sampled.inputs *= bundle;
}

std::shared_ptr<void> pack_on_cpu(Context& context, const Setup& setup, const Weights& weights) {
  const Recipe recipe(setup.filter);
  const auto buffer =
      std::make_shared<HostBuffer>(packed_bytes(recipe, weights.weight->dtype), "weight");
  pack(context.executor(), recipe, weights, buffer->data());
  return {buffer, buffer->data()};
}

void forward_on_cpu(Context& context, const Problem& problem, const Tensors& tensors,
                    const Weights& weights) {
  const Recipe recipe(problem.filter);
  const DType dtype = tensors.input.dtype;
  const bool packs = weights.packed == nullptr;
  const Call call{problem, recipe, dtype, packs ? packed_bytes(recipe, dtype) : 0};
  const conv::Map input(&tensors.input);
  const Schedule schedule = choose_schedule(context, call, input);
  const auto lanes =
      recipe.method == Method::kNarrow ? conv::Lanes::kPixels : conv::Lanes::kOutputs;

  context.run(schedule.scratch_bytes(), [&](std::byte* scratch) {
    if (packs) pack(context.executor(), recipe, weights, schedule.weights(scratch));
    const void* const packed = packs ? schedule.weights(scratch) : weights.packed;
    const Pass pass{{problem, input, conv::Map(&tensors.offset), conv::Map(tensors.mask),
                     schedule.source(), nullptr},
                    recipe,
                    conv::Map(&tensors.output),
                    packed,
                    {recipe.packed, packed, tensors.output, lanes}};
    with_real_of(dtype, [&]<class Real>(Real /*type*/) {
      run_rounds<Real>(context.executor(), schedule, call.repacked(), pass, scratch);
    });
  });
}

}  // namespace askew::deform_conv
