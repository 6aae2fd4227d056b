#include "warp/warp.h"

#include "base/checks.h"
#include "base/repeated_table.h"
#include "warp/backward.h"
#include "warp/forward.h"
#include "warp/quad.h"
#include "warp/similarity.h"

namespace askew::warp {

void forward(Context& context, const Inputs& inputs, const View& output, const Options& options) {
  const Problem problem = Problem::check(inputs, output, options, context.device());
  if (problem.placements.rows == 0) return;
  (context.device().is_cuda() ? forward_on_gpu : forward_on_cpu)(context, problem);
}

void backward(Context& context, const Inputs& inputs, const View* background,
              const Gradients& gradients, const Options& options) {
  const BackwardProblem problem =
      BackwardProblem::check(inputs, background, gradients, options, context.device());
  (context.device().is_cuda() ? backward_on_gpu : backward_on_cpu)(context, problem);
}

void perspective_transform(Context& context, const View& from_quads, const View& to_quads,
                           const View& matrices, const View* valid) {
  require_device({&from_quads, &to_quads, &matrices, valid}, context.device());
  require_real(&from_quads);
  require_real(&to_quads);
  require_rows_of(from_quads.shape, 4, 2, from_quads.name, "[M,4,2]");
  require_shape(to_quads, from_quads.shape);
  const int64_t rows = from_quads.shape[0];
  check_optional(&matrices, DType::kFloat64, Shape::of(rows, 3, 3));
  check_optional(valid, DType::kBool, Shape::of(rows));
  require_all_apart({&matrices, valid}, {&from_quads, &to_quads});
  if (rows == 0) return;
  const Transforms transforms{Table(&from_quads), Table(&to_quads), Table(&matrices), Table(valid),
                              rows};
  (context.device().is_cuda() ? transform_on_gpu : transform_on_cpu)(context, transforms);
}

void similarity_transform(Context& context, const View& from_points, const View& to_points,
                          const View& matrices, const View* valid) {
  require_device({&from_points, &to_points, &matrices, valid}, context.device());
  require_real(&from_points);
  require_real(&to_points);
  const int64_t rows = from_points.shape[0];
  const int64_t points = from_points.shape[1];
  require_rows_of(from_points.shape, points, 2, from_points.name, "[M,P,2]");
  const bool one_template = to_points.shape.rank == 2;
  require_shape(to_points, one_template ? Shape::of(points, 2) : from_points.shape);
  check_optional(&matrices, DType::kFloat64, Shape::of(rows, 3, 3));
  check_optional(valid, DType::kBool, Shape::of(rows));
  require_all_apart({&matrices, valid}, {&from_points, &to_points});
  if (rows == 0) return;
  const Table targets = one_template ? repeated_table(to_points) : Table(&to_points);
  const Similarities similarities{Table(&from_points), targets, Table(&matrices),
                                  Table(valid),        rows,    points};
  (context.device().is_cuda() ? fit_on_gpu : fit_on_cpu)(context, similarities);
}

void crop(Context& context, const Photos& photos, const CropTables& tables, const View& output,
          const CropOptions& options) {
  const CropProblem problem = CropProblem::check(photos, tables, output, options, context.device());
  if (problem.crops.rows == 0) return;
  (context.device().is_cuda() ? crop_on_gpu : crop_on_cpu)(context, problem);
}

void measure_crops(Context& context, const CropTables& tables, const CropOptions& options) {
  const Crops crops = tables.check(options, context.device());
  if (crops.rows == 0) return;
  (context.device().is_cuda() ? measure_on_gpu : measure_on_cpu)(context, crops);
}

}  // namespace askew::warp
