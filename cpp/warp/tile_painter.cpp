#include "warp/tile_painter.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "base/caches.h"
#include "base/repeat_row.h"

namespace askew::warp {

TilePainter::Bundle TilePainter::Bundle::of(const Image& image, int32_t cell_bytes, int32_t count) {
  // Groups of channels never span two groups of lanes, so their cells are evenly spaced.
  const int64_t apart = image.lane_bits > 0 ? image.lane_stride : image.group_stride;
  if (std::abs(apart) != cell_bytes) count = 1;
  return {count, apart < 0 ? -1 : 1, count * cell_bytes, image.column_stride == count * cell_bytes};
}

// NOLINTNEXTLINE(*-member-init): the working memory is written before it is read.
TilePainter::TilePainter(const Painter& painter, const Picture& picture, const ChannelBlock& block)
    : painter_(painter), picture_(picture), block_(block), reach_{painter.taps, painter.taps} {
  const Image& output = picture.output;
  is_large_ = (Checked(output.height) * output.width * block.count * painter.output_bytes).value() >
              caches().share();
  adds_outside_ = picture.border == Border::kTransparent ||
                  (picture.border == Border::kConstant &&
                   std::any_of(block.border.begin(), block.border.begin() + block.count,
                               [](double value) { return value != 0 || std::signbit(value); }));
  const StripKernels& kernels = painter.kernels;
  const auto is_adjacent = [&](const Image& image) {
    return image.lane_bits == 0 && image.group_stride == painter.input_bytes;
  };
  by_channels_ = kernels.draw_channels != nullptr &&
                 block.count >= std::max(kernels.lanes, 2 * kMaxPlanes) && !adds_outside_ &&
                 is_adjacent(picture.input) && is_adjacent(output);
  if (by_channels_) return;
  for (int32_t first = 0; first < block.count; first += kMaxPlanes) {
    Group& group = groups_[group_count_++];
    group.first = first;
    group.count = std::min(kMaxPlanes, block.count - first);
    group.stored = std::min(kMaxPlanes, block.count + block.spare - first);
    group.input = Bundle::of(picture.input, painter.input_bytes, group.count);
    const bool interleaves = kernels.store[group.stored - 1] != nullptr;
    group.output = Bundle::of(picture.output, painter.output_bytes, interleaves ? group.stored : 1);
    group.blend = group.input.count == kMaxPlanes ? kernels.blend_spread : nullptr;
    if (group.input.dense) {
      group.blend = kernels.blend[group.input.count - 1];
      const int64_t read =
          4 * words_for(painter.taps * group.input.bytes) + (group.input.count == 3 ? 1 : 0);
      reach_.columns =
          std::max(reach_.columns, static_cast<int32_t>(ceil_div(read, group.input.bytes)));
    }
    group.draw = find_draw(group);
    all_direct_ = all_direct_ && group.blend != nullptr;
  }
}

DrawKernel TilePainter::find_draw(const Group& group) const {
  const Bundle& input = group.input;
  const Bundle& output = group.output;
  const bool alike = input.count == output.count && (input.count == 1 || input.step == output.step);
  const bool suits = input.dense && output.dense && (alike || painter_.normalises);
  return suits ? painter_.kernels.draw[input.count - 1] : nullptr;
}

// Calls body(zone, samples) for each run of vectors that are in the same zone.
template <class Body>
void TilePainter::for_each_run(Range samples, const Body& body) const {
  const int32_t lanes = painter_.kernels.lanes;
  const Zone* zone = &strip_.zones[static_cast<int32_t>(samples.begin) / lanes];
  for (Range run{samples.begin, samples.begin}; run.begin < samples.end; run.begin = run.end) {
    const Zone first = *zone;
    for (; run.end < samples.end && *zone == first; ++zone) run.end += lanes;
    body(first, run);
  }
}

void TilePainter::paint(Tile tile) {
  const Region& region = tile.region;
  const Image& input = picture_.input;
  const auto pitch = static_cast<int32_t>(round_up(region.width, painter_.kernels.lanes));
  if (tile.zone == Zone::kBeyond) {
    if (picture_.border == Border::kTransparent) return;
    if (by_channels_) return clear_channels(region);
    for (int32_t g = 0; g < group_count_; ++g) paint_beyond(groups_[g], region);
    return;
  }

  const bool offsets_fit = tile.offsets_fit(input);
  if (!offsets_fit || !all_direct_) tile.zone = Zone::kEdge;
  if (tile.zone == Zone::kEdge) {
    tap_offsets_.rows.fill(tile.rows, reach_.taps, input.height, input.row_stride, picture_.border);
    tap_offsets_.columns.fill(tile.columns, reach_.taps, input.width, input.column_stride,
                              picture_.border);
  }
  PlaceTask task = PlaceTask::of(picture_, tile, reach_);
  const std::byte* const anchor = task.anchor();
  const int32_t height = kStripSamples / pitch;
  // The hardware's prefetcher follows rows, and a tile takes only a short piece of each.
  ahead_ = tile.step_down(std::min(height, region.height - 1), reach_.taps).bytes(input);
  for (int32_t top = region.top; top < region.bottom(); top += height) {
    const Rows rows{{top, region.left, std::min(height, region.bottom() - top), region.width},
                    pitch};
    task.rows = {top, rows.region.bottom()};
    painter_.kernels.place(task, strip_);
    if (by_channels_) {
      const bool edge = tile.zone == Zone::kEdge;
      draw_channels(rows, edge ? input.data : anchor, edge ? &tap_offsets_ : nullptr);
    }
    for (int32_t g = 0; g < group_count_; ++g) {
      const Group& group = groups_[g];
      if (tile.zone == Zone::kEdge) {
        paint_edge(group, rows, anchor, offsets_fit && group.blend != nullptr);
      } else {
        paint_inside(group, rows, anchor);
      }
    }
  }
}

void TilePainter::paint_strip(const Region& region, int32_t pitch, int64_t ahead) {
  ahead_ = ahead;
  if (by_channels_) return draw_channels({region, pitch}, picture_.input.data, nullptr);
  for (int32_t g = 0; g < group_count_; ++g)
    paint_inside(groups_[g], {region, pitch}, picture_.input.data);
}

void TilePainter::paint_inside(const Group& group, const Rows& rows, const std::byte* anchor) {
  if (group.draw != nullptr && rows.region.width == rows.pitch)
    return draw(group, rows.region, anchor);
  blend(group, {0, rows.samples()}, anchor);
  store(group, rows.region, 0, rows.pitch);
}

void TilePainter::paint_beyond(const Group& group, const Region& region) {
  const Image& output = picture_.output;
  const Bundle& bundle = group.output;
  fill(group, {0, round_up(region.width, painter_.kernels.lanes)});
  if (!bundle.dense) return store(group, region, 0, 0);
  store(group, {region.top, region.left, 1, region.width}, 0, 0);
  const int64_t bytes = int64_t{region.width} * bundle.bytes;
  for (int32_t c = bundle.lowest(); c < group.stored; c += bundle.count) {
    std::byte* const first =
        output.at(region.top, region.left, output.cell_offset(block_.first + group.first + c));
    repeat_row(first, bytes, output.row_stride, region.height - 1, is_large_);
  }
}

void TilePainter::paint_edge(const Group& group, const Rows& rows, const std::byte* anchor,
                             bool direct) {
  const bool transparent = picture_.border == Border::kTransparent;
  const Zone* const zones = strip_.zones.begin();
  const bool inside = std::all_of(zones, zones + rows.samples() / painter_.kernels.lanes,
                                  [](Zone zone) { return zone == Zone::kInside; });
  if (inside && direct) return paint_inside(group, rows, anchor);
  for_each_run({0, rows.samples()}, [&](Zone zone, Range run) {
    if (zone == Zone::kBeyond) return transparent ? void() : fill(group, run);
    if (zone == Zone::kInside && direct) return blend(group, run, anchor);
    blend_staged(group, run);
    if (zone == Zone::kInside || !adds_outside_) return;
    if (reach_.taps == 1) return add_outside<1>(group, rows, run);
    return reach_.taps == 2 ? add_outside<2>(group, rows, run) : add_outside<4>(group, rows, run);
  });
  if (!transparent) return store(group, rows.region, 0, rows.pitch);

  for (int32_t y = 0; y < rows.region.height; ++y) {
    const int64_t first = int64_t{y} * rows.pitch;
    for_each_run({first, first + rows.pitch}, [&](Zone zone, Range run) {
      if (zone == Zone::kBeyond) return;
      const auto x = static_cast<int32_t>(run.begin - first);
      const int32_t width = std::min(static_cast<int32_t>(run.size()), rows.region.width - x);
      store(group, {rows.region.top + y, rows.region.left + x, 1, width}, run.begin, rows.pitch);
    });
  }
}

void TilePainter::blend(const Group& group, Range samples, const std::byte* anchor) {
  const Image& input = picture_.input;
  const Bundle& bundle = group.input;
  for (int32_t c = bundle.lowest(); c < group.count; c += bundle.count) {
    group.blend({.base = anchor + input.cell_offset(block_.first + group.first + c),
                 .offsets = strip_.offset.begin() + samples.begin,
                 .row_stride = input.row_stride,
                 .column_stride = input.column_stride,
                 .ahead = ahead_,
                 .is_signed = painter_.signed_input,
                 .samples = samples,
                 .planes = &planes_[c],
                 .plane_step = bundle.step},
                strip_);
  }
}

void TilePainter::draw(const Group& group, const Region& region, const std::byte* anchor) {
  const Image& input = picture_.input;
  const Image& output = picture_.output;
  const Bundle& bundle = group.input;
  for (int32_t c = group.first + bundle.lowest(); c < group.first + group.count;
       c += bundle.count) {
    DrawTask task{.base = anchor + input.cell_offset(block_.first + c),
                  .input_stride = input.row_stride,
                  .input_ahead = ahead_,
                  .outputs = {},
                  .output_stride = output.row_stride,
                  .height = region.height,
                  .width = region.width,
                  .shift = {},
                  .gain = {}};
    for (int32_t i = 0; i < bundle.count; ++i) {
      const int32_t channel = block_.source_of(c + i * bundle.step);  // An exchange undoes itself.
      task.outputs[i] =
          output.at(region.top, region.left, output.cell_offset(block_.first + channel));
      task.shift[i] = block_.shift[channel];
      task.gain[i] = block_.gain[channel];
    }
    group.draw(task, strip_);
  }
}

void TilePainter::draw_channels(const Rows& rows, const std::byte* base, const TapOffsets* edge) {
  const Image& input = picture_.input;
  const Image& output = picture_.output;
  const Region& region = rows.region;
  painter_.kernels.draw_channels(
      {.base = base + input.cell_offset(block_.first),
       .row_stride = input.row_stride,
       .column_stride = input.column_stride,
       .edge = edge,
       .output = output.at(region.top, region.left, output.cell_offset(block_.first)),
       .output_row_stride = output.row_stride,
       .output_column_stride = output.column_stride,
       .height = region.height,
       .width = region.width,
       .pitch = rows.pitch,
       .channels = block_.count},
      strip_);
}

void TilePainter::clear_channels(const Region& region) const {
  const Image& output = picture_.output;
  for (int32_t y = region.top; y < region.bottom(); ++y) {
    for (int32_t x = region.left; x < region.right(); ++x) {
      std::fill_n(output.at(y, x, output.cell_offset(block_.first)),
                  block_.count * painter_.output_bytes, std::byte{0});
    }
  }
}

void TilePainter::blend_staged(const Group& group, Range samples) {
  constexpr int32_t kChunk = kStageBytes / (4 * 4 * kMaxPlanes * kSizeOf<float>);
  const Bundle& bundle = group.input;
  const StageTaps stage = tap_stager(bundle.bytes, reach_.taps);
  const int32_t row_bytes = reach_.taps * bundle.bytes;
  FixedArray<int32_t, kChunk> offsets;
  for (int32_t i = 0; i < kChunk; ++i) offsets[i] = i * reach_.taps * row_bytes;
  for (int32_t c = bundle.lowest(); c < group.count; c += bundle.count) {
    const std::byte* const cells =
        picture_.input.data + picture_.input.cell_offset(block_.first + group.first + c);
    for (int64_t first = samples.begin; first < samples.end; first += kChunk) {
      const Range chunk{first, std::min(first + kChunk, samples.end)};
      stage(cells, tap_offsets_, chunk, strip_, stage_.begin());
      painter_.kernels.blend[bundle.count - 1]({.base = stage_.begin(),
                                                .offsets = offsets.begin(),
                                                .row_stride = row_bytes,
                                                .column_stride = bundle.bytes,
                                                .ahead = 0,
                                                .is_signed = painter_.signed_input,
                                                .samples = chunk,
                                                .planes = &planes_[c],
                                                .plane_step = bundle.step},
                                               strip_);
    }
  }
}

// The taps that an open border leaves outside were staged as zeros. This adds what they do hold.
template <int kTaps>
void TilePainter::add_outside(const Group& group, const Rows& rows, Range samples) {
  const Image& output = picture_.output;
  // The weight of one axis's taps that are outside, and how many they are.
  struct Share {
    float weight = 0;
    int taps = 0;
  };
  const auto share_of = [](int32_t first, int32_t size, const float& fraction) {
    Share share;
    if (first >= 0 && first <= size - kTaps) return share;
    const auto weights = tap_weights<kTaps>(kTaps == 1 ? 0 : fraction);
    for (int i = 0; i < kTaps; ++i) {
      if (first + i >= 0 && first + i < size) continue;
      share = {share.weight + weights[i], share.taps + 1};
    }
    return share;
  };
  for (int64_t s = samples.begin; s < samples.end; ++s) {
    const Share down = share_of(strip_.row[s], picture_.input.height, strip_.down[s]);
    const Share across = share_of(strip_.column[s], picture_.input.width, strip_.across[s]);
    const bool live = down.taps < kTaps && across.taps < kTaps;
    const float weight = down.weight + across.weight * (1 - down.weight);
    if (live && weight == 0) continue;
    const std::byte* held = nullptr;
    if (picture_.border == Border::kTransparent) {
      if (s % rows.pitch >= rows.region.width) continue;
      held = output.at(rows.region.top + s / rows.pitch, rows.region.left + s % rows.pitch);
    }
    for (int32_t c = 0; c < group.count; ++c) {
      const int32_t channel = group.first + c;
      const float outside =
          held != nullptr ? painter_.load_output(held + output.cell_offset(block_.first + channel))
                          : static_cast<float>(block_.border[channel]);
      planes_[c][s] = live ? planes_[c][s] + weight * outside : outside;
    }
  }
}

void TilePainter::fill(const Group& group, Range samples) {
  for (int32_t c = 0; c < group.count; ++c) {
    std::fill_n(&planes_[c][samples.begin], samples.size(),
                static_cast<float>(block_.border[group.first + c]));
  }
}

void TilePainter::store(const Group& group, const Region& region, int64_t first_sample,
                        int32_t pitch) {
  const Image& output = picture_.output;
  const Bundle& bundle = group.output;
  const int32_t lanes = painter_.kernels.lanes;
  const auto padded = static_cast<int32_t>(round_up(region.width, lanes));
  // Spare lanes hold the code that becomes 0.
  for (int32_t c = group.count; c < group.stored; ++c) {
    std::fill_n(&planes_[c][first_sample], (region.height - 1) * pitch + padded, block_.shift[0]);
  }
  const StoreKernel kernel = painter_.kernels.store[bundle.count - 1];
  for (int32_t c = bundle.lowest(); c < group.stored; c += bundle.count) {
    // Only channels that are stored alone differ in their constants.
    const int32_t constants = group.first + std::min(c, group.count - 1);
    StoreTask task{.planes = {},
                   .pitch = pitch,
                   .output = output.at(region.top, region.left,
                                       output.cell_offset(block_.first + group.first + c)),
                   .row_stride = output.row_stride,
                   .ahead = output.row_stride * (pitch == 0 ? 2 : region.height),
                   .height = region.height,
                   .width = region.width,
                   .is_signed = painter_.signed_output,
                   .shift = block_.shift[constants],
                   .gain = block_.gain[constants]};
    for (int32_t i = 0; i < bundle.count; ++i) {
      const int32_t source = block_.source_of(group.first + c + i * bundle.step);
      task.planes[i] = &planes_[source - group.first][first_sample];
    }
    if (bundle.dense && region.width >= lanes) {
      kernel(task);
      continue;
    }
    std::byte* const first_row = std::exchange(task.output, stage_.begin());
    task.row_stride = int64_t{pitch} * bundle.bytes;
    task.ahead = 0;
    task.height = pitch == 0 ? 1 : region.height;
    task.width = padded;
    kernel(task);
    const SpreadPixels spread = pixel_spreader(bundle.bytes);
    for (int32_t y = 0; y < region.height; ++y) {
      spread(&stage_[y * task.row_stride], region.width, first_row + y * output.row_stride,
             output.column_stride);
    }
  }
}

}  // namespace askew::warp
