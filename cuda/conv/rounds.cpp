#include "conv/rounds.h"

#include "base/views.h"
#include "gemm/device_filter.h"

namespace askew::conv::gpu {
namespace {

int64_t lanes_of(const View& view) { return cuda::kChunkBytes / size_of(view.dtype); }

}  // namespace

int64_t images_per_round(int64_t images, int64_t image_bytes) {
  const int64_t most = std::max<int64_t>(kRoundBytes / image_bytes, 1);
  return ceil_div(images, ceil_div(images, most));
}

View images_of(const View& view, Range images) {
  return view.data != nullptr ? sliced(view, 0, images.begin, images.size()) : view;
}

int64_t image_bytes(const View& view, DType dtype) {
  return (Checked(view.shape[1]) * view.shape[2] * view.shape[3] * size_of(dtype)).value();
}

bool is_chunked(const View& view, int64_t run) {
  const int64_t lanes = lanes_of(view);
  const auto keeps_alignment = [&](int axis) {
    return view.shape[axis] == 1 || view.strides[axis] % lanes == 0;
  };
  return run % lanes == 0 && reinterpret_cast<uintptr_t>(view.data) % cuda::kChunkBytes == 0 &&
         view.strides[1] == 1 && keeps_alignment(0) && keeps_alignment(2) && keeps_alignment(3);
}

int64_t repacking_bytes(const View& view, int64_t run) {
  return run % lanes_of(view) == 0 && !is_chunked(view, run) ? image_bytes(view, view.dtype) : 0;
}

}  // namespace askew::conv::gpu
