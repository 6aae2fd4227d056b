#include "support/array.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <stdexcept>

namespace askew::test {

askew_shape to_shape(const Dims& dims) {
  if (dims.size() > ASKEW_MAX_RANK) throw std::logic_error("too many axes: " + to_text(dims));
  askew_shape shape{std::ssize(dims), {}};
  std::copy(dims.begin(), dims.end(), std::begin(shape.sizes));
  return shape;
}

Dims to_dims(const askew_shape& shape) {
  return {std::begin(shape.sizes), std::begin(shape.sizes) + shape.rank};
}

std::string to_text(const Dims& dims) {
  std::string text = "[";
  for (const int64_t size : dims) {
    if (text.size() > 1) text += ',';
    text += std::to_string(size);
  }
  return text + ']';
}

Array repeat_first_slice(const Array& array, size_t axis) {
  int64_t step = 1;
  for (size_t inner = axis + 1; inner < array.shape().size(); ++inner) step *= array.size(inner);
  Array result(array.shape());
  for (int64_t i = 0; i < array.count(); ++i) {
    result[i] = array[i - i / step % array.size(axis) * step];
  }
  return result;
}

double dot(const Array& a, const Array& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace askew::test
