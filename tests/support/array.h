// Host arrays, and their shapes as text and as the C API takes them.
#pragma once

#include <cstddef>
#include <string>

#include "askew/askew.h"
#include "reference/array.h"
#include "support/constants.h"

namespace askew::test {

using reference::Array;
using reference::Dims;
using reference::element_count;

askew_shape to_shape(const Dims& dims);
Dims to_dims(const askew_shape& shape);

// "[1,3,32,32]".
std::string to_text(const Dims& dims);

// `array` with its first slice along `axis` in place of all the others.
Array repeat_first_slice(const Array& array, size_t axis);

// The sum of the products of the elements.
double dot(const Array& a, const Array& b);

}  // namespace askew::test
