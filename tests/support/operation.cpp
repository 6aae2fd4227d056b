#include "support/operation.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "support/dtype.h"
#include "support/host_loops.h"

namespace askew::test {
namespace {

Verdict prefixed(const std::string& prefix, Verdict verdict) {
  if (!verdict) verdict.detail = prefix + ": " + verdict.detail;
  return verdict;
}

Verdict compare(const Results& got, const Results& want, std::optional<double> tolerance) {
  for (const auto& [name, values] : got) {
    const Array& other = want.at(name);
    Verdict verdict = tolerance ? is_close(values, other, *tolerance) : is_identical(values, other);
    if (!verdict) return prefixed(name, std::move(verdict));
  }
  return {};
}

// The first number in the last error.
int64_t bytes_needed() {
  const std::string message = askew_last_error();
  return std::stoll(message.substr(message.find_first_of("0123456789")));
}

Verdict honours_limit(Operation& operation, int64_t limit, int64_t peak, const Results& want,
                      std::optional<double> tolerance) {
  const Context context = make_device_context();
  const auto run = [&] {
    must(askew_context_set_scratch_limit(context.get(), limit));
    return operation.run(context);
  };
  operation.reset();
  if (const askew_status status = run(); status != ASKEW_OK) {
    if (Verdict stated = fails(status, ASKEW_ERROR_SCRATCH_LIMIT, {"bytes"}); !stated)
      return stated;
    const int64_t needed = bytes_needed();
    if (needed <= limit || needed > peak) return {false, askew_last_error()};
    if (!operation.is_untouched(context)) return {false, "the failed call wrote to an output"};
    limit = needed;
    if (Verdict again = succeeds(run()); !again) return prefixed("with the bytes stated", again);
  }
  if (askew_context_scratch_peak(context.get()) > limit) return {false, "the limit was passed"};
  return compare(operation.fetch(context), want, tolerance);
}

Tensor alias(const askew_tensor* tensor, askew_access access, askew_device device) {
  return borrow(askew_tensor_data(tensor), askew_tensor_dtype(tensor), shape_of(tensor),
                strides_of(tensor), access, device);
}

Verdict refuses_unfit_tensor(Operation& operation, const std::string& name) {
  const Dims shape = shape_of(operation[name]);
  operation.replace(name, shape, ASKEW_DTYPE_INT32);
  if (Verdict verdict = refuses(operation, {name, "int32"}); !verdict) return verdict;

  // Some argument sets the type of the call, so the message may name another.
  const askew_dtype other =
      operation.dtype() == ASKEW_DTYPE_FLOAT64 ? ASKEW_DTYPE_FLOAT32 : ASKEW_DTYPE_FLOAT64;
  operation.replace(name, shape, other);
  if (Verdict verdict = refuses(operation, {"float64"}); !verdict) return verdict;

  operation.replace(name, alias(operation[name], ASKEW_ACCESS_READ_WRITE, another_device()));
  return refuses(operation, {name, "device"});
}

Verdict refuses_unsafe_output(Operation& operation, const std::string& name, const Names& others) {
  const Dims shape = shape_of(operation[name]);
  operation.replace(name, alias(operation[name], ASKEW_ACCESS_READ_ONLY, backend::device()));
  if (Verdict verdict = refuses(operation, {name}); !verdict) return verdict;

  operation.replace(name, make_view(operation[name], 0, shape, Dims(shape.size())));
  if (Verdict verdict = refuses(operation, {name, "itself"}); !verdict) return verdict;

  for (const std::string& other : others) {
    if (other == name) continue;
    // The two share just one element.
    const Dims other_shape = shape_of(operation[other]);
    const auto buffer = DeviceTensor::output({element_count(shape) + element_count(other_shape)},
                                             operation.dtype());
    operation.replace(name, make_view(buffer.get(), 0, shape));
    operation.replace(other, make_view(buffer.get(), element_count(shape) - 1, other_shape));
    if (Verdict verdict = refuses(operation, {name, other, "overlap"}); !verdict) return verdict;
    if (!buffer.is_untouched(make_device_context())) return {false, "it was written"};
  }
  return {};
}

}  // namespace

Verdict are_close(const Results& got, const Results& want, double tolerance) {
  return compare(got, want, tolerance);
}

Verdict are_identical(const Results& got, const Results& want) {
  return compare(got, want, std::nullopt);
}

Arrangement Arrangement::random(Random& random) {
  Arrangement arrangement;
  arrangement.seed_ = static_cast<uint64_t>(random.integer(0, 1 << 30));
  return arrangement;
}

Arrangement Arrangement::usual_or_random(Random& random) {
  if (random.one_in(2)) return Arrangement::random(random);
  return random.pick({Layout::kPlanar, Layout::kPlanar, Layout::kChannelsLast});
}

Arrangement Arrangement::with(std::string name, Layout layout) const {
  Arrangement changed = *this;
  changed.exceptions_[std::move(name)] = layout;
  return changed;
}

Layout Arrangement::of(std::string_view name) const {
  if (const auto found = exceptions_.find(name); found != exceptions_.end()) return found->second;
  if (!seed_) return usual_;
  uint64_t seed = *seed_;
  for (const char letter : name) seed = seed * 131 + static_cast<unsigned char>(letter);
  return Random(seed).pick(kOutputLayouts);
}

Operation::Operation(std::string title, askew_dtype dtype, Arrangement arrangement)
    : title_(std::move(title)), dtype_(dtype), arrangement_(std::move(arrangement)) {}

void Operation::add_input(std::string name, const Array& values) {
  Placement placement = place(values, arrangement_.of(name));
  add(std::move(name), ASKEW_ACCESS_READ_ONLY, values, dtype_, std::move(placement));
}

void Operation::add_output(std::string name, const Dims& shape) {
  add_output(std::move(name), Array(shape, kNan));
}

void Operation::add_output(std::string name, const Array& values) {
  Placement placement = place(values, arrangement_.of(name));
  add(std::move(name), ASKEW_ACCESS_READ_WRITE, values, dtype_, std::move(placement));
}

void Operation::add(std::string name, askew_access access, const Array& values, askew_dtype dtype,
                    Placement placement) {
  const bool is_output = access == ASKEW_ACCESS_READ_WRITE;
  DeviceTensor placed(placement, &values, dtype, access);
  arguments_.push_back({std::move(name), is_output, is_output ? values : Array(),
                        std::move(placement), std::move(placed)});
}

askew_tensor* Operation::operator[](std::string_view name) const {
  for (const Argument& argument : arguments_) {
    if (argument.name != name) continue;
    return argument.replacement ? argument.replacement->get() : argument.placed.get();
  }
  return nullptr;
}

Names Operation::names(bool of_outputs) const {
  Names list;
  for (const Argument& argument : arguments_) {
    if (argument.is_output == of_outputs) list.push_back(argument.name);
  }
  return list;
}

void Operation::replace(std::string_view name, Tensor tensor) {
  const auto found = std::find_if(arguments_.begin(), arguments_.end(),
                                  [&](const Argument& each) { return each.name == name; });
  if (found == arguments_.end()) throw std::logic_error("no argument " + std::string(name));
  found->replacement = std::move(tensor);
}

void Operation::replace(std::string_view name, const Dims& shape,
                        std::optional<askew_dtype> dtype) {
  substitutes_.push_back(DeviceTensor::output(shape, dtype.value_or(dtype_)));
  replace(name, alias(substitutes_.back().get(), ASKEW_ACCESS_READ_WRITE, backend::device()));
}

void Operation::reset() {
  for (Argument& argument : arguments_) {
    argument.replacement.reset();
    if (!argument.is_output) continue;
    argument.placed = {argument.placement, &argument.start,
                       askew_tensor_dtype(argument.placed.get()), ASKEW_ACCESS_READ_WRITE};
  }
  substitutes_.clear();
}

Results Operation::fetch(const Context& context) const {
  Results all;
  for (const Argument& argument : arguments_) {
    if (!argument.is_output || argument.replacement) continue;
    all[argument.name] = argument.placed.fetch(context);
  }
  return all;
}

bool Operation::is_untouched(const Context& context) const {
  return std::all_of(arguments_.begin(), arguments_.end(),
                     [&](const Argument& each) { return each.placed.is_untouched(context); }) &&
         std::all_of(substitutes_.begin(), substitutes_.end(),
                     [&](const DeviceTensor& each) { return each.is_untouched(context); });
}

Results Operation::results(const Context& context) {
  reset();
  if (const Verdict verdict = explain(succeeds(run(context))); !verdict) {
    throw std::runtime_error(verdict.detail);
  }
  return fetch(context);
}

Verdict Operation::explain(Verdict verdict) const {
  if (verdict) return verdict;
  verdict.detail += "\nin " + title_ + ", " + std::string(codec(dtype_).name);
  for (const Argument& argument : arguments_) {
    const askew_tensor* tensor = (*this)[argument.name];
    verdict.detail += "\n  " + argument.name + ' ';
    verdict.detail += tensor == nullptr
                          ? "null"
                          : to_text(shape_of(tensor)) + ", strides " + to_text(strides_of(tensor));
    if (tensor != nullptr && askew_tensor_dtype(tensor) != dtype_) {
      verdict.detail.append(", ").append(codec(askew_tensor_dtype(tensor)).name);
    }
  }
  return verdict;
}

Verdict gives(Operation& operation, const Results& want, double tolerance) {
  const Context context = make_device_context();
  if (Verdict ran = succeeds(operation.run(context)); !ran) return operation.explain(ran);
  return operation.explain(are_close(operation.fetch(context), want, tolerance));
}

Verdict honours_scratch_limits(Operation& operation, std::optional<double> tolerance) {
  const Context unlimited = make_device_context();
  const Results want = operation.results(unlimited);
  const int64_t peak = askew_context_scratch_peak(unlimited.get());
  for (const int64_t limit : {peak, peak - 1, peak / 3, int64_t{1}}) {
    if (limit < 1) continue;
    if (Verdict verdict = honours_limit(operation, limit, peak, want, tolerance); !verdict) {
      return operation.explain(
          prefixed("limit " + std::to_string(limit) + " of " + std::to_string(peak), verdict));
    }
  }
  return {};
}

Verdict is_foretold_by_dry_run(Operation& operation) {
  const Context context = make_device_context();
  const Context dry_run = make_dry_run(context);
  operation.reset();
  if (Verdict ran = succeeds(operation.run(dry_run)); !ran) return operation.explain(ran);
  if (!operation.is_untouched(context) || askew_context_scratch_size(context.get()) != 0) {
    return operation.explain({false, "the dry run wrote or allocated"});
  }
  operation.results(context);
  const int64_t foretold = askew_context_scratch_peak(dry_run.get());
  const int64_t used = askew_context_scratch_peak(context.get());
  return operation.explain({foretold == used, std::to_string(foretold) + " bytes foretold, " +
                                                  std::to_string(used) + " used"});
}

Verdict is_the_same_on(Operation& operation, const std::vector<int32_t>& thread_counts) {
  const Results want = operation.results(make_cpu_context(1));
  for (const int32_t threads : thread_counts) {
    const Verdict verdict = are_identical(operation.results(make_cpu_context(threads)), want);
    if (!verdict) return operation.explain(prefixed(std::to_string(threads) + " threads", verdict));
  }
  return {};
}

Verdict is_the_same_on_host_loops(Operation& operation) {
  const Results want = operation.results(make_cpu_context(1));
  for (const auto& [name, body] : legal_host_loops()) {
    HostLoop loop(body);
    Verdict verdict = are_identical(operation.results(loop.make_context(4)), want);
    if (loop.entries() == 0) verdict = {false, "the work was not shared"};
    if (!verdict) return operation.explain(prefixed("host loop " + std::string(name), verdict));
  }
  return {};
}

Verdict refuses(Operation& operation, const Names& words) {
  const Context context = make_device_context();
  const Context dry_run = make_dry_run(context);
  Verdict verdict;
  for (const Context* on : {&context, &dry_run}) {
    const askew_status status = operation.run(*on);
    if (verdict) verdict = fails(status, ASKEW_ERROR_INVALID_ARGUMENT, {});
    for (const std::string& word : words) {
      if (verdict) verdict = is_refused(status, word);
    }
  }
  if (!operation.is_untouched(context)) {
    verdict = {false, verdict.detail + " (a tensor was written)"};
  }
  verdict = operation.explain(verdict);
  operation.reset();
  return verdict;
}

Verdict refuses_unfit_tensors(Operation& operation, const Names& copied) {
  Names all = operation.inputs();
  for (const std::string& name : operation.outputs()) all.push_back(name);
  for (const std::string& name : all) {
    if (Verdict verdict = refuses_unfit_tensor(operation, name); !verdict) {
      return prefixed("unfit " + name, verdict);
    }
  }
  for (const std::string& name : copied) std::erase(all, name);
  for (const std::string& name : operation.outputs()) {
    if (Verdict verdict = refuses_unsafe_output(operation, name, all); !verdict) {
      return prefixed("unsafe " + name, verdict);
    }
  }
  return {};
}

Verdict refuses_other_shapes(Operation& operation, const std::string& name) {
  const Dims right = shape_of(operation[name]);
  std::vector<Dims> shapes = {{}, right};
  shapes.back().push_back(1);
  for (size_t axis = 0; axis < right.size(); ++axis) {
    for (const int64_t size : {int64_t{0}, right[axis] - 1, right[axis] + 1}) {
      shapes.emplace_back(right)[axis] = size;
    }
  }
  for (const Dims& shape : shapes) {
    operation.replace(name, shape);
    Verdict verdict = refuses(operation, {name + ": expected " + to_text(right), to_text(shape)});
    if (!verdict) return verdict;
  }
  return {};
}

}  // namespace askew::test
