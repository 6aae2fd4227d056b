#include "resize/tap_table.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace askew::resize {
namespace {

// From this scale on, a filter that antialiases has no weight as large as a half.
constexpr double kLeastScaleForFineWeights = 4;

int32_t weight_bits_of(const Axis& axis) {
  const bool wide = axis.filter == Filter::kWideLinear || axis.filter == Filter::kWideCubic;
  return wide && axis.taps > 4 && axis.scale >= kLeastScaleForFineWeights ? 16 : kWeightBits;
}

// Takes the weights that an Axis gives.
template <class Weight>
class Writer {
 public:
  Writer(int32_t* first, std::byte* weights, int64_t words, int64_t group, int32_t bits)
      : first_(first),
        weights_(reinterpret_cast<Weight*>(weights)),
        words_(words),
        group_(group),
        unit_(1 << bits) {}

  void start(int32_t output, int32_t first) {
    first_[output] = first;
    const int64_t lane = output & (group_ - 1);
    next_ = ((output - lane) * words_ + lane) * kPerWord;
    total_ = 0;
    given_ = 0;
  }

  void add(double weight) {
    if constexpr (kPerWord == 1) {
      weights_[next_] = static_cast<Weight>(weight);
      next_ += group_;
    } else {
      // What is rounded is the running total, so the weights sum to exactly 1. It is over -1, and
      // adding 1 makes truncation round it down.
      total_ += weight;
      const int32_t due =
          static_cast<int32_t>((total_ + 1) * unit_ + 0.5) - unit_;  // NOLINT(*-roundings)
      weights_[next_] = static_cast<Weight>(due - given_);
      given_ = due;
      next_ += (next_ & 1) == 0 ? 1 : 2 * group_ - 1;
    }
  }

 private:
  static constexpr int64_t kPerWord = std::is_integral_v<Weight> ? 2 : 1;

  int32_t* first_;
  Weight* weights_;
  int64_t words_;
  int64_t group_;
  int32_t unit_;
  int64_t next_ = 0;
  double total_ = 0;
  int32_t given_ = 0;
};

}  // namespace

TapTable::TapTable(const Axis& axis, Arithmetic arithmetic, int32_t group, bool packed,
                   ScratchLayout& layout)
    : axis_(axis),
      arithmetic_(arithmetic),
      group_(group),
      packed_(packed),
      words_(arithmetic == Arithmetic::kFixed ? (axis.taps + 1) / 2 : axis.taps),
      word_bytes_(arithmetic == Arithmetic::kDouble ? 8 : 4),
      weight_bits_(weight_bits_of(axis)),
      first_offset_(layout.add(round_up(axis.output, group) * (packed ? 2 : 1) * kSizeOf<int32_t>)),
      weights_offset_(layout.add(round_up(axis.output, group) * output_bytes())) {}

void TapTable::fill(std::byte* scratch) {
  first_ = reinterpret_cast<int32_t*>(scratch + first_offset_);
  weights_ = scratch + weights_offset_;
  const int64_t outputs = round_up(axis_.output, group_);
  std::memset(weights_, 0, static_cast<size_t>(outputs * output_bytes()));
  if (arithmetic_ == Arithmetic::kFixed) fill_as<int16_t>();
  if (arithmetic_ == Arithmetic::kFloat) fill_as<float>();
  if (arithmetic_ == Arithmetic::kDouble) fill_as<double>();
  std::fill(first_ + axis_.output, first_ + outputs, first_[axis_.output - 1]);
  if (group_ == 1) return;
  first_in_line_ = packed_ ? first_ + outputs : first_;
  for (int32_t x = 0; packed_ && x < outputs; ++x) first_in_line_[x] = x * axis_.taps;
  for (int64_t x = 0; x < outputs; x += 4) {
    spread_ = std::max(spread_, first_in_line_[x + 3] - first_in_line_[x]);
  }
}

template <class Weight>
[[gnu::flatten]] void TapTable::fill_as() {
  Writer<Weight> writer(first_, weights_, words_, group_, weight_bits_);
  const Axis axis = axis_;  // A copy, which no store can change.
  axis.weigh({0, axis.output}, writer);
}

template <class Weight>
RowTaps TapTable::row_taps_as(int64_t output) const {
  const auto* const weights = reinterpret_cast<const Weight*>(weights_ + output * output_bytes());
  int32_t begin = 0;
  int32_t end = axis_.taps;
  while (weights[begin] == 0) ++begin;
  while (weights[end - 1] == 0) --end;
  return {first_[output] + begin, end - begin, reinterpret_cast<const std::byte*>(weights + begin),
          weight_bits_};
}

RowTaps TapTable::row_taps(int64_t output) const {
  if (arithmetic_ == Arithmetic::kFixed) return row_taps_as<int16_t>(output);
  return arithmetic_ == Arithmetic::kFloat ? row_taps_as<float>(output)
                                           : row_taps_as<double>(output);
}

AcrossTask TapTable::across_task(Range outputs) const {
  AcrossTask task{};
  task.outputs = static_cast<int32_t>(outputs.size());
  task.first = first_in_line_ + outputs.begin;
  task.weights = weights_ + outputs.begin * output_bytes();
  task.words = words_;
  task.weight_bits = weight_bits_;
  task.spread = spread_;
  return task;
}

}  // namespace askew::resize
