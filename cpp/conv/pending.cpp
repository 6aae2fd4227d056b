// Temporary: weak definitions, so that the library links until each back end has its own.
#include "base/error.h"
#include "conv/primitives.h"
#include "deform_conv/backward.h"

namespace askew {

[[noreturn]] static void pending() { fail(Code::kUnsupported, "this step is not written yet"); }

namespace conv::cpu {
[[gnu::weak]] int64_t packed_bytes(const Packing&) { pending(); }
[[gnu::weak]] void pack(Context&, const Packing&, const Weights&, std::byte*) { pending(); }
[[gnu::weak]] int64_t plan(Context&, const Forward&, int64_t) { pending(); }
[[gnu::weak]] void run(Context&, const Forward&, Memory) { pending(); }
}  // namespace conv::cpu

namespace deform_conv {
[[gnu::weak]] void backward_on_cpu(Context&, const Problem&, const Operands&, const Gradients&) {
  pending();
}
}  // namespace deform_conv
}  // namespace askew
