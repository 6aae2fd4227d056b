// The family's geometry, with a thread for each row.
#include "warp/plan.h"

#include <algorithm>

#include "base/fixed_array.h"
#include "runtime/late_error.cuh"
#include "runtime/launch.cuh"
#include "runtime/queue.h"
#include "warp/forward.h"

namespace askew::warp {
namespace {

using cuda::all_threads;
using cuda::first_thread;

__global__ void plan_warps_kernel(const __grid_constant__ Placements placements, const Images input,
                                  int32_t width, RowPlan* plans) {
  for (int64_t row = first_thread(); row < placements.rows; row += all_threads()) {
    const Placement placement = placements[row];
    plans[row] = {input[placement.image], placement.matrix, placement.image, width,
                  placement.fault};
  }
}

// Some of a call's photos. A kernel's arguments hold 4 KB, and unlike a list in device memory they
// need no copy from the host, which a graph could not capture.
struct PhotoGroup {
  static constexpr int64_t kMaxCount = 48;

  Range indices;
  int64_t total;
  FixedArray<Image, kMaxCount> images;
};

// Each group plans the crops of its own photos. The first also makes every other row blank, so each
// has a harmless plan even if the indices change between launches.
__global__ void plan_crops_kernel(const __grid_constant__ Crops crops,
                                  const __grid_constant__ PhotoGroup group, RowPlan* plans) {
  for (int64_t row = first_thread(); row < crops.rows; row += all_threads()) {
    const int64_t image = crops.image_of(row);
    if (image >= group.indices.begin && image < group.indices.end) {
      const Crop crop = crops[row];
      crops.report(row, crop);
      plans[row] = {group.images[image - group.indices.begin], crop.matrix, image, crop.width,
                    Placement::Fault::kNone};
    } else if (group.indices.begin == 0) {
      const bool known = image >= 0 && image < group.total;
      crops.report(row, Crop{});
      plans[row] = {{}, {}, 0, 0, known ? Placement::Fault::kNone : Placement::Fault::kIndex};
    }
  }
}

// What it takes to word a fault.
struct Faults {
  Table index;
  int64_t images;
  cuda::Raise bad_index;
  cuda::Raise singular;
};

__global__ void find_fault_kernel(const RowPlan* plans, int64_t rows, const Faults faults,
                                  cuda::LateError* error) {
  cuda::with_first_bad_row(
      rows, [&](int64_t row) { return plans[row].fault != Placement::Fault::kNone; },
      [&](int64_t row) {
        const bool by_index = plans[row].fault == Placement::Fault::kIndex;
        cuda::report(error, by_index ? faults.bad_index : faults.singular, row,
                     faults.index.given() ? faults.index.integer(row) : 0, faults.images);
      });
}

__global__ void measure_kernel(const __grid_constant__ Crops crops) {
  for (int64_t row = first_thread(); row < crops.rows; row += all_threads()) {
    crops.report(row, crops[row]);
  }
}

template <class Rows>
__global__ void transform_kernel(const __grid_constant__ Rows transforms) {
  for (int64_t row = first_thread(); row < transforms.rows; row += all_threads()) {
    transforms.solve(row);
  }
}

void raise_matrix_index(int64_t row, int64_t index, int64_t images) {
  reject_index("matrix_index", row, index, images);
}

void raise_image_index(int64_t row, int64_t index, int64_t images) {
  reject_index("image_index", row, index, images);
}

void raise_singular(int64_t row, int64_t /*index*/, int64_t /*images*/) { reject_singular(row); }

}  // namespace

void plan_warps(cudaStream_t stream, const Problem& problem, RowPlan* plans,
                cuda::LateError* error) {
  const Placements& placements = problem.placements;
  if (placements.rows == 0) return;
  cuda::launch_threads(stream, placements.rows, plan_warps_kernel, placements, problem.input,
                       problem.output.first.width, plans);
  if (!placements.index.given() && placements.direction == Direction::kOutputToInput) return;
  cuda::launch_blocks(
      stream, 1, find_fault_kernel, plans, placements.rows,
      Faults{placements.index, placements.images, raise_matrix_index, raise_singular}, error);
}

void plan_crops(cudaStream_t stream, const CropProblem& problem, RowPlan* plans,
                cuda::LateError* error) {
  const Crops& crops = problem.crops;
  const int64_t total = problem.photos.count;
  for (int64_t first = 0; first == 0 || first < total; first += PhotoGroup::kMaxCount) {
    PhotoGroup group{{first, std::min(first + PhotoGroup::kMaxCount, total)}, total, {}};
    for (int64_t i = 0; i < group.indices.size(); ++i) group.images[i] = problem.photos[first + i];
    cuda::launch_threads(stream, crops.rows, plan_crops_kernel, crops, group, plans);
  }
  if (!crops.index.given() && total > 0) return;
  cuda::launch_blocks(stream, 1, find_fault_kernel, plans, crops.rows,
                      Faults{crops.index, total, raise_image_index, nullptr}, error);
}

void measure_on_gpu(Context& context, const Crops& crops) {
  cuda::run(context, 0, [&](cudaStream_t stream, std::byte* /*scratch*/) {
    cuda::launch_threads(stream, crops.rows, measure_kernel, crops);
  });
}

void transform_on_gpu(Context& context, const Transforms& transforms) {
  cuda::run(context, 0, [&](cudaStream_t stream, std::byte* /*scratch*/) {
    cuda::launch_threads(stream, transforms.rows, transform_kernel<Transforms>, transforms);
  });
}

void fit_on_gpu(Context& context, const Similarities& similarities) {
  cuda::run(context, 0, [&](cudaStream_t stream, std::byte* /*scratch*/) {
    cuda::launch_threads(stream, similarities.rows, transform_kernel<Similarities>, similarities);
  });
}

}  // namespace askew::warp
