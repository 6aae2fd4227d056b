#include "window_options.h"

#include <cinttypes>

#include "base/error.h"
#include "options.h"

namespace askew::capi {

static_assert(Padding{ASKEW_PADDING_EXPLICIT} == Padding::kExplicit &&
              Padding{ASKEW_PADDING_VALID} == Padding::kValid &&
              Padding{ASKEW_PADDING_SAME} == Padding::kSame &&
              Padding{ASKEW_PADDING_CAUSAL} == Padding::kCausal);

void require_unused(std::span<const int64_t> list, int64_t used, int64_t preset, const char* name) {
  for (auto index = static_cast<size_t>(used); index < list.size(); ++index) {
    if (list[index] == preset) continue;
    reject("%s: expected %" PRId64 " entries and then the default of %" PRId64 ", got %" PRId64
           " in entry %" PRId64,
           name, used, preset, list[index], static_cast<int64_t>(index));
  }
}

window::Options read_window(const askew_window_options* options, int64_t axes) {
  const auto given = read_options(options, ASKEW_WINDOW_OPTIONS_INIT);
  require_unused(given.kernel, axes, 0, "kernel");
  require_unused(given.stride, axes, 1, "stride");
  require_unused(given.padding, 2 * axes, 0, "padding");
  require_unused(given.dilation, axes, 1, "dilation");
  window::Options window;
  for (int64_t axis = 0; axis < axes; ++axis) {
    window.kernel[axis] = given.kernel[axis];
    window.steps[axis] = {.stride = given.stride[axis],
                          .dilation = given.dilation[axis],
                          .before = given.padding[axis],
                          .after = given.padding[axes + axis],
                          .mode = padding_from_number(given.padding_mode)};
  }
  return window;
}

askew_window_size size_of_window(const window::Geometry& geometry) {
  askew_window_size size{};
  for (int64_t index = 0; index < geometry.rank; ++index) {
    const WindowAxis& axis = geometry.axis(index);
    size.output[index] = axis.output;
    size.padding[index] = axis.step.before;
    size.padding[geometry.rank + index] = axis.step.after;
  }
  return size;
}

}  // namespace askew::capi
