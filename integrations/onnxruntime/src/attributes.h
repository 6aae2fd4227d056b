// A node's attributes. The runtime checks none of them for a custom operator.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "failure.h"

namespace askew::ort {

// The runtime offers them one way to shape inference, and another way to kernels.
class Attributes {
 public:
  // A list, or one integer as a list of one. Empty if the attribute is absent.
  virtual std::vector<int64_t> integers(const char* name) const = 0;

  // With no fallback, the attribute is required.
  int64_t integer(const char* name, std::optional<int64_t> fallback = {}) const {
    const std::vector<int64_t> values = integers(name);
    if (values.size() == 1) return values[0];
    if (values.empty() && fallback) return *fallback;
    reject(name, "an integer", values.empty() ? "no such attribute" : text_of(values));
  }

 protected:
  Attributes() = default;
  ~Attributes() = default;
};

}  // namespace askew::ort
