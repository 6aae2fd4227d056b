#include "roi/schedule.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <new>
#include <tuple>
#include <utility>

#include "base/reals.h"
#include "base/scratch.h"

namespace askew::roi {
namespace {

// A channels-last map has a lane's groups side by side. So many fill half a cache line.
constexpr int64_t kInterleavedGroups = 8;

// A slab is narrowed until its stage is no larger than the first of these, or it is one vector
// wide. If the stage is then still larger than the second, the map is used in place.
constexpr int64_t kGoodStageBytes = int64_t{8} << 20;
constexpr int64_t kMaxStageBytes = int64_t{128} << 20;

// Narrow slabs stay in cache, and wide ones share each stencil among more lanes, which matters more
// where every bin has taps of its own.
int64_t preferred_width(const Problem& problem, bool has_stage) {
  if (!has_stage) return 256;
  return problem.rotated() || problem.offset.given() ? 128 : 64;
}

int64_t block_side(const Axis& axis) {
  return std::min(ceil_div(axis.bins, axis.groups), Block::kMaxSide);
}

// About how many pixels a box reads along one axis, in all its bins.
double taps_along(const Problem& problem, const Axis& axis, const Side& side) {
  if (side.samples == 0) return 0;
  const auto bins = static_cast<double>(axis.bins);
  const double apart = 2 * bins * static_cast<double>(side.samples);
  const double covered = std::min(std::fabs(side.extent), static_cast<double>(axis.pixels));
  if (problem.whole_pixels()) return covered + bins;
  return std::min(apart, (problem.rotated() ? 2 * covered : covered) + 2 * bins);
}

// The same for both axes, from shapes alone: the most if samples are counted, and else those of a
// box that covers an eighth of the map.
double likely_taps(const Problem& problem) {
  const auto along = [&](const Axis& axis) {
    const auto pixels = static_cast<double>(axis.pixels);
    return taps_along(problem, axis,
                      problem.samples > 0 ? Side{0, pixels, problem.samples}
                                          : Side{0, pixels / std::sqrt(8.0), axis.pixels});
  };
  return static_cast<double>(problem.boxes) * along(problem.y) * along(problem.x);
}

}  // namespace

Boxes sort_boxes(const Problem& problem, std::byte* memory) {
  problem.check_batch_indices();
  auto* const boxes = reinterpret_cast<Box*>(memory);
  for (int64_t row = 0; row < problem.boxes; ++row) new (boxes + row) Box(box_of(problem, row));
  // Neighbours find their pixels in cache. With groups it is the output's order that matters more.
  const auto key = [by_place = problem.groups() == 1](const Box& box) {
    constexpr double kBand = 16;
    const Point centre = by_place ? box.centre() : Point{};
    return std::tuple(box.image, std::floor(centre.y / kBand), centre.x, box.row);
  };
  const auto precedes = [&](const Box& a, const Box& b) { return key(a) < key(b); };
  Box* const end = boxes + problem.boxes;
  if (!std::is_sorted(boxes, end, precedes)) std::sort(boxes, end, precedes);
  return {boxes, end};
}

Boxes boxes_of_image(Boxes sorted, int64_t image) {
  const auto first_from = [&](int64_t least) {
    return std::ranges::lower_bound(sorted, least, {}, &Box::image);
  };
  return {first_from(image), first_from(image + 1)};
}

Schedule::Schedule(const Context& context, const Problem& problem, Pass pass, const View& map,
                   int64_t other_bytes)
    : problem_(problem),
      pass_(pass),
      real_bytes_(std::max(size_of(map.dtype), kSizeOf<float>)),
      batch_bins_(std::max(block_side(problem.y) * block_side(problem.x), Batch::kBins)),
      // A 16-bit gradient is summed in float32, and rounded once.
      must_stage_(pass == Pass::kInputGradient && size_of(map.dtype) < real_bytes_) {
  with_real_of(map.dtype, [&]<class Real>(Real /*type*/) {
    vector_lanes_ = Loops<Real>::of(map.dtype).vector_lanes;
  });
  const bool writes = pass == Pass::kInputGradient;
  const bool channels_last = map.strides[1] == 1;
  const bool consecutive = channels_last && problem.groups() == 1;
  const double taps = likely_taps(problem);
  const int64_t images = writes ? problem.images : 1;
  has_stage_ = must_stage_ || (!consecutive && problem.class_size() >= kFewestForVectors &&
                               repays_staging(taps, images));
  group_parts_ = ceil_div(problem.groups(), channels_last && has_stage_ ? kInterleavedGroups : 1);
  const double cycles = (taps + static_cast<double>(writes ? images * problem.pixels() : 0)) *
                        static_cast<double>(problem.outputs + 16) / 4;
  workers_ = context.executor().workers_for(static_cast<int64_t>(std::min(cycles, 0x1p60)));

  // Memory is fitted for one worker first, so that the threads have no say in whether to stage.
  const auto fits = [&](int workers) {
    return context.allows((Checked(workers) * layout_.bytes + other_bytes).value());
  };
  const auto narrow_while = [&](int64_t least, const auto& too_wide) {
    for (int64_t lanes = width_; lanes > least && too_wide();)
      set_width(lanes = ceil_div(lanes, 2));
  };
  set_width(preferred_width(problem, has_stage_));
  // The offsets' gradient is summed slab by slab, so neither a limit nor the threads may change
  // where a class is cut.
  const bool any_width = pass != Pass::kOffsetGradient || bundled();
  narrow_while(vector_lanes_, [&] {
    return stage_size() > kGoodStageBytes / real_bytes_ || (any_width && !fits(1));
  });
  if (stage_size() > kMaxStageBytes / real_bytes_ || !fits(1)) {
    has_stage_ = must_stage_;
    group_parts_ = problem.groups();
    set_width(width_);
  }
  if (any_width) {
    narrow_while(vector_lanes_, [&] { return (Checked(slabs()) * images).value() < workers_; });
  }
  if (writes) {
    const int64_t items = (Checked(slabs()) * images).value();
    workers_ = static_cast<int>(std::clamp<int64_t>(items, 1, workers_));
  }
  while (workers_ > 1 && !fits(workers_)) --workers_;
}

// The ranges of lanes that share no class.
int64_t Schedule::runs() const {
  return bundled() ? ceil_div(problem_.outputs, width_) : problem_.classes;
}

void Schedule::set_width(int64_t lanes) {
  const int64_t size = problem_.class_size();
  if (bundled()) {
    const int64_t most = std::min(problem_.classes, kMaxPlannedBins / batch_bins_);
    width_ = size * std::clamp<int64_t>(lanes / size, 1, most);
  } else {
    const int64_t even = ceil_div(size, ceil_div(size, lanes));
    width_ = std::min(round_up(even, vector_lanes_), size);
  }
  ScratchLayout layout;
  layout.add(kSizeOf<Planner<double>>);
  layout_.tiles = layout.add((pass_ == Pass::kOffsetGradient ? 3 : 1) * tile_size() * real_bytes_);
  layout_.stage = layout.add(Checked(stage_size()) * real_bytes_);
  layout_.bytes = layout.bytes();
}

int64_t Schedule::stage_size() const {
  if (!has_stage_) return 0;
  return (Checked(ceil_div(problem_.groups(), group_parts_)) * problem_.pixels() * pitch()).value();
}

Slab Schedule::slab(int64_t index) const {
  const int64_t size = problem_.class_size();
  const int64_t column = index / depth();
  const int64_t run = column % runs();
  const int64_t first = bundled() ? run * width_ : run * size + index % depth() * width_;
  const int64_t end = std::min(first + width_, bundled() ? problem_.outputs : (run + 1) * size);
  return {.groups = even_part(problem_.groups(), group_parts_, column / runs()),
          .lanes = {first, end},
          .classes = {first / size, ceil_div(end, size)}};
}

int64_t Schedule::box_parts(int64_t pieces) const {
  // With few pieces, their number must be a multiple of the workers' to keep them all busy.
  if (pieces >= 6 * int64_t{workers_}) return 1;
  int64_t parts = 1;
  while (parts * pieces % workers_ != 0 && parts * pieces < 6 * int64_t{workers_}) ++parts;
  return std::min(parts, problem_.boxes);
}

Boxes Schedule::part_of(Boxes boxes, int64_t parts, int64_t index) {
  const Range part = even_part(std::ssize(boxes), parts, index);
  return boxes.subspan(static_cast<size_t>(part.begin), static_cast<size_t>(part.size()));
}

// Staging a pixel's lane costs about what reading it once in place does.
bool Schedule::repays_staging(double taps, int64_t images) const {
  return taps > 0.75 * static_cast<double>(images * problem_.pixels() * problem_.groups());
}

bool Schedule::stages(Boxes boxes) const {
  if (must_stage_ || !has_stage_) return must_stage_;
  double taps = 0;
  int64_t images = 0;
  int64_t last_image = -1;
  for (const Box& box : boxes) {
    taps += taps_along(problem_, problem_.y, box.y) * taps_along(problem_, problem_.x, box.x);
    images += static_cast<int64_t>(std::exchange(last_image, box.image) != box.image);
  }
  return repays_staging(taps, pass_ == Pass::kInputGradient ? problem_.images : images);
}

}  // namespace askew::roi
