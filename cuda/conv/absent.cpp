#include "runtime/absent.h"

#include "conv/primitives.h"

namespace askew::conv::gpu {

// NOLINTBEGIN(readability-named-parameter)
int64_t packed_bytes(const Packing&) { cuda::absent(); }
void pack(Context&, const Packing&, const Weights&, std::byte*) { cuda::absent(); }
int64_t plan(Context&, const Forward&, int64_t) { cuda::absent(); }
void run(Context&, const Forward&, Memory) { cuda::absent(); }
int64_t plan(Context&, const WeightGradient&, int64_t) { cuda::absent(); }
void run(Context&, const WeightGradient&, Memory) { cuda::absent(); }
int64_t plan(Context&, const BiasGradient&, int64_t) { cuda::absent(); }
void run(Context&, const BiasGradient&, Memory) { cuda::absent(); }
void fill(Context&, const View&, const View*) { cuda::absent(); }
DType intermediate_dtype(DType) { cuda::absent(); }
void execute(Context&, int64_t, Work) { cuda::absent(); }
std::shared_ptr<void> prepare(Context&, int64_t, Work) { cuda::absent(); }
// NOLINTEND(readability-named-parameter)

}  // namespace askew::conv::gpu
