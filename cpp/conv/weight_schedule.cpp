#include "conv/weight_schedule.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <new>
#include <numeric>
#include <span>

#include "base/scratch.h"
#include "conv/gradient_tile.h"

namespace askew::conv {
namespace {

// With these, there are always about 64 items of 64 columns by 64 outputs for threads to share.
constexpr int64_t kMostPartials = 64;
constexpr int64_t kPartialsBytes = int64_t{1} << 20;

// A partial sum is only worth its memory for so many pixels of one image, or so many images.
constexpr int64_t kLeastSharePixels = 256;
constexpr int64_t kLeastImages = 4;

// Below this, sampling the same patch again for other outputs costs more than it saves.
constexpr int64_t kLeastOutputs = 24;

// From 1 to `most`. Powers of two divide evenly among the usual numbers of threads.
int64_t power_of_two(int64_t wanted, int64_t most) {
  return static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(std::clamp<int64_t>(wanted, 1, most))));
}

Checked estimate_cycles(const Problem& problem, const Slicing& slicing) {
  constexpr int64_t kProductsPerCycle = 16;
  constexpr int64_t kCyclesToPlaceSample = 8;
  const int64_t columns = problem.channels() * problem.filter.taps();
  const Checked per_pixel = Checked(slicing.size().value() / kProductsPerCycle) + columns / 2 +
                            slicing.count() * kCyclesToPlaceSample;
  return per_pixel * problem.output_pixels() * problem.images;
}

}  // namespace

// Adds one round's terms to some slices and outputs of one partial sum.
template <class Real>
class WeightSchedule::Worker {
 public:
  using Tile = GradientTile<Real>;

  Worker(const WeightSchedule& schedule, std::span<const Slice> slices, Range outputs, Real* sums,
         const Repacked* copy, std::byte* scratch)
      : schedule_(schedule),
        slices_(slices),
        outputs_(outputs),
        sums_(sums),
        copy_(copy),
        scratch_(scratch),
        lookahead_(*new (scratch) gemm::Lookahead),
        panel_(reinterpret_cast<Real*>(scratch + schedule.panel_at_)),
        tile_(schedule.slicing_, Tile::Use::kTimesSamples, schedule.capacity_,
              schedule.grad_output_, scratch + schedule.tile_at_) {
    // Spare columns are multiplied too, and subnormal leftovers would be slow.
    std::fill_n(panel_, schedule.capacity_ * PatchSampler::kPanelStride, Real{0});
  }

  void run(int64_t partial, Range images) {
    const int64_t shares = schedule_.shares_;
    const int64_t period = schedule_.partials_ / shares;  // In images.
    const Range share = even_part(schedule_.problem_.output_pixels(), shares, partial % shares);
    const int64_t tiles = std::min(schedule_.tiles_, share.size());
    const auto place = [&](int64_t image, int64_t index) {
      const Range part = even_part(share.size(), tiles, index % tiles);
      return Place{image + index / tiles * period,
                   {share.begin + part.begin, share.begin + part.end}};
    };
    const int64_t wait = (partial / shares + period - images.begin % period) % period;
    for (int64_t image = images.begin + wait; image < images.end; image += period) {
      for (int64_t index = 0; index < tiles; ++index) {
        const Place next = place(image, index + 1);
        add_tile(place(image, index), next.image < images.end ? &next : nullptr);
      }
    }
  }

 private:
  struct Place {
    int64_t image;
    Range pixels;

    Patch patch(const Slice& slice) const { return {image, pixels, slice.taps, slice.run}; }
  };

  void add_tile(const Place& place, const Place* next) {
    tile_.move_to(place.image, place.pixels);
    for (auto slice = slices_.begin(); slice != slices_.end(); ++slice) {
      schedule_.sampler_.sample(place.patch(*slice), copy_, slice != slices_.begin(), panel_,
                                scratch_ + schedule_.sampler_at_);
      lookahead_.clear();
      // Lanewise products are too short to hide anything.
      if (!schedule_.slicing_.lanewise()) expect_after(slice, place, next);
      tile_.times_samples(*slice, {panel_, PatchSampler::kPanelStride, 1}, outputs_, sums_,
                          lookahead_);
    }
  }

  void expect_after(std::span<const Slice>::iterator slice, const Place& place, const Place* next) {
    const bool last = slice + 1 == slices_.end();
    if (last && next == nullptr) return;
    const Slice& coming = last ? slices_.front() : slice[1];
    const Place& where = last ? *next : place;
    const Range outputs = tile_.outputs_of(coming);
    if (last || outputs.begin != tile_.outputs_of(*slice).begin) {
      schedule_.grad_output_.expect(lookahead_, where.image, outputs, where.pixels);
    }
    schedule_.sampler_.expect(lookahead_, where.patch(coming), copy_);
    if (slices_.size() > 1) lookahead_.add(sums_ + coming.offset, coming.size);
  }

  const WeightSchedule& schedule_;
  std::span<const Slice> slices_;
  Range outputs_;
  Real* sums_;
  const Repacked* copy_;
  std::byte* scratch_;
  gemm::Lookahead& lookahead_;
  Real* panel_;
  Tile tile_;
};

WeightSchedule::WeightSchedule(const Executor& executor, const Problem& problem,
                               const PatchSampler& sampler, const View& input,
                               const View& grad_output, int64_t budget)
    : problem_(problem),
      sampler_(sampler),
      input_(&input),
      grad_output_(&grad_output),
      slicing_(problem.filter, input.dtype) {
  const int64_t real = real_bytes(input.dtype);
  const int64_t most = power_of_two(kPartialsBytes / real / slicing_.size().value(), kMostPartials);
  shares_ = power_of_two(problem.output_pixels() / kLeastSharePixels, most);
  partials_ = shares_ * power_of_two(problem.images / kLeastImages, most / shares_);
  const int64_t share_pixels = ceil_div(problem.output_pixels(), shares_);
  tiles_ = ceil_div(share_pixels, PatchSampler::kMaxPixels);
  capacity_ = ceil_div(share_pixels, tiles_);

  ScratchLayout worker;
  worker.add(kSizeOf<gemm::Lookahead>);
  panel_at_ = worker.add(capacity_ * PatchSampler::kPanelStride * real);
  with_real_of(input.dtype, [&]<class Real>(Real /*type*/) {
    using Tile = GradientTile<Real>;
    tile_at_ = worker.add(Tile::bytes(slicing_, Tile::Use::kTimesSamples, capacity_));
  });
  sampler_at_ = worker.add(sampler.worker_bytes());
  worker_bytes_ = worker.bytes();

  const int workers = executor.workers_for(estimate_cycles(problem, slicing_));
  if (sampler.gains_from_copy() && !problem.is_sparse()) {
    const int64_t image_bytes = repacked().image_bytes().value();
    share(workers, std::max<int64_t>(workers * Repacked::bytes_per_worker() / image_bytes, 1));
    // One image at a time. Down to a third of the workers, that still beats going without.
    for (int fewer = workers; bytes_ > budget && 3 * fewer >= workers; --fewer) share(fewer, 1);
    if (bytes_ <= budget) return;
  }
  share(workers, 0);
  while (bytes_ > budget && workers_ > 1) share(workers_ - 1, 0);
}

void WeightSchedule::share(int workers, int64_t copied_images) {
  copies_ = copied_images > 0;
  images_per_round_ = copies_ ? std::min(copied_images, problem_.images) : problem_.images;
  // Every part of the slices reads the output's gradient again, so there are as few as are needed
  // to give each worker the same number of items.
  const int64_t busy = busy_partials(images_per_round_);
  slice_parts_ = std::min(workers / std::gcd<int64_t>(workers, busy), slicing_.count());
  const int64_t most_parts = slicing_.lanewise() ? 1 : problem_.filter.outputs / kLeastOutputs;
  output_parts_ = std::max<int64_t>(std::min(workers / (busy * slice_parts_), most_parts), 1);
  workers_ = static_cast<int>(std::min<int64_t>(workers, busy * slice_parts_ * output_parts_));

  const DType dtype = input_.dtype();
  ScratchLayout layout;
  layout.add(slicing_.list_bytes());
  sums_at_ = layout.add(slicing_.size() * partials_ * real_bytes(dtype));
  copy_at_ = layout.add(copies_ ? repacked().bytes(images_per_round_) : 0);
  workers_at_ = layout.add(Checked(worker_bytes_) * workers_);
  bytes_ = layout.bytes();
}

template <class Real>
void WeightSchedule::sum(Executor& executor, std::span<const Slice> slices,
                         std::byte* scratch) const {
  const int64_t size = slicing_.size().value();
  auto* const sums = reinterpret_cast<Real*>(scratch + sums_at_);
  // Calls visit(elements, how many) on all threads, for pieces of the first partial sum.
  const auto in_pieces = [&](const auto& visit) {
    const int workers = executor.workers_for(size * partials_ / 2);
    executor.parallel_for(workers, workers, [&](int64_t item, int /*worker*/) {
      const Range piece = even_part(size, workers, item);
      visit(sums + piece.begin, piece.size());
    });
  };
  in_pieces([&](Real* first, int64_t count) {
    for (int64_t i = 0; i < partials_; ++i) std::fill_n(first + i * size, count, Real{0});
  });

  Repacked copy = repacked();
  const int64_t parts = slice_parts_ * output_parts_;
  for (int64_t first = 0; first < problem_.images; first += images_per_round_) {
    const Range images{first, std::min(first + images_per_round_, problem_.images)};
    if (copies_) copy.fill(executor, input_, images, scratch + copy_at_);
    const int64_t items = busy_partials(images.size()) * parts;
    executor.parallel_for(items, workers_, [&](int64_t item, int worker) {
      const int64_t partial = (first * shares_ + item / parts) % partials_;
      const Range some = even_part(slicing_.count(), slice_parts_, item % parts / output_parts_);
      const Range outputs = even_part(problem_.filter.outputs, output_parts_, item % output_parts_);
      Worker<Real> adder(*this, {slices.begin() + some.begin, slices.begin() + some.end}, outputs,
                         sums + partial * size, copies_ ? &copy : nullptr,
                         scratch + workers_at_ + worker * worker_bytes_);
      adder.run(partial, images);
    });
  }

  if (partials_ == 1) return;
  in_pieces([&](Real* first, int64_t count) {
    for (int64_t i = 1; i < partials_; ++i) {
      std::transform(first, first + count, first + i * size, first, std::plus());
    }
  });
}

void WeightSchedule::run(Executor& executor, std::byte* scratch, const View& grad_weight,
                         Update update) const {
  const std::span<const Slice> slices = slicing_.list(scratch);
  with_real_of(input_.dtype(),
               [&]<class Real>(Real /*type*/) { sum<Real>(executor, slices, scratch); });
  join_gradient(executor, slicing_, slices, scratch + sums_at_, grad_weight, update);
}

}  // namespace askew::conv
