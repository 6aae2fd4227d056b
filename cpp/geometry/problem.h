// The family's calls after every check, as both back ends take them.
#pragma once

#include <cstdint>

#include "base/fixed_array.h"
#include "base/shape.h"
#include "base/sizes.h"
#include "base/table.h"
#include "base/types.h"
#include "base/view.h"

namespace askew::geometry {

// What the rows of a list are.
enum class Kind { kBoxes, kQuads };

enum class Method : int32_t { kIou = 1, kProbIou = 2 };

inline constexpr int kRectNumbers = 5;
inline constexpr int kQuadNumbers = 8;

struct Place {
  int64_t image;
  int64_t row;
  int64_t column;
};

// A tensor with a rectangle or a quad in each cell of a grid. A list is a grid of one row.
struct Cells {
  void* data = nullptr;
  int64_t image_stride = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 0;
  FixedArray<int64_t, kQuadNumbers> offsets{};  // Of each number, from its cell's first.
  bool packed = false;                          // Each row is row-major, with no gaps.
  bool dense = false;                           // So is the whole.

  template <class Real>
  ASKEW_HOST_DEVICE Real* at(Place place) const {
    return static_cast<Real*>(data) +
           (place.image * image_stride + place.row * row_stride + place.column * column_stride);
  }

  template <class Real, int kCount>
  ASKEW_HOST_DEVICE FixedArray<Real, kCount> read(Place place) const {
    const Real* const first = at<Real>(place);
    FixedArray<Real, kCount> numbers;
    for (int k = 0; k < kCount; ++k) numbers[k] = first[offsets[k]];
    return numbers;
  }

  template <class Real, int64_t kCount>
  ASKEW_HOST_DEVICE void write(Place place, const FixedArray<Real, kCount>& numbers) const {
    Real* const first = at<Real>(place);
    for (int k = 0; k < kCount; ++k) first[offsets[k]] = numbers[k];
  }
};

struct CornersProblem {
  enum class Job { kMapToQuads, kMapGradient, kBoxesToQuads };

  Job job;
  DType dtype;
  int64_t cells;
  int64_t height;
  int64_t width;
  double cell_size;
  Cells rects;
  Cells quads;       // Or their gradient.
  Cells grad_rects;  // Only for kMapGradient.

  // Cells are counted row by row.
  ASKEW_HOST_DEVICE Place place_of(int64_t cell) const {
    const int64_t row = cell / width;
    return {row / height, row % height, cell - row * width};
  }

  static Shape map_output_shape(const Shape& rrects);
  static Shape list_output_shape(const Shape& boxes);

  static CornersProblem check_map(const View& rrects, double cell_size, const View& quads,
                                  Device device);
  static CornersProblem check_gradient(const View& grad_quads, const View& rrects,
                                       const View& grad_rrects, Device device);
  static CornersProblem check_list(const View& boxes, const View& quads, Device device);
};

struct RectProblem {
  Table points;
  Table offsets;  // May be absent.
  Table boxes;
  int64_t point_count;
  int64_t sets;

  static Shape output_shape(const Shape& points, const Shape* offsets);
  static RectProblem check(const View& points, const View* offsets, const View& boxes,
                           Device device);

  ASKEW_HOST_DEVICE bool is_bad_offset(int64_t row) const {
    const int64_t offset = offsets.integer(row);
    return offset < 0 || offset > point_count || (row > 0 && offset < offsets.integer(row - 1));
  }

  // For offsets of which none is bad.
  ASKEW_HOST_DEVICE Range set(int64_t index) const {
    if (!offsets.given()) return {0, point_count};
    return {offsets.integer(index), offsets.integer(index + 1)};
  }
};

[[noreturn]] void reject_offset(int64_t row, int64_t offset, int64_t point_count);

struct IouProblem {
  Kind kind;
  bool aligned;
  DType dtype;
  Table a;
  Table b;
  Table output;
  int64_t rows;
  int64_t columns;
  bool has_dense_rows;  // Of the output.

  static Shape output_shape(Kind kind, const Shape& a, const Shape& b, bool aligned);
  static IouProblem check(Kind kind, const View& a, const View& b, bool aligned, const View& output,
                          Device device);
};

struct NmsOptions {
  double iou_threshold;
  int64_t max_kept;
  Method method;
};

struct NmsTensors {
  Kind kind;
  const View& shapes;
  const View& scores;
  const View* labels;
  const View& indices;
  const View& count;
};

struct NmsProblem {
  // Ranks are 32-bit.
  static constexpr int64_t kMaxEntries = int64_t{1} << 30;

  Kind kind;
  Method method;
  DType dtype;
  double threshold;
  Table shapes;
  Table scores;
  Table labels;  // May be absent.
  Table indices;
  Table count;
  int32_t entries;
  int32_t max_kept;  // At most `entries`.
  int64_t capacity;  // Of `indices`.

  static NmsProblem check(const NmsTensors& tensors, const NmsOptions& options, Device device);
};

}  // namespace askew::geometry
