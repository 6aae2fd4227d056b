#include "warp/patch_scatter.h"

#include <algorithm>
#include <cstddef>

#include "warp/patch.h"

namespace askew::warp {
namespace {

// From the first taps of some samples to all their taps.
Range with_second_tap(Range first_taps) { return {first_taps.begin, first_taps.end + 1}; }

// With spare columns of zeros, so that its rows are whole vectors.
Range patch_columns(const Tile& tile) {
  constexpr int64_t kMostLanes = 8;
  return {tile.columns.begin,
          tile.columns.begin + round_up(with_second_tap(tile.columns).size(), kMostLanes)};
}

class PatchScatter {
 public:
  // NOLINTNEXTLINE(*-member-init): the working memory is written before it is read.
  PatchScatter(Form form, const StripKernels& kernels, const Picture& picture, const Band& band,
               const Tile& tile)
      : form_(form),
        strip_kernels_(kernels),
        picture_(picture),
        band_(band),
        tile_(tile),
        rows_(with_second_tap(tile.rows)),
        columns_(patch_columns(tile)),
        pitch_(static_cast<int32_t>(round_up(tile.region.width, kernels.lanes))) {
    tile_.zone = Zone::kInside;  // Of the patch.
  }

  // For up to kMaxPlanes of the band's cells.
  void add(Range cells) {
    std::fill_n(patch_.begin(), rows_.size() * columns_.size() * kMaxPlanes, 0.0F);
    Image as_image{};
    as_image.column_stride = kPatchPixelBytes;
    as_image.row_stride = columns_.size() * kPatchPixelBytes;
    PlaceTask task{.tile = tile_,
                   .input = as_image,
                   .reach = {2, 2},
                   .open = false,
                   .anchor_row = static_cast<int32_t>(rows_.begin),
                   .anchor_column = static_cast<int32_t>(columns_.begin),
                   .rows = {}};
    const int32_t bottom = tile_.region.bottom();
    for (int32_t top = tile_.region.top; top < bottom; top += kStripSamples / pitch_) {
      const int32_t height = std::min(kStripSamples / pitch_, bottom - top);
      task.rows = {top, top + height};
      read_gradients(top, height, cells);
      strip_kernels_.place(task, strip_);
      kernels_.spread(strip_, gradients_.begin(), height, pitch_, patch_.begin(), columns_.size());
    }
    add_to_band(cells);
  }

 private:
  // A row's padding gets zeros.
  void read_gradients(int32_t top, int32_t height, Range cells) {
    const Image& grad = picture_.output;
    const Region& region = tile_.region;
    std::byte* const first = grad.at(top, region.left, grad.cell_offset(cells.begin));
    const auto planes = static_cast<int32_t>(cells.size());
    int32_t done = 0;
    if (form_ == Form::kFloat32 && grad.column_stride == kSizeOf<float>) {
      done = region.width / strip_kernels_.lanes * strip_kernels_.lanes;
      kernels_.interleave({first, grad.group_stride, grad.row_stride, planes, height, done},
                          kPatchTileWidth * kSizeOf<float>, gradients_.begin(), pitch_);
    }
    with_float_format(form_, [&]<class Format>(Format) {
      for (int64_t y = 0; y < height; ++y) {
        float* const row = &gradients_[y * pitch_ * kMaxPlanes];
        std::fill(row + done * kMaxPlanes, row + pitch_ * kMaxPlanes, 0.0F);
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
  void add_to_band(Range cells) {
    const Image& sums = band_.sums;
    const int64_t first_cell = (cells.begin - band_.cells.begin) * sums.group_stride;
    const int64_t left = std::min(std::max<int64_t>(columns_.begin, 0), columns_.end);
    const int64_t right = std::max(std::min<int64_t>(columns_.end, sums.width), left);
    const bool planar = !band_.float64 && sums.column_stride == kSizeOf<float>;
    const int64_t lanes = strip_kernels_.lanes;
    const int64_t by_vectors = planar ? (right - left) / lanes * lanes : 0;
    // To what the tile on the right will add to.
    const int64_t ahead = Step{static_cast<int64_t>(tile_.matrix[3] * kPatchTileWidth),
                               static_cast<int64_t>(tile_.matrix[0] * kPatchTileWidth)}
                              .bytes(sums);

    for (int64_t y = rows_.begin; y < rows_.end; ++y) {
      const int32_t row = resolve(static_cast<int32_t>(y), picture_.input.height, picture_.border);
      if (row == kOutside || row < band_.rows.begin || row >= band_.rows.end) continue;
      std::byte* const to = sums.at(row - band_.rows.begin, 0, first_cell);
      const auto from = [&](int64_t x) {
        return &patch_[((y - rows_.begin) * columns_.size() + x - columns_.begin) * kMaxPlanes];
      };
      if (by_vectors > 0) {
        kernels_.add_to_planes(
            from(left), 0,
            {to + left * kSizeOf<float>, sums.group_stride, 0, static_cast<int32_t>(cells.size()),
             1, static_cast<int32_t>(by_vectors)},
            ahead);
      }
      for (int64_t x = left + by_vectors; x < right; ++x) {
        add_cells(from(x), cells.size(), to + x * sums.column_stride);
      }
      for (const Range beside : {Range{columns_.begin, left}, Range{right, columns_.end}}) {
        for (int64_t x = beside.begin; x < beside.end && !is_open(picture_.border); ++x) {
          const int32_t column = resolve(static_cast<int32_t>(x), sums.width, picture_.border);
          add_cells(from(x), cells.size(), to + column * sums.column_stride);
        }
      }
    }
  }

  void add_cells(const float* terms, int64_t count, std::byte* pixel) const {
    for (int64_t c = 0; c < count; ++c) band_.add(pixel + c * band_.sums.group_stride, terms[c]);
  }

  Strip strip_;
  Quadruples<kStripSamples> gradients_;
  Quadruples<kPatchPixels> patch_;
  Form form_;
  const StripKernels& strip_kernels_;
  PatchKernels kernels_ = patch_kernels();
  const Picture& picture_;
  const Band& band_;
  Tile tile_;
  Range rows_;  // Of the patch.
  Range columns_;
  int32_t pitch_;  // Of the strip.
};

}  // namespace

PatchFit patch_fit(const Tile& tile) {
  constexpr int64_t kMostPixelsForEachSample = 8;
  const int64_t pixels = with_second_tap(tile.rows).size() * patch_columns(tile).size();
  if (pixels > kMostPixelsForEachSample * tile.region.height * tile.region.width) {
    return PatchFit::kTooSparse;
  }
  return pixels <= kPatchPixels ? PatchFit::kFits : PatchFit::kTooLarge;
}

void add_by_patch(Form form, const StripKernels& kernels, const Picture& picture, const Band& band,
                  const Tile& tile) {
  PatchScatter scatter(form, kernels, picture, band, tile);
  for (int64_t first = band.cells.begin; first < band.cells.end; first += kMaxPlanes) {
    scatter.add({first, std::min(first + kMaxPlanes, band.cells.end)});
  }
}

}  // namespace askew::warp
