// The device under test: its contexts, and arrays placed on it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "askew/askew.h"
#include "support/array.h"
#include "support/backend.h"
#include "support/handles.h"
#include "support/layout.h"

namespace askew::test {

Context make_device_context();

// A tensor whose gaps are NaN, so that reading one spoils the result and writing one is noticed.
class DeviceTensor {
 public:
  // Stands for an optional argument that is left out.
  DeviceTensor() = default;
  // Leaves the elements NaN if `values` is null.
  DeviceTensor(Placement placement, const Array* values, askew_dtype dtype, askew_access access);

  static DeviceTensor input(const Array& values, askew_dtype dtype,
                            Layout layout = Layout::kPlanar);
  static DeviceTensor writable(const Array& values, askew_dtype dtype,
                               Layout layout = Layout::kPlanar);
  // Its elements start as NaN too, so that one that is never written shows.
  static DeviceTensor output(const Dims& shape, askew_dtype dtype, Layout layout = Layout::kPlanar);

  [[nodiscard]] askew_tensor* get() const { return tensor_.get(); }

  // The elements, once the work of `context` is done. Throws if a gap has changed.
  [[nodiscard]] Array fetch(const Context& context) const;

  // Whether every byte is as it was placed, once the work of `context` is done.
  [[nodiscard]] bool is_untouched(const Context& context) const;

 private:
  [[nodiscard]] std::vector<std::byte> download(const Context& context) const;

  Placement placement_;
  std::vector<std::byte> placed_;
  std::unique_ptr<backend::Memory> memory_;
  Tensor tensor_;
};

}  // namespace askew::test
