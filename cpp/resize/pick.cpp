// Nearest interpolation, which moves bytes without looking at them.
#include <algorithm>
#include <cstring>

#include "base/caches.h"
#include "base/repeat_row.h"
#include "base/scratch.h"
#include "resize/kernels.h"
#include "resize/resize.h"

namespace askew::resize {
namespace {

constexpr int64_t kWindow = PickSteps::kWindow;
constexpr int64_t kBandRows = 32;

// Takes the taps that an Axis gives.
struct Picks {
  int32_t* pixels;

  void start(int32_t output, int32_t first) const { pixels[output] = first; }
  void add(double /*weight*/) const {}
};

// A *cell* is what moves as one: a pixel if both tensors keep its channels together, or an element.
class RowPicker {
 public:
  RowPicker(const Problem& problem, const int32_t* columns, int64_t cell_bytes)
      : columns_(columns),
        inputs_(problem.x.input),
        outputs_(problem.x.output),
        cell_bytes_(cell_bytes),
        from_stride_(problem.input.first.column_stride),
        to_stride_(problem.output.first.column_stride) {}

  bool writes_dense_rows() const { return to_stride_ == cell_bytes_; }

  // Plans steps with as many cells each as always come from one window. No step leaves its rows.
  void plan_steps(const Kernels& kernels, int32_t* offsets, uint8_t* orders) {
    if (kernels.pick == nullptr || from_stride_ != cell_bytes_ || !writes_dense_rows() ||
        cell_bytes_ > kWindow || inputs_ * cell_bytes_ < kWindow) {
      return;
    }
    int64_t cells = kWindow / cell_bytes_;
    while (!fits_windows(cells)) --cells;
    if (cells == 1 && cell_bytes_ <= 4) return;  // A plain copy needs no table.
    pick_ = kernels.pick;
    steps_ = {offsets, orders, 0, cells * cell_bytes_};
    for (; (outputs_ - stepped_) * cell_bytes_ >= kWindow; stepped_ += cells, ++steps_.count) {
      const int64_t offset =
          std::min(columns_[stepped_] * cell_bytes_, inputs_ * cell_bytes_ - kWindow);
      offsets[steps_.count] = static_cast<int32_t>(offset);
      uint8_t* order = orders + steps_.count * kWindow;
      std::fill_n(order, kWindow, 0);
      for (int64_t x = stepped_; x < stepped_ + cells; ++x) {
        const int64_t first = columns_[x] * cell_bytes_ - offset;
        for (int64_t i = 0; i < cell_bytes_; ++i) *order++ = static_cast<uint8_t>(first + i);
      }
    }
  }

  void pick(const std::byte* from, std::byte* to) const {
    if (inputs_ == outputs_ && from_stride_ == cell_bytes_ && writes_dense_rows()) {
      std::memcpy(to, from, static_cast<size_t>(outputs_ * cell_bytes_));
      return;
    }
    if (pick_ != nullptr) pick_(steps_, from, to);
    switch (cell_bytes_) {
      case 1:
        return pick_rest<1>(from, to);
      case 2:
        return pick_rest<2>(from, to);
      case 3:
        return pick_rest<3>(from, to);
      case 4:
        return pick_rest<4>(from, to);
      default:
        return pick_rest<0>(from, to);
    }
  }

 private:
  bool fits_windows(int64_t cells) const {
    for (int64_t x = 0; x + cells <= outputs_; x += cells) {
      if ((columns_[x + cells - 1] - columns_[x] + 1) * cell_bytes_ > kWindow) return false;
    }
    return true;
  }

  // kBytes is the size of a cell, or 0 for any.
  template <size_t kBytes>
  void pick_rest(const std::byte* from, std::byte* to) const {
    const RowPicker row = *this;  // A copy, which no store can change.
    int64_t x = row.stepped_;
    if (kBytes == 3 && row.from_stride_ == 3 && row.to_stride_ == 3) {
      // Cells of three bytes are copied as four, and the next one mends the damage.
      int64_t end = row.outputs_ - 1;
      while (end > x && row.columns_[end - 1] == row.inputs_ - 1) --end;
#pragma GCC unroll 4
      for (; x < end; ++x) std::memcpy(to + x * 3, from + int64_t{row.columns_[x]} * 3, 4);
    }
    for (; x < row.outputs_; ++x) {
      std::memcpy(to + x * row.to_stride_, from + row.columns_[x] * row.from_stride_,
                  kBytes != 0 ? kBytes : static_cast<size_t>(row.cell_bytes_));
    }
  }

  const int32_t* columns_;
  int64_t inputs_;
  int64_t outputs_;
  int64_t cell_bytes_;
  int64_t from_stride_;
  int64_t to_stride_;
  decltype(Kernels::pick) pick_ = nullptr;
  PickSteps steps_{};
  int64_t stepped_ = 0;  // The outputs that the steps give.
};

}  // namespace

void pick_on_cpu(Context& context, const Problem& problem) {
  const Kernels kernels = kernels_for({problem.input_type, problem.output_type, false, 1});
  const int64_t bytes = size_of(problem.input_type);
  const bool whole_pixels =
      problem.input.first.group_stride == bytes && problem.output.first.group_stride == bytes;
  const int64_t planes = whole_pixels ? 1 : problem.channels;
  const int64_t height = problem.y.output;
  const int64_t width = problem.x.output;
  const int64_t bands = ceil_div(height, kBandRows);
  const int64_t cycles = problem.output_bytes() / (problem.x.scale > 1 ? 1 : 4);
  // Rows are repeated only a few at a time, so going past the cache pays later than for a fill.
  const bool past_cache = problem.output_bytes() > 4 * caches().share();

  ScratchLayout layout;
  const int64_t rows_at = layout.add(height * kSizeOf<int32_t>);
  const int64_t columns_at = layout.add(width * kSizeOf<int32_t>);
  const int64_t without_steps = layout.bytes();
  const int64_t offsets_at = layout.add(width * kSizeOf<int32_t>);
  const int64_t orders_at = layout.add(width * kWindow);
  const bool takes_steps = context.allows(layout.bytes());

  context.run(takes_steps ? layout.bytes() : without_steps, [&](std::byte* scratch) {
    const Picks rows{reinterpret_cast<int32_t*>(scratch + rows_at)};
    const Picks columns{reinterpret_cast<int32_t*>(scratch + columns_at)};
    problem.y.weigh({0, height}, rows);
    problem.x.weigh({0, width}, columns);
    RowPicker picker(problem, columns.pixels, problem.channels / planes * bytes);
    if (takes_steps) {
      picker.plan_steps(kernels, reinterpret_cast<int32_t*>(scratch + offsets_at),
                        reinterpret_cast<uint8_t*>(scratch + orders_at));
    }
    Executor& executor = context.executor();
    const auto pick_band = [&](int64_t item, int /*worker*/) {
      const warp::Image input = problem.input[item / bands / planes];
      const warp::Image output = problem.output[item / bands / planes];
      const int64_t plane = item / bands % planes;
      const int64_t top = item % bands * kBandRows;
      const int64_t bottom = std::min(top + kBandRows, height);
      for (int64_t y = top, end = top + 1; y < bottom; y = end++) {
        std::byte* const to = output.at(y, 0, plane * output.group_stride);
        picker.pick(input.at(rows.pixels[y], 0, plane * input.group_stride), to);
        if (!picker.writes_dense_rows()) continue;
        while (end < bottom && rows.pixels[end] == rows.pixels[y]) ++end;
        if (end > y + 1)
          repeat_row(to, width * output.column_stride, output.row_stride, end - y - 1, past_cache);
      }
    };
    executor.parallel_for(problem.images * planes * bands, executor.workers_for(cycles), pick_band);
  });
}

}  // namespace askew::resize
