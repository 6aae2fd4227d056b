#include "mapping/mapping.h"

#include <algorithm>
#include <cinttypes>
#include <cstddef>

#include "base/checks.h"
#include "base/error.h"
#include "base/repeated_table.h"
#include "mapping/formulas.h"

namespace askew::mapping {
namespace {

void check_shape(Kind kind, const View& shapes) {
  const Shape& shape = shapes.shape;
  if (kind == Kind::kQuads) return require_rows_of(shape, 4, 2, shapes.name, "[K,4,2]");
  const bool fits = kind == Kind::kBoxes ? shape == Shape::of(shape[0], 5)
                                         : shape == Shape::of(shape[0], 2) ||
                                               shape == Shape::of(shape[0], shape[1], 2);
  if (fits) return;
  reject("%s: expected %s, got %s", shapes.name,
         kind == Kind::kBoxes ? "[K,5]" : "[K,2] or [K,P,2]", ListText(shape).c_str());
}

// A list of points gets a middle axis.
Table table_of(Kind kind, View view) {
  if (kind == Kind::kPoints && view.shape.rank == 2) {
    view.shape = Shape::of(view.shape[0], 1, 2);
    view.strides = {{view.strides[0], 0, view.strides[1]}};
  }
  return Table(&view);
}

Mapping check(Kind kind, const View& shapes, const View& matrices, const Options& options,
              const View& output, Device device) {
  require_device({&shapes, &matrices, &output}, device);
  require_real(&shapes);
  require_real(&matrices);
  check_shape(kind, shapes);
  const int64_t rows = shapes.shape[0];
  const bool one_matrix = matrices.shape == Shape::of(3, 3) || matrices.shape == Shape::of(1, 3, 3);
  if (!one_matrix && matrices.shape != Shape::of(rows, 3, 3)) {
    reject("matrices: expected [3,3], [1,3,3] or [%" PRId64 ",3,3], got %s", rows,
           ListText(matrices.shape).c_str());
  }
  check_optional(&output, shapes.dtype, shapes.shape);
  require_apart(output, {&shapes, &matrices});
  const int64_t row_items = shapes.shape.rank == 3 ? shapes.shape[1] : 1;
  return {.shapes = table_of(kind, shapes),
          .matrices = one_matrix ? repeated_table(matrices) : Table(&matrices),
          .output = table_of(kind, output),
          .items = rows * row_items,
          .row_items = row_items,
          .centre = options.on_edges || kind != Kind::kPoints ? 0.5 : 0,
          .boxes = kind == Kind::kBoxes,
          .inverse = options.inverse,
          .one_matrix = one_matrix};
}

// The mapping is a copy, which no store to the output can change.
void map_part(const Mapping mapping, Range items) {
  int64_t row = items.begin / mapping.row_items;
  int64_t index = items.begin % mapping.row_items;
  warp::Matrix matrix = mapping.matrix(row);
  for (int64_t item = items.begin; item < items.end; ++item, ++index) {
    if (index == mapping.row_items) {
      index = 0;
      ++row;
      if (!mapping.one_matrix) matrix = mapping.matrix(row);
    }
    mapping.move(matrix, row, index);
  }
}

void map_on_cpu(Context& context, const Mapping& mapping) {
  context.run(0, [&](std::byte* /*scratch*/) {
    Executor& executor = context.executor();
    const int workers = executor.workers_for(Checked(mapping.items) * (mapping.boxes ? 200 : 10));
    const int64_t parts = std::min<int64_t>(mapping.items, 4 * workers);
    executor.parallel_for(parts, workers, [&](int64_t part, int /*worker*/) {
      map_part(mapping, even_part(mapping.items, parts, part));
    });
  });
}

}  // namespace

void map(Context& context, Kind kind, const View& shapes, const View& matrices,
         const Options& options, const View& output) {
  const Mapping mapping = check(kind, shapes, matrices, options, output, context.device());
  if (mapping.items == 0) return;
  (context.device().is_cuda() ? map_on_gpu : map_on_cpu)(context, mapping);
}

}  // namespace askew::mapping
