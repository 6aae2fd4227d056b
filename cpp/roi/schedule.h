// How the CPU cuts a pass into work.
//
// The unit is a slab: a few dozen output channels of a few groups. A worker takes all the boxes of
// an image through one slab, which so stays in its cache. Workers share no sum, and no lane's sum
// depends on the lanes beside it, so the results do not depend on the number of threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/context.h"
#include "base/sizes.h"
#include "roi/box.h"
#include "roi/planner.h"
#include "roi/problem.h"

namespace askew::roi {

struct Slab {
  Range groups;
  Range lanes;    // Output channels: some of one class, or all of several.
  Range classes;  // Those that they belong to.

  int64_t lanes_per_class() const { return lanes.size() / classes.size(); }
};

// Calls visit(batch) for the bins of some boxes in a slab's groups.
template <class Visit>
void for_each_batch(const Problem& problem, const Slab& slab, Boxes boxes, const Visit& visit) {
  constexpr int64_t kSide = Block::kMaxSide;
  for (int64_t group = slab.groups.begin; group < slab.groups.end; ++group) {
    const Range rows = problem.y.bins_in_group(group / problem.x.groups);
    const Range columns = problem.x.bins_in_group(group % problem.x.groups);
    for (int64_t i = rows.begin; i < rows.end; i += kSide) {
      for (int64_t j = columns.begin; j < columns.end; j += kSide) {
        const Block block{
            group, {i, std::min(i + kSide, rows.end)}, {j, std::min(j + kSide, columns.end)}};
        const auto most = static_cast<size_t>(std::max<int64_t>(Batch::kBins / block.bins(), 1));
        for (size_t first = 0; first < boxes.size(); first += most) {
          const size_t left = boxes.size() - first;
          visit(Batch{block, boxes.subspan(first, std::min(most, left)),
                      &boxes[most < left ? first + most : 0]});
        }
      }
    }
  }
}

// Places every box in `memory`, sorted by image, and then in an order that suits the cache. Throws
// for a bad batch index.
Boxes sort_boxes(const Problem& problem, std::byte* memory);

Boxes boxes_of_image(Boxes sorted, int64_t image);

// Calls visit(boxes) for each image that has any.
template <class Visit>
void for_each_image(Boxes sorted, const Visit& visit) {
  while (!sorted.empty()) {
    const Boxes own = boxes_of_image(sorted, sorted.front().image);
    visit(own);
    sorted = sorted.subspan(own.size());
  }
}

// Where the parts of a worker's memory start, in bytes. The planner is first.
struct WorkerLayout {
  int64_t tiles;
  int64_t stage;
  int64_t bytes;
};

class Schedule {
 public:
  // `map` is the input or its gradient. The call needs `other_bytes` of scratch memory besides.
  Schedule(const Context& context, const Problem& problem, Pass pass, const View& map,
           int64_t other_bytes);

  Pass pass() const { return pass_; }
  int workers() const { return workers_; }
  Checked bytes() const { return Checked(workers_) * layout_.bytes; }
  const WorkerLayout& layout() const { return layout_; }

  // The slabs of one column differ only in their lanes, and belong to the same classes.
  int64_t columns() const { return group_parts_ * runs(); }
  int64_t depth() const { return bundled() ? 1 : ceil_div(problem_.class_size(), width_); }
  int64_t slabs() const { return columns() * depth(); }
  Slab slab(int64_t index) const;

  // A pass that only reads the map may also cut the boxes, so that each worker has some `pieces`.
  int64_t box_parts(int64_t pieces) const;
  static Boxes part_of(Boxes boxes, int64_t parts, int64_t index);

  // Whether to copy each slab to a stage, where its lanes are consecutive. Sparse boxes do not
  // repay that, and are served in place.
  bool stages(Boxes boxes) const;

  // The elements from one pixel of the stage to the next, or from one bin of a tile.
  int64_t pitch() const { return round_up(width_, vector_lanes_); }
  int64_t tile_size() const { return pitch() * batch_bins_; }
  int64_t stage_size() const;

  // Whether some lanes only fill a vector.
  bool pads() const { return problem_.class_size() % vector_lanes_ != 0; }

 private:
  // Classes too small for vectors are bundled, several to a slab.
  bool bundled() const { return problem_.has_small_classes(); }
  int64_t runs() const;
  bool repays_staging(double taps, int64_t images) const;
  void set_width(int64_t lanes);

  const Problem& problem_;
  Pass pass_;
  int64_t real_bytes_;
  int64_t vector_lanes_ = 1;
  int64_t batch_bins_;
  bool must_stage_;
  bool has_stage_;
  int64_t group_parts_;
  int64_t width_ = 1;  // The most lanes in a slab.
  int workers_;
  WorkerLayout layout_{};
};

}  // namespace askew::roi
