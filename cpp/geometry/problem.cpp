#include "geometry/problem.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>

#include "base/checks.h"
#include "base/error.h"

namespace askew::geometry {
namespace {

// Returns the number of rows. `rows` is the letter that a message gives it.
int64_t check_list_shape(Kind kind, const Shape& shape, const char* name, char rows) {
  const bool boxes = kind == Kind::kBoxes;
  if (shape != (boxes ? Shape::of(shape[0], kRectNumbers) : Shape::of(shape[0], 4, 2))) {
    reject("%s: expected [%c,%s], got %s", name, rows, boxes ? "5" : "4,2",
           ListText(shape).c_str());
  }
  return shape[0];
}

// The tensors have one real type, which is that of the first, and are on the device.
void check_reals(Views views, Device device) {
  require_device(views, device);
  require_real(*views.begin());
  require_dtype(views, (*views.begin())->dtype);
}

// The first `grid_rank` axes of the view are the grid's.
Cells cells_of(const View& view, int64_t grid_rank) {
  const bool is_map = grid_rank == 3;
  Cells cells{.data = view.data,
              .image_stride = is_map ? view.strides[0] : 0,
              .row_stride = is_map ? view.strides[1] : 0,
              .column_stride = view.strides[grid_rank - 1],
              .packed = true,
              .dense = true};
  if (view.shape.empty()) return cells;
  const bool quads = view.shape.rank == grid_rank + 2;
  const int64_t step = view.strides[grid_rank];
  for (int i = 0; i < (quads ? kQuadNumbers : kRectNumbers); ++i) {
    cells.offsets[i] = quads ? i / 2 * step + i % 2 * view.strides[grid_rank + 1] : i * step;
  }
  const Axes dense = row_major_strides(view.shape);
  for (int64_t axis = 0; axis < view.shape.rank; ++axis) {
    if (view.shape[axis] == 1 || view.strides[axis] == dense[axis]) continue;
    cells.dense = false;
    cells.packed = cells.packed && axis < grid_rank - 1;
  }
  return cells;
}

CornersProblem map_problem(CornersProblem::Job job, const View& rrects, const View& quads) {
  return {.job = job,
          .dtype = rrects.dtype,
          .cells = rrects.shape.elements().value() / kRectNumbers,
          .height = rrects.shape[1],
          .width = rrects.shape[2],
          .cell_size = 0,
          .rects = cells_of(rrects, 3),
          .quads = cells_of(quads, 3),
          .grad_rects = {}};
}

}  // namespace

Shape CornersProblem::map_output_shape(const Shape& rrects) {
  if (rrects != Shape::of(rrects[0], rrects[1], rrects[2], kRectNumbers)) {
    reject("rrects: expected [B,H,W,5], got %s", ListText(rrects).c_str());
  }
  return Shape::of(rrects[0], rrects[1], rrects[2], 4, 2);
}

Shape CornersProblem::list_output_shape(const Shape& boxes) {
  return Shape::of(check_list_shape(Kind::kBoxes, boxes, "boxes", 'K'), 4, 2);
}

CornersProblem CornersProblem::check_map(const View& rrects, double cell_size, const View& quads,
                                         Device device) {
  check_reals({&rrects, &quads}, device);
  require_shape(quads, map_output_shape(rrects.shape));
  require_positive(cell_size, "cell_size");
  require_apart(quads, {&rrects});
  CornersProblem problem = map_problem(Job::kMapToQuads, rrects, quads);
  problem.cell_size = cell_size;
  return problem;
}

CornersProblem CornersProblem::check_gradient(const View& grad_quads, const View& rrects,
                                              const View& grad_rrects, Device device) {
  check_reals({&rrects, &grad_quads, &grad_rrects}, device);
  require_shape(grad_quads, map_output_shape(rrects.shape));
  require_shape(grad_rrects, rrects.shape);
  require_apart(grad_rrects, {&grad_quads, &rrects});
  CornersProblem problem = map_problem(Job::kMapGradient, rrects, grad_quads);
  problem.grad_rects = cells_of(grad_rrects, 3);
  return problem;
}

CornersProblem CornersProblem::check_list(const View& boxes, const View& quads, Device device) {
  check_reals({&boxes, &quads}, device);
  require_shape(quads, list_output_shape(boxes.shape));
  require_apart(quads, {&boxes});
  return {.job = Job::kBoxesToQuads,
          .dtype = boxes.dtype,
          .cells = boxes.shape[0],
          .height = 1,
          .width = boxes.shape[0],
          .cell_size = 0,
          .rects = cells_of(boxes, 1),
          .quads = cells_of(quads, 1),
          .grad_rects = {}};
}

Shape RectProblem::output_shape(const Shape& points, const Shape* offsets) {
  if (points != Shape::of(points[0], 2)) {
    reject("points: expected [P,2], got %s", ListText(points).c_str());
  }
  if (offsets == nullptr) {
    require_filled(points, 0, "points", "[P,2]");
    return Shape::of(kRectNumbers);
  }
  require_rank(*offsets, 1, "offsets", "[S+1]");
  require_filled(*offsets, 0, "offsets", "[S+1]");
  return Shape::of((*offsets)[0] - 1, kRectNumbers);
}

RectProblem RectProblem::check(const View& points, const View* offsets, const View& boxes,
                               Device device) {
  check_reals({&points, &boxes}, device);
  require_device({offsets}, device);
  require_shape(boxes, output_shape(points.shape, offsets != nullptr ? &offsets->shape : nullptr));
  const int64_t sets = offsets != nullptr ? boxes.shape[0] : 1;
  check_index(offsets, sets + 1);
  require_apart(boxes, {&points, offsets});
  View rows = boxes;
  if (offsets == nullptr) {
    rows.shape = Shape::of(1, kRectNumbers);
    rows.strides = {{0, boxes.strides[0]}};
  }
  return {Table(&points), Table(offsets), Table(&rows), points.shape[0], sets};
}

void reject_offset(int64_t row, int64_t offset, int64_t point_count) {
  reject("offsets: expected numbers that never fall, from 0 to %" PRId64
         ", the number of points, got %" PRId64 " in row %" PRId64,
         point_count, offset, row);
}

Shape IouProblem::output_shape(Kind kind, const Shape& a, const Shape& b, bool aligned) {
  const int64_t rows = check_list_shape(kind, a, "a", 'A');
  const int64_t columns = check_list_shape(kind, b, "b", 'B');
  if (!aligned) return Shape::of(rows, columns);
  if (rows != columns) {
    reject("b: expected %s, as it is aligned with a, got %s", ListText(a).c_str(),
           ListText(b).c_str());
  }
  return Shape::of(rows);
}

IouProblem IouProblem::check(Kind kind, const View& a, const View& b, bool aligned,
                             const View& output, Device device) {
  check_reals({&a, &b, &output}, device);
  require_shape(output, output_shape(kind, a.shape, b.shape, aligned));
  require_apart(output, {&a, &b});
  return {.kind = kind,
          .aligned = aligned,
          .dtype = a.dtype,
          .a = Table(&a),
          .b = Table(&b),
          .output = Table(&output),
          .rows = a.shape[0],
          .columns = b.shape[0],
          .has_dense_rows = !aligned && output.strides[1] == 1};
}

NmsProblem NmsProblem::check(const NmsTensors& tensors, const NmsOptions& options, Device device) {
  const auto& [kind, shapes, scores, labels, indices, count] = tensors;
  check_reals({&shapes, &scores}, device);
  require_device({labels, &indices, &count}, device);
  const int64_t entries = check_list_shape(kind, shapes.shape, shapes.name, 'K');
  if (entries > kMaxEntries) {
    reject("%s: expected at most %" PRId64 " rows, got %" PRId64, shapes.name, kMaxEntries,
           entries);
  }
  require_shape(scores, Shape::of(entries));
  check_index(labels, entries);
  require_dtype({&indices}, DType::kInt64);
  require_rank(indices.shape, 1, indices.name, "[capacity]");
  require_count(count);
  require_all_apart({&indices, &count}, {&shapes, &scores, labels});

  const double threshold = options.iou_threshold;
  if (std::isnan(threshold) || threshold < 0 || threshold > 1) {
    reject("iou_threshold: expected a number from 0 to 1, got %g", threshold);
  }
  require_at_least(options.max_kept, -1, "max_kept");
  require_constant(static_cast<int32_t>(options.method), 1, 2, "method", "ASKEW_NMS_METHOD");
  if (kind == Kind::kQuads && options.method != Method::kIou) {
    reject("method: expected ASKEW_NMS_METHOD_IOU for quads, got ASKEW_NMS_METHOD_PROBIOU");
  }
  const int64_t max_kept = options.max_kept < 0 ? entries : std::min(options.max_kept, entries);
  return {.kind = kind,
          .method = options.method,
          .dtype = shapes.dtype,
          .threshold = threshold,
          .shapes = Table(&shapes),
          .scores = Table(&scores),
          .labels = Table(labels),
          .indices = Table(&indices),
          .count = Table(&count),
          .entries = static_cast<int32_t>(entries),
          .max_kept = static_cast<int32_t>(max_kept),
          .capacity = indices.shape[0]};
}

}  // namespace askew::geometry
