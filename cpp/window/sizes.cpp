#include "window/sizes.h"

#include <cinttypes>

#include "base/checks.h"
#include "base/error.h"

namespace askew::window {
namespace {

// make(index, name) gives each of the caller's axes.
template <class Make>
Geometry from_axes(const Shape& size, const Make& make) {
  static constexpr PerAxis<const char*> kNames = {{"depth", "height", "width"}};
  check_size(size, "size");
  Geometry geometry{.rank = size.rank, .axes = {}};
  for (int64_t axis = 0; axis < kMaxAxes; ++axis) {
    const int64_t index = axis - (kMaxAxes - size.rank);
    geometry.axes[axis] = index < 0 ? WindowAxis{1, 1, 1, {}} : make(index, kNames[axis]);
  }
  return geometry;
}

}  // namespace

Geometry Geometry::checked(const Shape& size, const Options& options) {
  return from_axes(size, [&](int64_t index, const char* name) {
    return WindowAxis::checked(size[index], options.kernel[index], options.steps[index], name,
                               WindowAxis::kAnySize);
  });
}

Geometry Geometry::transposed(const Shape& size, const Options& options,
                              const int64_t* output_padding) {
  return from_axes(size, [&](int64_t index, const char* name) {
    return WindowAxis::transposed(size[index], options.kernel[index], options.steps[index],
                                  output_padding != nullptr ? output_padding[index] : 0, name,
                                  WindowAxis::kAnySize);
  });
}

Shape Geometry::list(int64_t WindowAxis::* size) const {
  Shape sizes{.rank = rank, .sizes = {}};
  for (int64_t index = 0; index < rank; ++index) sizes.sizes[index] = axis(index).*size;
  return sizes;
}

void check_size(const Shape& size, const char* name) {
  if (size.rank >= 1 && size.rank <= kMaxAxes && !size.empty()) return;
  reject("%s: expected 1 to 3 sizes of at least 1, got %s", name, ListText(size).c_str());
}

Shape weight_shape(int64_t outputs, int64_t inputs, const Shape& kernel, int64_t groups,
                   WeightLayout layout) {
  require_at_least(outputs, 1, "outputs");
  require_at_least(inputs, 1, "inputs");
  check_size(kernel, "kernel");
  require_at_least(groups, 1, "groups");
  if (outputs % groups != 0 || inputs % groups != 0) {
    reject("groups: expected a divisor of both the %" PRId64 " outputs and the %" PRId64
           " inputs, got %" PRId64,
           outputs, inputs, groups);
  }
  const WeightAxes axes = WeightAxes::of(layout, kernel.rank);
  Axes sizes;
  sizes[axes.outputs] = outputs;
  sizes[axes.inputs] = inputs / groups;
  for (int64_t axis = 0; axis < kernel.rank; ++axis) sizes[axes.kernel + axis] = kernel[axis];
  return Shape::checked(kernel.rank + 2, sizes.values.data(), "weight");
}

Shape tensor_shape(int64_t batch, int64_t channels, const Shape& size, bool channels_last,
                   const char* name) {
  require_at_least(batch, 0, "batch");
  require_at_least(channels, 1, "channels");
  check_size(size, "size");
  Axes sizes;
  sizes[0] = batch;
  sizes[channels_last ? size.rank + 1 : 1] = channels;
  for (int64_t axis = 0; axis < size.rank; ++axis) {
    sizes[(channels_last ? 1 : 2) + axis] = size[axis];
  }
  return Shape::checked(size.rank + 2, sizes.values.data(), name);
}

}  // namespace askew::window
