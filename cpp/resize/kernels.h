// The loops of a resize on the CPU. Between them, rows are *lines*: dense, in scratch memory, and
// with slack after them. So only a blend down the rows ever touches the caller's elements.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/types.h"
#include "resize/formulas.h"

namespace askew::resize {

// What lines and weights hold. A fixed-point line has int16_t codes with kCodeBits after the point.
enum class Arithmetic { kFixed, kFloat, kDouble };

constexpr int64_t element_bytes(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::kFixed) return 2;
  return arithmetic == Arithmetic::kFloat ? 4 : 8;
}

inline constexpr int kCodeBits = 6;

// Those of a weight. A filter with more than four taps may have more.
inline constexpr int kWeightBits = 14;

// With more taps along an axis, the roundings of fixed-point weights could add up to half a code,
// and those of a float32 sum would show.
inline constexpr int32_t kMostFixedTaps = 96;
inline constexpr int32_t kMostFloatTaps = 1024;

// A kernel may touch this many bytes after a line, and one more pixel.
inline constexpr int64_t kLineSlack = 64;

// The lines that go across together, and the outputs whose weights lie together.
inline constexpr int32_t kLinesTogether = 4;
inline constexpr int32_t kGroup = 8;

// Rows that are evenly spaced, or that take turns in a ring.
struct Rows {
  static constexpr int32_t kNoRing = -1;

  const std::byte* data;
  int64_t stride;
  int32_t mask;  // The size of the ring, which is a power of two, less one.

  const std::byte* operator[](int32_t row) const { return data + (row & mask) * stride; }
};

// The rows that one output blends. A single one has the weight 1, which is not read.
struct RowTaps {
  int32_t first;
  int32_t count;
  const std::byte* weights;
  int32_t weight_bits;  // After the point, if there is one.
};

// A weighted sum of dense rows.
struct DownTask {
  Rows rows;
  RowTaps taps;
  int64_t size;  // In elements. At least Kernels::least_size.
  std::byte* to;
  Normaliser normaliser;  // For a tensor.
  bool past_cache;        // A hint.
};

// Resamples lines. A *word* is one weight, or in fixed point those of two neighbouring taps.
struct AcrossTask {
  const std::byte* from;
  int64_t from_pitch;
  std::byte* to;
  int64_t to_pitch;
  int32_t lines;    // There is room for kLinesTogether, and a kernel may do them all.
  int32_t outputs;  // Likewise for a multiple of kGroup.
  int64_t channels;
  const int32_t* first;      // Each output's first tap. The lines start with that of output 0.
  const std::byte* weights;  // [outputs / kGroup, words, kGroup]
  int32_t words;
  int32_t weight_bits;
  int32_t spread;  // The most that `first` grows within an aligned run of four outputs.
};

// A row of pixels in any layout. Strides are in bytes.
struct Pixels {
  std::byte* data;
  int64_t column_stride;
  int64_t channel_stride;
};

struct CopyTask {
  Pixels from;
  Pixels to;
  int64_t count;
  int64_t channels;
  int64_t element_bytes;

  bool is_dense(const Pixels& side) const {
    return side.column_stride == channels * element_bytes &&
           (channels == 1 || side.channel_stride == element_bytes);
  }
};

// Each step shuffles kWindow bytes of a row, and stores as many, of which `advance` are right.
struct PickSteps {
  static constexpr int64_t kWindow = 16;

  const int32_t* offsets;
  const uint8_t* orders;  // [count, kWindow]
  int64_t count;
  int64_t advance;
};

// Averages the blocks of two by two pixels in two dense rows, to the bits that the passes would
// give.
struct HalveTask {
  static constexpr int64_t kLeastOutputs = 32;

  const std::byte* upper;
  const std::byte* lower;
  std::byte* to;
  int64_t outputs;
  int64_t channels;  // 1, 3 or 4.
};

struct Kernels {
  Arithmetic arithmetic;
  int64_t least_size;
  void (*read)(const DownTask& task);  // From the input's type to a line.
  void (*across)(const AcrossTask& task);
  void (*write)(const DownTask& task);  // From lines to the output's type.
  // These may be null. The first gives false, and does nothing, unless it suits the layouts.
  bool (*transpose)(const CopyTask& task);
  void (*pick)(const PickSteps& steps, const std::byte* from, std::byte* to);
  void (*halve)(const HalveTask& task);
};

struct Formats {
  DType input;
  DType output;
  bool normalises;
  int32_t most_taps;  // Along either axis.
};

// The fastest that are accurate enough.
Kernels kernels_for(const Formats& formats);

// Loops that suit every type and target. `arithmetic` is not fixed point.
Kernels plain_kernels(const Formats& formats, Arithmetic arithmetic);

// Copies between any two layouts.
void copy_pixels(const Kernels& kernels, CopyTask task);

}  // namespace askew::resize
