#include "conv/window_stage.h"

#include <algorithm>
#include <numeric>

namespace askew::conv {
namespace {

// From the first tap of one output to the last tap of the `count`-th.
Checked span_of(const WindowAxis& axis, int64_t count) {
  return Checked(count - 1) * axis.step.stride + axis.extent();
}

}  // namespace

WindowStage::WindowStage(const Problem& problem, int64_t pixels)
    : problem_(problem),
      tile_pixels_(pixels),
      tile_rows_(std::min(ceil_div(pixels - 1, problem.x.output) + 1, problem.y.output)),
      pixel_size_(std::min(problem.filter.inputs, gemm::Filter::kMaxRun)),
      line_size_(span_of(problem.x, problem.x.output) * pixel_size_),
      slot_size_(span_of(problem.y, tile_rows_) * line_size_),
      slots_(problem.filter.inputs > pixel_size_ ? 2 : 1) {}

double WindowStage::copies() const {
  const auto ratio = [](int64_t a, int64_t b) {
    return static_cast<double>(a) / static_cast<double>(b);
  };
  const WindowAxis& y = problem_.y;
  const int64_t columns = std::min(tile_pixels_, problem_.x.output);
  const int64_t rows = std::clamp<int64_t>(tile_pixels_ / problem_.x.output, 1, y.output);
  return ratio(span_of(problem_.x, columns).value(), columns) *
         std::min(ratio(span_of(y, rows).value(), rows), static_cast<double>(y.kernel));
}

Panel<float> WindowStage::make_panel(const Map& input, const Tile& tile, gemm::Cursor& cursor,
                                     Pieces& pieces, std::byte* memory) const {
  auto* const origins = reinterpret_cast<int32_t*>(memory);
  auto* const stage =
      reinterpret_cast<float*>(memory + round_up(tile_pixels_ * kSizeOf<int32_t>, kCacheLine));
  const int64_t first = cursor.rows().begin;
  if (first == 0) list_origins(tile.pixels, origins);
  int64_t count = 0;
  for (; cursor.fits_panel_from(first); cursor.advance()) {
    const Range run = cursor.run();
    const int64_t slot =
        run.begin % problem_.filter.inputs / pixel_size_ % slots_ * slot_size_.value();
    if (cursor.tap() == 0) fill(input, tile, run, stage + slot);
    const int64_t begin = slot +
                          problem_.y.reach(cursor.tap() / problem_.x.kernel) * line_size_.value() +
                          problem_.x.reach(cursor.tap() % problem_.x.kernel) * pixel_size_;
    if (count == 0 || pieces[count - 1].end != begin) pieces[count++].begin = begin;
    pieces[count - 1].end = begin + run.size();
  }
  return {.samples = {stage, 0, 1},
          .group = tile.groups.begin,
          .rows = {first, cursor.rows().begin},
          .windows = {origins, {pieces.begin(), static_cast<size_t>(count)}}};
}

void WindowStage::list_origins(Range pixels, int32_t* origins) const {
  const int64_t width = problem_.x.output;
  const int64_t top = pixels.begin / width;
  for (int64_t row = top; row * width < pixels.end; ++row) {
    const Range line = clipped({row * width, (row + 1) * width}, pixels);
    const int64_t start = (row - top) * problem_.y.step.stride * line_size_.value();
    for (int64_t pixel = line.begin; pixel < line.end; ++pixel) {
      *origins++ = static_cast<int32_t>(start + (pixel - row * width) * problem_.x.step.stride *
                                                    pixel_size_);
    }
  }
}

void WindowStage::fill(const Map& input, const Tile& tile, Range run, float* slot) const {
  const WindowAxis& y = problem_.y;
  const int64_t width = problem_.x.output;
  const int64_t top = tile.pixels.begin / width;
  // Tap t of an output row reads the same line as tap t + taps_on of the row `rows_back` before it.
  const int64_t common = std::gcd(y.step.stride, y.step.dilation);
  const int64_t rows_back = y.step.dilation / common;
  const int64_t taps_on = y.step.stride / common;
  for (int64_t row = top; row * width < tile.pixels.end; ++row) {
    const Range outputs =
        clipped({0, width}, {tile.pixels.begin - row * width, tile.pixels.end - row * width});
    const bool follows_whole_row = row - rows_back >= ceil_div(tile.pixels.begin, width);
    for (int64_t tap = follows_whole_row ? std::max<int64_t>(y.kernel - taps_on, 0) : 0;
         tap < y.kernel; ++tap) {
      const int64_t line = (row - top) * y.step.stride + y.reach(tap);
      fill_line(input, tile.image, run, y.origin(top) + line, outputs,
                slot + line * line_size_.value());
    }
  }
}

// What some outputs of one row read in this row of the input.
void WindowStage::fill_line(const Map& input, int64_t image, Range run, int64_t row, Range outputs,
                            float* line) const {
  const WindowAxis& x = problem_.x;
  const Range wanted{x.origin(outputs.begin), x.origin(outputs.end - 1) + x.extent()};
  const auto at = [&](int64_t column) { return line + (column - x.origin(0)) * pixel_size_; };
  const Range real = clipped({0, x.input}, wanted);
  if (row < 0 || row >= problem_.y.input || real.size() == 0) {
    return std::fill(at(wanted.begin), at(wanted.end), 0.0F);
  }
  std::fill(at(wanted.begin), at(real.begin), 0.0F);
  std::fill(at(real.end), at(wanted.end), 0.0F);
  const ViewMatrix from = input.pixels_by_channels(image, run.begin, row, real.begin);
  if (from.column_stride == 1 && from.row_stride == pixel_size_ && run.size() == pixel_size_) {
    return read_matrix<float>(from, {at(real.begin), 0, 1}, 1, real.size() * pixel_size_);
  }
  read_matrix<float>(from, {at(real.begin), pixel_size_, 1}, real.size(), run.size());
}

}  // namespace askew::conv
