#include "runtime/absent.h"

#include "mapping/mapping.h"

namespace askew::mapping {

void map_on_gpu(Context& /*context*/, const Mapping& /*mapping*/) { cuda::absent(); }

}  // namespace askew::mapping
