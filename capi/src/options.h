// Option structs, which may be shorter or longer than the ones that this library was built with.
#pragma once

#include <cstdint>

#include "base/sizes.h"

namespace askew::capi {

// Copies what the caller's struct has of the first `known_size` bytes over `options`.
void overlay_options(const void* given, void* options, int64_t known_size);

// Fills the caller's struct with the defaults, and whatever lies beyond them with zeros.
void write_defaults(void* given, int64_t given_size, const void* defaults, int64_t known_size);

// An option that is 0 or 1.
bool flag(int64_t value, const char* name);

// An option struct has no padding, which nothing would zero. The test abi.headers sees to that.
template <class Options>
Options read_options(const Options* given, Options defaults) {
  if (given != nullptr) overlay_options(given, &defaults, kSizeOf<Options>);
  return defaults;
}

template <class Options>
void init_options(Options* given, int64_t struct_size, const Options& defaults) {
  write_defaults(given, struct_size, &defaults, kSizeOf<Options>);
}

}  // namespace askew::capi
