#include "conv/depthwise_filter.h"

#include <algorithm>

#include "base/copy_matrix.h"
#include "conv/map.h"

namespace askew::conv {
namespace {

constexpr int64_t kMostLanes = kCacheLine / kSizeOf<float>;

}  // namespace

DepthwiseLayout::DepthwiseLayout(const gemm::Filter& filter, DType dtype)
    : row_size(round_up(filter.groups + kMostLanes - 1, kMostLanes)),
      rows(1 + filter.taps()),
      bytes((Checked(row_size) * rows * filter.outputs * real_bytes(dtype)).value()) {}

void pack_depthwise(const gemm::Filter& filter, const View& weight, const View* bias,
                    void* packed) {
  const DepthwiseLayout layout(filter, weight.dtype);
  const Axes& strides = weight.strides;
  with_real_of(weight.dtype, [&]<class Real>(Real /*type*/) {
    auto* rows = static_cast<Real*>(packed);
    std::fill_n(rows, layout.bytes / kSizeOf<Real>, Real{0});
    for (int64_t output = 0; output < filter.outputs; ++output) {
      if (bias != nullptr) {
        const int64_t stride = bias->strides[0];
        read_matrix<Real>({*bias, output * stride, 0, filter.outputs * stride}, {rows, 0, 1}, 1,
                          filter.groups);
      }
      for (int64_t y = 0; y < filter.height; ++y) {
        read_matrix<Real>({weight, output * strides[1] + y * strides[3], strides[4], strides[0]},
                          {rows + (1 + y * filter.width) * layout.row_size, layout.row_size, 1},
                          filter.width, filter.groups);
      }
      rows += layout.rows * layout.row_size;
    }
  });
}

}  // namespace askew::conv
