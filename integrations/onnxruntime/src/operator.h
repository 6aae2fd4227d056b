// What an operator supplies, and the operators that there are.
#pragma once

#include <cstddef>
#include <memory>

#include "call.h"
#include "inference.h"
#include "node.h"

namespace askew::ort {

// One node's settings. They never change, as a session may run it on several threads at once.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  virtual void run(const Call& call) const = 0;

  // The end of the node's line in the log.
  virtual const char* remark() const { return ""; }
};

template <class Concrete>
std::unique_ptr<Kernel> create(const Node& node) {
  return std::make_unique<Concrete>(node);
}

enum class Types {
  kAnyFloat,        // The inputs and the output have one floating-point type.
  kFloat32ToInt64,  // The inputs are float32, and the output int64.
};

struct Operator {
  const char* name;
  size_t required_inputs;
  size_t optional_inputs;
  Types types;
  std::unique_ptr<Kernel> (*create)(const Node& node);
  Axes (*output_axes)(const Inference& node);
};

// ONNX's own.
extern const Operator kDeformConv;

// Those of mmcv and mmdeploy.
extern const Operator kMmcvDeformConv;
extern const Operator kMmcvModulatedDeformConv;
extern const Operator kMmcvRoiAlignRotated;
extern const Operator kNmsRotated;
extern const Operator kGridSampler;

}  // namespace askew::ort
