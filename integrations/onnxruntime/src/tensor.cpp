#include "tensor.h"

namespace askew::ort {
namespace {

askew_dtype dtype_of(ONNXTensorElementDataType type, const char* name) {
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64) return ASKEW_DTYPE_INT64;
  for (const ElementType& known : kFloatTypes) {
    if (known.onnx == type) return known.dtype;
  }
  reject(name, "a floating-point type", "ONNX's type " + std::to_string(type));
}

}  // namespace

Tensor Tensor::borrow(const OrtApi& api, const OrtValue* value, const char* name,
                      askew_access access) {
  if (value == nullptr) return {};
  OrtTensorTypeAndShapeInfo* info = nullptr;
  check(api, api.GetTensorTypeAndShape(value, &info));
  const Owned<OrtTensorTypeAndShapeInfo> owned(info, api.ReleaseTensorTypeAndShapeInfo);

  size_t rank = 0;
  check(api, api.GetDimensionsCount(info, &rank));
  if (rank > ASKEW_MAX_RANK) {
    reject(name, "at most " + std::to_string(ASKEW_MAX_RANK) + " axes", std::to_string(rank));
  }
  askew_shape shape = {static_cast<int64_t>(rank), {}};
  check(api, api.GetDimensions(info, shape.sizes, rank));
  ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  check(api, api.GetTensorElementType(info, &type));
  // This version of the API has no accessor for constant values.
  void* data = nullptr;
  check(api, api.GetTensorMutableData(const_cast<OrtValue*>(value), &data));
  return {data, dtype_of(type, name), shape, access};
}

}  // namespace askew::ort
