#include "node.h"

namespace askew::ort {

std::string Node::name() const {
  size_t size = 0;  // With the final zero.
  check(api_, api_.KernelInfo_GetNodeName(info_, nullptr, &size));
  std::string name(size, '\0');
  check(api_, api_.KernelInfo_GetNodeName(info_, name.data(), &size));
  name.pop_back();
  return name;
}

std::vector<int64_t> Node::integers(const char* name) const {
  int64_t one = 0;
  if (succeeded(api_, api_.KernelInfoGetAttribute_int64(info_, name, &one))) return {one};
  size_t count = 0;
  if (!succeeded(api_, api_.KernelInfoGetAttributeArray_int64(info_, name, nullptr, &count)) ||
      count == 0) {
    require_absent(name, "integers");
    return {};
  }
  std::vector<int64_t> values(count);
  check(api_, api_.KernelInfoGetAttributeArray_int64(info_, name, values.data(), &count));
  return values;
}

float Node::real(const char* name, std::optional<float> fallback) const {
  float value = 0;
  if (succeeded(api_, api_.KernelInfoGetAttribute_float(info_, name, &value))) return value;
  require_absent(name, "a float");
  if (!fallback) reject(name, "a float", "no such attribute");
  return *fallback;
}

// The runtime fails alike on an attribute that is absent and on one of another type, which must not
// pass for the default.
void Node::require_absent(const char* name, const char* expected) const {
  const auto refuse = [&](OrtStatus* status, const size_t& count, const char* kind) {
    if (succeeded(api_, status) && count > 0) reject(name, expected, kind);
  };
  int64_t integer = 0;
  float real = 0;
  size_t count = 0;
  refuse(api_.KernelInfoGetAttribute_int64(info_, name, &integer), 1, "an integer");
  refuse(api_.KernelInfoGetAttribute_float(info_, name, &real), 1, "a float");
  refuse(api_.KernelInfoGetAttribute_string(info_, name, nullptr, &count), 1, "a string");
  refuse(api_.KernelInfoGetAttributeArray_int64(info_, name, nullptr, &count), count, "integers");
  refuse(api_.KernelInfoGetAttributeArray_float(info_, name, nullptr, &count), count, "floats");
  OrtAllocator* allocator = nullptr;
  check(api_, api_.GetAllocatorWithDefaultOptions(&allocator));
  OrtValue* tensor = nullptr;
  OrtStatus* status = api_.KernelInfoGetAttribute_tensor(info_, name, allocator, &tensor);
  const Owned<OrtValue> owned(tensor, api_.ReleaseValue);
  refuse(status, 1, "a tensor");
}

bool Node::has_input(size_t index) const {
  size_t count = 0;
  check(api_, api_.KernelInfo_GetInputCount(info_, &count));
  if (index >= count) return false;
  size_t size = 0;  // An input that is left out has an empty name.
  check(api_, api_.KernelInfo_GetInputName(info_, index, nullptr, &size));
  return size > 1;
}

Tensor Node::constant(size_t index, const char* name) const {
  int is_constant = 0;
  const OrtValue* value = nullptr;
  if (has_input(index)) {
    check(api_, api_.KernelInfoGetConstantInput_tensor(info_, index, &is_constant, &value));
  }
  return Tensor::borrow(api_, is_constant != 0 ? value : nullptr, name, ASKEW_ACCESS_READ_ONLY);
}

void Node::log(const std::string& message) const {
  const OrtLogger* logger = nullptr;
  if (!succeeded(api_, api_.KernelInfo_GetLogger(info_, &logger))) return;
  succeeded(api_, api_.Logger_LogMessage(logger, ORT_LOGGING_LEVEL_INFO, message.c_str(), ORT_FILE,
                                         __LINE__, "log"));
}

}  // namespace askew::ort
