// What the tests of bad arguments share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "askew/askew.h"
#include "support/device.h"
#include "support/verdict.h"

namespace askew::test {

// Tensors that take the place of good arguments, and live as long as this object.
class Substitutes {
 public:
  askew_tensor* tensor(const Dims& shape, askew_dtype dtype = kFloat32) {
    return tensors_.emplace_back(DeviceTensor::output(shape, dtype)).get();
  }

  // Of any size, since all its elements are the same one.
  askew_tensor* broadcast(const Dims& shape, askew_dtype dtype) {
    return keep(make_view(tensor({1}, dtype), 0, shape, Dims(shape.size())));
  }

  // Each is `model` with one thing changed.
  askew_tensor* reshaped(const askew_tensor* model, const Dims& shape) {
    return tensor(shape, askew_tensor_dtype(model));
  }
  askew_tensor* retyped(const askew_tensor* model, askew_dtype dtype) {
    return tensor(shape_of(model), dtype);
  }
  askew_tensor* read_only(const askew_tensor* model) {
    return alias(model, model, ASKEW_ACCESS_READ_ONLY, backend::device());
  }
  askew_tensor* on_another_device(const askew_tensor* model) {
    return alias(model, model, ASKEW_ACCESS_READ_WRITE, another_device());
  }
  // It starts where `other` does, so it must not be used.
  askew_tensor* overlapping(const askew_tensor* model, const askew_tensor* other) {
    return alias(model, other, ASKEW_ACCESS_READ_WRITE, backend::device());
  }

  [[nodiscard]] bool are_untouched(const Context& context) const {
    return std::all_of(tensors_.begin(), tensors_.end(),
                       [&](const DeviceTensor& each) { return each.is_untouched(context); });
  }

 private:
  askew_tensor* keep(Tensor view) { return views_.emplace_back(std::move(view)).get(); }

  askew_tensor* alias(const askew_tensor* model, const askew_tensor* memory, askew_access access,
                      askew_device device) {
    return keep(borrow(askew_tensor_data(memory), askew_tensor_dtype(model), shape_of(model), {},
                       access, device));
  }

  std::vector<DeviceTensor> tensors_;
  std::vector<Tensor> views_;
};

// The error names the argument and the row. The call itself returns it on the CPU, and the next
// synchronise does on other devices.
inline Verdict is_refused_late(askew_status status, const Context& context, std::string_view name,
                               int64_t row) {
  if (!on_cpu()) {
    if (status != ASKEW_OK) return succeeds(status);
    status = backend::finish(context.get());
  }
  return fails(status, ASKEW_ERROR_INVALID_ARGUMENT, {name, "row " + std::to_string(row)});
}

}  // namespace askew::test
