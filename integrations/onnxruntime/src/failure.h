// The borders between the two libraries' statuses and our exceptions.
#pragma once

#include <onnxruntime_c_api.h>

#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <stdexcept>
#include <string>

#include "askew/base.h"

namespace askew::ort {

class Failure : public std::runtime_error {
 public:
  Failure(OrtErrorCode code, const std::string& message) : runtime_error(message), code_(code) {}
  OrtErrorCode code() const { return code_; }

 private:
  OrtErrorCode code_;
};

[[noreturn]] inline void reject(const char* name, const std::string& expected,
                                const std::string& got) {
  throw Failure(ORT_INVALID_ARGUMENT, name + (": expected " + expected + ", got " + got));
}

// Such as "[1,3]".
inline std::string text_of(std::span<const int64_t> numbers) {
  std::string text = "[";
  for (const int64_t number : numbers) {
    if (text.size() > 1) text += ',';
    text += std::to_string(number);
  }
  return text + ']';
}

// Something of the runtime's, with the function that releases it.
template <class T>
using Owned = std::unique_ptr<T, void(ORT_API_CALL*)(T*)>;

inline void check(askew_status status) {
  if (status == ASKEW_OK) return;
  throw Failure(status == ASKEW_ERROR_INVALID_ARGUMENT ? ORT_INVALID_ARGUMENT : ORT_FAIL,
                askew_last_error());
}

inline void check(const OrtApi& api, OrtStatus* status) {
  if (status == nullptr) return;
  const Owned<OrtStatus> owned(status, api.ReleaseStatus);
  throw Failure(api.GetErrorCode(status), api.GetErrorMessage(status));
}

// For calls whose failure is an answer.
inline bool succeeded(const OrtApi& api, OrtStatus* status) noexcept {
  if (status == nullptr) return true;
  api.ReleaseStatus(status);
  return false;
}

// The body of every function that the runtime calls. `subject` starts the message of a failure.
template <class Body>
OrtStatus* guard(const OrtApi& api, const std::string& subject, const Body& body) noexcept {
  try {
    try {
      body();
      return nullptr;
    } catch (const Failure& failure) {
      return api.CreateStatus(failure.code(), (subject + ": " + failure.what()).c_str());
    }
  } catch (const std::bad_alloc&) {
    return api.CreateStatus(ORT_FAIL, "askew: out of memory");
  } catch (...) {
    return api.CreateStatus(ORT_RUNTIME_EXCEPTION, "askew: an internal error; please report it");
  }
}

}  // namespace askew::ort
