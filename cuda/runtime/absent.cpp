#include "runtime/absent.h"

#include "base/error.h"
#include "base/gpu.h"

namespace askew {

void cuda::absent() {
  fail(Code::kDeviceUnavailable,
       "device: CUDA is unavailable: this build of askew has no CUDA support; rebuild it with "
       "-DASKEW_CUDA=ON, or with the Rust feature `cuda`");
}

// NOLINTBEGIN(readability-named-parameter, performance-unnecessary-value-param)
int32_t cuda::device_count() { absent(); }
std::unique_ptr<Gpu> cuda::open(Device, std::optional<void*>, const Gpu*) { absent(); }
void cuda::make_stream_wait(Device, void*) { absent(); }
std::shared_ptr<void> cuda::hold_imported(Device, std::shared_ptr<void> owner) { return owner; }
std::shared_ptr<void> cuda::hold_exported(Device, std::shared_ptr<void> owner) { return owner; }
// NOLINTEND(readability-named-parameter, performance-unnecessary-value-param)

}  // namespace askew
