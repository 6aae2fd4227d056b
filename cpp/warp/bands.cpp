#include "warp/bands.h"

#include <cstdlib>
#include <cstring>

namespace askew::warp {
namespace {

// The most that a worker's own sums take, unless a single row is larger.
constexpr int64_t kMaxBandBytes = int64_t{4} << 20;

// Calls body(row, column, cell) for some cells of some rows, in the order of memory.
template <class Body>
void for_each_cell(const Image& image, Range rows, Range cells, const Body& body) {
  const bool planar = std::abs(image.group_stride) > std::abs(image.column_stride);
  for (int64_t y = rows.begin; y < rows.end; ++y) {
    if (planar) {
      for (int64_t c = cells.begin; c < cells.end; ++c) {
        for (int64_t x = 0; x < image.width; ++x) body(y, x, c);
      }
    } else {
      for (int64_t x = 0; x < image.width; ++x) {
        for (int64_t c = cells.begin; c < cells.end; ++c) body(y, x, c);
      }
    }
  }
}

}  // namespace

void Band::make_ready(int64_t end) {
  const Range fresh{ready - rows.begin, std::min(end, rows.end) - rows.begin};
  if (fresh.size() <= 0) return;
  ready += fresh.size();
  const auto clear = [&]<class Real>(Real zero) {
    const bool planar = sums.column_stride == kSizeOf<Real>;
    if (planar || (sums.group_stride == kSizeOf<Real> &&
                   sums.column_stride == cells.size() * kSizeOf<Real>)) {
      for (int64_t plane = 0; plane < (planar ? cells.size() : 1); ++plane) {
        for (int64_t y = fresh.begin; y < fresh.end; ++y) {
          std::memset(sums.at(y, 0, plane * sums.group_stride), 0,
                      static_cast<size_t>(sums.width * sums.column_stride));
        }
      }
      return;
    }
    for_each_cell(sums, fresh, {0, cells.size()}, [&](int64_t y, int64_t x, int64_t c) {
      *reinterpret_cast<Real*>(sums.at(y, x, c * sums.group_stride)) = zero;
    });
  };
  float64 ? clear(0.0) : clear(0.0F);
}

Bands::Bands(const InputSums& sums, int workers, const Context& context, ScratchLayout& layout)
    : sums_(sums) {
  if (!sums.gradient.given() || sums.images == 0) return;
  const Image& image = sums.gradient.first;
  if (!sums.apart()) {
    divide(workers, image.height);
    return;
  }
  const int64_t row_bytes = std::min(sums.channels, kCells) * image.width * sums.cell_bytes();
  for (int64_t most_rows = std::max<int64_t>(kMaxBandBytes / row_bytes, 1);;) {
    divide(workers, most_rows);
    const int64_t rows = ceil_div(image.height, bands_);
    band_bytes_ = round_up(rows * row_bytes, kCacheLine);
    if (context.allows((Checked(band_bytes_) * workers_ + layout.bytes()).value())) break;
    if (workers == 1 && rows == 1) break;
    if (workers == 1) most_rows = rows / 2;
    workers = 1;
  }
  bands_at_ = layout.add(Checked(band_bytes_) * workers_);
}

// Outputs near the seam between two bands are visited twice, so few bands are best.
void Bands::divide(int workers, int64_t most_rows) {
  const int64_t height = sums_.gradient.first.height;
  const int64_t sets = sums_.images * ceil_div(sums_.channels, kCells);
  const int64_t to_share = workers == 1 ? 1 : ceil_div(2 * int64_t{workers}, sets);
  bands_ = std::min(std::max(to_share, ceil_div(height, most_rows)), height);
  items_ = sets * bands_;
  workers_ = static_cast<int>(std::min<int64_t>(workers, items_));
}

Band Bands::open(Range cells, int64_t image, Range rows, std::byte* spare) const {
  Image sums = sums_.gradient[image];
  sums.data = sums.at(rows.begin, 0, sums.cell_offset(cells.begin));
  if (spare != nullptr) {
    sums.data = spare;
    sums.group_stride = sums_.cell_bytes();
    sums.column_stride = cells.size() * sums.group_stride;
    sums.row_stride = sums.width * sums.column_stride;
  }
  return {sums, sums_.float64, rows, cells, rows.begin};
}

void Bands::close(const Band& band, const Image& gradient) const {
  const auto round = [&]<class Cell>(Cell) {
    for_each_cell(gradient, band.rows, band.cells, [&](int64_t y, int64_t x, int64_t c) {
      const std::byte* sum =
          band.sums.at(y - band.rows.begin, x, (c - band.cells.begin) * band.sums.group_stride);
      const double value = band.float64 ? Plain<double>::load(sum) : Plain<float>::load(sum);
      *reinterpret_cast<typename Cell::Stored*>(gradient.at(y, x, c * gradient.group_stride)) =
          Cell::narrow(value);
    });
  };
  with_float_format(sums_.form, [&]<class Format>(Format) { round(typename Format::In()); });
}

}  // namespace askew::warp
