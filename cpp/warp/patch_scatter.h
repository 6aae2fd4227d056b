// Adding linear samples to an input's gradient by way of a patch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "warp/bands.h"
#include "warp/patch.h"
#include "warp/tile.h"

namespace askew::warp {

// Such a tile's patch stays in cache, and fits even if the warp turns it a little.
inline constexpr int32_t kPatchTileHeight = 32;
inline constexpr int32_t kPatchTileWidth = 64;

enum class PatchFit {
  kFits,
  kTooLarge,   // Its halves may fit.
  kTooSparse,  // Most of the patch would stay zero.
};

// The pixels that some samples add to, before the border rule.
struct PatchArea {
  Range rows;
  Range columns;  // With spare ones, so that rows are whole vectors.
  // After the rows, for samples that are to be dropped. Either 0 or 2.
  int64_t spare_rows;

  static PatchArea of(Range first_rows, Range first_columns, int64_t spare_rows = 0);

  int64_t pixels() const { return (rows.size() + spare_rows) * columns.size(); }
  PatchFit fit(int64_t samples) const;
};

// It holds its working memory, about 52 KiB. It takes up to kMaxPlanes of the band's cells at a
// time: clear(), add() for each strip, and then add_to_band().
class Patch {
 public:
  // `form` is float32 or a 16-bit type. The picture's output is the output's gradient. The area
  // fits.
  Patch(Form form, int32_t lanes, const Picture& picture, const Band& band, const PatchArea& area);

  void clear();

  // The strip holds this region of the output, and its offsets are into the patch.
  void add(const Strip& strip, const Region& region, Range cells);

  // It prefetches the sums that are `ahead` bytes further on.
  void add_to_band(Range cells, int64_t ahead);

 private:
  void read_gradients(const Region& region, int32_t pitch, Range cells);
  void add_cells(const float* terms, int64_t count, std::byte* pixel) const;

  Quadruples<kStripSamples> gradients_;
  Quadruples<kPatchPixels> patch_;
  Form form_;
  int32_t lanes_;
  PatchKernels kernels_ = patch_kernels();
  const Picture& picture_;
  const Band& band_;
  PatchArea area_;
};

// For a tile that is inside or on the edge.
PatchFit patch_fit(const Tile& tile);

// `form` is float32 or a 16-bit type, and the kernels are its linear ones.
void add_by_patch(Form form, const StripKernels& kernels, const Picture& picture, const Band& band,
                  const Tile& tile);

}  // namespace askew::warp
