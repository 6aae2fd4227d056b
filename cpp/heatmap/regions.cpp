#include "heatmap/regions.h"

#include <algorithm>
#include <bit>
#include <span>

namespace askew::heatmap {

int64_t Regions::bytes_for(const Map& map, bool dilate) {
  return map.height * ceil_div(map.width, least_pitch(dilate)) * kSizeOf<Run>;
}

Regions::Regions(const Map& map, const Survey& survey, bool dilate, std::byte* memory)
    : runs_(reinterpret_cast<Run*>(memory)) {
  int32_t above = 0;
  for (int32_t row = 0; row < map.height; ++row) {
    const int32_t first = count_;
    add_runs(map, survey, row, dilate);
    join(above, first);
    above = first;
  }
  // Links lead backward, so this points each straight at its region's first run.
  for (int32_t i = 0; i < count_; ++i) runs_[i].link = runs_[runs_[i].link].link;
}

void Regions::add_runs(const Map& map, const Survey& survey, int32_t row, bool dilate) {
  const std::span<const uint64_t> here = survey.bits(row);
  const std::span<const uint64_t> above = survey.bits(dilate && row > 0 ? row - 1 : row);
  const auto width = static_cast<int32_t>(map.width);
  Run* const runs = runs_;
  int32_t begun = count_;
  int32_t ended = count_;
  uint64_t spill = 0;  // Whether dilation lights a block's first pixel from the block before.
  uint64_t open = 0;   // Whether a run goes on from there.
  for (size_t block = 0; block < here.size(); ++block) {
    const auto column = static_cast<int32_t>(block * kBlockPixels);
    const uint64_t tall = here[block] | above[block];
    const uint64_t lit = dilate ? tall | tall << 1 | spill : tall;
    const uint64_t follows_lit = lit << 1 | open;
    for (uint64_t begins = lit & ~follows_lit; begins != 0; begins &= begins - 1, ++begun) {
      runs[begun] = {row, column + std::countr_zero(begins), width, begun};
    }
    for (uint64_t ends = follows_lit & ~lit; ends != 0; ends &= ends - 1, ++ended) {
      runs[ended].end = std::min(column + std::countr_zero(ends), width);
    }
    spill = tall >> 63;
    open = lit >> 63;
  }
  count_ = begun;
}

// Joins the runs of the last row, from `first`, to those of the row before, from `above`.
void Regions::join(int32_t above, int32_t first) {
  for (int32_t run = first; above < first && run < count_;) {
    const Run upper = runs_[above];
    const Run lower = runs_[run];
    if (upper.begin <= lower.end && lower.begin <= upper.end) {
      const int32_t one = first_of(above);
      const int32_t other = first_of(run);
      runs_[std::max(one, other)].link = std::min(one, other);
    }
    const bool upper_is_done = upper.end < lower.end;
    above += upper_is_done ? 1 : 0;
    run += upper_is_done ? 0 : 1;
  }
}

// It halves the path that it follows.
int32_t Regions::first_of(int32_t run) {
  while (runs_[run].link != run) run = runs_[run].link = runs_[runs_[run].link].link;
  return run;
}

std::optional<int32_t> Regions::take() {
  while (count_ > 0) {
    const int32_t run = --count_;
    const int32_t first = runs_[run].link;
    if (first >= run) return run;
    runs_[run].link = runs_[first].link;
    runs_[first].link = run;
  }
  return std::nullopt;
}

int64_t Regions::outline(int32_t region, geometry::Point* points) const {
  int64_t count = 0;
  int32_t row = -1;
  int32_t index = region;
  while (true) {
    const Run run = runs_[index];
    if (run.row != row) {
      row = run.row;
      points[count] = {static_cast<double>(run.begin), static_cast<double>(row)};
      count += 2;
    }
    points[count - 1] = {static_cast<double>(run.end - 1), static_cast<double>(row)};
    index = run.link;
    if (index == region) return count;
  }
}

}  // namespace askew::heatmap
