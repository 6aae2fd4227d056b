// A node of the graph, while the runtime works out shapes.
#pragma once

#include <onnxruntime_c_api.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "attributes.h"

namespace askew::ort {

// An axis has a size, or a symbol that it shares with axes of the same size, or neither.
struct Axis {
  int64_t size = -1;
  std::string symbol{};

  bool known() const { return size >= 0; }
};

using Axes = std::vector<Axis>;

class Inference final : public Attributes {
 public:
  Inference(const OrtApi& api, OrtShapeInferContext* context) : api_(api), context_(context) {}

  std::vector<int64_t> integers(const char* name) const override;

  // Always `rank` axes. Nothing is known of them if the input has another rank, or none.
  Axes input(size_t index, size_t rank) const;

  ONNXTensorElementDataType input_type() const;

  void set_output(ONNXTensorElementDataType type, Axes axes) const;

 private:
  const OrtTensorTypeAndShapeInfo* declaration(size_t index) const;

  const OrtApi& api_;
  OrtShapeInferContext* context_;
};

}  // namespace askew::ort
