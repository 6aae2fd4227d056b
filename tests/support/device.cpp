#include "support/device.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "support/dtype.h"
#include "support/verdict.h"

namespace askew::test {
namespace {

// An element made of these is NaN in every floating-point type.
constexpr std::byte kPoison{0xFF};

// The vectors' own operator takes a byte at a time.
bool are_equal(const std::vector<std::byte>& a, const std::vector<std::byte>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

}  // namespace

Context make_device_context() {
  askew_context_options options = ASKEW_CONTEXT_OPTIONS_INIT;
  options.device = backend::device();
  return make_context(options);
}

DeviceTensor DeviceTensor::input(const Array& values, askew_dtype dtype, Layout layout) {
  return {place(values, layout), &values, dtype, ASKEW_ACCESS_READ_ONLY};
}

DeviceTensor DeviceTensor::writable(const Array& values, askew_dtype dtype, Layout layout) {
  return {place(values, layout), &values, dtype, ASKEW_ACCESS_READ_WRITE};
}

DeviceTensor DeviceTensor::output(const Dims& shape, askew_dtype dtype, Layout layout) {
  return {place(Array(shape), layout), nullptr, dtype, ASKEW_ACCESS_READ_WRITE};
}

DeviceTensor::DeviceTensor(Placement placement, const Array* values, askew_dtype dtype,
                           askew_access access)
    : placement_(std::move(placement)) {
  const Codec& type = codec(dtype);
  const std::vector<int64_t> positions = placement_.positions();
  const int64_t span =
      positions.empty() ? 0 : *std::max_element(positions.begin(), positions.end()) + 1;
  placed_.assign(static_cast<size_t>(span * type.size), kPoison);
  if (values != nullptr) {
    auto value = values->begin();
    for (const int64_t position : positions) {
      type.store(*value++, placed_.data() + position * type.size);
    }
  }
  memory_ = backend::upload(placed_, access);
  tensor_ = borrow(memory_->address() + placement_.origin * type.size, dtype, placement_.shape,
                   placement_.strides, access, backend::device());
}

std::vector<std::byte> DeviceTensor::download(const Context& context) const {
  must(backend::finish(context.get()));
  return memory_->download();
}

Array DeviceTensor::fetch(const Context& context) const {
  const Codec& type = codec(askew_tensor_dtype(get()));
  const std::vector<std::byte> bytes = download(context);
  Array values(placement_.shape);
  const bool has_gaps = std::ssize(bytes) != values.count() * type.size;
  std::vector<std::byte> allowed = has_gaps ? placed_ : std::vector<std::byte>();
  auto value = values.begin();
  for (const int64_t position : placement_.positions()) {
    const std::byte* element = bytes.data() + position * type.size;
    *value++ = type.load(element);
    if (has_gaps) std::copy_n(element, type.size, allowed.data() + position * type.size);
  }
  if (has_gaps && !are_equal(bytes, allowed))
    throw std::runtime_error("a gap between a tensor's elements was written");
  return values;
}

bool DeviceTensor::is_untouched(const Context& context) const {
  return are_equal(download(context), placed_);
}

}  // namespace askew::test
