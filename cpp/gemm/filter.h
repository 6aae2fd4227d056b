// A convolution's weights as the right-hand side of a matrix product.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/sizes.h"
#include "gemm/panel.h"

namespace askew::gemm {

// Each group is a matrix with a column for each output channel, and a row for each input channel
// and tap. The rows are ordered by run of channels, then tap, then channel within the run: a kernel
// fetches the channels of one sample together, and all taps visit them while they are in cache.
struct Filter {
  // Enough to spread the cost of placing a sample thinly; few enough that the pixels around a tile
  // stay in the second-level cache from one tap to the next.
  static constexpr int64_t kMaxRun = 64;

  int64_t groups;
  int64_t outputs;  // Of one group.
  int64_t inputs;   // Of one group.
  int64_t height;
  int64_t width;
  int64_t section;  // Channels that are sampled alike. No run crosses a multiple of this.

  ASKEW_HOST_DEVICE int64_t taps() const { return height * width; }
  ASKEW_HOST_DEVICE int64_t depth() const { return inputs * taps(); }

  ASKEW_HOST_DEVICE Range channels_of(int64_t group) const {
    return {group * inputs, (group + 1) * inputs};
  }

  // The run that starts at input channel `first`.
  Range run_from(int64_t first) const {
    return {first, first + std::min({kMaxRun, inputs - first % inputs, section - first % section})};
  }
};

// Steps through the rows of one group, one tap of one run at a time.
class Cursor {
 public:
  Cursor(const Filter& filter, int64_t group) : filter_(&filter) {
    start_run(filter.channels_of(group).begin);
  }

  bool done() const { return row_ == filter_->depth(); }
  Range run() const { return run_; }
  int64_t tap() const { return tap_; }
  int64_t sample() const { return first_sample_ + tap_; }  // section * taps + tap
  Range rows() const { return {row_, row_ + run_.size()}; }

  // Whether these rows go into the panel that starts at row `first`.
  bool fits_panel_from(int64_t first) const { return !done() && rows().end - first <= kPanelDepth; }

  void advance() {
    row_ += run_.size();
    if (++tap_ == filter_->taps()) start_run(run_.end);
  }

  // Advances over the taps of this run that go into that panel, and gives them. There is one.
  Range take_taps(int64_t first) {
    const int64_t fitting = (first + kPanelDepth - row_) / run_.size();
    const Range taps{tap_, std::min(tap_ + fitting, filter_->taps())};
    row_ += (taps.size() - 1) * run_.size();
    tap_ = taps.end - 1;
    advance();
    return taps;
  }

 private:
  void start_run(int64_t channel) {
    run_ = filter_->run_from(channel);
    first_sample_ = channel / filter_->section * filter_->taps();
    tap_ = 0;
  }

  const Filter* filter_;
  Range run_;
  int64_t first_sample_ = 0;
  int64_t tap_ = 0;
  int64_t row_ = 0;
};

}  // namespace askew::gemm
