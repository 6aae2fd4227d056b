#include "base/checks.h"

#include <cinttypes>
#include <cmath>

#include "base/error.h"
#include "base/overlap.h"

namespace askew {
namespace {

void require_no(Overlap found, const View& output, const char* other) {
  if (found == Overlap::kNo) return;
  reject("%s: expected no overlap with %s, got shape %s and strides %s, which %s", output.name,
         other, ListText(output.shape).c_str(), ListText(output.strides, output.shape.rank).c_str(),
         found == Overlap::kYes ? "share an element" : "are too entangled to rule it out");
}

void require_either(const View* view, DType one, DType other) {
  if (view == nullptr || view->dtype == one || view->dtype == other) return;
  reject("%s: expected %s or %s, got %s", view->name, name_of(one), name_of(other),
         name_of(view->dtype));
}

}  // namespace

void require_at_least(int64_t value, int64_t least, const char* name) {
  if (value < least) reject("%s: expected at least %" PRId64 ", got %" PRId64, name, least, value);
}

void require_within(int64_t value, int64_t least, int64_t most, const char* name) {
  if (value >= least && value <= most) return;
  reject("%s: expected %" PRId64 " to %" PRId64 ", got %" PRId64, name, least, most, value);
}

void require_finite(double value, const char* name) {
  if (!std::isfinite(value)) reject("%s: expected a finite number, got %g", name, value);
}

void require_positive(double value, const char* name) {
  if (std::isfinite(value) && value > 0) return;
  reject("%s: expected a positive, finite number, got %g", name, value);
}

void require_rank(const Shape& shape, int64_t rank, const char* name, const char* pattern) {
  if (shape.rank != rank) reject("%s: expected %s, got %s", name, pattern, ListText(shape).c_str());
}

void require_filled(const Shape& shape, int64_t first_axis, const char* name, const char* pattern) {
  for (int64_t axis = first_axis; axis < shape.rank; ++axis) {
    if (shape[axis] != 0) continue;
    reject("%s: expected %s with at least 1 on axis %" PRId64 ", got %s", name, pattern, axis,
           ListText(shape).c_str());
  }
}

void require_images(const Shape& shape, const char* name, const char* pattern) {
  require_rank(shape, 4, name, pattern);
  require_filled(shape, 1, name, pattern);
}

void require_shape(const View& view, const Shape& expected) {
  if (view.shape == expected) return;
  reject("%s: expected %s, got %s", view.name, ListText(expected).c_str(),
         ListText(view.shape).c_str());
}

void require_dtype(Views views, DType expected) {
  for (const View* view : views) {
    if (view == nullptr || view->dtype == expected) continue;
    reject("%s: expected %s, got %s", view->name, name_of(expected), name_of(view->dtype));
  }
}

void require_float(const View& view) {
  if (is_float(view.dtype)) return;
  reject("%s: expected float32, float64, float16 or bfloat16, got %s", view.name,
         name_of(view.dtype));
}

void require_device(Views views, Device expected) {
  for (const View* view : views) {
    if (view == nullptr || view->device == expected) continue;
    reject("%s: expected a tensor on the context's device, %s, got one on %s", view->name,
           expected.name().data(), view->device.name().data());
  }
}

void require_coordinates(const View& view, DType dtype) {
  if (size_of(dtype) > 2) return require_dtype({&view}, dtype);
  require_either(&view, dtype, DType::kFloat32);
}

void require_apart(const View& output, Views inputs) {
  require_no(self_overlap(output), output, "itself");
  for (const View* input : inputs) {
    if (input != nullptr) require_no(overlap(output, *input), output, input->name);
  }
}

void require_constant(int32_t value, int32_t first, int32_t last, const char* name,
                      const char* kind) {
  if (value >= first && value <= last) return;
  reject("%s: expected an %s constant (%d to %d), got %d", name, kind, first, last, value);
}

void require_rows_of(const Shape& shape, int64_t height, int64_t width, const char* name,
                     const char* pattern) {
  if (shape == Shape::of(shape[0], height, width)) return;
  reject("%s: expected %s, got %s", name, pattern, ListText(shape).c_str());
}

void require_real(const View* view) { require_either(view, DType::kFloat32, DType::kFloat64); }

void check_index(const View* view, int64_t rows) {
  require_either(view, DType::kInt32, DType::kInt64);
  if (view != nullptr) require_shape(*view, Shape::of(rows));
}

void check_optional(const View* view, DType dtype, const Shape& shape) {
  require_dtype({view}, dtype);
  if (view != nullptr) require_shape(*view, shape);
}

void check_gradient(const View* gradient, const View* tensor, const char* name) {
  if (gradient == nullptr) return;
  if (tensor == nullptr) {
    reject("%s: expected none, as there is no %s, got %s", gradient->name, name,
           ListText(gradient->shape).c_str());
  }
  check_optional(gradient, tensor->dtype, tensor->shape);
}

void require_count(const View& count) {
  require_dtype({&count}, DType::kInt64);
  if (count.shape == Shape{} || count.shape == Shape::of(1)) return;
  reject("%s: expected [] or [1], got %s", count.name, ListText(count.shape).c_str());
}

void require_all_apart(Views outputs, Views inputs) {
  for (const auto* output = outputs.begin(); output != outputs.end(); ++output) {
    if (*output == nullptr) continue;
    require_apart(**output, inputs);
    for (const auto* earlier = outputs.begin(); earlier != output; ++earlier) {
      require_apart(**output, {*earlier});
    }
  }
}

void reject_index(const char* name, int64_t row, int64_t index, int64_t images) {
  reject("%s: expected an index of at least 0 and below %" PRId64
         ", the number of images, got %" PRId64 " in row %" PRId64,
         name, images, index, row);
}

}  // namespace askew
