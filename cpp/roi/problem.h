// The checked arguments of the six operators, in one form.
//
// Each operator pools `outputs` channels. The bins are dealt out among groups, and output channel
// `o` of a bin in group `g` reads input channel `o * groups + g`. An operator that is not sensitive
// to position has one group. The output channels are dealt out among classes, and each class has an
// offset for each part of the box.
#pragma once

#include <array>
#include <cstdint>

#include "base/shape.h"
#include "base/sizes.h"
#include "base/table.h"
#include "base/types.h"
#include "base/view.h"

namespace askew::roi {

enum class Operator { kAlign, kAlignRotated, kPsAlign, kPsPool, kDeformPool, kDeformPsPool };

enum class Pass { kForward, kInputGradient, kOffsetGradient };

// With fewer channels that share their samples, the CPU does not run its vectors along them.
inline constexpr int64_t kFewestForVectors = 4;

// The options of every operator. Each leaves those that it lacks at their defaults.
struct Options {
  using Size = std::array<int64_t, 2>;

  Operator op;
  Size output_size;
  double spatial_scale;
  int64_t samples = 0;  // Along each side of a bin. Not positive: adaptive.
  bool aligned = true;
  bool clockwise = false;
  double offset_scale = 0;
  int64_t output_channels = 0;
  Size group_size = {1, 1};
  Size part_size = {0, 0};  // 0: that of the output.
};

struct Tensors {
  const View& input;
  const View& rois;
  const View* offset;
  const View& output;
  const View* count;
};

struct GradientTensors {
  const View& grad_output;
  const View* input;  // Only operators with offsets take it.
  const View& rois;
  const View* offset;
  const View* grad_input;
  const View* grad_offset;
};

// The sizes along y or x.
struct Axis {
  int64_t pixels;
  int64_t bins;
  int64_t groups;
  int64_t parts;

  ASKEW_HOST_DEVICE int64_t group_of(int64_t bin) const { return share_of(bin, groups); }
  ASKEW_HOST_DEVICE int64_t part_of(int64_t bin) const { return share_of(bin, parts); }
  ASKEW_HOST_DEVICE Range bins_in_group(int64_t group) const { return bins_in(group, groups); }
  ASKEW_HOST_DEVICE Range bins_in_part(int64_t part) const { return bins_in(part, parts); }

 private:
  ASKEW_HOST_DEVICE int64_t share_of(int64_t bin, int64_t shares) const {
    return shares == bins ? bin : bin * shares / bins;
  }
  ASKEW_HOST_DEVICE Range bins_in(int64_t share, int64_t shares) const {
    if (shares == bins) return {share, share + 1};
    return {ceil_div(share * bins, shares), ceil_div((share + 1) * bins, shares)};
  }
};

struct Problem {
  Operator op;
  int64_t images;
  int64_t boxes;
  int64_t outputs;
  int64_t classes;
  Axis y;
  Axis x;
  int64_t samples;  // 0: adaptive.
  double spatial_scale;
  double offset_scale;
  bool aligned;
  bool clockwise;
  Table rois;
  Table offset;

  // From shapes alone, and so with no boxes or offsets to read. `name` is that of `input`.
  static Problem check(const Options& options, const Shape& input, const Shape& rois,
                       const char* name = "input");
  static Problem check(const Options& options, const Tensors& tensors, Device device);
  static Problem check(const Options& options, const GradientTensors& tensors, Device device);

  // Throws for the first box that names no image. The boxes are on the CPU.
  void check_batch_indices() const;

  Shape output_shape() const { return Shape::of(boxes, outputs, y.bins, x.bins); }

  ASKEW_HOST_DEVICE bool rotated() const { return op == Operator::kAlignRotated; }
  ASKEW_HOST_DEVICE bool whole_pixels() const { return op == Operator::kPsPool; }
  ASKEW_HOST_DEVICE int64_t pixels() const { return y.pixels * x.pixels; }
  ASKEW_HOST_DEVICE int64_t bins() const { return y.bins * x.bins; }
  ASKEW_HOST_DEVICE int64_t groups() const { return y.groups * x.groups; }
  ASKEW_HOST_DEVICE int64_t class_size() const { return outputs / classes; }
  bool has_small_classes() const { return classes > 1 && class_size() < kFewestForVectors; }
};

[[noreturn]] void reject_batch_index(int64_t row, double index, int64_t images);

}  // namespace askew::roi
