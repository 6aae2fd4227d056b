// Sharing an input's gradient among threads. Each owns a band of its rows, and adds only the taps
// that land there, always in the same order. So no sum depends on how many threads there are.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/context.h"
#include "base/executor.h"
#include "base/scratch.h"
#include "warp/gradient.h"
#include "warp/sums.h"

namespace askew::warp {

// Some cells of some rows of an input's gradient.
struct Band {
  Image sums;    // From the first of those rows and cells.
  bool float64;  // Otherwise the sums are float32.
  Range rows;
  Range cells;
  int64_t ready;  // The rows before this one have been cleared.

  // Clears the rows up to `end` that are not yet ready. Left until they are needed, they are then
  // still in cache.
  void make_ready(int64_t end);

  // `Real` is double only if the sums are.
  template <class Real>
  void add(std::byte* sum, Real term) const {
    if (float64) {
      *reinterpret_cast<double*>(sum) += term;
    } else {
      *reinterpret_cast<Real*>(sum) += term;
    }
  }

  // Adds the share of pixel (x, y) of the output's gradient, in any layout.
  template <class Cell, int kTaps>
  void add_taps(const Footprint<typename Cell::Real, kTaps>& taps, const Image& grad, int32_t y,
                int32_t x) const {
    const std::byte* const from = grad.at(y, x, grad.cell_offset(cells.begin));
    for (int64_t c = 0; c < cells.size() && taps.live(); ++c) {
      const auto value = Cell::load(from + c * grad.group_stride);
      for_each_tap(taps, [&](int32_t row, int32_t column, auto weight) {
        if (row < rows.begin || row >= rows.end) return;
        add(sums.at(row - rows.begin, column, c * sums.group_stride), weight * value);
      });
    }
  }
};

class Bands {
 public:
  // It takes scratch memory after whatever `layout` already has. Under the context's limit it uses
  // one worker, and then ever thinner bands.
  Bands(const InputSums& sums, int workers, const Context& context, ScratchLayout& layout);

  bool empty() const { return items_ == 0; }

  // Calls add(image, band) with each band. It makes ready the rows that it adds to.
  template <class Add>
  void sum(Executor& executor, std::byte* scratch, const Add& add) const {
    executor.parallel_for(items_, workers_, [&](int64_t item, int worker) {
      const int64_t image = item / bands_ % sums_.images;
      const int64_t cell = item / bands_ / sums_.images * kCells;
      Band band = open({cell, std::min(cell + kCells, sums_.channels)}, image,
                       even_part(sums_.gradient.first.height, bands_, item % bands_),
                       sums_.apart() ? scratch + bands_at_ + worker * band_bytes_ : nullptr);
      add(image, band);
      band.make_ready(band.rows.end);
      if (sums_.apart()) close(band, sums_.gradient[image]);
    });
  }

 private:
  static constexpr int64_t kCells = ChannelBlock::kMaxChannels;

  void divide(int workers, int64_t most_rows);

  // In the gradient itself, or if the sums are wider, in `spare`.
  Band open(Range cells, int64_t image, Range rows, std::byte* spare) const;
  void close(const Band& band, const Image& gradient) const;

  InputSums sums_;
  int workers_ = 1;
  int64_t bands_ = 0;
  int64_t items_ = 0;
  // In bytes.
  int64_t band_bytes_ = 0;
  int64_t bands_at_ = 0;
};

}  // namespace askew::warp
