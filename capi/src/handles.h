// What the opaque handles hold, and how arguments become the core's types.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "askew/context.h"
#include "askew/tensor.h"
#include "base/context.h"
#include "base/view.h"
#include "guard.h"

struct askew_context : askew::Context {
  using Context::Context;
};

struct askew_tensor {
  askew::View view;
  std::shared_ptr<void> owner;  // Null if the memory is borrowed.
  bool writable = false;
  bool in_callers_storage = false;
};

namespace askew::capi {

inline Context& context(askew_context* handle) { return require(handle, "context"); }

// An input, under the name that messages give it.
View view(const askew_tensor* tensor, const char* name);

// An input that may be absent. Converts to a pointer that lasts as long as it does.
class OptionalView {
 public:
  OptionalView(const askew_tensor* tensor, const char* name) {
    if (tensor != nullptr) view_ = view(tensor, name);
  }
  operator const View*() const {  // NOLINT(*-explicit-constructor)
    return view_ ? &*view_ : nullptr;
  }

 private:
  std::optional<View> view_;
};

View mutable_view(askew_tensor* tensor, const char* name);

// An output that may be absent.
inline OptionalView optional_output(askew_tensor* tensor, const char* name) {
  if (tensor != nullptr) mutable_view(tensor, name);
  return {tensor, name};
}

Shape shape(const askew_shape* given, const char* name);

void write_shape(const Shape& shape, askew_shape* out, const char* name);

}  // namespace askew::capi
