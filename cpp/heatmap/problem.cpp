#include "heatmap/problem.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>

#include "base/checks.h"
#include "base/error.h"

namespace askew::heatmap {
namespace {

void require_number(double value, const char* name) {
  if (std::isnan(value)) reject("%s: expected a number, got nan", name);
}

void require_size(double value, const char* name) {
  if (std::isfinite(value) && value >= 0) return;
  reject("%s: expected a finite number of at least 0, got %g", name, value);
}

// Returns the options, with the meaning of each -1 filled in.
Options check_options(const Shape& heatmap, Options options) {
  require_rank(heatmap, 2, "heatmap", "[H,W]");
  if (heatmap.elements().value() > Problem::kMaxPixels) {
    reject("heatmap: expected at most %" PRId64 " pixels, got %s", Problem::kMaxPixels,
           ListText(heatmap).c_str());
  }
  require_number(options.threshold, "threshold");
  require_number(options.box_threshold, "box_threshold");
  require_size(options.unclip, "unclip");
  require_size(options.min_side, "min_side");
  if (options.min_unclipped_side == -1) options.min_unclipped_side = options.min_side + 2;
  require_size(options.min_unclipped_side, "min_unclipped_side");
  require_size(options.line_gap, "line_gap");
  require_at_least(options.max_candidates, -1, "max_candidates");

  const int64_t pitch = least_pitch(options.dilate);
  const int64_t regions = ceil_div(heatmap[0], pitch) * ceil_div(heatmap[1], pitch);
  options.max_candidates =
      options.max_candidates < 0 ? regions : std::min(options.max_candidates, regions);
  return options;
}

}  // namespace

Shape Problem::output_shape(const Shape& heatmap, const Options& options) {
  return Shape::of(check_options(heatmap, options).max_candidates, 4, 2);
}

Problem Problem::check(const Tensors& tensors, const Options& options, Device device) {
  const auto& [heatmap, quads, scores, count] = tensors;
  if (device.is_cuda()) {
    fail(Code::kUnsupported,
         "context: expected one on the CPU, as heatmap_to_quads runs only there, got one on %s",
         device.name().data());
  }
  require_device({&heatmap, &quads, &scores, &count}, device);
  require_float(heatmap);
  const Options checked = check_options(heatmap.shape, options);
  require_real(&quads);
  require_rows_of(quads.shape, 4, 2, quads.name, "[capacity,4,2]");
  check_optional(&scores, quads.dtype, Shape::of(quads.shape[0]));
  require_count(count);
  require_all_apart({&quads, &scores, &count}, {&heatmap});
  const Shape size = heatmap.shape.empty() ? Shape::of(0, 0) : heatmap.shape;
  return {.map = {heatmap.data, heatmap.dtype, size[0], size[1], heatmap.strides[0],
                  heatmap.strides[1]},
          .options = checked,
          .quads = Table(&quads),
          .scores = Table(&scores),
          .count = Table(&count),
          .capacity = quads.shape[0]};
}

}  // namespace askew::heatmap
