// The gradients on the CPU.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/copy.h"
#include "base/float_mode.h"
#include "base/reals.h"
#include "base/scratch.h"
#include "roi/back_ends.h"
#include "roi/schedule.h"
#include "roi/worker.h"

namespace askew::roi {
namespace {

// A worker owns one slab of one image, and takes its boxes in their sorted order.
template <class Real>
void input_gradient(Executor& executor, const Problem& problem, const GradientTensors& tensors,
                    const Schedule& schedule, Boxes boxes, std::byte* memory) {
  Workspaces workspaces(schedule, boxes, memory);
  if (!workspaces.staged()) clear_on_host(executor, *tensors.grad_input);
  const int64_t slabs = schedule.slabs();
  executor.parallel_for(problem.images * slabs, schedule.workers(), [&](int64_t item, int id) {
    const int64_t image = item / slabs;
    const Boxes own = boxes_of_image(boxes, image);
    if (own.empty() && !workspaces.staged()) return;
    const Slab slab = schedule.slab(item % slabs);
    Worker<Real> worker(problem, *tensors.grad_input, tensors.grad_output, slab, workspaces, id);
    worker.open_gradient(image);
    for_each_batch(problem, slab, own, [&](const Batch& batch) { worker.scatter(batch); });
    worker.close_gradient();
  });
}

// In a fixed order that the compiler can vectorise.
template <class Real>
double dot(const Real* a, const Real* b, int64_t count) {
  constexpr int64_t kWays = 8;
  int64_t done = 0;
  double total = 0;
  if (count >= kWays) {
    FixedArray<Real, kWays> sums{};
    for (; done + kWays <= count; done += kWays) {
      for (int64_t way = 0; way < kWays; ++way) sums[way] += a[done + way] * b[done + way];
    }
    for (const Real sum : sums) total += sum;
  }
  for (; done < count; ++done) total += a[done] * b[done];
  return total;
}

// Weighs the slopes of a batch's bins by the output's gradient.
template <class Real>
void add_slopes(Worker<Real>& worker, const Problem& problem, const Slab& slab, const Batch& batch,
                BinSlopes slopes) {
  worker.find_slopes(batch);
  const int64_t lanes = slab.lanes_per_class();
  batch.for_each_bin([&](const Box& box, int64_t i, int64_t j, int64_t bin) {
    for (int64_t kind = 0; kind < slab.classes.size(); ++kind) {
      if (worker.samples(kind, bin) == 0) continue;
      const Real* const gradient = worker.lanes(0, kind, bin);
      Point& sum = slopes.at(problem, box.row, slab.classes.begin + kind, i, j);
      sum.y += dot(gradient, worker.lanes(1, kind, bin), lanes);
      sum.x += dot(gradient, worker.lanes(2, kind, bin), lanes);
    }
  });
}

// A worker owns some bins of some classes, and takes all their lanes in order.
template <class Real>
void sum_slopes(Executor& executor, const Problem& problem, const GradientTensors& tensors,
                const Schedule& schedule, Boxes boxes, std::byte* memory, BinSlopes slopes) {
  std::fill_n(slopes.data, problem.boxes * problem.classes * problem.bins(), Point{});
  Workspaces workspaces(schedule, boxes, memory);
  const int64_t parts = schedule.box_parts(schedule.columns());
  executor.parallel_for(schedule.columns() * parts, schedule.workers(), [&](int64_t item, int id) {
    for (int64_t level = 0; level < schedule.depth(); ++level) {
      const Slab slab = schedule.slab(item / parts * schedule.depth() + level);
      Worker<Real> worker(problem, *tensors.input, tensors.grad_output, slab, workspaces, id);
      for_each_image(Schedule::part_of(boxes, parts, item % parts), [&](Boxes own) {
        worker.open_input(own.front().image);
        for_each_batch(problem, slab, own, [&](const Batch& batch) {
          add_slopes(worker, problem, slab, batch, slopes);
        });
      });
    }
  });
}

void write_offset_gradients(Executor& executor, const Problem& problem, Boxes boxes,
                            BinSlopes slopes, const View& grad_offset) {
  const Table gradient(&grad_offset);
  const int workers = executor.workers_for(grad_offset.shape.elements() * 20);
  executor.parallel_for(problem.boxes, workers, [&](int64_t index, int /*worker*/) {
    const Box& box = boxes[static_cast<size_t>(index)];
    for (int64_t kind = 0; kind < problem.classes; ++kind) {
      for (int64_t row = 0; row < problem.y.parts; ++row) {
        for (int64_t column = 0; column < problem.x.parts; ++column) {
          write_offset_gradient(problem, box, kind, row, column, slopes, gradient);
        }
      }
    }
  });
}

}  // namespace

void backward_on_cpu(Context& context, const Problem& problem, const GradientTensors& tensors) {
  const DefaultFloatMode mode;
  const bool wants_input = tensors.grad_input != nullptr && problem.images > 0;
  const bool wants_offset = tensors.grad_offset != nullptr && problem.boxes > 0;
  ScratchLayout layout;
  layout.add(boxes_bytes(problem));
  const int64_t slopes_at = layout.add(wants_offset ? BinSlopes::bytes(problem) : 0);

  // The two passes take turns with the workers' memory.
  std::optional<Schedule> for_input;
  std::optional<Schedule> for_offset;
  if (wants_input) {
    for_input.emplace(context, problem, Pass::kInputGradient, *tensors.grad_input, layout.bytes());
  }
  if (wants_offset) {
    for_offset.emplace(context, problem, Pass::kOffsetGradient, *tensors.input, layout.bytes());
  }
  const int64_t workers_at = layout.add(std::max(for_input ? for_input->bytes().value() : 0,
                                                 for_offset ? for_offset->bytes().value() : 0));

  context.run(layout.bytes(), [&](std::byte* scratch) {
    Executor& executor = context.executor();
    const Boxes boxes = sort_boxes(problem, scratch);
    with_real_of(tensors.grad_output.dtype, [&]<class Real>(Real /*type*/) {
      std::byte* const memory = scratch + workers_at;
      if (for_input) input_gradient<Real>(executor, problem, tensors, *for_input, boxes, memory);
      if (!for_offset) return;
      const BinSlopes slopes{reinterpret_cast<Point*>(scratch + slopes_at)};
      sum_slopes<Real>(executor, problem, tensors, *for_offset, boxes, memory, slopes);
      write_offset_gradients(executor, problem, boxes, slopes, *tensors.grad_offset);
    });
  });
}

}  // namespace askew::roi
