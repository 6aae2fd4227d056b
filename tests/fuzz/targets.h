// Each target makes one random call, and throws if it finds a fault. It tells whether the call was
// accepted, and so compared with the reference.
#pragma once

#include "support/random.h"

namespace askew::test::fuzz {

bool fuzz_deform_conv(Random& random);
bool fuzz_conv(Random& random);
bool fuzz_window(Random& random);
bool fuzz_roi(Random& random);
bool fuzz_warp(Random& random);
bool fuzz_geometry(Random& random);
bool fuzz_pipeline(Random& random);
bool fuzz_tensor(Random& random);

}  // namespace askew::test::fuzz
