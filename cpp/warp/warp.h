// Perspective warps and crops: the entry points, which check their arguments and pick a back end.
#pragma once

#include "base/context.h"
#include "base/view.h"
#include "warp/crop_problem.h"
#include "warp/problem.h"

namespace askew::warp {

void forward(Context& context, const Inputs& inputs, const View& output, const Options& options);

void backward(Context& context, const Inputs& inputs, const View* background,
              const Gradients& gradients, const Options& options);

void perspective_transform(Context& context, const View& from_quads, const View& to_quads,
                           const View& matrices, const View* valid);

void similarity_transform(Context& context, const View& from_points, const View& to_points,
                          const View& matrices, const View* valid);

void crop(Context& context, const Photos& photos, const CropTables& tables, const View& output,
          const CropOptions& options);

void measure_crops(Context& context, const CropTables& tables, const CropOptions& options);

}  // namespace askew::warp
