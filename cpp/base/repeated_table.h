// One row that serves for every row of a table.
#pragma once

#include "base/table.h"
#include "base/view.h"

namespace askew {

// For a view [I,J] or [1,I,J].
inline Table repeated_table(View view) {
  const int64_t axis = view.shape.rank - 2;
  view.strides = {{0, view.strides[axis], view.strides[axis + 1]}};
  view.shape = Shape::of(1, view.shape[axis], view.shape[axis + 1]);
  return Table(&view);
}

}  // namespace askew
