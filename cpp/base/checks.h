// The argument checks that operators share. Each throws an Error that names the argument.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "base/shape.h"
#include "base/types.h"
#include "base/view.h"

namespace askew {

// The tensors of a call. Null entries are absent arguments, and are skipped.
using Views = std::initializer_list<const View*>;

void require_at_least(int64_t value, int64_t least, const char* name);
void require_within(int64_t value, int64_t least, int64_t most, const char* name);
void require_finite(double value, const char* name);
void require_positive(double value, const char* name);  // And finite.

// `pattern` names the axes, such as "[N,C,H,W]".
void require_rank(const Shape& shape, int64_t rank, const char* name, const char* pattern);

// Every size from `first_axis` on is at least 1.
void require_filled(const Shape& shape, int64_t first_axis, const char* name, const char* pattern);

// Four axes, of which only the first may be empty.
void require_images(const Shape& shape, const char* name, const char* pattern = "[N,C,H,W]");

void require_shape(const View& view, const Shape& expected);
void require_dtype(Views views, DType expected);
void require_float(const View& view);
void require_device(Views views, Device expected);

// Positions in a map of `dtype` have that type. For a 16-bit one, float32 will also do.
void require_coordinates(const View& view, DType dtype);

// The output shares no element with itself or with any of the inputs.
void require_apart(const View& output, Views inputs);

// `kind` names the constants, such as "ASKEW_BORDER".
void require_constant(int32_t value, int32_t first, int32_t last, const char* name,
                      const char* kind);

// The shape is [any, height, width]. `pattern` says so, such as "[M,3,3]".
void require_rows_of(const Shape& shape, int64_t height, int64_t width, const char* name,
                     const char* pattern);

// These skip an absent view. A real is float32 or float64, and an index int32 or int64.
void require_real(const View* view);
void check_index(const View* view, int64_t rows);
void check_optional(const View* view, DType dtype, const Shape& shape);

// A gradient is absent, or like its tensor, which then is not. `name` is the tensor's.
void check_gradient(const View* gradient, const View* tensor, const char* name);

// The output that gets the length of a result: int64, [] or [1].
void require_count(const View& count);

// No output shares an element with itself, another output or an input. Any may be absent.
void require_all_apart(Views outputs, Views inputs);

// For an index, taken from a tensor, of an image that the batch lacks.
[[noreturn]] void reject_index(const char* name, int64_t row, int64_t index, int64_t images);

}  // namespace askew
