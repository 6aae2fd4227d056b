#include "warp/gather.h"

#include <algorithm>
#include <cmath>

#include "warp/gradient.h"
#include "warp/slopes.h"

namespace askew::warp {
namespace {

// Places sample `s` of a strip again, in float64. It is pixel (x, y) of the output.
void place_exactly(const Picture& picture, const PlaceTask& task, int32_t y, int32_t x, int32_t s,
                   Strip& strip, Zone& zone) {
  const Image& input = picture.input;
  const Point point = project(picture.matrix, x, y);
  const double row = std::floor(point.v);
  const double column = std::floor(point.u);
  if (row < 0 || row > input.height - 2 || column < 0 || column > input.width - 2) {
    const bool live = row >= -1 && row < input.height && column >= -1 && column < input.width;
    if (live || zone == Zone::kInside) zone = Zone::kEdge;
    return;
  }
  strip.across[s] = static_cast<float>(point.u - column);
  strip.down[s] = static_cast<float>(point.v - row);
  strip.offset[s] = static_cast<int32_t>(
      (static_cast<int64_t>(row) - task.anchor_row) * input.row_stride +
      (static_cast<int64_t>(column) - task.anchor_column) * input.column_stride);
}

// The gradient of the picture's matrix, from that of a tile's.
Matrix from_tile(const Matrix& gradient, const Picture& picture, const Tile& tile) {
  const double x = tile.middle_x();
  const double y = tile.middle_y();
  const Matrix from_middle{{{1, 0, x, 0, 1, y, 0, 0, 1}}};
  const Matrix to_origin{{{1, 0, -1.0 * tile.column, 0, 1, -1.0 * tile.row, 0, 0, 1}}};
  return to_origin.transposed() * gradient * from_middle.transposed() *
         (1 / project(picture.matrix, x, y).w);
}

}  // namespace

struct Gather::Job {
  const Picture& picture;
  const Image& background;
  const ChannelBlock& block;
  Matrix sum;
};

Gather::Gather(Form form, Interpolation interpolation) : taps_(taps_of(interpolation)) {
  if (form == Form::kFloat32 && interpolation == Interpolation::kLinear) {
    kernels_ = strip_kernels(form, interpolation);
  }
  with_float_format(form, [&]<class Format>(Format) {
    with_taps(interpolation,
              [&](auto taps) { add_pixel_ = &add_matrix_gradient<typename Format::In, taps()>; });
  });
}

Matrix Gather::sum(const Picture& picture, const Image& background, const ChannelBlock& block,
                   const Region& region) const {
  Job job{picture, background, block, {}};
  const Tiling tiles = tiles_of(picture, region, 1, kMaxTileWidth / 2);
  for (int64_t i = 0; i < tiles.count(); ++i) {
    for_each_tile(picture, tiles[i], {taps_, taps_}, [&](const Tile& tile) {
      if (tile.zone == Zone::kBeyond) return;
      const bool by_vectors =
          kernels_.lanes > 0 && tile.zone != Zone::kWild && tile.offsets_fit(picture.input);
      by_vectors ? add_by_vectors(job, tile) : add_pixels(job, tile.region);
    });
  }
  return job.sum;
}

void Gather::add_pixels(Job& job, const Region& region) const {
  for (int32_t y = region.top; y < region.bottom(); ++y) {
    for (int32_t x = region.left; x < region.right(); ++x) {
      add_pixel_(job.sum, job.picture, job.background, job.block, y, x);
    }
  }
}

void Gather::add_by_vectors(Job& job, const Tile& tile) const {
  const SlopeKernels slopes = slope_kernels();
  const Picture& picture = job.picture;
  const Region& region = tile.region;
  const int32_t lanes = kernels_.lanes;
  const auto pitch = static_cast<int32_t>(round_up(region.width, lanes));
  const int32_t height = kStripSamples / pitch;
  PlaceTask place = PlaceTask::of(picture, tile, {taps_, taps_});
  SlopeTask task{
      .input = picture.input,
      .grad_output = picture.output,
      .region = region,
      .cells = {job.block.first, job.block.first + job.block.count},
      .anchor = place.anchor(),
      .ahead = tile.step_down(std::min(height, region.height - 1), taps_).bytes(picture.input)};
  Strip strip;
  FixedArray<int32_t, kStripSamples> doubtful;
  PointGradients by_point;
  Matrix sum{};
  for (int32_t top = region.top; top < region.bottom(); top += height) {
    task.region = {top, region.left, std::min(height, region.bottom() - top), region.width};
    place.rows = {top, task.region.bottom()};
    const int32_t samples = task.region.height * pitch;
    std::fill_n(strip.zones.begin(), samples / lanes, Zone::kInside);
    kernels_.place(place, strip);
    for (int32_t i = slopes.find_near_whole(strip, samples, doubtful.begin()) - 1; i >= 0; --i) {
      const int32_t s = doubtful[i];
      place_exactly(picture, place, top + s / pitch,
                    region.left + std::min(s % pitch, region.width - 1), s, strip,
                    strip.zones[s / lanes]);
    }
    slopes.find_gradients(task, strip, by_point);
    sum = sum + slopes.sum(tile, place.rows, by_point);
    for (int32_t s = 0; s < samples && tile.zone == Zone::kEdge; s += lanes) {
      if (strip.zones[s / lanes] != Zone::kEdge) continue;
      const int32_t x = s % pitch;
      add_pixels(job, {top + s / pitch, region.left + x, 1, std::min(lanes, region.width - x)});
    }
  }
  job.sum = job.sum + from_tile(sum, picture, tile);
}

}  // namespace askew::warp
