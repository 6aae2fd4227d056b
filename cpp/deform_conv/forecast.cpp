#include "deform_conv/forecast.h"

#include <algorithm>

namespace askew::deform_conv {
namespace {

// The input positions that the windows of some outputs probably sample. Learned offsets are mostly
// a few pixels long; a longer one merely misses the cache.
Range probable_reach(const WindowAxis& axis, Range outputs) {
  constexpr int64_t kMargin = 3;
  const int64_t last = axis.origin(outputs.end - 1) + axis.reach(axis.kernel - 1);
  return {std::clamp<int64_t>(axis.origin(outputs.begin) - kMargin, 0, axis.input),
          std::clamp<int64_t>(last + kMargin + 2, 0, axis.input)};
}

template <class T>
void expect_input(gemm::Lookahead& lookahead, const Problem& problem, const Tile& tile,
                  const RunImage<T>& image) {
  const auto expect = [&](Range output_rows, Range output_columns) {
    const Range rows = probable_reach(problem.y, output_rows);
    const Range columns = probable_reach(problem.x, output_columns);
    // With few taps, or a long stride or dilation, most of the area is never sampled.
    const int64_t area = rows.size() * columns.size();
    if (area == 0 || area / 4 / problem.filter.taps() > tile.pixels.size()) return;
    // The lowest rows go first: no earlier tile has touched them.
    for (int64_t y = rows.begin; y < rows.end; ++y) {
      lookahead.add(image.data + (y * image.row_stride + columns.begin * image.column_stride),
                    image.channels, columns.size(), image.column_stride);
    }
  };

  const int64_t width = problem.x.output;
  const int64_t row = tile.pixels.begin / width;
  const int64_t column = tile.pixels.begin % width;
  const int64_t end = column + tile.pixels.size();
  if (tile.pixels.size() >= width) {
    expect({row, row + ceil_div(end, width)}, {0, width});
  } else {
    expect({row, row + 1}, {column, std::min(end, width)});
    if (end > width) expect({row + 1, row + 2}, {0, end - width});
  }
}

}  // namespace

template <class Real>
void expect_run(gemm::Lookahead& lookahead, const Sampled& pass, const Tile& tile, Range run) {
  if (pass.source == Source::kStrided) return;
  pass.with_run<Real>(tile.image, run, [&](const auto& image) {
    expect_input(lookahead, pass.problem, tile, image);
  });
}

template <class Real>
void expect_panel(gemm::Lookahead& lookahead, const Sampled& pass, const Tile& tile,
                  gemm::Cursor cursor) {
  Range samples{cursor.sample(), cursor.sample()};
  for (const int64_t first = cursor.rows().begin; cursor.fits_panel_from(first); cursor.advance()) {
    if (cursor.tap() == 0) expect_run<Real>(lookahead, pass, tile, cursor.run());
    samples = {std::min(samples.begin, cursor.sample()),
               std::max(samples.end, cursor.sample() + 1)};
  }
  pass.offset.expect(lookahead, tile.image, {2 * samples.begin, 2 * samples.end}, tile.pixels);
  pass.mask.expect(lookahead, tile.image, samples, tile.pixels);
}

template void expect_run<float>(gemm::Lookahead&, const Sampled&, const Tile&, Range);
template void expect_run<double>(gemm::Lookahead&, const Sampled&, const Tile&, Range);
template void expect_panel<float>(gemm::Lookahead&, const Sampled&, const Tile&, gemm::Cursor);
template void expect_panel<double>(gemm::Lookahead&, const Sampled&, const Tile&, gemm::Cursor);

}  // namespace askew::deform_conv
