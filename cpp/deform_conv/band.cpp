#include "deform_conv/band.h"

#include <algorithm>
#include <new>

#include "base/scratch.h"
#include "conv/gradient_tile.h"
#include "deform_conv/spread.h"
#include "deform_conv/tile_offsets.h"

namespace askew::deform_conv {
namespace {

using conv::Slice;

// A tile's offsets and sums, and its part of the output's gradient, are revisited for every slice.
// These limits keep them in the second-level cache.
constexpr int64_t kTileSamples = 8192;
constexpr int64_t kTileOutputs = 49152;
constexpr int64_t kLeastTilePixels = 48;  // Fewer would not pay for streaming the weights.

constexpr int64_t kPanelStride = Slice::kMaxColumns + 16;  // A vector may run over.

int64_t count_tiles(const Problem& problem) {
  const int64_t most =
      std::min({kTilePixels, ceil_div(kTileSamples, problem.filter.taps()),
                std::max(kTileOutputs / problem.filter.outputs, kLeastTilePixels)});
  return ceil_div(problem.output_pixels(), most);
}

int64_t deepest_offset_group(const conv::Slicing& slicing) {
  const gemm::Filter& filter = slicing.runs();
  // Only the last run before the end of a group or a section leaves lanes empty.
  const auto [small, large] = std::minmax(filter.inputs, filter.section);
  if (large % small == 0) return filter.section / small * round_up(small, slicing.lanes());
  // A section may also start inside a group, which costs at most one more vector.
  return filter.section / filter.inputs * round_up(filter.inputs, slicing.lanes()) +
         round_up(filter.section % filter.inputs, slicing.lanes()) + slicing.lanes();
}

// Where the parts of a worker's scratch memory start.
template <class Real>
struct Places {
  using Tile = conv::GradientTile<Real>;

  Places(const BandPass& pass, int64_t rows) : capacity(pass.tile(0).size()) {
    const int64_t taps = pass.problem.filter.taps();
    const Checked samples = Checked(taps) * capacity;
    const Checked frame =
        (Checked(std::min(rows + 1, pass.problem.y.input)) * (pass.problem.x.input + 2) + 2) *
        pass.framed_depth * kSizeOf<Real>;
    ScratchLayout layout;
    offsets = layout.add(samples * (2 * kSizeOf<Real>));
    masks = layout.add(samples * kSizeOf<Real>);
    sums = layout.add(pass.needs_sums() ? samples * kSizeOf<CornerSums<Real>> : 0);
    lookahead = layout.add(kSizeOf<gemm::Lookahead>);
    plans = layout.add(std::min(taps, Slice::kMaxTaps) * kSizeOf<TapSamples<Real>>);
    panel = layout.add(capacity * kPanelStride * kSizeOf<Real>);
    tile = layout.add(Tile::bytes(pass.slicing, Tile::Use::kTimesWeights, capacity));
    input = layout.add(pass.needs_sums() ? frame : 0);
    gradient = layout.add(pass.grad_input.given() ? frame : 0);
    bytes = layout.bytes();
  }

  int64_t capacity;  // The pixels of the largest tile.
  int64_t offsets, masks, sums, lookahead, plans, panel, tile, input, gradient, bytes;
};

template <class Real>
class BandWorker {
 public:
  BandWorker(const BandPass& pass, const Band& band, std::byte* scratch)
      : pass_(pass),
        band_(band),
        places_(pass, band.rows.size()),
        scratch_(scratch),
        slices_(slices_of(pass, band.offset_group)),
        offsets_(pass, band.image, band.offset_group, places_.capacity, scratch + places_.offsets,
                 scratch + places_.masks),
        tile_(pass.slicing, Tile::Use::kTimesWeights, places_.capacity, pass.grad_output,
              scratch + places_.tile),
        lookahead_(*new (scratch + places_.lookahead) gemm::Lookahead) {}

  void run(const Range* surveys) {
    for_each_run([](Range /*channels*/, const FramedRun<Real>& run) {
      if (run.gradient != nullptr) std::fill_n(run.gradient, run.size(), Real{0});
    });
    const Range rows = band_.rows;
    for (int64_t index = 0; index < pass_.tiles; ++index) {
      const Range reach = surveys != nullptr ? surveys[index] : rows;
      if (reach.end <= rows.begin || reach.begin >= rows.end) continue;
      sum_tile(index);
      if (pass_.needs_sums()) finish_tile(reach.begin >= rows.begin && reach.end <= rows.end);
    }
    if (!pass_.grad_input.given()) return;
    for_each_run([&](Range channels, const FramedRun<Real>& run) {
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        pass_.grad_input.write<Real>(band_.image, channels, pixels_of(row),
                                     {run.gradient + run.index(row, 0), run.pixel_stride, 1});
      }
    });
  }

 private:
  using Tile = conv::GradientTile<Real>;

  static std::span<const Slice> slices_of(const BandPass& pass, int64_t offset_group) {
    const auto from = [&](int64_t group) {
      return std::partition_point(pass.slices.begin(), pass.slices.end(), [&](const Slice& slice) {
        return slice.run.begin < group * pass.problem.filter.section;
      });
    };
    return {from(offset_group), from(offset_group + 1)};
  }

  template <class T>
  T* part(int64_t place) const {
    return reinterpret_cast<T*>(scratch_ + place);
  }

  Range pixels_of(int64_t row) const {
    return {row * pass_.problem.x.input, (row + 1) * pass_.problem.x.input};
  }

  // Calls visit(channels, frame) for each run of the offset group.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    // The row below the band holds corners of its own samples. That above holds only others'.
    const Range rows{band_.rows.begin, std::min(band_.rows.end + 1, pass_.problem.y.input)};
    int64_t start = 0;
    for (const Slice& slice : slices_) {
      if (slice.taps.begin != 0) continue;
      const int64_t pixel_stride = round_up(slice.run.size(), pass_.slicing.lanes());
      const FramedRun<Real> run{
          .input = pass_.needs_sums() ? part<Real>(places_.input) + start : nullptr,
          .gradient = pass_.grad_input.given() ? part<Real>(places_.gradient) + start : nullptr,
          .rows = rows,
          .row_stride = (pass_.problem.x.input + 2) * pixel_stride,
          .pixel_stride = pixel_stride,
          .channels = slice.run.size()};
      visit(slice.run, run);
      start += run.size();
    }
  }

  // It waits for the first sample, as under a long stride most bands have none.
  void read_input_once() {
    if (has_input_ || !pass_.needs_sums()) return;
    has_input_ = true;
    for_each_run([&](Range channels, const FramedRun<Real>& run) { read_run(channels, run); });
  }

  void read_run(Range channels, const FramedRun<Real>& run) const {
    const bool has_spare_lanes = run.channels < run.pixel_stride;
    std::fill_n(run.input, has_spare_lanes ? run.size() : 2 * run.pixel_stride, Real{0});
    for (int64_t row = run.rows.begin; row < run.rows.end; ++row) {
      std::fill_n(run.input + run.index(row, -1), run.pixel_stride, Real{0});
      std::fill_n(run.input + run.index(row, pass_.problem.x.input), run.pixel_stride, Real{0});
      pass_.input.read<Real>(band_.image, channels, pixels_of(row),
                             {run.input + run.index(row, 0), run.pixel_stride, 1});
    }
  }

  CornerSums<Real>* sums_of(int64_t tap) const {
    return pass_.needs_sums() ? part<CornerSums<Real>>(places_.sums) + tap * places_.capacity
                              : nullptr;
  }

  void sum_tile(int64_t index) {
    const Range pixels = pass_.tile(index);
    offsets_.read_offsets(pixels);
    offsets_.read_mask();
    tile_.move_to(band_.image, pixels);
    if (pass_.needs_sums()) {
      std::fill(sums_of(0), sums_of(pass_.problem.filter.taps()), CornerSums<Real>{});
    }
    auto slice = slices_.begin();
    for_each_run([&](Range channels, const FramedRun<Real>& run) {
      for (; slice != slices_.end() && slice->run.begin == channels.begin; ++slice) {
        expect_after(slice, index);
        sum_slice(*slice, run);
      }
    });
  }

  // Has the product fetch what the next slice will read.
  void expect_after(std::span<const Slice>::iterator slice, int64_t tile) {
    lookahead_.clear();
    if (++slice == slices_.end()) {
      if (tile + 1 == pass_.tiles) return;
      slice = slices_.begin();
      const Range pixels = pass_.tile(tile + 1);
      pass_.grad_output.expect(lookahead_, band_.image, tile_.outputs_of(*slice), pixels);
      offsets_.expect(lookahead_, pixels);
    }
    lookahead_.add(static_cast<const Real*>(pass_.weights) + slice->offset, slice->size);
  }

  void sum_slice(const Slice& slice, const FramedRun<Real>& run) {
    // A sample that starts in another band, just above, adds only to the input's gradient.
    const bool above = run.gradient != nullptr || band_.rows.begin == 0;
    const Range rows{band_.rows.begin - (above ? 1 : 0), band_.rows.end};
    const std::span taps(part<TapSamples<Real>>(places_.plans),
                         static_cast<size_t>(slice.taps.size()));
    for (int64_t index = slice.taps.begin; TapSamples<Real>& tap : taps) {
      kernels_.place(offsets_.tap(index++), tap);
      tap.chosen.choose_rows(offsets_.pixels(), tap.row.data(), rows);
    }
    const Chosen& chosen = chosen_by_any(taps);
    if (chosen.count == 0) return;
    read_input_once();
    Real* panel = part<Real>(places_.panel);
    PerPixel<int32_t> panel_rows;
    tile_.times_weights(slice, static_cast<const Real*>(pass_.weights), chosen.list(),
                        panel_rows.data(), {panel, kPanelStride, 1}, lookahead_);
    for (int64_t index = slice.taps.begin; const TapSamples<Real>& tap : taps) {
      kernels_.spread(tap, {panel, kPanelStride, 1}, panel_rows.data(), run, sums_of(index++));
      panel += run.channels;
    }
  }

  const Chosen& chosen_by_any(std::span<const TapSamples<Real>> taps) {
    for (const TapSamples<Real>& tap : taps) {
      if (taps.size() == 1 || tap.chosen.count == offsets_.pixels()) return tap.chosen;
    }
    PerPixel<bool> wanted{};
    for (const TapSamples<Real>& tap : taps) {
      for (const int32_t pixel : tap.chosen.list()) wanted[static_cast<size_t>(pixel)] = true;
    }
    chosen_.choose(offsets_.pixels(), [&](size_t i) { return wanted[i]; });
    return chosen_;
  }

  void finish_tile(bool owns_all) {
    for (int64_t index = 0; index < pass_.problem.filter.taps(); ++index) {
      TapGradients<Real> gradients;
      kernels_.finish(offsets_.tap(index), sums_of(index), offsets_.home(), gradients);
      if (owns_all) {
        offsets_.keep(index, gradients);
      } else {
        chosen_.choose_rows(offsets_.pixels(), gradients.owner.data(), band_.rows);
        offsets_.write_some(index, gradients, chosen_);
      }
    }
    if (owns_all) offsets_.write_kept();
  }

  const BandPass& pass_;
  Band band_;
  Places<Real> places_;
  std::byte* scratch_;
  std::span<const Slice> slices_;
  SpreadKernels<Real> kernels_ = spread_kernels<Real>();
  TileOffsets<Real> offsets_;
  Tile tile_;
  gemm::Lookahead& lookahead_;
  Chosen chosen_;
  bool has_input_ = false;
};

}  // namespace

BandPass::BandPass(const Problem& checked, const Operands& operands, const Gradients& gradients)
    : problem(checked),
      dtype(operands.input.dtype),
      slicing(problem.filter, dtype),
      grad_output(&operands.grad_output),
      input(&operands.input),
      offset(&operands.offset),
      mask(operands.mask),
      grad_input(gradients.input),
      grad_offset(gradients.offset),
      grad_mask(gradients.mask),
      tiles(count_tiles(problem)),
      framed_depth(deepest_offset_group(slicing)) {}

Checked band_bytes(const BandPass& pass, int64_t rows) {
  return pass.dtype == DType::kFloat64 ? Places<double>(pass, rows).bytes
                                       : Places<float>(pass, rows).bytes;
}

Range survey_tile(const BandPass& pass, int64_t image, int64_t offset_group, int64_t tile,
                  std::byte* scratch) {
  Range rows{pass.problem.y.input, 0};
  with_real_of(pass.dtype, [&]<class Real>(Real /*type*/) {
    const Places<Real> places(pass, 0);
    TileOffsets<Real> offsets(pass, image, offset_group, places.capacity, scratch + places.offsets,
                              scratch + places.masks);
    offsets.read_offsets(pass.tile(tile));
    const SpreadKernels<Real> kernels = spread_kernels<Real>();
    for (int64_t tap = 0; tap < pass.problem.filter.taps(); ++tap) {
      const Range reach = kernels.reach(offsets.tap(tap), offsets.home());
      rows = {std::min(rows.begin, reach.begin), std::max(rows.end, reach.end)};
    }
  });
  return {std::max<int64_t>(rows.begin, 0), std::min(rows.end, pass.problem.y.input)};
}

void compute_band(const BandPass& pass, const Band& band, const Range* surveys,
                  std::byte* scratch) {
  with_real_of(pass.dtype, [&]<class Real>(Real /*type*/) {
    BandWorker<Real>(pass, band, scratch).run(surveys);
  });
}

}  // namespace askew::deform_conv
