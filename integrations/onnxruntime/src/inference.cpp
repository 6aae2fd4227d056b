#include "inference.h"

#include <atomic>

namespace askew::ort {
namespace {

// The runtime would take an axis with no size and no symbol for one of size -1.
std::string new_symbol() {
  static std::atomic<uint64_t> count{0};
  return "askew_" + std::to_string(count++);
}

}  // namespace

std::vector<int64_t> Inference::integers(const char* name) const {
  const OrtOpAttr* attribute = nullptr;
  if (!succeeded(api_, api_.ShapeInferContext_GetAttribute(context_, name, &attribute)) ||
      attribute == nullptr) {
    return {};
  }
  constexpr size_t kLongestList = 4;
  std::vector<int64_t> values(kLongestList);
  size_t bytes = 0;
  const auto read = [&](OrtOpAttrType type) {
    return api_.ReadOpAttr(attribute, type, values.data(), kLongestList * sizeof(int64_t), &bytes);
  };
  if (!succeeded(api_, read(ORT_OP_ATTR_INT))) check(api_, read(ORT_OP_ATTR_INTS));
  values.resize(bytes / sizeof(int64_t));
  return values;
}

const OrtTensorTypeAndShapeInfo* Inference::declaration(size_t index) const {
  OrtTensorTypeAndShapeInfo* info = nullptr;  // The context owns it.
  check(api_, api_.ShapeInferContext_GetInputTypeShape(context_, index, &info));
  return info;
}

Axes Inference::input(size_t index, size_t rank) const {
  const OrtTensorTypeAndShapeInfo* info = declaration(index);
  Axes axes(rank);
  size_t declared = 0;
  check(api_, api_.GetDimensionsCount(info, &declared));
  if (declared != rank) return axes;
  std::vector<int64_t> sizes(rank);
  std::vector<const char*> symbols(rank, "");
  check(api_, api_.GetDimensions(info, sizes.data(), rank));
  check(api_, api_.GetSymbolicDimensions(info, symbols.data(), rank));
  for (size_t i = 0; i < rank; ++i) axes[i] = {sizes[i], symbols[i]};
  return axes;
}

ONNXTensorElementDataType Inference::input_type() const {
  ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  check(api_, api_.GetTensorElementType(declaration(0), &type));
  return type;
}

void Inference::set_output(ONNXTensorElementDataType type, Axes axes) const {
  std::vector<int64_t> sizes;
  std::vector<const char*> symbols;
  for (Axis& axis : axes) {
    if (!axis.known() && axis.symbol.empty()) axis.symbol = new_symbol();
    sizes.push_back(axis.known() ? axis.size : -1);
    symbols.push_back(axis.symbol.c_str());
  }
  OrtTensorTypeAndShapeInfo* info = nullptr;
  check(api_, api_.CreateTensorTypeAndShapeInfo(&info));
  const Owned<OrtTensorTypeAndShapeInfo> owned(info, api_.ReleaseTensorTypeAndShapeInfo);
  check(api_, api_.SetTensorElementType(info, type));
  check(api_, api_.SetDimensions(info, sizes.data(), sizes.size()));
  check(api_, api_.SetSymbolicDimensions(info, symbols.data(), symbols.size()));
  check(api_, api_.ShapeInferContext_SetOutputTypeShape(context_, 0, info));
}

}  // namespace askew::ort
