// The input's, offset's and mask's gradients for one band of input rows.
//
// A band takes every sample that has a corner in it, in order of tile, tap and pixel. It alone
// writes its rows of the input's gradient, and the offset's and mask's for the samples that start
// in it. So threads share nothing, and where the bands are cut changes no bit of any result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "conv/map.h"
#include "conv/slices.h"
#include "deform_conv/problem.h"

namespace askew::deform_conv {

struct Band {
  int64_t image;
  int64_t offset_group;
  Range rows;
};

// What the bands of a call have in common.
struct BandPass {
  BandPass(const Problem& checked, const Operands& operands, const Gradients& gradients);

  // Whether the input is read.
  bool needs_sums() const { return grad_offset.given() || grad_mask.given(); }

  // The output pixels of a tile. The first has the most.
  Range tile(int64_t index) const { return even_part(problem.output_pixels(), tiles, index); }

  const Problem& problem;
  DType dtype;
  conv::Slicing slicing;
  conv::Map grad_output, input, offset, mask;
  conv::Map grad_input, grad_offset, grad_mask;
  int64_t tiles;         // Of one image. The shape alone decides them.
  int64_t framed_depth;  // The most elements that a pixel of one offset group takes in a frame.

  // In scratch memory.
  std::span<const conv::Slice> slices;
  const void* weights = nullptr;
};

// The scratch memory of one worker, for bands of up to `rows`.
Checked band_bytes(const BandPass& pass, int64_t rows);

// The input rows whose bands have anything to do in a tile.
Range survey_tile(const BandPass& pass, int64_t image, int64_t offset_group, int64_t tile,
                  std::byte* scratch);

// `surveys` has that for each tile, or is null if the band has all the rows.
void compute_band(const BandPass& pass, const Band& band, const Range* surveys, std::byte* scratch);

}  // namespace askew::deform_conv
