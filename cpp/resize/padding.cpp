#include "resize/padding.h"

#include <cstring>

#include "base/fixed_array.h"
#include "base/repeat_row.h"

namespace askew::resize {

void pad_side(const Problem& problem, const Framing& framing, int64_t side) {
  const warp::Image& tensor = framing.tensor;
  const warp::Region& photo = framing.photo;
  const int32_t bottom = photo.bottom();
  const int32_t right = photo.right();
  const FixedArray<warp::Region, kPaddedSides> sides = {{
      {.top = 0, .left = 0, .height = photo.top, .width = tensor.width},
      {.top = bottom, .left = 0, .height = tensor.height - bottom, .width = tensor.width},
      {.top = photo.top, .left = 0, .height = photo.height, .width = photo.left},
      {.top = photo.top, .left = right, .height = photo.height, .width = tensor.width - right},
  }};
  const warp::Region bare = sides[side];
  if (bare.height == 0 || bare.width == 0) return;

  // Where rows are dense, all but the first are copies.
  const int64_t bytes = size_of(problem.output_type);
  const bool planar = tensor.column_stride == bytes;
  const bool dense =
      planar || (tensor.group_stride == bytes && tensor.column_stride == problem.channels * bytes);
  with_float_of(problem.output_type, [&]<class T>(T /*type*/) {
    for (int64_t c = 0; c < problem.channels; ++c) {
      const auto value = static_cast<T>(framing.padding(c));
      for (int64_t y = 0; y < (dense ? 1 : bare.height); ++y) {
        for (int64_t x = 0; x < bare.width; ++x) {
          std::memcpy(tensor.at(bare.top + y, bare.left + x, c * tensor.group_stride), &value,
                      sizeof(T));
        }
      }
    }
  });
  if (!dense) return;
  for (int64_t c = 0; c < (planar ? problem.channels : 1); ++c) {
    repeat_row(tensor.at(bare.top, bare.left, c * tensor.group_stride),
               bare.width * tensor.column_stride, tensor.row_stride, bare.height - 1, false);
  }
}

}  // namespace askew::resize
