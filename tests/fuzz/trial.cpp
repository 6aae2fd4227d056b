#include "fuzz/trial.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "support/dtype.h"

namespace askew::test::fuzz {
namespace {

// A larger output would take the references too long.
constexpr double kMostElements = 40'000;

bool is_float(askew_dtype dtype) { return dtype <= ASKEW_DTYPE_BFLOAT16; }

double count_of(const Dims& shape) {
  double count = 1;
  for (const int64_t size : shape) count *= static_cast<double>(std::max<int64_t>(size, 1));
  return count;
}

// Axis i of the result is axis order[i].
Array permuted(const Array& values, const Dims& order) {
  if (order.empty()) return values;
  const Placement dense = place(values, Layout::kPlanar);
  Placement view;
  for (const int64_t axis : order) {
    view.shape.push_back(dense.shape.at(static_cast<size_t>(axis)));
    view.strides.push_back(dense.strides.at(static_cast<size_t>(axis)));
  }
  Array result(view.shape);
  auto next = result.begin();
  for (const int64_t position : view.positions()) *next++ = values[position];
  return result;
}

Array restored(const Array& values, const Dims& order) {
  Dims inverse(order.size());
  int64_t axis = 0;
  for (const int64_t source : order) inverse.at(static_cast<size_t>(source)) = axis++;
  return permuted(values, inverse);
}

// The values, repeated or cut short.
Array reshaped(const Array& values, const Dims& shape) {
  Array result(shape);
  for (int64_t i = 0; values.count() > 0 && i < result.count(); ++i) {
    result[i] = values[i % values.count()];
  }
  return result;
}

// So that a failure which leaves no message of its own shows.
std::string leave_stale_error() {
  static_cast<void>(askew_simd_target(nullptr));
  return askew_last_error();
}

Verdict is_explained(askew_status status, const std::string& stale) {
  Verdict verdict = fails(status, status, {});
  verdict.passed = verdict.passed && askew_last_error() != stale &&
                   (status == ASKEW_ERROR_INVALID_ARGUMENT || status == ASKEW_ERROR_UNSUPPORTED);
  return verdict;
}

}  // namespace

askew_shape Form::of(const Dims& shape) const {
  Dims moved;
  for (const int64_t axis : order) moved.push_back(shape.at(static_cast<size_t>(axis)));
  return to_shape(order.empty() ? shape : moved);
}

Trial::Trial(std::string title, askew_dtype dtype, Random& random)
    : Operation(std::move(title), dtype, {}),
      random_(random),
      usual_layout_(random.pick({Layout::kPlanar, Layout::kPlanar, Layout::kChannelsLast})),
      has_odd_layouts_(random.one_in(2)),
      until_spoiled_(random.one_in(5) ? random.integer(0, 9) : -1),
      until_hazard_(random.one_in(2) ? random.pick({0, 0, 1, 2, 3}) : -1) {}

void Trial::spread(int64_t kernel, int64_t& stride, int64_t& before, int64_t& after,
                   int64_t& dilation) {
  if (!random_.one_in(10)) return;
  const int64_t far = int64_t{1} << random_.pick({6, 12, 20, 26, 28, 31, 40, 58});
  const int64_t way = random_.integer(1, 3);
  if (way != 1) {
    stride = far;
    before += far * random_.integer(0, 2);
    after += far * random_.integer(0, 2);
  }
  if (way != 2) {
    dilation = far;
    const int64_t real_tap = random_.integer(0, kernel - 1);
    before += far * real_tap;
    after += far * (kernel - 1 - real_tap);
  }
  may_be_refused();
}

bool Trial::fits(const std::function<askew_status(askew_shape*)>& query) {
  askew_shape shape{-1, {}};
  const std::string stale = leave_stale_error();
  if (const askew_status status = query(&shape); status != ASKEW_OK) {
    require(is_explained(status, stale));
    require({fate_ != Fate::kAccepted, std::string("a valid query failed: ") + askew_last_error()});
    require({shape.rank == -1, "a query that failed wrote its answer"});
    must_be_refused();
    return false;
  }
  foretold_ = to_dims(shape);
  if (fate_ != Fate::kAccepted && count_of(*foretold_) > kMostElements) give_up();
  return !has_given_up_;
}

void Trial::may_be_refused() { fate_ = std::max(fate_, Fate::kEither); }

void Trial::must_be_refused() {
  // A tensor of another shape could make the rest right again.
  fate_ = is_reshaped_ ? Fate::kEither : Fate::kRefused;
  until_spoiled_ = -1;
}

void Trial::table(const std::string& name, Array& values, const Form& form) {
  pass(name, values, form, ASKEW_ACCESS_READ_ONLY);
  if (values.count() > 30) return;
  std::ostringstream text;
  text.precision(17);
  for (const double value : values) text << ' ' << value;
  notes_ += "\n  " + name + " =" + text.str();
}

void Trial::data(const std::string& name, Array& values, const Form& form) {
  if (until_hazard_-- == 0 && is_float(dtype())) {
    const double largest = largest_of(dtype());
    const double size = random_.pick(
        {kNan, kNan, kInfinity, 0.88 * largest, std::pow(largest, 0.7), 0.01 / largest, 0.0});
    const double value = rounded(Array({1}, random_.one_in(2) ? -size : size), dtype())[0];
    scatter(values, value, true, random_);
    notes_ += (std::ostringstream() << "\n  " << name << " holds " << value).str();
    if (!(size <= 1)) {
      hazardous_ = &values;
      hazard_ = value;
    }
  }
  table(name, values, form);
}

void Trial::table(const std::string& name, std::optional<Array>& values, Form form) {
  form.is_optional = true;
  if (values) table(name, *values, form);
}

void Trial::data(const std::string& name, std::optional<Array>& values, Form form) {
  form.is_optional = true;
  if (values) data(name, *values, form);
}

void Trial::output(const std::string& name, Array& values, const Form& form) {
  orders_[name] = form.order;
  pass(name, values, form, ASKEW_ACCESS_READ_WRITE);
}

void Trial::output(const std::string& name, const Dims& shape, const Form& form) {
  if (form.is_optional && random_.one_in(4)) return;
  Array start(shape, is_float(form.dtype != 0 ? form.dtype : dtype()) ? kNan : 77);
  output(name, start, form);
  if (spoiled_ == &start) spoiled_ = nullptr;
}

void Trial::pass(const std::string& name, Array& values, const Form& form, askew_access access) {
  const askew_dtype type = form.dtype != 0 ? form.dtype : dtype();
  Array stored = permuted(rounded(std::move(values), type), form.order);
  Placement placement =
      draw_placement(stored, form.may_broadcast && access == ASKEW_ACCESS_READ_ONLY);
  values = restored(stored, form.order);
  if (until_spoiled_-- == 0 && values.count() > 0) {
    pass_spoiled(name, values, {type, form.order, form.is_optional}, access);
  } else {
    add(name, access, stored, type, std::move(placement));
  }
}

void Trial::pass_spoiled(const std::string& name, Array& values, const Form& form,
                         askew_access access) {
  enum Way : uint8_t { kSize, kType, kRank, kNull, kDevice, kReadOnly, kSelfOverlap, kOverlap };
  const auto way = static_cast<Way>(
      random_.integer(kSize, access == ASKEW_ACCESS_READ_WRITE ? kOverlap : kDevice));
  notes_ += "\n  " + name + " is spoiled in way " + std::to_string(way);
  Array stored = permuted(values, form.order);
  Dims shape = stored.shape();
  askew_dtype type = form.dtype;
  if (way == kSize && !shape.empty()) {
    int64_t& size = *(shape.begin() + random_.integer(0, std::ssize(shape) - 1));
    size = random_.pick<int64_t>({0, size - 1, size + 1, 2 * size});
    stored = reshaped(stored, shape);
    is_reshaped_ = true;
  }
  if (way == kType) {
    type = random_.pick(kAllDtypes);
    stored = is_float(type) ? rounded(stored, type) : Array(shape);
    is_reshaped_ = true;
  }
  spoiled_ = &values;
  spoiled_values_ = restored(stored, form.order);
  if (way == kRank && shape.size() > 1) {
    shape.resize(shape.size() < ASKEW_MAX_RANK && random_.one_in(2) ? shape.size() + 1 : 1, 1);
    stored = reshaped(stored, shape);
  }
  add(name, access, stored, type, place(stored, Layout::kPlanar));

  const auto alias = [&](const askew_tensor* memory, const Dims& strides, askew_access allowed,
                         askew_device device) {
    replace(name, borrow(askew_tensor_data(memory), type, shape, strides, allowed, device));
    must_be_refused();
  };
  const askew_tensor* self = (*this)[name];
  const askew_tensor* first = inputs().empty() ? nullptr : (*this)[inputs()[0]];
  may_be_refused();
  if (shape.size() != values.shape().size()) {
    must_be_refused();
  } else if (way == kNull && !form.is_optional) {
    replace(name, nullptr);
    must_be_refused();
  } else if (way == kDevice) {
    alias(self, {}, access, another_device());
  } else if (way == kReadOnly) {
    alias(self, {}, ASKEW_ACCESS_READ_ONLY, backend::device());
  } else if (way == kSelfOverlap && stored.count() > 1) {
    alias(self, Dims(shape.size()), access, backend::device());
  } else if (way == kOverlap && first != nullptr && askew_tensor_dtype(first) == type &&
             element_count(shape_of(first)) > 0) {
    alias(first, {}, access, backend::device());
  }
}

Placement Trial::draw_placement(Array& values, bool may_broadcast) {
  if (!has_odd_layouts_ || random_.one_in(3)) return place(values, usual_layout_);
  Placement placement = place(values, random_.pick(kOutputLayouts));
  const size_t rank = values.shape().size();
  if (values.count() > 0 && random_.one_in(2)) {
    std::vector<size_t> axes(rank);
    std::iota(axes.begin(), axes.end(), size_t{0});
    placement.origin = 0;
    int64_t stride = random_.pick({1, 1, 1, 2, 3});
    while (!axes.empty()) {
      const size_t axis = random_.one_in(2) ? axes.back() : random_.pick(axes);
      std::erase(axes, axis);
      const int64_t way = random_.integer(0, 5);
      if (way == 0 && may_broadcast) {
        values = repeat_first_slice(values, axis);
        placement.strides[axis] = 0;
        continue;
      }
      placement.strides[axis] = way == 1 ? -stride : stride;
      if (way == 1) placement.origin += (values.size(axis) - 1) * stride;
      stride = stride * values.size(axis) + (way == 2 ? random_.integer(1, 9) : 0);
    }
  }
  // Such a stride leads to no other element, so it may be anything.
  for (size_t axis = 0; axis < rank; ++axis) {
    if (values.size(axis) == 1 && random_.one_in(3))
      placement.strides[axis] = extreme_integer(random_);
  }
  return placement;
}

askew_status Trial::run(const Context& context) const { return call_(context.get()); }

bool Trial::accepts(Call call) {
  if (has_given_up_) return false;
  call_ = std::move(call);
  const Context context = on_cpu() ? make_cpu_context(1) : make_device_context();
  const std::string stale = leave_stale_error();
  askew_status status = run(context);
  // An error that a GPU finds in its data comes late, and the call has written by then.
  const bool is_late = status == ASKEW_OK;
  if (is_late) status = backend::finish(context.get());
  if (status != ASKEW_OK) {
    require(is_explained(status, stale));
    require({fate_ != Fate::kAccepted, std::string("a valid call failed: ") + askew_last_error()});
    require({is_late || is_untouched(context), "a call that failed wrote to a tensor"});
    return false;
  }
  require({fate_ != Fate::kRefused, "an invalid call was accepted"});

  for (const auto& [name, values] : fetch(context)) got_[name] = restored(values, orders_.at(name));
  for (const char* name : {"output", "grad_output"}) {
    if (!foretold_ || (*this)[name] == nullptr || is_reshaped_) continue;
    require({shape_of((*this)[name]) == *foretold_, "the query gave " + to_text(*foretold_)});
  }
  if (spoiled_ != nullptr) *spoiled_ = spoiled_values_;
  if (on_cpu()) check_other_contexts();
  return true;
}

void Trial::check_other_contexts() {
  const int64_t way = random_.integer(0, 9);
  if (way == 0) require(honours_scratch_limits(*this, std::nullopt));
  if (way == 1) require(is_the_same_on(*this, {random_.pick({2, 3, 8, 64})}));
  if (way == 2 && !reads_in_dry_run_) require(is_foretold_by_dry_run(*this));
  if (way >= 8 && !reads_in_dry_run_ && !plans_piecewise_) try_giants();
}

// Plans the call again with some sizes enlarged, on memory that does not exist.
void Trial::try_giants() {
  Names names = inputs();
  for (const std::string& name : outputs()) names.push_back(name);
  // Axes that have to agree are those of the same size, and often its multiples.
  std::vector<std::pair<int64_t, int64_t>> factors;
  for (int64_t i = random_.integer(1, 3); i > 0; --i) {
    const Dims shape = shape_of((*this)[random_.pick(names)]);
    if (shape.empty()) continue;
    const int64_t size = random_.pick(shape);
    factors.emplace_back(size, int64_t{1} << random_.pick({8, 16, 20, 24, 28, 31, 40, 50}));
  }
  const bool takes_multiples = random_.one_in(2);
  uintptr_t address = 0;
  bool exist = true;
  for (const std::string& name : names) {
    askew_shape shape = *askew_tensor_shape((*this)[name]);
    for (int64_t axis = 0; axis < shape.rank; ++axis) {
      int64_t& size = *(std::begin(shape.sizes) + axis);
      const auto found = std::find_if(factors.begin(), factors.end(), [&](const auto& factor) {
        return size == factor.first ||
               (takes_multiples && factor.first > 1 && size % factor.first == 0);
      });
      if (found != factors.end() && size < 4096) size *= found->second;
    }
    address += uintptr_t{1} << 59U;
    Tensor giant;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a dry run reads no element.
    const auto* nowhere = reinterpret_cast<const void*>(address);
    const askew_status status =
        askew_tensor_borrow(nowhere, askew_tensor_dtype((*this)[name]), &shape, nullptr,
                            ASKEW_DEVICE_CPU, ASKEW_ACCESS_READ_WRITE, Out(giant));
    exist = exist && status == ASKEW_OK;
    replace(name, std::move(giant));
  }
  const Context model = make_cpu_context(random_.pick({1, 4}));
  must(askew_context_set_scratch_limit(model.get(), random_.pick({0, 1 << 16, 1 << 30})));
  const std::string stale = leave_stale_error();
  const askew_status status = exist ? run(make_dry_run(model)) : ASKEW_OK;
  if (status != ASKEW_OK && status != ASKEW_ERROR_SCRATCH_LIMIT &&
      status != ASKEW_ERROR_OUT_OF_MEMORY) {
    require(is_explained(status, stale));
  }
  reset();
}

void Trial::require(const Verdict& verdict) const {
  if (verdict) return;
  const bool is_described = verdict.detail.find('\n') != std::string::npos;
  throw std::runtime_error((is_described ? verdict : explain(verdict)).detail + notes_ +
                           "\n  the options' words: " + to_text(options_));
}

}  // namespace askew::test::fuzz
