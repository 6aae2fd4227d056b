// In a build without CUDA, each folder's absent.cpp stands in for the rest of that folder. No CUDA
// context can then exist, so no operator gets as far as its stand-in.
#pragma once

namespace askew::cuda {

[[noreturn]] void absent();

}  // namespace askew::cuda
