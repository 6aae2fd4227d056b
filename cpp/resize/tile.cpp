// A row is read, goes across and is written. Going across costs the most, so rows are blended as
// they are read if the image gets shorter, and otherwise as they are written.
#include "resize/tile.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

namespace askew::resize {
namespace {

bool halves(const Axis& axis) {
  return axis.filter == Filter::kLinear && axis.input == 2 * axis.output;
}

constexpr RowTaps only(int64_t row) { return {static_cast<int32_t>(row), 1, nullptr, 0}; }

// Packs a run of `bytes` from each of the pixels that are listed. Unless kMoved is 0, each but the
// last is moved as kMoved bytes. That ends before the next run does.
template <size_t kMoved>
void pack_runs(const std::byte* from, const int32_t* first, int64_t count, int64_t pixel_bytes,
               int64_t bytes, std::byte* to) {
  const int64_t origin = first[0] * pixel_bytes;
  const int64_t fast = kMoved == 0 ? 0 : count - 1;
#pragma GCC unroll 4
  for (int64_t x = 0; x < fast; ++x)
    std::memcpy(to + x * bytes, from + (first[x] * pixel_bytes - origin), kMoved);
  for (int64_t x = fast; x < count; ++x)
    std::memcpy(to + x * bytes, from + (first[x] * pixel_bytes - origin),
                static_cast<size_t>(bytes));
}

class TileFilter {
 public:
  TileFilter(const Plan& plan, const Tile& tile, std::byte* scratch)
      : problem_(plan.problem),
        kernels_(plan.kernels),
        route_(plan.route),
        y_(plan.y),
        x_(plan.x),
        space_(plan.workspace),
        tile_(tile),
        scratch_(scratch),
        input_(problem_.input[tile.image]),
        output_(problem_.output[tile.image]),
        reach_(plan.x.reach(tile.columns)),
        across_(plan.x.across_task(tile.columns)),
        input_bytes_(size_of(problem_.input_type)),
        output_bytes_(size_of(problem_.output_type)) {
    const int64_t first = route_.channels > 1 ? 0 : source_of(tile.channel);
    input_.data = input_.at(0, reach_.begin,
                            (route_.reversed ? route_.channels - 1 : first) * input_.group_stride);
    if (route_.reversed) input_.group_stride = -input_.group_stride;
    output_.data = output_.at(0, tile.columns.begin, tile.channel * output_.group_stride);
    across_.channels = route_.channels;
  }

  void blend_then_go_across() {
    for (int64_t top = tile_.rows.begin; top < tile_.rows.end; top += kLinesTogether) {
      const auto count =
          static_cast<int32_t>(std::min<int64_t>(kLinesTogether, tile_.rows.end - top));
      for (int32_t i = 0; i < count; ++i) {
        read(y_.row_taps(top + i), unresampled(0, i));
      }
      finish(0, count);
      for (int32_t i = 0; i < count; ++i) write(only(i), top + i);
    }
  }

  bool can_halve() const {
    return kernels_.halve != nullptr && halves(problem_.y) && halves(problem_.x) &&
           route_.reads_in_place && route_.writes_in_place && !route_.splits &&
           route_.channels <= 4 && route_.channels != 2 &&
           tile_.columns.size() >= HalveTask::kLeastOutputs;
  }

  void halve() const {
    for (int64_t row = tile_.rows.begin; row < tile_.rows.end; ++row) {
      kernels_.halve({input_.at(2 * row, 0), input_.at(2 * row + 1, 0), output_.at(row, 0),
                      tile_.columns.size(), route_.channels});
    }
  }

  void go_across_then_blend() {
    const Range rows = y_.reach(tile_.rows);
    int64_t next = rows.begin;
    for (int64_t row = tile_.rows.begin; row < tile_.rows.end; ++row) {
      while (next < y_.reach({row, row + 1}).end) {
        const auto count = static_cast<int32_t>(std::min<int64_t>(kLinesTogether, rows.end - next));
        const auto slot = static_cast<int32_t>((next - rows.begin) % kFinishedLines);
        for (int32_t i = 0; i < count; ++i, ++next) {
          read(only(next), unresampled(slot, i));
        }
        finish(slot, count);
      }
      RowTaps taps = y_.row_taps(row);
      taps.first -= static_cast<int32_t>(rows.begin);
      write(taps, row);
    }
  }

 private:
  int64_t source_of(int64_t channel) const {
    return problem_.framing ? problem_.framing->source_of(channel) : channel;
  }

  std::byte* line(const Workspace::Part& part, int64_t index) const {
    return scratch_ + part.offset + index * part.pitch;
  }

  bool keeps_width() const { return problem_.x.input == problem_.x.output; }

  // Where line `index` of those that are bound for `slot` goes after going across, and before it.
  std::byte* resampled(int32_t slot, int32_t index) const {
    return route_.splits ? line(space_.mixed, index) : line(space_.finished, slot + index);
  }
  std::byte* unresampled(int32_t slot, int32_t index) const {
    return keeps_width() ? resampled(slot, index) : line(space_.wide, index);
  }

  void gather(std::byte* row, std::byte* to) const {
    const int64_t pixel_bytes = route_.channels * input_bytes_;
    if (!route_.skips) {
      copy_pixels(kernels_, {{row, input_.column_stride, input_.group_stride},
                             {to, pixel_bytes, input_bytes_},
                             reach_.size(),
                             route_.channels,
                             input_bytes_});
      return;
    }
    const int64_t bytes = problem_.x.taps * pixel_bytes;
    auto* pack = pack_runs<0>;
    if (bytes <= 64) pack = pack_runs<64>;
    if (bytes <= 32) pack = pack_runs<32>;
    if (bytes <= 16) pack = pack_runs<16>;
    pack(row, x_.firsts(tile_.columns.begin), tile_.columns.size(), pixel_bytes, bytes, to);
  }

  void read(const RowTaps& taps, std::byte* to) {
    const int64_t size =
        (route_.skips ? tile_.columns.size() * problem_.x.taps : reach_.size()) * route_.channels;
    if (route_.reads_in_place && size >= kernels_.least_size) {
      kernels_.read({{input_.data, input_.row_stride, Rows::kNoRing}, taps, size, to, {}, false});
      return;
    }
    const int32_t mask = space_.gathered_rows - 1;
    if (taps.first < gathered_.begin || taps.first > gathered_.end) gathered_.end = taps.first;
    for (; gathered_.end < taps.first + taps.count; ++gathered_.end) {
      gather(input_.at(gathered_.end, 0), line(space_.gathered, gathered_.end & mask));
    }
    gathered_.begin = taps.first;
    kernels_.read({{line(space_.gathered, 0), space_.gathered.pitch, mask},
                   taps,
                   std::max(size, kernels_.least_size),
                   to,
                   {},
                   false});
  }

  void finish(int32_t slot, int32_t count) {
    if (!keeps_width()) {
      across_.from = line(space_.wide, 0);
      across_.from_pitch = space_.wide.pitch;
      across_.to = resampled(slot, 0);
      across_.to_pitch = route_.splits ? space_.mixed.pitch : space_.finished.pitch;
      across_.lines = count;
      kernels_.across(across_);
    }
    if (!route_.splits) return;
    const int64_t bytes = element_bytes(kernels_.arithmetic);
    for (int32_t i = 0; i < count; ++i) {
      copy_pixels(kernels_, {{line(space_.mixed, i), route_.channels * bytes, bytes},
                             {line(space_.finished, slot + i), bytes, space_.plane_pitch},
                             tile_.columns.size(),
                             route_.channels,
                             bytes});
    }
  }

  void write(const RowTaps& taps, int64_t row) const {
    const int64_t planes = route_.splits ? route_.channels : 1;
    const int64_t together = route_.splits ? 1 : route_.channels;
    const int64_t size = tile_.columns.size() * together;
    const bool in_place = route_.writes_in_place && size >= kernels_.least_size;
    for (int64_t c = 0; c < planes; ++c) {
      const int64_t source = route_.splits ? source_of(c) : 0;
      const int64_t plane = route_.reversed ? route_.channels - 1 - source : source;
      kernels_.write(
          {{line(space_.finished, 0) + plane * space_.plane_pitch, space_.finished.pitch,
            kFinishedLines - 1},
           taps,
           std::max(size, kernels_.least_size),
           in_place ? output_.at(row, 0, c * output_.group_stride) : line(space_.scattered, c),
           problem_.framing ? problem_.framing->normaliser(tile_.channel + c) : Normaliser(),
           in_place && route_.past_cache});
    }
    if (in_place) return;
    copy_pixels(kernels_, {{line(space_.scattered, 0), together * output_bytes_,
                            route_.splits ? space_.scattered.pitch : output_bytes_},
                           {output_.at(row, 0), output_.column_stride, output_.group_stride},
                           tile_.columns.size(),
                           route_.channels,
                           output_bytes_});
  }

  const Problem& problem_;
  const Kernels& kernels_;
  const Route& route_;
  const TapTable& y_;
  const TapTable& x_;
  const Workspace& space_;
  const Tile& tile_;
  std::byte* scratch_;
  warp::Image input_;  // These start at the tile's first column and channel.
  warp::Image output_;
  Range reach_;  // The input's columns.
  AcrossTask across_;
  int64_t input_bytes_;
  int64_t output_bytes_;
  Range gathered_;  // The input's rows that are in the ring.
};

}  // namespace

void filter_tile(const Plan& plan, const Tile& tile, std::byte* scratch) {
  TileFilter filter(plan, tile, scratch);
  if (filter.can_halve()) return filter.halve();
  if (plan.problem.y.output > plan.problem.y.input) {
    filter.go_across_then_blend();
  } else {
    filter.blend_then_go_across();
  }
  if (plan.route.past_cache) hwy::FlushStream();
}

}  // namespace askew::resize
