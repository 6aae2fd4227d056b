// One fuzzed call of the C API. A target draws a valid problem, and its trial makes that awkward:
// it chooses strides, threads and a scratch limit, plants hazards in the data, and now and then
// spoils an argument. Any finding is thrown as an exception.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "askew/askew.h"
#include "fuzz/values.h"
#include "support/operation.h"

namespace askew::test::fuzz {

// The limit of an element that may hold anything.
inline constexpr double kUnspecified = kInfinity;

// How an argument is passed.
struct Form {
  askew_dtype dtype = 0;  // Default: the trial's.
  Dims order{};           // For each axis of the tensor, that of the array. Default: the same.
  bool is_optional = false;
  bool may_broadcast = true;

  // The tensor's shape, for an array's.
  [[nodiscard]] askew_shape of(const Dims& shape) const;
};

inline Form optional(Form form = {}) {
  form.is_optional = true;
  return form;
}

inline constexpr int kNudges = 16;

// What an accepted call must have written.
struct Expectation {
  std::function<Results()> reference;
  // As a share of the result's largest magnitude, or of 1 if that is more.
  double tolerance = 0;
  // Replaces the limit on one element's error.
  std::function<double(std::string_view name, int64_t index, double usual)> limit{};
  // The reference with its coordinates moved in one of a few ways, as far as rounding may move
  // them. What that changes is allowed on top of the limit.
  std::function<Results(int way)> nudged{};
  int nudges = kNudges;
  // Results where a value that is not finite may meet zeros which the reference leaves out.
  Names may_spread{};
  // No value is weighted, so NaN, infinities and huge values have one right effect.
  bool is_literal = false;
};

class Trial final : public Operation {
 public:
  using Call = std::function<askew_status(askew_context*)>;

  Trial(std::string title, askew_dtype dtype, Random& random);

  // Now and then, gives one of these numbers, or one entry of these lists, an extreme value.
  template <class... Fields>
  void stretch(Fields&... fields) {
    if (!random_.one_in(8)) return;
    int64_t turn = random_.integer(1, sizeof...(fields));
    ((--turn == 0 ? make_extreme(fields) : void()), ...);
    may_be_refused();
  }
  // Now and then, spreads one axis of a window far apart, in a way that leaves it few outputs.
  void spread(int64_t kernel, int64_t& stride, int64_t& before, int64_t& after, int64_t& dilation);
  // Now and then, gives one of these flags or constants a value that means nothing.
  template <class... Fields>
  void corrupt(Fields&... fields) {
    if (!random_.one_in(40)) return;
    int64_t turn = random_.integer(1, sizeof...(fields));
    const int32_t value = random_.pick({-1, 99, 1 << 16, INT32_MIN, INT32_MAX});
    ((--turn == 0 ? void(fields = value) : void()), ...);
    must_be_refused();
  }

  // Whether a shape query accepts the options, with a shape that is small enough to try. If not,
  // the target goes on with the shapes that it had before.
  bool fits(const std::function<askew_status(askew_shape*)>& query);

  void may_be_refused();
  void must_be_refused();
  // The reference would take too long, so no call is made.
  void give_up() { has_given_up_ = true; }

  // Each of these changes `values`, which must outlive the trial, to what the tensor holds.
  // Coordinates, indices and the like:
  void table(const std::string& name, Array& values, const Form& form = {});
  // Values that the results are linear in, or nearly. A hazard never replaces a 0.
  void data(const std::string& name, Array& values, const Form& form = {});
  void table(const std::string& name, std::optional<Array>& values, Form form = {});
  void data(const std::string& name, std::optional<Array>& values, Form form = {});
  // An output that is read too.
  void output(const std::string& name, Array& values, const Form& form = {});

  // An optional one is often left out.
  void output(const std::string& name, const Dims& shape, const Form& form = {});

  // Makes the call, and checks all that it promises but its values. True if it was accepted.
  template <class Options>
  bool accepts(const Options& options, Call call) {
    options_.resize(sizeof options / sizeof(int64_t));
    std::memcpy(options_.data(), &options, sizeof options);
    return accepts(std::move(call));
  }
  bool accepts(Call call);

  // For a call that copies or makes a layer, and so reads tensors even in a dry run.
  void reads_in_dry_run() { reads_in_dry_run_ = true; }
  // For a call that plans each piece of its output, of which no real one has billions.
  void plans_piecewise() { plans_piecewise_ = true; }

  [[nodiscard]] bool has_hazard_in(const Array& values) const { return hazardous_ == &values; }

  // The outputs of an accepted call, with their axes in the order of the target's arrays.
  Results& got() { return got_; }
  void expect(const Expectation& expectation);
  void require(const Verdict& verdict) const;

  [[nodiscard]] askew_status run(const Context& context) const override;

 private:
  enum class Fate : uint8_t { kAccepted, kEither, kRefused };
  struct Exact;

  void make_extreme(int64_t& field) { field = extreme_integer(random_); }
  void make_extreme(double& field) { field = extreme_real(random_); }
  template <class List>
  void make_extreme(List& list) {
    if (std::size(list) == 0) return;
    make_extreme(*std::next(std::begin(list), random_.integer(0, std::ssize(list) - 1)));
  }

  void pass(const std::string& name, Array& values, const Form& form, askew_access access);
  void pass_spoiled(const std::string& name, Array& values, const Form& form, askew_access access);
  Placement draw_placement(Array& values, bool may_broadcast);
  void try_giants();
  void check_other_contexts();
  Exact evaluate(const std::function<Results()>& reference, bool is_literal);
  [[nodiscard]] bool is_right(double got, double want, double reach, double limit,
                              double largest) const;

  Random& random_;
  Fate fate_ = Fate::kAccepted;
  Layout usual_layout_;
  bool has_odd_layouts_;
  bool reads_in_dry_run_ = false;
  bool plans_piecewise_ = false;
  bool has_given_up_ = false;
  // So many more tensors go by before one is spoiled, or gets a hazard.
  int64_t until_spoiled_;
  int64_t until_hazard_;
  // What a spoiled input holds, which the target's array takes on if the call is accepted.
  Array* spoiled_ = nullptr;
  Array spoiled_values_;
  bool is_reshaped_ = false;
  Array* hazardous_ = nullptr;
  double hazard_ = 0;
  std::string notes_;
  Dims options_;
  std::optional<Dims> foretold_;
  std::map<std::string, Dims, std::less<>> orders_;
  Call call_;
  Results got_;
};

}  // namespace askew::test::fuzz
