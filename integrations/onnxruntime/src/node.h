// A node of the graph, while its kernel is made.
#pragma once

#include <onnxruntime_c_api.h>

#include <cstddef>
#include <optional>
#include <string>

#include "askew/context.h"
#include "attributes.h"
#include "tensor.h"

namespace askew::ort {

class Node final : public Attributes {
 public:
  Node(const OrtApi& api, const OrtKernelInfo* info, askew_context* context)
      : api_(api), info_(info), context_(context) {}

  // For work that is done once. It runs on the calling thread.
  askew_context* context() const { return context_; }

  // May be empty.
  std::string name() const;

  std::vector<int64_t> integers(const char* name) const override;

  // With no fallback, the attribute is required.
  float real(const char* name, std::optional<float> fallback = {}) const;

  bool has_input(size_t index) const;

  // Absent unless the input is there, and is the same in every run.
  Tensor constant(size_t index, const char* name) const;

  // Writes to the session's log, at the level "info".
  void log(const std::string& message) const;

 private:
  void require_absent(const char* name, const char* expected) const;

  const OrtApi& api_;
  const OrtKernelInfo* info_;
  askew_context* context_;
};

}  // namespace askew::ort
