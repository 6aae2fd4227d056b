// Loading, using and unloading the library, over and over. This program is not linked to it.
#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <thread>

#include "askew/askew.h"
#include "support/catch.h"

namespace {

#define LOADED(function) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(what);
}

int64_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

// Starts a thread, takes scratch memory and leaves an error behind.
void use(void* library) {
  askew_context_options options = ASKEW_CONTEXT_OPTIONS_INIT;
  options.num_threads = 2;
  askew_context* context = nullptr;
  require(LOADED(askew_context_create)(&options, &context) == ASKEW_OK, "no context");
  const std::array<askew_shape, 3> shapes = {
      {{4, {1, 32, 64, 64}}, {4, {32, 32, 1, 1}}, {4, {1, 32, 64, 64}}}};
  std::array<askew_tensor*, 3> tensors{};
  for (size_t i = 0; i < shapes.size(); ++i) {
    LOADED(askew_tensor_create)(context, ASKEW_DTYPE_FLOAT32, &shapes[i], &tensors[i]);
  }
  const auto [input, weight, output] = tensors;
  const auto first = [&](askew_tensor* of) {
    return static_cast<float*>(LOADED(askew_tensor_data)(of));
  };
  *first(input) = 2;
  *first(weight) = 3;
  const auto convolve = LOADED(askew_conv2d);
  require(convolve(context, input, weight, nullptr, nullptr, output) == ASKEW_OK, "no result");
  require(*first(output) == 6, "a wrong result");
  require(thread_count() > 1, "no thread");
  require(convolve(context, input, weight, nullptr, nullptr, input) != ASKEW_OK, "no error");
  for (askew_tensor* tensor : tensors) LOADED(askew_tensor_free)(tensor);
  LOADED(askew_context_free)(context);
}

void load_use_and_unload(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    void* library = dlopen(ASKEW_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    require(library != nullptr, "it does not load");
    use(library);
    require(dlclose(library) == 0, "it does not close");
    require(dlopen(ASKEW_LIBRARY, RTLD_NOW | RTLD_NOLOAD) == nullptr, "it stays loaded");
  }
  // A joined thread can stay listed for a moment.
  for (int attempt = 0; attempt < 10000 && thread_count() > 1; ++attempt) std::this_thread::yield();
}

int64_t heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

int64_t mapping_count() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

TEST_CASE("a thousand rounds of dlopen, use and dlclose leave no thread or memory behind") {
  // The C library keeps an arena, a stack and small blocks for reuse.
  load_use_and_unload(50);
  const int64_t mappings = mapping_count();
  const int64_t bytes = heap_bytes();
  constexpr int kRounds = 1000;
  load_use_and_unload(kRounds);
  // The smallest block takes 32 bytes.
  const int64_t bytes_each_round = (heap_bytes() - bytes) / kRounds;
  CHECK(bytes_each_round < 16);
  CHECK(mapping_count() <= mappings);
  CHECK(thread_count() == 1);
}

}  // namespace
