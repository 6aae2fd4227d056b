// The forward pass on the CPU.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/float_mode.h"
#include "base/reals.h"
#include "base/scratch.h"
#include "roi/back_ends.h"
#include "roi/schedule.h"
#include "roi/worker.h"

namespace askew::roi {
namespace {

// Writes the counts of each class's first channel.
template <class Real>
void write_counts(const Worker<Real>& worker, const Nchw<int32_t>& count, const Slab& slab,
                  const Batch& batch) {
  const int64_t lanes = slab.lanes_per_class();
  batch.for_each_bin([&](const Box& box, int64_t i, int64_t j, int64_t bin) {
    for (int64_t kind = 0; kind < slab.classes.size(); ++kind) {
      *count.at(box.row, slab.lanes.begin + kind * lanes, i, j) = worker.samples(kind, bin);
    }
  });
}

// Copies them to the class's other channels. Doing so box by box writes whole cache lines.
void spread_counts(Executor& executor, const Problem& problem, const Nchw<int32_t>& count) {
  const int64_t size = problem.class_size();
  if (size == 1) return;
  const bool dense = count.column_stride == 1 && count.has_dense_rows(problem.x.bins);
  const auto copy_channel = [&](int64_t row, int64_t from, int64_t to) {
    if (dense) return void(std::copy_n(count.at(row, from), problem.bins(), count.at(row, to)));
    for (int64_t i = 0; i < problem.y.bins; ++i) {
      for (int64_t j = 0; j < problem.x.bins; ++j) {
        *count.at(row, to, i, j) = *count.at(row, from, i, j);
      }
    }
  };
  const int workers = executor.workers_for(problem.output_shape().elements());
  executor.parallel_for(problem.boxes, workers, [&](int64_t row, int /*worker*/) {
    for (int64_t first = 0; first < problem.outputs; first += size) {
      for (int64_t lane = 1; lane < size; ++lane) copy_channel(row, first, first + lane);
    }
  });
}

template <class Real>
void pool(Executor& executor, const Problem& problem, const Tensors& tensors,
          const Schedule& schedule, Boxes boxes, std::byte* memory) {
  Workspaces workspaces(schedule, boxes, memory);
  const int64_t parts = schedule.box_parts(schedule.slabs());
  const Nchw<int32_t> count(tensors.count);
  executor.parallel_for(schedule.slabs() * parts, schedule.workers(), [&](int64_t item, int id) {
    const Slab slab = schedule.slab(item / parts);
    const bool counts = tensors.count != nullptr && slab.lanes.begin % problem.class_size() == 0;
    Worker<Real> worker(problem, tensors.input, tensors.output, slab, workspaces, id);
    for_each_image(Schedule::part_of(boxes, parts, item % parts), [&](Boxes own) {
      worker.open_input(own.front().image);
      for_each_batch(problem, slab, own, [&](const Batch& batch) {
        worker.pool(batch);
        if (counts) write_counts(worker, count, slab, batch);
      });
    });
  });
  if (tensors.count != nullptr) spread_counts(executor, problem, count);
}

}  // namespace

void forward_on_cpu(Context& context, const Problem& problem, const Tensors& tensors) {
  const DefaultFloatMode mode;
  ScratchLayout layout;
  layout.add(boxes_bytes(problem));
  const Schedule schedule(context, problem, Pass::kForward, tensors.input, layout.bytes());
  const int64_t workers_at = layout.add(schedule.bytes());
  context.run(layout.bytes(), [&](std::byte* scratch) {
    const Boxes boxes = sort_boxes(problem, scratch);
    with_real_of(tensors.input.dtype, [&]<class Real>(Real /*type*/) {
      pool<Real>(context.executor(), problem, tensors, schedule, boxes, scratch + workers_at);
    });
  });
}

}  // namespace askew::roi
