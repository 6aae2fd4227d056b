// Computing the tiles of one picture with the strip kernels, whatever its layouts and border.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/fixed_array.h"
#include "base/sizes.h"
#include "warp/painter.h"
#include "warp/sample.h"
#include "warp/stage.h"
#include "warp/strip.h"
#include "warp/tile.h"

namespace askew::warp {

// It holds its working memory, about 60 KiB.
class TilePainter {
 public:
  TilePainter(const Painter& painter, const Picture& picture, const ChannelBlock& block);

  Reach reach() const { return reach_; }

  // The tile is not wild, and no wider than a strip.
  void paint(Tile tile);

  // For a caller that places its own samples in strip(), with offsets from the input's first pixel.
  // Their reach is inside the image, and the painter must read in place. For `ahead` see BlendTask.
  bool reads_in_place() const { return all_direct_; }
  Strip& strip() { return strip_; }
  void paint_strip(const Region& region, int32_t pitch, int64_t ahead);

 private:
  // Channels that lie side by side in memory, so that one kernel takes them all.
  struct Bundle {
    int32_t count;
    int32_t step;  // From a channel to the next in memory: 1 or -1.
    int32_t bytes;
    bool dense;  // Each pixel's follow straight on from the last's.

    // Either all of `count` channels, or one at a time.
    static Bundle of(const Image& image, int32_t cell_bytes, int32_t count);

    // Of its channels, the one that comes first in memory.
    int32_t lowest() const { return step > 0 ? 0 : count - 1; }
  };

  // Up to kMaxPlanes channels of the block, which go through the planes together.
  struct Group {
    int32_t first;
    int32_t count;
    int32_t stored;  // With the output's spare lanes.
    Bundle input;
    Bundle output;
    BlendKernel blend;  // Null if the input can only be staged.
    DrawKernel draw;    // Null unless one kernel suits both layouts.
  };

  // The rows of a tile that are in the strip.
  struct Rows {
    Region region;
    int32_t pitch;

    int64_t samples() const { return int64_t{region.height} * pitch; }
  };

  template <class Body>
  void for_each_run(Range samples, const Body& body) const;

  DrawKernel find_draw(const Group& group) const;
  void paint_inside(const Group& group, const Rows& rows, const std::byte* anchor);
  void paint_beyond(const Group& group, const Region& region);
  void paint_edge(const Group& group, const Rows& rows, const std::byte* anchor, bool direct);
  void blend(const Group& group, Range samples, const std::byte* anchor);
  void draw(const Group& group, const Region& region, const std::byte* anchor);
  void draw_channels(const Rows& rows, const std::byte* base, const TapOffsets* edge);
  void clear_channels(const Region& region) const;
  void blend_staged(const Group& group, Range samples);
  template <int kTaps>
  void add_outside(const Group& group, const Rows& rows, Range samples);
  void fill(const Group& group, Range samples);
  void store(const Group& group, const Region& region, int64_t first_sample, int32_t pitch);

  static constexpr int64_t kStageBytes = int64_t{kStripSamples} * kMaxPlanes * kSizeOf<float>;

  Strip strip_;
  TapOffsets tap_offsets_;
  FixedArray<Plane, kMaxPlanes> planes_;
  alignas(kCacheLine) FixedArray<std::byte, kStageBytes + kCacheLine> stage_;
  FixedArray<Group, ChannelBlock::kMaxChannels / kMaxPlanes> groups_;
  const Painter& painter_;
  const Picture& picture_;
  const ChannelBlock& block_;
  int64_t ahead_ = 0;  // See BlendTask.
  int32_t group_count_ = 0;
  Reach reach_;
  bool is_large_;           // Whether the output is too large to stay in cache.
  bool adds_outside_;       // Whether a tap outside the image can be anything but 0.
  bool by_channels_;        // Whether vectors run along the channels, and groups go unused.
  bool all_direct_ = true;  // No group has to be staged.
};

}  // namespace askew::warp
