// The runtime's tensors, as askew's.
#pragma once

#include <onnxruntime_c_api.h>

#include <array>
#include <cstddef>
#include <string>

#include "askew/tensor.h"
#include "failure.h"

namespace askew::ort {

struct ElementType {
  ONNXTensorElementDataType onnx;
  askew_dtype dtype;
};

inline constexpr std::array<ElementType, 4> kFloatTypes = {{
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, ASKEW_DTYPE_FLOAT32},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE, ASKEW_DTYPE_FLOAT64},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16, ASKEW_DTYPE_FLOAT16},
    {ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16, ASKEW_DTYPE_BFLOAT16},
}};

inline std::string text_of(const askew_shape& shape) {
  return text_of({shape.sizes, static_cast<size_t>(shape.rank)});
}

// Borrows row-major memory. The handle lives in the object, so that cannot move.
class Tensor {
 public:
  // An absent input.
  Tensor() = default;

  Tensor(const void* data, askew_dtype dtype, const askew_shape& shape, askew_access access) {
    check(askew_tensor_borrow_in(&storage_, data, dtype, &shape, nullptr, ASKEW_DEVICE_CPU, access,
                                 &handle_));
  }

  static Tensor borrow(const OrtApi& api, const OrtValue* value, const char* name,
                       askew_access access);

  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;

  // Null if the tensor is absent, and then it has no shape.
  askew_tensor* handle() const { return handle_; }
  const askew_shape& shape() const { return *askew_tensor_shape(handle_); }

  template <class T>
  T* data() const {
    return static_cast<T*>(askew_tensor_data(handle_));
  }

 private:
  askew_tensor_storage storage_{};
  askew_tensor* handle_ = nullptr;
};

}  // namespace askew::ort
