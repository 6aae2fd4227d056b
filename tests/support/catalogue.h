// One call of every operator, at any size, for the tests of what all of them promise.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "askew/askew.h"
#include "support/device.h"
#include "support/random.h"
#include "support/verdict.h"

namespace askew::test {

struct Sizes {
  int64_t batch = 2;
  int64_t channels = 3;
  int64_t height = 9;
  int64_t width = 11;
  int64_t count = 5;  // Of boxes, quads or points.
};

inline constexpr std::array kEachSize = {&Sizes::batch, &Sizes::channels, &Sizes::height,
                                         &Sizes::width, &Sizes::count};

// Enough work for most operators to use threads.
inline constexpr Sizes kSharedSizes = {.channels = 16, .height = 48, .width = 48, .count = 96};

struct Operand {
  Dims shape;
  askew_dtype dtype;
  // Gives an input's elements by their row-major index. An output has none.
  std::function<double(Random&, int64_t index)> element{};

  [[nodiscard]] bool is_output() const { return !element; }
  // The same on each call. An output starts as zeros.
  [[nodiscard]] Array values() const;
};

using Handles = std::span<askew_tensor* const>;

struct Listing {
  std::string name;
  std::vector<Operand> operands;
  // Takes a tensor for each operand.
  std::function<askew_status(askew_context*, Handles)> call;
};

// Images and maps are of type `real`, wherever the operator allows a choice.
std::vector<Listing> catalogue(const Sizes& sizes, askew_dtype real = ASKEW_DTYPE_FLOAT32);

// A listing with its tensors in place.
class PlacedCall {
 public:
  explicit PlacedCall(Listing listing);

  // It allocates nothing itself.
  [[nodiscard]] askew_status run(const Context& context) const;
  [[nodiscard]] bool is_untouched(const Context& context) const;
  [[nodiscard]] std::vector<Array> outputs(const Context& context) const;
  // Its outputs have these bits.
  Verdict holds(const Context& context, const std::vector<Array>& want) const;

 private:
  Listing listing_;
  std::vector<DeviceTensor> tensors_;
  std::vector<askew_tensor*> handles_;
};

// The outputs on one thread. Throws if the library refuses.
std::vector<Array> outputs_of(const Listing& listing);

}  // namespace askew::test
