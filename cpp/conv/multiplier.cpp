#include "conv/multiplier.h"

#include <algorithm>

#include "base/caches.h"
#include "gemm/multiply.h"

namespace askew::conv {
namespace {

// With fewer, a strip is done before much of the next has been asked for.
constexpr int64_t kLeastPixelsToFetch = 12;

}  // namespace

Multiplier::Multiplier(const gemm::Filter& filter, const void* weights, const View& output,
                       Lanes lanes)
    : filter_(filter),
      layout_(filter, output.dtype),
      weights_(weights),
      output_(&output),
      lanes_(lanes),
      vector_(gemm::register_tile(output.dtype).lanes) {}

int64_t Multiplier::sums_bytes(const Tiling& tiling, DType dtype, bool one_panel) {
  const gemm::RegisterTile registers = gemm::register_tile(dtype);
  return round_up(tiling.most_pixels(), registers.lanes) * (one_panel ? 1 : tiling.most_strips()) *
         registers.columns * real_bytes(dtype);
}

template <class Real>
gemm::Product<Real> Multiplier::product_of(const Panel<Real>& panel, int64_t pixels, int64_t strip,
                                           int64_t outputs, Real* sums, bool padded) const {
  const bool first = panel.rows.begin == 0;
  const int64_t columns = layout_.columns;
  const Real* const packed = static_cast<const Real*>(weights_);
  const Real* const bias = packed + layout_.bias_of(panel.group, strip);
  const Real* const weights =
      packed + layout_.rows_of(panel.group, strip) + panel.rows.begin * columns;
  using Start = Matrix<const Real>;
  if (lanes_ == Lanes::kPixels) {
    const int64_t stride = round_up(pixels, vector_);
    return {.rows = outputs,
            .columns = padded ? stride : pixels,
            .depth = panel.rows.size(),
            .left = {weights, 1, columns},
            .right = panel.samples.data,
            .right_stride = panel.samples.column_stride,
            .start = first ? Start{bias, 1, 0} : Start{sums, stride, 1},
            .sums = sums,
            .sums_stride = stride};
  }
  return {.rows = pixels,
          .columns = padded ? round_up(outputs, vector_) : outputs,
          .depth = panel.rows.size(),
          .left = panel.samples,
          .windows = panel.windows,
          .right = weights,
          .right_stride = columns,
          .strip_stride = layout_.strip_size,
          .start = first ? Start{bias, 0, 1} : Start{sums, columns, 1},
          .sums = sums,
          .sums_stride = columns};
}

template <class Real>
void Multiplier::expect_next_weights(const Tile& tile, const Panel<Real>& panel, int64_t strip,
                                     gemm::Lookahead& lookahead) const {
  Range rows = panel.rows;
  if (++strip == tile.strips.end) {
    strip = tile.strips.begin;
    rows = {rows.end, std::min(rows.end + rows.size(), filter_.depth())};
  }
  if (rows.size() == 0) return;
  lookahead.add(static_cast<const Real*>(weights_) + layout_.rows_of(panel.group, strip) +
                    rows.begin * layout_.columns,
                rows.size() * layout_.columns);
}

template <class Real>
void Multiplier::multiply(const Tile& tile, const Panel<Real>& panel, Real* sums,
                          gemm::Lookahead& lookahead) const {
  const bool first = panel.rows.begin == 0;
  const bool last = panel.rows.end == filter_.depth();
  const bool by_pixels = lanes_ == Lanes::kPixels;
  const int64_t columns = layout_.columns;
  const int64_t pixels = tile.pixels.size();
  const int64_t padded_pixels = round_up(pixels, vector_);
  const Stretches stretches = output_.stretches(tile.pixels);
  // Whether vectors of sums can go from their registers to the output.
  const bool direct = last && output_.is_real() && stretches.whole() &&
                      (by_pixels ? output_.column_stride() : output_.channel_stride()) == 1;
  // Shallow strips are multiplied several at a time, as many as half the first-level cache holds. A
  // channels-last output is then written in order.
  const int64_t strip_bytes = panel.rows.size() * columns * kSizeOf<Real>;
  const int64_t joint =
      direct && first && !by_pixels ? std::max<int64_t>(caches().first / 2 / strip_bytes, 1) : 1;
  // Fewer weights stay in the second-level cache from one tile to the next.
  const bool fetches_weights = layout_.bytes > caches().second / 4 && pixels >= kLeastPixelsToFetch;

  for (int64_t strip = tile.strips.begin; strip < tile.strips.end; strip += joint) {
    const int64_t end = std::min(strip + joint, tile.strips.end);
    const int64_t base = panel.group * filter_.outputs;
    const Range outputs{base + strip * columns, base + std::min(end * columns, filter_.outputs)};
    // With one panel, a strip is finished before the next starts, and they can share their sums.
    Real* const own =
        sums + (first && last ? 0 : strip - tile.strips.begin) * padded_pixels * columns;

    gemm::Product<Real> product = product_of(panel, pixels, strip, outputs.size(), own, !direct);
    if (direct) {
      const Stretch& place = stretches.first();
      product.sums = output_.at<Real>(tile.image, outputs.begin, place.row, place.column);
      product.sums_stride = by_pixels ? output_.channel_stride() : output_.column_stride();
    }

    if (fetches_weights) expect_next_weights(tile, panel, end - 1, lookahead);
    if (last && !direct) output_.expect(lookahead, tile.image, outputs, tile.pixels);
    gemm::multiply(product, &lookahead);
    if (last && !direct) {
      const Matrix<const Real> done{own, product.sums_stride, 1};
      output_.write(tile.image, outputs, tile.pixels, by_pixels ? done.transposed() : done);
    }
  }
}

template void Multiplier::multiply(const Tile&, const Panel<float>&, float*,
                                   gemm::Lookahead&) const;
template void Multiplier::multiply(const Tile&, const Panel<double>&, double*,
                                   gemm::Lookahead&) const;

}  // namespace askew::conv
