#include "warp/scatter.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include "base/prefetch.h"
#include "warp/gradient.h"
#include "warp/patch_scatter.h"

namespace askew::warp {
namespace {

// Whether some tap of a tile may be in these rows of the input.
bool may_reach(const Picture& picture, const Tile& tile, int32_t taps, Range rows) {
  if (tile.zone == Zone::kWild || tile.zone == Zone::kBeyond) return tile.zone == Zone::kWild;
  const int64_t last_row = picture.input.height - 1;
  const int64_t first = tile.rows.begin;
  const int64_t last = tile.rows.end - 1 + taps - 1;
  const bool repeats = !is_open(picture.border) && picture.border != Border::kReplicate;
  if (repeats && (first < 0 || last > last_row)) {
    for (int64_t row = first; row <= last; ++row) {
      const int32_t real = resolve(static_cast<int32_t>(row), picture.input.height, picture.border);
      if (real >= rows.begin && real < rows.end) return true;
    }
    return false;
  }
  return std::min(first, last_row) < rows.end && std::max<int64_t>(last, 0) >= rows.begin;
}

// The generic path, for the taps of pixel (x, y).
template <class Cell, int kTaps>
[[gnu::noinline]] void add_pixel(const Picture& picture, const Band& band, int32_t y, int32_t x,
                                 const Footprint<typename Cell::Real, kTaps>& taps) {
  band.add_taps<Cell>(taps, picture.output, y, x);
}

// The rest is for sums of float32. It multiplies and adds just as add_pixel() does, so it does not
// matter which of them a sample next to a band's edge takes.

using Four = float __attribute__((vector_size(16)));

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(value));
  return value;
}

// The weights of a sample's taps, row by row.
template <int kTaps>
FixedArray<float, kTaps * kTaps> weights_of(const Strip& strip, int64_t s) {
  const auto across = tap_weights<kTaps>(kTaps == 1 ? 0 : strip.across[s]);
  const auto down = tap_weights<kTaps>(kTaps == 1 ? 0 : strip.down[s]);
  FixedArray<float, kTaps * kTaps> weights;
  for (int i = 0; i < kTaps * kTaps; ++i) weights[i] = down[i / kTaps] * across[i % kTaps];
  return weights;
}

// One row of a strip.
struct Line {
  int32_t y;
  int32_t left;
  int32_t count;
  int64_t first;  // Its first sample.
};

template <class Cell, int kTaps>
[[gnu::noinline]] void add_sample(const Picture& picture, const Band& band, const Strip& strip,
                                  const Line& line, int64_t x) {
  using Taps = AxisTaps<float, kTaps>;
  const int64_t s = line.first + x;
  const Image& input = picture.input;
  add_pixel<Cell, kTaps>(
      picture, band, line.y, line.left + static_cast<int32_t>(x),
      {Taps::from(strip.column[s], kTaps == 1 ? 0 : strip.across[s], input.width, picture.border),
       Taps::from(strip.row[s], kTaps == 1 ? 0 : strip.down[s], input.height, picture.border)});
}

// Calls add(x, first tap's sums) for each sample whose taps are all in the band, and adds the rest.
template <class Cell, int kTaps, class Add>
void for_each_sample(const Picture& picture, const Band& band, const Strip& strip, const Line& line,
                     const Add& add) {
  // A load that partly overlaps a recent store has to wait for it. Neighbours would, so they are
  // taken in different passes.
  constexpr int64_t kPasses = 4;
  const Image sums = band.sums;
  const int64_t top = band.rows.begin;
  const auto rows = static_cast<uint64_t>(std::max<int64_t>(band.rows.size() - kTaps + 1, 0));
  const auto columns = static_cast<uint64_t>(std::max(sums.width - kTaps + 1, 0));
  const int32_t* const row_of = &strip.row[line.first];
  const int32_t* const column_of = &strip.column[line.first];
  const int64_t count = line.count;
  for (int64_t pass = 0; pass < kPasses; ++pass) {
    for (int64_t x = pass; x < count; x += kPasses) {
      const int64_t row = row_of[x] - top;
      const int64_t column = column_of[x];
      if (static_cast<uint64_t>(row) < rows && static_cast<uint64_t>(column) < columns) [[likely]] {
        add(x, sums.at(row, column));
      } else {
        add_sample<Cell, kTaps>(picture, band, strip, line, x);
      }
    }
  }
}

template <class Cell, int kTaps>
void add_line(const Picture& picture, const Band& band, const Strip& strip, const Line& line) {
  if (band.float64) {
    for (int64_t x = 0; x < line.count; ++x) add_sample<Cell, kTaps>(picture, band, strip, line, x);
    return;
  }
  const Image sums = band.sums;
  const int64_t cells = band.cells.size();
  const Image grad = picture.output;
  const std::byte* const grads = grad.at(line.y, line.left, grad.cell_offset(band.cells.begin));
  const int64_t adjacent = sums.group_stride == kSizeOf<float> ? cells : 0;
  for_each_sample<Cell, kTaps>(picture, band, strip, line, [&](int64_t x, std::byte* to) {
    const auto weights = weights_of<kTaps>(strip, line.first + x);
    const auto add = [&]<class T>(int64_t c, T g) {
      for (int i = 0; i < kTaps * kTaps; ++i) {
        std::byte* const cell = to + (i / kTaps * sums.row_stride + i % kTaps * sums.column_stride +
                                      c * sums.group_stride);
        const T sum = load<T>(cell) + weights[i] * g;
        std::memcpy(cell, &sum, sizeof(sum));
      }
    };
    const auto g = [&](int64_t c) {
      return Cell::load(grads + x * grad.column_stride + c * grad.group_stride);
    };
    int64_t c = 0;
    for (; c + 4 <= adjacent; c += 4) add(c, Four{g(c), g(c + 1), g(c + 2), g(c + 3)});
    for (; c < cells; ++c) add(c, g(c));
  });
}

// Asks for the memory that the line `lead` rows further down will use.
void expect_line(const Image& grad, const Band& band, const Strip& strip, const Line& line,
                 Step ahead, int32_t lead) {
  const Image& sums = band.sums;
  const int64_t cell_step =
      std::abs(sums.group_stride) < kCacheLine ? kCacheLine / kSizeOf<float> : 1;
  const int64_t step = std::abs(sums.column_stride) > 8 ? 4 : 8;
  for (int64_t x = 0; x < line.count; x += step) {
    const int64_t s = line.first + x;
    const int64_t row =
        std::clamp<int64_t>(strip.row[s] + ahead.rows - band.rows.begin, 0, band.rows.size() - 1);
    const int64_t column = std::clamp<int64_t>(strip.column[s] + ahead.columns, 0, sums.width - 1);
    const std::byte* const to = sums.at(row, column);
    const std::byte* const from = grad.at(std::min(line.y + lead, grad.height - 1), line.left + x,
                                          grad.cell_offset(band.cells.begin));
    for (int64_t c = 0; c < band.cells.size(); c += cell_step) {
      prefetch(to, c * sums.group_stride);
      prefetch(from, c * grad.group_stride);
    }
  }
}

template <class Cell, int kTaps>
void add_tile(const StripKernels& kernels, const Picture& picture, const Band& band,
              const Tile& given) {
  using Real = typename Cell::Real;
  const Region& region = given.region;
  if constexpr (std::is_same_v<Real, float>) {
    if (given.zone != Zone::kWild && kernels.lanes > 0) {
      Tile tile = given;
      tile.zone = Zone::kEdge;  // Only then is each sample's row and column placed.
      PlaceTask task = PlaceTask::of(picture, tile, {kTaps, kTaps});
      const auto pitch = static_cast<int32_t>(round_up(region.width, kernels.lanes));
      const int32_t lead = std::min(std::max(2, 128 / pitch), region.height - 1);
      Strip strip;
      for (int32_t top = region.top; top < region.bottom(); top += kStripSamples / pitch) {
        task.rows = {top, std::min(top + kStripSamples / pitch, region.bottom())};
        kernels.place(task, strip);
        for (int32_t y = top; y < task.rows.end; ++y) {
          Line line{y, region.left, region.width, int64_t{y - top} * pitch};
          // Leaves out what is beyond the image at either end.
          const Zone* first = &strip.zones[static_cast<int32_t>(line.first) / kernels.lanes];
          for (int32_t i = pitch / kernels.lanes - 1; i >= 0 && first[i] == Zone::kBeyond; --i) {
            line.count = i * kernels.lanes;
          }
          for (; line.count > 0 && *first == Zone::kBeyond; ++first) {
            line = {y, line.left + kernels.lanes, line.count - kernels.lanes,
                    line.first + kernels.lanes};
          }
          expect_line(picture.output, band, strip, line, tile.step_down(lead, kTaps), lead);
          add_line<Cell, kTaps>(picture, band, strip, line);
        }
      }
      return;
    }
  }
  for (int32_t y = region.top; y < region.bottom(); ++y) {
    for (int32_t x = region.left; x < region.right(); ++x) {
      add_pixel<Cell, kTaps>(picture, band, y, x, picture.footprint<Real, kTaps>(y, x));
    }
  }
}

}  // namespace

Scatter::Scatter(Form form, Interpolation interpolation)
    : form_(form),
      taps_(taps_of(interpolation)),
      kernels_(strip_kernels(form, interpolation)),
      has_patches_(taps_ == 2 && kernels_.lanes > 0) {
  with_float_format(form, [&]<class Format>(Format) {
    with_taps(interpolation,
              [&](auto taps) { add_tile_ = &add_tile<typename Format::In, taps()>; });
  });
}

void Scatter::add(const Picture& picture, Band& band) const {
  const Tiling regions = regions_of(picture.output, 1);
  for (int64_t r = 0; r < regions.count(); ++r) {
    const Tiling tiles =
        has_patches_
            ? Tiling(regions[r], kPatchTileHeight, kPatchTileWidth)
            : tiles_of(picture, regions[r], std::min<int64_t>(band.cells.size(), 3), kMaxTileWidth);
    for (int64_t i = 0; i < tiles.count(); ++i) add_region(picture, band, tiles[i]);
  }
}

void Scatter::add_region(const Picture& picture, Band& band, const Region& region) const {
  for_each_tile(picture, region, {taps_, taps_}, [&](const Tile& tile) {
    if (!may_reach(picture, tile, taps_, band.rows)) return Cut::kNone;
    // Above the image, a border that repeats it leads anywhere.
    const bool bounded =
        tile.zone != Zone::kWild && (tile.rows.begin >= 0 || is_open(picture.border));
    band.make_ready(bounded ? tile.rows.end + taps_ : band.rows.end);
    const PatchFit fit =
        has_patches_ && tile.zone != Zone::kWild ? patch_fit(tile) : PatchFit::kTooSparse;
    if (fit == PatchFit::kTooLarge)
      return tile.region.width > tile.region.height ? Cut::kWidth : Cut::kHeight;
    if (fit == PatchFit::kFits) {
      add_by_patch(form_, kernels_, picture, band, tile);
    } else {
      add_tile_(kernels_, picture, band, tile);
    }
    return Cut::kNone;
  });
}

}  // namespace askew::warp
