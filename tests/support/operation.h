// A call of the C API with its tensors placed on the device under test, and the checks of what
// every such call promises. A failed check describes the call.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "askew/askew.h"
#include "support/device.h"
#include "support/random.h"
#include "support/verdict.h"

namespace askew::test {

using Names = std::vector<std::string>;
// Arrays under the names of their arguments.
using Results = std::map<std::string, Array, std::less<>>;

// Each of `got` against its namesake in `want`.
Verdict are_close(const Results& got, const Results& want, double tolerance);
Verdict are_identical(const Results& got, const Results& want);

// The layout of each argument.
class Arrangement {
 public:
  // NOLINTNEXTLINE(misc-explicit-constructor): a layout stands for all arguments having it.
  Arrangement(Layout layout = Layout::kPlanar) : usual_(layout) {}
  // Arguments get layouts that are independent of each other.
  static Arrangement random(Random& random);
  // As often as not, all have one of the two layouts that run at full speed.
  static Arrangement usual_or_random(Random& random);

  // The same, but for one argument.
  [[nodiscard]] Arrangement with(std::string name, Layout layout) const;
  [[nodiscard]] Layout of(std::string_view name) const;

 private:
  Layout usual_;
  std::optional<uint64_t> seed_;
  std::map<std::string, Layout, std::less<>> exceptions_;
};

class Operation {
 public:
  Operation(const Operation&) = delete;
  Operation(Operation&&) = delete;
  Operation& operator=(const Operation&) = delete;
  Operation& operator=(Operation&&) = delete;
  virtual ~Operation() = default;

  [[nodiscard]] virtual askew_status run(const Context& context) const = 0;

  // The tensor that is passed as `name`, or null.
  askew_tensor* operator[](std::string_view name) const;
  [[nodiscard]] Names inputs() const { return names(false); }
  [[nodiscard]] Names outputs() const { return names(true); }
  [[nodiscard]] askew_dtype dtype() const { return dtype_; }

  // Passes `tensor`, which may be null, in place of an argument until the next reset().
  void replace(std::string_view name, Tensor tensor);
  // The same with a new tensor, which is_untouched() watches too.
  void replace(std::string_view name, const Dims& shape, std::optional<askew_dtype> dtype = {});
  // Undoes replacements, and places the outputs afresh.
  void reset();

  [[nodiscard]] Results fetch(const Context& context) const;
  [[nodiscard]] bool is_untouched(const Context& context) const;
  // Resets, runs and fetches. Throws if the library refuses.
  Results results(const Context& context);

  // `verdict`, with this call's description if it is a failure.
  Verdict explain(Verdict verdict) const;

 protected:
  Operation(std::string title, askew_dtype dtype, Arrangement arrangement);

  void add_input(std::string name, const Array& values);
  // It starts as NaN.
  void add_output(std::string name, const Dims& shape);
  // It starts as `values`.
  void add_output(std::string name, const Array& values);
  // An argument with a type and a placement of its own.
  void add(std::string name, askew_access access, const Array& values, askew_dtype dtype,
           Placement placement);

 private:
  struct Argument {
    std::string name;
    bool is_output;
    Array start;  // Of an output.
    Placement placement;
    DeviceTensor placed;
    std::optional<Tensor> replacement{};
  };

  [[nodiscard]] Names names(bool of_outputs) const;

  std::string title_;
  askew_dtype dtype_;
  Arrangement arrangement_;
  std::vector<Argument> arguments_;
  std::vector<DeviceTensor> substitutes_;
};

// On a new context, every output is close to its namesake in `want`.
Verdict gives(Operation& operation, const Results& want, double tolerance);

// Under each of several limits, the call gives what it gives without one, or else states the bytes
// that it needs and writes nothing. Without a `tolerance` the bits must be the same.
Verdict honours_scratch_limits(Operation& operation, std::optional<double> tolerance);

// The tolerance between two runs of a backward pass: none on the CPU, but a GPU sums with atomics.
inline std::optional<double> spread_of_sums(double tolerance) {
  return on_cpu() ? std::nullopt : std::optional(tolerance);
}

// A dry run writes nothing, and reports the scratch memory that the call then uses.
Verdict is_foretold_by_dry_run(Operation& operation);

// On the CPU, each number of threads gives the bits that one thread gives.
Verdict is_the_same_on(Operation& operation, const std::vector<int32_t>& thread_counts);
// So does each legal host loop.
Verdict is_the_same_on_host_loops(Operation& operation);

// The call and its dry run are refused with a message that has all of `words`, and write nothing.
// Then the operation is reset.
Verdict refuses(Operation& operation, const Names& words);

// The same while `field`, which the operation reads, has `value`.
template <class Field, class Value>
Verdict refuses_with(Operation& operation, Field& field, Value value, const Names& words) {
  const Field good = std::exchange(field, value);
  Verdict verdict = refuses(operation, words);
  field = good;
  return verdict;
}

// Whatever the operator, it refuses a tensor of another type or device, and an output that is
// read-only or overlaps itself or any other argument. `copied` names inputs that may be overlapped.
Verdict refuses_unfit_tensors(Operation& operation, const Names& copied = {});

// With any other rank or size of `name`, the message gives the shape expected and the one that
// came.
Verdict refuses_other_shapes(Operation& operation, const std::string& name);

}  // namespace askew::test
