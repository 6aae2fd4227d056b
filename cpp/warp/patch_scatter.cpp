#include "warp/patch_scatter.h"

#include <algorithm>

namespace askew::warp {

PatchArea PatchArea::of(Range first_rows, Range first_columns, int64_t spare_rows) {
  constexpr int64_t kMostLanes = 8;
  return {
      {first_rows.begin, first_rows.end + 1},
      {first_columns.begin, first_columns.begin + round_up(first_columns.size() + 1, kMostLanes)},
      spare_rows};
}

PatchFit PatchArea::fit(int64_t samples) const {
  constexpr int64_t kMostPixelsForEachSample = 8;
  if (pixels() > kMostPixelsForEachSample * samples) return PatchFit::kTooSparse;
  return pixels() <= kPatchPixels ? PatchFit::kFits : PatchFit::kTooLarge;
}

// NOLINTNEXTLINE(*-member-init): the working memory is written before it is read.
Patch::Patch(Form form, int32_t lanes, const Picture& picture, const Band& band,
             const PatchArea& area)
    : form_(form), lanes_(lanes), picture_(picture), band_(band), area_(area) {}

void Patch::clear() { std::fill_n(patch_.begin(), area_.pixels() * kMaxPlanes, 0.0F); }

void Patch::add(const Strip& strip, const Region& region, Range cells) {
  const auto pitch = static_cast<int32_t>(round_up(region.width, lanes_));
  read_gradients(region, pitch, cells);
  kernels_.spread(strip, gradients_.begin(), region.height, pitch, patch_.begin(),
                  area_.columns.size());
}

// A row's padding gets zeros.
void Patch::read_gradients(const Region& region, int32_t pitch, Range cells) {
  const Image& grad = picture_.output;
  const int32_t height = region.height;
  std::byte* const first = grad.at(region.top, region.left, grad.cell_offset(cells.begin));
  const auto planes = static_cast<int32_t>(cells.size());
  int32_t done = 0;
  if (form_ == Form::kFloat32 && grad.column_stride == kSizeOf<float>) {
    done = region.width / lanes_ * lanes_;
    kernels_.interleave({first, grad.group_stride, grad.row_stride, planes, height, done},
                        region.width * kSizeOf<float>, gradients_.begin(), pitch);
  }
  with_float_format(form_, [&]<class Format>(Format) {
    for (int64_t y = 0; y < height; ++y) {
      float* const row = &gradients_[y * pitch * kMaxPlanes];
      std::fill(row + done * kMaxPlanes, row + pitch * kMaxPlanes, 0.0F);
      for (int64_t c = 0; c < planes; ++c) {
        const std::byte* const from = first + (y * grad.row_stride + c * grad.group_stride);
        for (int64_t x = done; x < region.width; ++x) {
          row[x * kMaxPlanes + c] =
              static_cast<float>(Format::In::load(from + x * grad.column_stride));
        }
      }
    }
  });
}

// Each sum takes its terms row by row, whatever the band.
void Patch::add_to_band(Range cells, int64_t ahead) {
  const Image& sums = band_.sums;
  const Range rows = area_.rows;
  const Range columns = area_.columns;
  const int64_t first_cell = (cells.begin - band_.cells.begin) * sums.group_stride;
  const int64_t left = std::min(std::max<int64_t>(columns.begin, 0), columns.end);
  const int64_t right = std::max(std::min<int64_t>(columns.end, sums.width), left);
  const bool planar = !band_.float64 && sums.column_stride == kSizeOf<float>;
  const int64_t by_vectors = planar ? (right - left) / lanes_ * lanes_ : 0;

  for (int64_t y = rows.begin; y < rows.end; ++y) {
    const int32_t row = resolve(static_cast<int32_t>(y), picture_.input.height, picture_.border);
    if (row == kOutside || row < band_.rows.begin || row >= band_.rows.end) continue;
    std::byte* const to = sums.at(row - band_.rows.begin, 0, first_cell);
    const auto from = [&](int64_t x) {
      return &patch_[((y - rows.begin) * columns.size() + x - columns.begin) * kMaxPlanes];
    };
    if (by_vectors > 0) {
      kernels_.add_to_planes(
          from(left), 0,
          {to + left * kSizeOf<float>, sums.group_stride, 0, static_cast<int32_t>(cells.size()), 1,
           static_cast<int32_t>(by_vectors)},
          ahead);
    }
    for (int64_t x = left + by_vectors; x < right; ++x) {
      add_cells(from(x), cells.size(), to + x * sums.column_stride);
    }
    for (const Range beside : {Range{columns.begin, left}, Range{right, columns.end}}) {
      for (int64_t x = beside.begin; x < beside.end && !is_open(picture_.border); ++x) {
        const int32_t column = resolve(static_cast<int32_t>(x), sums.width, picture_.border);
        add_cells(from(x), cells.size(), to + column * sums.column_stride);
      }
    }
  }
}

void Patch::add_cells(const float* terms, int64_t count, std::byte* pixel) const {
  for (int64_t c = 0; c < count; ++c) band_.add(pixel + c * band_.sums.group_stride, terms[c]);
}

PatchFit patch_fit(const Tile& tile) {
  return PatchArea::of(tile.rows, tile.columns)
      .fit(int64_t{tile.region.height} * tile.region.width);
}

void add_by_patch(Form form, const StripKernels& kernels, const Picture& picture, const Band& band,
                  const Tile& tile) {
  const PatchArea area = PatchArea::of(tile.rows, tile.columns);
  Tile inside = tile;
  inside.zone = Zone::kInside;  // Of the patch.
  Image as_image{};
  as_image.column_stride = kPatchPixelBytes;
  as_image.row_stride = area.columns.size() * kPatchPixelBytes;
  PlaceTask task{.tile = inside,
                 .input = as_image,
                 .reach = {2, 2},
                 .open = false,
                 .anchor_row = static_cast<int32_t>(area.rows.begin),
                 .anchor_column = static_cast<int32_t>(area.columns.begin),
                 .rows = {}};
  // To what the tile on the right will add to.
  const Step ahead{static_cast<int64_t>(tile.matrix[3] * kPatchTileWidth),
                   static_cast<int64_t>(tile.matrix[0] * kPatchTileWidth)};
  const auto pitch = static_cast<int32_t>(round_up(tile.region.width, kernels.lanes));
  const Tiling strips(tile.region, kStripSamples / pitch, tile.region.width);
  Patch patch(form, kernels.lanes, picture, band, area);
  Strip strip;
  for (int64_t first = band.cells.begin; first < band.cells.end; first += kMaxPlanes) {
    const Range cells{first, std::min(first + kMaxPlanes, band.cells.end)};
    patch.clear();
    for (int64_t i = 0; i < strips.count(); ++i) {
      const Region region = strips[i];
      task.rows = {region.top, region.bottom()};
      kernels.place(task, strip);
      patch.add(strip, region, cells);
    }
    patch.add_to_band(cells, ahead.bytes(band.sums));
  }
}

}  // namespace askew::warp
