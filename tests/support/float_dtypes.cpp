// The part of support/backend.h that is the same for every device.
#include <cstdlib>
#include <stdexcept>

#include "support/backend.h"
#include "support/dtype.h"

namespace askew::test::backend {

std::vector<askew_dtype> float_dtypes() {
  if (asks_for_tf32()) return {ASKEW_DTYPE_FLOAT32};
  std::vector<askew_dtype> dtypes(kFloatDtypes.begin(), kFloatDtypes.end());
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment.
  const char* only = std::getenv("ASKEW_TEST_FLOAT");
  if (only == nullptr) return dtypes;
  std::erase_if(dtypes, [&](askew_dtype dtype) { return codec(dtype).name != only; });
  if (dtypes.empty())
    throw std::runtime_error(std::string("ASKEW_TEST_FLOAT names no type: ") + only);
  return dtypes;
}

}  // namespace askew::test::backend
